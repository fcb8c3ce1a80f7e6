//go:build linux || windows

// Backing for the memory that the fake hands out. Freed addresses stay reserved and inaccessible
// for the life of the process, so a stale pointer is never mistaken for a new allocation.
#include "internal.h"

#ifdef _WIN32
#include <windows.h>

static size_t page_size(void) { return 4096; }
static char *reserve(size_t size) { return VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS); }
static bool commit(void *base, size_t size) { return VirtualAlloc(base, size, MEM_COMMIT, PAGE_READWRITE) != NULL; }
void fk_pages_drop(void *base, size_t span) { VirtualFree(base, span, MEM_DECOMMIT); }
#else
#include <sys/mman.h>
#include <unistd.h>

enum { UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static char *reserve(size_t size) {
	void *base = mmap(NULL, size, PROT_NONE, UNBACKED, -1, 0);
	return base == MAP_FAILED ? NULL : base;
}

static bool commit(void *base, size_t size) { return mprotect(base, size, PROT_READ | PROT_WRITE) == 0; }
void fk_pages_drop(void *base, size_t span) { mmap(base, span, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0); }
#endif

enum { ARENA_SIZE = 1 << 30 };

typedef struct {
	char *base;
	size_t size, used;
} arena;

static FK_LIST(arena) arenas;

size_t fk_pages_span(size_t size) { return (size / page_size() + 1) * page_size(); }

void *fk_pages_take(size_t span) {
	arena *last = arenas.count ? &arenas.at[arenas.count - 1] : NULL;
	if (!last || last->size - last->used < span) {
		arena fresh = {.size = span > ARENA_SIZE ? span : ARENA_SIZE};
		if (!(fresh.base = reserve(fresh.size))) return NULL;
		FK_APPEND(arenas, fresh);
		last = &arenas.at[arenas.count - 1];
	}
	char *base = last->base + last->used;
	if (!commit(base, span)) return NULL;
	last->used += span;
	return base;
}

bool fk_pages_ours(fk_address address) {
	for (size_t i = 0; i < arenas.count; i++) {
		if (address - (uintptr_t)arenas.at[i].base < arenas.at[i].size) return true;
	}
	return false;
}
