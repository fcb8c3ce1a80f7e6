// Monoids: what reductions and scans combine with.
//
// lift makes an Acc of an element, combine is associative with identity(), and finish makes the result of an Acc that
// began with start(args). Unless a monoid commutes, it is only ever given neighbours, in their order.

namespace algo {

template <class T> struct Sum {
	// Unsigned sums wrap.
	using Acc = Either<is_float<T>, Wide<T>, Either<sizeof(T) == 8, u64, u32>>;
	using Out = T;
	static constexpr bool commutes = true;

	static INLINE Acc identity() { return 0; }
	static INLINE Acc start(const Args&) { return 0; }
	static INLINE Acc lift(T x, u64) { return x; }
	static INLINE Acc combine(const Args&, Acc a, Acc b) { return a + b; }
	static INLINE T finish(Acc a) { return T(a); }
};

// Extreme is the least element, or the greatest. A NaN beats both.
template <class T, bool Greatest> struct Extreme {
	using Acc = typename Order<T>::Key;
	using Out = T;
	static constexpr bool commutes = true;

	static INLINE T facing(T x) { return Greatest ? Order<T>::mirror(x) : x; }

	static INLINE Acc identity() { return Order<T>::last; }
	static INLINE Acc start(const Args&) { return identity(); }
	static INLINE Acc lift(T x, u64) { return Order<T>::template key<true>(facing(x)); }
	static INLINE Acc combine(const Args&, Acc a, Acc b) { return min(a, b); }
	static INLINE T finish(Acc a) { return facing(Order<T>::value(a)); }
};

// ExtremeAt is the first position of that element.
template <class T, bool Greatest, class Index> struct ExtremeAt {
	using Acc = Rank<typename Order<T>::Key, Word<sizeof(Index)>>;
	using Out = Index;
	static constexpr bool commutes = true;

	static INLINE Acc identity() { return Acc::worst(); }
	static INLINE Acc start(const Args&) { return identity(); }
	static INLINE Acc lift(T x, u64 position) {
		return {Order<T>::key(Extreme<T, Greatest>::facing(x)), Word<sizeof(Index)>(position)};
	}
	static INLINE Acc combine(const Args&, Acc a, Acc b) { return b < a ? b : a; }
	static INLINE Index finish(Acc a) { return a.position; }
};

// Custom gives a user's operator an identity of ours, so that the user's start need not be one.
template <class T, class Operator, class Start, bool = is_large<T>> struct Custom {
	struct Acc {
		Wide<T> value;
		u32 present;
	};
	using Out = T;
	static constexpr bool commutes = false;

	static INLINE Acc identity() { return {}; }
	static INLINE Acc start(const Args& args) { return lift(Start::at(args, 0), 0); }
	static INLINE Acc lift(const T& x, u64) { return {Wide<T>(x), 1}; }
	static INLINE Acc combine(const Args& args, const Acc& a, const Acc& b) {
		if (!a.present) return b;
		if (!b.present) return a;
		return {Operator::call(args, 0, a.value, b.value), 1};
	}
	static INLINE T finish(const Acc& a) { return T(a.value); }
};

// A large operand travels as whole words, whatever its fields are, and only two functions look inside.
template <class T, class Operator, class Start> struct Custom<T, Operator, Start, true> {
	struct Acc {
		u64 words[(sizeof(T) + 7) / 8];
		u32 present;
	};
	using Out = T;
	static constexpr bool commutes = false;

	static __device__ __noinline__ void set(Acc& to, const T& x) {
		*(T*)to.words = x;
		to.present = 1;
	}
	static __device__ __noinline__ void apply(const Args& args, Acc& to, const Acc& a, const Acc& b) {
		if (a.present && b.present) set(to, Operator::call(args, 0, finish(a), finish(b)));
		else to = a.present ? a : b;
	}

	static INLINE Acc identity() { return {}; }
	static INLINE Acc start(const Args& args) { return lift(Start::at(args, 0), 0); }
	static INLINE Acc lift(const T& x, u64) {
		Acc a;
		set(a, x);
		return a;
	}
	static INLINE Acc combine(const Args& args, const Acc& a, const Acc& b) {
		Acc both;
		apply(args, both, a, b);
		return both;
	}
	static INLINE const T& finish(const Acc& a) { return *(const T*)a.words; }
};

} // namespace algo
