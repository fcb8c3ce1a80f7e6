// NVRTC has malloc, free and abs built in.
#pragma once

#include <stddef.h>
#include <sys/types.h>

#ifndef EXIT_SUCCESS
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#endif
#if !defined(RAND_MAX) && defined(__LP64__)
#define RAND_MAX 2147483647
#elif !defined(RAND_MAX)
#define RAND_MAX 32767
#endif
