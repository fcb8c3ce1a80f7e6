// Loaded code. A module and its functions belong to one context. A library and its kernels belong
// to none, and make a module in each context that uses them.
#ifndef FK_MODULE_H
#define FK_MODULE_H

#include "image.h"

typedef struct fk_module fk_module;
typedef struct fk_library fk_library;

// The function attributes that the caller has changed.
typedef struct {
	int value[FK_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1];
	uint32_t changed; // a bit for each
} fk_settings;

typedef struct {
	fk_object object;
	fk_library *library;
	size_t index; // among the image's entries
	fk_settings settings[FK_MAX_DEVICES];
} fk_kernel;

typedef struct {
	fk_object object;
	fk_module *module;
	const fk_image *image;
	const fk_entry_point *entry;
	fk_settings own;
	const fk_settings *inherited; // its kernel's, or NULL
} fk_function;

struct fk_module {
	fk_object object;
	const fk_image *image;
	fk_library *library;              // or NULL
	FK_LIST(fk_function *) functions; // in the image's order
	FK_LIST(fk_region *) variables;
};

struct fk_library {
	fk_object object;
	const fk_image *image;
	FK_LIST(fk_kernel *) kernels;
	FK_LIST(fk_region *) managed; // in the image's order; NULL for the other variables
	FK_LIST(fk_module *) modules;
};

extern const fk_kind fk_function_kind, fk_kernel_kind;

// module.c

fk_result fk_module_new(fk_module **module, const fk_image *image, fk_library *library); // in the current context
fk_result fk_variable_new(fk_region **region, const fk_variable *variable, fk_context *context);
fk_result fk_variable_report(const fk_region *region, fk_address *address, size_t *size);

// library.c

// fk_launchable takes a function of the current context, or a kernel.
fk_result fk_launchable(fk_function **function, fk_handle handle);

// function.c

int fk_function_attribute(const fk_function *function, int attribute);
#define FK_FUNCTION_ATTRIBUTE(function, name) fk_function_attribute(function, FK_FUNC_ATTRIBUTE_##name)

// occupancy.c

int fk_active_blocks(const fk_function *function, uint64_t threads, size_t dynamic_shared); // on one multiprocessor
int fk_largest_cluster(const fk_function *function);

// launch.c

// fk_read_config fills in the launch's shape and attributes, with no check against limits.
fk_result fk_read_config(fk_launch *launch, const fk_function *function, const fk_launch_config *config);
uint64_t fk_volume(const unsigned dims[3]); // saturates

#endif
