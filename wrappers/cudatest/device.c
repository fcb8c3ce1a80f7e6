//go:build linux || windows

// Devices and their attributes.
#include <stdio.h>

#include "internal.h"

fk_device fk_devices[FK_MAX_DEVICES];

// The name is there for the reader, and for the test that checks the number.
#define ATTRIBUTE(name, number, value) [number] = value

// Modelled on an H100. What is not listed is 0.
static const int h100[FK_COUNT(fk_devices[0].attributes)] = {
	ATTRIBUTE(MAX_THREADS_PER_BLOCK, 1, 1024),
	ATTRIBUTE(MAX_BLOCK_DIM_X, 2, 1024),
	ATTRIBUTE(MAX_BLOCK_DIM_Y, 3, 1024),
	ATTRIBUTE(MAX_BLOCK_DIM_Z, 4, 64),
	ATTRIBUTE(MAX_GRID_DIM_X, 5, 2147483647),
	ATTRIBUTE(MAX_GRID_DIM_Y, 6, 65535),
	ATTRIBUTE(MAX_GRID_DIM_Z, 7, 65535),
	ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK, 8, 49152),
	ATTRIBUTE(TOTAL_CONSTANT_MEMORY, 9, 65536),
	ATTRIBUTE(WARP_SIZE, 10, 32),
	ATTRIBUTE(MAX_PITCH, 11, 2147483647),
	ATTRIBUTE(MAX_REGISTERS_PER_BLOCK, 12, 65536),
	ATTRIBUTE(CLOCK_RATE, 13, 1980000),
	ATTRIBUTE(TEXTURE_ALIGNMENT, 14, 512),
	ATTRIBUTE(GPU_OVERLAP, 15, 1),
	ATTRIBUTE(MULTIPROCESSOR_COUNT, 16, 132),
	ATTRIBUTE(CAN_MAP_HOST_MEMORY, 19, 1),
	ATTRIBUTE(MAXIMUM_TEXTURE1D_WIDTH, 21, 131072),
	ATTRIBUTE(MAXIMUM_TEXTURE2D_WIDTH, 22, 131072),
	ATTRIBUTE(MAXIMUM_TEXTURE2D_HEIGHT, 23, 65536),
	ATTRIBUTE(MAXIMUM_TEXTURE3D_WIDTH, 24, 16384),
	ATTRIBUTE(MAXIMUM_TEXTURE3D_HEIGHT, 25, 16384),
	ATTRIBUTE(MAXIMUM_TEXTURE3D_DEPTH, 26, 16384),
	ATTRIBUTE(SURFACE_ALIGNMENT, 30, 512),
	ATTRIBUTE(CONCURRENT_KERNELS, 31, 1),
	ATTRIBUTE(ECC_ENABLED, 32, 1),
	ATTRIBUTE(MEMORY_CLOCK_RATE, 36, 2619000),
	ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH, 37, 5120),
	ATTRIBUTE(L2_CACHE_SIZE, 38, 52428800),
	ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, 39, 2048),
	ATTRIBUTE(ASYNC_ENGINE_COUNT, 40, 3),
	ATTRIBUTE(UNIFIED_ADDRESSING, 41, 1),
	ATTRIBUTE(TEXTURE_PITCH_ALIGNMENT, 51, 32),
	ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, 75, 9),
	ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED, 78, 1),
	ATTRIBUTE(GLOBAL_L1_CACHE_SUPPORTED, 79, 1),
	ATTRIBUTE(LOCAL_L1_CACHE_SUPPORTED, 80, 1),
	ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81, 233472),
	ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR, 82, 65536),
	ATTRIBUTE(MANAGED_MEMORY, 83, 1),
	ATTRIBUTE(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 87, 2),
	ATTRIBUTE(CONCURRENT_MANAGED_ACCESS, 89, 1),
	ATTRIBUTE(COMPUTE_PREEMPTION_SUPPORTED, 90, 1),
	ATTRIBUTE(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91, 1),
	ATTRIBUTE(COOPERATIVE_LAUNCH, 95, 1),
	ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, 232448),
	ATTRIBUTE(HOST_REGISTER_SUPPORTED, 99, 1),
	ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102, 1),
	ATTRIBUTE(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 103, 1),
	ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR, 106, 32),
	ATTRIBUTE(MAX_PERSISTING_L2_CACHE_SIZE, 108, 32768000),
	ATTRIBUTE(MAX_ACCESS_POLICY_WINDOW_SIZE, 109, 134217728),
	ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK, 111, 1024),
	ATTRIBUTE(READ_ONLY_HOST_REGISTER_SUPPORTED, 113, 1),
	ATTRIBUTE(MEMORY_POOLS_SUPPORTED, 115, 1),
	ATTRIBUTE(MEMPOOL_SUPPORTED_HANDLE_TYPES, 119, 1),
	ATTRIBUTE(CLUSTER_LAUNCH, 120, 1),
	ATTRIBUTE(IPC_EVENT_SUPPORTED, 125, 1),
	ATTRIBUTE(MEM_SYNC_DOMAIN_COUNT, 126, 4),
	ATTRIBUTE(TENSOR_MAP_ACCESS_SUPPORTED, 127, 1),
	ATTRIBUTE(UNIFIED_FUNCTION_POINTERS, 129, 1),
};

