// Arithmetic that is written alike for real and complex numbers.
#pragma once

#include <algorithm>
#include <cmath>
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

}  // namespace shoal::support
