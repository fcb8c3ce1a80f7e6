//go:build linux || windows

// Waiting for queued work, and what only a synchronize does: it flushes what kernels have printed,
// and gives back the plain memory that cuMemFreeAsync has freed.
#include "internal.h"

static uint64_t printed;

void fk_waits_reset(void) { printed = 0; }

uint64_t fk_printed(void) {
	fk_lock();
	uint64_t count = printed;
	fk_unlock();
	return count;
}

bool fk_reached(fk_mark mark) { return !mark.stream || !mark.stream->head || mark.stream->head->number > mark.number; }

fk_mark fk_end_of(fk_stream *stream) { return stream->head ? (fk_mark){stream, stream->tail->number} : (fk_mark){0}; }

bool fk_stream_idle(fk_stream *stream) {
	fk_context *context = stream->object.context;
	if (stream->head) return false;
	if (stream != context->legacy) return true;
	for (; context->unjoined.count; context->unjoined.count--) {
		fk_stream *other = context->unjoined.at[context->unjoined.count - 1];
		if (other->head) return false;
		other->unjoined = false;
	}
	return true;
}

fk_result fk_wait_mark(fk_mark mark) {
	while (!fk_reached(mark)) fk_sleep_until(FK_NEVER);
	return mark.stream ? mark.stream->object.context->fault : 0;
}

fk_result fk_wait_stream(fk_stream *stream) {
	fk_context *context = stream->object.context;
	FK_LIST(fk_mark) ends = {0};
	FK_APPEND(ends, fk_end_of(stream));
	for (size_t i = 0; stream == context->legacy && i < context->unjoined.count; i++) {
		FK_APPEND(ends, fk_end_of(context->unjoined.at[i]));
	}
	for (size_t i = 0; i < ends.count; i++) fk_wait_mark(ends.at[i]);
	FK_CLEAR(ends);
	return context->fault;
}

fk_result fk_wait_context(fk_context *context) {
	uint64_t number = fk_last_number();
	while (context->oldest && context->oldest->number <= number) fk_sleep_until(FK_NEVER);
	return context->fault;
}

void fk_withhold(fk_region *region, fk_mark freed) {
	fk_stream *stream = freed.stream;
	fk_devices[region->object.device].used += region->object.size;
	region->freed_at = freed.number;
	if (stream->first_withheld) {
		stream->last_withheld->next_withheld = region;
	} else {
		stream->first_withheld = region;
	}
	stream->last_withheld = region;
	if (stream->withholding) return;
	stream->withholding = true;
	FK_APPEND(stream->object.context->withholding, stream);
}

static void give_back(fk_stream *stream, uint64_t number) {
	while (stream->first_withheld && stream->first_withheld->freed_at <= number) {
		fk_region *region = stream->first_withheld;
		fk_devices[region->object.device].used -= region->object.size;
		stream->first_withheld = region->next_withheld;
	}
}

void fk_give_back(fk_context *context, uint64_t number) {
	size_t kept = 0;
	for (size_t i = 0; i < context->withholding.count; i++) {
		fk_stream *stream = context->withholding.at[i];
		give_back(stream, number);
		stream->withholding = stream->first_withheld != NULL;
		if (stream->withholding) context->withholding.at[kept++] = stream;
	}
	context->withholding.count = kept;
}

static void flush(fk_context *context) {
	printed += context->unflushed;
	context->unflushed = 0;
}

fk_result fk_synchronize_mark(fk_context *context, fk_mark mark) {
	fk_result fault = fk_wait_mark(mark);
	if (mark.stream) give_back(mark.stream, mark.number);
	flush(context);
	return fault;
}

fk_result fk_synchronize_stream(fk_stream *stream) {
	uint64_t number = fk_last_number();
	fk_result fault = fk_wait_stream(stream);
	give_back(stream, number);
	flush(stream->object.context);
	return fault;
}

fk_result fk_synchronize_context(fk_context *context) {
	uint64_t number = fk_last_number();
	fk_result fault = fk_wait_context(context);
	fk_give_back(context, number);
	flush(context);
	return fault;
}
