//go:build linux || windows

// Launches are checked, recorded and queued. No kernel's code ever runs.
#include "graph.h"

typedef struct {
	char *kernel;
	int64_t nanoseconds;
	fk_result fault;
	bool prints;
} behaviour;

static FK_LIST(behaviour) behaviours;
static FK_LIST(fk_launch) launches;
static bool recording;

static void reset(void) {
	for (size_t i = 0; i < behaviours.count; i++) free(behaviours.at[i].kernel);
	for (size_t i = 0; i < launches.count; i++) free(launches.at[i].args);
	FK_CLEAR(behaviours);
	FK_CLEAR(launches);
	recording = true;
}

static behaviour *behaviour_of(const char *kernel) {
	for (size_t i = 0; i < behaviours.count; i++) {
		if (strcmp(behaviours.at[i].kernel, kernel) == 0) return &behaviours.at[i];
	}
	FK_APPEND(behaviours, (behaviour){.kernel = fk_text(kernel, strlen(kernel))});
	return &behaviours.at[behaviours.count - 1];
}

void fk_set_duration(const char *kernel, int64_t nanoseconds) {
	fk_lock();
	behaviour_of(kernel)->nanoseconds = nanoseconds;
	fk_unlock();
}

void fk_set_fault(const char *kernel, int status) {
	fk_lock();
	behaviour_of(kernel)->fault = status;
	fk_unlock();
}

void fk_set_prints(const char *kernel) {
	fk_lock();
	behaviour_of(kernel)->prints = true;
	fk_unlock();
}

void fk_record_launches(bool on) {
	fk_lock();
	recording = on;
	fk_unlock();
}

fk_launch *fk_launches(size_t *count) {
	fk_lock();
	*count = launches.count;
	fk_launch *copy = fk_zeroed(*count * sizeof *copy);
	for (size_t i = 0; i < *count; i++) copy[i] = launches.at[i];
	fk_unlock();
	return copy;
}

uint64_t fk_volume(const unsigned dims[3]) {
	uint64_t volume;
	return __builtin_mul_overflow((uint64_t)dims[0] * dims[1], (uint64_t)dims[2], &volume) ? UINT64_MAX : volume;
}

static fk_result read_attribute(fk_launch *launch, const fk_launch_attribute *attribute) {
	switch (attribute->id) {
	case FK_LAUNCH_ATTRIBUTE_COOPERATIVE: launch->cooperative = attribute->value.number != 0; return 0;
	case FK_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: launch->programmatic = attribute->value.number != 0; return 0;
	case FK_LAUNCH_ATTRIBUTE_PRIORITY: launch->priority = attribute->value.number; return 0;
	case FK_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
		if (!fk_volume(attribute->value.dims)) return FK_ERROR_INVALID_CLUSTER_SIZE;
		if (fk_volume(launch->cluster) && memcmp(launch->cluster, attribute->value.dims, sizeof launch->cluster) != 0) {
			return FK_ERROR_INVALID_CLUSTER_SIZE;
		}
		memcpy(launch->cluster, attribute->value.dims, sizeof launch->cluster);
		return 0;
	case FK_LAUNCH_ATTRIBUTE_IGNORE: // this and the rest affect only speed
	case FK_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
	case FK_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
	case FK_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
	case FK_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN: return 0;
	default: return FK_ERROR_NOT_SUPPORTED;
	}
}

fk_result fk_read_config(fk_launch *launch, const fk_function *function, const fk_launch_config *config) {
	FK_REQUIRE(config && (!config->count || config->attributes));
	*launch = (fk_launch){
		.kernel = function->entry->name,
		.device = function->object.device,
		.stream = config->stream,
		.shared = config->shared,
		.params = function->entry->params.at,
		.param_count = function->entry->params.count,
	};
	for (int i = 0; i < 3; i++) {
		launch->grid[i] = config->grid[i];
		launch->block[i] = config->block[i];
		launch->cluster[i] = (unsigned)fk_function_attribute(function, FK_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i);
	}
	for (unsigned i = 0; i < config->count; i++) FK_TRY(read_attribute(launch, &config->attributes[i]));
	return 0;
}

