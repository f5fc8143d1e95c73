// A very tall matrix is condensed, strip by strip, into a stack of short blocks. A block's entries
// are scaled, since the norms of columns may overflow or be denormal. So its last row holds no
// entries, but the exponent that each of its columns has lost.
#pragma once

#include "shoal/algo/ports.hpp"
#include "shoal/core/extended.hpp"

namespace shoal::inline SHOAL_ISA {

/// The rows of a block: a triangle, the residual, the exponents, and one more if it is weighted.
SHOAL_FN constexpr int stack_block_rows(int columns, bool weighted) {
  return columns + (weighted ? 3 : 2);
}

/// The row with the exponents for row i.
SHOAL_FN int exponent_row(int i, int block_rows) { return i - i % block_rows + block_rows - 1; }

/// Turns a tile that was loaded from a stack into a plain matrix, whose column j has lost
/// 2^shifts[j]. That is a vector that the team shares.
template <class Io, class P, class Tile, class Real>
SHOAL_STEP void align_blocks(Io& io, P port, const Window& window, int block_rows, Tile& tile,
                             Real* shifts) {
  using Value = typename Tile::Value;
  const auto get = io.input(port, window);
  const Real least(-2 * LimitsOf<Value>::max_exponent);
  tile.team.sync();
  for_range(0, tile.columns(), [&](int j) {
    const auto own_shift = [&](int i) {
      return window.holds(i, j) ? real(get(exponent_row(i, block_rows), j)) : least;
    };
    Real top = least;
    for_slots(tile, 0, [&](int slot) { top = max(top, own_shift(row_of(tile, slot))); });
    top = combined(tile.team, top, Maximum{});
    if (tile.team.rank() == 0) shifts[j] = top;
    for_slots(tile, 0, [&](int slot) {
      const int i = row_of(tile, slot);
      const Value x = rounded(Extended<Value>{tile(slot, j), own_shift(i) - top});
      tile(slot, j) = i == exponent_row(i, block_rows) ? Value(0) : x;
    });
  });
  tile.team.sync();
}

}  // namespace shoal::inline SHOAL_ISA
