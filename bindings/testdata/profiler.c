// An NVTX injection library, written against the real headers. It appends each call to the file LOG.
// With -DDECLINE it refuses to attach; with -DONLY_CORE it fills only the first module's slots.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *out;

static void number(uint64_t n) { fprintf(out, " %llu", (unsigned long long)n); }
static void handle(const void *h) { number((uintptr_t)h); }
static void narrow(const char *s) { fprintf(out, " %s", s); }

static void wide(const wchar_t *s) {
	for (fputc(' ', out); *s; s++) {
		int c = *s;
		if (sizeof *s == 2 && c >> 10 == 0xd800 >> 10) c = 0x10000 + ((c & 0x3ff) << 10) + (*++s & 0x3ff); // UTF-16
		fprintf(out, c < 128 ? "%c" : "<%X>", c);
	}
}

static void event(const nvtxEventAttributes_t *a) {
	fprintf(out, " {%d %d %u %x %g %s}", a->version == NVTX_VERSION, a->size == sizeof *a, a->category, a->color, a->payload.dValue, a->message.ascii);
}

static void resource(const nvtxResourceAttributes_t *a) {
	fprintf(out, " {%d %llu}", a->size == sizeof *a, (unsigned long long)a->identifier.ullValue);
}

#define BIG(n) ((1ull << 40) + n)

// X(module, name, the header's kind of type, result type, result, parameters, what to print)
#define FUNCTIONS \
	X(CORE, MarkEx, impl, void, 0, (const nvtxEventAttributes_t *a), event(a)) \
	X(CORE, MarkA, impl, void, 0, (const char *s), narrow(s)) \
	X(CORE, MarkW, impl, void, 0, (const wchar_t *s), wide(s)) \
	X(CORE, RangeStartEx, impl, nvtxRangeId_t, BIG(1), (const nvtxEventAttributes_t *a), event(a)) \
	X(CORE, RangeStartA, impl, nvtxRangeId_t, BIG(2), (const char *s), narrow(s)) \
	X(CORE, RangeStartW, impl, nvtxRangeId_t, BIG(3), (const wchar_t *s), wide(s)) \
	X(CORE, RangeEnd, impl, void, 0, (nvtxRangeId_t id), number(id)) \
	X(CORE, RangePushEx, impl, int, 4, (const nvtxEventAttributes_t *a), event(a)) \
	X(CORE, RangePushA, impl, int, 5, (const char *s), narrow(s)) \
	X(CORE, RangePushW, impl, int, 6, (const wchar_t *s), wide(s)) \
	X(CORE, RangePop, impl, int, -7, (void), ) \
	X(CORE, NameCategoryA, impl, void, 0, (uint32_t n, const char *s), number(n); narrow(s)) \
	X(CORE, NameCategoryW, impl, void, 0, (uint32_t n, const wchar_t *s), number(n); wide(s)) \
	X(CORE, NameOsThreadA, impl, void, 0, (uint32_t n, const char *s), number(n); narrow(s)) \
	X(CORE, NameOsThreadW, impl, void, 0, (uint32_t n, const wchar_t *s), number(n); wide(s)) \
	X(CUDA, NameCuDeviceA, fakeimpl, void, 0, (nvtx_CUdevice n, const char *s), number(n); narrow(s)) \
	X(CUDA, NameCuDeviceW, fakeimpl, void, 0, (nvtx_CUdevice n, const wchar_t *s), number(n); wide(s)) \
	X(CUDA, NameCuContextA, fakeimpl, void, 0, (nvtx_CUcontext h, const char *s), handle(h); narrow(s)) \
	X(CUDA, NameCuContextW, fakeimpl, void, 0, (nvtx_CUcontext h, const wchar_t *s), handle(h); wide(s)) \
	X(CUDA, NameCuStreamA, fakeimpl, void, 0, (nvtx_CUstream h, const char *s), handle(h); narrow(s)) \
	X(CUDA, NameCuStreamW, fakeimpl, void, 0, (nvtx_CUstream h, const wchar_t *s), handle(h); wide(s)) \
	X(CUDA, NameCuEventA, fakeimpl, void, 0, (nvtx_CUevent h, const char *s), handle(h); narrow(s)) \
	X(CUDA, NameCuEventW, fakeimpl, void, 0, (nvtx_CUevent h, const wchar_t *s), handle(h); wide(s)) \
	X(CORE2, DomainMarkEx, impl, void, 0, (nvtxDomainHandle_t d, const nvtxEventAttributes_t *a), handle(d); event(a)) \
	X(CORE2, DomainRangeStartEx, impl, nvtxRangeId_t, BIG(8), (nvtxDomainHandle_t d, const nvtxEventAttributes_t *a), handle(d); event(a)) \
	X(CORE2, DomainRangeEnd, impl, void, 0, (nvtxDomainHandle_t d, nvtxRangeId_t id), handle(d); number(id)) \
	X(CORE2, DomainRangePushEx, impl, int, 9, (nvtxDomainHandle_t d, const nvtxEventAttributes_t *a), handle(d); event(a)) \
	X(CORE2, DomainRangePop, impl, int, 10, (nvtxDomainHandle_t d), handle(d)) \
	X(CORE2, DomainResourceCreate, impl, nvtxResourceHandle_t, BIG(11), (nvtxDomainHandle_t d, nvtxResourceAttributes_t *a), handle(d); resource(a)) \
	X(CORE2, DomainResourceDestroy, impl, void, 0, (nvtxResourceHandle_t h), handle(h)) \
	X(CORE2, DomainNameCategoryA, impl, void, 0, (nvtxDomainHandle_t d, uint32_t n, const char *s), handle(d); number(n); narrow(s)) \
	X(CORE2, DomainNameCategoryW, impl, void, 0, (nvtxDomainHandle_t d, uint32_t n, const wchar_t *s), handle(d); number(n); wide(s)) \
	X(CORE2, DomainRegisterStringA, impl, nvtxStringHandle_t, BIG(12), (nvtxDomainHandle_t d, const char *s), handle(d); narrow(s)) \
	X(CORE2, DomainRegisterStringW, impl, nvtxStringHandle_t, BIG(13), (nvtxDomainHandle_t d, const wchar_t *s), handle(d); wide(s)) \
	X(CORE2, DomainCreateA, impl, nvtxDomainHandle_t, BIG(14), (const char *s), narrow(s)) \
	X(CORE2, DomainCreateW, impl, nvtxDomainHandle_t, BIG(15), (const wchar_t *s), wide(s)) \
	X(CORE2, DomainDestroy, impl, void, 0, (nvtxDomainHandle_t d), handle(d)) \
	X(CORE2, Initialize, impl, void, 0, (const void *p), number(p != NULL))

