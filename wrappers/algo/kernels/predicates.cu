// The package's own predicates for Select.

namespace algo {

// FirstOfRun accepts an element that differs from the one before it.
template <class Source> struct FirstOfRun : Computed {
	using T = typename Source::Type;
	static INLINE bool call(const Args& args, u64 i, T x) {
		const bool differs = Order<T>::key(Source::at(args, i - (i > 0))) != Order<T>::key(x);
		return differs || i == 0;
	}
};

// OfKey accepts an element if Keep accepts the key at its position.
template <class Keep, class Keys> struct OfKey {
	template <class T> static INLINE bool call(const Args& args, u64 i, const T&) {
		return Keep::call(args, i, Keys::at(args, i));
	}
	static INLINE void prefetch(const Args& args, u64 i, u32 count) {
		Keys::prefetch(args, i, count);
		Keep::prefetch(args, i, count);
	}
};

// Reaches accepts the elements up to a cut, which radix select has found.
template <bool Descending> struct Reaches {
	template <class T, class Cut> static INLINE bool call(i64 i, T x, i64 width, const Cut& cut) {
		const u64 key = Order<T>::key(x) ^ (Descending ? Order<T>::last : 0);
		return key < cut[0] || (key == cut[0] && i % width <= cut[1]);
	}
};

} // namespace algo
