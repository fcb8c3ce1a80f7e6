// LowerBound: a binary search of Sorted for each of Targets. All take the same number of steps, so a thread runs
// several side by side.

namespace algo {

using namespace tuning;
using T = Sorted::Type;
constexpr u32 TILE = THREADS * RUNS;

__global__ void __launch_bounds__(THREADS) lower_bound(ARGS, Index* dst, u64 n, u64 sorted) {
	const u64 start = u64(blockIdx.x) * TILE;
	const u32 count = within(start, TILE, n);
	Run<T, 1> targets[RUNS];
	load_runs<Targets>(args, start, count, threadIdx.x, THREADS, count == TILE && Targets::aligned(args), targets);

	// Each answer is one of the left places from first on.
	Word<sizeof(Index)> first[RUNS] = {};
	for (u64 left = sorted + 1; left > 1; left -= left / 2) {
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			const T probe = Sorted::at(args, first[r] + left / 2 - 1);
			if (Order<T>::key(probe) < Order<T>::key(targets[r][0])) first[r] += left / 2;
		}
	}
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		if (threadIdx.x + r * THREADS < count) dst[start + threadIdx.x + r * THREADS] = first[r];
	}
}

} // namespace algo
