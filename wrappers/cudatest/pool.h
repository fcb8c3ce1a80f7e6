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

// regions.c

// fk_region_map notes device memory whose bytes belong to a physical allocation or to another process.
fk_region *fk_region_map(const fk_kind *kind, fk_address base, size_t size, int device);
void fk_region_retire(fk_object *object); // for the `retire` of that kind

// pages.c: a file stands for memory that several addresses or processes share. Each function fails on Windows.

void *fk_pages_reserve(size_t span, size_t alignment); // inaccessible; NULL when the host refuses
bool fk_pages_commit(void *base, size_t span);
int fk_file_new(size_t size); // -1 on failure
bool fk_file_map(int file, void *base, size_t span);

// virtual.c

extern const fk_kind fk_mapping_kind;

fk_result fk_check_mapped(fk_address address, size_t size); // some device must have been given access
bool fk_mapped_for(fk_address address, size_t size, int device); // the range must be mapped

// ipc.c

void fk_forget_export(const fk_region *region);

#endif
