// Column operations that make one matrix's columns orthogonal, in lanes that each have their own
// pivots.
#pragma once

#include "shoal/algo/tasks.hpp"
#include "shoal/core/extended.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// The sum of a row's entries x times factor(j).
template <class Tile, class Factor>
SHOAL_FN auto row_dot(const Tile& tile, int slot, Factor factor) {
  typename Tile::Value sum(0);
  for_panels(tile, 0, [&](int start, auto width) {
    const auto x = tile.read(slot, start, width);
    repeat(width, [&](int c) { sum = fma(x[c], factor(start + c), sum); });
  });
  return sum;
}

/// Subtracts multiples[j] times column k, whose own multiple is zero, from each column j from the
/// panel of `from` on.
template <class Tile, class Value>
SHOAL_STEP void subtract_column(Tile& tile, int k, const Value* multiples, int from) {
  const auto column = tile.column(k);
  for_slots(tile, 0, [&](int slot) {
    const Value factor = -column[slot];
    for_panels(tile, from, [&](int start, auto width) {
      update(tile, slot, start, width,
             [&](Value x, int c) { return fma(factor, multiples[start + c], x); });
    });
  });
}

/// Exchanges column k with each lane's own column `other`, which is not before it.
template <class Tile, class Index>
SHOAL_STEP void swap_columns(Tile& tile, int k, Index other) {
  using Value = typename Tile::Value;
  auto column = tile.column(k);
  for_slots(tile, 0, [&](int slot) {
    const Value old = column[slot];
    Value taken = old;
    for_panels(tile, k, [&](int start, auto width) {
      update(tile, slot, start, width, [&](Value x, int c) {
        taken = select(other == Index(start + c), x, taken);
        return select(other == Index(start + c), old, x);
      });
    });
    column[slot] = taken;
  });
  tile.set_column(k, column);
}

/// One step of modified Gram-Schmidt, in the inner product that weighs each row by metric(row):
/// publishes the multiples of column k that the columns j with wanted(j) must lose, from the panel
/// of `from` on.
template <class Tile, class Metric, class Wanted, class Value>
SHOAL_STEP void find_projections(Tile& tile, int k, Metric metric, Wanted wanted, Value* multiples,
                                 int from) {
  using Real = RealOf<Value>;
  const auto column = tile.column(k);
  const auto weighted = [&](int slot) { return column[slot] * metric(row_of(tile, slot)); };
  const Real squares = column_sums<Real>(tile, 0, Fixed<1>{}, [&](auto& sum, int slot) {
    sum[0] = sum[0] + real(conj(column[slot]) * weighted(slot));
  })[0];
  const auto usable = squares > Real(safe_square<Value>);
  const Real inverse = reciprocal(select(usable, squares, Real(1)));
  tile.team.sync();
  for_panels(tile, from, [&](int start, auto width) {
    const auto dots = column_sums<Value>(tile, 0, width, [&](auto& sums, int slot) {
      const auto x = tile.read(slot, start, width);
      const Value factor = conj(weighted(slot));
      repeat(width, [&](int c) { sums[c] = fma(factor, x[c], sums[c]); });
    });
    if (tile.team.rank() != 0) return;
    repeat(width, [&](int c) {
      multiples[start + c] = select(usable && wanted(start + c), dots[c] * inverse, Value(0));
    });
  });
  tile.team.sync();
}

/// Gaussian elimination on the columns of diag(weights) X with complete pivoting, which leaves
/// columns that are well conditioned however the weights differ (Peters and Wilkinson, 1970).
///
/// An entry that may be rounding error must not become a constraint because its row is heavy. So it
/// competes as if it were in the lightest row, and is dropped if its row far outweighs the pivot's.
/// Entries compete in units of their column's rounding error. Otherwise one column's error would
/// spread to the rest, and what they drop would be no small change to the matrix.
template <class TileX>
class ColumnElimination {
  using Value = typename TileX::Value;
  using Real = RealOf<Value>;
  using Index = IndexOf<Value>;

 public:
  /// Only the columns with sizes[j] < 0 take part, and each gets the size of its pivot there.
  SHOAL_FN ColumnElimination(TileX& x, const Real* weights, Real lightest, Real* sizes,
                             Value* multiples)
      : x_(x), weights_(weights), lightest_(lightest), sizes_(sizes), multiples_(multiples) {}

