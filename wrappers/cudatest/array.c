//go:build linux || windows

// Arrays, textures, surfaces and external memory. Nothing samples a texture. An imported descriptor
// is an ordinary file, and a mapping starts as a copy of its bytes.
#include <unistd.h>

#include "array.h"

enum { SURFACE_FLAG = 2, TEXTURE_ALIGNMENT = 512, PITCH_ALIGNMENT = 32 };

static void retire_array(fk_object *object) { fk_retire(&((fk_array *)object)->memory->object); }

const fk_kind fk_array_kind = {.name = "array", .retire = retire_array};

static size_t element_size(int format, unsigned channels) {
	if (channels != 1 && channels != 2 && channels != 4) return 0;
	switch (format) {
	case FK_AD_FORMAT_UNSIGNED_INT8:
	case FK_AD_FORMAT_SIGNED_INT8: return channels;
	case FK_AD_FORMAT_UNSIGNED_INT16:
	case FK_AD_FORMAT_SIGNED_INT16:
	case FK_AD_FORMAT_HALF: return 2 * channels;
	case FK_AD_FORMAT_UNSIGNED_INT32:
	case FK_AD_FORMAT_SIGNED_INT32:
	case FK_AD_FORMAT_FLOAT: return 4 * channels;
	default: return 0;
	}
}

static fk_result new_array(fk_array **array, const fk_array_shape *shape) {
	size_t element = element_size(shape->format, shape->channels);
	FK_REQUIRE(element && shape->width && (shape->width | shape->height | shape->depth) < 1 << 19);
	size_t size = element * shape->width * fk_at_least_1(shape->height) * fk_at_least_1(shape->depth);
	fk_region *memory;
	FK_TRY(fk_region_allocate(&memory, FK_ON_DEVICE, size, fk_current(), fk_current()->object.device));
	memory->object.owed = false;
	*array = fk_new(&fk_array_kind, sizeof **array, fk_current());
	(*array)->shape = *shape;
	(*array)->element = element;
	(*array)->memory = memory;
	return 0;
}

static fk_result cuArray3DCreate_v2(fk_handle *handle, const fk_array_shape *shape) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(handle && shape);
	fk_array *array;
	FK_TRY(new_array(&array, shape));
	*handle = array->object.handle;
	return 0;
}

static fk_result cuArray3DGetDescriptor_v2(fk_array_shape *shape, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_array, array, fk_array_kind, handle);
	FK_REQUIRE(shape);
	*shape = array->shape;
	return 0;
}

static fk_result cuArrayDestroy(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_array, array, fk_array_kind, handle);
	if (array->is_level) return fk_violate(FK_ERROR_INVALID_VALUE, "the array is a level of a mipmapped array");
	FK_TRY(fk_stall_context(fk_current()));
	FK_FIND(fk_array, still_there, fk_array_kind, handle);
	fk_retire(&still_there->object);
	return 0;
}

// A texture or a surface.
typedef struct {
	fk_object object;
	fk_region *memory;
} sampler;

static const fk_kind texture_kind = {.name = "texture"}, surface_kind = {.name = "surface"};

static fk_result new_sampler(uint64_t *handle, const fk_kind *kind, const fk_texture_source *source) {
	FK_REQUIRE(handle && source);
	fk_region *memory;
	if (source->type == FK_RESOURCE_TYPE_ARRAY) {
		FK_OWN(fk_array, array, fk_array_kind, source->where);
		FK_REQUIRE(kind == &texture_kind || (array->shape.flags & SURFACE_FLAG));
		memory = array->memory;
	} else {
		size_t element = element_size(source->format, source->channels), size = source->width;
		FK_REQUIRE(kind == &texture_kind && element && size && source->where % TEXTURE_ALIGNMENT == 0);
		if (source->type != FK_RESOURCE_TYPE_LINEAR) {
			FK_REQUIRE(source->type == FK_RESOURCE_TYPE_PITCH2D && source->height && source->pitch % PITCH_ALIGNMENT == 0);
			size = source->pitch * (source->height - 1) + source->width * element;
		}
		FK_TRY(fk_region_span(&memory, source->where, size, false));
	}
	sampler *made = fk_new(kind, sizeof *made, fk_current());
	made->memory = memory;
	*handle = made->object.handle;
	return 0;
}

static fk_result destroy_sampler(const fk_kind *kind, uint64_t handle) {
	FK_OWN(sampler, found, *kind, handle);
	if (!found->memory->object.live) fk_violate(0, "the %s has outlived its memory", kind->name);
	fk_retire(&found->object);
	return 0;
}

static fk_result cuTexObjectCreate(uint64_t *handle, const fk_texture_source *source, const void *sampling, const void *view) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(sampling && !view);
	return new_sampler(handle, &texture_kind, source);
}

static fk_result cuTexObjectDestroy(uint64_t handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return destroy_sampler(&texture_kind, handle);
}

static fk_result cuSurfObjectCreate(uint64_t *handle, const fk_texture_source *source) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return new_sampler(handle, &surface_kind, source);
}

static fk_result cuSurfObjectDestroy(uint64_t handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return destroy_sampler(&surface_kind, handle);
}

typedef struct {
	fk_object object;
	int fd;
	uint64_t size;
	FK_LIST(fk_region *) mappings;
} external;

typedef struct {
	fk_object object;
	fk_array *level;
} mipmapped;

