//go:build linux || windows

// Allocation for the fake's own bookkeeping.
#include <stdio.h>

#include "internal.h"

static void *checked(void *memory) {
	if (!memory) {
		fputs("cudatest: the host is out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *fk_zeroed(size_t size) { return checked(calloc(1, size ? size : 1)); }

// fk_grow makes room for one more item. The capacity is implied: the next power of two.
void *fk_grow(void *items, size_t count, size_t item_size) {
	if (count & (count - 1)) return items;
	return checked(realloc(items, (count ? 2 * count : 1) * item_size));
}

char *fk_text(const char *text, size_t length) { return memcpy(fk_zeroed(length + 1), text, length); }
