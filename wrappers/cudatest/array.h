// Arrays, for the copies that reach them.
#ifndef FK_ARRAY_H
#define FK_ARRAY_H

#include "abi_arrays.h"
#include "internal.h"

typedef struct {
	fk_object object;
	fk_array_shape shape;
	size_t element;
	fk_region *memory; // packed rows
	bool is_level;     // of a mipmapped array, which owns it
} fk_array;

extern const fk_kind fk_array_kind;

static inline size_t fk_at_least_1(size_t n) { return n ? n : 1; }

#endif
