// What the benchmark and its library of CUB's calls share.
#include <stdint.h>

// The addresses are the device's. The arrays are those of algo_arrays.go.
typedef struct {
	uint64_t floats, words, bytes, positions;
	uint64_t out, out_values;
	uint64_t scratch, scratch_size;
	uint64_t pinned; // 8 bytes that the GPU writes and the host reads, which is the fastest way back for a number
	uintptr_t stream;
	int length;
	float tolerance; // for bench_differ
	double answer;   // set by the calls that give the host a number
} cub_call;

// An entry does its work the given number of times, each with its wait, and returns the runtime's status.
typedef int cub_entry(cub_call *call, int times);
