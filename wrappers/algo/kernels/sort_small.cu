// Sort for what one block can hold: every pass stays in shared memory, and all take one launch.

namespace algo {

template <class S> INLINE S staged_at(const Args& args, u32 offset) {
	if constexpr (same<S, V>) return Values::at(args, offset);
	else return offset;
}

// sort_small sorts up to one tile. Values that are not staged must not be in place.
__global__ void __launch_bounds__(THREADS) sort_small(ARGS, K* dst_keys, V* dst_values, u32 n, Key flip) {
	Shared& shared = shared_tile();
	Items items;
	Run<Staged, 1> values[RUNS];
	items.n = (n + THREADS - 1) / THREADS;
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		if (r >= items.n) break;
		const K key = Keys::at(args, min(items.offset(r), n - 1));
		items.keys[r].at[0] = items.offset(r) < n ? key : Digit{0, flip}.filler();
		if (PAIRS) values[r].at[0] = staged_at<Staged>(args, min(items.offset(r), n - 1));
	}
#pragma unroll 1
	for (Digit digit{0, flip};; digit.byte++) {
		place_digits(args, count_digits(items, digit));
		stage_keys(items, digit);
		if (PAIRS) stage_values(items, values);
		__syncthreads();
		if (digit.byte == sizeof(K) - 1) break;
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			if (r >= items.n) break;
			items.keys[r].at[0] = shared.keys[items.offset(r)];
			if (PAIRS) values[r].at[0] = shared.values[items.offset(r)];
		}
	}
	for (u32 i = threadIdx.x; i < n; i += THREADS) {
		dst_keys[i] = shared.keys[i];
		if (PAIRS) dst_values[i] = value_of(args, shared.values[i], nullptr, 0);
	}
}

} // namespace algo
