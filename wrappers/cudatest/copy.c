//go:build linux || windows

// Copies. Each returns as early as the real driver may:
//
//   from       to          plain call                       Async call
//   pageable   device      once earlier work is done and    once the source is staged
//                          the source is staged
//   pinned     device      when done                        at once
//   device     pinned      when done                        at once
//   device     pageable    when done                        when done
//   device     device      at once                          at once
//   host       host        when done                        when done
//
// Managed memory counts as pinned in a plain call. In an Async one it counts as device memory, but
// a copy to it from pageable memory returns when done. A batch does not wait between pinned buffers.
#include "internal.h"

typedef enum { DEVICE, HOST, EITHER } side;

typedef enum { PLAIN = 0, ASYNC = 1, PEER = 2, BATCH = 4 } manner;

typedef struct {
	fk_op op;
	void *to;
	const void *from;
	size_t size;
	unsigned char staged[];
} copy_op;

static void run_copy(fk_op *op) {
	copy_op *copy = (copy_op *)op;
	memmove(copy->to, copy->from, copy->size);
}

static fk_result resolve(fk_region **region, fk_address address, size_t size, side expected) {
	FK_TRY(fk_region_span(region, address, size, expected != DEVICE));
	if (expected != HOST || fk_on_host(*region) || (*region)->place == FK_MANAGED) return 0;
	return fk_violate(FK_ERROR_INVALID_VALUE, "device memory at 0x%llx is given as host memory", (unsigned long long)address);
}

static bool must_finish(const fk_region *to, const fk_region *from, manner how) {
	if (!to || (!from && (fk_on_host(to) || to->place == FK_MANAGED))) return true;
	if (fk_on_host(to) && fk_on_host(from)) return !(how & BATCH);
	if (how & ASYNC) return false;
	return fk_on_host(to) || to->place == FK_MANAGED || (from && (fk_on_host(from) || from->place == FK_MANAGED));
}

static fk_result copy(fk_address to, side to_side, fk_address from, side from_side, size_t size, fk_handle handle, manner how) {
	FK_QUEUE(stream, handle);
	if (!size) return 0;
	fk_region *target, *source;
	FK_TRY(resolve(&target, to, size, to_side));
	FK_TRY(resolve(&source, from, size, from_side));
	if (!(how & PEER)) FK_TRY(fk_check_crossing(to, size, from, size, stream->object.device));
	if (!target || !source) FK_TRY(fk_check_pageable(stream));
	bool finish = must_finish(target, source, how), stage = !source && !finish;
	if (stage && !(how & ASYNC)) {
		FK_TRY(fk_wait_stream(stream));
		FK_TRY(fk_admit(stream->object.context, stream));
		FK_TRY(resolve(&target, to, size, to_side)); // another thread may have freed it meanwhile
	}
	copy_op *op = fk_op_new(sizeof *op + (stage ? size : 0), run_copy);
	op->to = (void *)(uintptr_t)to;
	op->from = (const void *)(uintptr_t)from;
	op->size = size;
	if (stage) op->from = memcpy(op->staged, op->from, size);
	fk_op_use(&op->op, target);
	fk_op_use(&op->op, source);
	op->op.blocks_launch = finish;
	fk_mark done = fk_submit(stream, &op->op, stage ? size : FK_SLOT);
	return finish ? fk_wait_mark(done) : 0;
}

static fk_result check_owner(fk_address address, fk_handle handle) {
	fk_context *context = fk_find(&fk_context_kind, handle);
	if (!context) return FK_ERROR_INVALID_CONTEXT;
	fk_region *region = fk_region_at(address);
	if (!region || region->place != FK_ON_DEVICE || region->object.context == context) return 0;
	return fk_violate(FK_ERROR_INVALID_VALUE, "memory at 0x%llx does not belong to the context given with it", (unsigned long long)address);
}

static fk_result cuMemcpy(fk_address to, fk_address from, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy(to, EITHER, from, EITHER, size, 0, PLAIN);
}

static fk_result cuMemcpyAsync(fk_address to, fk_address from, size_t size, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy(to, EITHER, from, EITHER, size, stream, ASYNC);
}

