// Histogram: counts Input in equal bins. While they fit, each block counts in shared memory, with several copies of
// each counter so that the lanes of a warp meet in few banks.

namespace algo {

using namespace tuning;
using T = Input::Type;
using Counter = Word<sizeof(Count)>;
constexpr u32 TILE = THREADS * RUNS * RUN;

// Bins has what the Go code worked out from the bounds.
template <class X, bool = is_float<X>> struct Bins;

// For integers, the bins that one step spans are whole + fraction/2^64, rounded up.
template <class X> struct Bins<X, false> {
	u64 count, lo, last, whole, fraction; // last is hi - lo

	template <class Bin> INLINE bool find(X x, Bin& bin) const {
		using Step = typename Order<X>::Key;
		const Step steps = Step(x) - Step(lo);
		bin = Bin(steps) * Bin(whole) + Bin(__umul64hi(steps, fraction));
		if constexpr (sizeof(X) == 8) {
			// Over so wide a range the rounding may show. Then bin*(last+1) is above steps*count.
			const u64 low = bin * last + bin, high = __umul64hi(bin, last) + (low < bin);
			const u64 exact_high = __umul64hi(steps, count);
			bin -= high > exact_high || (high == exact_high && low > steps * count);
		}
		return steps <= Step(last);
	}
};

template <class X> struct Bins<X, true> {
	u64 count, lo, hi, scale, unused; // but for count, the bits of doubles

	template <class Bin> INLINE bool find(X x, Bin& bin) const {
		const Wide<X> wide = x;
		const bool inside = wide >= Wide<X>(bit_cast<double>(lo)) && wide <= Wide<X>(bit_cast<double>(hi));
		const double place = (wide - bit_cast<double>(lo)) * bit_cast<double>(scale);
		bin = min(Bin(sizeof(Bin) == 4 ? __double2uint_rz(place) : __double2ull_rz(place)), Bin(count - 1));
		return inside;
	}
};

// each_bin gives add the bin of each element. What is not to be counted goes to one past the last, which spares a branch.
template <class Bin, class Add> INLINE void each_bin(const Args& args, u64 n, const Bins<T>& bins, Add add) {
	for (u64 start = u64(blockIdx.x) * TILE; start < n; start += u64(gridDim.x) * TILE) {
		const u32 count = within(start, TILE, n), offset = threadIdx.x * RUN;
		Run<T, RUN> runs[RUNS];
		load_runs<Input>(args, start, count, offset, THREADS * RUN, count == TILE && Input::aligned(args), runs);
#pragma unroll
		for (int i = 0; i < RUNS * RUN; i++) {
			Bin bin;
			const bool inside = bins.find(runs[i / RUN][i % RUN], bin);
			add(inside & (offset + i / RUN * THREADS * RUN + i % RUN < count) ? bin : Bin(bins.count));
		}
	}
}

__global__ void __launch_bounds__(THREADS) histogram_clear(ARGS, Counter* dst, u64 bins) {
	for (u64 i = u64(blockIdx.x) * THREADS + threadIdx.x; i < bins; i += u64(gridDim.x) * THREADS) dst[i] = 0;
}

// histogram_shared has 2^copy_bits of each counter. A single block needs no histogram_clear before it.
__global__ void __launch_bounds__(THREADS)
histogram_shared(ARGS, Counter* dst, u64 n, u64 count, u64 a, u64 b, u64 c, u64 d, u32 copy_bits) {
	extern __shared__ u32 counts[];
	const u32 bins = count, copies = 1 << copy_bits;
	for (u32 i = threadIdx.x; i < bins << copy_bits; i += THREADS) counts[i] = 0;
	__syncthreads();
	u32* own = counts + (threadIdx.x & (copies - 1));
	each_bin<u32>(args, n, {count, a, b, c, d}, [=](u32 bin) { atomicAdd(&own[bin << copy_bits], 1); });
	__syncthreads();
	for (u32 bin = threadIdx.x; bin < bins; bin += THREADS) {
		u32 total = 0;
		for (u32 copy = 0; copy < copies; copy++) total += counts[(bin << copy_bits) + ((copy + bin) & (copies - 1))];
		if (gridDim.x == 1) dst[bin] = total;
		else if (total != 0) atomicAdd(&dst[bin], Counter(total));
	}
}

// histogram_global adds up a thread's repeats first, as atomics on one address go one after another.
__global__ void __launch_bounds__(THREADS) histogram_global(ARGS, Counter* dst, u64 n, u64 count, u64 a, u64 b, u64 c, u64 d) {
	u64 latest = 0;
	Counter repeats = 0;
	each_bin<u64>(args, n, {count, a, b, c, d}, [&](u64 bin) {
		if (bin == count) return;
		if (bin != latest && repeats != 0) {
			atomicAdd(&dst[latest], repeats);
			repeats = 0;
		}
		latest = bin;
		repeats++;
	});
	if (repeats != 0) atomicAdd(&dst[latest], repeats);
}

} // namespace algo
