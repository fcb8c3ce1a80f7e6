// NVRTC has va_list and its macros built in.
#pragma once
