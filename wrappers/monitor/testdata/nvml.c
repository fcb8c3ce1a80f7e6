// A stand-in for NVML, with one GPU whose UUID is $STAND_IN_UUID. With a UUID that starts with MIG, it is an instance.
// DRIVER is the release that it acts as, without the dot.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { WHOLE = 1, INSTANCE = 2, UNINITIALIZED = 1, NOT_SUPPORTED = 3, NOT_FOUND = 6, INSUFFICIENT_SIZE = 7, LOST = 15 };
typedef struct { unsigned version; uint64_t total, reserved, free, used; } memory;
typedef struct {
	unsigned pid;
	uint64_t memory;
	unsigned instances[2];
#if DRIVER == 53554
	uint64_t protected_memory;
#endif
} process;

#if DRIVER >= 53554
int nvmlDeviceGetConfComputeMemSizeInfo(void) { return NOT_SUPPORTED; }
#endif
#if DRIVER > 53554
int nvmlDeviceGetRunningProcessDetailList(void) { return NOT_SUPPORTED; }
#endif

static int starts;

int nvmlInit_v2(void) { return starts++ ? 0 : LOST; }

int nvmlDeviceGetHandleByUUID(const char *id, uintptr_t *device) {
	if (starts != 2) return UNINITIALIZED;
	if (strcmp(id, getenv("STAND_IN_UUID"))) return NOT_FOUND;
	*device = id[0] == 'M' ? INSTANCE : WHOLE;
	return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(uintptr_t instance, uintptr_t *device) { return *device = WHOLE, 0; }

int nvmlDeviceGetUtilizationRates(uintptr_t device, unsigned *rates) { return rates[0] = 9, NOT_SUPPORTED; }
int nvmlDeviceGetTemperature(uintptr_t device, int sensor, unsigned *degrees) { return *degrees = 41, device != WHOLE; }
int nvmlDeviceGetPowerUsage(uintptr_t device, unsigned *milliwatts) { return *milliwatts = 70500, device != WHOLE; }
int nvmlDeviceGetEnforcedPowerLimit(uintptr_t device, unsigned *milliwatts) { return NOT_SUPPORTED; }
int nvmlDeviceGetClockInfo(uintptr_t device, int kind, unsigned *mhz) { return *mhz = 100 * kind, device != WHOLE; }
int nvmlDeviceGetMaxClockInfo(uintptr_t device, int kind, unsigned *mhz) { return *mhz = 1000 * kind, device != WHOLE; }

int nvmlDeviceGetMemoryInfo_v2(uintptr_t device, memory *m) {
	if (m->version != (sizeof *m | 2 << 24)) return 25;
	*m = (memory){m->version, 1000 / device, 50, 1000 / device - 250, 200};
	return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(uintptr_t device, unsigned *count, process *room) {
	unsigned size = *count;
	if ((*count = 100) > size) return INSUFFICIENT_SIZE;
	for (unsigned i = 0; i < 100; i++) room[i] = (process){101 - i, 7};
	return 0;
}

int nvmlDeviceGetGraphicsRunningProcesses_v3(uintptr_t device, unsigned *count, process *room) {
	room[0] = (process){2, 7};
	room[1] = (process){1, UINT64_MAX};
	return *count = 2, 0;
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(uintptr_t device, unsigned *count, process *room) { return NOT_SUPPORTED; }
