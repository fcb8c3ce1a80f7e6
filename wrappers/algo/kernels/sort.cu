// Sort: a stable radix sort of Keys, and with PAIRS their Values, after Adinets and Merrill, "Onesweep: A Faster Least
// Significant Digit Radix Sort for GPUs" (2022). One pass counts all the digits. Then each byte takes one more, in which
// a tile learns by look-back where its keys go. A byte that all keys share takes none.
//
// Invariants of the look-back:
//  1. Tiles are handed out in order, to blocks that are running, and wait only for earlier ones.
//  2. A link holds a count in 30 bits, so a pass is a launch for each portion of the keys, with links of its own.
//  3. Each pass leaves every link with the same tag. The next counts on from that, so links are cleared only once.

namespace algo {

// One byte takes two passes if it is sorted in place.
constexpr int PASSES = sizeof(K) > 1 ? sizeof(K) : 2;

// A Step is one pass over one portion.
struct Step {
	u64 start[DIGITS]; // of each digit's keys in the output
	u32 tickets;
};

// The Plan starts as zeros. PASSES steps follow it for each portion.
struct alignas(16) Plan {
	u32 counted; // blocks
	u32 passes;  // a bit for each that must run

	INLINE Step* step(u32 portion, u32 pass) { return (Step*)(this + 1) + portion * PASSES + pass; }
};
static_assert(sizeof(Plan) == 16 && sizeof(Step) == 8 * (DIGITS + 1));

// make_plan turns the counts of the first portion's steps into starts, and picks the passes.
INLINE void make_plan(const Args& args, Plan* plan, u64 n, bool in_place) {
	__shared__ u64 sums[PASSES][DIGITS / 32];
	u32 passes = 0;
	for (int pass = 0; pass < PASSES; pass++) {
		volatile u64* start = plan->step(0, pass)->start;
		const u64 count = threadIdx.x < DIGITS ? start[threadIdx.x] : 0;
		const u64 before = sum_before(args, count, sums[pass]);
		if (threadIdx.x < DIGITS) start[threadIdx.x] = before;
		if (!__syncthreads_or(count == n)) passes |= 1 << pass;
	}
	// The last pass writes dst, and the first must not if that is its input. Any further pass does no harm.
	while (passes == 0 || (in_place && __popc(passes) % 2 == 1)) passes |= passes + 1;
	if (threadIdx.x == 0) plan->passes = passes;
}

// sort_count has COPIES of each counter, so that the lanes of a warp meet in few banks.
__global__ void __launch_bounds__(COUNT_THREADS) sort_count(ARGS, Plan* plan, u64 n, Key flip, u32 in_place) {
	constexpr u32 STEP = COUNT_THREADS * COUNT_RUNS * RUN;
	extern __shared__ u32 counts[];
	for (u32 i = threadIdx.x; i < PASSES * DIGITS * COPIES; i += COUNT_THREADS) counts[i] = 0;
	__syncthreads();
	u32* own = counts + threadIdx.x % COPIES;
	for (u64 start = u64(blockIdx.x) * STEP; start < n; start += u64(gridDim.x) * STEP) {
		const u32 count = within(start, STEP, n), offset = threadIdx.x * RUN;
		Run<K, RUN> runs[COUNT_RUNS];
		load_runs<Keys>(args, start, count, offset, COUNT_THREADS * RUN, count == STEP && Keys::aligned(args), runs);
#pragma unroll
		for (int i = 0; i < COUNT_RUNS * RUN; i++) {
			const u32 present = offset + i / RUN * COUNT_THREADS * RUN + i % RUN < count;
#pragma unroll
			for (u32 pass = 0; pass < PASSES; pass++) {
				atomicAdd(&own[(pass * DIGITS + Digit{pass, flip}(runs[i / RUN][i % RUN])) * COPIES], present);
			}
		}
	}
	__syncthreads();
	for (u32 i = threadIdx.x; i < PASSES * DIGITS; i += COUNT_THREADS) {
		u32 count = 0;
		for (int copy = 0; copy < COPIES; copy++) count += counts[i * COPIES + (copy + i) % COPIES];
		if (count != 0) atomicAdd(&plan->step(0, i / DIGITS)->start[i % DIGITS], u64(count));
	}
	__threadfence();
	__syncthreads();
	if (__syncthreads_or(threadIdx.x == 0 && atomicAdd(&plan->counted, 1) == gridDim.x - 1)) {
		__threadfence();
		make_plan(args, plan, n, in_place);
	}
}

// Links are one digit's counts in all the tiles of a portion.
struct Links {
	static constexpr u32 TAG = 1 << 30;
	u32* own;
	u32 stale; // the tag that the last pass left; the next is for a tile's count, and the one after for all so far

	INLINE void write(u32 tag, u32 count) const {
		asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(own), "r"(stale + tag * TAG + count));
	}

	// read gives the link of an earlier tile, with tag 0 for a stale one.
	INLINE u32 read(u32 back) const {
		u32 link;
		asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(link) : "l"(own - u64(back) * DIGITS));
		return link - stale;
	}

	// look_back returns the digit's count in all the earlier tiles. It reads several links at a time.
	INLINE u32 look_back(u32 tile) const {
		u32 before = 0;
		for (u32 back = 1; back <= tile; back += LINKS) {
			u32 links[LINKS];
#pragma unroll
			for (int i = 0; i < LINKS; i++) links[i] = back + i <= tile ? read(back + i) : 2 * TAG;
#pragma unroll
			for (int i = 0; i < LINKS; i++) {
				while (links[i] < TAG) links[i] = read(back + i);
				before += links[i] % TAG;
				if (links[i] >= 2 * TAG) return before;
			}
		}
		return before;
	}
};

