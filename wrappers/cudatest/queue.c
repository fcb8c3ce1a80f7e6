//go:build linux || windows

// The lock, the streams' queues, and the workers that empty them.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "internal.h"

static const int64_t SECOND = 1000000000;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

static size_t unfinished; // ops
static uint64_t last_number;
static int pauses;
static bool draining, stopping;
static FK_LIST(pthread_t) workers;
static size_t workers_in_callbacks;

void fk_lock(void) { pthread_mutex_lock(&lock); }
void fk_unlock(void) { pthread_mutex_unlock(&lock); }

static int64_t read_clock(clockid_t clock) {
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t fk_now(void) { return read_clock(CLOCK_MONOTONIC); }

static bool sleep_on(pthread_cond_t *condition, int64_t deadline) {
	if (deadline == FK_NEVER) return pthread_cond_wait(condition, &lock) == 0;
	int64_t left = deadline - fk_now();
	if (left <= 0) return false;
	// Only the wall clock is portable here; short naps bound the harm if it is set back.
	int64_t wall = read_clock(CLOCK_REALTIME) + (left < SECOND ? left : SECOND);
	pthread_cond_timedwait(condition, &lock, &(struct timespec){wall / SECOND, (long)(wall % SECOND)});
	return true;
}

bool fk_sleep_until(int64_t deadline) { return sleep_on(&progress, deadline); }
void fk_wake_sleepers(void) { pthread_cond_broadcast(&progress); }

void *fk_op_new(size_t size, void (*run)(fk_op *)) {
	fk_op *op = fk_zeroed(size);
	op->run = run;
	op->size = size;
	op->symbol = fk_this_thread()->symbol;
	return op;
}

void fk_op_use(fk_op *op, fk_region *region) {
	if (!region) return;
	FK_APPEND(op->uses, region);
}

fk_op *fk_op_copy(const fk_op *op) {
	if (!op) return NULL;
	fk_op *copy = memcpy(fk_zeroed(op->size), op, op->size);
	memset(&copy->uses, 0, sizeof copy->uses);
	memset(&copy->after, 0, sizeof copy->after);
	for (size_t i = 0; i < op->uses.count; i++) fk_op_use(copy, op->uses.at[i]);
	return copy;
}

void fk_op_free(fk_op *op) {
	if (!op) return;
	free(op->uses.at);
	free(op->after.at);
	free(op);
}

uint64_t fk_last_number(void) { return last_number; }

// The legacy default stream and the blocking streams of its context wait for each other.
static void order_with_legacy(fk_stream *stream, fk_op *op) {
	fk_context *context = stream->object.context;
	if (stream->flags & FK_STREAM_NON_BLOCKING) return;
	if (stream != context->legacy) {
		if (context->legacy->head) FK_APPEND(op->after, fk_end_of(context->legacy));
		if (!stream->unjoined) FK_APPEND(context->unjoined, stream);
		stream->unjoined = true;
		return;
	}
	for (size_t i = 0; i < context->unjoined.count; i++) {
		FK_APPEND(op->after, fk_end_of(context->unjoined.at[i]));
		context->unjoined.at[i]->unjoined = false;
	}
	context->unjoined.count = 0;
}

fk_mark fk_enqueue(fk_stream *stream, fk_op *op) {
	if (stream->capture) {
		fk_capture_op(stream, op);
		return (fk_mark){0};
	}
	for (size_t i = 0; i < op->uses.count; i++) op->uses.at[i]->users++;
	order_with_legacy(stream, op);
	op->stream = stream;
	op->number = ++last_number;
	if (op->queued) op->queued(op);

	fk_context *context = stream->object.context;
	op->older = context->newest;
	*(op->older ? &op->older->newer : &context->oldest) = op;
	context->newest = op;
	unfinished++;

	if (stream->head) {
		stream->tail->next = op;
	} else {
		stream->head = op;
		fk_schedule(stream);
		pthread_cond_signal(&work_changed);
	}
	stream->tail = op;
	stream->load += op->load;
	return (fk_mark){stream, op->number};
}

static void *work(void *unused);

static void add_worker(void) {
	pthread_t thread;
	if (pthread_create(&thread, NULL, work, NULL) != 0) {
		fputs("cudatest: cannot start a worker thread\n", stderr);
		abort();
	}
	FK_APPEND(workers, thread);
}

// The user's code may block for long, so another worker must be free for the other streams.
static void call_user(fk_op *op) {
	fk_context *context = op->stream->object.context;
	fk_thread *thread = fk_this_thread();
	if (++workers_in_callbacks == workers.count) add_worker();
	context->in_callback = thread->in_callback = true;
	pthread_cond_signal(&work_changed);
	fk_wake_sleepers();
	fk_unlock();
	op->run(op);
	fk_lock();
	context->in_callback = thread->in_callback = false;
	workers_in_callbacks--;
}

static void execute(fk_op *op) {
	fk_this_thread()->symbol = op->symbol;
	op->status = op->stream->object.context->fault;
	bool skip = op->status != 0;
	for (size_t i = 0; i < op->uses.count; i++) {
		fk_region *region = op->uses.at[i];
		skip |= region->released;
		if (region->pending && !op->status) {
			fk_violate(0, "memory at 0x%llx is used before its stream has allocated it", (unsigned long long)region->object.base);
		}
	}
	if (!op->run || (skip && !op->always)) return;
	if (op->calls_user) {
		call_user(op);
	} else {
		op->run(op);
	}
}

static void dequeue(fk_op *op) {
	fk_stream *stream = op->stream;
	fk_context *context = stream->object.context;
	*(op->older ? &op->older->newer : &context->oldest) = op->newer;
	*(op->newer ? &op->newer->older : &context->newest) = op->older;
	unfinished--;

	stream->head = op->next;
	stream->load -= op->load;
	if (stream->head) fk_schedule(stream);
	fk_schedule_followers(op);
	for (size_t i = 0; i < op->uses.count; i++) op->uses.at[i]->users--;
	fk_op_free(op);
}

static void *work(void *unused) {
	fk_lock();
	while (!stopping) {
		int64_t wake = FK_NEVER;
		fk_op *op = pauses && !draining ? NULL : fk_schedule_next(draining, &wake);
		if (!op) {
			fk_wake_sleepers();
			sleep_on(&work_changed, wake);
			continue;
		}
		op->again = false;
		execute(op);
		if (op->again) {
			op->due = 0;
			fk_schedule(op->stream);
		} else {
			dequeue(op);
		}
	}
	fk_unlock();
	return unused;
}

void fk_pause(int change) {
	fk_lock();
	pauses += change;
	pthread_cond_broadcast(&work_changed);
	fk_unlock();
}

void fk_queue_start(void) {
	pauses = 0;
	draining = stopping = false;
	fk_schedule_reset();
	fk_waits_reset();
	fk_stalls_reset();
	add_worker();
}

static bool drain(int64_t deadline) {
	draining = true;
	fk_schedule_hurry();
	pthread_cond_broadcast(&work_changed);
	while (unfinished && fk_sleep_until(deadline)) continue;
	return !unfinished;
}

bool fk_drain(int64_t nanoseconds) {
	fk_lock();
	bool drained = drain(fk_now() + nanoseconds);
	fk_unlock();
	return drained;
}

bool fk_queue_stop(int64_t deadline) {
	if (!drain(deadline)) return false;
	stopping = true;
	pthread_cond_broadcast(&work_changed);
	fk_unlock();
	for (size_t i = 0; i < workers.count; i++) pthread_join(workers.at[i], NULL);
	fk_lock();
	FK_CLEAR(workers);
	return true;
}
