#pragma once
#include <stdint.h>

struct Student {
	uint16_t points[3];
	uint8_t grade;
};

// These are defined in scale.cu.
extern __constant__ uint16_t pointsPerGrade;
__device__ uint8_t gradeFor(uint32_t points);

#define BIN_COUNT 6
