// Gather: the elements of Input at Indices. A thread has several on their way at once.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 TILE = THREADS * RUNS;

// alarm gets one more than the position of an index that is not below limit. A negative one counts as huge.
__global__ void __launch_bounds__(THREADS) gather(ARGS, T* dst, u64 n, u64 limit, u64* alarm) {
	u64 bad = 0;
	for (u64 start = u64(blockIdx.x) * TILE; start < n; start += u64(gridDim.x) * TILE) {
		const u32 count = within(start, TILE, n);
		Run<Indices::Type, 1> indices[RUNS];
		load_runs<Indices>(args, start, count, threadIdx.x, THREADS, count == TILE && Indices::aligned(args), indices);
		T items[RUNS];
#pragma unroll
		for (int r = 0; r < RUNS; r++) items[r] = u64(indices[r][0]) < limit ? Input::at(args, indices[r][0]) : T{};
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			const u32 offset = threadIdx.x + r * THREADS;
			if (offset >= count) break;
			dst[start + offset] = items[r];
			if (u64(indices[r][0]) >= limit && bad == 0) bad = start + offset + 1;
		}
	}
	if (bad != 0) *alarm = bad;
}

} // namespace algo
