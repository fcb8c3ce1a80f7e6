//go:build linux || windows

// Calls that wait for work although waiting is not their purpose, and the calls that they hold up.
//
// A context's `stallers` and a stream's `stallers` count the threads that are waiting here. While
// either is above zero nothing is admitted, so the work that they wait for cannot grow.
#include "internal.h"

// A stream holds 1,021 launches, or 62 uploads of 64 KiB from pageable memory.
enum { DEPTH = 1021 * FK_SLOT, LARGEST_LOAD = 64 << 10 };

static FK_LIST(const char *) stalls;

void fk_stalls_reset(void) { FK_CLEAR(stalls); }

const char **fk_stalls(bool take, size_t *count) {
	fk_lock();
	*count = stalls.count;
	const char **copy = fk_zeroed(*count * sizeof *copy);
	for (size_t i = 0; i < *count; i++) copy[i] = stalls.at[i];
	if (take) fk_stalls_reset();
	fk_unlock();
	return copy;
}

// A call counts once, however often it waits.
static void note_stall(void) {
	fk_thread *thread = fk_this_thread();
	if (!thread->stalled) FK_APPEND(stalls, thread->symbol);
	thread->stalled = true;
}

static bool work_before(fk_mark mark);

// A stream's wait may be for the work of another context.
static bool means_work(fk_op *op) {
	if (op->clear_of_work) return false;
	if (!op->bookkeeping) return true;
	for (size_t i = 0; i < op->after.count; i++) {
		if (work_before(op->after.at[i])) return true;
	}
	op->clear_of_work = true;
	return false;
}

static bool work_before(fk_mark mark) {
	if (fk_reached(mark)) return false;
	for (fk_op *op = mark.stream->head; op && op->number <= mark.number; op = op->next) {
		if (means_work(op)) return true;
	}
	return false;
}

static bool has_work(fk_context *context) {
	for (fk_op *op = context->oldest; op; op = op->newer) {
		if (means_work(op)) return true;
	}
	return false;
}

fk_result fk_stall_caller(fk_context *context) {
	if (has_work(context)) note_stall();
	return fk_wait_context(context);
}

fk_result fk_stall_context(fk_context *context) {
	if (!has_work(context)) return fk_wait_context(context);
	context->stallers++;
	fk_result fault = fk_stall_caller(context);
	context->stallers--;
	fk_wake_sleepers();
	return fault;
}

fk_result fk_admit(fk_context *context, const fk_stream *stream) {
	while (context->stallers || (stream && stream->stallers)) {
		note_stall();
		fk_sleep_until(FK_NEVER);
	}
	FK_TRY(context->fault);
	if (context->object.live && (!stream || stream->object.live)) return 0;
	return fk_violate(FK_ERROR_INVALID_HANDLE, "the stream or its context was destroyed during the call");
}

fk_mark fk_submit(fk_stream *stream, fk_op *op, size_t load) {
	if (stream->capture) return fk_enqueue(stream, op);
	op->load = load < FK_SLOT ? FK_SLOT : load > LARGEST_LOAD ? LARGEST_LOAD : load;
	fk_mark mark = fk_enqueue(stream, op);
	if (stream->load <= DEPTH) return mark;
	note_stall();
	stream->stallers++;
	while (stream->load > DEPTH) fk_sleep_until(FK_NEVER);
	stream->stallers--;
	fk_wake_sleepers();
	return mark;
}
