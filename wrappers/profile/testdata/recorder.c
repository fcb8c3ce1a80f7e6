// An NVTX injection library that plays a strict profiler. It writes a line to $RECORDER_LOG for each call, with
// handles turned back into their names. With -DNO_DOMAINS it leaves the second core module's slots empty.
#define _GNU_SOURCE
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static FILE *out;

static void say(const char *format, ...) {
	va_list args;
	va_start(args, format);
	flockfile(out);
	vfprintf(out, format, args);
	fputc('\n', out);
	fflush(out);
	funlockfile(out);
	va_end(args);
}

// A domain's handle is its name. A registered string and an open range are one of these.
typedef struct { const char *domain; char *text; } owned;

static const char *name_of(nvtxDomainHandle_t d) { return d ? (const char *)d : ""; }

static owned *own(nvtxDomainHandle_t d, char *text) {
	owned *o = malloc(sizeof *o);
	*o = (owned){name_of(d), text};
	return o;
}

static char *describe(nvtxDomainHandle_t d, const nvtxEventAttributes_t *a) {
	char *text;
	size_t size;
	FILE *f = open_memstream(&text, &size);
	if (a->version != NVTX_VERSION || a->size != sizeof *a) fputs("BAD HEADER ", f);
	fprintf(f, "%s@", name_of(d));
	if (a->messageType == NVTX_MESSAGE_TYPE_ASCII) fputs(a->message.ascii, f);
	if (a->messageType == NVTX_MESSAGE_TYPE_REGISTERED) {
		const owned *o = (const owned *)a->message.registered;
		fprintf(f, strcmp(o->domain, name_of(d)) ? "WRONG DOMAIN %s" : "[%s]", o->text);
	}
	if (a->category) fprintf(f, " category=%u", a->category);
	if (a->colorType == NVTX_COLOR_ARGB) fprintf(f, " color=%08x", a->color);
	if (a->payloadType == NVTX_PAYLOAD_TYPE_INT64) fprintf(f, " int=%lld", (long long)a->payload.llValue);
	if (a->payloadType == NVTX_PAYLOAD_TYPE_UNSIGNED_INT64) fprintf(f, " uint=%llu", (unsigned long long)a->payload.ullValue);
	if (a->payloadType == NVTX_PAYLOAD_TYPE_DOUBLE) fprintf(f, " float=%g", a->payload.dValue);
	fclose(f);
	return text;
}

static __thread owned *stack[64];
static __thread int depth;

static void finish(const char *verb, nvtxDomainHandle_t d, const owned *o) {
	say(strcmp(o->domain, name_of(d)) ? "%s WRONG DOMAIN %s" : "%s %s", verb, o->text);
}

static void onDomainMarkEx(nvtxDomainHandle_t d, const nvtxEventAttributes_t *a) { say("mark %s", describe(d, a)); }

static nvtxRangeId_t onDomainRangeStartEx(nvtxDomainHandle_t d, const nvtxEventAttributes_t *a) {
	owned *o = own(d, describe(d, a));
	say("start %s", o->text);
	return (uintptr_t)o;
}

static void onDomainRangeEnd(nvtxDomainHandle_t d, nvtxRangeId_t id) { finish("end", d, (owned *)(uintptr_t)id); }

static int onDomainRangePushEx(nvtxDomainHandle_t d, const nvtxEventAttributes_t *a) {
	stack[depth] = own(d, describe(d, a));
	say("push %d %s", depth, stack[depth]->text);
	return depth++;
}

static int onDomainRangePop(nvtxDomainHandle_t d) {
	if (!depth) return say("pop NOTHING"), -1;
	finish("pop", d, stack[--depth]);
	return depth;
}

static nvtxDomainHandle_t onDomainCreateA(const char *name) {
	say("domain %s", name);
	return (nvtxDomainHandle_t)strdup(name);
}

static nvtxStringHandle_t onDomainRegisterStringA(nvtxDomainHandle_t d, const char *text) {
	say("register %s@%s", name_of(d), text);
	return (nvtxStringHandle_t)own(d, strdup(text));
}

static void onDomainNameCategoryA(nvtxDomainHandle_t d, uint32_t n, const char *name) { say("category %s@%s=%u", name_of(d), name, n); }

static void onMarkEx(const nvtxEventAttributes_t *a) { onDomainMarkEx(NULL, a); }
static nvtxRangeId_t onRangeStartEx(const nvtxEventAttributes_t *a) { return onDomainRangeStartEx(NULL, a); }
static void onRangeEnd(nvtxRangeId_t id) { onDomainRangeEnd(NULL, id); }
static int onRangePushEx(const nvtxEventAttributes_t *a) { return onDomainRangePushEx(NULL, a); }
static int onRangePop(void) { return onDomainRangePop(NULL); }
static void onNameCategoryA(uint32_t n, const char *name) { onDomainNameCategoryA(NULL, n, name); }

static void onNameOsThreadA(uint32_t id, const char *name) { say("thread %s %s", id == syscall(SYS_gettid) ? "own" : "OTHER", name); }
static void onNameCuDeviceA(nvtx_CUdevice device, const char *name) { say("device %d %s", device, name); }
static void onNameCuContextA(nvtx_CUcontext h, const char *name) { say("context %zu %s", (size_t)h, name); }
static void onNameCuStreamA(nvtx_CUstream h, const char *name) { say("stream %zu %s", (size_t)h, name); }
static void onNameCuEventA(nvtx_CUevent h, const char *name) { say("event %zu %s", (size_t)h, name); }

#define FILL(module, name) \
	if (!tables->GetModuleFunctionTable(NVTX_CB_MODULE_##module, &table, &size)) return 0; \
	*table[NVTX_CBID_##module##_##name] = (NvtxFunctionPointer)on##name

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get) {
	const NvtxExportTableCallbacks *tables = get(NVTX_ETID_CALLBACKS);
	NvtxFunctionTable table;
	unsigned size;
	if (!(out = fopen(getenv("RECORDER_LOG"), "a"))) return 0;
	FILL(CORE, MarkEx);
	FILL(CORE, RangeStartEx);
	FILL(CORE, RangeEnd);
	FILL(CORE, RangePushEx);
	FILL(CORE, RangePop);
	FILL(CORE, NameCategoryA);
	FILL(CORE, NameOsThreadA);
	FILL(CUDA, NameCuDeviceA);
	FILL(CUDA, NameCuContextA);
	FILL(CUDA, NameCuStreamA);
	FILL(CUDA, NameCuEventA);
#ifndef NO_DOMAINS
	FILL(CORE2, DomainMarkEx);
	FILL(CORE2, DomainRangeStartEx);
	FILL(CORE2, DomainRangeEnd);
	FILL(CORE2, DomainRangePushEx);
	FILL(CORE2, DomainRangePop);
	FILL(CORE2, DomainCreateA);
	FILL(CORE2, DomainRegisterStringA);
	FILL(CORE2, DomainNameCategoryA);
#endif
	return 1;
}
