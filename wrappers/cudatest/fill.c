//go:build linux || windows

// Fills, and a stream's writes of and waits for one value. Even a plain fill returns at once, unless the host can see the memory.
#include "abi_arrays.h"
#include "internal.h"

typedef struct {
	fk_address address;
	size_t pitch, width, height; // the width counts elements
	uint32_t value;
	size_t element;
} pattern;

typedef struct {
	fk_op op;
	pattern pattern;
} fill_op;

static void run_fill(fk_op *op) {
	const pattern *p = &((fill_op *)op)->pattern;
	size_t bytes = p->width * p->element;
	for (size_t y = 0; y < p->height; y++) {
		char *row = (char *)(uintptr_t)p->address + y * p->pitch;
		memcpy(row, &p->value, p->element); // CUDA's hosts are all little-endian
		for (size_t done = p->element; done < bytes; done *= 2) memcpy(row + done, row, done < bytes - done ? done : bytes - done);
	}
}

static fk_result fill(pattern p, fk_handle handle, bool async) {
	FK_QUEUE(stream, handle);
	if (!p.width || !p.height) return 0;
	size_t row, extent;
	FK_REQUIRE(p.address % p.element == 0 && !__builtin_mul_overflow(p.width, p.element, &row));
	FK_REQUIRE(p.height == 1 || (p.pitch >= row && p.pitch % p.element == 0));
	FK_REQUIRE(!__builtin_mul_overflow(p.pitch, p.height - 1, &extent) && !__builtin_add_overflow(extent, row, &extent));
	fk_region *region;
	FK_TRY(fk_region_span(&region, p.address, extent, false));
	fill_op *op = fk_op_new(sizeof *op, run_fill);
	op->pattern = p;
	fk_op_use(&op->op, region);
	fk_mark done = fk_submit(stream, &op->op, FK_SLOT);
	return !async && (fk_on_host(region) || region->place == FK_MANAGED) ? fk_wait_mark(done) : 0;
}

static fk_result cuMemsetD8_v2(fk_address address, uint8_t value, size_t count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, 0, count, 1, value, sizeof value}, 0, false);
}

static fk_result cuMemsetD8Async(fk_address address, uint8_t value, size_t count, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, 0, count, 1, value, sizeof value}, stream, true);
}

static fk_result cuMemsetD2D8_v2(fk_address address, size_t pitch, uint8_t value, size_t width, size_t height) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, pitch, width, height, value, sizeof value}, 0, false);
}

static fk_result cuMemsetD2D8Async(fk_address address, size_t pitch, uint8_t value, size_t width, size_t height, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, pitch, width, height, value, sizeof value}, stream, true);
}

static fk_result cuMemsetD16_v2(fk_address address, uint16_t value, size_t count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, 0, count, 1, value, sizeof value}, 0, false);
}

static fk_result cuMemsetD16Async(fk_address address, uint16_t value, size_t count, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, 0, count, 1, value, sizeof value}, stream, true);
}

static fk_result cuMemsetD2D16_v2(fk_address address, size_t pitch, uint16_t value, size_t width, size_t height) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, pitch, width, height, value, sizeof value}, 0, false);
}

static fk_result cuMemsetD2D16Async(fk_address address, size_t pitch, uint16_t value, size_t width, size_t height, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, pitch, width, height, value, sizeof value}, stream, true);
}

static fk_result cuMemsetD32_v2(fk_address address, uint32_t value, size_t count) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, 0, count, 1, value, sizeof value}, 0, false);
}

static fk_result cuMemsetD32Async(fk_address address, uint32_t value, size_t count, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, 0, count, 1, value, sizeof value}, stream, true);
}

static fk_result cuMemsetD2D32_v2(fk_address address, size_t pitch, uint32_t value, size_t width, size_t height) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, pitch, width, height, value, sizeof value}, 0, false);
}

static fk_result cuMemsetD2D32Async(fk_address address, size_t pitch, uint32_t value, size_t width, size_t height, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return fill((pattern){address, pitch, width, height, value, sizeof value}, stream, true);
}

typedef struct {
	fk_op op;
	fk_value_step step;
} value_op;

static bool is_wide(const fk_value_step *s) { return s->operation >= FK_STREAM_MEM_OP_WAIT_VALUE_64; }
static bool is_wait(const fk_value_step *s) { return s->operation == FK_STREAM_MEM_OP_WAIT_VALUE_32 || s->operation == FK_STREAM_MEM_OP_WAIT_VALUE_64; }

static bool is_met(const fk_value_step *s) {
	// A narrow value is compared in the upper half.
	void *at = (void *)(uintptr_t)s->address;
	uint64_t word = is_wide(s) ? __atomic_load_n((uint64_t *)at, __ATOMIC_ACQUIRE) : (uint64_t)__atomic_load_n((uint32_t *)at, __ATOMIC_ACQUIRE) << 32;
	uint64_t value = is_wide(s) ? s->value : s->value << 32;
	switch (s->flags) {
	case FK_STREAM_WAIT_VALUE_GEQ: return (int64_t)(word - value) >= 0;
	case FK_STREAM_WAIT_VALUE_EQ: return word == value;
	case FK_STREAM_WAIT_VALUE_AND: return word & value;
	default: return ~(word | value) >> (is_wide(s) ? 0 : 32);
	}
}

