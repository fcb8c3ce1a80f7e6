//go:build linux || windows

// Profiler control. With no profiler the driver only asks for a context.
#include "internal.h"

static fk_result cuProfilerStart(void) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return 0;
}

static fk_result cuProfilerStop(void) {
	FK_ENTER(FK_NEEDS_CONTEXT);
	return 0;
}

const fk_part fk_profiler_part = {FK_SYMBOLS(FK_ALWAYS(cuProfilerStart), FK_ALWAYS(cuProfilerStop))};
