// The types that kernels take. NVRTC refuses the toolkit's own cuda.h, for its host functions.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;

#define CU_TENSOR_MAP_NUM_QWORDS 16
struct CUtensorMap_st {
	alignas(CUDA_VERSION >= 13000 ? 128 : 64) cuuint64_t opaque[CU_TENSOR_MAP_NUM_QWORDS];
};
typedef CUtensorMap_st CUtensorMap;
