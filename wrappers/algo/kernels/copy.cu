// Copy: stores Input.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 TILE = THREADS * RUNS * RUN;

__global__ void __launch_bounds__(THREADS) copy(ARGS, T* dst, u64 n) {
	const u64 start = u64(blockIdx.x) * TILE;
	const u32 count = within(start, TILE, n), offset = threadIdx.x * RUN;
	Run<T, RUN> runs[RUNS];
	load_runs<Input>(args, start, count, offset, THREADS * RUN, count == TILE && Input::aligned(args), runs);
	const bool fast = count == TILE && is_aligned(dst);
#pragma unroll
	for (int r = 0; r < RUNS; r++) store_run(dst + start, count, offset + r * THREADS * RUN, fast, runs[r]);
}

} // namespace algo
