// The product X diag(w) Y^H of two tiles that have the same columns.
#pragma once

#include "shoal/algo/column_ops.hpp"

namespace shoal::inline SHOAL_ISA {

/// Whether every thread of a team can read every row of the tile.
template <class Tile>
concept InMemory = requires(const Tile& tile) {
  tile.entry(0, 0);
};

/// A few rows of X meet a few of Y at a time, so that each load serves several sums.
template <class TileX, InMemory TileY, class Weight, class Value, class Put>
SHOAL_STEP void outer_sums(TileX& x, TileY& y, Weight weight, Value* /*row*/, bool lower, Put put) {
  constexpr Fixed<(sizeof(Value) == 16 || sizeof(Value) > 64 ? 2 : 4)> across;
  x.team.sync();
  for_groups(x, 0, [&](int slot, auto count) {
    const int end = lower ? min(row_of(x, slot + count - 1) + 1, y.rows) : y.rows;
    SHOAL_ROLLED
    for (int first = 0; first < end; first += across) {
      auto sums = filled(count, filled(across, Value(0)));
      const auto add_panel = [&](int start, auto width) {
        const auto own = generate(count, [&](int g) {
          const auto entries = x.read(slot + g, start, width);
          return generate(width, [&](int c) { return entries[c] * weight(start + c); });
        });
        repeat(across, [&](int l) {
          const auto other = y.read_row(min(first + l, y.rows - 1), start, width);
          repeat(count, [&](int g) {
            repeat(width, [&](int c) { sums[g][l] = fma(own[g][c], conj(other[c]), sums[g][l]); });
          });
        });
      };
      for_chunks<(Known<decltype(x.columns())> ? TileY::panel : 1)>(0, x.columns(), add_panel);
      repeat(count, [&](int g) {
        const int i = row_of(x, slot + g);
        repeat(across, [&](int l) {
          if (i < x.rows && first + l < (lower ? i + 1 : y.rows)) put(i, first + l, sums[g][l]);
        });
      });
    }
  });
}

/// Calls put(i, j, sum), from the thread that holds row i of X, with the sum over k of
/// x(i, k) weight(k) conj(y(j, k)). If `lower`, it leaves out j > i. Weights are real, and `row` is
/// a vector that the team shares.
template <class TileX, class TileY, class Weight, class Value, class Put>
SHOAL_FN void outer_sums(TileX& x, TileY& y, Weight weight, Value* row, bool lower, Put put) {
  constexpr int team_size = TileY::Team::size;
  const auto meet_row = [&](int j) {
    if (j >= y.rows) return;
    x.team.sync();
    if (x.team.rank() == j % team_size) {
      for_panels(y, 0, [&](int start, auto width) {
        const auto entries = y.read_any(j / team_size, start, width);
        repeat(width, [&](int c) { row[start + c] = conj(entries[c]) * weight(start + c); });
      });
    }
    x.team.sync();
    for_slots(x, lower ? j : 0, [&](int slot) {
      const int i = row_of(x, slot);
      const Value sum = row_dot(x, slot, [&](int k) { return row[k]; });
      if (i < x.rows && (!lower || j <= i)) put(i, j, sum);
    });
  };
  if constexpr (team_size == 1) {
    repeat(y.slots(), meet_row);
  } else {
    repeat(y.rows, meet_row);
  }
}

}  // namespace shoal::inline SHOAL_ISA
