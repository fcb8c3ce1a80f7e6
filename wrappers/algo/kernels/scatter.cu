// Scatter: stores elements at Indices, each of which is PIECES of Input. Where one instruction stores an element,
// duplicates simply race. A larger one could end up as a mixture, so with CLAIMS the positions race first, and only the
// winner stores.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 TILE = THREADS * RUNS;

__global__ void __launch_bounds__(THREADS) scatter_claim(ARGS, u64* claims, u64 n, u64 limit) {
	if constexpr (CLAIMS) {
		for (u64 i = u64(blockIdx.x) * THREADS + threadIdx.x; i < n; i += u64(gridDim.x) * THREADS) {
			const u64 index = Indices::at(args, i);
			if (index < limit) claims[index] = i;
		}
	}
}

// n counts pieces. alarm gets one more than the position of an index that is not below limit; a negative one counts as huge.
__global__ void __launch_bounds__(THREADS) scatter(ARGS, T* dst, const u64* claims, u64 n, u64 limit, u64* alarm) {
	u64 bad = 0;
	for (u64 first = u64(blockIdx.x) * TILE + threadIdx.x; first < n; first += u64(gridDim.x) * TILE) {
		u64 indices[RUNS];
		Run<T, 1> items[RUNS];
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			const u64 i = min(first + r * THREADS, n - 1);
			indices[r] = Indices::at(args, i / PIECES);
			items[r].at[0] = Input::at(args, i);
		}
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			const u64 i = first + r * THREADS, index = indices[r];
			if (i >= n) break;
			if (index >= limit) bad = bad != 0 ? bad : i / PIECES + 1;
			else if (!CLAIMS) items[r].store(dst + index);
			else if (claims[index] == i / PIECES) dst[index * PIECES + i % PIECES] = items[r][0];
		}
	}
	if (bad != 0) *alarm = bad;
}

} // namespace algo
