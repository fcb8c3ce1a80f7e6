// This file needs no other, so it is a module of its own.
#include "student.h"

__global__ void count(const Student *students, int n, uint32_t *bins) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) atomicAdd(&bins[students[i].grade], 1);
}
