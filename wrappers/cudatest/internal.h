// What the fake driver's files share.
//
// One lock guards everything. It is held throughout a driver call and while an op runs, and is let
// go only inside the functions of waits.c and stalls.c, and around calls into the user's code.
// Objects stay in memory until the fake stops, so a pointer to one is always safe to follow; after
// a wait, check `live`.
//
// To add a family of functions (pools, arrays, graphs), write one C file:
//
//  1. Start it with the same build line as the others.
//  2. Write each function static, under its exact symbol, with FK_ENTER as its first statement.
//     That locks until it returns, counts the call, and delivers injected failures.
//  3. End the file with `const fk_part fk_pool_part = {FK_SYMBOLS(...), .reset = ...};` and add
//     `pool` to FK_PARTS below.
//  4. For a new kind of handle, start its struct with fk_object and define an fk_kind. fk_new,
//     fk_find and fk_retire then give unique handles, misuse reports, leak reports, and release
//     when the context ends.
//  5. For memory that copies and launches should accept, call fk_region_allocate or fk_region_adopt.
//  6. For queued work, find the stream with FK_QUEUE, start a struct with fk_op, make it with
//     fk_op_new, name its memory with fk_op_use, and call fk_enqueue, or fk_submit if it takes room
//     in the stream. A capture keeps the op, and each launch of its graph queues a copy.
//  7. Put new constants in abi_pool.h, where a test checks them against real toolkits.
#ifndef FK_INTERNAL_H
#define FK_INTERNAL_H

#include <stdlib.h>
#include <string.h>

#include "abi.h"
#include "control.h"

#define FK_PARTS(X)                                                                               \
	X(driver) X(device) X(context) X(stream) X(event) X(memory) X(pointer) X(copy) X(fill)        \
	X(module) X(library) X(function) X(occupancy) X(launch) X(pool) X(virtual) X(ipc) X(array)    \
	X(pitched) X(advice) X(graph) X(graph_nodes) X(graph_exec) X(capture) X(control)

#define FK_COUNT(array) (sizeof(array) / sizeof(array)[0])

#define FK_TRY(call)                                                                              \
	do {                                                                                          \
		fk_result fk_failed = (call);                                                             \
		if (fk_failed) return fk_failed;                                                          \
	} while (0)

#define FK_REQUIRE(condition) FK_TRY((condition) ? 0 : FK_ERROR_INVALID_VALUE)

// FK_LIST is a growing array, empty when zero.
#define FK_LIST(type) struct { type *at; size_t count; }
#define FK_APPEND(list, ...)                                                                      \
	do {                                                                                          \
		(list).at = fk_grow((list).at, (list).count, sizeof *(list).at);                          \
		(list).at[(list).count] = (__VA_ARGS__);                                                  \
		(list).count++;                                                                           \
	} while (0)
#define FK_CLEAR(list) (free((list).at), (list).at = NULL, (list).count = 0)

#ifdef __MINGW32__
#define FK_PRINTF(n) __attribute__((format(gnu_printf, n, n + 1)))
#else
#define FK_PRINTF(n) __attribute__((format(printf, n, n + 1)))
#endif

typedef struct fk_context fk_context;
typedef struct fk_stream fk_stream;
typedef struct fk_op fk_op;
typedef struct fk_region fk_region;
typedef struct fk_capture fk_capture;
typedef FK_LIST(struct fk_node *) fk_nodes;

// fk_scramble maps numbers one to one, and neighbours far apart.
static inline uint64_t fk_scramble(uint64_t n) {
	for (int round = 0; round < 3; round++) n = (n ^ n >> 31) * 0x9e3779b97f4a7c15u;
	return n ^ n >> 31;
}

// agenda.c

typedef struct {
	int64_t key;
	fk_stream *stream;
} fk_agenda_entry;

typedef FK_LIST(fk_agenda_entry) fk_agenda; // the least key is at 0

void fk_agenda_add(fk_agenda *agenda, int64_t key, fk_stream *stream);
fk_stream *fk_agenda_take(fk_agenda *agenda, size_t index); // 0, unless all keys are equal

// heap.c: the fake's own bookkeeping aborts when the host is out of memory.

void *fk_zeroed(size_t size);
void *fk_grow(void *items, size_t count, size_t item_size);
char *fk_text(const char *text, size_t length);

// pages.c: addresses are never handed out twice in a process.

size_t fk_pages_span(size_t size); // whole pages, with at least one spare byte
void *fk_pages_take(size_t span);  // NULL when the host refuses
void fk_pages_drop(void *base, size_t span);
bool fk_pages_ours(fk_address address); // in use now or at any earlier time

// symbols.c

typedef struct {
	const char *name;
	void (*address)(void);
	int since; // the first driver version that has it; 0 for any
	uint64_t calls;
} fk_symbol;

typedef struct {
	fk_symbol *symbols;  // ends with a zero entry
	void (*reset)(void); // optional: puts the file's state as a new fake needs it
} fk_part;

#define FK_SINCE(version, function) {#function, (void (*)(void))function, version, 0}
#define FK_ALWAYS(function) FK_SINCE(0, function)
#define FK_SYMBOLS(...) .symbols = (fk_symbol[]){__VA_ARGS__, {0}}

fk_symbol *fk_symbol_named(const char *name);
void fk_parts_reset(void);
fk_result fk_count_call(fk_symbol *symbol, bool numbered); // returns the injected failure, if any

// driver.c

typedef enum {
	FK_NEEDS_NOTHING, // not numbered, and allowed in a host callback
	FK_NEEDS_DRIVER,  // works before cuInit
	FK_NEEDS_THREAD,  // only reads or changes the thread's context stack; not numbered
	FK_NEEDS_INIT,
	FK_NEEDS_CONTEXT, // a live current context with no fault
} fk_needs;

#define FK_ENTER(needs)                                                                           \
	static fk_symbol *fk_self;                                                                    \
	__attribute__((cleanup(fk_leave))) fk_result fk_entry = fk_enter(&fk_self, __func__, needs);  \
	if (fk_entry) return fk_entry

// FK_ENTER_ON is for the calls that, from 13.0, take their context from an explicit stream.
#define FK_ENTER_ON(stream)                                                                       \
	FK_ENTER(FK_NEEDS_INIT);                                                                      \
	FK_TRY(fk_bind_stream(stream))

typedef struct {
	uint64_t generation, id;
	const char *symbol; // the call in progress, or the one that queued the running op
	bool in_callback;
	bool stalled;       // the call in progress is among the stalls
	fk_context *bound;  // by the stream of the call in progress
	int depth;
	fk_context *stack[64];
} fk_thread;

extern fk_options fk_config;

fk_result fk_enter(fk_symbol **self, const char *name, fk_needs needs);
void fk_leave(fk_result *unused);
fk_thread *fk_this_thread(void);
void fk_lock(void);
void fk_unlock(void);

// objects.c

typedef struct fk_object fk_object;

typedef struct {
	const char *name;
	void (*retire)(fk_object *);  // optional: runs once, when the object dies
	void (*dispose)(fk_object *); // optional: frees its fields, when the fake stops
} fk_kind;

struct fk_object {
	const fk_kind *kind;
	fk_handle handle;
	fk_context *context; // it dies with this context; NULL if it has none
	int device;          // -1 if it has none
	const char *symbol;  // the call that made it
	fk_address base;     // for memory: what a leak report shows instead of the handle
	size_t size;
	bool live;
	bool owed; // the caller must release it; clear this for objects that their parent owns
};

void *fk_new(const fk_kind *kind, size_t size, fk_context *context);
void *fk_peek(const fk_kind *kind, fk_handle handle); // NULL, silently, unless live and of that kind
void *fk_find(const fk_kind *kind, fk_handle handle); // as fk_peek, but reports a violation
fk_result fk_check_current(const fk_object *object);  // its context must be the current one
void fk_retire(fk_object *object);
void fk_retire_children(fk_context *context, bool forgive);
void fk_objects_dispose(void);

// FK_FIND declares `type *name` for a handle. FK_OWN also needs its context to be current.
#define FK_FIND(type, name, kind, handle)                                                         \
	type *name = fk_find(&(kind), handle);                                                        \
	if (!name) return FK_ERROR_INVALID_HANDLE
#define FK_OWN(type, name, kind, handle)                                                          \
	FK_FIND(type, name, kind, handle);                                                            \
	FK_TRY(fk_check_current(&name->object))

// violations.c

// fk_violate records a misuse by the current call, and returns `result`.
fk_result fk_violate(fk_result result, const char *format, ...) FK_PRINTF(2);
void fk_violations_reset(void);

// device.c

typedef struct {
	int attributes[256];
	size_t used;
	bool faulted; // one of its contexts has faulted
	fk_context *primary;
	unsigned primary_flags;
	FK_LIST(fk_object *) primary_references;
} fk_device;

extern fk_device fk_devices[FK_MAX_DEVICES];

fk_result fk_check_device(int device);
int fk_device_arch(int device); // 90 for sm_90
#define FK_ATTRIBUTE(device, name) (fk_devices[device].attributes[FK_DEVICE_ATTRIBUTE_##name])

