//go:build linux || windows

// The attributes, names and parameters of functions and kernels.
#include "module.h"

const fk_kind fk_function_kind = {.name = "function"}, fk_kernel_kind = {.name = "kernel"};

static int max_threads(const fk_entry_point *entry, int device) {
	int most = FK_ATTRIBUTE(device, MAX_THREADS_PER_BLOCK);
	int per_warp = (entry->registers + 7) / 8 * 256;
	int fit = per_warp ? FK_ATTRIBUTE(device, MAX_REGISTERS_PER_MULTIPROCESSOR) / per_warp / 4 * 4 * 32 : most;
	if (fit < most) most = fit;
	return entry->max_threads && entry->max_threads < most ? entry->max_threads : most;
}

static int constant_bytes(const fk_image *image) {
	size_t total = 0;
	for (size_t i = 0; i < image->variables.count; i++) {
		if (image->variables.at[i].constant) total += image->variables.at[i].size;
	}
	return (int)total;
}

int fk_function_attribute(const fk_function *function, int attribute) {
	if (function->own.changed >> attribute & 1) return function->own.value[attribute];
	if (function->inherited && function->inherited->changed >> attribute & 1) return function->inherited->value[attribute];
	const fk_entry_point *entry = function->entry;
	int device = function->object.device;
	switch (attribute) {
	case FK_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return max_threads(entry, device);
	case FK_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return entry->shared;
	case FK_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return constant_bytes(function->image);
	case FK_FUNC_ATTRIBUTE_NUM_REGS: return entry->registers;
	case FK_FUNC_ATTRIBUTE_PTX_VERSION: return function->image->arch;
	case FK_FUNC_ATTRIBUTE_BINARY_VERSION: return function->image->ptx ? fk_device_arch(device) : function->image->arch;
	case FK_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: {
		int left = FK_ATTRIBUTE(device, MAX_SHARED_MEMORY_PER_BLOCK) - entry->shared;
		return left > 0 ? left : 0;
	}
	case FK_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return -1;
	case FK_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return entry->needs_cluster;
	case FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
	case FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
	case FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return (int)entry->cluster[attribute - FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
	default: return 0;
	}
}

static fk_result get(int *value, const fk_function *function, int attribute) {
	FK_REQUIRE(value && attribute >= 0 && attribute < (int)FK_COUNT(function->own.value));
	*value = fk_function_attribute(function, attribute);
	return 0;
}

static fk_result set(fk_settings *settings, const fk_entry_point *entry, int device, int attribute, int value) {
	switch (attribute) {
	case FK_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
		FK_REQUIRE(value >= 0 && value <= FK_ATTRIBUTE(device, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - entry->shared);
		break;
	case FK_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: FK_REQUIRE(value >= -1 && value <= 100); break;
	case FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
	case FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
	case FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
		if (entry->cluster[0]) return FK_ERROR_NOT_PERMITTED;
		FK_REQUIRE(value >= 0);
		break;
	case FK_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: value = value != 0; break;
	case FK_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: FK_REQUIRE(value >= 0 && value <= 2); break;
	default: return FK_ERROR_INVALID_VALUE;
	}
	settings->value[attribute] = value;
	settings->changed |= 1u << attribute;
	return 0;
}

// A cache preference changes nothing that can be observed here.
static fk_result check_cache_config(int config) { return config >= 0 && config <= FK_FUNC_CACHE_PREFER_EQUAL ? 0 : FK_ERROR_INVALID_VALUE; }

static fk_result param_info(const fk_entry_point *entry, size_t index, size_t *offset, size_t *size) {
	FK_REQUIRE(offset && index < entry->params.count);
	*offset = entry->params.at[index].offset;
	if (size) *size = entry->params.at[index].size;
	return 0;
}

static fk_result cuFuncGetAttribute(int *value, int attribute, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	return get(value, function, attribute);
}

static fk_result cuFuncSetAttribute(fk_handle handle, int attribute, int value) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	return set(&function->own, function->entry, function->object.device, attribute, value);
}

static fk_result cuFuncSetCacheConfig(fk_handle handle, int config) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	return check_cache_config(config);
}

static fk_result cuFuncGetName(const char **name, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	FK_REQUIRE(name);
	*name = function->entry->name;
	return 0;
}

static fk_result cuFuncGetModule(fk_handle *module, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	FK_REQUIRE(module);
	*module = function->module->object.handle;
	return 0;
}

static fk_result cuFuncGetParamInfo(fk_handle handle, size_t index, size_t *offset, size_t *size) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	return param_info(function->entry, index, offset, size);
}

static const fk_entry_point *entry_of(const fk_kernel *kernel) { return &kernel->library->image->entries.at[kernel->index]; }

static fk_result cuKernelGetAttribute(int *value, int attribute, fk_handle handle, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_kernel, kernel, fk_kernel_kind, handle);
	FK_TRY(fk_check_device(device));
	fk_function on_device = {
		.object.device = device, .image = kernel->library->image, .entry = entry_of(kernel), .inherited = &kernel->settings[device],
	};
	return get(value, &on_device, attribute);
}

static fk_result cuKernelSetAttribute(int attribute, int value, fk_handle handle, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_kernel, kernel, fk_kernel_kind, handle);
	FK_TRY(fk_check_device(device));
	return set(&kernel->settings[device], entry_of(kernel), device, attribute, value);
}

static fk_result cuKernelSetCacheConfig(fk_handle handle, int config, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_kernel, kernel, fk_kernel_kind, handle);
	FK_TRY(fk_check_device(device));
	return check_cache_config(config);
}

static fk_result cuKernelGetName(const char **name, fk_handle handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_kernel, kernel, fk_kernel_kind, handle);
	FK_REQUIRE(name);
	*name = entry_of(kernel)->name;
	return 0;
}

static fk_result cuKernelGetParamInfo(fk_handle handle, size_t index, size_t *offset, size_t *size) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_kernel, kernel, fk_kernel_kind, handle);
	return param_info(entry_of(kernel), index, offset, size);
}

const fk_part fk_function_part = {FK_SYMBOLS(
	FK_ALWAYS(cuFuncGetAttribute),
	FK_ALWAYS(cuFuncSetAttribute),
	FK_ALWAYS(cuFuncSetCacheConfig),
	FK_SINCE(12030, cuFuncGetName),
	FK_ALWAYS(cuFuncGetModule),
	FK_SINCE(12040, cuFuncGetParamInfo),
	FK_SINCE(12000, cuKernelGetAttribute),
	FK_SINCE(12000, cuKernelSetAttribute),
	FK_SINCE(12000, cuKernelSetCacheConfig),
	FK_SINCE(12030, cuKernelGetName),
	FK_SINCE(12040, cuKernelGetParamInfo)
)};