static fk_result cuMemcpyHtoD_v2(fk_address to, const void *from, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy(to, DEVICE, (uintptr_t)from, HOST, size, 0, PLAIN);
}

static fk_result cuMemcpyHtoDAsync_v2(fk_address to, const void *from, size_t size, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy(to, DEVICE, (uintptr_t)from, HOST, size, stream, ASYNC);
}

static fk_result cuMemcpyDtoH_v2(void *to, fk_address from, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy((uintptr_t)to, HOST, from, DEVICE, size, 0, PLAIN);
}

static fk_result cuMemcpyDtoHAsync_v2(void *to, fk_address from, size_t size, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy((uintptr_t)to, HOST, from, DEVICE, size, stream, ASYNC);
}

static fk_result cuMemcpyDtoD_v2(fk_address to, fk_address from, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy(to, DEVICE, from, DEVICE, size, 0, PLAIN);
}

static fk_result cuMemcpyDtoDAsync_v2(fk_address to, fk_address from, size_t size, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy(to, DEVICE, from, DEVICE, size, stream, ASYNC);
}

// It is ordered with the work of both contexts, which the fake achieves by waiting.
static fk_result cuMemcpyPeer(fk_address to, fk_handle to_context, fk_address from, fk_handle from_context, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_TRY(check_owner(to, to_context));
	FK_TRY(check_owner(from, from_context));
	fk_context *target = fk_peek(&fk_context_kind, to_context), *source = fk_peek(&fk_context_kind, from_context);
	FK_TRY(fk_wait_stream(target->legacy));
	FK_TRY(fk_wait_stream(source->legacy));
	FK_TRY(copy(to, DEVICE, from, DEVICE, size, 0, PEER));
	return fk_wait_stream(fk_current()->legacy);
}

static fk_result cuMemcpyPeerAsync(fk_address to, fk_handle to_context, fk_address from, fk_handle from_context, size_t size, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_TRY(check_owner(to, to_context));
	FK_TRY(check_owner(from, from_context));
	return copy(to, DEVICE, from, DEVICE, size, stream, ASYNC | PEER);
}

// The copies of a batch have no order, so the last goes first.
static fk_result copy_batch(const fk_address *to, const fk_address *from, const size_t *sizes, size_t count, const int *attributes,
	const size_t *starts, size_t kinds, fk_handle stream) {
	FK_REQUIRE(to && from && sizes && count && attributes && *attributes && starts && *starts == 0 && kinds && kinds <= count);
	FK_REQUIRE(stream && stream != FK_STREAM_LEGACY);
	for (size_t i = count; i-- > 0;) FK_TRY(copy(to[i], EITHER, from[i], EITHER, sizes[i], stream, ASYNC | BATCH));
	return 0;
}

static fk_result cuMemcpyBatchAsync(const fk_address *to, const fk_address *from, const size_t *sizes, size_t count, const int *attributes,
	const size_t *starts, size_t kinds, size_t *failed, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(failed);
	return copy_batch(to, from, sizes, count, attributes, starts, kinds, stream);
}

static fk_result cuMemcpyBatchAsync_v2(const fk_address *to, const fk_address *from, const size_t *sizes, size_t count, const int *attributes,
	const size_t *starts, size_t kinds, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return copy_batch(to, from, sizes, count, attributes, starts, kinds, stream);
}

const fk_part fk_copy_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemcpy),
	FK_ALWAYS(cuMemcpyAsync),
	FK_ALWAYS(cuMemcpyHtoD_v2),
	FK_ALWAYS(cuMemcpyHtoDAsync_v2),
	FK_ALWAYS(cuMemcpyDtoH_v2),
	FK_ALWAYS(cuMemcpyDtoHAsync_v2),
	FK_ALWAYS(cuMemcpyDtoD_v2),
	FK_ALWAYS(cuMemcpyDtoDAsync_v2),
	FK_ALWAYS(cuMemcpyPeer),
	FK_ALWAYS(cuMemcpyPeerAsync),
	FK_SINCE(12080, cuMemcpyBatchAsync),
	FK_SINCE(13000, cuMemcpyBatchAsync_v2)
)};
