//go:build linux || windows

// Contexts, primary and created, and each thread's stack of them.
#include "internal.h"

static void dispose(fk_object *object) {
	fk_context *context = (fk_context *)object;
	free(context->per_thread.at);
	free(context->peers.at);
	free(context->unjoined.at);
	free(context->withholding.at);
	free(context->callers.at);
}

const fk_kind fk_context_kind = {.name = "context", .dispose = dispose};
static const fk_kind reference_kind = {.name = "primary context reference"};

#define CONTEXT(name, handle)                                                                     \
	fk_context *name = fk_find(&fk_context_kind, handle);                                         \
	if (!name) return FK_ERROR_INVALID_CONTEXT

fk_context *fk_current(void) {
	fk_thread *thread = fk_this_thread();
	if (thread->bound) return thread->bound;
	return thread->depth ? thread->stack[thread->depth - 1] : NULL;
}

fk_result fk_check_context(void) {
	fk_context *context = fk_current();
	if (!context) return FK_ERROR_INVALID_CONTEXT;
	if (context->object.live) return 0;
	return fk_violate(FK_ERROR_CONTEXT_IS_DESTROYED, "the current context 0x%llx is used after it was destroyed",
		(unsigned long long)context->object.handle);
}

bool fk_has_peer(const fk_context *context, const fk_context *peer) {
	for (size_t i = 0; i < context->peers.count; i++) {
		if (context->peers.at[i] == peer) return true;
	}
	return false;
}

// At most one scheduling policy may be chosen.
static bool valid_flags(unsigned flags) {
	unsigned policy = flags & FK_CTX_SCHED_MASK;
	return flags <= 0xff && (policy & (policy - 1)) == 0;
}

static fk_context *create(int device, unsigned flags) {
	static const size_t limits[] = {1024, 8650752, 8388608, 2, 2048, 64, 0};
	fk_context *context = fk_new(&fk_context_kind, sizeof *context, NULL);
	context->object.device = device;
	context->flags = flags;
	memcpy(context->limits, limits, sizeof context->limits);
	context->legacy = fk_default_stream(context);
	return context;
}

// The handle dies first, so that nothing more is queued during the wait.
static void destroy(fk_context *context, bool forgive) {
	fk_retire(&context->object);
	fk_wait_context(context);
	fk_give_back(context, fk_last_number());
	fk_retire_children(context, forgive);
}

static void end_primary(fk_device *device, bool forgive) {
	fk_context *context = device->primary;
	device->primary = NULL;
	if (context) destroy(context, forgive);
}

static fk_result push(fk_context *context) {
	fk_thread *thread = fk_this_thread();
	if (thread->depth == (int)FK_COUNT(thread->stack)) {
		return fk_violate(FK_ERROR_OUT_OF_MEMORY, "%d contexts are pushed on one thread and not popped", thread->depth);
	}
	thread->stack[thread->depth++] = context;
	return 0;
}

static fk_result cuDevicePrimaryCtxRetain(fk_handle *handle, int ordinal) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(handle);
	FK_TRY(fk_check_device(ordinal));
	fk_device *device = &fk_devices[ordinal];
	if (!device->primary) {
		device->primary = create(ordinal, device->primary_flags);
		device->primary->primary = true;
		device->primary->object.owed = false;
	}
	fk_object *reference = fk_new(&reference_kind, sizeof *reference, NULL);
	reference->device = ordinal;
	FK_APPEND(device->primary_references, reference);
	*handle = device->primary->object.handle;
	return 0;
}

static fk_result cuDevicePrimaryCtxRelease_v2(int ordinal) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(ordinal));
	fk_device *device = &fk_devices[ordinal];
	if (!device->primary_references.count) {
		return fk_violate(FK_ERROR_INVALID_CONTEXT, "device %d's primary context is released more often than retained", ordinal);
	}
	fk_retire(device->primary_references.at[--device->primary_references.count]);
	if (!device->primary_references.count) end_primary(device, false);
	return 0;
}

// A reset is a request to drop everything, so nothing counts as leaked. The references remain.
static fk_result cuDevicePrimaryCtxReset_v2(int ordinal) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(ordinal));
	fk_devices[ordinal].primary_flags = 0;
	end_primary(&fk_devices[ordinal], true);
	return 0;
}

