// NVRTC has built in what device code takes from this header.
#pragma once
