// Plane rotations.
#pragma once

#include "shoal/core/complex.hpp"

namespace shoal::inline SHOAL_ISA {

/// (x, y) <- (c x + s y, conj(c) y - s x), with |c|^2 + s^2 = 1. Only c may be complex.
template <class Cosine>
struct Rotation {
  Cosine c;
  RealOf<Cosine> s;

  template <class Value>
  SHOAL_FN void operator()(Value& x, Value& y) const {
    const Value from_y = y * s;
    y = fma(x, -s, y * conj(c));
    x = fma(x, c, from_y);
  }

  SHOAL_FN Rotation or_identity(MaskOf<Cosine> keep) const {
    return {select(keep, c, Cosine(1)), select(keep, s, RealOf<Cosine>(0))};
  }
};

/// The rotation that takes (f, g) to a multiple of (1, 0), given the sum of their squares and its
/// inverse root. If g is negligible the cosine is exact: its rounding error would recur in every
/// sweep, and add up.
template <class Real>
SHOAL_FN Rotation<Real> scaled_rotation(Real f, Real g, Real squares, Real scale) {
  return {select(squares == f * f, phase(f), f * scale), g * scale};
}

/// The rotation that takes (f, g), which must be large enough to square, to (length, 0).
template <class Real>
SHOAL_FN Rotation<Real> givens(Real f, Real g, Real& length) {
  const Real squares = fma(g, g, f * f);
  Rotation<Real> rotation = scaled_rotation(f, g, squares, rsqrt(squares));
  length = fma(rotation.c, f, rotation.s * g);
  return rotation;
}

/// Jacobi's rotation for the Hermitian matrix [first, dot; conj(dot), second], which also swaps the
/// two and updates them. Unless it `turns`, it only swaps. For two columns with this dot product
/// and these squared norms, it makes them orthogonal.
template <class Value, class Real>
SHOAL_FN Rotation<Value> diagonalize_and_swap(Value dot, MaskOf<Real> turns, Real& first,
                                              Real& second) {
  const Real dot_square = square(dot);
  const Real gap = second - first;
  const Real inverse = select(turns, rsqrt(fma(gap, gap, Real(4) * dot_square)), Real(0));
  const Real cosine_square = fma(Real(0.5) * abs(gap), inverse, select(turns, Real(0.5), Real(1)));
  const Real secant = rsqrt(cosine_square);
  const Real sine_per_dot = select(gap < Real(0), -inverse, inverse) * secant;
  const Real transfer_per_square = sine_per_dot * secant;
  const Real new_first = fma(dot_square, transfer_per_square, second);
  second = fma(-dot_square, transfer_per_square, first);
  first = new_first;
  return {dot * sine_per_dot, cosine_square * secant};
}

/// A sweep rotates the column pairs (j, j + 1) for j in [first, last).
struct Span {
  int first;
  int last;
};

}  // namespace shoal::inline SHOAL_ISA