static fk_result cuDevicePrimaryCtxGetState(int ordinal, unsigned *flags, int *active) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(ordinal));
	FK_REQUIRE(flags && active);
	*flags = fk_devices[ordinal].primary_flags;
	*active = fk_devices[ordinal].primary != NULL;
	return 0;
}

static fk_result cuDevicePrimaryCtxSetFlags_v2(int ordinal, unsigned flags) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(ordinal));
	FK_REQUIRE(valid_flags(flags));
	fk_devices[ordinal].primary_flags = flags;
	if (fk_devices[ordinal].primary) fk_devices[ordinal].primary->flags = flags;
	return 0;
}

static fk_result cuCtxCreate_v2(fk_handle *handle, unsigned flags, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(device));
	FK_REQUIRE(handle && valid_flags(flags));
	fk_context *context = create(device, flags);
	fk_result result = push(context);
	if (result) {
		destroy(context, true);
	} else {
		*handle = context->object.handle;
	}
	return result;
}

static fk_result cuCtxDestroy_v2(fk_handle handle) {
	FK_ENTER(FK_NEEDS_INIT);
	CONTEXT(context, handle);
	if (context->primary) return fk_violate(FK_ERROR_INVALID_CONTEXT, "a primary context must be released, not destroyed");
	if (fk_current() == context) fk_this_thread()->depth--;
	destroy(context, false);
	return 0;
}

static fk_result cuCtxPushCurrent_v2(fk_handle handle) {
	FK_ENTER(FK_NEEDS_THREAD);
	CONTEXT(context, handle);
	return push(context);
}

static fk_result cuCtxPopCurrent_v2(fk_handle *handle) {
	FK_ENTER(FK_NEEDS_THREAD);
	if (!fk_current()) return FK_ERROR_INVALID_CONTEXT;
	if (handle) *handle = fk_current()->object.handle;
	fk_this_thread()->depth--;
	return 0;
}

static fk_result cuCtxGetCurrent(fk_handle *handle) {
	FK_ENTER(FK_NEEDS_THREAD);
	FK_REQUIRE(handle);
	*handle = fk_current() ? fk_current()->object.handle : 0;
	return 0;
}

// It replaces the top of the stack; with no context it only pops.
static fk_result cuCtxSetCurrent(fk_handle handle) {
	FK_ENTER(FK_NEEDS_THREAD);
	fk_context *context = NULL;
	if (handle && !(context = fk_find(&fk_context_kind, handle))) return FK_ERROR_INVALID_CONTEXT;
	if (fk_current()) fk_this_thread()->depth--;
	return context ? push(context) : 0;
}

static fk_result given_or_current(fk_context **context, fk_handle handle) {
	*context = handle ? fk_find(&fk_context_kind, handle) : fk_current();
	if (!handle) return fk_check_context();
	return *context ? 0 : FK_ERROR_INVALID_CONTEXT;
}

static fk_result cuCtxGetDevice(int *device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_context());
	FK_REQUIRE(device);
	*device = fk_current()->object.device;
	return 0;
}

static fk_result cuCtxGetId(fk_handle handle, unsigned long long *id) {
	FK_ENTER(FK_NEEDS_INIT);
	fk_context *context;
	FK_TRY(given_or_current(&context, handle));
	FK_REQUIRE(id);
	*id = context->object.handle;
	return 0;
}

static fk_result cuCtxGetApiVersion(fk_handle handle, unsigned *version) {
	FK_ENTER(FK_NEEDS_INIT);
	fk_context *context;
	FK_TRY(given_or_current(&context, handle));
	FK_REQUIRE(version);
	*version = 3020;
	return 0;
}

static fk_result cuCtxGetFlags(unsigned *flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(flags);
	*flags = fk_current()->flags;
	return 0;
}

static fk_result cuCtxSetFlags(unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(valid_flags(flags));
	fk_context *context = fk_current();
	context->flags = flags;
	if (context->primary) fk_devices[context->object.device].primary_flags = flags;
	return 0;
}

