//go:build linux || windows

// Virtual memory. A physical allocation is a file, so that its mappings share their bytes, across
// processes too. On Windows it cannot be exported, and each mapping has bytes of its own.
#include "pool.h"

#ifndef _WIN32
#include <fcntl.h>
#endif
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
	fk_object object; // live while the caller has a reference
	fk_memory_properties properties;
	int file;
	FK_LIST(fk_object *) retained; // the references beyond the first, each owed by itself
	size_t mappings;
	bool imported;
} physical;

typedef struct {
	fk_region *region;
	physical *memory;
	int access[FK_MAX_DEVICES];
} mapping;

static FK_LIST(mapping) mappings; // live
static FK_LIST(fk_object *) reservations;

static void reset(void) {
	FK_CLEAR(mappings);
	FK_CLEAR(reservations);
}

static mapping *mapping_at(fk_address address) {
	fk_region *region = fk_region_at(address);
	return region && region->object.kind == &fk_mapping_kind ? &mappings.at[region->mapping] : NULL;
}

static void free_if_unused(physical *memory) {
	if (memory->object.live || memory->mappings) return;
	if (memory->file >= 0) close(memory->file);
	if (!memory->imported) fk_devices[memory->object.device].used -= memory->object.size;
}

static void retire_physical(fk_object *object) { free_if_unused((physical *)object); }

static void retire_mapping(fk_object *object) {
	mapping *m = mapping_at(object->base);
	m->memory->mappings--;
	free_if_unused(m->memory);
	*m = mappings.at[--mappings.count];
	m->region->mapping = (size_t)(m - mappings.at);
	fk_region_retire(object);
	fk_pages_drop((void *)(uintptr_t)object->base, object->size);
}

static void dispose_physical(fk_object *object) { free(((physical *)object)->retained.at); }

static const fk_kind physical_kind = {.name = "physical memory", .retire = retire_physical, .dispose = dispose_physical};
static const fk_kind reference_kind = {.name = "physical memory reference"};
static const fk_kind reservation_kind = {.name = "address reservation"};
const fk_kind fk_mapping_kind = {.name = "mapped memory", .retire = retire_mapping};

fk_result fk_check_mapped(fk_address address, size_t size) {
	static const int none[FK_MAX_DEVICES];
	mapping *m;
	for (fk_address at = address; at - address < size && (m = mapping_at(at)); at = m->region->object.base + m->region->object.size) {
		if (memcmp(m->access, none, sizeof none)) continue;
		return fk_violate(FK_ERROR_INVALID_VALUE, "no device has access to the mapping at 0x%llx", (unsigned long long)at);
	}
	return 0;
}

bool fk_mapped_for(fk_address address, size_t size, int device) {
	for (fk_address at = address; at - address < size;) {
		const mapping *m = mapping_at(at);
		if (!m->access[device]) return false;
		at = m->region->object.base + m->region->object.size;
	}
	return true;
}

static fk_result check_properties(const fk_memory_properties *properties) {
	FK_REQUIRE(properties && properties->type == FK_MEM_ALLOCATION_TYPE_PINNED);
	FK_TRY(fk_check_placement(&properties->placement));
	return FK_ATTRIBUTE(properties->placement.device, VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) ? 0 : FK_ERROR_NOT_SUPPORTED;
}

static fk_result cuMemGetAllocationGranularity(size_t *granularity, const fk_memory_properties *properties, unsigned option) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(granularity && option <= FK_MEM_ALLOC_GRANULARITY_RECOMMENDED);
	FK_TRY(check_properties(properties));
	*granularity = FK_GRANULE;
	return 0;
}

static physical *new_physical(uint64_t *handle, const fk_memory_properties *properties, size_t size, int file) {
	physical *memory = fk_new(&physical_kind, sizeof *memory, NULL);
	memory->object.device = properties->placement.device;
	memory->object.size = size;
	memory->properties = *properties;
	memory->file = file;
	*handle = memory->object.handle;
	return memory;
}

