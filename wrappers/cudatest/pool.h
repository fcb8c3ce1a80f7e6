// What pools, virtual memory and sharing between processes need of each other.
#ifndef FK_POOL_H
#define FK_POOL_H

#include "abi_pool.h"
#include "internal.h"

enum { FK_GRANULE = 2 << 20 };

// pool.c

typedef struct {
	fk_object object;
	unsigned number; // the flags of its regions
	bool shareable, imported;
	uint64_t identity; // the same in every process that has the pool
	size_t max_size;
	uint64_t attributes[FK_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
	int access[FK_MAX_DEVICES];
} fk_pool;

extern const fk_kind fk_pool_kind;

fk_pool *fk_pool_new(int device);
fk_pool *fk_pool_of(const fk_region *region); // NULL unless it came from one
void fk_pool_returned(const fk_region *region);
fk_result fk_check_placement(const fk_placement *placement);

// memory.c

// fk_allocate_on gives pool memory that the stream's later work may use.
fk_result fk_allocate_on(fk_region **region, fk_stream *stream, size_t size, int device);

#endif