static void run_value(fk_op *op);

// Many waits poll less often, or the worker would never let go of the lock.
static int64_t poll_nanoseconds(void) { return 100000 + 5000 * (int64_t)fk_schedule_timed(); }

static fk_op *new_value_op(fk_value_step step) {
	value_op *op = fk_op_new(sizeof *op, run_value);
	op->op.nanoseconds = is_wait(&step) ? poll_nanoseconds() : 0;
	op->step = step;
	fk_op_use(&op->op, fk_region_at(step.address));
	return &op->op;
}

static void run_value(fk_op *op) {
	const fk_value_step *step = &((value_op *)op)->step;
	if (!is_wait(step)) {
		memcpy((void *)(uintptr_t)step->address, &step->value, is_wide(step) ? 8 : 4);
	} else if (is_met(step)) {
		return;
	} else if (!op->due) { // no time passes once the test has ended
		fk_violate(0, "a stream still waits for the value at 0x%llx", (unsigned long long)step->address);
	} else {
		op->again = true;
		op->nanoseconds = poll_nanoseconds();
	}
}

static fk_result queue_values(fk_handle handle, const fk_value_step *steps, unsigned count) {
	FK_QUEUE(stream, handle);
	for (const fk_value_step *s = steps; s < steps + count; s++) {
		FK_REQUIRE(is_wait(s) || s->operation == FK_STREAM_MEM_OP_WRITE_VALUE_32 || s->operation == FK_STREAM_MEM_OP_WRITE_VALUE_64);
		size_t size = is_wide(s) ? 8 : 4;
		fk_region *region;
		FK_TRY(fk_region_span(&region, s->address, size, false));
		FK_REQUIRE(s->address % size == 0 && region->place != FK_MANAGED && s->flags <= (is_wait(s) ? FK_STREAM_WAIT_VALUE_NOR : 1));
	}
	for (unsigned i = 0; i < count; i++) fk_enqueue(stream, new_value_op(steps[i]));
	return 0;
}

static fk_result cuStreamBatchMemOp_v2(fk_handle stream, unsigned count, const fk_value_step *steps, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(steps && count && count < 256 && !flags);
	return queue_values(stream, steps, count);
}

static fk_result cuStreamWaitValue32_v2(fk_handle stream, fk_address address, uint32_t value, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return queue_values(stream, &(fk_value_step){FK_STREAM_MEM_OP_WAIT_VALUE_32, address, value, flags, {0}}, 1);
}

static fk_result cuStreamWaitValue64_v2(fk_handle stream, fk_address address, uint64_t value, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return queue_values(stream, &(fk_value_step){FK_STREAM_MEM_OP_WAIT_VALUE_64, address, value, flags, {0}}, 1);
}

static fk_result cuStreamWriteValue32_v2(fk_handle stream, fk_address address, uint32_t value, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return queue_values(stream, &(fk_value_step){FK_STREAM_MEM_OP_WRITE_VALUE_32, address, value, flags, {0}}, 1);
}

static fk_result cuStreamWriteValue64_v2(fk_handle stream, fk_address address, uint64_t value, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return queue_values(stream, &(fk_value_step){FK_STREAM_MEM_OP_WRITE_VALUE_64, address, value, flags, {0}}, 1);
}

static void reset(void) {
	for (int i = 0; i < FK_MAX_DEVICES; i++) FK_ATTRIBUTE(i, CAN_USE_64_BIT_STREAM_MEM_OPS) = FK_ATTRIBUTE(i, CAN_USE_STREAM_WAIT_VALUE_NOR) = 1;
}

const fk_part fk_fill_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemsetD8_v2),
	FK_ALWAYS(cuMemsetD8Async),
	FK_ALWAYS(cuMemsetD2D8_v2),
	FK_ALWAYS(cuMemsetD2D8Async),
	FK_ALWAYS(cuMemsetD16_v2),
	FK_ALWAYS(cuMemsetD16Async),
	FK_ALWAYS(cuMemsetD2D16_v2),
	FK_ALWAYS(cuMemsetD2D16Async),
	FK_ALWAYS(cuMemsetD32_v2),
	FK_ALWAYS(cuMemsetD32Async),
	FK_ALWAYS(cuMemsetD2D32_v2),
	FK_ALWAYS(cuMemsetD2D32Async),
	FK_ALWAYS(cuStreamWaitValue32_v2),
	FK_ALWAYS(cuStreamWaitValue64_v2),
	FK_ALWAYS(cuStreamWriteValue32_v2),
	FK_ALWAYS(cuStreamWriteValue64_v2),
	FK_ALWAYS(cuStreamBatchMemOp_v2)
), .reset = reset};
