//go:build linux || windows

// Backing for the memory that the fake hands out. Freed addresses stay reserved and inaccessible
// for the life of the process, so a stale pointer is never mistaken for a new allocation.
#include "pool.h"

#ifdef _WIN32
#include <windows.h>

static size_t page_size(void) { return 4096; }
static char *reserve(size_t size) { return VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS); }
bool fk_pages_commit(void *base, size_t size) { return VirtualAlloc(base, size, MEM_COMMIT, PAGE_READWRITE) != NULL; }
void fk_pages_drop(void *base, size_t span) { VirtualFree(base, span, MEM_DECOMMIT); }
int fk_file_new(size_t size) { return (void)size, -1; }
bool fk_file_map(int file, void *base, size_t span) { return (void)file, (void)base, (void)span, false; }
#else
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNBACKED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static char *reserve(size_t size) {
	void *base = mmap(NULL, size, PROT_NONE, UNBACKED, -1, 0);
	return base == MAP_FAILED ? NULL : base;
}

bool fk_pages_commit(void *base, size_t size) { return mprotect(base, size, PROT_READ | PROT_WRITE) == 0; }
void fk_pages_drop(void *base, size_t span) { mmap(base, span, PROT_NONE, UNBACKED | MAP_FIXED, -1, 0); }

int fk_file_new(size_t size) {
	enum { CLOSE_ON_EXEC = 1 };
	int file = (int)syscall(SYS_memfd_create, "cudatest", CLOSE_ON_EXEC);
	if (file < 0 || ftruncate(file, (off_t)size) == 0) return file;
	close(file);
	return -1;
}

bool fk_file_map(int file, void *base, size_t span) {
	return mmap(base, span, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
}
#endif

enum { ARENA_SIZE = 1 << 30 };

typedef struct {
	char *base;
	size_t size, used;
} arena;

static FK_LIST(arena) arenas;

size_t fk_pages_span(size_t size) { return (size / page_size() + 1) * page_size(); }

void *fk_pages_reserve(size_t span, size_t alignment) {
	if (span > SIZE_MAX / 4 || alignment > SIZE_MAX / 4) return NULL;
	if (alignment) span += alignment;
	arena *last = arenas.count ? &arenas.at[arenas.count - 1] : NULL;
	if (!last || last->size - last->used < span) {
		arena fresh = {.size = span > ARENA_SIZE ? span : ARENA_SIZE};
		if (!(fresh.base = reserve(fresh.size))) return NULL;
		FK_APPEND(arenas, fresh);
		last = &arenas.at[arenas.count - 1];
	}
	char *base = last->base + last->used;
	last->used += span;
	return alignment ? base + (-(uintptr_t)base & (alignment - 1)) : base;
}

void *fk_pages_take(size_t span) {
	void *base = fk_pages_reserve(span, 0);
	return base && fk_pages_commit(base, span) ? base : NULL;
}

bool fk_pages_ours(fk_address address) {
	for (size_t i = 0; i < arenas.count; i++) {
		if (address - (uintptr_t)arenas.at[i].base < arenas.at[i].size) return true;
	}
	return false;
}
