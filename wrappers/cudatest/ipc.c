//go:build linux || windows

// Sharing allocations, pools and events with the fake of another process of the same user. Exporting
// moves an allocation's bytes into a file, which the importer opens through /proc. An imported event
// is a new one: it orders nothing between the processes. Windows has none of this.
#include "pool.h"

#ifdef _WIN32
void fk_forget_export(const fk_region *region) { (void)region; }

const fk_part fk_ipc_part = {.symbols = (fk_symbol[]){{0}}};
#else
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef enum { MEMORY = 0x1bc0, EVENT, POOL, POOL_MEMORY } subject;

// Each kind of exported handle. Its members are integers, so it is passed as 64 bytes are.
typedef struct {
	uint64_t subject, process, file, size, device, pool, spare[2];
} ticket;

typedef struct {
	fk_region *region;
	int file;
} export;

static FK_LIST(export) exports;

void fk_forget_export(const fk_region *region) {
	for (export *e = exports.at; e < exports.at + exports.count; e++) {
		if (e->region != region) continue;
		close(e->file);
		*e = exports.at[--exports.count];
		return;
	}
}

static int file_of(fk_region *region) {
	for (size_t i = 0; i < exports.count; i++) {
		if (exports.at[i].region == region) return exports.at[i].file;
	}
	void *base = (void *)(uintptr_t)region->object.base;
	int file = fk_file_new(region->span);
	if (file < 0) return -1;
	if (pwrite(file, base, region->span, 0) != (ssize_t)region->span || !fk_file_map(file, base, region->span)) {
		close(file);
		return -1;
	}
	FK_APPEND(exports, (export){region, file});
	return file;
}

static fk_result export_region(ticket *out, subject what, fk_region *region, uint64_t pool) {
	int file = file_of(region);
	if (file < 0) return FK_ERROR_OPERATING_SYSTEM;
	*out = (ticket){what, (uint64_t)getpid(), (uint64_t)file, region->object.size, (uint64_t)region->object.device, pool, {0}};
	return 0;
}

static void retire_import(fk_object *object) {
	fk_region_retire(object);
	fk_pages_drop((void *)(uintptr_t)object->base, fk_pages_span(object->size));
}

static const fk_kind opened_kind = {.name = "imported memory", .retire = retire_import};
static const fk_kind pool_import_kind = {.name = "imported pool memory", .retire = retire_import};

static fk_result check_ticket(const ticket *t, subject what) {
	FK_REQUIRE(t && t->subject == what && t->device < (uint64_t)fk_config.devices);
	return t->process == (uint64_t)getpid() ? FK_ERROR_INVALID_CONTEXT : 0;
}

static fk_result import_region(fk_address *address, const ticket *t, const fk_kind *kind) {
	char path[64];
	snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)t->process, (int)t->file);
	int file = open(path, O_RDWR | O_CLOEXEC);
	if (file < 0) return FK_ERROR_INVALID_HANDLE;
	size_t span = fk_pages_span(t->size);
	void *base = lseek(file, 0, SEEK_END) == (off_t)span ? fk_pages_reserve(span, 0) : NULL;
	bool mapped = base && fk_file_map(file, base, span);
	close(file);
	if (!mapped) return FK_ERROR_INVALID_HANDLE;
	*address = fk_region_map(kind, (uintptr_t)base, t->size, (int)t->device)->object.base;
	return 0;
}

static fk_result cuIpcGetMemHandle(ticket *out, fk_address address) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at(address);
	FK_REQUIRE(out && region && region->place == FK_ON_DEVICE && !region->adopted && !region->in_module);
	return export_region(out, MEMORY, region, 0);
}

static fk_result cuIpcOpenMemHandle_v2(fk_address *address, ticket t, unsigned flags) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(address && flags == FK_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
	FK_TRY(check_ticket(&t, MEMORY));
	return import_region(address, &t, &opened_kind);
}