// context.c

enum { FK_LEAST_PRIORITY = 0, FK_GREATEST_PRIORITY = -5 };

struct fk_context {
	fk_object object;
	unsigned flags;
	fk_result fault; // sticky
	bool primary, in_callback;
	int cache_config;
	size_t limits[FK_LIMIT_PERSISTING_L2_CACHE_SIZE + 1];
	fk_stream *legacy;
	FK_LIST(fk_stream *) per_thread;
	FK_LIST(fk_context *) peers;

	fk_op *oldest, *newest;           // of its unfinished ops
	FK_LIST(fk_stream *) unjoined;    // the blocking streams that got work after the legacy one last did
	FK_LIST(fk_stream *) withholding; // the streams that may have withheld memory
	fk_agenda callers;                // the streams whose callback waits for the one that runs
	size_t stallers;
	uint64_t unflushed; // launches that have printed
};

extern const fk_kind fk_context_kind;

fk_context *fk_current(void);
fk_result fk_check_context(void); // the thread must have a live current context
bool fk_has_peer(const fk_context *context, const fk_context *peer);

// stream.c

struct fk_stream {
	fk_object object;
	unsigned flags;
	int priority;
	uint64_t thread; // for a per-thread default stream
	fk_op *head, *tail;
	size_t load, stallers;
	fk_agenda followers;        // the streams that wait for one of its ops, by that op's number
	bool unjoined, withholding; // it is in its context's list of that name
	fk_region *first_withheld, *last_withheld;
	void *settings;      // its attributes, once they have been used
	fk_capture *capture; // NULL unless its work goes into a graph
	fk_nodes frontier;   // what its next captured op will depend on
};

fk_stream *fk_default_stream(fk_context *context);
// fk_stream_of resolves a handle, special ones included, within the current context.
fk_result fk_stream_of(fk_stream **stream, fk_handle handle);

fk_result fk_bind_stream(fk_handle handle);

fk_op *fk_host_op(void (*function)(void *), void *data);

#define FK_STREAM(name, handle)                                                                   \
	fk_stream *name;                                                                              \
	FK_TRY(fk_stream_of(&name, handle))

// FK_QUEUE is for the calls that queue work or ask about it. It may wait, so it precedes other lookups.
#define FK_QUEUE(name, handle)                                                                    \
	FK_STREAM(name, handle);                                                                      \
	FK_TRY(fk_admit(name->object.context, name))

// regions.c

typedef enum { FK_ON_DEVICE, FK_IN_POOL, FK_MANAGED, FK_PINNED, FK_REGISTERED } fk_place;

struct fk_region {
	fk_object object;
	fk_place place;
	unsigned flags;
	size_t span;
	size_t users;   // queued ops that refer to it
	bool adopted;   // the bytes belong to someone else
	bool in_module; // a global variable, which the caller may not free
	bool pending;   // a stream has yet to reach its allocation
	bool deferred;  // a queued op, not its retirement, will call fk_region_release
	bool released;  // ops that still refer to it are skipped
	size_t mapping; // for mapped memory, its index in virtual.c

	fk_region *lower, *higher; // region_index.c's
	fk_region *next_withheld;
	uint64_t freed_at; // the number of the op that freed it, if it is withheld
};

// Memory with no context (FK_IN_POOL, a library's managed variable) outlives every context.
fk_result fk_region_allocate(fk_region **region, fk_place place, size_t size, fk_context *context, int device);
fk_region *fk_region_adopt(fk_place place, fk_address base, size_t size, fk_context *context, int device);
void fk_region_release(fk_region *region);
fk_region *fk_region_at(fk_address address);   // the live region that holds it, or NULL
fk_region *fk_region_near(fk_address address); // the same, counting the padding after its end
bool fk_region_overlaps(fk_address base, size_t size);
// fk_region_span checks a range. Pageable memory, where allowed, gives a NULL region.
fk_result fk_region_span(fk_region **region, fk_address address, size_t size, bool pageable);
// fk_check_crossing is for a copy that is not a peer copy, on a stream of that device.
fk_result fk_check_crossing(fk_address to, size_t to_size, fk_address from, size_t from_size, int device);
bool fk_on_host(const fk_region *region); // pageable (NULL), pinned or registered

// region_index.c

void fk_index_add(fk_region *region);
void fk_index_remove(fk_region *region);
fk_region *fk_index_floor(fk_address address); // the last that starts at or before it, or NULL

// queue.c

#define FK_NEVER INT64_MAX

