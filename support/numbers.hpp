// Arithmetic that is written alike for real and complex numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <shoal/view.hpp>

namespace shoal::support {

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, RealType<T>>;

/// Real, or its complex type if T is complex.
template <class T, class Real>
using Widened = std::conditional_t<is_complex<T>, std::complex<Real>, Real>;

/// The error that every operation promises to stay within, in units of eps.
constexpr double error_bound(int m, int n) { return 32 + 2 * std::max(m, n); }

template <class T>
T conjugate(T x) {
  if constexpr (is_complex<T>) x = std::conj(x);
  return x;
}

template <class T>
RealType<T> largest_part(T x) {
  return std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
}

/// x 2^exponent, even where that power is not in the type's range.
template <class T>
T times_power(T x, int exponent) {
  if constexpr (is_complex<T>) {
    return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

/// The larger of two errors, where NaN counts as infinity.
inline long double worse(long double x, long double y) {
  return std::isnan(x) || std::isnan(y) ? std::numeric_limits<long double>::infinity()
                                        : std::max(x, y);
}

/// How far an output is from a wider number, beyond the spacing of denormals. An infinite part
/// stands for any that is too large for the type and has its sign.
template <class T>
long double output_gap(T output, std::complex<long double> exact) {
  using Limits = std::numeric_limits<RealType<T>>;
  const auto gap = [](long double part, long double wanted) {
    return worse(std::isinf(part) ? Limits::max() - (part > 0 ? wanted : -wanted)
                                  : std::abs(part - wanted) - Limits::denorm_min(),
                 0);
  };
  return std::max(gap(std::real(output), exact.real()), gap(std::imag(output), exact.imag()));
}

}  // namespace shoal::support
