#include "student.h"

__constant__ uint16_t pointsPerGrade;

__device__ uint8_t gradeFor(uint32_t points) { return min(points / pointsPerGrade, BIN_COUNT - 1); }
