//go:build linux || windows

// Memory pools. One keeps what it has reserved until it is trimmed, whatever its release threshold.
#include "pool.h"

const fk_kind fk_pool_kind = {.name = "pool"};

static FK_LIST(fk_pool *) pools;
static fk_pool *defaults[FK_MAX_DEVICES];

#define STAT(pool, name) ((pool)->attributes[FK_MEMPOOL_ATTR_##name])

static void reset(void) {
	FK_CLEAR(pools);
	memset(defaults, 0, sizeof defaults);
}

static uint64_t granules(uint64_t size) { return (size + FK_GRANULE - 1) / FK_GRANULE * FK_GRANULE; }
static uint64_t larger(uint64_t a, uint64_t b) { return a > b ? a : b; }

static bool is_policy(int attribute) {
	return attribute >= FK_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES && attribute <= FK_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
}

fk_pool *fk_pool_new(int device) {
	fk_pool *pool = fk_new(&fk_pool_kind, sizeof *pool, NULL);
	FK_APPEND(pools, pool);
	pool->number = (unsigned)pools.count;
	pool->object.device = device;
	pool->access[device] = FK_MEM_ACCESS_FLAGS_PROT_READWRITE;
	for (size_t i = 0; i < FK_COUNT(pool->attributes); i++) pool->attributes[i] = is_policy((int)i);
	return pool;
}

fk_pool *fk_pool_of(const fk_region *region) {
	return region && region->place == FK_IN_POOL && region->flags ? pools.at[region->flags - 1] : NULL;
}

void fk_pool_returned(const fk_region *region) {
	fk_pool *pool = fk_pool_of(region);
	if (pool && !pool->imported) STAT(pool, USED_MEM_CURRENT) -= region->object.size;
}

fk_result fk_check_placement(const fk_placement *placement) {
	FK_REQUIRE(placement && placement->type == FK_PLACED_ON_DEVICE);
	return fk_check_device(placement->device);
}

static fk_result check_support(int device) {
	FK_TRY(fk_check_device(device));
	return FK_ATTRIBUTE(device, MEMORY_POOLS_SUPPORTED) ? 0 : FK_ERROR_NOT_SUPPORTED;
}

static fk_result default_pool(fk_pool **pool, int device) {
	FK_TRY(check_support(device));
	if (!defaults[device]) {
		defaults[device] = fk_pool_new(device);
		defaults[device]->object.owed = false;
	}
	*pool = defaults[device];
	return 0;
}

static fk_result cuDeviceGetDefaultMemPool(fk_handle *handle, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(handle);
	fk_pool *pool;
	FK_TRY(default_pool(&pool, device));
	*handle = pool->object.handle;
	return 0;
}

static fk_result cuMemPoolCreate(fk_handle *handle, const fk_pool_properties *properties) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(handle && properties && properties->memory.type == FK_MEM_ALLOCATION_TYPE_PINNED);
	FK_REQUIRE(!properties->max_size || fk_config.version >= 12020);
	FK_TRY(fk_check_placement(&properties->memory.placement));
	int device = properties->memory.placement.device;
	FK_TRY(check_support(device));
	if (properties->memory.handle_types & ~FK_ATTRIBUTE(device, MEMPOOL_SUPPORTED_HANDLE_TYPES)) return FK_ERROR_NOT_SUPPORTED;
	fk_pool *pool = fk_pool_new(device);
	pool->shareable = properties->memory.handle_types;
	pool->max_size = properties->max_size;
	*handle = pool->object.handle;
	return 0;
}

static fk_result cuMemPoolDestroy(fk_handle handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	if (pool == defaults[pool->object.device]) return fk_violate(FK_ERROR_INVALID_VALUE, "a default pool cannot be destroyed");
	fk_retire(&pool->object);
	return 0;
}

