//go:build linux || windows

// Handles and leaks. A handle is a serial number that keeps rising from one fake to the next.
#include "internal.h"

// Far from the small integers that name default streams, and aligned as a pointer would be.
enum { FIRST_HANDLE = 0x100000, HANDLE_STEP = 16 };

static FK_LIST(fk_object *) objects;
static fk_handle first = FIRST_HANDLE; // of this fake

void *fk_new(const fk_kind *kind, size_t size, fk_context *context) {
	fk_object *object = fk_zeroed(size);
	*object = (fk_object){
		.kind = kind,
		.handle = first + objects.count * HANDLE_STEP,
		.context = context,
		.device = context ? context->object.device : -1,
		.symbol = fk_this_thread()->symbol,
		.live = true,
		.owed = true,
	};
	FK_APPEND(objects, object);
	return object;
}

static size_t index_of(fk_handle handle) { return (handle - first) / HANDLE_STEP; }

static fk_object *object_of(fk_handle handle) {
	bool ours = handle >= first && handle % HANDLE_STEP == 0 && index_of(handle) < objects.count;
	return ours ? objects.at[index_of(handle)] : NULL;
}

void *fk_peek(const fk_kind *kind, fk_handle handle) {
	fk_object *object = object_of(handle);
	return object && object->kind == kind && object->live ? object : NULL;
}

void *fk_find(const fk_kind *kind, fk_handle handle) {
	fk_object *object = object_of(handle);
	unsigned long long shown = handle;
	if (!object && handle >= FIRST_HANDLE && handle < first) {
		fk_violate(0, "%s 0x%llx belongs to an earlier fake", kind->name, shown);
	} else if (!object) {
		fk_violate(0, "%s 0x%llx was never created", kind->name, shown);
	} else if (object->kind != kind) {
		fk_violate(0, "%s 0x%llx is used as another kind of handle (%s)", object->kind->name, shown, kind->name);
	} else if (!object->live) {
		fk_violate(0, "%s 0x%llx is used after it was destroyed", kind->name, shown);
	} else {
		return object;
	}
	return NULL;
}

fk_result fk_check_current(const fk_object *object) {
	if (object->context == fk_current()) return 0;
	return fk_violate(FK_ERROR_INVALID_CONTEXT, "%s 0x%llx belongs to a context other than the current one",
		object->kind->name, (unsigned long long)object->handle);
}

void fk_retire(fk_object *object) {
	if (!object->live) return;
	object->live = object->owed = false;
	if (object->kind->retire) object->kind->retire(object);
}

// What a context takes with it stays owed: otherwise closing the context would hide every leak.
void fk_retire_children(fk_context *context, bool forgive) {
	for (size_t i = index_of(context->object.handle); i < objects.count; i++) {
		fk_object *object = objects.at[i];
		if (object->context != context) continue;
		bool owed = object->owed && !forgive;
		fk_retire(object);
		object->owed = owed;
	}
}

void fk_objects_dispose(void) {
	for (size_t i = objects.count; i-- > 0;) fk_retire(objects.at[i]);
	for (size_t i = 0; i < objects.count; i++) {
		if (objects.at[i]->kind->dispose) objects.at[i]->kind->dispose(objects.at[i]);
		free(objects.at[i]);
	}
	first += objects.count * HANDLE_STEP;
	FK_CLEAR(objects);
}

// After a fault the driver refuses to free anything, so the caller is not to blame.
static bool lost_to_fault(const fk_object *object) {
	if (object->context) return object->context->fault != 0;
	return object->base && object->device >= 0 && fk_devices[object->device].faulted;
}

fk_leak *fk_leaks(bool take, size_t *count) {
	FK_LIST(fk_leak) leaks = {0};
	fk_lock();
	for (size_t i = 0; i < objects.count; i++) {
		fk_object *o = objects.at[i];
		if (!o->owed || lost_to_fault(o)) continue;
		FK_APPEND(leaks, (fk_leak){o->kind->name, o->symbol, o->base ? o->base : o->handle, o->size, o->device});
		if (take) o->owed = false;
	}
	fk_unlock();
	*count = leaks.count;
	return leaks.at;
}
