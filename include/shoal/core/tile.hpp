// A tile is one thread's share of a matrix: whole rows, dealt out in turn, so that slot s of thread
// t holds row s * Team::size + t. Operations along a row need no communication; sums down a column
// take one reduction. Slots past the last row hold zeros.
//
// RegisterTile and MemoryTile offer the same members:
//
//   tile(slot, j)               an entry; slot and j must come from the loops below
//   entry_in_slot(slot, j)      a copy of an entry, for any slot
//   slots(), columns()          extents
//   first_slot(row)             a slot before which all rows are above `row`
//   column(k), set_column(k, c) column k by slot, for any k; changes count only once they are set
//   sweep(first, last, ops)     applies ops[j] to the entries (j, j + 1) of each row, for j from
//                               first to last - 1 in turn
//   panel, group                how many columns, and slots, to work on at once
//   unrolled                    whether an algorithm's outer loop over columns should unroll
#pragma once

#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Tile>
SHOAL_FN int row_of(const Tile& tile, int slot) {
  return slot * Tile::Team::size + tile.team.rank();
}

/// Calls body(slot) for the rows from `from` on, and perhaps for earlier ones.
template <class Tile, class Body>
SHOAL_FN void for_slots(const Tile& tile, int from, Body body) {
  for_chunks<1>(tile.first_slot(from), tile.slots(), [&](int slot, auto) { body(slot); });
}

/// Calls body(first_slot, count) on groups that cover the same slots as for_slots.
template <class Tile, class Body>
SHOAL_FN void for_groups(const Tile& tile, int from, Body body) {
  for_chunks<Tile::group>(tile.first_slot(from), tile.slots(), body);
}

/// Calls body(first_column, width) on panels that cover the columns from `from` on, and perhaps
/// earlier ones.
template <class Tile, class Body>
SHOAL_FN void for_panels(const Tile& tile, int from, Body body) {
  for_chunks<Tile::panel>(from, tile.columns(), body);
}

/// Calls body(j) for the same columns as for_panels.
template <class Tile, class Body>
SHOAL_FN void for_columns(const Tile& tile, int from, Body body) {
  for_panels(tile, from,
             [&](int start, auto width) { repeat(width, [&](int c) { body(start + c); }); });
}

/// Calls body(entry, row, column) for each entry that this thread holds.
template <class Tile, class Body>
SHOAL_FN void for_entries(Tile& tile, Body body) {
  for_groups(tile, 0, [&](int slot, auto count) {
    repeat(tile.columns(), [&](int j) {
      repeat(count, [&](int g) { body(tile(slot + g, j), row_of(tile, slot + g), j); });
    });
  });
}

/// The outer loop of an algorithm: calls body(k) for each column, where k is no constant unless the
/// tile is unrolled.
template <class Tile, class Body>
SHOAL_FN void for_steps(const Tile& tile, Body body) {
  if constexpr (Tile::unrolled) {
    repeat(tile.columns(), body);
  } else {
    SHOAL_ROLLED
    for (int k = 0; k < tile.columns(); ++k) body(k);
  }
}

/// N sums over the rows from `from` on (as for_slots) of the whole team, where add(sum, slot, c)
/// returns sum plus one term of the c-th. Long sums are blocked, to keep their error small.
template <class T, class Tile, int N, class Add>
SHOAL_FN Array<T, N> column_sums(Tile& tile, int from, Fixed<N> count, Add add) {
  const auto sum_slots = [&](int first, auto last) {
    auto sums = filled(count, T(0));
    for_chunks<1>(first, last, [&](int slot, auto) {
      repeat(count, [&](int c) { sums[c] = add(sums[c], slot, c); });
    });
    return sums;
  };
  Array<T, N> total;
  if constexpr (is_fixed<decltype(tile.slots())>) {
    total = sum_slots(tile.first_slot(from), tile.slots());
  } else {
    constexpr int block = 256;
    total = filled(count, T(0));
    for (int first = tile.first_slot(from); first < tile.slots(); first += block) {
      const auto sums = sum_slots(first, min(first + block, tile.slots()));
      repeat(count, [&](int c) { total[c] = total[c] + sums[c]; });
    }
  }
  tile.team.combine(total, Sum{});
  return total;
}

template <class Tile>
SHOAL_FN void set_identity(Tile& tile, int first_column = 0) {
  using Value = typename Tile::Value;
  for_entries(tile, [&](Value& x, int i, int j) {
    x = i == first_column + j && i < tile.rows ? Value(1) : Value(0);
  });
}

}  // namespace shoal::inline SHOAL_ISA
