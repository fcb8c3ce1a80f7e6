// The numbers and layouts of pools, virtual memory and sharing between processes.
#ifndef FK_ABI_POOL_H
#define FK_ABI_POOL_H

#include "abi.h"

enum {
	FK_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED = 102,
	FK_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES = 119,
	FK_MEM_ALLOCATION_TYPE_PINNED = 1,
	FK_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 1,
	FK_MEM_ACCESS_FLAGS_PROT_NONE = 0,
	FK_MEM_ACCESS_FLAGS_PROT_READ = 1,
	FK_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
	FK_MEM_ALLOC_GRANULARITY_RECOMMENDED = 1,
	FK_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES = 1,
	FK_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3,
	FK_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
	FK_MEMPOOL_ATTR_RESERVED_MEM_CURRENT = 5,
	FK_MEMPOOL_ATTR_RESERVED_MEM_HIGH = 6,
	FK_MEMPOOL_ATTR_USED_MEM_CURRENT = 7,
	FK_MEMPOOL_ATTR_USED_MEM_HIGH = 8,
	FK_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1,
};

typedef struct {
	enum { FK_PLACED_ON_DEVICE = 1 } type;
	int device;
} fk_placement;

typedef struct {
	fk_placement placement;
	int flags;
} fk_access_rule;

// How the properties of both a pool and a physical allocation begin.
typedef struct {
	int type, handle_types;
	fk_placement placement;
	void *windows;
} fk_memory_properties;

typedef struct {
	fk_memory_properties memory;
	size_t max_size;
} fk_pool_properties;

#endif