static fk_result check_cluster(const fk_launch *launch, const fk_function *function) {
	uint64_t size = fk_volume(launch->cluster);
	if (!size) return function->entry->needs_cluster ? FK_ERROR_INVALID_CLUSTER_SIZE : 0;
	if (!FK_ATTRIBUTE(launch->device, CLUSTER_LAUNCH)) return FK_ERROR_NOT_SUPPORTED;
	for (int i = 0; i < 3; i++) {
		if (launch->grid[i] % launch->cluster[i]) return FK_ERROR_INVALID_CLUSTER_SIZE;
	}
	return size > (uint64_t)fk_largest_cluster(function) ? FK_ERROR_INVALID_CLUSTER_SIZE : 0;
}

static fk_result check_limits(const fk_launch *launch, const fk_function *function) {
	const int *limits = fk_devices[launch->device].attributes;
	for (int i = 0; i < 3; i++) {
		FK_REQUIRE(launch->grid[i] && launch->grid[i] <= (unsigned)limits[FK_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + i]);
		FK_REQUIRE(launch->block[i] && launch->block[i] <= (unsigned)limits[FK_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + i]);
	}
	uint64_t threads = fk_volume(launch->block);
	FK_REQUIRE(threads <= (uint64_t)FK_ATTRIBUTE(launch->device, MAX_THREADS_PER_BLOCK));
	FK_REQUIRE(!function->entry->max_threads || threads <= (uint64_t)function->entry->max_threads);
	if (threads > (uint64_t)FK_FUNCTION_ATTRIBUTE(function, MAX_THREADS_PER_BLOCK)) return FK_ERROR_LAUNCH_OUT_OF_RESOURCES;
	FK_REQUIRE(launch->shared <= (unsigned)FK_FUNCTION_ATTRIBUTE(function, MAX_DYNAMIC_SHARED_SIZE_BYTES));
	FK_TRY(check_cluster(launch, function));
	if (!launch->cooperative) return 0;
	if (!FK_ATTRIBUTE(launch->device, COOPERATIVE_LAUNCH)) return FK_ERROR_NOT_SUPPORTED;
	int resident = fk_active_blocks(function, threads, launch->shared) * FK_ATTRIBUTE(launch->device, MULTIPROCESSOR_COUNT);
	return fk_volume(launch->grid) > (uint64_t)resident ? FK_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE : 0;
}

static fk_result read_flat_args(unsigned char *args, const fk_entry_point *entry, const uintptr_t *extra) {
	const void *buffer = NULL;
	const size_t *size = NULL;
	for (; extra[0] != FK_LAUNCH_PARAM_END; extra += 2) {
		FK_REQUIRE(extra[0] == FK_LAUNCH_PARAM_BUFFER_POINTER || extra[0] == FK_LAUNCH_PARAM_BUFFER_SIZE);
		if (extra[0] == FK_LAUNCH_PARAM_BUFFER_POINTER) {
			buffer = (const void *)extra[1];
		} else {
			size = (const size_t *)extra[1];
		}
	}
	size_t given = buffer && size ? *size : 0;
	if (given != entry->param_bytes) {
		return fk_violate(given > entry->param_bytes ? FK_ERROR_LAUNCH_OUT_OF_RESOURCES : FK_ERROR_INVALID_VALUE,
			"%s takes %u bytes of arguments, not %zu", entry->name, (unsigned)entry->param_bytes, given);
	}
	if (given) memcpy(args, buffer, given);
	return 0;
}

static fk_result read_args(unsigned char *args, const fk_entry_point *entry, void **params, const uintptr_t *extra) {
	FK_REQUIRE(!(params && extra));
	if (extra) return read_flat_args(args, entry, extra);
	for (size_t i = 0; i < entry->params.count; i++) {
		FK_REQUIRE(params && params[i]);
		memcpy(args + entry->params.at[i].offset, params[i], entry->params.at[i].size);
	}
	return 0;
}

