//go:build linux || windows

// Advice about managed memory. It is kept for each page, and moves nothing.
#include "abi_arrays.h"
#include "internal.h"

enum { PAGE = 4096 };

// A place is a device's ordinal, or one of these. The fake's host has one NUMA node.
enum { HOST = -1, NOWHERE = -2, NODE_0 = -3 };

// These came with CUDA 12.2.
enum { TYPE_NONE, TYPE_DEVICE, TYPE_HOST, TYPE_NUMA };
enum { PREFERRED_TYPE = 5, PREFERRED_ID, PREFETCHED_TYPE, PREFETCHED_ID };
typedef struct {
	int type, id;
} location;

enum { READ_MOSTLY, PREFERRED, PREFETCHED, ACCESSED_BY_HOST, FACTS = ACCESSED_BY_HOST + 1 + FK_MAX_DEVICES };

// The latest note that covers a page says what holds for it.
typedef struct {
	fk_address first, last; // page numbers
	int fact, value;
} note;

static FK_LIST(note) notes;

static void reset(void) { FK_CLEAR(notes); }

static fk_result check_managed(fk_region **region, fk_address address, size_t size) {
	FK_TRY(fk_region_span(region, address, size, true));
	FK_REQUIRE(size && *region && (*region)->place == FK_MANAGED);
	return 0;
}

static fk_result take_note(fk_address address, size_t size, int fact, int value) {
	fk_region *region;
	FK_TRY(check_managed(&region, address, size));
	FK_APPEND(notes, (note){address / PAGE, (address + size - 1) / PAGE, fact, value});
	return 0;
}

// agreed returns what every page of a range has for a fact, or else `none`.
static int agreed(fk_address address, size_t size, int fact, int none) {
	int all = none;
	for (fk_address page = address / PAGE; page <= (address + size - 1) / PAGE; page++) {
		int value = none;
		for (size_t i = 0; i < notes.count; i++) {
			if (notes.at[i].fact == fact && notes.at[i].first <= page && page <= notes.at[i].last) value = notes.at[i].value;
		}
		if (page != address / PAGE && value != all) return none;
		all = value;
	}
	return all;
}

static int place_of(location l) {
	return l.type == TYPE_DEVICE && l.id >= 0 ? l.id : l.type == TYPE_HOST ? HOST : l.type == TYPE_NUMA && l.id == 0 ? NODE_0 : NOWHERE;
}

static fk_result check_place(int place) {
	FK_REQUIRE(place != NOWHERE);
	return place == HOST || place == NODE_0 ? 0 : fk_check_device(place);
}

static fk_result advise(fk_address address, size_t size, int advice, int place) {
	switch (advice) {
	case FK_MEM_ADVISE_SET_READ_MOSTLY: return take_note(address, size, READ_MOSTLY, 1);
	case FK_MEM_ADVISE_UNSET_READ_MOSTLY: return take_note(address, size, READ_MOSTLY, 0);
	case FK_MEM_ADVISE_UNSET_PREFERRED_LOCATION: return take_note(address, size, PREFERRED, NOWHERE);
	}
	FK_TRY(check_place(place));
	if (advice == FK_MEM_ADVISE_SET_PREFERRED_LOCATION) return take_note(address, size, PREFERRED, place);
	FK_REQUIRE(place != NODE_0 && (advice == FK_MEM_ADVISE_SET_ACCESSED_BY || advice == FK_MEM_ADVISE_UNSET_ACCESSED_BY));
	return take_note(address, size, ACCESSED_BY_HOST + 1 + place, advice == FK_MEM_ADVISE_SET_ACCESSED_BY);
}

static fk_result cuMemAdvise(fk_address address, size_t size, int advice, int device) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return advise(address, size, advice, device < HOST ? NOWHERE : device);
}

static fk_result cuMemAdvise_v2(fk_address address, size_t size, int advice, location where) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return advise(address, size, advice, place_of(where));
}

static void enqueue_use(fk_stream *stream, fk_address address) {
	fk_op *op = fk_op_new(sizeof *op, NULL);
	fk_op_use(op, fk_region_at(address));
	fk_enqueue(stream, op);
}

static fk_result prefetch(fk_address address, size_t size, int place, fk_handle handle) {
	FK_QUEUE(stream, handle);
	FK_TRY(check_place(place));
	FK_TRY(take_note(address, size, PREFETCHED, place));
	enqueue_use(stream, address);
	return 0;
}

static fk_result cuMemPrefetchAsync(fk_address address, size_t size, int device, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return prefetch(address, size, device < HOST ? NOWHERE : device, stream);
}

static fk_result cuMemPrefetchAsync_v2(fk_address address, size_t size, location where, unsigned flags, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(!flags);
	return prefetch(address, size, place_of(where), stream);
}

static fk_result cuMemRangeGetAttribute(int *out, size_t bytes, int attribute, fk_address address, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region;
	FK_TRY(check_managed(&region, address, size));
	FK_REQUIRE(out && bytes && bytes % 4 == 0 && (bytes == 4 || attribute == FK_MEM_RANGE_ATTRIBUTE_ACCESSED_BY));
	FK_REQUIRE(attribute >= FK_MEM_RANGE_ATTRIBUTE_READ_MOSTLY && attribute <= (fk_config.version < 12020 ? PREFERRED_TYPE - 1 : PREFETCHED_ID));
	bool prefetched = attribute == FK_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION || attribute >= PREFETCHED_TYPE;
	int place = agreed(address, size, prefetched ? PREFETCHED : PREFERRED, NOWHERE);
	size_t n = 0;
	switch (attribute) {
	case FK_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: *out = agreed(address, size, READ_MOSTLY, 0); break;
	case FK_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
		for (int fact = FACTS - 1; fact >= ACCESSED_BY_HOST && n < bytes / 4; fact--) {
			if (agreed(address, size, fact, 0)) out[n++] = fact - ACCESSED_BY_HOST - 1;
		}
		while (n < bytes / 4) out[n++] = NOWHERE;
		break;
	case PREFERRED_TYPE:
	case PREFETCHED_TYPE: *out = place >= 0 ? TYPE_DEVICE : place == HOST ? TYPE_HOST : place == NODE_0 ? TYPE_NUMA : TYPE_NONE; break;
	case PREFERRED_ID:
	case PREFETCHED_ID: *out = place == NODE_0 ? 0 : place; break;
	default: *out = place == NODE_0 ? HOST : place;
	}
	return 0;
}

static fk_result cuStreamAttachMemAsync(fk_handle handle, fk_address address, size_t size, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_QUEUE(stream, handle);
	fk_region *region;
	FK_TRY(check_managed(&region, address, 1));
	FK_REQUIRE(address == region->object.base && (!size || size == region->object.size));
	FK_REQUIRE(flags == FK_MEM_ATTACH_GLOBAL || flags == FK_MEM_ATTACH_HOST || (flags == FK_MEM_ATTACH_SINGLE && stream != fk_current()->legacy));
	enqueue_use(stream, address);
	return 0;
}

const fk_part fk_advice_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemAdvise),
	FK_SINCE(12020, cuMemAdvise_v2),
	FK_ALWAYS(cuMemPrefetchAsync),
	FK_SINCE(12020, cuMemPrefetchAsync_v2),
	FK_ALWAYS(cuMemRangeGetAttribute),
	FK_ALWAYS(cuStreamAttachMemAsync)
), .reset = reset};
