// Reduce: combines each row of Input with Op. The order of the steps depends on the shape alone, and not on the GPU,
// the alignment or the timing.

namespace algo {

using namespace tuning;
using T = Input::Type;
using Acc = Op::Acc;
constexpr int WARPS = THREADS / 32;
static_assert(sizeof(Acc) <= ACC_BYTES);

// deliver stores a row's result. The host watches for an answer, so each word of that has 32 bits and says that it is there.
INLINE void deliver(const Args& args, Op::Out* dst, volatile u64* answer, const Acc& total) {
	const Acc all = Op::combine(args, Op::start(args), total);
	if (answer == nullptr) {
		*dst = Op::finish(all);
		return;
	}
	const Pieces<Op::Out> pieces(Op::finish(all));
#pragma unroll(Pieces<Op::Out>::unrolled)
	for (int i = 0; i < pieces.count; i++) answer[i] = 1ull << 32 | pieces.at[i];
}

// block_reduce combines what the first lanes of the warps have. Thread 0 has the result.
INLINE Acc block_reduce(const Args& args, const Acc& warp_total) {
	__shared__ Acc warps[WARPS];
	if (this_lane() == 0) warps[this_warp()] = warp_total;
	__syncthreads();
	return warp_reduce<Op>(args, this_lane() < WARPS ? warps[this_lane()] : Op::identity(), WARPS);
}

// The threads of a team read side by side. Where order matters, each warp is a team with a stretch of its own.
constexpr u32 TEAM = Op::commutes ? THREADS : 32;
constexpr u32 STEP = TEAM * RUNS * RUN;

// reduce_step combines the caller's part of count elements, from a position in a row on.
template <bool Fast> INLINE Acc reduce_step(const Args& args, u64 row_start, u64 position, u32 count) {
	const u32 offset = threadIdx.x % TEAM * RUN;
	Run<T, RUN> runs[RUNS];
	load_runs<Input>(args, row_start + position, count, offset, TEAM * RUN, Fast, runs);
	Acc total = Op::identity();
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		Acc run = Op::identity();
#pragma unroll
		for (int j = 0; j < RUN; j++) {
			const u32 at = offset + r * TEAM * RUN + j;
			if (Fast || at < count) run = Op::combine(args, run, Op::lift(runs[r][j], position + at));
		}
		total = Op::combine(args, total, Op::commutes ? run : warp_reduce<Op>(args, run));
	}
	return total;
}

// reduce_parts gives each block a part of a row, of a whole number of tiles. With one part a row it writes dst.
__global__ void __launch_bounds__(THREADS, BLOCKS)
reduce_parts(ARGS, Op::Out* dst, u64* answer, Acc* partials, u64 width, u32 parts, u64 part) {
#if __CUDA_ARCH__ >= 900
	asm volatile("griddepcontrol.launch_dependents;");
#endif
	const u32 row = blockIdx.x / parts;
	const u64 row_start = row * width, stretch = part / (THREADS / TEAM);
	u64 position = blockIdx.x % parts * part + threadIdx.x / TEAM * stretch;
	const u64 end = min(position + stretch, width);

	Acc total = Op::identity();
	if (Input::aligned(args) && row_start % RUN == 0) {
		for (; position + STEP <= end; position += STEP) {
			total = Op::combine(args, total, reduce_step<true>(args, row_start, position, STEP));
		}
	}
	for (; position < end; position += STEP) {
		total = Op::combine(args, total, reduce_step<false>(args, row_start, position, within(position, STEP, end)));
	}
	total = block_reduce(args, Op::commutes ? warp_reduce<Op>(args, total) : total);
	if (threadIdx.x != 0) return;
	if (parts == 1) deliver(args, dst + row, answer, total);
	else partials[blockIdx.x] = total;
}

// share_of combines one member's share of n values, of which get gives each.
template <class Get> INLINE Acc share_of(const Args& args, u32 n, u32 member, u32 members, Get get) {
	const u32 each = (n + members - 1) / members;
	const u32 first = Op::commutes ? member : member * each;
	const u32 end = Op::commutes ? n : min(first + each, n);
	Acc total = Op::identity();
#pragma unroll(sizeof(Acc) > 16 ? 1 : 4)
	for (u32 i = first; i < end; i += Op::commutes ? members : 1) total = Op::combine(args, total, get(i));
	return total;
}

// reduce_partials gives each block the parts of one row. Where it can, it is launched while reduce_parts still runs.
__global__ void __launch_bounds__(THREADS) reduce_partials(ARGS, Op::Out* dst, u64* answer, Acc* partials, u32 parts) {
#if __CUDA_ARCH__ >= 900
	asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
	partials += u64(blockIdx.x) * parts;
	Acc total = share_of(args, parts, threadIdx.x, THREADS, [=](u32 i) { return partials[i]; });
	total = block_reduce(args, warp_reduce<Op>(args, total));
	if (threadIdx.x == 0) deliver(args, dst + blockIdx.x, answer, total);
}

// reduce_narrow gives each row 2^lane_bits lanes of a warp.
__global__ void __launch_bounds__(THREADS) reduce_narrow(ARGS, Op::Out* dst, u32 width, u64 rows, u32 lane_bits) {
	const u64 row = (u64(blockIdx.x) * THREADS + threadIdx.x) >> lane_bits;
	const u32 lanes = 1 << lane_bits, member = threadIdx.x & (lanes - 1);
	const u32 present = row < rows ? width : 0;
	const bool aligned = Input::aligned(args);
	Acc total;
	if (width % RUN != 0) {
		total = share_of(args, present, member, lanes, [&](u32 i) { return Op::lift(Input::at(args, row * width + i), i); });
	} else {
		total = share_of(args, present / RUN, member, lanes, [&](u32 r) {
			Run<T, RUN> runs[1];
			load_runs<Input>(args, row * width, width, r * RUN, 0, aligned, runs);
			Acc run = Op::lift(runs[0][0], r * RUN);
#pragma unroll
			for (int j = 1; j < RUN; j++) run = Op::combine(args, run, Op::lift(runs[0][j], r * RUN + j));
			return run;
		});
	}
	total = warp_reduce<Op>(args, total, lanes);
	if (member == 0 && row < rows) deliver(args, dst + row, nullptr, total);
}

} // namespace algo