static fk_result cuCtxSynchronize(void) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_TRY(fk_admit(fk_current(), NULL));
	return fk_synchronize_context(fk_current());
}

static fk_result check_limit(int limit) {
	return limit >= 0 && limit <= FK_LIMIT_PERSISTING_L2_CACHE_SIZE ? 0 : FK_ERROR_UNSUPPORTED_LIMIT;
}

static fk_result cuCtxGetLimit(size_t *value, int limit) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(value);
	FK_TRY(check_limit(limit));
	*value = fk_current()->limits[limit];
	return 0;
}

static fk_result cuCtxSetLimit(int limit, size_t value) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_TRY(check_limit(limit));
	FK_TRY(fk_stall_context(fk_current()));
	fk_current()->limits[limit] = value;
	return 0;
}

static fk_result cuCtxGetCacheConfig(int *config) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(config);
	*config = fk_current()->cache_config;
	return 0;
}

static fk_result cuCtxSetCacheConfig(int config) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(config >= 0 && config <= FK_FUNC_CACHE_PREFER_EQUAL);
	fk_current()->cache_config = config;
	return 0;
}

static fk_result cuCtxGetStreamPriorityRange(int *least, int *greatest) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	if (least) *least = FK_LEAST_PRIORITY;
	if (greatest) *greatest = FK_GREATEST_PRIORITY;
	return 0;
}

// There is no cache to reset: only the checks on the way in apply.
static fk_result cuCtxResetPersistingL2Cache(void) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return 0;
}

static fk_result cuCtxEnablePeerAccess(fk_handle handle, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	CONTEXT(peer, handle);
	FK_REQUIRE(flags == 0);
	fk_context *context = fk_current();
	if (peer->object.device == context->object.device) return FK_ERROR_PEER_ACCESS_UNSUPPORTED;
	if (fk_has_peer(context, peer)) return FK_ERROR_PEER_ACCESS_ALREADY_ENABLED;
	FK_APPEND(context->peers, peer);
	return 0;
}

static fk_result cuCtxDisablePeerAccess(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	CONTEXT(peer, handle);
	fk_context *context = fk_current();
	for (size_t i = 0; i < context->peers.count; i++) {
		if (context->peers.at[i] != peer) continue;
		context->peers.at[i] = context->peers.at[--context->peers.count];
		return 0;
	}
	return FK_ERROR_PEER_ACCESS_NOT_ENABLED;
}

const fk_part fk_context_part = {FK_SYMBOLS(
	FK_ALWAYS(cuDevicePrimaryCtxRetain),
	FK_ALWAYS(cuDevicePrimaryCtxRelease_v2),
	FK_ALWAYS(cuDevicePrimaryCtxReset_v2),
	FK_ALWAYS(cuDevicePrimaryCtxGetState),
	FK_ALWAYS(cuDevicePrimaryCtxSetFlags_v2),
	FK_ALWAYS(cuCtxCreate_v2),
	FK_ALWAYS(cuCtxDestroy_v2),
	FK_ALWAYS(cuCtxPushCurrent_v2),
	FK_ALWAYS(cuCtxPopCurrent_v2),
	FK_ALWAYS(cuCtxGetCurrent),
	FK_ALWAYS(cuCtxSetCurrent),
	FK_ALWAYS(cuCtxGetDevice),
	FK_SINCE(12000, cuCtxGetId),
	FK_ALWAYS(cuCtxGetApiVersion),
	FK_ALWAYS(cuCtxGetFlags),
	FK_SINCE(12010, cuCtxSetFlags),
	FK_ALWAYS(cuCtxSynchronize),
	FK_ALWAYS(cuCtxGetLimit),
	FK_ALWAYS(cuCtxSetLimit),
	FK_ALWAYS(cuCtxGetCacheConfig),
	FK_ALWAYS(cuCtxSetCacheConfig),
	FK_ALWAYS(cuCtxGetStreamPriorityRange),
	FK_ALWAYS(cuCtxResetPersistingL2Cache),
	FK_ALWAYS(cuCtxEnablePeerAccess),
	FK_ALWAYS(cuCtxDisablePeerAccess)
)};
