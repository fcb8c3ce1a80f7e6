// What the 32 threads of a warp do together. All of them make each call.

namespace algo {

constexpr u32 ALL_LANES = 0xffffffff;

INLINE u32 this_lane() { return threadIdx.x % 32; }
INLINE u32 this_warp() { return threadIdx.x / 32; }
INLINE u32 lanes_below() { return (1u << this_lane()) - 1; }

// Pieces is a value of any type, as the words that a shuffle takes.
template <class T> struct Pieces {
	static constexpr int count = (sizeof(T) + 3) / 4;
	static constexpr int unrolled = count > 16 ? 1 : count;
	u32 at[count] = {};

	Pieces() = default;
	INLINE explicit Pieces(const T& value) { memcpy(at, &value, sizeof(T)); }
	INLINE T whole() const {
		T value;
		memcpy(&value, at, sizeof(T));
		return value;
	}
};

template <class T, class Shuffle> INLINE T shuffled(const T& value, Shuffle shuffle) {
	Pieces<T> pieces(value);
#pragma unroll(Pieces<T>::unrolled)
	for (int i = 0; i < pieces.count; i++) pieces.at[i] = shuffle(pieces.at[i]);
	return pieces.whole();
}

template <class T> INLINE T from_lane(const T& value, int lane) {
	return shuffled(value, [=](u32 piece) { return __shfl_sync(ALL_LANES, piece, lane); });
}

template <class T> INLINE T from_below(const T& value, int distance) {
	return shuffled(value, [=](u32 piece) { return __shfl_up_sync(ALL_LANES, piece, distance); });
}

template <class T> INLINE T from_above(const T& value, int distance) {
	return shuffled(value, [=](u32 piece) { return __shfl_down_sync(ALL_LANES, piece, distance); });
}

// warp_reduce combines each group of lanes, a power of two, in order. A group's first lane has its result.
template <class M> INLINE typename M::Acc warp_reduce(const Args& args, typename M::Acc value, u32 lanes = 32) {
#pragma unroll
	for (int distance = 1; distance < 32; distance *= 2) {
		if (distance < lanes) value = M::combine(args, value, from_above(value, distance));
	}
	return value;
}

// warp_scan gives each lane the combination up to and including its own.
template <class M> INLINE typename M::Acc warp_scan(const Args& args, typename M::Acc value) {
#pragma unroll
	for (int distance = 1; distance < 32; distance *= 2) {
		auto earlier = from_below(value, distance);
		if (this_lane() >= distance) value = M::combine(args, earlier, value);
	}
	return value;
}

} // namespace algo
