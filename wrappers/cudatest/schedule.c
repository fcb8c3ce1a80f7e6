//go:build linux || windows

// Which op runs next.
//
// Of the ops that may run, the newest goes first. That is legal, and it is the order most likely
// to expose a dependency that the caller forgot. With a seed any of them goes first, and some are
// held back for a moment, so that work piles up behind them.
//
// Only a stream's first op can run. A stream that has one is in exactly one place: `changed`,
// `runnable`, `timed`, the `followers` of a stream that it waits for, its context's `callers`, or
// the hands of a worker. Whatever ends a wait moves it to `changed`, so nothing is ever searched.
#include "internal.h"

enum { HOLD_ONE_IN = 16, SHORTEST_HOLD = 25000, HOLD_DOUBLINGS = 6 }; // up to 0.8 ms

static FK_LIST(fk_stream *) changed; // yet to be placed
static fk_agenda runnable;           // newest first; with a seed, all keys are equal
static fk_agenda timed;              // by when the op is due
static uint64_t random_state;

void fk_schedule_reset(void) {
	FK_CLEAR(changed);
	FK_CLEAR(runnable);
	FK_CLEAR(timed);
	random_state = fk_config.seed;
}

static uint64_t random_below(uint64_t limit) {
	random_state++;
	return fk_scramble(fk_scramble(random_state) ^ fk_config.seed) % limit;
}

static void reconsider(fk_stream *stream) { FK_APPEND(changed, stream); }

void fk_schedule(fk_stream *stream) {
	bool hold = fk_config.seed && random_below(HOLD_ONE_IN) == 0;
	stream->head->held = hold ? (int64_t)SHORTEST_HOLD << random_below(HOLD_DOUBLINGS) : 0;
	reconsider(stream);
}

void fk_schedule_followers(const fk_op *finished) {
	fk_stream *stream = finished->stream;
	fk_agenda *followers = &stream->followers, *callers = &stream->object.context->callers;
	while (followers->count && followers->at[0].key <= (int64_t)finished->number) reconsider(fk_agenda_take(followers, 0));
	// One is enough: when it has run, it lets the next go.
	if (finished->calls_user && callers->count) reconsider(fk_agenda_take(callers, 0));
}

void fk_schedule_hurry(void) {
	while (timed.count) reconsider(fk_agenda_take(&timed, 0));
}

size_t fk_schedule_timed(void) { return timed.count; }

static int64_t later(int64_t time, int64_t nanoseconds) { return nanoseconds < FK_NEVER - time ? time + nanoseconds : FK_NEVER; }

// place starts a slow op's clock once nothing else holds it back.
static void place(fk_stream *stream, bool hurry) {
	fk_op *op = stream->head;
	for (; op->after.count; op->after.count--) {
		fk_mark mark = op->after.at[op->after.count - 1];
		if (fk_reached(mark)) continue;
		fk_agenda_add(&mark.stream->followers, (int64_t)mark.number, stream);
		return;
	}
	int64_t delay = later(op->held, op->nanoseconds > 0 ? op->nanoseconds : 0);
	if (delay && !hurry && !stream->object.context->fault) {
		int64_t now = fk_now();
		if (!op->due) op->due = later(now, delay);
		if (op->due > now) {
			fk_agenda_add(&timed, op->due, stream);
			return;
		}
	}
	fk_agenda_add(&runnable, fk_config.seed ? 0 : -(int64_t)op->number, stream);
}

fk_op *fk_schedule_next(bool hurry, int64_t *wake) {
	int64_t now = timed.count ? fk_now() : 0;
	while (timed.count && timed.at[0].key <= now) reconsider(fk_agenda_take(&timed, 0));
	for (size_t i = 0; i < changed.count; i++) place(changed.at[i], hurry);
	changed.count = 0;
	while (runnable.count) {
		fk_stream *stream = fk_agenda_take(&runnable, fk_config.seed ? random_below(runnable.count) : 0);
		fk_context *context = stream->object.context;
		if (!stream->head->calls_user || !context->in_callback) return stream->head;
		fk_agenda_add(&context->callers, -(int64_t)stream->head->number, stream);
	}
	if (timed.count) *wake = timed.at[0].key;
	return NULL;
}
