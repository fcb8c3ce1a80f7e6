// Scan: the running combination of Input with Op, in one pass. A tile stays in registers while it looks back.

namespace algo {

using namespace tuning;
using T = Input::Type;
using Acc = Op::Acc;
constexpr u32 TILE = THREADS * RUNS * RUN;

__global__ void __launch_bounds__(THREADS, BLOCKS) scan(ARGS, T* dst, u64 n, Chain* chain) {
	if (AHEAD >= 0) prefetch_tile<Input>(args, (u64(blockIdx.x) + AHEAD) * TILE, TILE, n);
	const u32 tile = take_tile(chain);
	const u64 start = u64(tile) * TILE;
	const u32 count = within(start, TILE, n);
	const u32 offset = (this_warp() * 32 * RUNS + this_lane()) * RUN;

	// What stands in beyond the end affects only results that are not stored.
	Run<T, RUN> runs[RUNS];
	load_runs<Input>(args, start, count, offset, 32 * RUN, count == TILE && Input::aligned(args), runs);
	Acc in_warp[RUNS];
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		in_warp[r] = Op::lift(runs[r][0], 0);
#pragma unroll
		for (int j = 1; j < RUN; j++) in_warp[r] = Op::combine(args, in_warp[r], Op::lift(runs[r][j], 0));
	}
	Acc before = before_warp<Op, THREADS / 32>(args, chain, tile, scan_runs<Op>(args, in_warp));
	before = Op::combine(args, Op::start(args), before);

	// The large prefix comes in last, so that a float is rounded at its size only once.
	const bool fast = count == TILE && is_aligned(dst);
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		Run<T, RUN> out;
		Acc local = in_warp[r];
#pragma unroll
		for (int j = 0; j < RUN; j++) {
			Acc through = Op::combine(args, local, Op::lift(runs[r][j], 0));
			out.at[j] = Op::finish(Op::combine(args, before, EXCLUSIVE ? local : through));
			local = through;
		}
		store_run(dst + start, count, offset + r * 32 * RUN, fast, out);
	}
}

} // namespace algo
