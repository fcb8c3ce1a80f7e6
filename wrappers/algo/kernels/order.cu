// The order of numbers, as unsigned keys.

namespace algo {

// Order maps a number to a key from 0 to last. NaNs have 0, and the largest integer or +Inf has last.
template <class T> struct Order {
	using Key = Either<sizeof(T) == 8, u64, u32>;
	using Bits = Word<sizeof(T)>;

	static constexpr Key last = Bits(~0ull);
	static constexpr Key sign = last / 2 + 1;
	static constexpr Key infinity = same<T, Float16>    ? 0x7c00
	                                : same<T, BFloat16> ? 0x7f80
	                                : same<T, float>    ? 0x7f800000
	                                                    : Key(0x7ff0000000000000);
	static constexpr Key zero = last - infinity;

	// key agrees with Go's cmp.Compare. With SignedZeros, -0 comes before +0, as for Go's min.
	template <bool SignedZeros = false> static INLINE Key key(T x) {
		Key bits = bit_cast<Bits>(x);
		if constexpr (is_float<T>) {
			Key size = bits & ~sign;
			Key key = bits & sign ? zero - SignedZeros - size : zero + size;
			return size > infinity ? 0 : key;
		} else {
			return is_signed<T> ? bits ^ sign : bits;
		}
	}

	// value undoes key<true>.
	static INLINE T value(Key key) {
		Key bits = is_signed<T> ? key ^ sign : key;
		if constexpr (is_float<T>) bits = key == 0 ? sign - 1 : key >= zero ? key - zero : sign | (zero - 1 - key);
		return bit_cast<T>(Bits(bits));
	}

	// mirror reverses the order of all but NaNs.
	static INLINE T mirror(T x) { return bit_cast<T>(Bits(bit_cast<Bits>(x) ^ (is_float<T> ? sign : last))); }
};

// A Rank is an element's place in a stable order: no two of one row are equal.
template <class Key, class Position> struct alignas(sizeof(Key) + sizeof(Position) > 8 ? 16 : 8) Rank {
	Key key;
	Position position;

	static INLINE Rank worst() { return {Key(~0ull), Position(~0ull)}; }
	INLINE bool operator<(const Rank& other) const {
		return key < other.key || (key == other.key && position < other.position);
	}
};

} // namespace algo
