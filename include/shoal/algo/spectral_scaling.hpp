// How a weighted fit scales its matrix before the SVD, which is accurate only beside the whole of
// it.
//
// Weights may stand for constraints. The matrix is then best left unweighted, or the heavy rows
// would drown the others. Or they make up for the sizes of rows, as inverse variances do, and then
// it is best weighted. So the columns take their scales from the weighted entries, but the few
// heaviest rows count as little heavier than the next, and a column is not held against the rows
// that it is zero in. Then the rows are made alike.
#pragma once

#include "shoal/algo/spectral.hpp"

namespace shoal::inline SHOAL_ISA {

/// That of a row or a column that is zero.
template <class Value>
inline constexpr ScalarOf<Value> exponent_of_nothing = -8 * LimitsOf<Value>::max_exponent;

/// The largest root that more than `few` rows reach, or else the smallest that is not zero.
template <class Team, class Real>
SHOAL_FN Real common_root(Team& team, const Real* roots, int rows, int few, Real top) {
  SHOAL_ROLLED
  for (int step = 0; step < few; ++step) {
    Real reaching(0);
    Real next(0);
    share(team, rows, [&](int i) {
      reaching = reaching + select(roots[i] < top, Real(0), Real(1));
      next = select(roots[i] < top, max(next, roots[i]), next);
    });
    reaching = combined(team, reaching, Sum{});
    next = combined(team, next, Maximum{});
    const auto falls = reaching <= Real(static_cast<ScalarOf<Real>>(few)) && next > Real(0);
    if (!team.any(falls)) break;
    top = select(falls, next, top);
  }
  return top;
}

/// Publishes by what power of two each column must rise, if its largest entry is now near 4.
template <class Tile, class Real>
SHOAL_STEP void find_column_lifts(Tile& a, const Real* roots, Real cap, Real* lifts) {
  using Powers = Exponents<Real>;
  const Real nothing(exponent_of_nothing<Real>);
  for_panels(a, 0, [&](int start, auto width) {
    auto heaviest = filled(width, nothing);
    auto largest = heaviest;
    for_slots(a, 0, [&](int slot) {
      const Real weight = Powers::of(min(roots[min(row_of(a, slot), a.rows - 1)], cap));
      const auto x = a.read(slot, start, width);
      repeat(width, [&](int c) {
        const Real counted = select(magnitude(x[c]) > Real(0), weight, nothing);
        heaviest[c] = max(heaviest[c], counted);
        largest[c] = max(largest[c], counted + Powers::of(magnitude(x[c])));
      });
    });
    a.team.combine(heaviest, Maximum{});
    a.team.combine(largest, Maximum{});
    if (a.team.rank() != 0) return;
    repeat(width, [&](int c) {  // the first two binades are not worth undoing
      lifts[start + c] = min(max(heaviest[c] - largest[c], Real(0)), Real(Powers::bias - 7));
    });
  });
  a.team.sync();
}

/// Follows equilibrate<2>, and adds to its shifts. The exponent that each row has lost goes to
/// work.row_weights. The small rows of a stack's triangles are no matter of units, so they stay.
template <class Tile, class Value, class Real>
SHOAL_FN void scale_by_weights(Tile& a, const SpectralWork<Value>& work,
                               const Weighing<Real>& weighing, bool stacked) {
  using Powers = Exponents<Real>;
  const Real* const roots = work.row_factors;
  Real* const lifts = work.sizes;
  if (!stacked) {
    const Real common = common_root(a.team, roots, a.rows, a.columns(), weighing.top);
    find_column_lifts(a, roots, common * Real(stiff_spread<ScalarOf<Real>>), lifts);
    scale_columns(a, [&](int j) { return Powers::exact_power(lifts[j]); });
    share(a.team, a.columns(), [&](int j) { work.shifts[j] = work.shifts[j] - lifts[j]; });
  }
  for_slots(a, 0, [&](int slot) {
    const int i = row_of(a, slot);
    if (i >= a.rows) return;
    Real size(0);
    for_range(0, a.columns(), [&](int j) { size = max(size, magnitude(a(slot, j))); });
    // A row rises no further than its weight explains, so equal weights are as good as none.
    const Real by_weight = stacked ? Real(0) : Powers::of(roots[i]) - Powers::of(weighing.bottom);
    const Real by_size = Real(2) - Powers::of(size);
    const Real rise = select(by_size < Real(-1), by_size, max(min(by_weight, by_size), Real(0)));
    for_range(0, a.columns(), [&](int j) { a(slot, j) = a(slot, j) * Powers::power(rise); });
    work.row_weights[i] = select(size > Real(0), -rise, Real(exponent_of_nothing<Value>));
  });
}

}  // namespace shoal::inline SHOAL_ISA
