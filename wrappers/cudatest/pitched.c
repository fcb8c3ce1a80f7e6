//go:build linux || windows

// Pitched allocations, 3D copies and tensor maps. A copy from or to pageable memory, or from host to
// host, returns when it is done.
#include "array.h"

enum { ROW_ALIGNMENT = 512 };

static fk_result cuMemAllocPitch_v2(fk_address *address, size_t *pitch, size_t width, size_t height, unsigned access) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(address && pitch && width && width <= INT32_MAX && height && (access == 4 || access == 8 || access == 16));
	size_t padded = (width + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT, size;
	if (__builtin_mul_overflow(padded, height, &size)) return FK_ERROR_OUT_OF_MEMORY;
	fk_region *region;
	FK_TRY(fk_region_allocate(&region, FK_ON_DEVICE, size, fk_current(), fk_current()->object.device));
	*address = region->object.base;
	*pitch = padded;
	return 0;
}

typedef struct {
	fk_address start;
	size_t pitch, height, span;
	fk_region *region; // NULL for pageable memory
} rows;

typedef struct {
	fk_op op;
	rows to, from;
	size_t width, height, depth;
} rows_op;

static void *row(const rows *r, size_t y, size_t z) { return (void *)(uintptr_t)(r->start + (z * r->height + y) * r->pitch); }

static void run_rows(fk_op *op) {
	const rows_op *c = (rows_op *)op;
	for (size_t z = 0; z < c->depth; z++) {
		for (size_t y = 0; y < c->height; y++) memmove(row(&c->to, y, z), row(&c->from, y, z), c->width);
	}
}

// An array must be of the side's context in a peer copy, and of the current one in any other.
static fk_result resolve(rows *r, const fk_copy_side *side, const fk_copy_3d *copy, bool peer) {
	FK_REQUIRE(!side->level && (peer || !side->context));
	fk_context *context = peer ? fk_find(&fk_context_kind, side->context) : fk_current();
	if (!context) return FK_ERROR_INVALID_CONTEXT;
	*r = (rows){side->type == FK_MEMORYTYPE_HOST ? (uintptr_t)side->host : side->address, side->pitch, side->height, 0, NULL};
	if (side->type == FK_MEMORYTYPE_ARRAY) {
		FK_FIND(fk_array, array, fk_array_kind, side->array);
		if (array->object.context != context) return fk_violate(FK_ERROR_INVALID_CONTEXT, "the array belongs to another context");
		FK_REQUIRE(side->x % array->element == 0 && copy->width % array->element == 0);
		*r = (rows){array->memory->object.base, array->shape.width * array->element, fk_at_least_1(array->shape.height), 0, NULL};
	}
	FK_REQUIRE(side->type >= FK_MEMORYTYPE_HOST && side->type <= FK_MEMORYTYPE_UNIFIED && r->pitch <= INT32_MAX);
	FK_REQUIRE(side->x + copy->width <= r->pitch && side->y + copy->height <= r->height);
	r->start = (uintptr_t)row(r, side->y, side->z) + side->x;
	r->span = (uintptr_t)row(r, copy->height - 1, copy->depth - 1) + copy->width - r->start;
	return fk_region_span(&r->region, r->start, r->span, side->type == FK_MEMORYTYPE_HOST);
}

static fk_result copy_rows(const fk_copy_3d *copy, fk_handle handle, bool peer) {
	FK_QUEUE(stream, handle);
	FK_REQUIRE(copy);
	if (!copy->width || !copy->height || !copy->depth) return 0;
	rows to, from;
	FK_TRY(resolve(&to, &copy->to, copy, peer));
	FK_TRY(resolve(&from, &copy->from, copy, peer));
	if (!peer) FK_TRY(fk_check_crossing(to.start, to.span, from.start, from.span, stream->object.device));
	bool pageable = !to.region || !from.region;
	if (pageable) FK_TRY(fk_check_pageable(stream));
	bool finish = pageable || (fk_on_host(to.region) && fk_on_host(from.region));
	rows_op *op = fk_op_new(sizeof *op, run_rows);
	*op = (rows_op){op->op, to, from, copy->width, copy->height, copy->depth};
	fk_op_use(&op->op, to.region);
	fk_op_use(&op->op, from.region);
	op->op.blocks_launch = finish;
	fk_mark done = fk_submit(stream, &op->op, FK_SLOT);
	return finish ? fk_wait_mark(done) : 0;
}

static fk_result cuMemcpy3DAsync_v2(const fk_copy_3d *copy, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy_rows(copy, stream, false);
}

static fk_result cuMemcpy3DPeerAsync(const fk_copy_3d *copy, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy_rows(copy, stream, true);
}

// The map's first word is the tensor's address, and the rest is zero.
static fk_result cuTensorMapEncodeTiled(uint64_t *map, int type, uint32_t rank, void *address, const uint64_t *shape,
	const uint64_t *pitches, const uint32_t *tile, const uint32_t *steps, int interleave, int swizzle, int promotion, int fill) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(map && (uintptr_t)map % 64 == 0 && (uintptr_t)address % 16 == 0 && rank >= 1 && rank <= 5 && shape && pitches && tile && steps);
	FK_REQUIRE(type >= 0 && interleave >= 0 && swizzle >= 0 && promotion >= 0 && fill >= 0);
	for (uint32_t i = 0; i < rank; i++) {
		FK_REQUIRE(shape[i] && tile[i] && tile[i] <= 256 && steps[i] && steps[i] <= 8 && (i == 0 || pitches[i - 1] % 16 == 0));
	}
	memset(map, 0, 128);
	map[0] = (uintptr_t)address;
	return 0;
}

const fk_part fk_pitched_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemAllocPitch_v2),
	FK_ALWAYS(cuMemcpy3DAsync_v2),
	FK_ALWAYS(cuMemcpy3DPeerAsync),
	FK_ALWAYS(cuTensorMapEncodeTiled)
)};
