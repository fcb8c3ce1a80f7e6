//go:build linux || windows

// Events.
#include "abi_graph.h"
#include "internal.h"

static void dispose(fk_object *object) { FK_CLEAR(((fk_event *)object)->frontier); }

const fk_kind fk_event_kind = {.name = "event", .dispose = dispose};

static fk_result cuEventCreate(fk_handle *handle, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(handle && flags <= (FK_EVENT_BLOCKING_SYNC | FK_EVENT_DISABLE_TIMING | FK_EVENT_INTERPROCESS));
	FK_REQUIRE(!(flags & FK_EVENT_INTERPROCESS) || (flags & FK_EVENT_DISABLE_TIMING));
	fk_event *event = fk_new(&fk_event_kind, sizeof *event, fk_current());
	event->flags = flags;
	*handle = event->object.handle;
	return 0;
}

static fk_result cuEventDestroy_v2(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_event, event, fk_event_kind, handle);
	fk_retire(&event->object);
	return 0;
}

typedef struct {
	fk_op op;
	fk_event *event;
} event_op;

// An older record that finishes late must not overwrite the latest one's time.
static void run_record(fk_op *op) {
	fk_event *event = ((event_op *)op)->event;
	if (event->mark.number == op->number) event->time = fk_now();
}

static fk_event *event_of(fk_op *op) {
	fk_event *event = ((event_op *)op)->event;
	if (!event->object.live) fk_violate(0, "a graph uses an event that was destroyed");
	return event;
}

static void queued_record(fk_op *op) {
	fk_event *event = event_of(op);
	event->mark = (fk_mark){op->stream, op->number};
	event->capture = NULL;
}

static void queued_await(fk_op *op) { FK_APPEND(op->after, event_of(op)->mark); }

static fk_op *new_op(fk_event *event, void (*queued)(fk_op *), void (*run)(fk_op *)) {
	event_op *op = fk_op_new(sizeof *op, run);
	op->op.queued = queued;
	op->op.bookkeeping = true;
	op->event = event;
	return &op->op;
}

fk_op *fk_record_op(fk_event *event) { return new_op(event, queued_record, run_record); }
fk_op *fk_await_op(fk_event *event) { return new_op(event, queued_await, NULL); }

// The only flag is for use during a capture.
static fk_result record(fk_handle handle, fk_handle stream_handle, unsigned flags) {
	FK_QUEUE(stream, stream_handle);
	FK_OWN(fk_event, event, fk_event_kind, handle);
	FK_REQUIRE(flags == 0 || (flags == FK_EVENT_RECORD_EXTERNAL && stream->capture));
	if (stream->capture && !flags) return fk_capture_record(stream, event);
	fk_enqueue(stream, fk_record_op(event));
	return 0;
}

static fk_result cuEventRecord(fk_handle handle, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return record(handle, stream, 0);
}

static fk_result cuEventRecordWithFlags(fk_handle handle, fk_handle stream, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return record(handle, stream, flags);
}

static fk_result cuEventQuery(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_TRY(fk_admit(fk_current(), NULL));
	FK_OWN(fk_event, event, fk_event_kind, handle);
	if (event->capture) return FK_ERROR_CAPTURED_EVENT;
	return fk_reached(event->mark) ? 0 : FK_ERROR_NOT_READY;
}

static fk_result cuEventSynchronize(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_TRY(fk_admit(fk_current(), NULL));
	FK_OWN(fk_event, event, fk_event_kind, handle);
	if (event->capture) return FK_ERROR_CAPTURED_EVENT;
	return fk_synchronize_mark(fk_current(), event->mark);
}

static fk_result elapsed(float *milliseconds, fk_handle start_handle, fk_handle end_handle) {
	FK_OWN(fk_event, start, fk_event_kind, start_handle);
	FK_OWN(fk_event, end, fk_event_kind, end_handle);
	FK_REQUIRE(milliseconds);
	if (!start->mark.stream || !end->mark.stream || ((start->flags | end->flags) & FK_EVENT_DISABLE_TIMING)) {
		return FK_ERROR_INVALID_HANDLE;
	}
	if (!fk_reached(start->mark) || !fk_reached(end->mark)) return FK_ERROR_NOT_READY;
	*milliseconds = (float)((double)(end->time - start->time) / 1e6);
	return 0;
}

static fk_result cuEventElapsedTime(float *milliseconds, fk_handle start, fk_handle end) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return elapsed(milliseconds, start, end);
}

static fk_result cuEventElapsedTime_v2(float *milliseconds, fk_handle start, fk_handle end) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return elapsed(milliseconds, start, end);
}

const fk_part fk_event_part = {FK_SYMBOLS(
	FK_ALWAYS(cuEventCreate),
	FK_ALWAYS(cuEventDestroy_v2),
	FK_ALWAYS(cuEventRecord),
	FK_ALWAYS(cuEventRecordWithFlags),
	FK_ALWAYS(cuEventQuery),
	FK_ALWAYS(cuEventSynchronize),
	FK_ALWAYS(cuEventElapsedTime),
	FK_SINCE(12080, cuEventElapsedTime_v2)
)};
