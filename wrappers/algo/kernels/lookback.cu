// Prefixes across blocks in one pass, after Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled
// Look-back" (2016). There a tile combines whatever its predecessors have published by then, so a float sum depends on
// timing. Here tiles form groups of 32. Within a group the totals combine in a fixed tree, and the groups combine from
// left to right, which gives the same bits from whichever prefix a tile starts.
//
// Invariants:
//  1. Tiles are handed out in order, to blocks that are running. A tile waits only for earlier ones, so none waits for ever.
//  2. Each word of a message carries its tag, so a reader needs no fence: it has a message once all the tags agree.
//  3. A tile's message is written once. A group's is written twice, by its last tile: the total, and then the prefix.

namespace algo {

enum Tag : u32 { NOTHING, TOTAL, PREFIX };

template <class T> struct Message {
	u64 words[Pieces<T>::count];

	INLINE void write(Tag tag, const T& value) {
		Pieces<T> pieces(value);
#pragma unroll(Pieces<T>::unrolled)
		for (int i = 0; i < pieces.count; i++) {
			asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(words + i), "l"(u64(tag) << 32 | pieces.at[i]));
		}
	}

	INLINE Tag read(T& value) const {
		Pieces<T> pieces;
		u32 all = ~0u;
#pragma unroll(Pieces<T>::unrolled)
		for (int i = 0; i < pieces.count; i++) {
			u64 word;
			asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(words + i));
			pieces.at[i] = u32(word);
			all &= word >> 32;
		}
		value = pieces.whole();
		return Tag(all);
	}
};

// A Chain starts as zeros. A message for each tile follows it, and then one for each group. One tile needs none.
struct alignas(128) Chain {
	u32 tickets;
	u64 result; // for a later kernel
};

// take_tile returns the block's tile.
INLINE u32 take_tile(Chain* chain) {
	__shared__ u32 tile;
	if (gridDim.x == 1) return 0;
	if (threadIdx.x == 0) tile = atomicAdd(&chain->tickets, 1);
	__syncthreads();
	return tile;
}

// look_back publishes a tile's total, and returns the combination of all earlier tiles. One warp calls it.
template <class M> INLINE typename M::Acc look_back(const Args& args, Chain* chain, u32 tile, typename M::Acc total) {
	using Acc = typename M::Acc;
	if (gridDim.x == 1) return M::identity();
	auto* tiles = (Message<Acc>*)(chain + 1);
	auto* groups = tiles + gridDim.x;
	const u32 lane = this_lane(), group = tile / 32, place = tile % 32;
	const bool closes_group = place == 31 && lane == 0;
	if (lane == 0) tiles[tile].write(TOTAL, total);

	Acc seen = M::identity();
	bool waiting = lane < place;
	while (__any_sync(ALL_LANES, waiting)) {
		if (waiting) waiting = tiles[32 * group + lane].read(seen) == NOTHING;
	}
	const Acc in_group = from_lane(warp_reduce<M>(args, seen), 0);
	const Acc group_total = M::combine(args, in_group, total);
	if (closes_group) groups[group].write(TOTAL, group_total);

	// The lanes watch the 32 groups before this one, until one has a prefix and all after that have totals.
	int nearest;
	u32 missing;
	do {
		seen = M::identity();
		Tag tag = group + lane < 32 ? PREFIX : groups[group + lane - 32].read(seen);
		nearest = 31 - __clz(__ballot_sync(ALL_LANES, tag == PREFIX));
		missing = __ballot_sync(ALL_LANES, tag == NOTHING);
	} while (nearest < 0 || missing >> nearest != 0);
	Acc before_group = from_lane(seen, nearest);
	for (int next = nearest + 1; next < 32; next++) before_group = M::combine(args, before_group, from_lane(seen, next));
	if (closes_group) groups[group].write(PREFIX, M::combine(args, before_group, group_total));
	return M::combine(args, before_group, in_group);
}

// before_warp takes the total of each warp of a tile, and returns the combination of all that comes before the caller's.
template <class M, int Warps>
INLINE typename M::Acc before_warp(const Args& args, Chain* chain, u32 tile, typename M::Acc warp_total) {
	using Acc = typename M::Acc;
	static_assert(sizeof(Message<Acc>) <= tuning::MESSAGE_BYTES);
	__shared__ Acc warps[Warps];
	const u32 lane = this_lane();
	if (lane == 0) warps[this_warp()] = warp_total;
	__syncthreads();
	if (this_warp() == 0) {
		Acc through = warp_scan<M>(args, lane < Warps ? warps[lane] : M::identity());
		Acc before = look_back<M>(args, chain, tile, from_lane(through, Warps - 1));
		Acc in_tile = from_below(through, 1);
		if (lane < Warps) warps[lane] = lane == 0 ? before : M::combine(args, before, in_tile);
	}
	__syncthreads();
	return warps[this_warp()];
}

// scan_runs takes the totals of a thread's runs, where run r of all lanes comes before run r+1 of any. It replaces each by
// the combination of the warp's earlier runs, and returns the warp's total.
template <class M, int Runs> INLINE typename M::Acc scan_runs(const Args& args, typename M::Acc (&runs)[Runs]) {
	auto total = M::identity();
#pragma unroll
	for (int r = 0; r < Runs; r++) {
		auto through = warp_scan<M>(args, runs[r]);
		auto earlier = from_below(through, 1);
		runs[r] = this_lane() == 0 ? total : M::combine(args, total, earlier);
		total = M::combine(args, total, from_lane(through, 31));
	}
	return total;
}

// report_count is the end of an algorithm that keeps some elements. alarm may be null.
INLINE void report_count(u64 kept, u64 room, i64* count, u64* alarm) {
	*count = kept;
	if (kept > room && alarm) *alarm = kept;
}

} // namespace algo
