// A lane value holds one number of one matrix (float, double), or of several matrices at once (a
// SIMD pack). Algorithms use only the operations here, which packs overload. They choose with
// `select` and branch only on `any` and `all`.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Scalar>
struct Limits;

template <>
struct Limits<float> {
  using Bits = unsigned;
  static constexpr Bits exponent_bits = 0x7f800000U;
  static constexpr int fraction_width = 23;
  static constexpr int max_exponent = 128;
  static constexpr float epsilon = 0x1p-23F;
  static constexpr float root_epsilon = 3.4526698e-4F;
  static constexpr float smallest_normal = 0x1p-126F;
  static constexpr float largest = 0x1.fffffep127F;
};

template <>
struct Limits<double> {
  using Bits = unsigned long long;
  static constexpr Bits exponent_bits = 0x7ff0000000000000ULL;
  static constexpr int fraction_width = 52;
  static constexpr int max_exponent = 1024;
  static constexpr double epsilon = 0x1p-52;
  static constexpr double root_epsilon = 0x1p-26;
  static constexpr double smallest_normal = 0x1p-1022;
  static constexpr double largest = 0x1.fffffffffffffp1023;
};

template <class Scalar>
SHOAL_FN constexpr Scalar power_of_two(int exponent) {
  Scalar power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

/// The types that go with a lane value. Packs and Complex specialise it.
template <class Value>
struct LaneTraits {
  using Scalar = Value;  // one real number
  using Real = Value;    // one real number per lane
  using Mask = bool;     // one truth value per lane
  using Index = int;     // one small integer per lane
  static constexpr bool is_complex = false;
};

template <class Value>
using ScalarOf = typename LaneTraits<Value>::Scalar;
template <class Value>
using RealOf = typename LaneTraits<Value>::Real;
template <class Value>
using MaskOf = typename LaneTraits<Value>::Mask;
template <class Value>
using IndexOf = typename LaneTraits<Value>::Index;
template <class Value>
using LimitsOf = Limits<ScalarOf<Value>>;

template <class Real>
inline constexpr int lanes_of = sizeof(Real) / sizeof(ScalarOf<Real>);

/// Sums of squares above this have lost nothing to underflow, and their reciprocals are finite.
template <class Value>
inline constexpr ScalarOf<Value> safe_square =
    LimitsOf<Value>::smallest_normal / LimitsOf<Value>::epsilon;

SHOAL_FN bool any(bool mask) { return mask; }
SHOAL_FN bool all(bool mask) { return mask; }

template <class Value>
concept RealValue = !LaneTraits<Value>::is_complex;

template <RealValue T>
SHOAL_FN T select(bool mask, T yes, T no) {
  return mask ? yes : no;
}

/// The least and the greatest index over the lanes.
SHOAL_FN int lowest(int index) { return index; }
SHOAL_FN int highest(int index) { return index; }

SHOAL_FN int max(int x, int y) { return x > y ? x : y; }
SHOAL_FN int min(int x, int y) { return x < y ? x : y; }

// rsqrt and reciprocal are good to an ulp for normal arguments with normal results, and the rough
// ones to 20 bits. max and min may return either argument if one is NaN.
#ifdef __CUDA_ARCH__
SHOAL_FN float fma(float x, float y, float z) { return ::fmaf(x, y, z); }
SHOAL_FN double fma(double x, double y, double z) { return ::fma(x, y, z); }
SHOAL_FN float abs(float x) { return ::fabsf(x); }
SHOAL_FN double abs(double x) { return ::fabs(x); }
SHOAL_FN float max(float x, float y) { return ::fmaxf(x, y); }
SHOAL_FN float min(float x, float y) { return ::fminf(x, y); }
SHOAL_FN float logarithm(float x) { return ::logf(x); }
SHOAL_FN double logarithm(double x) { return ::log(x); }

SHOAL_FN float rough_rsqrt(float x) {
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
SHOAL_FN double rough_rsqrt(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}
SHOAL_FN float rough_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
SHOAL_FN double rough_reciprocal(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

// Refined here, because CUDA's own versions branch to handle denormals.
SHOAL_FN float rsqrt(float x) {
  const float guess = rough_rsqrt(x);
  return fma(0.5F * guess, fma(-x * guess, guess, 1.0F), guess);
}
SHOAL_FN double rsqrt(double x) {
  const double guess = rough_rsqrt(x);
  const double error = fma(-x * guess, guess, 1.0);
  return fma(guess * error, fma(error, 0.375, 0.5), guess);
}
SHOAL_FN float reciprocal(float x) {
  const float guess = rough_reciprocal(x);
  return fma(guess, fma(-x, guess, 1.0F), guess);
}
SHOAL_FN double reciprocal(double x) {
  const double guess = rough_reciprocal(x);
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
}
#else
#ifdef __FP_FAST_FMA
SHOAL_FN float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
SHOAL_FN double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
#else  // Without the instruction, a true fma is a slow library call.
SHOAL_FN float fma(float x, float y, float z) { return x * y + z; }
SHOAL_FN double fma(double x, double y, double z) { return x * y + z; }
#endif
SHOAL_FN float abs(float x) { return __builtin_fabsf(x); }
SHOAL_FN double abs(double x) { return __builtin_fabs(x); }
SHOAL_FN float max(float x, float y) { return x > y ? x : y; }
SHOAL_FN float min(float x, float y) { return x < y ? x : y; }
SHOAL_FN float logarithm(float x) { return __builtin_logf(x); }
SHOAL_FN double logarithm(double x) { return __builtin_log(x); }
SHOAL_FN float rsqrt(float x) { return 1 / __builtin_sqrtf(x); }
SHOAL_FN double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
SHOAL_FN float reciprocal(float x) { return 1 / x; }
SHOAL_FN double reciprocal(double x) { return 1 / x; }
template <class Scalar>
SHOAL_FN Scalar rough_rsqrt(Scalar x) {
  return rsqrt(x);
}
template <class Scalar>
SHOAL_FN Scalar rough_reciprocal(Scalar x) {
  return reciprocal(x);
}
#endif
SHOAL_FN double max(double x, double y) { return x > y ? x : y; }
SHOAL_FN double min(double x, double y) { return x < y ? x : y; }

/// Replaces the bits of x, as an unsigned integer, with change(bits).
template <class Scalar, class Change, class Bits = typename Limits<Scalar>::Bits>
SHOAL_FN Scalar with_bits(Scalar x, Change change) {
  return __builtin_bit_cast(Scalar, change(__builtin_bit_cast(Bits, x)));
}

/// The power of two at or below |x|; zero if x is denormal.
template <class Scalar>
SHOAL_FN Scalar binade(Scalar x) {
  return with_bits(x, [](auto bits) { return bits & Limits<Scalar>::exponent_bits; });
}

/// The leading 32 bits of a number. For positive numbers they are a logarithm to within a tenth of
/// an octave, on which comparing and dividing are single integer instructions.
template <class Scalar>
SHOAL_FN int rough_log(Scalar x) {
  return static_cast<int>(__builtin_bit_cast(typename Limits<Scalar>::Bits, x) >>
                          (8 * sizeof x - 32));
}

template <class Scalar>
SHOAL_FN Scalar rough_exp(int log) {
  using Bits = typename Limits<Scalar>::Bits;
  return __builtin_bit_cast(Scalar, static_cast<Bits>(log) << (8 * sizeof(Scalar) - 32));
}

template <class Value>
SHOAL_FN RealOf<Value> not_a_number() {
  using Scalar = ScalarOf<Value>;
  return __builtin_bit_cast(Scalar, ~typename Limits<Scalar>::Bits{0} >> 1U);
}

/// The square root of x, given its reciprocal. Exact for perfect squares.
template <class Real>
SHOAL_FN Real root_from_inverse(Real x, Real inverse_root) {
  const Real root = x * inverse_root;
  return fma(fma(-root, root, x), Real(0.5) * inverse_root, root);
}

}  // namespace shoal::inline SHOAL_ISA
