// This file calls a function of scale.cu, so the two are linked.
#include "student.h"

__global__ void mark(Student *students, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	Student &s = students[i];
	s.grade = gradeFor(s.points[0] + s.points[1] + s.points[2]);
}
