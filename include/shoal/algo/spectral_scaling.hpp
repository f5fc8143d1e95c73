// How a weighted fit scales its matrix for the SVD, which is accurate only beside the whole of it.
//
// Weights may stand for constraints. The matrix is then best left unweighted, or the heavy rows
// would drown the others. Or they make up for the sizes of rows, as inverse variances do, and then
// it is best weighted. So each column takes its scale from its weighted entries, but the few
// largest count as little larger than the next, and it is not held against the rows that it is zero
// in. Then the rows are made alike.
#pragma once

#include "shoal/algo/spectral.hpp"

namespace shoal::inline SHOAL_ISA {

/// That of a row or a column that is zero.
template <class Value>
inline constexpr ScalarOf<Value> exponent_of_nothing = -8 * LimitsOf<Value>::max_exponent;

/// The largest of exponent(slot), but at most a stiff spread above the largest that many rows
/// reach: more than half of those that have one, or more than there are columns.
template <class Tile, class Exponent>
SHOAL_FN auto without_outliers(Tile& a, Exponent exponent) {
  using Real = RealOf<typename Tile::Value>;
  using Scalar = ScalarOf<Real>;
  const Real nothing(exponent_of_nothing<Real>);
  Real having(0);
  for_slots(a, 0, [&](int slot) {
    having = having + select(exponent(slot) > nothing, Real(1), Real(0));
  });
  const Real few =
      min(combined(a.team, having, Sum{}) * Real(0.5), Real(static_cast<Scalar>(int{a.columns()})));
  Real top = nothing;
  Real common = -nothing;
  SHOAL_ROLLED
  for (int step = 0; step <= a.columns(); ++step) {
    Real reaching(0);
    Real next = nothing;
    for_slots(a, 0, [&](int slot) {
      const Real own = exponent(slot);
      reaching = reaching + select(own < common, Real(0), Real(1));
      next = select(own < common, max(next, own), next);
    });
    reaching = combined(a.team, reaching, Sum{});
    next = combined(a.team, next, Maximum{});
    top = max(top, next);
    const auto falls = reaching <= few && next > nothing;
    if (!a.team.any(falls)) break;
    common = select(falls, next, common);
  }
  return min(top, common + Exponents<Real>::of(Real(stiff_spread<Scalar>)));
}

/// The exponent by which column j must rise, if its largest entry is now near 4.
template <class Tile, class Real>
SHOAL_STEP Real column_lift(Tile& a, int j, const Real* roots) {
  using Powers = Exponents<Real>;
  const auto column = a.column(j);
  const auto weight = [&](int slot) { return Powers::of(roots[min(row_of(a, slot), a.rows - 1)]); };
  const auto unless_zero = [&](int slot, Real exponent) {
    return select(magnitude(column[slot]) > Real(0), exponent, Real(exponent_of_nothing<Real>));
  };
  const Real heaviest =
      without_outliers(a, [&](int slot) { return unless_zero(slot, weight(slot)); });
  const Real largest = without_outliers(a, [&](int slot) {
    return unless_zero(slot, min(weight(slot), heaviest) + Powers::of(magnitude(column[slot])));
  });
  return min(max(heaviest - largest, Real(0)), Real(Powers::bias - 7));
}

/// Follows equilibrate<2>, and adds to its shifts. The exponent that each row has lost goes to
/// work.row_weights. The small rows of a stack's triangles are no matter of units, so they stay.
/// Returns where the weights have changed a column's scale by much.
template <class Tile, class Value, class Real>
SHOAL_FN MaskOf<Value> scale_by_weights(Tile& a, const SpectralWork<Value>& work,
                                        const Weighing<Real>& weighing, bool stacked) {
  using Powers = Exponents<Real>;
  const Real* const roots = work.row_factors;
  Real* const lifts = work.sizes;
  Real most(0);
  if (!stacked && a.team.any(weighing.is_stiff())) {
    repeat(int{a.columns()}, [&](int j) {
      const Real lift = select(weighing.is_stiff(), column_lift(a, j, roots), Real(0));
      if (a.team.rank() == 0) lifts[j] = lift;
      most = max(most, lift);
    });
    a.team.sync();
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
  return most > Real(3);
}

}  // namespace shoal::inline SHOAL_ISA
