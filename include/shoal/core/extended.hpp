// Numbers that keep their exponent apart, so that they neither overflow nor underflow.
#pragma once

#include "shoal/core/complex.hpp"

namespace shoal::inline SHOAL_ISA {

/// Works on exponents with integer instructions that every instruction set has.
template <class Real>
struct Exponents {
  using Scalar = ScalarOf<Real>;
  using Bits = typename Limits<Scalar>::Bits;
  static constexpr int shift = Limits<Scalar>::fraction_width;
  static constexpr int bias = Limits<Scalar>::max_exponent - 1;
  /// The last bit of this number counts ones.
  static constexpr Scalar counter = 1 / Limits<Scalar>::epsilon;

  /// floor(log2 x) for a normal x > 0, and -bias for a smaller one.
  SHOAL_FN static Real of(Real x) {
    return with_bits(x, [](auto bits) { return bits >> shift | Bits{bias + shift} << shift; }) -
           Real(counter + bias);
  }

  /// 2^exponent, or the nearest power of two that is normal.
  SHOAL_FN static Real power(Real exponent) { return exact_power(clamped(exponent)); }

  SHOAL_FN static Real clamped(Real exponent) {
    return max(min(exponent, Real(bias)), Real(1 - bias));
  }

  SHOAL_FN static Real exact_power(Real exponent) {
    return with_bits(exponent + Real(counter + bias), [](auto bits) { return bits << shift; });
  }

  /// The power of two s with x s^2 in [1, 4), for a normal x > 0.
  SHOAL_FN static Real crude_inverse_root(Real x) {
    return binade(with_bits(
        binade(x), [](auto bits) { return ((Bits{3 * bias + 1} << shift) - bits) >> 1U; }));
  }

  /// 1 / x to within an eighth, and exactly for a power of two, if 0 <= x < 2^bias.
  SHOAL_FN static Real crude_reciprocal(Real x) {
    return with_bits(x, [](auto bits) { return (Bits{2 * bias} << shift) - bits; });
  }
};

/// mantissa * 2^exponent. The exponent is a whole number.
template <class Value>
struct Extended {
  Value mantissa;
  RealOf<Value> exponent;
};

/// The same number, with the larger part of its mantissa in [1, 2). That part must be zero or well
/// inside the type's range.
template <class Value>
SHOAL_FN Extended<Value> normalized(Extended<Value> x) {
  using Real = RealOf<Value>;
  Real unit = binade(real(x.mantissa));
  if constexpr (!RealValue<Value>) unit = max(unit, binade(x.mantissa.im));
  return {x.mantissa * Exponents<Real>::crude_reciprocal(unit),
          x.exponent + Exponents<Real>::of(unit)};
}

/// A normalised number in the plain type, where it may be denormal, zero or infinite.
template <class Value>
SHOAL_FN Value rounded(Extended<Value> x) {
  using Powers = Exponents<RealOf<Value>>;
  const auto first = Powers::clamped(x.exponent);
  return x.mantissa * Powers::exact_power(first) * Powers::power(x.exponent - first);
}

/// x 2^exponent, for a whole exponent of any size.
template <class Value>
SHOAL_FN Value shifted(Value x, RealOf<Value> exponent) {
  using Powers = Exponents<RealOf<Value>>;
  const auto first = Powers::clamped(exponent);
  return rounded(Extended<Value>{x * Powers::exact_power(first), exponent - first});
}

/// Multiplies by a factor that is well inside the type's range.
template <class Value>
SHOAL_FN Extended<Value> operator*(Extended<Value> x, Value factor) {
  return normalized(Extended<Value>{x.mantissa * factor, x.exponent});
}

// The rest is for scalars, and takes any finite number.

/// Below that of any other number, so that a zero does not set the scale of a sum.
inline constexpr int exponent_of_zero = -(1 << 22);

template <class Value>
SHOAL_FN Extended<Value> extended(Value x, RealOf<Value> exponent = 0) {
  using Real = RealOf<Value>;
  if (magnitude(x) == 0) return {Value(0), exponent_of_zero};
  if (magnitude(x) < LimitsOf<Value>::smallest_normal * 2) {
    x = x * Exponents<Real>::counter;
    exponent -= Exponents<Real>::shift;
  } else if (magnitude(x) > 1 / LimitsOf<Value>::smallest_normal) {
    x = x * LimitsOf<Value>::epsilon;
    exponent += Exponents<Real>::shift;
  }
  return normalized(Extended<Value>{x, exponent});
}

template <class Value>
SHOAL_FN Extended<Value> operator/(Extended<Value> x, Extended<Value> y) {
  if constexpr (RealValue<Value>) {
    return extended(x.mantissa / y.mantissa, x.exponent - y.exponent);
  } else {
    // Corrected, so that equal rows cancel.
    const Value inverse = reciprocal(y.mantissa);
    const Value guess = x.mantissa * inverse;
    return extended(fma(fma(-guess, y.mantissa, x.mantissa), inverse, guess),
                    x.exponent - y.exponent);
  }
}

/// z - x y
template <class Value>
SHOAL_FN Extended<Value> minus_product(Extended<Value> z, Extended<Value> x, Extended<Value> y) {
  using Powers = Exponents<RealOf<Value>>;
  const auto product = x.exponent + y.exponent;
  const auto top = max(z.exponent, product);
  return extended(fma(-x.mantissa, y.mantissa * Powers::power(product - top),
                      z.mantissa * Powers::power(z.exponent - top)),
                  top);
}

/// x 2^exponent, for any exponent.
template <class Value>
SHOAL_FN Value times_power(Value x, int exponent) {
  return rounded(extended(x, static_cast<RealOf<Value>>(exponent)));
}

}  // namespace shoal::inline SHOAL_ISA