static void retire_external(fk_object *object) { close(((external *)object)->fd); }
static void dispose_external(fk_object *object) { free(((external *)object)->mappings.at); }
static void retire_mipmapped(fk_object *object) { fk_retire(&((mipmapped *)object)->level->object); }

static const fk_kind external_kind = {"external memory", retire_external, dispose_external};
static const fk_kind mipmapped_kind = {.name = "mipmapped array", .retire = retire_mipmapped};

static fk_result cuImportExternalMemory(fk_handle *handle, const fk_external_source *source) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(handle && source && source->size && source->type == FK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD);
	off_t size = lseek(source->handle.fd, 0, SEEK_END);
	if (size < 0 || (uint64_t)size < source->size) return FK_ERROR_UNKNOWN;
	external *memory = fk_new(&external_kind, sizeof *memory, fk_current());
	memory->fd = source->handle.fd;
	memory->size = source->size;
	*handle = memory->object.handle;
	return 0;
}

// map_file retires `made`, which owns the region, if it fails.
static fk_result map_file(external *memory, uint64_t offset, fk_region *region, fk_object *made) {
	size_t size = region->object.size;
	bool inside = size <= memory->size && offset <= memory->size - size;
	if (!inside || lseek(memory->fd, offset, SEEK_SET) < 0 || read(memory->fd, (void *)(uintptr_t)region->object.base, size) != (ssize_t)size) {
		fk_retire(made);
		return FK_ERROR_INVALID_VALUE;
	}
	FK_APPEND(memory->mappings, region);
	return 0;
}

static fk_result cuExternalMemoryGetMappedBuffer(fk_address *address, fk_handle handle, const uint64_t *range) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(external, memory, external_kind, handle);
	FK_REQUIRE(address && range && range[1]);
	fk_region *region;
	FK_TRY(fk_region_allocate(&region, FK_ON_DEVICE, range[1], fk_current(), memory->object.device));
	FK_TRY(map_file(memory, range[0], region, &region->object));
	*address = region->object.base;
	return 0;
}

static fk_result cuExternalMemoryGetMappedMipmappedArray(fk_handle *out, fk_handle handle, const fk_external_image *image) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(external, memory, external_kind, handle);
	FK_REQUIRE(out && image && image->levels == 1);
	fk_array *level;
	FK_TRY(new_array(&level, &image->shape));
	FK_TRY(map_file(memory, image->offset, level->memory, &level->object));
	level->is_level = true;
	level->object.owed = false;
	mipmapped *made = fk_new(&mipmapped_kind, sizeof *made, fk_current());
	made->level = level;
	*out = made->object.handle;
	return 0;
}

static fk_result cuMipmappedArrayGetLevel(fk_handle *out, fk_handle handle, unsigned level) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(mipmapped, array, mipmapped_kind, handle);
	FK_REQUIRE(out && level == 0);
	*out = array->level->object.handle;
	return 0;
}

static fk_result cuMipmappedArrayDestroy(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(mipmapped, array, mipmapped_kind, handle);
	fk_retire(&array->object);
	return 0;
}

static fk_result cuDestroyExternalMemory(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(external, memory, external_kind, handle);
	for (size_t i = 0; i < memory->mappings.count; i++) {
		if (memory->mappings.at[i]->users) fk_violate(0, "external memory is destroyed while queued work still uses it");
	}
	fk_retire(&memory->object);
	return 0;
}

// An H100's limits, by attribute number.
static void reset(void) {
	static const int limits[][2] = {
		{27, 32768}, {28, 32768}, {29, 2048}, {42, 32768}, {43, 2048}, // layered textures
		{45, 32768}, {46, 32768}, {47, 8192}, {48, 8192}, {49, 32768}, // gather, and the alternate 3D extent
		{52, 32768}, {53, 32768}, {54, 2046},                          // cubemaps
		{55, 32768}, {56, 131072}, {57, 65536}, {58, 16384}, {59, 16384}, {60, 16384},                   // surfaces
		{61, 32768}, {62, 2048}, {63, 32768}, {64, 32768}, {65, 2048}, {66, 32768}, {67, 32768}, {68, 2046}, // layered, cubemap
		{69, 1 << 28}, {70, 131072}, {71, 65000}, {72, 2097120}, // textures over linear memory
	};
	for (int device = 0; device < FK_MAX_DEVICES; device++) {
		for (size_t i = 0; i < FK_COUNT(limits); i++) fk_devices[device].attributes[limits[i][0]] = limits[i][1];
	}
}

const fk_part fk_array_part = {FK_SYMBOLS(
	FK_ALWAYS(cuArray3DCreate_v2),
	FK_ALWAYS(cuArray3DGetDescriptor_v2),
	FK_ALWAYS(cuArrayDestroy),
	FK_ALWAYS(cuTexObjectCreate),
	FK_ALWAYS(cuTexObjectDestroy),
	FK_ALWAYS(cuSurfObjectCreate),
	FK_ALWAYS(cuSurfObjectDestroy),
	FK_ALWAYS(cuImportExternalMemory),
	FK_ALWAYS(cuExternalMemoryGetMappedBuffer),
	FK_ALWAYS(cuExternalMemoryGetMappedMipmappedArray),
	FK_ALWAYS(cuMipmappedArrayGetLevel),
	FK_ALWAYS(cuMipmappedArrayDestroy),
	FK_ALWAYS(cuDestroyExternalMemory)
), .reset = reset};
