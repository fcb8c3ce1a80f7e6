// NVRTC has the functions built in, for float and for double.
#pragma once

extern "C++" { // C headers include this one inside extern "C"

typedef float float_t;
typedef double double_t;

// Not every NVRTC has a built-in that makes this in a constant expression.
#pragma nv_diagnostic push
#pragma nv_diag_suppress 39
constexpr float __cudagen_infinity = 1.0f / 0.0f;
#pragma nv_diagnostic pop

// CCCL 12.0's are no constant expressions.
#undef INFINITY
#define INFINITY (+__cudagen_infinity)
#undef NAN
#if __has_builtin(__builtin_bit_cast)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#else // 0.0f / 0.0f would be a constant expression, but has the sign of the host's NaN
#define NAN __int_as_float(0x7fc00000)
#endif
#undef HUGE_VALF
#define HUGE_VALF INFINITY
#undef HUGE_VAL
#define HUGE_VAL ((double)INFINITY)

#ifndef MAXFLOAT
#define MAXFLOAT 3.402823466e+38F
#endif
#ifndef M_E
#define M_E 2.718281828459045
#endif
#ifndef M_LOG2E
#define M_LOG2E 1.4426950408889634
#endif
#ifndef M_LOG10E
#define M_LOG10E 0.4342944819032518
#endif
#ifndef M_LN2
#define M_LN2 0.6931471805599453
#endif
#ifndef M_LN10
#define M_LN10 2.302585092994046
#endif
#ifndef M_PI
#define M_PI 3.141592653589793
#endif
#ifndef M_PI_2
#define M_PI_2 1.5707963267948966
#endif
#ifndef M_PI_4
#define M_PI_4 0.7853981633974483
#endif
#ifndef M_1_PI
#define M_1_PI 0.3183098861837907
#endif
#ifndef M_2_PI
#define M_2_PI 0.6366197723675814
#endif
#ifndef M_2_SQRTPI
#define M_2_SQRTPI 1.1283791670955126
#endif
#ifndef M_SQRT2
#define M_SQRT2 1.4142135623730951
#endif
#ifndef M_SQRT1_2
#define M_SQRT1_2 0.7071067811865476
#endif

// As C++ has it, a call with an integer or with mixed types computes in double.
// Only pow(float, int) does not, since NVRTC has its own.
template <class __T> struct __cudagen_number {};
#define __CUDAGEN_NUMBER(type) template <> struct __cudagen_number<type> { typedef double __wide; };
__CUDAGEN_NUMBER(bool) __CUDAGEN_NUMBER(char) __CUDAGEN_NUMBER(signed char) __CUDAGEN_NUMBER(unsigned char)
__CUDAGEN_NUMBER(short) __CUDAGEN_NUMBER(unsigned short) __CUDAGEN_NUMBER(int) __CUDAGEN_NUMBER(unsigned)
__CUDAGEN_NUMBER(long) __CUDAGEN_NUMBER(unsigned long) __CUDAGEN_NUMBER(long long) __CUDAGEN_NUMBER(unsigned long long)
__CUDAGEN_NUMBER(float) __CUDAGEN_NUMBER(double)

#define __CUDAGEN_1(f) \
	template <class __T> \
	__device__ inline typename __cudagen_number<__T>::__wide f(__T __x) { return f((double)__x); }
#define __CUDAGEN_2(f) \
	template <class __T, class __U, class = typename __cudagen_number<__U>::__wide> \
	__device__ inline typename __cudagen_number<__T>::__wide f(__T __x, __U __y) { \
		return f((double)__x, (double)__y); \
	}
#define __CUDAGEN_3(f) \
	template <class __T, class __U, class __V, class = typename __cudagen_number<__U>::__wide, \
		class = typename __cudagen_number<__V>::__wide> \
	__device__ inline typename __cudagen_number<__T>::__wide f(__T __x, __U __y, __V __z) { \
		return f((double)__x, (double)__y, (double)__z); \
	}
__CUDAGEN_3(fma)
__CUDAGEN_1(acos) __CUDAGEN_1(acosh) __CUDAGEN_1(asin) __CUDAGEN_1(asinh) __CUDAGEN_1(atan) __CUDAGEN_1(atanh)
__CUDAGEN_1(cbrt) __CUDAGEN_1(ceil) __CUDAGEN_1(cos) __CUDAGEN_1(cosh) __CUDAGEN_1(erf) __CUDAGEN_1(erfc)
__CUDAGEN_1(exp) __CUDAGEN_1(exp2) __CUDAGEN_1(expm1) __CUDAGEN_1(fabs) __CUDAGEN_1(floor) __CUDAGEN_1(lgamma)
__CUDAGEN_1(log) __CUDAGEN_1(log10) __CUDAGEN_1(log1p) __CUDAGEN_1(log2) __CUDAGEN_1(logb)
__CUDAGEN_1(nearbyint) __CUDAGEN_1(rint) __CUDAGEN_1(round) __CUDAGEN_1(sin) __CUDAGEN_1(sinh)
__CUDAGEN_1(sqrt) __CUDAGEN_1(tan) __CUDAGEN_1(tanh) __CUDAGEN_1(tgamma) __CUDAGEN_1(trunc)
__CUDAGEN_2(atan2) __CUDAGEN_2(copysign) __CUDAGEN_2(fdim) __CUDAGEN_2(fmax) __CUDAGEN_2(fmin)
__CUDAGEN_2(fmod) __CUDAGEN_2(hypot) __CUDAGEN_2(nextafter) __CUDAGEN_2(pow) __CUDAGEN_2(remainder)
#undef __CUDAGEN_NUMBER
#undef __CUDAGEN_1
#undef __CUDAGEN_2
#undef __CUDAGEN_3
}
