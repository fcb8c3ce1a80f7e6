// Code that was written for nvcc on Linux takes these for granted.
#pragma once

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ptrdiff_t ssize_t;
typedef long off_t;
