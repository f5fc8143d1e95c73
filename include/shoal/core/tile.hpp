// A tile is one thread's share of a matrix: whole rows, dealt out in turn, so that slot s of thread
// t holds row s * Team::size + t. Operations along a row need no communication; sums down a column
// take one reduction. Slots past the last row hold zeros.
//
// RegisterTile and MemoryTile offer the same members:
//
//   slots(), columns()            extents
//   tile(slot, j)                 an entry; slot and j must come from the loops below
//   read(slot, start, width)      the entries of a panel, under the same condition
//   write(slot, start, values)
//   read_any(slot, start, width)  the same for any slot
//   column(k), set_column(k, c)   column k by slot, for any k; changes count once they are set
//   first_slot(row)               a slot before which all rows are above `row`
//   sweep(first, last, ops)       applies ops[j] to the entries (j, j + 1) of each row, for j from
//                                 first to last - 1 in turn
//   pads_sweeps                   whether sweep also applies other ops, which must be identities
//   panel, group                  how many columns, and slots, to work on at once
//   unrolling                     how an algorithm's outer loop over columns should unroll
#pragma once

#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

enum class Unrolling : int {
  none,
  columns,
  panels,  // each panel's steps share their code
};

/// n columns, rounded up to whole panels.
SHOAL_FN constexpr int whole_panels(int n) { return (n + 3) / 4 * 4; }

template <class Tile>
SHOAL_FN int row_of(const Tile& tile, int slot) {
  return slot * Tile::Team::size + tile.team.rank();
}

/// Calls body(slot) for the rows from `from` on, and perhaps for earlier ones.
template <class Tile, class Body>
SHOAL_FN void for_slots(const Tile& tile, int from, Body body) {
  for_range(tile.first_slot(from), tile.slots(), body);
}

