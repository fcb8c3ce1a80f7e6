//go:build linux || windows

// The exported symbols, their call counts, and the failures injected into them.
#include "internal.h"

#define DECLARE(name) extern const fk_part fk_##name##_part;
#define ADDRESS(name) &fk_##name##_part,
FK_PARTS(DECLARE)
static const fk_part *const parts[] = {FK_PARTS(ADDRESS)};

#define EACH_SYMBOL(symbol)                                                                       \
	for (size_t part = 0; part < FK_COUNT(parts); part++)                                         \
		for (fk_symbol *symbol = parts[part]->symbols; symbol->name; symbol++)

typedef struct {
	char *name;         // NULL for any numbered call
	uint64_t countdown; // 0 once fired or cancelled
	fk_result result;
	const char *fired;
} failure;

static FK_LIST(failure) failures;
static uint64_t numbered_calls;

static bool answers_to(const fk_symbol *symbol, const char *name) {
	size_t n = strlen(name);
	return strncmp(symbol->name, name, n) == 0 && (symbol->name[n] == 0 || symbol->name[n] == '_');
}

fk_symbol *fk_symbol_named(const char *name) {
	EACH_SYMBOL(symbol) {
		if (strcmp(symbol->name, name) == 0) return symbol;
	}
	return NULL;
}

uintptr_t fk_lookup(const char *name) {
	fk_lock();
	fk_symbol *symbol = fk_symbol_named(name);
	uintptr_t address = symbol && symbol->since <= fk_config.version ? (uintptr_t)symbol->address : 0;
	fk_unlock();
	return address;
}

void fk_parts_reset(void) {
	for (size_t i = 0; i < FK_COUNT(parts); i++) {
		if (parts[i]->reset) parts[i]->reset();
	}
	EACH_SYMBOL(symbol) symbol->calls = 0;
	for (size_t i = 0; i < failures.count; i++) free(failures.at[i].name);
	FK_CLEAR(failures);
	numbered_calls = 0;
}

fk_result fk_count_call(fk_symbol *symbol, bool numbered) {
	symbol->calls++;
	numbered_calls += numbered;
	fk_result result = 0;
	for (size_t i = 0; i < failures.count; i++) {
		failure *f = &failures.at[i];
		if (!f->countdown || !(f->name ? answers_to(symbol, f->name) : numbered)) continue;
		if (f->countdown == 1 && result) continue; // one failure a call: this one takes the next
		if (--f->countdown == 0) {
			f->fired = symbol->name;
			result = f->result;
		}
	}
	return result;
}

static int64_t calls(const char *name) {
	if (!name) return (int64_t)numbered_calls;
	int64_t total = -1;
	EACH_SYMBOL(symbol) {
		if (answers_to(symbol, name)) total = (total < 0 ? 0 : total) + (int64_t)symbol->calls;
	}
	return total;
}

int64_t fk_calls(const char *name) {
	fk_lock();
	int64_t total = calls(name);
	fk_unlock();
	return total;
}

int64_t fk_fail(const char *name, uint64_t nth, int result) {
	fk_lock();
	int64_t index = -1;
	if (calls(name) >= 0) {
		index = (int64_t)failures.count;
		FK_APPEND(failures, (failure){name ? fk_text(name, strlen(name)) : NULL, nth, result, NULL});
	}
	fk_unlock();
	return index;
}

const char *fk_failure_fired(int64_t index) {
	fk_lock();
	const char *symbol = failures.at[index].fired;
	fk_unlock();
	return symbol;
}

void fk_failure_cancel(int64_t index) {
	fk_lock();
	failures.at[index].countdown = 0;
	fk_unlock();
}
