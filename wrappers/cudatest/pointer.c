//go:build linux || windows

// Questions about an address. Asking about an unknown one is an error, not a violation.
#include "abi_arrays.h"
#include "pool.h"

static fk_result cuMemGetAddressRange_v2(fk_address *base, size_t *size, fk_address address) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at(address);
	if (!region) return FK_ERROR_NOT_FOUND;
	if (base) *base = region->object.base;
	if (size) *size = region->object.size;
	return 0;
}

static fk_result cuMemHostGetDevicePointer_v2(fk_address *address, void *pointer, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at((uintptr_t)pointer);
	FK_REQUIRE(address && flags == 0 && region && fk_on_host(region));
	*address = (uintptr_t)pointer;
	return 0;
}

// With unified addressing all pinned memory is mapped, whatever was asked for.
static fk_result cuMemHostGetFlags(unsigned *flags, void *pointer) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at((uintptr_t)pointer);
	FK_REQUIRE(flags && region && fk_on_host(region));
	*flags = region->flags | FK_MEMHOSTALLOC_DEVICEMAP;
	return 0;
}

static bool host_can_reach(const fk_region *region) { return fk_on_host(region) || region->place == FK_MANAGED; }

#define ANSWER(type, value, unknown) (memcpy(out, &(type){region ? (type)(value) : (type)(unknown)}, sizeof(type)), 0)

// An address that the driver does not know has a NULL region, and gets neutral answers.
static fk_result answer(void *out, int attribute, const fk_region *region, fk_address address) {
	enum { NO_DEVICE = -2 };
	FK_REQUIRE(out);
	switch (attribute) {
	case FK_POINTER_ATTRIBUTE_CONTEXT:
		return ANSWER(fk_handle, region->object.context ? region->object.context->object.handle : 0, 0);
	case FK_POINTER_ATTRIBUTE_MEMORY_TYPE:
		return ANSWER(unsigned, fk_on_host(region) ? FK_MEMORYTYPE_HOST : FK_MEMORYTYPE_DEVICE, 0);
	case FK_POINTER_ATTRIBUTE_DEVICE_POINTER: return ANSWER(fk_address, address, 0);
	case FK_POINTER_ATTRIBUTE_HOST_POINTER: return ANSWER(uintptr_t, host_can_reach(region) ? address : 0, 0);
	case FK_POINTER_ATTRIBUTE_BUFFER_ID: return ANSWER(uint64_t, region->object.handle, 0);
	case FK_POINTER_ATTRIBUTE_IS_MANAGED: return ANSWER(unsigned, region->place == FK_MANAGED, 0);
	case FK_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return ANSWER(int, region->object.device, NO_DEVICE);
	case FK_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE: return ANSWER(bool, region->place == FK_ON_DEVICE, 0);
	case FK_POINTER_ATTRIBUTE_RANGE_START_ADDR: return ANSWER(fk_address, region->object.base, 0);
	case FK_POINTER_ATTRIBUTE_RANGE_SIZE: return ANSWER(size_t, region->object.size, 0);
	case FK_POINTER_ATTRIBUTE_MAPPED: return ANSWER(bool, true, false);
	case FK_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return ANSWER(fk_handle, fk_pool_of(region) ? fk_pool_of(region)->object.handle : 0, 0);
	default: return FK_ERROR_INVALID_VALUE;
	}
}

static fk_result cuPointerGetAttribute(void *out, int attribute, fk_address address) {
	FK_ENTER(FK_NEEDS_INIT);
	fk_region *region = fk_region_at(address);
	FK_REQUIRE(region && (attribute != FK_POINTER_ATTRIBUTE_HOST_POINTER || host_can_reach(region)));
	return answer(out, attribute, region, address);
}

static fk_result cuPointerGetAttributes(unsigned count, const int *attributes, void **out, fk_address address) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(count && attributes && out);
	for (unsigned i = 0; i < count; i++) FK_TRY(answer(out[i], attributes[i], fk_region_at(address), address));
	return 0;
}

const fk_part fk_pointer_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemGetAddressRange_v2),
	FK_ALWAYS(cuMemHostGetDevicePointer_v2),
	FK_ALWAYS(cuMemHostGetFlags),
	FK_ALWAYS(cuPointerGetAttribute),
	FK_ALWAYS(cuPointerGetAttributes)
)};
