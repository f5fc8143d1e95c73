// A scaling that is cheap enough for the quick methods, and that spares two common kinds of matrix
// the careful one: those whose rows and columns share mixed units, as normal equations do, and
// those that are huge or tiny throughout.
#pragma once

#include "shoal/algo/square_guard.hpp"
#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Real>
SHOAL_FN MaskOf<Real> wants_balance(Real least_row, Real greatest_row) {
  return least_row * Real(16) < greatest_row || !is_safe(greatest_row);
}

/// The sum of a right-hand side's magnitudes once it is scaled, which is zero only if it was.
template <class Real>
SHOAL_FN Real sum_after_scaling(Real given, Real scaled) {
  return scaled + min(given, Real(LimitsOf<Real>::smallest_normal));
}

/// Replaces A with S A S where that is wanted, for a diagonal S of powers of two. It brings A's
/// diagonal near 1 if that leaves no entry much larger, and otherwise brings the whole into range.
/// An entry that would underflow becomes NaN. Returns the exponent that det A has lost, and syncs.
template <class Team, class Square, class Extent, class Real>
SHOAL_STEP Real balance(Team& team, const Square& a, Extent n, Real* scales, MaskOf<Real> wanted,
                        Real greatest_row) {
  using Powers = Exponents<Real>;
  constexpr auto smallest = LimitsOf<Real>::smallest_normal;
  share(team, n, [&](int i) { scales[i] = Powers::crude_inverse_root(magnitude(a(i, i))); });
  team.sync();
  Real largest(0);
  share(team, n, [&](int i) {
    repeat(n, [&](int j) {
      largest = rough_max(largest, magnitude(a(i, j)) * scales[i] * scales[j]);
    });
    largest = select(magnitude(a(i, i)) < Real(smallest), Real(safe_size<Real>), largest);
  });
  const auto by_diagonal = combined(team, largest, Maximum{}) < Real(6) && wanted;
  const Real uniform =
      select(wanted && !is_safe(greatest_row), Powers::crude_inverse_root(greatest_row), Real(1));
  team.sync();
  Real exponent(0);
  share(team, n, [&](int i) {
    scales[i] = select(by_diagonal, scales[i], uniform);
    exponent = exponent - Real(2) * Powers::of(scales[i]);
  });
  if (team.any(by_diagonal || !(uniform == Real(1)))) {
    share(team, n, [&](int i) {
      repeat(n, [&](int j) {
        auto& x = a(i, j);
        const auto half = x * scales[i];
        const auto whole = half * scales[j];
        const Real least = min(magnitude(half), magnitude(whole));
        x = select(least < min(magnitude(x), Real(smallest)), biased(x, not_a_number<Real>()),
                   whole);
      });
    });
    team.sync();
  }
  return combined(team, exponent, Sum{});
}

}  // namespace shoal::inline SHOAL_ISA
