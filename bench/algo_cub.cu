// CUB's side of the algorithms' rows. CUB compiles slowly, so each PART is an object of its own; see algo_nvcc.go.
#include <cuda_runtime.h>

#include "algo_cub.h"

#define ENTRY(name) extern "C" __attribute__((visibility("default"))) int bench_##name(cub_call *call, int times)

namespace {

// A Call is a cub_call with types.
struct Call {
	const float *floats;
	const unsigned *words, *positions;
	const int *bytes;
	void *out, *out_values, *scratch, *pinned;
	size_t size;
	cudaStream_t stream;
	int n;

	explicit Call(const cub_call &c)
		: floats((float *)c.floats), words((unsigned *)c.words), positions((unsigned *)c.positions), bytes((int *)c.bytes),
		  out((void *)c.out), out_values((void *)c.out_values), scratch((void *)c.scratch), pinned((void *)c.pinned),
		  size(c.scratch_size), stream((cudaStream_t)c.stream), n(c.length) {}
};

// repeat queues and waits. If there is an Answer, it is then read from the pinned memory.
template <class Answer = void, class Queue>
int repeat(cub_call *call, int times, Queue queue) {
	cudaError_t status = cudaSuccess;
	while (times-- > 0 && !status) {
		Call c(*call);
		status = queue(c);
		if (!status) status = cudaStreamSynchronize(c.stream);
		if constexpr (!__is_same(Answer, void)) call->answer = *(volatile Answer *)c.pinned;
	}
	return status;
}

} // namespace

#if PART == 0

// differ leaves in found one more than the position of some element that differs.
__global__ void differ(const unsigned *a, const unsigned *b, int n, float tolerance, int *found) {
	for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
		float x = __uint_as_float(a[i]), y = __uint_as_float(b[i]);
		bool near = tolerance > 0 && fabsf(x - y) <= tolerance * fabsf(y);
		if (a[i] != b[i] && !near) {
			*found = i + 1;
			return;
		}
	}
}

// It compares out with out_values: as bits, or as floats if there is a tolerance.
ENTRY(differ) {
	return repeat<int>(call, times, [call](Call &c) {
		*(volatile int *)c.pinned = 0;
		differ<<<1024, 256, 0, c.stream>>>((unsigned *)c.out, (unsigned *)c.out_values, c.n, call->tolerance, (int *)c.pinned);
		return cudaGetLastError();
	});
}

ENTRY(copy) {
	return repeat(call, times, [](Call &c) {
		return cudaMemcpyAsync(c.out, c.words, c.n * sizeof(unsigned), cudaMemcpyDeviceToDevice, c.stream);
	});
}

#elif PART == 1
#include <cub/device/device_reduce.cuh>

ENTRY(sum) {
	return repeat<float>(call, times, [](Call &c) {
		return cub::DeviceReduce::Sum(c.scratch, c.size, c.floats, (float *)c.pinned, c.n, c.stream);
	});
}

// The product is rounded on its own, as in algo's expressions, so that the counts are equal.
struct Exceeds {
	float limit;
	__device__ long long operator()(float x) const { return __fmul_rn(x, x) + 1 > limit; }
};

ENTRY(count) {
	return repeat<long long>(call, times, [](Call &c) {
		return cub::DeviceReduce::TransformReduce(
			c.scratch, c.size, c.floats, (long long *)c.pinned, c.n, cuda::std::plus<>{}, Exceeds{1.5f}, 0LL, c.stream);
	});
}

#elif PART == 2
#include <cub/device/device_scan.cuh>

ENTRY(scan_floats) {
	return repeat(call, times, [](Call &c) {
		return cub::DeviceScan::InclusiveSum(c.scratch, c.size, c.floats, (float *)c.out, c.n, c.stream);
	});
}

ENTRY(scan_integers) {
	return repeat(call, times, [](Call &c) {
		return cub::DeviceScan::InclusiveSum(c.scratch, c.size, c.bytes, (int *)c.out, c.n, c.stream);
	});
}

#elif PART == 3
#include <cub/device/device_select.cuh>

struct AboveHalf {
	__device__ bool operator()(float x) const { return x > 0.5f; }
};

ENTRY(select) {
	return repeat<int>(call, times, [](Call &c) {
		return cub::DeviceSelect::If(c.scratch, c.size, c.floats, (float *)c.out, (int *)c.pinned, c.n, AboveHalf{}, c.stream);
	});
}

#elif PART == 4
#include <cub/device/device_histogram.cuh>

ENTRY(histogram) {
	return repeat(call, times, [](Call &c) {
		return cub::DeviceHistogram::HistogramEven(c.scratch, c.size, c.bytes, (int *)c.out, 257, 0, 256, c.n, c.stream);
	});
}

#elif PART == 5
#include <cub/device/device_radix_sort.cuh>

ENTRY(sort_words) {
	return repeat(call, times, [](Call &c) {
		return cub::DeviceRadixSort::SortKeys(c.scratch, c.size, c.words, (unsigned *)c.out, c.n, 0, 32, c.stream);
	});
}

#elif PART == 6
#include <cub/device/device_radix_sort.cuh>

ENTRY(sort_floats) {
	return repeat(call, times, [](Call &c) {
		return cub::DeviceRadixSort::SortKeys(c.scratch, c.size, c.floats, (float *)c.out, c.n, 0, 32, c.stream);
	});
}

#elif PART == 7
#include <cub/device/device_radix_sort.cuh>

ENTRY(sort_pairs) {
	return repeat(call, times, [](Call &c) {
		return cub::DeviceRadixSort::SortPairs(
			c.scratch, c.size, c.words, (unsigned *)c.out, c.positions, (unsigned *)c.out_values, c.n, 0, 32, c.stream);
	});
}

#endif
