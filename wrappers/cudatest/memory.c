//go:build linux || windows

// Allocating, registering and freeing memory.
#include "pool.h"

static fk_result allocate(fk_address *address, fk_place place, size_t size, unsigned flags) {
	fk_region *region;
	FK_TRY(fk_region_allocate(&region, place, size, fk_current(), fk_current()->object.device));
	region->flags = flags;
	*address = region->object.base;
	return 0;
}

// to_free finds the allocation that starts at the address.
static fk_result to_free(fk_region **out, fk_address address, bool pinned) {
	fk_region *region = *out = fk_region_near(address);
	const char *problem = NULL;
	if (!region) {
		problem = fk_pages_ours(address) ? "is freed twice" : "was never allocated";
	} else if (region->object.base != address) {
		problem = "is not the start of its allocation";
	} else if (region->in_module || (region->adopted && !fk_pool_of(region)) || pinned != (region->place == FK_PINNED)) {
		problem = "is not of a kind that this call frees";
	}
	return problem ? fk_violate(FK_ERROR_INVALID_VALUE, "memory at 0x%llx %s", (unsigned long long)address, problem) : 0;
}

// A blocking free waits for the memory's own context, and no other. Pool memory has none.
static fk_result release_after_work(fk_region *region) {
	region->deferred = true;
	fk_retire(&region->object);
	fk_result fault = region->object.context ? fk_stall_context(region->object.context) : 0;
	fk_region_release(region);
	return fault;
}

static fk_result free_now(fk_address address, bool pinned) {
	if (!address) return 0;
	fk_region *region;
	FK_TRY(to_free(&region, address, pinned));
	return release_after_work(region);
}

static fk_result cuMemGetInfo_v2(size_t *available, size_t *total) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	if (available) *available = fk_config.memory - fk_devices[fk_current()->object.device].used;
	if (total) *total = fk_config.memory;
	return 0;
}

static fk_result cuMemAlloc_v2(fk_address *address, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(address && size);
	return allocate(address, FK_ON_DEVICE, size, 0);
}

static fk_result cuMemAllocManaged(fk_address *address, size_t size, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	if (!FK_ATTRIBUTE(fk_current()->object.device, MANAGED_MEMORY)) return FK_ERROR_NOT_SUPPORTED;
	FK_REQUIRE(address && size && (flags == FK_MEM_ATTACH_GLOBAL || flags == FK_MEM_ATTACH_HOST));
	return allocate(address, FK_MANAGED, size, flags);
}

static fk_result cuMemFree_v2(fk_address address) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return free_now(address, false);
}

static fk_result allocate_pinned(void **pointer, size_t size, unsigned flags) {
	FK_REQUIRE(pointer && flags <= (FK_MEMHOSTALLOC_PORTABLE | FK_MEMHOSTALLOC_DEVICEMAP | FK_MEMHOSTALLOC_WRITECOMBINED));
	fk_address address = 0;
	if (size) FK_TRY(allocate(&address, FK_PINNED, size, flags));
	*pointer = (void *)(uintptr_t)address;
	return 0;
}

static fk_result cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return allocate_pinned(pointer, size, flags);
}

static fk_result cuMemAllocHost_v2(void **pointer, size_t size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return allocate_pinned(pointer, size, 0);
}

static fk_result cuMemFreeHost(void *pointer) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return free_now((uintptr_t)pointer, true);
}

static fk_result cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_context *context = fk_current();
	fk_address base = (uintptr_t)pointer;
	if (!FK_ATTRIBUTE(context->object.device, HOST_REGISTER_SUPPORTED)) return FK_ERROR_NOT_SUPPORTED;
	FK_REQUIRE(base && base + size > base);
	FK_REQUIRE(!(flags & ~(unsigned)(FK_MEMHOSTREGISTER_PORTABLE | FK_MEMHOSTREGISTER_DEVICEMAP | FK_MEMHOSTREGISTER_READ_ONLY)));
	if (fk_region_overlaps(base, size)) return FK_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
	fk_region *none;
	FK_TRY(fk_region_span(&none, base, size, true));
	fk_region_adopt(FK_REGISTERED, base, size, context, context->object.device)->flags = flags;
	return 0;
}

static fk_result cuMemHostUnregister(void *pointer) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at((uintptr_t)pointer);
	if (!region || region->place != FK_REGISTERED || region->object.base != (uintptr_t)pointer) {
		return fk_violate(FK_ERROR_HOST_MEMORY_NOT_REGISTERED, "no registered range starts at 0x%llx",
			(unsigned long long)(uintptr_t)pointer);
	}
	return release_after_work(region);
}

typedef struct {
	fk_op op;
	fk_region *region;
} region_op;

static void run_allocate(fk_op *op) { ((region_op *)op)->region->pending = false; }
static void run_free(fk_op *op) { fk_region_release(((region_op *)op)->region); }

static fk_mark enqueue(fk_stream *stream, fk_region *region, void (*run)(fk_op *)) {
	region_op *op = fk_op_new(sizeof *op, run);
	op->op.always = true;
	op->op.bookkeeping = true;
	op->region = region;
	return fk_enqueue(stream, &op->op);
}

fk_result fk_allocate_on(fk_region **region, fk_stream *stream, size_t size, int device) {
	FK_TRY(fk_region_allocate(region, FK_IN_POOL, size, NULL, device));
	(*region)->pending = true;
	enqueue(stream, *region, run_allocate);
	return 0;
}

// The address dies now; the bytes last until the stream reaches this point. Plain memory is then
// withheld from its device until a synchronize.
static fk_result cuMemFreeAsync(fk_address address, fk_handle handle) {
	FK_ENTER_ON(handle);
	FK_QUEUE(stream, handle);
	if (!address) return 0;
	fk_region *region;
	FK_TRY(to_free(&region, address, false));
	if (region->place == FK_MANAGED) return FK_ERROR_NOT_SUPPORTED;
	region->deferred = true;
	fk_retire(&region->object);
	fk_mark freed = enqueue(stream, region, run_free);
	if (region->place == FK_ON_DEVICE && freed.stream) fk_withhold(region, freed);
	return 0;
}

const fk_part fk_memory_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemGetInfo_v2),
	FK_ALWAYS(cuMemAlloc_v2),
	FK_ALWAYS(cuMemAllocManaged),
	FK_ALWAYS(cuMemFree_v2),
	FK_ALWAYS(cuMemHostAlloc),
	FK_ALWAYS(cuMemAllocHost_v2),
	FK_ALWAYS(cuMemFreeHost),
	FK_ALWAYS(cuMemHostRegister_v2),
	FK_ALWAYS(cuMemHostUnregister),
	FK_ALWAYS(cuMemFreeAsync)
)};