static fk_result cuMemCreate(uint64_t *handle, size_t size, const fk_memory_properties *properties, uint64_t flags) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(handle && size && size % FK_GRANULE == 0 && !flags);
	FK_TRY(check_properties(properties));
	int device = properties->placement.device;
	if (size > fk_config.memory - fk_devices[device].used) return FK_ERROR_OUT_OF_MEMORY;
	fk_devices[device].used += size;
	new_physical(handle, properties, size, fk_file_new(size + (size_t)device)); // the odd bytes tell an importer the device
	return 0;
}

static fk_result cuMemRelease(uint64_t handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(physical, memory, physical_kind, handle);
	fk_retire(memory->retained.count ? memory->retained.at[--memory->retained.count] : &memory->object);
	return 0;
}

static fk_result cuMemRetainAllocationHandle(uint64_t *handle, void *address) {
	FK_ENTER(FK_NEEDS_INIT);
	mapping *m = mapping_at((uintptr_t)address);
	FK_REQUIRE(handle && m);
	if (m->memory->object.live) {
		fk_object *reference = fk_new(&reference_kind, sizeof *reference, NULL);
		FK_APPEND(m->memory->retained, reference);
	} else {
		m->memory->object.live = m->memory->object.owed = true;
	}
	*handle = m->memory->object.handle;
	return 0;
}

static fk_result cuMemGetAllocationPropertiesFromHandle(fk_memory_properties *properties, uint64_t handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(physical, memory, physical_kind, handle);
	FK_REQUIRE(properties);
	*properties = memory->properties;
	return 0;
}

static int duplicate(int file) {
#ifdef _WIN32
	return (void)file, -1;
#else
	return fcntl(file, F_DUPFD_CLOEXEC, 0);
#endif
}

static fk_result cuMemExportToShareableHandle(int *file, uint64_t handle, int type, uint64_t flags) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(physical, memory, physical_kind, handle);
	FK_REQUIRE(file && !flags && type == FK_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && (memory->properties.handle_types & type));
	return (*file = duplicate(memory->file)) < 0 ? FK_ERROR_OPERATING_SYSTEM : 0;
}

static fk_result cuMemImportFromShareableHandle(uint64_t *handle, void *shared, int type) {
	FK_ENTER(FK_NEEDS_INIT);
	struct stat about;
	FK_REQUIRE(handle && type == FK_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
	FK_REQUIRE(fstat((int)(intptr_t)shared, &about) == 0 && about.st_size >= FK_GRANULE);
	int device = (int)(about.st_size % FK_GRANULE);
	FK_TRY(fk_check_device(device));
	int file = duplicate((int)(intptr_t)shared);
	if (file < 0) return FK_ERROR_OPERATING_SYSTEM;
	fk_memory_properties properties = {FK_MEM_ALLOCATION_TYPE_PINNED, type, {FK_PLACED_ON_DEVICE, device}, NULL};
	new_physical(handle, &properties, (size_t)(about.st_size - device), file)->imported = true;
	return 0;
}

// The reservation that holds the whole range.
static fk_object *reservation_of(fk_address address, size_t size) {
	for (size_t i = reservations.count; i-- > 0;) {
		fk_object *r = reservations.at[i];
		if (r->live && address - r->base < r->size && size <= r->size - (address - r->base)) return r;
	}
	return NULL;
}

static fk_result cuMemAddressReserve(fk_address *address, size_t size, size_t alignment, fk_address hint, uint64_t flags) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(address && size && (size | hint) % FK_GRANULE == 0 && !(alignment & (alignment - 1)) && !flags);
	void *base = fk_pages_reserve(size, alignment > FK_GRANULE ? alignment : FK_GRANULE);
	if (!base) return FK_ERROR_OUT_OF_MEMORY;
	fk_object *reservation = fk_new(&reservation_kind, sizeof *reservation, NULL);
	*address = reservation->base = (uintptr_t)base;
	reservation->size = size;
	FK_APPEND(reservations, reservation);
	return 0;
}

