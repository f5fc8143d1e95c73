#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// A tile (see tile.hpp) in memory that the caller provides. Slots and Columns are extents, and
/// the strides are Fixed or integers. With Rolled columns, rows are padded with zeros to whole
/// panels, and if they are also contiguous, they are aligned to 16 bytes.
template <class ValueType, class TeamType, int Group, class Slots, class Columns, class SlotStride,
          class ColumnStride>
struct MemoryTile {
  using Value = ValueType;
  using Team = TeamType;
  static constexpr Unrolling unrolling = Unrolling::none;
  static constexpr int panel = 4;
  static constexpr bool pads_sweeps = Known<Columns>;
  static constexpr bool aligned = Known<Columns> && is_fixed<ColumnStride>;
  static constexpr int group = Group;

  Team& team;
  int rows;
  Value* data;  // this thread's first row
  Slots slot_count;
  Columns column_count;
  SlotStride slot_stride;
  ColumnStride column_stride;

  struct ColumnView {
    Value* top;
    SlotStride stride;
    SHOAL_FN Value& operator[](int slot) const { return top[slot * stride]; }
  };

  SHOAL_FN Slots slots() const { return slot_count; }
  SHOAL_FN Columns columns() const { return column_count; }
  SHOAL_FN static int first_slot(int row) { return is_fixed<Slots> ? 0 : row / Team::size; }
  SHOAL_FN Value& operator()(int slot, int j) const {
    return data[slot * slot_stride + j * column_stride];
  }

  /// An entry of any thread's row.
  SHOAL_FN Value& entry(int i, int j) const {
    return data[(i - team.rank()) * (slot_stride / Team::size) + j * column_stride];
  }

  template <int N>
  SHOAL_FN Array<Value, N> read(int slot, int start, Fixed<N> width) const {
    return read_from(&(*this)(slot, start), width);
  }

  /// A panel of any thread's row.
  template <int N>
  SHOAL_FN Array<Value, N> read_row(int i, int start, Fixed<N> width) const {
    return read_from(&entry(i, start), width);
  }

  template <int N>
  SHOAL_FN void write(int slot, int start, const Array<Value, N>& values) const {
    write_to(&(*this)(slot, start), values);
  }

  template <int N>
  SHOAL_FN void write_row(int i, int start, const Array<Value, N>& values) const {
    write_to(&entry(i, start), values);
  }

  template <int N>
  SHOAL_FN Array<Value, N> read_any(int slot, int start, Fixed<N> width) const {
    return read(slot, start, width);
  }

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

  /// Each entry is loaded once and stored once.
  template <class Ops>
  SHOAL_STEP void sweep(int first, int last, Ops ops) const {
    if (first >= last) return;
    constexpr int width = pads_sweeps ? panel : 1;
    const MemoryTile tile = *this;  // a copy, which the stores below cannot alias
    for_groups(tile, 0, [&](int slot, auto count) {
      int start = static_cast<int>(static_cast<unsigned>(first) / width * width);
      const auto load = [&](int at) {
        return generate(count, [&](int g) { return tile.read(slot + g, at, Fixed<width>{}); });
      };
      auto strip = load(start);
      const auto store = [&] {
        repeat(count, [&](int g) { tile.write(slot + g, start, strip[g]); });
      };
      const auto rotate_within = [&] {
        repeat(Fixed<width - 1>{}, [&](int c) {
          const auto op = ops[start + c];
          repeat(count, [&](int g) { op(strip[g][c], strip[g][c + 1]); });
        });
      };
      SHOAL_ROLLED
      for (; start + width <= last; start += width) {
        auto next = load(start + width);
        const auto across = ops[start + width - 1];
        rotate_within();
        repeat(count, [&](int g) { across(strip[g][width - 1], next[g][0]); });
        store();
        strip = next;
      }
      if (start < last) rotate_within();
      store();
    });
  }

 private:
  template <int N>
  SHOAL_FN void write_to(Value* first, const Array<Value, N>& values) const {
    if constexpr (aligned) {
      Packet<Value, panel> packet{};
      repeat(Fixed<N>{}, [&](int c) { packet.items[c] = values[c]; });
      *reinterpret_cast<Packet<Value, panel>*>(first) = packet;
    } else {
      repeat(Fixed<N>{}, [&](int c) { first[c * column_stride] = values[c]; });
    }
  }

  template <int N>
  SHOAL_FN Array<Value, N> read_from(const Value* first, Fixed<N> width) const {
    if constexpr (aligned) {
      const auto packet = *reinterpret_cast<const Packet<Value, panel>*>(first);
      return generate(width, [&](int c) { return packet.items[c]; });
    } else {
      return generate(width, [&](int c) { return first[c * column_stride]; });
    }
  }
};

}  // namespace shoal::inline SHOAL_ISA
