// NVRTC has memcpy and memset built in. Device code has no others.
#pragma once

#include <stddef.h>
