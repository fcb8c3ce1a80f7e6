// Radix select, for a TopK with a large k, after Alabi and others, "Fast k-selection algorithms for graphics processing
// units" (2012). It finds the rank of each row's kth element, 11 bits a round: first those of the key and then, among
// equal keys, those of the position. A row takes no further rounds once all that is left of it is wanted.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 DIGITS = 1 << 11, EACH = DIGITS / THREADS, TILE = THREADS * RUNS * RUN;

// A Cut is a key and a position. Of the bits that are not yet known, all are set.
using Cut = Array<u64, 2>;

// A Search starts as zeros.
struct Search {
	u64 counts[DIGITS];
	u64 better; // elements that are known to come before the cut
	u32 counted; // blocks
	u32 over;
};
static_assert(sizeof(Search) == 8 * (DIGITS + 2));

// A Round looks at the bits from shift up to above, of the key or of the position. The first has none above those.
struct Round {
	u32 first, of_position, shift, above;

	INLINE u32 digit(u64 bits) const { return bits >> shift & ((1 << (above - shift)) - 1); }
	INLINE bool agrees(u64 bits, u64 known) const { return first || (bits ^ known) >> above == 0; }
};

// narrow picks the digit in which the kth element lies, and clears the counts for the next round.
INLINE void narrow(const Args& args, volatile Search& search, Cut& cut, Round round, u64 k) {
	__shared__ u64 warps[THREADS / 32];
	u64 counts[EACH], own = 0, before = search.better;
	for (int i = 0; i < EACH; i++) {
		counts[i] = search.counts[threadIdx.x * EACH + i];
		search.counts[threadIdx.x * EACH + i] = 0;
		own += counts[i];
	}
	const u64 through = warp_scan<Sum<u64>>(args, own);
	if (this_lane() == 31) warps[this_warp()] = through;
	__syncthreads();
	before += through - own;
	for (int w = 0; w < this_warp(); w++) before += warps[w];
	if (threadIdx.x == 0) search.counted = 0;
	for (int i = 0; i < EACH; before += counts[i++]) {
		if (before >= k || before + counts[i] < k) continue;
		if (!round.of_position) cut[1] = ~0ull;
		u64& bits = cut[round.of_position];
		const u64 known = round.first ? 0 : bits >> round.above << round.above;
		bits = known | ((u64(threadIdx.x * EACH + i + 1) << round.shift) - 1);
		search.better = before;
		search.over = before + counts[i] == k;
	}
}

__global__ void __launch_bounds__(THREADS) radix_round(ARGS, Search* searches, Cut* cuts, u64 width, u32 parts, u64 part,
                                                       u64 k, u64 flip, u32 first, u32 of_position, u32 shift, u32 above) {
	__shared__ u32 counts[DIGITS];
	const u32 row = blockIdx.x / parts;
	Search& search = searches[row];
	if (search.over) return;
	const Round round{first, of_position, shift, above};
	const Cut cut = first && !of_position ? Cut{} : cuts[row];
	const u64 known = of_position ? cut[1] : cut[0];
	for (u32 i = threadIdx.x; i < DIGITS; i += THREADS) counts[i] = 0;
	__syncthreads();

	const u64 row_start = row * width, begin = blockIdx.x % parts * part, end = min(begin + part, width);
	const bool aligned = Input::aligned(args) && row_start % RUN == 0;
	for (u64 position = begin; position < end; position += TILE) {
		const u32 count = within(position, TILE, end);
		Run<T, RUN> runs[RUNS];
		load_runs<Input>(args, row_start + position, count, threadIdx.x * RUN, THREADS * RUN, aligned && count == TILE, runs);
#pragma unroll
		for (int i = 0; i < RUNS * RUN; i++) {
			const u32 offset = (threadIdx.x + i / RUN * THREADS) * RUN + i % RUN;
			const u64 key = Order<T>::key(runs[i / RUN][i % RUN]) ^ Order<T>::Key(flip);
			const u64 bits = of_position ? position + offset : key;
			const bool in_play = offset < count && round.agrees(bits, known) && (!of_position || key == cut[0]);
			if (in_play) atomicAdd(&counts[round.digit(bits)], 1);
		}
	}
	__syncthreads();
	for (u32 i = threadIdx.x; i < DIGITS; i += THREADS) {
		if (counts[i] != 0) atomicAdd(&search.counts[i], u64(counts[i]));
	}
	__threadfence();
	__syncthreads();
	if (__syncthreads_or(threadIdx.x == 0 && atomicAdd(&search.counted, 1) == parts - 1)) {
		__threadfence();
		narrow(args, search, cuts[row], round, k);
	}
}

} // namespace algo
