//go:build linux || windows

// Stream attributes and green contexts.
#include "abi_control.h"
#include "internal.h"

enum { VALUE_SIZE = 64, ATTRIBUTES = FK_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN + 1 };

typedef struct {
	char values[ATTRIBUTES][VALUE_SIZE];
} settings;

static settings *settings_of(fk_stream *stream) {
	if (stream->settings) return stream->settings;
	settings *fresh = fk_zeroed(sizeof *fresh);
	memcpy(fresh->values[FK_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY], &(int){FK_SYNC_POLICY_AUTO}, sizeof(int));
	stream->settings = fresh;
	return fresh;
}

static bool is_stream_attribute(int id) {
	return id == FK_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW || id == FK_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY ||
	       id == FK_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP || id == FK_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN;
}

static fk_result cuStreamGetAttribute(fk_handle handle, int id, void *value) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(value && is_stream_attribute(id));
	memcpy(value, settings_of(stream)->values[id], VALUE_SIZE);
	return 0;
}

static fk_result cuStreamSetAttribute(fk_handle handle, int id, const void *value) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(value && is_stream_attribute(id));
	memcpy(settings_of(stream)->values[id], value, VALUE_SIZE);
	return 0;
}

static fk_result cuStreamCopyAttributes(fk_handle to_handle, fk_handle from_handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(to, to_handle);
	FK_STREAM(from, from_handle);
	*settings_of(to) = *settings_of(from);
	return 0;
}

enum { GROUP_STEP = 8 }; // multiprocessors, as on sm_90

static const fk_kind description_kind = {.name = "resource description"}, green_kind = {.name = "green context"};

static fk_result cuDeviceGetDevResource(int device, fk_resource *resource, int type) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(device));
	FK_REQUIRE(resource && type == FK_DEV_RESOURCE_TYPE_SM);
	*resource = (fk_resource){.type = type, .multiprocessors = FK_ATTRIBUTE(device, MULTIPROCESSOR_COUNT)};
	return 0;
}

static fk_result cuDevSmResourceSplitByCount(fk_resource *result, unsigned *groups, const fk_resource *input, fk_resource *rest, unsigned flags, unsigned least) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(groups && input && input->type == FK_DEV_RESOURCE_TYPE_SM && flags == 0 && least <= input->multiprocessors);
	unsigned each = least ? (least + GROUP_STEP - 1) / GROUP_STEP * GROUP_STEP : GROUP_STEP, most = input->multiprocessors / each;
	if (!result || *groups > most) *groups = most;
	for (unsigned i = 0; result && i < *groups; i++) result[i] = (fk_resource){.type = input->type, .multiprocessors = each};
	if (result && rest) *rest = (fk_resource){.type = input->type, .multiprocessors = input->multiprocessors - *groups * each};
	return 0;
}

static fk_result cuDevResourceGenerateDesc(fk_handle *handle, fk_resource *resources, unsigned count) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(handle && resources && count);
	for (unsigned i = 0; i < count; i++) FK_REQUIRE(resources[i].type == FK_DEV_RESOURCE_TYPE_SM && resources[i].multiprocessors);
	fk_object *description = fk_new(&description_kind, sizeof *description, NULL);
	description->owed = false; // the driver has no call that frees one
	*handle = description->handle;
	return 0;
}

static fk_result cuGreenCtxCreate(fk_handle *handle, fk_handle description_handle, int device, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_FIND(fk_object, description, description_kind, description_handle);
	FK_REQUIRE(handle && flags == FK_GREEN_CTX_DEFAULT_STREAM && device == fk_current()->object.device && fk_current()->primary);
	*handle = ((fk_object *)fk_new(&green_kind, sizeof(fk_object), fk_current()))->handle;
	return 0;
}

static fk_result cuGreenCtxDestroy(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_FIND(fk_object, green, green_kind, handle);
	fk_retire(green);
	return 0;
}

static fk_result cuGreenCtxStreamCreate(fk_handle *handle, fk_handle green_handle, unsigned flags, int priority) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_FIND(fk_object, green, green_kind, green_handle);
	FK_REQUIRE(handle && flags == FK_STREAM_NON_BLOCKING);
	fk_stream *stream = fk_default_stream(green->context);
	stream->object.owed = true;
	stream->flags = flags;
	stream->priority = priority > FK_LEAST_PRIORITY ? FK_LEAST_PRIORITY : priority < FK_GREATEST_PRIORITY ? FK_GREATEST_PRIORITY : priority;
	*handle = stream->object.handle;
	return 0;
}

const fk_part fk_control_part = {FK_SYMBOLS(
	FK_ALWAYS(cuStreamGetAttribute),
	FK_ALWAYS(cuStreamSetAttribute),
	FK_ALWAYS(cuStreamCopyAttributes),
	FK_SINCE(12040, cuDeviceGetDevResource),
	FK_SINCE(12040, cuDevSmResourceSplitByCount),
	FK_SINCE(12040, cuDevResourceGenerateDesc),
	FK_SINCE(12040, cuGreenCtxCreate),
	FK_SINCE(12040, cuGreenCtxDestroy),
	FK_SINCE(12050, cuGreenCtxStreamCreate)
)};
