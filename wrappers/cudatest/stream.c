//go:build linux || windows

// Streams and host callbacks.
#include "abi_graph.h"
#include "internal.h"

static void dispose(fk_object *object) {
	fk_stream *stream = (fk_stream *)object;
	free(stream->frontier.at);
	free(stream->followers.at);
	free(stream->settings);
}

static const fk_kind stream_kind = {.name = "stream", .dispose = dispose};

fk_stream *fk_default_stream(fk_context *context) {
	fk_stream *stream = fk_new(&stream_kind, sizeof *stream, context);
	stream->object.owed = false;
	return stream;
}

static fk_stream *per_thread_stream(fk_context *context) {
	uint64_t thread = fk_this_thread()->id;
	for (size_t i = 0; i < context->per_thread.count; i++) {
		if (context->per_thread.at[i]->thread == thread) return context->per_thread.at[i];
	}
	fk_stream *stream = fk_default_stream(context);
	stream->thread = thread;
	FK_APPEND(context->per_thread, stream);
	return stream;
}

fk_result fk_stream_of(fk_stream **out, fk_handle handle) {
	if (handle <= FK_STREAM_PER_THREAD) {
		*out = handle == FK_STREAM_PER_THREAD ? per_thread_stream(fk_current()) : fk_current()->legacy;
		return 0;
	}
	FK_OWN(fk_stream, stream, stream_kind, handle);
	*out = stream;
	return 0;
}

fk_result fk_bind_stream(fk_handle handle) {
	if (fk_config.version >= 13000 && handle > FK_STREAM_PER_THREAD) {
		FK_FIND(fk_stream, stream, stream_kind, handle);
		fk_this_thread()->bound = stream->object.context;
	}
	FK_TRY(fk_check_context());
	return fk_current()->fault;
}

static int clamp_priority(int priority) {
	if (priority > FK_LEAST_PRIORITY) return FK_LEAST_PRIORITY;
	return priority < FK_GREATEST_PRIORITY ? FK_GREATEST_PRIORITY : priority;
}

static fk_result create(fk_handle *handle, unsigned flags, int priority) {
	FK_REQUIRE(handle && flags <= FK_STREAM_NON_BLOCKING);
	fk_stream *stream = fk_new(&stream_kind, sizeof *stream, fk_current());
	stream->flags = flags;
	stream->priority = clamp_priority(priority);
	*handle = stream->object.handle;
	return 0;
}

static fk_result cuStreamCreate(fk_handle *handle, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return create(handle, flags, 0);
}

static fk_result cuStreamCreateWithPriority(fk_handle *handle, unsigned flags, int priority) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return create(handle, flags, priority);
}

// The handle dies now; its queued work goes on.
static fk_result cuStreamDestroy_v2(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	if (handle <= FK_STREAM_PER_THREAD) return fk_violate(FK_ERROR_INVALID_HANDLE, "a default stream cannot be destroyed");
	FK_STREAM(stream, handle);
	if (stream->capture) fk_violate(0, "a stream is destroyed while it is being captured");
	fk_retire(&stream->object);
	return 0;
}

static fk_result cuStreamQuery(fk_handle handle) {
	FK_ENTER_ON(handle);
	FK_QUEUE(stream, handle);
	FK_TRY(fk_check_uncaptured(stream->capture));
	return fk_stream_idle(stream) ? 0 : FK_ERROR_NOT_READY;
}

static fk_result cuStreamSynchronize(fk_handle handle) {
	FK_ENTER_ON(handle);
	FK_QUEUE(stream, handle);
	FK_TRY(fk_check_uncaptured(stream->capture));
	return fk_synchronize_stream(stream);
}

// The event may belong to any context. Recording it again later does not move this wait.
static fk_result cuStreamWaitEvent(fk_handle handle, fk_handle event_handle, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_QUEUE(stream, handle);
	FK_FIND(fk_event, event, fk_event_kind, event_handle);
	FK_REQUIRE(flags == 0 || (flags == FK_EVENT_WAIT_EXTERNAL && stream->capture));
	if (!flags && (stream->capture || event->capture)) return fk_capture_await(stream, event);
	if (flags || !fk_reached(event->mark)) fk_enqueue(stream, fk_await_op(event));
	return 0;
}

static fk_result cuStreamGetPriority(fk_handle handle, int *priority) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(priority);
	*priority = stream->priority;
	return 0;
}

static fk_result cuStreamGetFlags(fk_handle handle, unsigned *flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(flags);
	*flags = stream->flags;
	return 0;
}

static fk_result cuStreamGetId(fk_handle handle, unsigned long long *id) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_STREAM(stream, handle);
	FK_REQUIRE(id);
	*id = stream->object.handle;
	return 0;
}

// This is how a caller learns which context to bind, so it needs none.
static fk_result cuStreamGetCtx(fk_handle handle, fk_handle *context) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(context);
	if (handle <= FK_STREAM_PER_THREAD) {
		FK_TRY(fk_check_context());
		*context = fk_current()->object.handle;
		return 0;
	}
	FK_FIND(fk_stream, stream, stream_kind, handle);
	*context = stream->object.context->object.handle;
	return 0;
}

typedef void host_function(void *data);
typedef void stream_callback(fk_handle stream, fk_result status, void *data);

typedef struct {
	fk_op op;
	host_function *function;
	stream_callback *callback;
	fk_handle stream;
	void *data;
} host_op;

static void run_host(fk_op *op) {
	host_op *host = (host_op *)op;
	if (host->function) {
		host->function(host->data);
	} else {
		host->callback(host->stream, op->status, host->data);
	}
}

fk_op *fk_host_op(host_function *function, void *data) {
	host_op *host = fk_op_new(sizeof *host, run_host);
	host->op.calls_user = true;
	host->function = function;
	host->data = data;
	return &host->op;
}

// After a fault a host function is dropped, but a stream callback runs and is told of the fault.
static fk_result enqueue_host(fk_handle handle, host_function *function, stream_callback *callback, void *data) {
	FK_QUEUE(stream, handle);
	FK_REQUIRE(function || callback);
	if (callback) FK_TRY(fk_check_uncaptured(stream->capture));
	host_op *host = (host_op *)fk_host_op(function, data);
	host->op.always = callback != NULL;
	host->callback = callback;
	host->stream = handle;
	fk_enqueue(stream, &host->op);
	return 0;
}

static fk_result cuLaunchHostFunc(fk_handle handle, host_function *function, void *data) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return enqueue_host(handle, function, NULL, data);
}

static fk_result cuStreamAddCallback(fk_handle handle, stream_callback *callback, void *data, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(flags == 0);
	return enqueue_host(handle, NULL, callback, data);
}

const fk_part fk_stream_part = {FK_SYMBOLS(
	FK_ALWAYS(cuStreamCreate),
	FK_ALWAYS(cuStreamCreateWithPriority),
	FK_ALWAYS(cuStreamDestroy_v2),
	FK_ALWAYS(cuStreamQuery),
	FK_ALWAYS(cuStreamSynchronize),
	FK_ALWAYS(cuStreamWaitEvent),
	FK_ALWAYS(cuStreamGetPriority),
	FK_ALWAYS(cuStreamGetFlags),
	FK_SINCE(12000, cuStreamGetId),
	FK_ALWAYS(cuStreamGetCtx),
	FK_ALWAYS(cuLaunchHostFunc),
	FK_ALWAYS(cuStreamAddCallback)
)};
