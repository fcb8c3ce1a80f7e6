// The numbers and layouts of arrays, shaped copies, advice and stream values.
#ifndef FK_ABI_ARRAYS_H
#define FK_ABI_ARRAYS_H

#include "abi.h"

enum {
	FK_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS = 122,
	FK_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR = 123,
	FK_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17,
	FK_MEMORYTYPE_ARRAY = 3,
	FK_MEMORYTYPE_UNIFIED = 4,
	FK_AD_FORMAT_UNSIGNED_INT8 = 1,
	FK_AD_FORMAT_UNSIGNED_INT16 = 2,
	FK_AD_FORMAT_UNSIGNED_INT32 = 3,
	FK_AD_FORMAT_SIGNED_INT8 = 8,
	FK_AD_FORMAT_SIGNED_INT16 = 9,
	FK_AD_FORMAT_SIGNED_INT32 = 10,
	FK_AD_FORMAT_HALF = 16,
	FK_AD_FORMAT_FLOAT = 32,
	FK_RESOURCE_TYPE_ARRAY = 0,
	FK_RESOURCE_TYPE_LINEAR = 2,
	FK_RESOURCE_TYPE_PITCH2D = 3,
	FK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD = 1,
	FK_MEM_ATTACH_SINGLE = 4,
	FK_MEM_ADVISE_SET_READ_MOSTLY = 1,
	FK_MEM_ADVISE_UNSET_READ_MOSTLY = 2,
	FK_MEM_ADVISE_SET_PREFERRED_LOCATION = 3,
	FK_MEM_ADVISE_UNSET_PREFERRED_LOCATION = 4,
	FK_MEM_ADVISE_SET_ACCESSED_BY = 5,
	FK_MEM_ADVISE_UNSET_ACCESSED_BY = 6,
	FK_MEM_RANGE_ATTRIBUTE_READ_MOSTLY = 1,
	FK_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION = 2,
	FK_MEM_RANGE_ATTRIBUTE_ACCESSED_BY = 3,
	FK_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION = 4,
	FK_STREAM_MEM_OP_WAIT_VALUE_32 = 1,
	FK_STREAM_MEM_OP_WRITE_VALUE_32 = 2,
	FK_STREAM_MEM_OP_WAIT_VALUE_64 = 4,
	FK_STREAM_MEM_OP_WRITE_VALUE_64 = 5,
	FK_STREAM_WAIT_VALUE_GEQ = 0,
	FK_STREAM_WAIT_VALUE_EQ = 1,
	FK_STREAM_WAIT_VALUE_AND = 2,
	FK_STREAM_WAIT_VALUE_NOR = 3,
};

typedef struct {
	size_t width, height, depth;
	int format;
	unsigned channels, flags;
} fk_array_shape;

typedef struct {
	size_t x, y, z, level;
	int type;
	const void *host;
	fk_address address;
	fk_handle array, context;
	size_t pitch, height;
} fk_copy_side;

typedef struct {
	fk_copy_side from, to;
	size_t width, height, depth; // the width counts bytes
} fk_copy_3d;

typedef struct {
	int type;
	fk_address where; // or the array
	int format;
	unsigned channels;
	size_t width, height, pitch; // for linear memory, the width is its size in bytes
} fk_texture_source;

typedef struct {
	int type;
	union {
		int fd;
		void *room[2];
	} handle;
	uint64_t size;
} fk_external_source;

typedef struct {
	uint64_t offset;
	fk_array_shape shape;
	unsigned levels;
} fk_external_image;

typedef struct {
	int operation;
	fk_address address;
	uint64_t value;
	unsigned flags;
	uint64_t room[2];
} fk_value_step;

#endif
