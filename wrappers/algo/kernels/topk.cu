// TopK for a small k, in one pass. A block keeps candidates in shared memory, and lets in only what beats the kth best
// that it has seen. When they fill the room it sorts them, which raises that bar. Soon nearly nothing gets in.

namespace algo {

using namespace tuning;
using T = Input::Type;
using Key = Order<T>::Key;
using Candidate = Rank<Key, Word<sizeof(Index)>>;
static_assert(sizeof(Candidate) == CANDIDATE_BYTES && RUNS * RUN <= 32);

// A Shortlist is a block's candidates. Its room is a power of two: at least 2k, or else all the block's elements.
struct Shortlist {
	Candidate* entries;
	u32* offered; // may be above room
	u32 k, room;
	Candidate bar;

	INLINE Shortlist(u32 k, u32 room) : k(k), room(room), bar(Candidate::worst()) {
		extern __shared__ uint4 memory[];
		__shared__ u32 count;
		entries = (Candidate*)memory;
		offered = &count;
		if (threadIdx.x == 0) count = 0;
		__syncthreads();
	}

	// sort is Batcher's bitonic network, on a power of two of entries.
	__device__ __noinline__ static void sort(u32 n) {
		extern __shared__ uint4 memory[];
		Candidate* entries = (Candidate*)memory;
		for (u32 size = 2; size <= n; size *= 2) {
			for (u32 distance = size / 2; distance > 0; distance /= 2) {
				for (u32 pair = threadIdx.x; pair < n / 2; pair += blockDim.x) {
					const u32 i = 2 * pair - (pair & (distance - 1));
					const Candidate a = entries[i], b = entries[i + distance];
					if ((b < a) != ((i & size) == 0)) continue;
					entries[i] = b;
					entries[i + distance] = a;
				}
				__syncthreads();
			}
		}
	}

	// offer takes those of a thread's N candidates that have a bit in pending. All threads call it.
	template <int N, class Get> INLINE void offer(u32 pending, Get candidate) {
		while (true) {
			if (pending != 0) {
#pragma unroll
				for (int i = 0; i < N; i++) {
					if ((pending >> i & 1) == 0) continue;
					if (candidate(i) < bar) {
						const u32 place = atomicAdd(offered, 1);
						if (place >= room) break;
						entries[place] = candidate(i);
					}
					pending &= ~(1u << i);
				}
			}
			if (!__syncthreads_or(pending != 0)) return;
			sort(room);
			bar = entries[k - 1];
			if (threadIdx.x == 0) *offered = k;
			__syncthreads();
		}
	}

	// finish leaves the best k at the front, in order, and fills up with the worst if there were fewer.
	INLINE void finish() {
		const u32 have = *offered;
		u32 n = 1;
		while (n < max(have, k)) n *= 2;
		for (u32 i = have + threadIdx.x; i < n; i += blockDim.x) entries[i] = Candidate::worst();
		__syncthreads();
		sort(n);
	}
};

// A Job gives each block a part of a row. With one part a row it writes the results, and otherwise k candidates.
struct Job {
	T* values;
	Index* positions;
	Candidate* next;
	u64 source_width, width, part;
	u32 parts, k, room;

	INLINE u32 row() const { return blockIdx.x / parts; }
	INLINE u64 first() const { return blockIdx.x % parts * part; }

	// each_tile visits the part in bit-reversed order. In sorted data, few tiles are then better than all before them.
	template <class Visit> INLINE void each_tile(u32 size, Visit visit) const {
		const u64 end = min(first() + part, width);
		const u32 tiles = (end - first() + size - 1) / size, spare_bits = __clz(tiles - 1);
		for (u32 i = 0; i < 1u << (32 - spare_bits); i++) {
			const u32 tile = u64(__brev(i)) >> spare_bits;
			const u64 position = first() + u64(tile) * size;
			if (tile < tiles) visit(position, within(position, size, end));
		}
	}

	INLINE void conclude(const Args& args, Shortlist& list) const {
		list.finish();
		for (u32 i = threadIdx.x; i < k; i += blockDim.x) {
			const u64 to = u64(blockIdx.x) * k + i;
			if (parts > 1) {
				next[to] = list.entries[i];
				continue;
			}
			positions[to] = list.entries[i].position;
			values[to] = Input::at(args, row() * source_width + list.entries[i].position);
		}
	}
};

__global__ void __launch_bounds__(THREADS, BLOCKS)
top_filter(ARGS, T* values, Index* positions, Candidate* next, u64 width, u32 parts, u64 part, u32 k, u32 room, Key flip) {
	const Job job{values, positions, next, width, width, part, parts, k, room};
	const u64 row_start = job.row() * width;
	const u32 size = blockDim.x * RUNS * RUN, offset = (this_warp() * 32 * RUNS + this_lane()) * RUN;
	const bool aligned = Input::aligned(args) && row_start % RUN == 0;
	Shortlist list(k, room);
	job.each_tile(size, [&](u64 position, u32 count) {
		Run<T, RUN> runs[RUNS];
		load_runs<Input>(args, row_start + position, count, offset, 32 * RUN, aligned && count == size, runs);
		auto place = [&](int i) { return offset + i / RUN * 32 * RUN + i % RUN; };
		auto candidate = [&](int i) {
			return Candidate{Order<T>::key(runs[i / RUN][i % RUN]) ^ flip, Word<sizeof(Index)>(position + place(i))};
		};
		// A tile that is behind the bar cannot win a tie with it.
		const bool behind = position > list.bar.position;
		const Key limit = list.bar.key - behind;
		u32 pending = 0;
#pragma unroll
		for (int i = 0; i < RUNS * RUN; i++) pending |= u32(candidate(i).key <= limit) << i;
		if (behind && list.bar.key == 0) pending = 0;
		if (count < size) {
#pragma unroll
			for (int i = 0; i < RUNS * RUN; i++) pending &= ~(u32(place(i) >= count) << i);
		}
		list.offer<RUNS * RUN>(pending, candidate);
	});
	job.conclude(args, list);
}

// top_merge is top_filter for rows of candidates.
__global__ void __launch_bounds__(THREADS) top_merge(ARGS, T* values, Index* positions, Candidate* next, u64 width,
                                                     u32 parts, u64 part, u32 k, u32 room, const Candidate* earlier,
                                                     u64 source_width) {
	constexpr int EACH = 8;
	const Job job{values, positions, next, source_width, width, part, parts, k, room};
	Shortlist list(k, room);
	job.each_tile(THREADS * EACH, [&](u64 position, u32 count) {
		Candidate own[EACH];
		u32 pending = 0;
#pragma unroll
		for (int i = 0; i < EACH; i++) {
			const u32 offset = threadIdx.x + i * THREADS;
			own[i] = earlier[job.row() * width + position + min(offset, count - 1)];
			pending |= u32(offset < count && own[i] < list.bar) << i;
		}
		list.offer<EACH>(pending, [&](int i) { return own[i]; });
	});
	job.conclude(args, list);
}

} // namespace algo