  /// Takes step k, given the rounding error of each column, on X and on the columns of `record`.
  /// The pivot moves to column k.
  template <class Record>
  SHOAL_STEP void step(int k, const Real* noise, Record& record) {
    const Pivot pivot = find_pivot(noise);
    const Real heavy = pivot.weight * Real(stiff_spread<ScalarOf<Value>>);
    for_strips(x_, [&](int slot, int start, auto width) {
      const auto outweighs = weight_of(slot) > heavy;
      update(x_, slot, start, width, [&](Value entry, int c) {
        return select(
            outweighs && pivot.column == Index(start + c) && magnitude(entry) <= noise[start + c],
            Value(0), entry);
      });
    });
    swap_columns(x_, k, pivot.column);
    swap_columns(record, k, pivot.column);
    const auto found = pivot.column < Index(x_.columns());
    const Real displaced = sizes_[k];
    const Value head = select(found, publish_row(pivot.row, k), Value(1));
    const Real scale = Exponents<Real>::power(-Exponents<Real>::of(magnitude(head)));
    const Value inverse = reciprocal(head * scale);
    share(x_.team, x_.columns(), [&](int j) {
      const Real size = select(pivot.column == Index(j), displaced, sizes_[j]);
      sizes_[j] = select(found && MaskOf<Value>(j == k), magnitude(head) * pivot.weight, size);
      multiples_[j] = select(sizes_[j] < Real(0), multiples_[j] * scale * inverse, Value(0));
    });
    x_.team.sync();
    subtract_column(x_, k, multiples_, k + 1);
    subtract_column(record, k, multiples_, k + 1);
  }

 private:
  /// Past the last row and column, if nothing is left.
  struct Pivot {
    Index row;
    Index column;
    Real weight;
  };

  SHOAL_FN Real weight_of(int slot) const {
    return row_of(x_, slot) < x_.rows ? weights_[row_of(x_, slot)] : Real(0);
  }

  SHOAL_FN Pivot find_pivot(const Real* noise) const {
    const Pivot none{Index(x_.rows), Index(x_.columns()), Real(0)};
    Pivot own = none;
    Real best(0);
    for_slots(x_, 0, [&](int slot) {
      const Real weight = weight_of(slot);
      for_range(0, x_.columns(), [&](int j) {
        const Real entry = magnitude(x_(slot, j));
        const Real size = entry * rough_reciprocal(noise[j] * Real(1 / LimitsOf<Value>::epsilon)) *
                          select(entry > noise[j], weight, min(weight, lightest_));
        const auto better = sizes_[j] < Real(0) && size > best;
        best = select(better, size, best);
        own = {select(better, Index(row_of(x_, slot)), own.row),
               select(better, Index(j), own.column), select(better, weight, own.weight)};
      });
    });
    auto& team = x_.team;
    const auto leads = best == combined(team, best, Maximum{});
    const Index row = combined(team, select(leads, own.row, none.row), Minimum{});
    return {row, combined(team, select(own.row == row, own.column, none.column), Minimum{}),
            combined(team, select(own.row == row, own.weight, Real(0)), Maximum{})};
  }

  /// Copies a row to the multiples, and returns its entry in column k.
  SHOAL_FN Value publish_row(Index row, int k) const {
    Value head(1);
    x_.team.sync();
    for_panels(x_, 0, [&](int start, auto width) {
      const auto entries = column_sums<Value>(x_, 0, width, [&](auto& sums, int slot) {
        const auto own = x_.read(slot, start, width);
        const auto is_pivots = row == Index(row_of(x_, slot));
        repeat(width, [&](int c) { sums[c] = select(is_pivots, own[c], sums[c]); });
      });
      repeat(width, [&](int c) {
        if (start + c == k) head = entries[c];
        if (x_.team.rank() == 0) multiples_[start + c] = entries[c];
      });
    });
    x_.team.sync();
    return head;
  }

  TileX& x_;
  const Real* weights_;
  Real lightest_;
  Real* sizes_;
  Value* multiples_;
};

}  // namespace shoal::inline SHOAL_ISA
