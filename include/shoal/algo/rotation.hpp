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
    const Value rotated = fma(x, c, y * s);
    y = fma(x, -s, y * conj(c));
    x = rotated;
  }

  SHOAL_FN Rotation or_identity(bool keep) const {
    return {select(keep, c, Cosine(1)), select(keep, s, RealOf<Cosine>(0))};
  }
};

/// The rotation that takes (f, g) to (length, 0). It is exactly the identity, with length 0, where
/// it is not `wanted` or (f, g) is too small to square.
template <class Real>
SHOAL_FN Rotation<Real> givens(Real f, Real g, MaskOf<Real> wanted, Real& length) {
  const Real squares = fma(f, f, g * g);
  const auto proper = wanted && squares > Real(safe_square<Real>);
  const Real inverse = select(proper, rsqrt(squares), Real(0));
  length = squares * inverse;
  return {fma(f, inverse, select(proper, Real(0), Real(1))), g * inverse};
}

}  // namespace shoal::inline SHOAL_ISA