static fk_result allocate(fk_address *address, size_t size, fk_pool *pool, fk_stream *stream) {
	FK_REQUIRE(address && !pool->imported);
	if (!size) {
		*address = 0;
		return 0;
	}
	if (pool->max_size && size > granules(pool->max_size) - STAT(pool, USED_MEM_CURRENT)) return FK_ERROR_OUT_OF_MEMORY;
	fk_region *region;
	FK_TRY(fk_allocate_on(&region, stream, size, pool->object.device));
	region->flags = pool->number;
	uint64_t used = STAT(pool, USED_MEM_CURRENT) += size;
	STAT(pool, USED_MEM_HIGH) = larger(STAT(pool, USED_MEM_HIGH), used);
	STAT(pool, RESERVED_MEM_CURRENT) = larger(STAT(pool, RESERVED_MEM_CURRENT), granules(used));
	STAT(pool, RESERVED_MEM_HIGH) = larger(STAT(pool, RESERVED_MEM_HIGH), STAT(pool, RESERVED_MEM_CURRENT));
	*address = region->object.base;
	return 0;
}

static fk_result cuMemAllocAsync(fk_address *address, size_t size, fk_handle handle) {
	FK_ENTER_ON(handle);
	FK_QUEUE(stream, handle);
	fk_pool *pool;
	FK_TRY(default_pool(&pool, stream->object.device));
	return allocate(address, size, pool, stream);
}

static fk_result cuMemAllocFromPoolAsync(fk_address *address, size_t size, fk_handle pool_handle, fk_handle handle) {
	FK_ENTER_ON(handle);
	FK_QUEUE(stream, handle);
	FK_FIND(fk_pool, pool, fk_pool_kind, pool_handle);
	return allocate(address, size, pool, stream);
}

static fk_result cuMemPoolGetAttribute(fk_handle handle, int attribute, void *value) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	FK_REQUIRE(value && attribute > 0 && attribute < (int)FK_COUNT(pool->attributes));
	if (is_policy(attribute)) {
		*(int *)value = (int)pool->attributes[attribute];
	} else {
		*(uint64_t *)value = pool->attributes[attribute];
	}
	return 0;
}

static fk_result cuMemPoolSetAttribute(fk_handle handle, int attribute, void *value) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	FK_REQUIRE(value);
	if (is_policy(attribute)) {
		pool->attributes[attribute] = *(int *)value != 0;
	} else if (attribute == FK_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
		pool->attributes[attribute] = *(uint64_t *)value;
	} else {
		FK_REQUIRE((attribute == FK_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == FK_MEMPOOL_ATTR_USED_MEM_HIGH) && !*(uint64_t *)value);
		pool->attributes[attribute] = pool->attributes[attribute - 1];
	}
	return 0;
}

static fk_result cuMemPoolTrimTo(fk_handle handle, size_t keep) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	if (keep < STAT(pool, RESERVED_MEM_CURRENT)) STAT(pool, RESERVED_MEM_CURRENT) = granules(larger(keep, STAT(pool, USED_MEM_CURRENT)));
	return 0;
}

static fk_result cuMemPoolSetAccess(fk_handle handle, const fk_access_rule *rules, size_t count) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	FK_REQUIRE(rules);
	for (const fk_access_rule *rule = rules; rule < rules + count; rule++) {
		FK_TRY(fk_check_placement(&rule->placement));
		if (rule->placement.device == pool->object.device && rule->flags != FK_MEM_ACCESS_FLAGS_PROT_READWRITE) return FK_ERROR_INVALID_DEVICE;
		pool->access[rule->placement.device] = rule->flags;
	}
	return 0;
}

static fk_result cuMemPoolGetAccess(int *flags, fk_handle handle, const fk_placement *placement) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	FK_REQUIRE(flags);
	FK_TRY(fk_check_placement(placement));
	*flags = pool->access[placement->device];
	return 0;
}

const fk_part fk_pool_part = {FK_SYMBOLS(
	FK_ALWAYS(cuDeviceGetDefaultMemPool),
	FK_ALWAYS(cuMemPoolCreate),
	FK_ALWAYS(cuMemPoolDestroy),
	FK_ALWAYS(cuMemAllocAsync),
	FK_ALWAYS(cuMemAllocFromPoolAsync),
	FK_ALWAYS(cuMemPoolGetAttribute),
	FK_ALWAYS(cuMemPoolSetAttribute),
	FK_ALWAYS(cuMemPoolTrimTo),
	FK_ALWAYS(cuMemPoolSetAccess),
	FK_ALWAYS(cuMemPoolGetAccess)
), .reset = reset};
