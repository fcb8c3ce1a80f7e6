// Scatter: stores elements at Indices, each of which is PIECES of Input. Where one instruction stores an element,
// duplicates simply race. A larger one could end up as a mixture, so the positions race first for a place in a hash
// table, and only the winner stores.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 TILE = THREADS * RUNS;

// Claims start as zeros, and stay at most half full. An entry is one more than the position that won its index.
struct Claims {
	u64* entries;
	u64 mask;

	// winner returns the position that has an index, which is the caller's own if it is the first to Take it.
	template <bool Take> INLINE u64 winner(const Args& args, u64 index, u64 position) const {
		u64 hash = index * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
		for (u64 tried = 0; tried <= mask; tried++) {
			u64* place = entries + ((hash + tried) & mask);
			u64 entry = Take ? *(volatile u64*)place : *place;
			if (Take && entry == 0) entry = atomicCAS(place, 0, position + 1);
			if (entry == 0) break;
			if (entry - 1 == position || u64(Indices::at(args, entry - 1)) == index) return entry - 1;
		}
		return position;
	}
};

__global__ void __launch_bounds__(THREADS) scatter_claim(ARGS, u64* claims, u64 mask, u64 n, u64 limit) {
	for (u64 i = u64(blockIdx.x) * THREADS + threadIdx.x; i < n; i += u64(gridDim.x) * THREADS) {
		const u64 index = Indices::at(args, i);
		if (index < limit) Claims{claims, mask}.winner<true>(args, index, i);
	}
}

// n counts pieces, and claims may be null. alarm gets one more than the position of an index that is not below limit;
// a negative one counts as huge.
__global__ void __launch_bounds__(THREADS) scatter(ARGS, T* dst, u64* claims, u64 mask, u64 n, u64 limit, u64* alarm) {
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
			if (index >= limit) {
				if (bad == 0) bad = i / PIECES + 1;
			} else if (claims == nullptr) {
				items[r].store(dst + index);
			} else if (Claims{claims, mask}.winner<false>(args, index, i / PIECES) == i / PIECES) {
				dst[index * PIECES + i % PIECES] = items[r][0];
			}
		}
	}
	if (bad != 0) *alarm = bad;
}

} // namespace algo
