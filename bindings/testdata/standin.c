// A library that passes for a CUDA 12.2 driver, and for nvFatbin, as far as the loader can tell.

int cuDriverGetVersion(int *version) { *version = 12020; return 0; }
int cuInit(unsigned flags) { return flags ? 1 : 0; }
int cuDeviceGetCount(int *count) { *count = 3; return 0; }

// A real driver also keeps the bare name of a renamed function, with its old ABI.
int cuMemAlloc(unsigned *address, unsigned size) { *address = size; return 0; }
int cuMemAlloc_v2(unsigned long long *address, unsigned long long size) { *address = size + 2; return 0; }
int cuMemFree(unsigned address) { (void)address; return 0; }

// It fails with any status that it is asked for.
int cuDeviceGet(int *device, int status) { *device = 0; return status; }

int cuLaunchKernel(void *f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
	unsigned shared, void *stream, void **args, void **extra) {
	return *(int *)args[0] == 7 ? 0 : 1;
}

int cuCtxGetCurrent(void **context) { *context = 0; return 0; }
int cuCtxPushCurrent_v2(void *context) { return context ? 0 : 1; }
int cuCtxPopCurrent_v2(void **context) { *context = 0; return 0; }

int nvFatbinVersion(unsigned *major, unsigned *minor) { *major = 12, *minor = 2; return 0; }