#define X(module, name, kind, type, result, parameters, print) \
	static type on##name parameters { fputs(#name, out); print; fputc('\n', out); fflush(out); return (type)result; }
FUNCTIONS
#undef X

#define X(...) +1
_Static_assert(FUNCTIONS == NVTX_CBID_CORE_SIZE + NVTX_CBID_CUDA_SIZE + NVTX_CBID_CORE2_SIZE - 3, "a slot has no function here");
#undef X

static int fill(const NvtxExportTableCallbacks *tables, NvtxCallbackModule module, unsigned slot, NvtxFunctionPointer function) {
	NvtxFunctionTable table = NULL;
	unsigned size = 0;
#ifdef ONLY_CORE
	if (module != NVTX_CB_MODULE_CORE) return 1;
#endif
	if (!tables->GetModuleFunctionTable(module, &table, &size) || slot >= size || !table[slot]) return 0;
	*table[slot] = function;
	return 1;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get) {
	const NvtxExportTableCallbacks *tables = get(NVTX_ETID_CALLBACKS);
	const NvtxExportTableVersionInfo *info = get(NVTX_ETID_VERSIONINFO);
	int ok = tables && tables->struct_size == sizeof *tables && info && info->struct_size == sizeof *info &&
		info->version == NVTX_VERSION && !get(NVTX_ETID_RESERVED0) && (out = fopen(LOG, "ab"));
	if (!ok) return 0;
	info->SetInjectionNvtxVersion(NVTX_VERSION);
#define X(module, name, kind, ...) { \
		nvtx##name##_##kind##_fntype typed = on##name; \
		ok &= fill(tables, NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)typed); \
	}
	FUNCTIONS
#ifdef DECLINE
	ok = 0;
#endif
	return ok;
}
