// Gather: the elements at Indices, each of which is PIECES of Input. A thread has several pieces on their way at once.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 TILE = THREADS * RUNS;

// n counts pieces. alarm gets one more than the position of an index that is not below limit; a negative one counts as huge.
__global__ void __launch_bounds__(THREADS) gather(ARGS, T* dst, u64 n, u64 limit, u64* alarm) {
	u64 bad = 0;
	for (u64 first = u64(blockIdx.x) * TILE + threadIdx.x; first < n; first += u64(gridDim.x) * TILE) {
		u64 indices[RUNS];
#pragma unroll
		for (int r = 0; r < RUNS; r++) indices[r] = Indices::at(args, min(first + r * THREADS, n - 1) / PIECES);
		T items[RUNS];
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			items[r] = indices[r] < limit ? Input::at(args, indices[r] * PIECES + (first + r * THREADS) % PIECES) : T{};
		}
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			const u64 i = first + r * THREADS;
			if (i >= n) break;
			dst[i] = items[r];
			if (indices[r] >= limit && bad == 0) bad = i / PIECES + 1;
		}
	}
	if (bad != 0) *alarm = bad;
}

} // namespace algo