// load_items reads a tile from an earlier pass's output, or from the source if that is null. A tile that is not whole
// goes through its stage, with filler behind it, as a loop is quicker to compile.
template <class Source, class T, class S>
INLINE void load_items(const Args& args, const T* earlier, u64 start, u32 count, u32 offset, S* stage, const S& filler,
                       Run<S, 1> (&items)[RUNS]) {
	if constexpr (is_buffer<Source>) earlier = earlier ? earlier : Source::start(args);
	if constexpr (!same<T, S>) {
#pragma unroll
		for (int r = 0; r < RUNS; r++) items[r].at[0] = offset + r * 32;
	} else if (count < TILE) {
#pragma unroll 2
		for (u32 i = offset; i < offset + RUNS * 32; i += 32) {
			stage[i] = i >= count ? filler : earlier ? earlier[start + i] : Source::at(args, start + i);
		}
#pragma unroll
		for (int r = 0; r < RUNS; r++) items[r].at[0] = stage[offset + r * 32];
		__syncthreads();
	} else if (is_buffer<Source> || earlier) {
#pragma unroll
		for (int r = 0; r < RUNS; r++) items[r].at[0] = (earlier + start + offset)[r * 32];
	} else {
#pragma unroll
		for (int r = 0; r < RUNS; r++) items[r].at[0] = Source::at(args, start + offset + r * 32);
	}
}

INLINE void prefetch_items(const Args& args, const K* keys, const V* values, u64 start, u64 n) {
	if (threadIdx.x != 0 || start >= n) return;
	const u32 count = within(start, TILE, n);
	if (keys) prefetch_bytes(keys + start, count * sizeof(K));
	else Keys::prefetch(args, start, count);
	if (!PAIRS || !STAGES) return;
	if (values) prefetch_bytes(values + start, count * sizeof(V));
	else Values::prefetch(args, start, count);
}

template <bool Whole>
INLINE void store_tile(const Args& args, K* keys, V* values, const V* earlier, u64 start, u32 count, Digit digit) {
	const Shared& shared = shared_tile();
#pragma unroll(Whole && STAGES ? RUNS : 1)
	for (int r = 0; r < RUNS; r++) {
		const u32 place = threadIdx.x + r * THREADS;
		if (!Whole && place >= count) break;
		const K key = shared.keys[place];
		const u64 to = shared.target[digit(key)];
		(keys + threadIdx.x + to)[r * THREADS] = key;
		if (PAIRS) (values + threadIdx.x + to)[r * THREADS] = value_of(args, shared.values[place], earlier, start);
	}
}

// sort_pass sorts one portion by one byte. The passes that run write dst and spare in turn.
__global__ void __launch_bounds__(THREADS, BLOCKS)
sort_pass(ARGS, K* dst_keys, V* dst_values, K* spare_keys, V* spare_values, u64 n, Key flip, Plan* plan, u32* links,
          u32 pass, u32 portion) {
	Shared& shared = shared_tile();
	Step* step = plan->step(portion, pass);
	const u32 passes = plan->passes;
	if (threadIdx.x == 0) shared.tile = atomicAdd(&step->tickets, 1);
	if ((passes >> pass & 1) == 0) return;
	const u32 done = __popc(passes & ((1 << pass) - 1));
	const bool to_dst = __popc(passes >> pass) % 2 == 1;
	const K* earlier_keys = done == 0 ? nullptr : to_dst ? spare_keys : dst_keys;
	const V* earlier_values = done == 0 ? nullptr : to_dst ? spare_values : dst_values;
	const u64 first_tile = u64(portion) * PORTION_TILES;
	if (AHEAD >= 0) prefetch_items(args, earlier_keys, earlier_values, (first_tile + blockIdx.x + AHEAD) * TILE, n);
	__syncthreads();

	const u32 tile = shared.tile;
	const u64 start = (first_tile + tile) * TILE;
	const u32 count = within(start, TILE, n);
	const Digit digit{pass, flip};
	Items items;
	load_items<Keys>(args, earlier_keys, start, count, items.offset(0), shared.keys, digit.filler(), items.keys);

	const Links link{links + (first_tile + tile) * DIGITS + threadIdx.x, 2 * done * Links::TAG};
	u32 with_digit = count_digits(items, digit);
	if (threadIdx.x < DIGITS) link.write(1, with_digit);
	const u32 first = place_digits(args, with_digit);
	stage_keys(items, digit);

	if constexpr (PAIRS) {
		// Only now, so that the values can have the keys' registers.
		Run<Staged, 1> staged[RUNS];
		load_items<Values>(args, earlier_values, start, count, items.offset(0), shared.values, Staged{}, staged);
		stage_values(items, staged);
	}

	if (threadIdx.x < DIGITS) {
		const u64 digit_start = step->start[threadIdx.x];
		const u32 before = link.look_back(tile);
		link.write(2, before + with_digit);
		const u64 target = digit_start + before;
		if (tile == gridDim.x - 1 && start + TILE < n) plan->step(portion + 1, pass)->start[threadIdx.x] = target + with_digit;
		// Keys that changed since they were counted must not lead outside the buffers.
		const u32 real = first < count ? min(with_digit, count - first) : 0;
		shared.target[threadIdx.x] = (target + real <= n ? target : 0) - first;
	}
	__syncthreads();

	K* keys = to_dst ? dst_keys : spare_keys;
	V* values = to_dst ? dst_values : spare_values;
	if (count == TILE) store_tile<true>(args, keys, values, earlier_values, start, count, digit);
	else store_tile<false>(args, keys, values, earlier_values, start, count, digit);
}

} // namespace algo
