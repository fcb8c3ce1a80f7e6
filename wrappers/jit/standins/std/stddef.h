// NVRTC has size_t, ptrdiff_t and NULL built in.
#pragma once

#undef offsetof // CCCL 12's is no constant expression
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1304
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif
