// NVRTC has malloc, free and abs built in.
#pragma once

#include <stddef.h>
#include <sys/types.h>

#ifndef EXIT_SUCCESS
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#endif
