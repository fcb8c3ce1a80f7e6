//go:build linux || windows

// The record of misuses.
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

// A misuse in a loop should not bury the test's output.
enum { MOST_KEPT = 100 };

static FK_LIST(fk_violation) violations;

fk_result fk_violate(fk_result result, const char *format, ...) {
	if (violations.count == MOST_KEPT) return result;
	fk_violation violation = {.symbol = fk_this_thread()->symbol};
	va_list args;
	va_start(args, format);
	vsnprintf(violation.problem, sizeof violation.problem, format, args);
	va_end(args);
	FK_APPEND(violations, violation);
	return result;
}

void fk_violations_reset(void) { FK_CLEAR(violations); }

fk_violation *fk_violations(bool take, size_t *count) {
	fk_lock();
	*count = violations.count;
	fk_violation *copy = fk_zeroed(*count * sizeof *copy);
	for (size_t i = 0; i < *count; i++) copy[i] = violations.at[i];
	if (take) fk_violations_reset();
	fk_unlock();
	return copy;
}
