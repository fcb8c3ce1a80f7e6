//go:build linux || windows

// The ranges of memory that the fake knows, and how much of each budget they use.
#include "pool.h"

enum { GARBAGE = 0xa5 };

// Pinned and managed memory share this, so that an absurd size fails and spares the host.
static const uint64_t HOST_BUDGET = (uint64_t)4 << 30;

static size_t host_used;

static bool uses_device(fk_place place) { return place == FK_ON_DEVICE || place == FK_IN_POOL; }
static size_t *meter(fk_place place, int device) { return uses_device(place) ? &fk_devices[device].used : &host_used; }

void fk_region_release(fk_region *region) {
	if (region->users) {
		fk_violate(0, "%s at 0x%llx is released while queued work still uses it", region->object.kind->name,
			(unsigned long long)region->object.base);
	}
	region->released = true;
	fk_forget_export(region);
	if (!region->adopted) fk_pages_drop((void *)(uintptr_t)region->object.base, region->span);
}

void fk_region_retire(fk_object *object) {
	fk_region *region = (fk_region *)object;
	fk_index_remove(region);
	fk_pool_returned(region);
	if (!region->adopted) *meter(region->place, object->device) -= object->size;
	if (!region->deferred) fk_region_release(region);
}

static const fk_kind kinds[] = {
	[FK_ON_DEVICE] = {.name = "device memory", .retire = fk_region_retire},
	[FK_IN_POOL] = {.name = "pool memory", .retire = fk_region_retire},
	[FK_MANAGED] = {.name = "managed memory", .retire = fk_region_retire},
	[FK_PINNED] = {.name = "pinned memory", .retire = fk_region_retire},
	[FK_REGISTERED] = {.name = "registered memory", .retire = fk_region_retire},
};

fk_region *fk_region_adopt(fk_place place, fk_address base, size_t size, fk_context *context, int device) {
	fk_region *region = fk_new(&kinds[place], sizeof *region, context);
	region->object.device = device;
	region->object.base = base;
	region->object.size = region->span = size;
	region->place = place;
	region->adopted = true;
	fk_index_add(region);
	return region;
}

fk_region *fk_region_map(const fk_kind *kind, fk_address base, size_t size, int device) {
	fk_region *region = fk_region_adopt(FK_IN_POOL, base, size, NULL, device);
	region->object.kind = kind;
	return region;
}

fk_result fk_region_allocate(fk_region **region, fk_place place, size_t size, fk_context *context, int device) {
	size_t *used = meter(place, device);
	if (size > (uses_device(place) ? fk_config.memory : HOST_BUDGET) - *used) return FK_ERROR_OUT_OF_MEMORY;
	size_t span = fk_pages_span(size);
	void *base = fk_pages_take(span);
	if (!base) return FK_ERROR_OUT_OF_MEMORY;
	memset(base, GARBAGE, size);
	*used += size;
	*region = fk_region_adopt(place, (uintptr_t)base, size, context, device);
	(*region)->span = span;
	(*region)->adopted = false;
	return 0;
}

fk_region *fk_region_near(fk_address address) {
	fk_region *region = fk_index_floor(address);
	return region && address - region->object.base < region->span ? region : NULL;
}

fk_region *fk_region_at(fk_address address) {
	fk_region *region = fk_region_near(address);
	return region && address - region->object.base < region->object.size ? region : NULL;
}

bool fk_region_overlaps(fk_address base, size_t size) {
	return fk_region_near(base) || fk_index_floor(base) != fk_index_floor(base + size - 1);
}

bool fk_on_host(const fk_region *region) { return !region || region->place == FK_PINNED || region->place == FK_REGISTERED; }

// extent counts the mappings that follow a mapping with no gap as part of it.
static size_t extent(const fk_region *region) {
	size_t total = region->object.size;
	if (region->object.kind != &fk_mapping_kind) return total;
	for (fk_region *next; (next = fk_region_at(region->object.base + total)) && next->object.kind == &fk_mapping_kind;) {
		total += next->object.size;
	}
	return total;
}

fk_result fk_region_span(fk_region **out, fk_address address, size_t size, bool pageable) {
	FK_REQUIRE(address);
	fk_region *region = *out = fk_region_near(address);
	if (region) {
		size_t offset = address - region->object.base, total = extent(region);
		if (region->object.kind == &fk_mapping_kind) FK_TRY(fk_check_mapped(address, size));
		if (offset <= total && size <= total - offset) return 0;
		return fk_violate(FK_ERROR_INVALID_VALUE, "%zu bytes at offset %zu overrun %zu bytes of %s", size, offset, total,
			region->object.kind->name);
	}
	if (fk_pages_ours(address)) {
		return fk_violate(FK_ERROR_INVALID_VALUE, "memory at 0x%llx is used after it was freed", (unsigned long long)address);
	}
	if (pageable) return 0;
	return fk_violate(FK_ERROR_INVALID_VALUE, "0x%llx is not memory that a device can reach", (unsigned long long)address);
}

static bool is_open_to(const fk_region *region, fk_address address, size_t size, int device) {
	if (region->object.device == device) return true;
	if (region->object.kind == &fk_mapping_kind) return fk_mapped_for(address, size, device);
	return !fk_pool_of(region) || fk_pool_of(region)->access[device];
}

fk_result fk_check_crossing(fk_address to, size_t to_size, fk_address from, size_t from_size, int device) {
	const fk_region *target = fk_region_at(to), *source = fk_region_at(from);
	if (!target || !source || !uses_device(target->place) || !uses_device(source->place)) return 0;
	if (target->object.device == source->object.device) return 0;
	if (is_open_to(target, to, to_size, device) && is_open_to(source, from, from_size, device)) return 0;
	return fk_violate(FK_ERROR_INVALID_VALUE, "device %d has no access to another's pool or mapping: only a peer copy reaches it", device);
}
