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

/// The rotation that takes (f, g), which must be large enough to square, to (length, 0). If g is
/// negligible the cosine is exact: its rounding error would recur in every sweep, and add up.
template <class Real>
SHOAL_FN Rotation<Real> givens(Real f, Real g, Real& length) {
  const Real f_square = f * f;
  const Real squares = fma(g, g, f_square);
  const Real scale = rsqrt(squares);
  Rotation<Real> rotation{select(squares == f_square, phase(f), f * scale), g * scale};
  length = fma(rotation.c, f, rotation.s * g);
  return rotation;
}

/// A sweep rotates the column pairs (j, j + 1) for j in [first, last).
struct Span {
  int first;
  int last;
};

}  // namespace shoal::inline SHOAL_ISA
