// Go's numbers, and the conversions between them.

#define INLINE __device__ __forceinline__

namespace algo {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

template <bool First, class A, class B> struct Choice { using Type = A; };
template <class A, class B> struct Choice<false, A, B> { using Type = B; };
template <bool First, class A, class B> using Either = typename Choice<First, A, B>::Type;

// Word is what one instruction moves: 1, 2, 4, 8 or 16 bytes.
template <int Size>
using Word = Either<Size == 1, u8, Either<Size == 2, u16, Either<Size == 4, u32, Either<Size == 8, u64, uint4>>>>;

template <class To, class From> INLINE To bit_cast(const From& from) {
	static_assert(sizeof(To) == sizeof(From));
	To to;
	memcpy(&to, &from, sizeof(To));
	return to;
}

struct Float16 {
	u16 bits;
	Float16() = default;
	INLINE Float16(float f) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(f)); }
	INLINE operator float() const {
		float f;
		asm("cvt.f32.f16 %0, %1;" : "=f"(f) : "h"(bits));
		return f;
	}
};

// The instruction that rounds to one came only with sm_80.
struct BFloat16 {
	u16 bits;
	BFloat16() = default;
	INLINE BFloat16(float f) {
		u32 wide = __float_as_uint(f);
		bits = f != f ? 0x7fc0 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
	}
	INLINE operator float() const { return __uint_as_float(u32(bits) << 16); }
};

template <class T> constexpr bool is_half = same<T, Float16> || same<T, BFloat16>;
template <class T> constexpr bool is_float = is_half<T> || same<T, float> || same<T, double>;
template <class T>
constexpr bool is_signed = same<T, signed char> || same<T, short> || same<T, int> || same<T, i64>;

// Wide is the type that a T is computed in.
template <class T> using Wide = Either<is_half<T>, float, T>;

// round_to_odd keeps enough of v that rounding the result to a half is as good as rounding v.
template <class V> INLINE float round_to_odd(V v) {
	float f;
	if constexpr (same<V, float>) return v;
	else if constexpr (same<V, i64>) f = __ll2float_rz(v);
	else if constexpr (same<V, u64>) f = __ull2float_rz(v);
	else f = __double2float_rz(v);
	return __uint_as_float(__float_as_uint(f) | (V(f) != v));
}

// convert defines what C++ and Go leave open: a float saturates in an integer, and a NaN gives 0.
template <class R, class V> INLINE R convert(V v) {
	if constexpr (is_half<R>) {
		return R(round_to_odd(v));
	} else if constexpr (is_float<V> && !is_float<R> && !same<R, bool>) {
		constexpr R highest = R(~0ull >> (64 - 8 * sizeof(R) + is_signed<R>));
		constexpr R lowest = R(~highest);
		return v != v ? R(0) : v <= V(lowest) ? lowest : v >= V(highest) ? highest : R(v);
	} else {
		return R(v);
	}
}

// number takes the value of a user's expression. The asm keeps a compiler that assumes no overflow from computing it in
// a wider type. NVRTC 13.0 can lose the value of an operand that is both read and written, so no asm here has one.
INLINE int number(int v) {
	int same;
	asm("mov.b32 %0, %1;" : "=r"(same) : "r"(v));
	return same;
}
INLINE i64 number(i64 v) {
	i64 same;
	asm("mov.b64 %0, %1;" : "=l"(same) : "l"(v));
	return same;
}
INLINE i64 number(long v) { return number(i64(v)); }
INLINE u32 number(u32 v) { return v; }
INLINE u64 number(unsigned long v) { return v; }
INLINE u64 number(u64 v) { return v; }
INLINE bool number(bool v) { return v; }
INLINE float number(float v) { return v; }
INLINE double number(double v) { return v; }
__device__ void number(const volatile void*) = delete; // or a pointer would pass for a bool

// The compiler would spell out each copy of a large value, element by element, and take minutes over it.
template <class T> constexpr bool is_large = sizeof(T) > 64;

// Go's arrays are values.
template <class T, int N, bool = is_large<T[N]>> struct Array {
	T at[N];
	INLINE T& operator[](i64 i) { return at[i]; }
	INLINE const T& operator[](i64 i) const { return at[i]; }
};

template <class T, int N> struct Array<T, N, true> {
	T at[N];
	INLINE T& operator[](i64 i) { return at[i]; }
	INLINE const T& operator[](i64 i) const { return at[i]; }
	INLINE Array& operator=(const Array& other) {
#pragma unroll 4
		for (int i = 0; i < N; i++) at[i] = other.at[i];
		return *this;
	}
};

template <class T> struct Complex { T real, imag; };

// An expression may convert as Go does, with float32(x).
namespace names {
using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = i64;
using uint8 = u8;
using uint16 = u16;
using uint32 = u32;
using uint64 = u64;
using float32 = float;
using float64 = double;
using algo::BFloat16;
using algo::Float16;

// CUDA's own overloads find a mixture of types, or an integer for a float, ambiguous.
template <class A, class B> INLINE auto min(A a, B b) -> decltype(a + b) { return ::min(decltype(a + b)(a), decltype(a + b)(b)); }
template <class A, class B> INLINE auto max(A a, B b) -> decltype(a + b) { return ::max(decltype(a + b)(a), decltype(a + b)(b)); }
template <class A, class B> INLINE auto pow(A a, B b) -> decltype(double(a + b)) { return ::pow(double(a), double(b)); }
#define FOR_INTEGERS(f) template <class A> INLINE auto f(A a) -> decltype(double(a)) { return ::f(double(a)); }
FOR_INTEGERS(sqrt) FOR_INTEGERS(exp) FOR_INTEGERS(log) FOR_INTEGERS(log2) FOR_INTEGERS(log10)
FOR_INTEGERS(sin) FOR_INTEGERS(cos)
#undef FOR_INTEGERS

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
constexpr double M_PI = 3.14159265358979323846;
} // namespace names

} // namespace algo