static void reset(void) {
	for (int i = 0; i < FK_MAX_DEVICES; i++) {
		free(fk_devices[i].primary_references.at);
		fk_devices[i] = (fk_device){0};
		memcpy(fk_devices[i].attributes, h100, sizeof h100);
		FK_ATTRIBUTE(i, PCI_BUS_ID) = 0x18 + i;
	}
}

// A driver refuses the attributes that came after it.
static bool known_attribute(int attribute) {
	static const struct { int before, end; } eras[] = {
		{12010, 130}, {12020, 133}, {12050, 135}, {12080, 136}, {13000, 144}, {13010, 148}, {13030, 149},
	};
	for (size_t i = 0; i < FK_COUNT(eras); i++) {
		if (fk_config.version < eras[i].before) return attribute > 0 && attribute < eras[i].end;
	}
	return attribute > 0 && attribute < (int)FK_COUNT(h100);
}

fk_result fk_check_device(int device) { return device >= 0 && device < fk_config.devices ? 0 : FK_ERROR_INVALID_DEVICE; }

int fk_device_arch(int device) {
	return 10 * FK_ATTRIBUTE(device, COMPUTE_CAPABILITY_MAJOR) + FK_ATTRIBUTE(device, COMPUTE_CAPABILITY_MINOR);
}

bool fk_set_attribute(int device, int attribute, int value) {
	fk_lock();
	bool known = !fk_check_device(device) && known_attribute(attribute);
	if (known) fk_devices[device].attributes[attribute] = value;
	fk_unlock();
	return known;
}

static fk_result cuDeviceGetCount(int *count) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(count);
	*count = fk_config.devices;
	return 0;
}

static fk_result cuDeviceGet(int *device, int ordinal) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(device);
	FK_TRY(fk_check_device(ordinal));
	*device = ordinal;
	return 0;
}

static fk_result cuDeviceGetName(char *name, int room, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(name && room > 0);
	FK_TRY(fk_check_device(device));
	snprintf(name, (size_t)room, "cudatest fake H100");
	return 0;
}

static fk_result get_uuid(char *uuid, int device) {
	FK_REQUIRE(uuid);
	FK_TRY(fk_check_device(device));
	memcpy(uuid, "cudatest device", 15);
	uuid[15] = (char)device;
	return 0;
}

static fk_result cuDeviceGetUuid(char *uuid, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	return get_uuid(uuid, device);
}

static fk_result cuDeviceGetUuid_v2(char *uuid, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	return get_uuid(uuid, device);
}

static fk_result cuDeviceGetPCIBusId(char *id, int room, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(id && room > 0);
	FK_TRY(fk_check_device(device));
	snprintf(id, (size_t)room, "0000:%02X:00.0", (unsigned)FK_ATTRIBUTE(device, PCI_BUS_ID));
	return 0;
}

// The domain or the function may be left out.
static fk_result cuDeviceGetByPCIBusId(int *device, const char *id) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(device && id);
	unsigned domain, bus, slot, function = 0;
	if (sscanf(id, "%x:%x:%x.%x", &domain, &bus, &slot, &function) < 3) {
		domain = 0;
		FK_REQUIRE(sscanf(id, "%x:%x.%x", &bus, &slot, &function) == 3);
	}
	for (int i = 0; i < fk_config.devices; i++) {
		if (domain || slot || function || bus != (unsigned)FK_ATTRIBUTE(i, PCI_BUS_ID)) continue;
		*device = i;
		return 0;
	}
	return FK_ERROR_INVALID_DEVICE;
}

static fk_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(bytes);
	FK_TRY(fk_check_device(device));
	*bytes = fk_config.memory;
	return 0;
}

static fk_result cuDeviceGetAttribute(int *value, int attribute, int device) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_TRY(fk_check_device(device));
	FK_REQUIRE(value && known_attribute(attribute));
	*value = fk_devices[device].attributes[attribute];
	return 0;
}

static fk_result cuDeviceCanAccessPeer(int *can, int device, int peer) {
	FK_ENTER(FK_NEEDS_INIT);
	FK_REQUIRE(can);
	FK_TRY(fk_check_device(device));
	FK_TRY(fk_check_device(peer));
	*can = device != peer;
	return 0;
}

static fk_result cuDeviceGetP2PAttribute(int *value, int attribute, int from, int to) {
	FK_ENTER(FK_NEEDS_INIT);
	if (fk_check_device(from) || fk_check_device(to) || from == to) return FK_ERROR_INVALID_DEVICE;
	FK_REQUIRE(value && attribute >= FK_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK);
	FK_REQUIRE(attribute <= FK_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED);
	*value = attribute != FK_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK;
	return 0;
}

const fk_part fk_device_part = {.reset = reset, FK_SYMBOLS(
	FK_ALWAYS(cuDeviceGetCount),
	FK_ALWAYS(cuDeviceGet),
	FK_ALWAYS(cuDeviceGetName),
	FK_ALWAYS(cuDeviceGetUuid),
	FK_ALWAYS(cuDeviceGetUuid_v2),
	FK_ALWAYS(cuDeviceGetPCIBusId),
	FK_ALWAYS(cuDeviceGetByPCIBusId),
	FK_ALWAYS(cuDeviceTotalMem_v2),
	FK_ALWAYS(cuDeviceGetAttribute),
	FK_ALWAYS(cuDeviceCanAccessPeer),
	FK_ALWAYS(cuDeviceGetP2PAttribute)
)};
