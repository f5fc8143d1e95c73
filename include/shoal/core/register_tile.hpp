#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// A tile (see tile.hpp) in registers. A run-time index would send it to memory, so a run-time
/// column is reached by testing each panel and selecting within it. Algorithms can then keep their
/// outer loop rolled, which keeps large kernels quick to compile.
template <class ValueType, class TeamType, int Slots, int Columns,
          Unrolling Unrolled = Unrolling::columns>
struct RegisterTile {
  using Value = ValueType;
  using Team = TeamType;
  static constexpr Unrolling unrolling = Unrolled;
  static constexpr int panel = Unrolled == Unrolling::columns ? 1 : 4;
  static constexpr bool pads_sweeps = panel > 1;
  static constexpr int group = Slots;

  Team& team;
  int rows;
  Value entries[Slots][Columns];

  SHOAL_FN RegisterTile(Team& holders, int row_count) : team(holders), rows(row_count) {}

  SHOAL_FN static Fixed<Slots> slots() { return {}; }
  SHOAL_FN static Fixed<Columns> columns() { return {}; }
  SHOAL_FN static int first_slot(int row) {
    return Unrolled != Unrolling::none ? row / Team::size : 0;
  }
  SHOAL_FN Value& operator()(int slot, int j) { return entries[slot][j]; }

  template <int N>
  SHOAL_FN Array<Value, N> read(int slot, int start, Fixed<N> width) const {
    return generate(width, [&](int c) { return entries[slot][start + c]; });
  }

  template <int N>
  SHOAL_FN void write(int slot, int start, const Array<Value, N>& values) {
    repeat(Fixed<N>{}, [&](int c) { entries[slot][start + c] = values[c]; });
  }

  template <int N>
  SHOAL_FN Array<Value, N> read_any(int slot, int start, Fixed<N> width) const {
    return generate(width, [&](int c) {
      Value x = entries[0][start + c];
      repeat(slots(), [&](int s) { x = select(s == slot, entries[s][start + c], x); });
      return x;
    });
  }

  SHOAL_FN Array<Value, Slots> column(int k) {
    auto result = filled(slots(), Value(0));
    near(k, k + 1, [&](int j) {
      repeat(slots(), [&](int s) { result[s] = select(j == k, entries[s][j], result[s]); });
    });
    return result;
  }

  SHOAL_FN void set_column(int k, const Array<Value, Slots>& source) {
    near(k, k + 1, [&](int j) {
      repeat(slots(), [&](int s) { entries[s][j] = select(j == k, source[s], entries[s][j]); });
    });
  }

  template <class Ops>
  SHOAL_FN void sweep(int first, int last, Ops ops) {
    near(first, last, [&](int j) {
      if (j + 1 >= Columns) return;
      const auto op = ops[j];
      repeat(slots(), [&](int s) { op(entries[s][j], entries[s][j + 1]); });
    });
  }

 private:
  /// Calls body(j) for each column of each panel that meets [first, last).
  template <class Body>
  SHOAL_FN static void near(int first, int last, Body body) {
    for_chunks<panel>(first, columns(), [&](int start, auto width) {
      if (start < last) repeat(width, [&](int c) { body(start + c); });
    });
  }
};

}  // namespace shoal::inline SHOAL_ISA
