//go:build linux || windows

// Fills. Even a plain one returns at once, unless the host can see the memory.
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
	FK_STREAM(stream, handle);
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
	fk_mark done = fk_enqueue(stream, &op->op);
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
	FK_ALWAYS(cuMemsetD2D32Async)
)};
