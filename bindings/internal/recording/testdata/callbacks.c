// A driver and a compiler that do nothing but run callbacks, and read what nested pointers lead to.
#include <cuda.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

CUresult cuDriverGetVersion(int *version) { *version = CUDA_VERSION; return CUDA_SUCCESS; }
nvrtcResult nvrtcVersion(int *major, int *minor) { *major = 13, *minor = 2; return NVRTC_SUCCESS; }

struct work { CUhostFn host; CUstreamCallback callback; CUstream stream; void *data; };

static void *run_work(void *p) {
	struct work *w = p;
	if (w->host) w->host(w->data);
	else w->callback(w->stream, CUDA_ERROR_NOT_READY, w->data);
	return NULL;
}

static CUresult on_own_thread(struct work w) {
	pthread_t t;
	return pthread_create(&t, NULL, run_work, &w) || pthread_join(t, NULL) ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream s, CUhostFn f, void *data) { return on_own_thread((struct work){f, NULL, s, data}); }
CUresult cuStreamAddCallback(CUstream s, CUstreamCallback f, void *data, unsigned flags) { return on_own_thread((struct work){NULL, f, s, data}); }

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph g, const CUgraphNode *after, size_t n, const CUDA_HOST_NODE_PARAMS *p) {
	return on_own_thread((struct work){p->fn, NULL, NULL, p->userData});
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction fn, CUoccupancyB2DSize f, size_t shared, int limit) {
	*block = f ? f(limit) : -1;
	*grid = f ? f(limit + 1) : -1;
	return CUDA_SUCCESS;
}

enum { SLOTS = 256 };
static struct slot { CUasyncCallback async; CUlogsCallback logs; CUcoredumpStatusCallback dump; int (*flow)(void *, void *); void *data; } slots[SLOTS];
static int used;

static void *keep(struct slot s) {
	uintptr_t i = __atomic_add_fetch(&used, 1, __ATOMIC_SEQ_CST) % SLOTS;
	slots[i] = s;
	return (void *)i;
}

CUresult cuDeviceRegisterAsyncNotification(CUdevice d, CUasyncCallback f, void *data, CUasyncCallbackHandle *h) {
	*h = keep((struct slot){.async = f, .data = data});
	return CUDA_SUCCESS;
}

CUresult cuLogsRegisterCallback(CUlogsCallback f, void *data, CUlogsCallbackHandle *h) {
	*h = keep((struct slot){.logs = f, .data = data});
	return CUDA_SUCCESS;
}

CUresult cuCoredumpRegisterStartCallback(CUcoredumpStatusCallback f, void *data, CUcoredumpCallbackHandle *h) {
	*h = keep((struct slot){.dump = f, .data = data});
	return CUDA_SUCCESS;
}

// Runs the callback whose handle is the device, on the caller's thread, and only then writes to the caller's stack.
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
	struct slot s = slots[device];
	CUasyncNotificationInfo info = {CU_ASYNC_NOTIFICATION_TYPE_OVER_BUDGET, {{1ull << 40}}};
	char message[] = "logged";
	if (s.async) s.async(&info, s.data, (CUasyncCallbackHandle)(uintptr_t)device);
	if (s.logs) s.logs(s.data, CU_LOG_LEVEL_WARNING, message, strlen(message));
	if (s.dump) s.dump(s.data, -77, 3);
	*value = device;
	return CUDA_SUCCESS;
}

nvrtcResult nvrtcSetFlowCallback(nvrtcProgram p, int (*f)(void *, void *), void *data) {
	slots[(uintptr_t)p] = (struct slot){.flow = f, .data = data};
	return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram p, int n, const char *const *options) {
	struct slot s = slots[(uintptr_t)p];
	return s.flow(s.data, NULL);
}

// The arguments are where the sum goes, and two terms; the attribute adds a third.
CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **params, void **extra) {
	*(int *)params[0] = *(int *)params[1] + *(int *)params[2] + config->attrs[1].value.priority;
	return CUDA_SUCCESS;
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D *p) {
	memcpy(p->dstHost, p->srcHost, p->WidthInBytes);
	return CUDA_SUCCESS;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address) {
	map->opaque[15] += (uintptr_t)address;
	return (uintptr_t)map % _Alignof(CUtensorMap) ? CUDA_ERROR_MISALIGNED_ADDRESS : CUDA_SUCCESS;
}
