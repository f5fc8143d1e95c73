#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// A tile (see tile.hpp) in memory that the caller provides. Slots is an extent, and the strides
/// are Fixed or integers.
template <class ValueType, class TeamType, int Group, class Slots, class SlotStride,
          class ColumnStride>
struct MemoryTile {
  using Value = ValueType;
  using Team = TeamType;
  static constexpr bool unrolled = false;
  static constexpr int panel = 4;
  static constexpr int group = Group;

  Team& team;
  int rows;
  Value* data;  // this thread's first row
  Slots slot_count;
  int column_count;
  SlotStride slot_stride;
  ColumnStride column_stride;

  struct ColumnView {
    Value* top;
    SlotStride stride;
    SHOAL_FN Value& operator[](int slot) const { return top[slot * stride]; }
  };

  SHOAL_FN Slots slots() const { return slot_count; }
  SHOAL_FN int columns() const { return column_count; }
  SHOAL_FN static int first_slot(int row) { return is_fixed<Slots> ? 0 : row / Team::size; }
  SHOAL_FN Value& operator()(int slot, int j) const {
    return data[slot * slot_stride + j * column_stride];
  }

  SHOAL_FN Value entry_in_slot(int slot, int j) const { return (*this)(slot, j); }

  /// A copy if it fits in registers, and otherwise the column itself.
  SHOAL_FN auto column(int k) const {
    if constexpr (is_fixed<Slots>) {
      Array<Value, Slots::value> copy;
      repeat(slots(), [&](int s) { copy[s] = (*this)(s, k); });
      return copy;
    } else {
      return ColumnView{data + k * column_stride, slot_stride};
    }
  }

  template <class Column>
  SHOAL_FN void set_column(int k, const Column& source) const {
    if constexpr (is_fixed<Slots>) repeat(slots(), [&](int s) { (*this)(s, k) = source[s]; });
  }

  /// Carries the running column in registers, so each entry is loaded once and stored once.
  template <class Op>
  SHOAL_FN void sweep(int first, int last, const Op* ops) const {
    if (first >= last) return;
    const MemoryTile tile = *this;  // a copy, which the stores below cannot alias
    for_groups(tile, 0, [&](int slot, auto count) {
      Array<Value, decltype(count)::value> carried;
      repeat(count, [&](int g) { carried[g] = tile(slot + g, first); });
      SHOAL_ROLLED
      for (int j = first; j < last; ++j) {
        const Op op = ops[j];
        decltype(carried) next;
        repeat(count, [&](int g) { next[g] = tile(slot + g, j + 1); });
        repeat(count, [&](int g) {
          op(carried[g], next[g]);
          tile(slot + g, j) = carried[g];
          carried[g] = next[g];
        });
      }
      repeat(count, [&](int g) { tile(slot + g, last) = carried[g]; });
    });
  }
};

}  // namespace shoal::inline SHOAL_ISA