/// Calls body(slot) for the rows from `first` to `last`, and for others that share their slots.
template <class Tile, class Body>
SHOAL_FN void for_slots_between(const Tile& tile, int first, int last, Body body) {
  constexpr unsigned size = Tile::Team::size;
  const auto begin = static_cast<int>(first / size);
  const auto end = static_cast<int>((last + size) / size);
  if constexpr (is_fixed<decltype(tile.slots())>) {
    repeat(tile.slots(), [&](int slot) {
      if (begin <= slot && slot < end) body(slot);
    });
  } else {
    for_range(begin, min(end, tile.slots()), body);
  }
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

/// Replaces each entry x of one slot of a panel with change(x, c), where c counts from `start`.
template <class Tile, class Width, class Change>
SHOAL_FN void update(Tile& tile, int slot, int start, Width width, Change change) {
  const auto old = tile.read(slot, start, width);
  tile.write(slot, start, generate(width, [&](int c) { return change(old[c], c); }));
}

/// Calls body(slot, start, width) for each panel of each slot.
template <class Tile, class Body>
SHOAL_FN void for_strips(const Tile& tile, Body body) {
  if constexpr (Known<decltype(tile.columns())>) {
    for_panels(tile, 0, [&](int start, auto width) {
      for_slots(tile, 0, [&](int slot) { body(slot, start, width); });
    });
  } else {  // these passes are too cheap to be worth a copy of their code for each width
    for_slots(tile, 0,
              [&](int slot) { repeat(tile.columns(), [&](int j) { body(slot, j, Fixed<1>{}); }); });
  }
}

/// Calls visit(entry, row, column) for each entry that this thread holds.
template <class Tile, class Visit>
SHOAL_FN void for_entries(const Tile& tile, Visit visit) {
  for_strips(tile, [&](int slot, int start, auto width) {
    const auto x = tile.read(slot, start, width);
    repeat(width, [&](int c) { visit(x[c], row_of(tile, slot), start + c); });
  });
}

/// Sets each entry that this thread holds to entry_at(row, column).
template <class Tile, class EntryAt>
SHOAL_STEP void assign(Tile& tile, EntryAt entry_at) {
  for_strips(tile, [&](int slot, int start, auto width) {
    tile.write(slot, start,
               generate(width, [&](int c) { return entry_at(row_of(tile, slot), start + c); }));
  });
}

/// Replaces each entry x that this thread holds with change(x).
template <class Tile, class Change>
SHOAL_FN void transform(Tile& tile, Change change) {
  for_strips(tile, [&](int slot, int start, auto width) {
    update(tile, slot, start, width, [&](auto x, int) { return change(x); });
  });
}

/// Multiplies each column j by factor(j).
template <class Tile, class Factor>
SHOAL_STEP void scale_columns(Tile& tile, Factor factor) {
  for_strips(tile, [&](int slot, int start, auto width) {
    update(tile, slot, start, width, [&](auto x, int c) { return x * factor(start + c); });
  });
}

/// A compiler gives up on unrolling a long loop around rolled ones, so this recurses.
template <int Columns, bool Backwards, int Done = 0, class Body>
SHOAL_FN void for_steps_by_panel(Body body) {
  if constexpr (Done < Columns) {
    constexpr unsigned start = Backwards ? whole_panels(Columns) - 4 - Done : Done;
    constexpr unsigned width = Columns - start < 4 ? Columns - start : 4;
    SHOAL_ROLLED
    for (unsigned c = 0; c < width; ++c)
      body(static_cast<int>(start | ((Backwards ? width - 1 - c : c) & 3U)));
    for_steps_by_panel<Columns, Backwards, Done + 4>(body);
  }
}

/// The outer loop of an algorithm: calls body(k) for each column, where k is no constant unless the
/// tile is unrolled.
template <bool Backwards = false, class Tile, class Body>
SHOAL_FN void for_steps(const Tile& tile, Body body) {
  const auto step = [&](int done) { body(Backwards ? tile.columns() - 1 - done : done); };
  if constexpr (Tile::unrolling == Unrolling::columns) {
    repeat(tile.columns(), step);
  } else if constexpr (Tile::unrolling == Unrolling::panels) {
    for_steps_by_panel<decltype(tile.columns())::value, Backwards>(body);
  } else {
    repeat(int{tile.columns()}, step);
  }
}

template <class Tile, class Body>
SHOAL_FN void for_steps_back(const Tile& tile, Body body) {
  for_steps<true>(tile, body);
}

/// The N sums of the terms in [first, last), taken in blocks of Block, which are in turn taken in
/// blocks a sixteenth as long. A running sum of like terms would lose an ulp for every few of them.
template <int Block, class T, int N, class Add>
SHOAL_FN Array<T, N> blocked_sums(int first, int last, Fixed<N> count, Add add) {
  auto total = filled(count, T(0));
  SHOAL_ROLLED
  for (; first < last; first += Block) {
    if constexpr (Block == 1) {
      add(total, first);
    } else {
      const auto sums = blocked_sums<Block / 16, T>(first, min(first + Block, last), count, add);
      repeat(count, [&](int c) { total[c] = total[c] + sums[c]; });
    }
  }
  return total;
}

/// N sums over the rows from `from` on (as for_slots) of the whole team, where add(sums, slot)
/// adds one row's terms.
template <class T, class Tile, int N, class Add>
SHOAL_FN Array<T, N> column_sums(Tile& tile, int from, Fixed<N> count, Add add) {
  Array<T, N> total;
  if constexpr (is_fixed<decltype(tile.slots())>) {
    total = filled(count, T(0));
    for_slots(tile, from, [&](int slot) { add(total, slot); });
  } else {
    constexpr int block = Tile::Team::size == 1 ? 4096 : 256;
    total = blocked_sums<block, T>(tile.first_slot(from), tile.slots(), count, add);
  }
  tile.team.combine(total, Sum{});
  return total;
}

/// The dot products w^H a_j with the columns of a panel, where w, given by slot, is zero above
/// `from`.
template <class Tile, class Column, class Width>
SHOAL_FN auto panel_dots(Tile& a, const Column& w, int from, int start, Width width) {
  return column_sums<typename Tile::Value>(a, from, width, [&](auto& sums, int slot) {
    const auto x = a.read(slot, start, width);
    repeat(width, [&](int c) { sums[c] = fma(conj(w[slot]), x[c], sums[c]); });
  });
}

/// Publishes the squared norm of each column.
template <class Tile, class Real>
SHOAL_STEP void measure_columns(Tile& tile, Real* squares) {
  tile.team.sync();
  for_panels(tile, 0, [&](int start, auto width) {
    const auto sums = column_sums<Real>(tile, 0, width, [&](auto& sum, int slot) {
      const auto x = tile.read(slot, start, width);
      repeat(width, [&](int c) { sum[c] = add_square(sum[c], x[c]); });
    });
    if (tile.team.rank() == 0) repeat(width, [&](int c) { squares[start + c] = sums[c]; });
  });
  tile.team.sync();
}

template <class Tile>
SHOAL_FN void set_identity(Tile& tile, int first_column = 0) {
  using Value = typename Tile::Value;
  assign(tile, [&](int i, int j) {
    return i == first_column + j && i < tile.rows ? Value(1) : Value(0);
  });
}

}  // namespace shoal::inline SHOAL_ISA
