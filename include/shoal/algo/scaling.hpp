// Scaling by powers of two, which is exact, so that squares neither overflow nor underflow.
#pragma once

#include "shoal/core/extended.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Real>
struct Scaling {
  Real unit;  // the power of two that became 1 / inverse_target
  ScalarOf<Real> inverse_target;
  MaskOf<Real> finite;

  template <class Value>
  SHOAL_FN Value undo(Value x) const {
    return x * Real(inverse_target) * unit;
  }
};

/// Scales a matrix so that its largest entry is near 2^Exponent (or, if that entry is denormal, so
/// that the smallest normal number would be). A matrix with a NaN or an infinity becomes zero.
template <int Exponent, class Tile>
SHOAL_STEP auto normalize(Tile& a) {
  using Value = typename Tile::Value;
  using Real = RealOf<Value>;
  constexpr auto target = power_of_two<ScalarOf<Real>>(Exponent);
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

  Scaling<Real> scaling{min(max(largest, Real(smallest)), Real(largest_unit)), 1 / target,
                        largest < marker};
  if (!all(scaling.finite)) {
    transform(a, [&](Value x) { return select(scaling.finite, x, Value(0)); });
  }
  // Two factors, because their product may be out of range.
  const Real inverse = reciprocal(scaling.unit);
  transform(a, [&](Value x) { return x * inverse * Real(target); });
  return scaling;
}

/// Something that grows with the exponent of x, is largest for a NaN or an infinity, and is cheap
/// to compare.
template <class Real>
SHOAL_FN auto size_key(Real x) {
  if constexpr (lanes_of<Real> == 1) {
    return rough_log(binade(x));
  } else {
    return binade(x);
  }
}

template <class Real, class Key>
SHOAL_FN Real exponent_of_key(Key key) {
  if constexpr (lanes_of<Real> == 1) {
    return Exponents<Real>::of(rough_exp<Real>(key));
  } else {
    return Exponents<Real>::of(key);
  }
}

/// Divides each column j by 2^shifts[j], which brings its largest entry near 2^Exponent as far as
/// one factor can, and then multiplies each row by roots[slot], if `weighted`. A row whose root is
/// zero counts as zero throughout. `shifts` is a vector that the team shares; with `adds`, it has
/// earlier shifts to add to. Returns whether all entries are finite.
template <int Exponent, class Tile, class Real, class Roots>
SHOAL_STEP MaskOf<Real> equilibrate(Tile& a, Real* shifts, bool adds, bool weighted,
                                    const Roots& roots) {
  static_assert(Exponent >= 2, "the factor of the largest numbers must be normal");
  using Value = typename Tile::Value;
  using Powers = Exponents<Real>;
  const auto live = [&](Value x, int slot) {
    return weighted ? select(roots[slot] > Real(0), x, Value(0)) : x;
  };
  auto highest = size_key(Real(0));
  a.team.sync();
  for_panels(a, 0, [&](int start, auto width) {
    auto tops = filled(width, size_key(Real(0)));
    for_slots(a, 0, [&](int slot) {
      const auto x = a.read(slot, start, width);
      repeat(width, [&](int c) {
        for_parts(live(x[c], slot), [&](Real part) { tops[c] = max(tops[c], size_key(part)); });
      });
    });
    a.team.combine(tops, Maximum{});
    const auto factors = generate(width, [&](int c) {
      highest = max(highest, tops[c]);
      const Real shift =
          max(exponent_of_key<Real>(tops[c]) - Real(Exponent), Real(1 - Powers::bias));
      if (a.team.rank() == 0) shifts[start + c] = adds ? shifts[start + c] + shift : shift;
      return Powers::exact_power(-shift);
    });
    for_slots(a, 0, [&](int slot) {
      update(a, slot, start, width, [&](Value x, int c) {
        return weighted ? live(x, slot) * factors[c] * roots[slot] : x * factors[c];
      });
    });
  });
  a.team.sync();
  return exponent_of_key<Real>(highest) <= Real(Powers::bias);
}

template <int Exponent, class Tile, class Real>
SHOAL_FN MaskOf<Real> equilibrate(Tile& a, Real* shifts, bool adds = false) {
  return equilibrate<Exponent>(a, shifts, adds, false, shifts);
}

}  // namespace shoal::inline SHOAL_ISA
