//go:build linux || windows

// Occupancy, from a multiprocessor's threads, registers, shared memory and block slots.
#include "module.h"

enum { WARP = 32, SCHEDULERS = 4, REGISTER_UNIT = 256, SHARED_UNIT = 128, PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16 };

static int least(int a, int b) { return a < b ? a : b; }
static int round_up(int n, int unit) { return (n + unit - 1) / unit * unit; }

int fk_active_blocks(const fk_function *function, uint64_t threads, size_t dynamic_shared) {
	if (!threads || threads > (uint64_t)FK_FUNCTION_ATTRIBUTE(function, MAX_THREADS_PER_BLOCK)) return 0;
	if (dynamic_shared > (size_t)FK_FUNCTION_ATTRIBUTE(function, MAX_DYNAMIC_SHARED_SIZE_BYTES)) return 0;
	int device = function->object.device, warps = round_up((int)threads, WARP) / WARP;
	int registers = round_up(function->entry->registers * WARP, REGISTER_UNIT);
	int shared = round_up(function->entry->shared + (int)dynamic_shared + FK_ATTRIBUTE(device, RESERVED_SHARED_MEMORY_PER_BLOCK), SHARED_UNIT);
	int blocks = least(FK_ATTRIBUTE(device, MAX_BLOCKS_PER_MULTIPROCESSOR), FK_ATTRIBUTE(device, MAX_THREADS_PER_MULTIPROCESSOR) / WARP / warps);
	if (registers) blocks = least(blocks, FK_ATTRIBUTE(device, MAX_REGISTERS_PER_MULTIPROCESSOR) / SCHEDULERS / registers * SCHEDULERS / warps);
	if (shared) blocks = least(blocks, FK_ATTRIBUTE(device, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared);
	return blocks;
}

int fk_largest_cluster(const fk_function *function) {
	return FK_FUNCTION_ATTRIBUTE(function, NON_PORTABLE_CLUSTER_SIZE_ALLOWED) ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
}

static fk_result active_blocks(int *blocks, fk_handle handle, int threads, size_t shared, unsigned flags) {
	fk_function *function;
	FK_TRY(fk_launchable(&function, handle));
	FK_REQUIRE(blocks && threads > 0 && flags <= FK_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
	*blocks = fk_active_blocks(function, (uint64_t)threads, shared);
	return 0;
}

static fk_result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, fk_handle function, int threads, size_t shared) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return active_blocks(blocks, function, threads, shared, 0);
}

static fk_result cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, fk_handle function, int threads, size_t shared, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return active_blocks(blocks, function, threads, shared, flags);
}

typedef size_t shared_for(int threads);

// The largest block wins among those that keep the most threads active.
static fk_result best_block(int *grid, int *block, fk_handle handle, shared_for *callback, size_t shared, int limit, unsigned flags) {
	fk_function *function;
	FK_TRY(fk_launchable(&function, handle));
	FK_REQUIRE(grid && block && limit >= 0 && flags <= FK_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
	int most = FK_FUNCTION_ATTRIBUTE(function, MAX_THREADS_PER_BLOCK), best_threads = 0, best_blocks = 0;
	for (int threads = limit ? least(limit, most) : most; threads > 0; threads = round_up(threads, WARP) - WARP) {
		if (callback) {
			fk_unlock();
			shared = callback(threads);
			fk_lock();
		}
		int blocks = fk_active_blocks(function, (uint64_t)threads, shared);
		if (blocks * threads <= best_blocks * best_threads) continue;
		best_threads = threads;
		best_blocks = blocks;
	}
	*grid = best_blocks * FK_ATTRIBUTE(function->object.device, MULTIPROCESSOR_COUNT);
	*block = best_threads;
	return 0;
}

static fk_result cuOccupancyMaxPotentialBlockSize(int *grid, int *block, fk_handle function, shared_for *callback, size_t shared, int limit) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return best_block(grid, block, function, callback, shared, limit, 0);
}

static fk_result cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, fk_handle function, shared_for *callback, size_t shared, int limit, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return best_block(grid, block, function, callback, shared, limit, flags);
}

static fk_result cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared, fk_handle handle, int blocks, int threads) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_function *function;
	FK_TRY(fk_launchable(&function, handle));
	FK_REQUIRE(shared && blocks > 0 && threads > 0 && fk_active_blocks(function, (uint64_t)threads, 0) >= blocks);
	int device = function->object.device;
	int share = FK_ATTRIBUTE(device, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / blocks / SHARED_UNIT * SHARED_UNIT;
	share -= FK_ATTRIBUTE(device, RESERVED_SHARED_MEMORY_PER_BLOCK) + function->entry->shared;
	*shared = (size_t)least(share, FK_FUNCTION_ATTRIBUTE(function, MAX_DYNAMIC_SHARED_SIZE_BYTES));
	return 0;
}

static fk_result cluster_query(fk_function **function, fk_launch *launch, fk_handle handle, const fk_launch_config *config) {
	FK_TRY(fk_launchable(function, handle));
	if (!FK_ATTRIBUTE((*function)->object.device, CLUSTER_LAUNCH)) return FK_ERROR_NOT_SUPPORTED;
	FK_TRY(fk_read_config(launch, *function, config));
	return fk_volume(launch->block) ? 0 : FK_ERROR_INVALID_VALUE;
}

static fk_result cuOccupancyMaxActiveClusters(int *clusters, fk_handle handle, const fk_launch_config *config) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(clusters);
	fk_function *function;
	fk_launch launch;
	FK_TRY(cluster_query(&function, &launch, handle, config));
	uint64_t size = fk_volume(launch.cluster);
	if (!size || size > (uint64_t)fk_largest_cluster(function)) return FK_ERROR_INVALID_CLUSTER_SIZE;
	int groups = FK_ATTRIBUTE(function->object.device, MULTIPROCESSOR_COUNT) / (int)size;
	*clusters = groups * fk_active_blocks(function, fk_volume(launch.block), launch.shared);
	return 0;
}

static fk_result cuOccupancyMaxPotentialClusterSize(int *size, fk_handle handle, const fk_launch_config *config) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(size && config);
	fk_launch_config shape = *config;
	shape.count = 0; // a cluster size in the attributes does not bear on the answer
	fk_function *function;
	fk_launch launch;
	FK_TRY(cluster_query(&function, &launch, handle, &shape));
	int required = (int)fk_volume(launch.cluster);
	*size = !fk_active_blocks(function, fk_volume(launch.block), launch.shared) ? 0 : required ? required : fk_largest_cluster(function);
	return 0;
}

const fk_part fk_occupancy_part = {FK_SYMBOLS(
	FK_ALWAYS(cuOccupancyMaxActiveBlocksPerMultiprocessor),
	FK_ALWAYS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
	FK_ALWAYS(cuOccupancyMaxPotentialBlockSize),
	FK_ALWAYS(cuOccupancyMaxPotentialBlockSizeWithFlags),
	FK_ALWAYS(cuOccupancyAvailableDynamicSMemPerBlock),
	FK_SINCE(11080, cuOccupancyMaxActiveClusters),
	FK_SINCE(11080, cuOccupancyMaxPotentialClusterSize)
)};
