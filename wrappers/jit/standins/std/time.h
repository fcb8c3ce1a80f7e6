// NVRTC has clock and clock_t built in.
#pragma once
