// NVRTC has printf built in. Device code has no files.
#pragma once

#include <stddef.h>

#ifndef EOF
#define EOF (-1)
#endif