// A mark is a point in a stream. The zero mark has always been reached.
typedef struct {
	fk_stream *stream;
	uint64_t number;
} fk_mark;

struct fk_op {
	void (*run)(fk_op *); // may be NULL
	void (*queued)(fk_op *); // optional: runs when it enters a stream, so on each launch of a graph
	int64_t nanoseconds;  // how long it takes before it runs
	bool always;          // runs even after a fault
	bool calls_user;      // runs unlocked, one at a time in its context, and may not call the driver
	bool blocks_launch;   // the launch of a graph that has it returns only when it has run
	bool bookkeeping;     // it takes a GPU no time, so a wait for it alone is no stall
	bool again;           // set by `run`, to stay first in its stream and run once more

	// The queue's own.
	size_t size, load;
	const char *symbol;
	fk_stream *stream;
	fk_result status; // the context's fault when the op started
	uint64_t number;
	int64_t held, due;
	bool clear_of_work; // it is known to be bookkeeping that waits for no other stream's work
	FK_LIST(fk_mark) after;
	FK_LIST(fk_region *) uses;
	fk_op *next;          // in its stream
	fk_op *older, *newer; // in its context
};

void *fk_op_new(size_t size, void (*run)(fk_op *));
void fk_op_use(fk_op *op, fk_region *region); // NULL is ignored
fk_op *fk_op_copy(const fk_op *op);     // of one that is in no stream
void fk_op_free(fk_op *op);             // the same; NULL is ignored
fk_mark fk_enqueue(fk_stream *stream, fk_op *op); // the queue frees the op
uint64_t fk_last_number(void);
int64_t fk_now(void); // monotonic nanoseconds
void fk_queue_start(void);
bool fk_queue_stop(int64_t deadline);
bool fk_sleep_until(int64_t deadline); // unlocks until something changes; false after the deadline
void fk_wake_sleepers(void);

// schedule.c

void fk_schedule_reset(void);
void fk_schedule(fk_stream *stream);               // it has a new first op
void fk_schedule_followers(const fk_op *finished); // lets go of what waited for it
void fk_schedule_hurry(void);                      // after a fault, or once no op takes time any more
size_t fk_schedule_timed(void);                    // how many ops are taking time
// fk_schedule_next hands out an op to run. If there is none, it sets *wake to when one is due.
fk_op *fk_schedule_next(bool hurry, int64_t *wake);

// waits.c

void fk_waits_reset(void);
bool fk_reached(fk_mark mark);
fk_mark fk_end_of(fk_stream *stream);
bool fk_stream_idle(fk_stream *stream);
// The waits cover what was queued before they began, and return the context's fault.
fk_result fk_wait_mark(fk_mark mark);
fk_result fk_wait_stream(fk_stream *stream);
fk_result fk_wait_context(fk_context *context);
fk_result fk_synchronize_mark(fk_context *context, fk_mark mark);
fk_result fk_synchronize_stream(fk_stream *stream);
fk_result fk_synchronize_context(fk_context *context);
// fk_withhold counts a retired region against its device until a synchronize covers the mark.
void fk_withhold(fk_region *region, fk_mark freed);
void fk_give_back(fk_context *context, uint64_t number); // what the ops up to that one freed

// stalls.c

enum { FK_SLOT = 4000 }; // the load of one launch, in staged bytes

void fk_stalls_reset(void);
fk_result fk_stall_caller(fk_context *context);  // waits for the context's work
fk_result fk_stall_context(fk_context *context); // the same, and holds up its other calls
fk_result fk_admit(fk_context *context, const fk_stream *stream); // waits while either is held up; NULL for no stream
fk_mark fk_submit(fk_stream *stream, fk_op *op, size_t load);     // enqueues, and waits if that overfills the stream

// event.c

typedef struct {
	fk_object object;
	unsigned flags;
	fk_mark mark; // of the latest record
	int64_t time;
	fk_capture *capture; // if the latest record was part of one
	fk_nodes frontier;
} fk_event;

extern const fk_kind fk_event_kind;

fk_op *fk_record_op(fk_event *event);
fk_op *fk_await_op(fk_event *event);

// capture.c

void fk_capture_op(fk_stream *stream, fk_op *op);
// fk_check_uncaptured is for calls that a capture does not allow. They spoil it.
fk_result fk_check_uncaptured(fk_capture *capture);
fk_result fk_check_pageable(fk_stream *stream); // the same, for a copy of pageable memory
fk_result fk_capture_record(fk_stream *stream, fk_event *event);
fk_result fk_capture_await(fk_stream *stream, fk_event *event);

#endif