static fk_result cuMemAddressFree(fk_address address, size_t size) {
	FK_ENTER(FK_NEEDS_INIT);
	fk_object *reservation = reservation_of(address, size);
	if (!reservation || reservation->size != size) return fk_violate(FK_ERROR_INVALID_VALUE, "the range is not a reservation");
	if (fk_region_overlaps(address, size)) return fk_violate(FK_ERROR_INVALID_VALUE, "the reservation still has mappings");
	fk_retire(reservation);
	return 0;
}

static fk_result cuMemMap(fk_address address, size_t size, size_t offset, uint64_t handle, uint64_t flags) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(physical, memory, physical_kind, handle);
	FK_REQUIRE(size && (address | size) % FK_GRANULE == 0 && !flags);
	FK_REQUIRE(reservation_of(address, size) && !fk_region_overlaps(address, size));
	if (offset || size != memory->object.size) return FK_ERROR_NOT_SUPPORTED;
	void *base = (void *)(uintptr_t)address;
	if (!(memory->file < 0 ? fk_pages_commit(base, size) : fk_file_map(memory->file, base, size))) return FK_ERROR_OUT_OF_MEMORY;
	memory->mappings++;
	fk_region *region = fk_region_map(&fk_mapping_kind, address, size, memory->object.device);
	region->mapping = mappings.count;
	FK_APPEND(mappings, (mapping){region, memory, {0}});
	return 0;
}

// check_whole wants a range that consists of whole mappings.
static fk_result check_whole(fk_address address, size_t size) {
	size_t done = 0;
	for (mapping *m; done < size && (m = mapping_at(address + done)) && m->region->object.base == address + done;) {
		done += m->region->object.size;
	}
	return size && done == size ? 0 : fk_violate(FK_ERROR_INVALID_VALUE, "the range does not consist of whole mappings");
}

// The driver does not promise to wait here, so the fake does not.
static fk_result cuMemUnmap(fk_address address, size_t size) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(check_whole(address, size));
	for (fk_address at = address; at < address + size;) {
		fk_object *object = &mapping_at(at)->region->object;
		at += object->size;
		fk_retire(object);
	}
	return 0;
}

static fk_result cuMemSetAccess(fk_address address, size_t size, const fk_access_rule *rules, size_t count) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(rules && count);
	FK_TRY(check_whole(address, size));
	for (const fk_access_rule *rule = rules; rule < rules + count; rule++) {
		FK_TRY(fk_check_placement(&rule->placement));
		for (fk_address at = address; at < address + size; at += mapping_at(at)->region->object.size) {
			mapping_at(at)->access[rule->placement.device] = rule->flags;
		}
	}
	return 0;
}

static fk_result cuMemGetAccess(uint64_t *flags, const fk_placement *placement, fk_address address) {
	FK_ENTER(FK_NEEDS_INIT);
	mapping *m = mapping_at(address);
	FK_REQUIRE(flags && m);
	FK_TRY(fk_check_placement(placement));
	*flags = (uint64_t)m->access[placement->device];
	return 0;
}

const fk_part fk_virtual_part = {FK_SYMBOLS(
	FK_ALWAYS(cuMemGetAllocationGranularity),
	FK_ALWAYS(cuMemCreate),
	FK_ALWAYS(cuMemRelease),
	FK_ALWAYS(cuMemRetainAllocationHandle),
	FK_ALWAYS(cuMemGetAllocationPropertiesFromHandle),
	FK_ALWAYS(cuMemExportToShareableHandle),
	FK_ALWAYS(cuMemImportFromShareableHandle),
	FK_ALWAYS(cuMemAddressReserve),
	FK_ALWAYS(cuMemAddressFree),
	FK_ALWAYS(cuMemMap),
	FK_ALWAYS(cuMemUnmap),
	FK_ALWAYS(cuMemSetAccess),
	FK_ALWAYS(cuMemGetAccess)
), .reset = reset};
