//go:build linux || windows

// Events.
#include "internal.h"

const fk_kind fk_event_kind = {.name = "event"};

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
} record_op;

// An older record that finishes late must not overwrite the latest one's time.
static void run_record(fk_op *op) {
	fk_event *event = ((record_op *)op)->event;
	if (event->mark.number == op->number) event->time = fk_now();
}

static fk_result record(fk_handle handle, fk_handle stream_handle) {
	FK_OWN(fk_event, event, fk_event_kind, handle);
	FK_STREAM(stream, stream_handle);
	record_op *op = fk_op_new(sizeof *op, run_record);
	op->event = event;
	event->mark = fk_enqueue(stream, &op->op);
	return 0;
}

static fk_result cuEventRecord(fk_handle handle, fk_handle stream) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return record(handle, stream);
}

// The only flag is for use during a capture.
static fk_result cuEventRecordWithFlags(fk_handle handle, fk_handle stream, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(flags == 0);
	return record(handle, stream);
}

static fk_result cuEventQuery(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_event, event, fk_event_kind, handle);
	return fk_reached(event->mark) ? 0 : FK_ERROR_NOT_READY;
}

static fk_result cuEventSynchronize(fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_event, event, fk_event_kind, handle);
	return fk_wait_mark(event->mark);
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
