// One block's stable sort of a tile by one byte of its keys, in shared memory. The digits are counted first, so that
// other tiles can have the counts while this one ranks its keys, which a warp does by ballots.

namespace algo {

using namespace tuning;
using K = Keys::Type;
using V = Values::Type;
using Key = Order<K>::Key;

constexpr int DIGITS = 256, WARPS = THREADS / 32;
constexpr u32 TILE = THREADS * RUNS;
static_assert(THREADS >= DIGITS && TILE <= 1 << 16);

// A large value stays where it is, and its offset in the tile travels with the key.
using Staged = Either<STAGES, V, u16>;

struct Shared {
	u64 target[DIGITS];      // where a digit's keys go, less their place in the tile
	u32 next[WARPS][DIGITS]; // counts, and then the place of each warp's next key with a digit
	K keys[TILE];
	Staged values[PAIRS ? TILE : 1];
	u32 sums[DIGITS / 32];
	u32 tile;
};
static_assert(sizeof(Shared) <= SHARED_BYTES);

INLINE Shared& shared_tile() {
	extern __shared__ uint4 memory[];
	return *(Shared*)memory;
}

struct Digit {
	u32 byte;
	Key flip; // Order<K>::last to descend, and otherwise 0

	INLINE u32 operator()(K key) const {
		const Key bits = Order<K>::key(key) ^ flip;
		return __byte_perm(sizeof(Key) == 8 && byte >= 4 ? u64(bits) >> 32 : bits, 0, 0x4440 + byte % 4);
	}

	// filler sorts last by every digit, so it stays behind the real keys.
	INLINE K filler() const { return Order<K>::value(Order<K>::last ^ flip); }
};

// Items are a thread's keys, of which it uses the first n. Item r of all lanes comes before item r+1 of any.
struct Items {
	Run<K, 1> keys[RUNS];
	u32 places[(RUNS + 1) / 2]; // of each in the sorted tile, in 16 bits
	int n = RUNS;

	INLINE u32 offset(int r) const { return (this_warp() * n + r) * 32 + this_lane(); }
	INLINE u32 place(int r) const { return r % 2 == 0 ? places[r / 2] & 0xffff : places[r / 2] >> 16; }
};

// count_digits returns, to thread d of the first 256, how many of the tile's keys have digit d.
INLINE u32 count_digits(const Items& items, Digit digit) {
	Shared& shared = shared_tile();
	u32* counts = shared.next[this_warp()];
#pragma unroll
	for (int d = 0; d < DIGITS; d += 32) counts[d + this_lane()] = 0;
	__syncwarp();
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		if (r >= items.n) break;
		atomicAdd(&counts[digit(items.keys[r][0])], 1);
	}
	__syncthreads();
	u32 count = 0;
	if (threadIdx.x < DIGITS) {
#pragma unroll
		for (int w = 0; w < WARPS; w++) count += shared.next[w][threadIdx.x];
	}
	return count;
}

// sum_before returns, to each of the first 256 threads, the sum of the counts of those before it.
template <class Count> INLINE Count sum_before(const Args& args, Count count, Count* sums) {
	Count through = 0;
	if (threadIdx.x < DIGITS) {
		through = warp_scan<Sum<Count>>(args, count);
		if (this_lane() == 31) sums[this_warp()] = through;
	}
	__syncthreads();
#pragma unroll
	for (int w = 0; w < DIGITS / 32 - 1; w++) through += w < this_warp() ? sums[w] : 0;
	return through - count;
}

// place_digits takes what count_digits gave, and returns where the digit's keys start in the tile.
INLINE u32 place_digits(const Args& args, u32 count) {
	Shared& shared = shared_tile();
	const u32 first = sum_before(args, count, shared.sums);
	if (threadIdx.x < DIGITS) {
		u32 place = first;
#pragma unroll
		for (int w = 0; w < WARPS; w++) {
			const u32 in_warp = shared.next[w][threadIdx.x];
			shared.next[w][threadIdx.x] = place;
			place += in_warp;
		}
	}
	__syncthreads();
	return first;
}

// all_of is a & b & c, for which the compiler would take two instructions.
INLINE u32 all_of(u32 a, u32 b, u32 c) {
	u32 all;
	asm("lop3.b32 %0, %1, %2, %3, 0x80;" : "=r"(all) : "r"(a), "r"(b), "r"(c));
	return all;
}

// lanes_with returns the lanes that have the caller's digit. The match instruction is slower when most differ.
INLINE u32 lanes_with(u32 digit) {
	// Multiplying by -1 and adding it flips the bits, on the unit that is idle. The compiler must not know the constant.
	const u32 ones = 0 - gridDim.y;
	u32 agreeing[8];
#pragma unroll
	for (int bit = 0; bit < 8; bit++) {
		asm volatile("{\n"
		             "  .reg .pred set;\n"
		             "  .reg .b32 votes;\n"
		             "  and.b32 votes, %1, %2;\n"
		             "  setp.ne.u32 set, votes, 0;\n"
		             "  vote.sync.ballot.b32 votes, set, 0xffffffff;\n"
		             "  @!set mad.lo.u32 votes, votes, %3, %3;\n"
		             "  mov.b32 %0, votes;\n"
		             "}"
		             : "=r"(agreeing[bit])
		             : "r"(digit), "r"(1 << bit), "r"(ones));
	}
	return all_of(all_of(agreeing[0], agreeing[1], agreeing[2]), all_of(agreeing[3], agreeing[4], agreeing[5]), agreeing[6]) &
	       agreeing[7];
}

// stage_keys follows place_digits, and writes the keys to their places in the tile.
INLINE void stage_keys(Items& items, Digit digit) {
	Shared& shared = shared_tile();
	u32* next = shared.next[this_warp()];
	// This adds 0. If the compiler knew that, it would keep all the digits from count_digits in registers, and spill.
	digit.flip += gridDim.y - 1;
	const u32 above = ~lanes_below() << 1;
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		if (r >= items.n) break;
		const u32 d = digit(items.keys[r][0]), lanes = lanes_with(d);
		const u32 place = next[d] + __popc(lanes & lanes_below());
		__syncwarp();
		if ((lanes & above) == 0) next[d] = place + 1;
		__syncwarp();
		shared.keys[place] = items.keys[r][0];
		items.places[r / 2] = r % 2 == 0 ? place : __byte_perm(items.places[r / 2], place, 0x5410);
	}
}

INLINE void stage_values(const Items& items, const Run<Staged, 1> (&values)[RUNS]) {
#pragma unroll
	for (int r = 0; r < RUNS; r++) {
		if (r >= items.n) break;
		shared_tile().values[items.place(r)] = values[r][0];
	}
}

// value_of returns the value for what was staged. earlier is an earlier pass's output, or null.
template <class S> INLINE V value_of(const Args& args, const S& staged, const V* earlier, u64 start) {
	if constexpr (same<S, V>) return staged;
	else return earlier ? earlier[start + staged] : Values::at(args, start + staged);
}

} // namespace algo
