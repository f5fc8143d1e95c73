// Scaling by powers of two, which is exact, so that squares neither overflow nor underflow.
#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Real, int Exponent>
struct Scaling {
  static constexpr auto target = power_of_two<ScalarOf<Real>>(Exponent);
  static constexpr auto inverse_target = 1 / target;

  Real unit;  // the power of two that became 2^Exponent
  MaskOf<Real> finite;

  SHOAL_FN Real undo(Real x) const { return x * Real(inverse_target) * unit; }
};

/// Scales a matrix so that its largest entry is near 2^Exponent (or, if that entry is denormal, so
/// that the smallest normal number would be). A matrix with a NaN or an infinity becomes zero.
template <int Exponent, class Tile>
SHOAL_STEP auto normalize(Tile& a) {
  using Value = typename Tile::Value;
  using Real = RealOf<Value>;
  using Result = Scaling<Real, Exponent>;
  constexpr auto smallest = LimitsOf<Value>::smallest_normal;
  constexpr auto largest_unit = 1 / smallest;

  Real largest(0);
  Real poison(0);  // x * 0 is NaN unless x is finite
  for_entries(a, [&](const Value& x, int, int) {
    for_parts(x, [&](Real part) {
      largest = max(largest, abs(part));
      poison = fma(part, Real(0), poison);
    });
  });
  const Real marker(LimitsOf<Value>::largest);  // above every power of two
  largest = combined(a.team, select(poison == Real(0), binade(largest), marker), Maximum{});

  Result scaling{min(max(largest, Real(smallest)), Real(largest_unit)), largest < marker};
  if (!all(scaling.finite)) {
    transform(a, [&](Value x) { return select(scaling.finite, x, Value(0)); });
  }
  // Two factors, because their product may be out of range.
  const Real inverse = reciprocal(scaling.unit);
  transform(a, [&](Value x) { return x * inverse * Real(Result::target); });
  return scaling;
}

}  // namespace shoal::inline SHOAL_ISA