// Parameters have no types here, so any aligned word that points into known memory counts as a
// use. Only a whole parameter is blamed for a bad address: a struct's padding may hold anything.
static void note_pointers(fk_op *op, const fk_launch *launch) {
	for (size_t i = 0; i < launch->param_count; i++) {
		fk_param param = launch->params[i];
		if (param.offset % sizeof(fk_address)) continue;
		for (size_t at = 0; at + sizeof(fk_address) <= param.size; at += sizeof(fk_address)) {
			fk_address address = fk_little_endian(launch->args + param.offset + at, sizeof address);
			fk_region *region = fk_region_near(address);
			fk_op_use(op, region);
			if (param.size != sizeof address) continue;
			fk_context *owner = region && region->place == FK_ON_DEVICE ? region->object.context : NULL;
			if (!region && fk_pages_ours(address)) {
				fk_violate(0, "argument %zu of %s points to memory that was freed", i, launch->kernel);
			} else if (owner && owner != fk_current() && !fk_has_peer(fk_current(), owner)) {
				fk_violate(0, "argument %zu of %s points to another context's memory, with no peer access", i, launch->kernel);
			}
		}
	}
}

static void run_launch(fk_op *op) {
	const fk_launch_op *launch = (fk_launch_op *)op;
	fk_context *context = op->stream->object.context;
	context->unflushed += launch->prints;
	if (!launch->fault) return;
	context->fault = launch->fault;
	fk_devices[context->object.device].faulted = true;
	fk_schedule_hurry();
}

static void queued_launch(fk_op *op) {
	fk_launch_op *launch = (fk_launch_op *)op;
	if (!launch->function->object.live) fk_violate(0, "a graph launches %s, whose module was unloaded", launch->record.kernel);
	const behaviour *chosen = behaviour_of(launch->record.kernel);
	launch->fault = chosen->fault;
	launch->prints = chosen->prints;
	op->nanoseconds = chosen->nanoseconds;
	if (!recording) return;
	size_t size = launch->function->entry->param_bytes;
	fk_launch record = launch->record;
	record.args = memcpy(fk_zeroed(size), launch->args, size);
	FK_APPEND(launches, record);
}

fk_result fk_launch_op_new(fk_op **out, const fk_launch_config *config, bool cooperative, fk_handle handle, void **params, const uintptr_t *extra) {
	fk_function *function;
	fk_launch record;
	FK_TRY(fk_launchable(&function, handle));
	FK_TRY(fk_read_config(&record, function, config));
	record.cooperative |= cooperative;
	FK_TRY(check_limits(&record, function));

	fk_launch_op *launch = fk_op_new(sizeof *launch + function->entry->param_bytes, run_launch);
	launch->op.queued = queued_launch;
	launch->function = function;
	launch->record = record;
	record.args = launch->args;
	fk_result result = read_args(launch->args, function->entry, params, extra);
	if (result) {
		fk_op_free(&launch->op);
		return result;
	}
	note_pointers(&launch->op, &record);
	*out = &launch->op;
	return 0;
}

static fk_result launch(const fk_launch_config *config, bool cooperative, fk_handle handle, void **params, const uintptr_t *extra) {
	FK_REQUIRE(config);
	FK_QUEUE(stream, config->stream);
	fk_op *op;
	FK_TRY(fk_launch_op_new(&op, config, cooperative, handle, params, extra));
	fk_submit(stream, op, FK_SLOT);
	return 0;
}

static fk_result cuLaunchKernel(fk_handle function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
	unsigned shared, fk_handle stream, void **params, const uintptr_t *extra) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return launch(&(fk_launch_config){{gx, gy, gz}, {bx, by, bz}, shared, stream, NULL, 0}, false, function, params, extra);
}

static fk_result cuLaunchCooperativeKernel(fk_handle function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
	unsigned bz, unsigned shared, fk_handle stream, void **params) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return launch(&(fk_launch_config){{gx, gy, gz}, {bx, by, bz}, shared, stream, NULL, 0}, true, function, params, NULL);
}

static fk_result cuLaunchKernelEx(const fk_launch_config *config, fk_handle function, void **params, const uintptr_t *extra) {
	FK_ENTER_ON(config ? config->stream : 0);
	return launch(config, false, function, params, extra);
}

const fk_part fk_launch_part = {.reset = reset, FK_SYMBOLS(
	FK_ALWAYS(cuLaunchKernel),
	FK_ALWAYS(cuLaunchCooperativeKernel),
	FK_SINCE(11080, cuLaunchKernelEx)
)};
