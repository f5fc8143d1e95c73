// Extending a set of orthonormal columns.
#pragma once

#include "shoal/algo/householder.hpp"

namespace shoal::inline SHOAL_ISA {

/// In the `wanted` lanes, replaces the zero column k with a unit vector orthogonal to the other
/// columns, each of which is of unit length or zero.
template <class Tile>
SHOAL_FN void fill_null_column(Tile& a, int k, MaskOf<typename Tile::Value> wanted) {
  using Value = typename Tile::Value;
  using Real = RealOf<Value>;
  using Index = IndexOf<Value>;

  // The axis of the lightest row has the largest part outside the span, at least 1 / sqrt(rows).
  Real least(LimitsOf<Value>::largest);
  Index axis(a.rows);
  for_slots(a, 0, [&](int slot) {
    if (row_of(a, slot) >= a.rows) return;
    Real weight(0);
    repeat(a.columns(), [&](int j) { weight = add_square(weight, a(slot, j)); });
    axis = select(weight < least, Index(row_of(a, slot)), axis);
    least = min(weight, least);
  });
  const auto lightest = least == combined(a.team, least, Minimum{});
  axis = combined(a.team, select(lightest, axis, Index(a.rows)), Minimum{});

  auto x = a.column(k);
  for_slots(a, 0, [&](int slot) {
    x[slot] = select(wanted && axis == Index(row_of(a, slot)), Value(1), x[slot]);
  });
  SHOAL_ROLLED
  for (int pass = 0; pass < 2; ++pass) {  // the second removes the rounding error of the first
    for_panels(a, 0, [&](int start, auto width) {
      const auto dots = panel_dots(a, x, 0, start, width);
      for_slots(a, 0, [&](int slot) {
        const auto entries = a.read(slot, start, width);
        repeat(width, [&](int c) {
          if (start + c != k)
            x[slot] = fma(entries[c], select(wanted, -conj(dots[c]), Value(0)), x[slot]);
        });
      });
    });
  }
  const Real squares = column_sums<Real>(
      a, 0, Fixed<1>{}, [&](auto& sum, int slot) { sum[0] = add_square(sum[0], x[slot]); })[0];
  const Real inverse = select(wanted, rsqrt(squares + Real(safe_square<Value>)), Real(1));
  for_slots(a, 0, [&](int slot) { x[slot] = x[slot] * inverse; });
  a.set_column(k, x);
}

/// Replaces orthonormal columns with reflectors whose product completes them to a square matrix.
/// `factors` is a vector that the team shares.
template <class Tile, class Value>
SHOAL_FN void factor_basis(Tile& a, Value* factors) {
  a.team.sync();
  for_steps(a, [&](int k) {
    const Value factor = eliminate_column(a, k).factor;
    if (a.team.rank() == 0) factors[k] = factor;
  });
  a.team.sync();
}

}  // namespace shoal::inline SHOAL_ISA