static fk_result cuIpcCloseMemHandle(fk_address address) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	fk_region *region = fk_region_at(address);
	if (!region || region->object.kind != &opened_kind || region->object.base != address) {
		return fk_violate(FK_ERROR_INVALID_VALUE, "no imported memory starts at 0x%llx", (unsigned long long)address);
	}
	region->deferred = true;
	fk_retire(&region->object);
	fk_result fault = fk_stall_context(fk_current());
	fk_region_release(region);
	return fault;
}

static fk_result cuIpcGetEventHandle(ticket *out, fk_handle handle) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_OWN(fk_event, event, fk_event_kind, handle);
	FK_REQUIRE(out);
	if (!(event->flags & FK_EVENT_INTERPROCESS)) return FK_ERROR_INVALID_HANDLE;
	*out = (ticket){.subject = EVENT, .process = (uint64_t)getpid()};
	return 0;
}

static fk_result cuIpcOpenEventHandle(fk_handle *handle, ticket t) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	FK_REQUIRE(handle);
	FK_TRY(check_ticket(&t, EVENT));
	fk_event *event = fk_new(&fk_event_kind, sizeof *event, fk_current());
	event->flags = FK_EVENT_DISABLE_TIMING;
	*handle = event->object.handle;
	return 0;
}

static fk_result cuMemPoolExportToShareableHandle(int *file, fk_handle handle, int type, uint64_t flags) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	FK_REQUIRE(file && !flags && type == FK_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && pool->shareable);
	pool->identity = handle;
	ticket t = {.subject = POOL, .process = (uint64_t)getpid(), .device = (uint64_t)pool->object.device, .pool = handle};
	if ((*file = fk_file_new(0)) < 0) return FK_ERROR_OPERATING_SYSTEM;
	if (pwrite(*file, &t, sizeof t, 0) == sizeof t) return 0;
	close(*file);
	return FK_ERROR_OPERATING_SYSTEM;
}

static fk_result cuMemPoolImportFromShareableHandle(fk_handle *handle, void *shared, int type, uint64_t flags) {
	FK_ENTER(FK_NEEDS_INIT);
	ticket t;
	FK_REQUIRE(handle && !flags && type == FK_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
	FK_REQUIRE(pread((int)(intptr_t)shared, &t, sizeof t, 0) == sizeof t);
	FK_TRY(check_ticket(&t, POOL));
	fk_pool *pool = fk_pool_new((int)t.device);
	pool->imported = true;
	pool->identity = t.pool;
	*handle = pool->object.handle;
	return 0;
}

static fk_result cuMemPoolExportPointer(ticket *out, fk_address address) {
	FK_ENTER(FK_NEEDS_INIT);
	fk_region *region = fk_region_at(address);
	fk_pool *pool = fk_pool_of(region);
	FK_REQUIRE(out && pool && pool->shareable && pool->identity);
	return export_region(out, POOL_MEMORY, region, pool->identity);
}

static fk_result cuMemPoolImportPointer(fk_address *address, fk_handle handle, const ticket *t) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_FIND(fk_pool, pool, fk_pool_kind, handle);
	FK_TRY(check_ticket(t, POOL_MEMORY));
	FK_REQUIRE(address && pool->imported && pool->identity == t->pool);
	FK_TRY(import_region(address, t, &pool_import_kind));
	fk_region_at(*address)->flags = pool->number;
	return 0;
}

const fk_part fk_ipc_part = {FK_SYMBOLS(
	FK_ALWAYS(cuIpcGetMemHandle),
	FK_ALWAYS(cuIpcOpenMemHandle_v2),
	FK_ALWAYS(cuIpcCloseMemHandle),
	FK_ALWAYS(cuIpcGetEventHandle),
	FK_ALWAYS(cuIpcOpenEventHandle),
	FK_ALWAYS(cuMemPoolExportToShareableHandle),
	FK_ALWAYS(cuMemPoolImportFromShareableHandle),
	FK_ALWAYS(cuMemPoolExportPointer),
	FK_ALWAYS(cuMemPoolImportPointer)
)};
#endif
