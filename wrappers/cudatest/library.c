//go:build linux || windows

// Libraries.
#include "module.h"

static void retire(fk_object *object) {
	fk_library *library = (fk_library *)object;
	for (size_t i = 0; i < library->kernels.count; i++) fk_retire(&library->kernels.at[i]->object);
	for (size_t i = 0; i < library->modules.count; i++) fk_retire(&library->modules.at[i]->object);
	for (size_t i = 0; i < library->managed.count; i++) {
		if (library->managed.at[i]) fk_retire(&library->managed.at[i]->object);
	}
}

static void dispose(fk_object *object) {
	fk_library *library = (fk_library *)object;
	free(library->kernels.at);
	free(library->managed.at);
	free(library->modules.at);
}

static const fk_kind library_kind = {.name = "library", .retire = retire, .dispose = dispose};

static fk_module *loaded_module(const fk_library *library) {
	for (size_t i = 0; i < library->modules.count; i++) {
		if (library->modules.at[i]->object.context == fk_current()) return library->modules.at[i];
	}
	return NULL;
}

// current_module loads the library into the current context on first use.
static fk_result current_module(fk_module **module, fk_library *library) {
	if (!loaded_module(library)) FK_TRY(fk_stall_context(fk_current()));
	if (!fk_find(&library_kind, library->object.handle)) return FK_ERROR_INVALID_HANDLE;
	*module = loaded_module(library); // another thread may have loaded it meanwhile
	if (*module) return 0;
	FK_TRY(fk_module_new(module, library->image, library));
	FK_APPEND(library->modules, *module);
	return 0;
}

static fk_result current_function(fk_function **function, fk_kernel *kernel) {
	fk_module *module;
	FK_TRY(current_module(&module, kernel->library));
	*function = module->functions.at[kernel->index];
	return 0;
}

fk_result fk_launchable(fk_function **out, fk_handle handle) {
	fk_kernel *kernel = fk_peek(&fk_kernel_kind, handle);
	if (kernel) return current_function(out, kernel);
	FK_OWN(fk_function, function, fk_function_kind, handle);
	*out = function;
	return 0;
}

// The image is chosen for the current device, or for the first if there is none.
static fk_result cuLibraryLoadData(fk_handle *handle, const void *data, const int *keys, uintptr_t *values, unsigned count,
	const int *library_keys, const uintptr_t *library_values, unsigned library_count) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(handle && (!library_count || (library_keys && library_values)));
	fk_image *image;
	FK_TRY(fk_image_read(&image, data, fk_current() ? fk_current()->object.device : 0, (fk_jit_options){count, keys, values}));
	fk_library *library = fk_new(&library_kind, sizeof *library, NULL);
	library->image = image;
	for (size_t i = 0; i < image->variables.count; i++) {
		fk_region *region = NULL;
		fk_result result = image->variables.at[i].managed ? fk_variable_new(&region, &image->variables.at[i], NULL) : 0;
		if (result) {
			fk_retire(&library->object);
			return result;
		}
		FK_APPEND(library->managed, region);
	}
	for (size_t i = 0; i < image->entries.count; i++) {
		fk_kernel *kernel = fk_new(&fk_kernel_kind, sizeof *kernel, NULL);
		kernel->object.owed = false;
		kernel->library = library;
		kernel->index = i;
		FK_APPEND(library->kernels, kernel);
	}
	*handle = library->object.handle;
	return 0;
}

static fk_result cuLibraryUnload(fk_handle handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_library, library, library_kind, handle);
	for (size_t i = 0; i < library->modules.count; i++) fk_stall_context(library->modules.at[i]->object.context);
	FK_FIND(fk_library, still_loaded, library_kind, handle);
	fk_retire(&still_loaded->object);
	return 0;
}

static fk_result cuLibraryGetKernel(fk_handle *kernel, fk_handle handle, const char *name) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_library, library, library_kind, handle);
	FK_REQUIRE(kernel);
	size_t index;
	FK_TRY(fk_image_entry(&index, library->image, name));
	*kernel = library->kernels.at[index]->object.handle;
	return 0;
}

static fk_result cuLibraryGetKernelCount(unsigned *count, fk_handle handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_library, library, library_kind, handle);
	FK_REQUIRE(count);
	*count = (unsigned)library->kernels.count;
	return 0;
}

static fk_result cuLibraryEnumerateKernels(fk_handle *kernels, unsigned room, fk_handle handle) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_library, library, library_kind, handle);
	FK_REQUIRE(kernels);
	for (size_t i = 0; i < room && i < library->kernels.count; i++) kernels[i] = library->kernels.at[i]->object.handle;
	return 0;
}

static fk_result cuLibraryGetModule(fk_handle *out, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_FIND(fk_library, library, library_kind, handle);
	FK_REQUIRE(out);
	fk_module *module;
	FK_TRY(current_module(&module, library));
	*out = module->object.handle;
	return 0;
}

static fk_result cuLibraryGetGlobal(fk_address *address, size_t *size, fk_handle handle, const char *name) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_FIND(fk_library, library, library_kind, handle);
	size_t index;
	fk_module *module;
	FK_TRY(fk_image_variable(&index, library->image, name));
	FK_TRY(current_module(&module, library));
	return fk_variable_report(module->variables.at[index], address, size);
}

static fk_result cuLibraryGetManaged(fk_address *address, size_t *size, fk_handle handle, const char *name) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_library, library, library_kind, handle);
	size_t index;
	FK_TRY(fk_image_variable(&index, library->image, name));
	return library->managed.at[index] ? fk_variable_report(library->managed.at[index], address, size) : FK_ERROR_NOT_FOUND;
}

static fk_result cuKernelGetFunction(fk_handle *out, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_FIND(fk_kernel, kernel, fk_kernel_kind, handle);
	FK_REQUIRE(out);
	fk_function *function;
	FK_TRY(current_function(&function, kernel));
	*out = function->object.handle;
	return 0;
}

const fk_part fk_library_part = {FK_SYMBOLS(
	FK_SINCE(12000, cuLibraryLoadData),
	FK_SINCE(12000, cuLibraryUnload),
	FK_SINCE(12000, cuLibraryGetKernel),
	FK_SINCE(12040, cuLibraryGetKernelCount),
	FK_SINCE(12040, cuLibraryEnumerateKernels),
	FK_SINCE(12000, cuLibraryGetModule),
	FK_SINCE(12000, cuLibraryGetGlobal),
	FK_SINCE(12000, cuLibraryGetManaged),
	FK_SINCE(12000, cuKernelGetFunction)
)};
