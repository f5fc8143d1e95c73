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

/// A sweep rotates the column pairs (j, j + 1) for j in [first, last).
struct Span {
  int first;
  int last;
};

}  // namespace shoal::inline SHOAL_ISA
