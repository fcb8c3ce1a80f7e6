// Select: the elements of Input that Keep accepts, in order and in one pass. Each warp packs its own into shared memory
// while the tile looks back. With PARTITION the others follow them.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 SPAN = 32 * RUNS, TILE = THREADS * RUNS;

// A large element is fetched again rather than staged.
using Staged = Either<STAGES, T, u16>;
static_assert(TILE <= 1 << 16);

template <class S> INLINE S staged_form(const T& element, u32 offset) {
	if constexpr (same<S, T> && STAGES) return element;
	else return offset;
}

template <class S> INLINE decltype(auto) element_of(const Args& args, const S& staged, u64 start) {
	if constexpr (same<S, T> && STAGES) return staged;
	else return Input::at(args, start + staged);
}

// pack puts the warp's kept elements at the front of its stage, and the others, reversed, at the back.
// That is cheaper than a branch even where nobody wants the others.
template <bool Fast> INLINE u32 pack(const Args& args, u64 start, u32 count, Staged* stage) {
	const u32 first = this_warp() * SPAN;
	Run<T, 1> items[RUNS];
	load_runs<Input>(args, start, count, first + this_lane(), 32, Fast, items);
	bool keeps[RUNS];
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		const u32 offset = first + r * 32 + this_lane();
		keeps[r] = (Fast || offset < count) && Keep::call(args, start + first + this_lane() + r * 32, items[r][0]);
	}
	u32 kept = 0;
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		const u32 place = r * 32 + this_lane();
		const u32 votes = __ballot_sync(ALL_LANES, keeps[r]);
		const u32 rank = kept + __popc(votes & lanes_below());
		stage[keeps[r] ? rank : SPAN - 1 - (place - rank)] = staged_form<Staged>(items[r][0], first + place);
		kept += __popc(votes);
	}
	return kept;
}

__global__ void __launch_bounds__(THREADS, BLOCKS)
select(ARGS, T* dst, u64 room, u64 n, Chain* chain, i64* result, u64* alarm) {
	__shared__ Staged stages[TILE];
	if (AHEAD >= 0) prefetch_tile<Input, Keep>(args, (u64(blockIdx.x) + AHEAD) * TILE, TILE, n);
	const u32 tile = take_tile(chain);
	const u64 start = u64(tile) * TILE;
	const u32 count = within(start, TILE, n), first = this_warp() * SPAN;
	Staged* stage = stages + first;

	u32 kept = 0;
	if (count == TILE && Input::aligned(args)) kept = pack<true>(args, start, count, stage);
	else if (count > 0) kept = pack<false>(args, start, count, stage);
	const u64 before = before_warp<Sum<u64>, THREADS / 32>(args, chain, tile, kept);

	const u32 fitting = before < room ? within(before, kept, room) : 0;
	T* front = dst + before;
#pragma unroll(STAGES ? 4 : 1)
	for (u32 i = this_lane(); i < fitting; i += 32) front[i] = element_of(args, stage[i], start);
	if (PARTITION && first < count) {
		// Their place is known only at the end. For now they grow down from the last element.
		const u32 others = min(SPAN, count - first) - kept;
		T* back = dst + (n - (start + first - before) - others);
		for (u32 i = this_lane(); i < others; i += 32) back[i] = element_of(args, stage[SPAN - others + i], start);
	}
	if (tile == gridDim.x - 1 && threadIdx.x == THREADS - 1) {
		report_count(before + kept, room, result, alarm);
		if (PARTITION) chain->result = before + kept;
	}
}

// reverse_others puts the second half of a partition in order.
__global__ void __launch_bounds__(THREADS) reverse_others(ARGS, T* dst, u64 n, const Chain* chain) {
	if constexpr (PARTITION) {
		const u64 kept = chain->result, pairs = (n - kept) / 2;
		for (u64 i = u64(blockIdx.x) * THREADS + threadIdx.x; i < pairs; i += u64(gridDim.x) * THREADS) {
			T low;
			low = dst[kept + i];
			dst[kept + i] = dst[n - 1 - i];
			dst[n - 1 - i] = low;
		}
	}
}

} // namespace algo
