// Scatter: stores the elements of Input at Indices. Where one instruction stores an element, duplicates simply race.
// A larger one could end up as a mixture, so with CLAIMS the positions race first, and only the winner stores.

namespace algo {

using namespace tuning;
using T = Input::Type;
constexpr u32 TILE = THREADS * RUNS;

// each_index visits the indices below limit. alarm gets one more than the position of any other.
template <class Visit> INLINE void each_index(const Args& args, u64 n, u64 limit, u64* alarm, Visit visit) {
	u64 bad = 0;
	for (u64 start = u64(blockIdx.x) * TILE; start < n; start += u64(gridDim.x) * TILE) {
		const u32 count = within(start, TILE, n);
		Run<Indices::Type, 1> indices[RUNS];
		Run<T, 1> items[RUNS];
		load_runs<Indices>(args, start, count, threadIdx.x, THREADS, count == TILE && Indices::aligned(args), indices);
		load_runs<Input>(args, start, count, threadIdx.x, THREADS, count == TILE && Input::aligned(args), items);
#pragma unroll
		for (int r = 0; r < RUNS; r++) {
			const u32 offset = threadIdx.x + r * THREADS;
			if (offset >= count) break;
			if (u64(indices[r][0]) < limit) visit(start + offset, u64(indices[r][0]), items[r]);
			else if (bad == 0) bad = start + offset + 1;
		}
	}
	if (bad != 0) *alarm = bad;
}

__global__ void __launch_bounds__(THREADS) scatter_claim(ARGS, u64* claims, u64 n, u64 limit, u64* alarm) {
	if constexpr (CLAIMS) {
		each_index(args, n, limit, alarm, [=](u64 position, u64 index, const Run<T, 1>&) { claims[index] = position; });
	}
}

__global__ void __launch_bounds__(THREADS) scatter(ARGS, T* dst, const u64* claims, u64 n, u64 limit, u64* alarm) {
	each_index(args, n, limit, alarm, [=](u64 position, u64 index, const Run<T, 1>& item) {
		if (!CLAIMS) item.store(dst + index);
		else if (claims[index] == position) dst[index] = item[0];
	});
}

} // namespace algo
