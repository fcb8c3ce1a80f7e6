//go:build linux || windows

// The lock, the streams' queues, and the workers that empty them.
//
// Of the ops that may run, the newest goes first. That is legal, and it is the order most likely
// to expose a dependency that the caller forgot.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "internal.h"

static const int64_t SECOND = 1000000000, NEVER = INT64_MAX;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;

static fk_stream *busy; // the streams that have queued work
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
	if (deadline == NEVER) return pthread_cond_wait(condition, &lock) == 0;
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

// The legacy default stream and the blocking streams of its context wait for each other.
static bool waits_for(const fk_stream *a, const fk_stream *b) {
	const fk_context *context = a->object.context;
	if (a == b || context != b->object.context || ((a->flags | b->flags) & FK_STREAM_NON_BLOCKING)) return false;
	return a == context->legacy || b == context->legacy;
}

fk_mark fk_enqueue(fk_stream *stream, fk_op *op) {
	if (stream->capture) {
		fk_capture_op(stream, op);
		return (fk_mark){0};
	}
	for (size_t i = 0; i < op->uses.count; i++) op->uses.at[i]->users++;
	for (fk_stream *other = busy; other; other = other->next_busy) {
		if (waits_for(stream, other)) FK_APPEND(op->after, (fk_mark){other, other->tail->number});
	}
	op->stream = stream;
	op->number = ++last_number;
	if (op->queued) op->queued(op);
	if (stream->head) {
		stream->tail->next = op;
	} else {
		stream->head = op;
		stream->next_busy = busy;
		busy = stream;
		pthread_cond_signal(&work_changed);
	}
	stream->tail = op;
	return (fk_mark){stream, op->number};
}

bool fk_reached(fk_mark mark) { return !mark.stream || !mark.stream->head || mark.stream->head->number > mark.number; }

// outstanding looks at one stream, or at the whole context if `stream` is NULL.
static bool outstanding(const fk_context *context, const fk_stream *stream, uint64_t number) {
	for (const fk_stream *other = busy; other; other = other->next_busy) {
		if (other->object.context != context || other->head->number > number) continue;
		if (!stream || other == stream || (stream == context->legacy && waits_for(stream, other))) return true;
	}
	return false;
}

bool fk_stream_idle(fk_stream *stream) { return !outstanding(stream->object.context, stream, last_number); }

static fk_result wait_for(fk_context *context, fk_stream *stream) {
	for (uint64_t number = last_number; outstanding(context, stream, number);) fk_sleep_until(NEVER);
	return context->fault;
}

fk_result fk_wait_stream(fk_stream *stream) { return wait_for(stream->object.context, stream); }
fk_result fk_wait_context(fk_context *context) { return wait_for(context, NULL); }

fk_result fk_wait_mark(fk_mark mark) {
	while (!fk_reached(mark)) fk_sleep_until(NEVER);
	return mark.stream ? mark.stream->object.context->fault : 0;
}

// ready starts a slow op's clock once nothing else holds it back, and lowers *wake to its end.
static bool ready(fk_op *op, int64_t *wake) {
	fk_context *context = op->stream->object.context;
	if (op->calls_user && context->in_callback) return false;
	for (size_t i = 0; i < op->after.count; i++) {
		if (!fk_reached(op->after.at[i])) return false;
	}
	if (op->nanoseconds <= 0 || draining || context->fault) return true;
	int64_t now = fk_now();
	if (!op->due) op->due = op->nanoseconds < NEVER - now ? now + op->nanoseconds : NEVER;
	if (op->due <= now) return true;
	if (op->due < *wake) *wake = op->due;
	return false;
}

static fk_op *choose(int64_t *wake) {
	if (pauses && !draining) return NULL;
	fk_op *newest = NULL;
	for (fk_stream *stream = busy; stream; stream = stream->next_busy) {
		if (ready(stream->head, wake) && (!newest || stream->head->number > newest->number)) newest = stream->head;
	}
	return newest;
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
	if (!(stream->head = op->next)) {
		fk_stream **link = &busy;
		while (*link != stream) link = &(*link)->next_busy;
		*link = stream->next_busy;
	}
	for (size_t i = 0; i < op->uses.count; i++) op->uses.at[i]->users--;
	fk_op_free(op);
}

static void *work(void *unused) {
	fk_lock();
	while (!stopping) {
		int64_t wake = NEVER;
		fk_op *op = choose(&wake);
		if (op) {
			execute(op);
			dequeue(op);
		} else {
			fk_wake_sleepers();
			sleep_on(&work_changed, wake);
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
	add_worker();
}

static bool drain(int64_t deadline) {
	draining = true;
	pthread_cond_broadcast(&work_changed);
	while (busy && fk_sleep_until(deadline)) continue;
	return !busy;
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
