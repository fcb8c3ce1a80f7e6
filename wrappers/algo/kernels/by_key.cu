// ReduceByKey: a scan of Values that starts afresh after each run of equal Keys, and counts the runs as it goes.
// The last element of a run writes its result.

namespace algo {

using namespace tuning;
using K = Keys::Type;
using V = Values::Type;
constexpr u32 TILE = THREADS * RUNS * RUN;
static_assert(RUNS * RUN <= 32);

// Segments has the number of runs that have ended, and the combination of the values since.
template <class Count> struct Segments {
	struct Acc {
		Op::Acc open;
		Count ended;
	};
	static INLINE Acc identity() { return {Op::identity(), 0}; }
	static INLINE Acc lift(const V& value, bool ends) { return {ends ? Op::identity() : Op::lift(value, 0), ends}; }
	static INLINE Acc combine(const Args& args, const Acc& a, const Acc& b) {
		return {b.ended ? b.open : Op::combine(args, a.open, b.open), a.ended + b.ended};
	}
};
using Near = Segments<u32>;
using Far = Segments<u64>;

__global__ void __launch_bounds__(THREADS, BLOCKS)
reduce_by_key(ARGS, K* dst_keys, V* dst_values, u64 room, u64 n, Chain* chain, i64* result, u64* alarm) {
	if (n == 0) {
		*result = 0;
		return;
	}
	if (AHEAD >= 0) prefetch_tile<Keys, Values>(args, (u64(blockIdx.x) + AHEAD) * TILE, TILE, n);
	const u32 tile = take_tile(chain);
	const u64 start = u64(tile) * TILE;
	const u32 count = within(start, TILE, n), reach = within(start, TILE + 1, n);
	const u32 offset = (this_warp() * 32 * RUNS + this_lane()) * RUN;

	Run<K, RUN> keys[RUNS];
	Run<V, RUN> values[RUNS];
	load_runs<Keys>(args, start, count, offset, 32 * RUN, count == TILE && Keys::aligned(args), keys);
	load_runs<Values>(args, start, count, offset, 32 * RUN, count == TILE && Values::aligned(args), values);

	// Beyond the end the last key repeats, so no run ends there.
	u32 ends = 0;
	Near::Acc in_warp[RUNS];
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		const u32 at = offset + r * 32 * RUN;
		const K following = Keys::at(args, start + min(at + RUN, reach - 1));
		in_warp[r] = Near::identity();
#pragma unroll
		for (int j = 0; j < RUN; j++) {
			const K next = j + 1 < RUN ? keys[r][(j + 1) % RUN] : following;
			const bool last = Order<K>::key(keys[r][j]) != Order<K>::key(next) || at + j + 1 == reach;
			ends |= u32(last) << (r * RUN + j);
			in_warp[r] = Near::combine(args, in_warp[r], Near::lift(values[r][j], last));
		}
	}
	const Near::Acc total = scan_runs<Near>(args, in_warp);
	const Far::Acc before = before_warp<Far, THREADS / 32>(args, chain, tile, {total.open, total.ended});

#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		Near::Acc local = in_warp[r];
#pragma unroll
		for (int j = 0; j < RUN; j++) {
			const bool last = ends >> (r * RUN + j) & 1;
			const u64 place = before.ended + local.ended;
			if (last && place < room) {
				Op::Acc run = Op::combine(args, local.open, Op::lift(values[r][j], 0));
				if (local.ended == 0) run = Op::combine(args, before.open, run);
				dst_keys[place] = keys[r][j];
				dst_values[place] = Op::finish(Op::combine(args, Op::start(args), run));
			}
			local = Near::combine(args, local, Near::lift(values[r][j], last));
		}
	}
	if (tile == gridDim.x - 1 && threadIdx.x == THREADS - 1) report_count(before.ended + total.ended, room, result, alarm);
}

} // namespace algo
