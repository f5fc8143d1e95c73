// A tall matrix has the singular values and the V of its triangular factor, which is far cheaper to
// iterate on (Chan, 1982).
#pragma once

#include "shoal/algo/householder.hpp"

namespace shoal::inline SHOAL_ISA {

/// A = Q R. R goes to `r`, a tile in memory unless `a` is unrolled, and the reflectors replace A.
/// `factors` is a vector that the team shares. along(w, factor, k) is as for eliminate_column.
template <class TileA, class TileR, class Value, class Along>
SHOAL_FN void factor_qr(TileA& a, TileR& r, Value* factors, Along along) {
  assign(r, [](int, int) { return Value(0); });
  for_steps(a, [&](int k) {
    const auto column = a.column(k);
    for_slots_between(a, 0, k - 1, [&](int slot) {
      if (row_of(a, slot) < k) r(slot, k) = column[slot];
    });
    const Reflector<Value> reflector =
        eliminate_column(a, k, [&](const auto& w, Value factor) { along(w, factor, k); });
    if (a.team.rank() == k % TileA::Team::size) {
      r(k / TileA::Team::size, k) = Value(reflector.beta);
      factors[k] = reflector.factor;
    }
  });
  a.team.sync();
}

/// A <- A B, where B is a square tile in memory. `row` is room for a row, private to this thread.
template <class TileA, class TileB, class Row, class Columns>
SHOAL_STEP void multiply_rows(TileA& a, const TileB& b, Row row, Columns columns) {
  using Value = typename TileA::Value;
  a.team.sync();
  for_slots(a, 0, [&](int slot) {
    for_chunks<TileB::panel>(0, columns, [&](int start, auto width) {
      auto sums = filled(width, Value(0));
      repeat(a.columns(), [&](int k) {
        const auto x = b.read_row(k, start, width);
        repeat(width, [&](int c) { sums[c] = fma(a(slot, k), x[c], sums[c]); });
      });
      repeat(width, [&](int c) { row[start + c] = sums[c]; });
    });
    repeat(columns, [&](int j) { a(slot, j) = row[j]; });
  });
}

/// A <- A B. A team needs known columns; a lone thread may use `spare` instead.
template <class TileA, class TileB, class Value>
SHOAL_FN void multiply_rows(TileA& a, const TileB& b, [[maybe_unused]] Value* spare) {
  if constexpr (constexpr int n = known_value<decltype(a.columns())>; n > 0) {
    multiply_rows(a, b, Array<Value, n>{}, Fixed<n>{});
  } else {
    static_assert(TileA::Team::size == 1);
    multiply_rows(a, b, spare, a.columns());
  }
}

}  // namespace shoal::inline SHOAL_ISA
