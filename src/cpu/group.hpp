// Moves a group of matrices, one for each lane, between the caller's arrays and packs.
#pragma once

#include "base/batch.hpp"
#include "cpu/transpose.hpp"
#include "shoal/core/complex.hpp"

namespace shoal::inline SHOAL_ISA {

/// A matrix of lane values in scratch, with its entries in the order of an operand's, so that runs
/// of entries can be transposed a register at a time.
template <class Value>
struct Image {
  Value* data;
  Offset row_stride;
  Offset column_stride;
  // The operand as `lines` runs of `length` entries.
  Offset lines;
  Offset length;
  Offset pitch;  // between runs in scratch
  Offset line_stride;
  Offset step;

  /// `gap` values are left out after each row or column.
  Image(Value* scratch, const Operand& operand, int rows, int columns, int gap = 0)
      : Image(scratch, operand, rows, columns, gap,
              operand.row_stride == 1 && (operand.column_stride != 1 || columns == 1)) {}

  /// In an order that is given, whether or not it is the operand's.
  Image(Value* scratch, const Operand& operand, int rows, int columns, int gap, bool by_columns)
      : data(scratch) {
    lines = by_columns ? columns : rows;
    length = by_columns ? rows : columns;
    pitch = length + gap;
    row_stride = by_columns ? 1 : pitch;
    column_stride = by_columns ? pitch : 1;
    line_stride = by_columns ? operand.column_stride : operand.row_stride;
    step = by_columns ? operand.row_stride : operand.column_stride;
    if (gap == 0 && line_stride == length * step) {
      length *= lines;
      lines = 1;
    }
  }

  Value& operator()(int i, int j) const { return data[i * row_stride + j * column_stride]; }
};

/// The entries [first, last) of a run.
struct Stretch {
  Offset first;
  Offset last;
};

/// The items from `first` on. Spare lanes repeat the last item: they need no extra iterations, and
/// they store the same bits in the same place.
template <class Real>
class Group {
  using Scalar = ScalarOf<Real>;
  static constexpr int lanes = lanes_of<Real>;
  using Offsets = Array<Offset, lanes>;

 public:
  Group(const Batch& batch, Offset first, Offset last)
      : batch_(batch), first_(first), count_(last - first < lanes ? int(last - first) : lanes) {}

  /// The `count` items of a list.
  Group(const Batch& batch, const Offset* items, int count)
      : batch_(batch), items_(items), count_(count) {}

  template <class Value>
  void load(const Operand& operand, const Image<Value>& image) const {
    move<true>(operand, image);
  }

  template <class Value>
  void store(const Operand& operand, const Image<Value>& image) const {
    move<false>(operand, image);
  }

  /// Moves the entries stretch_of(line) of each of the image's runs.
  template <bool Load, class Value, class StretchOf>
  SHOAL_PACK_FN void move_parts(const Operand& operand, const Image<Value>& image,
                                StretchOf stretch_of) const {
    constexpr int parts = RealValue<Value> ? 1 : 2;
    const Offsets at = offsets(operand, parts);
    const bool adjacent = parts == 1 && is_packed(operand, 1);
    const Offset step = image.step * parts;
    for (Offset line = 0; line < image.lines; ++line) {
      const Stretch stretch = stretch_of(line);
      const Offset length = stretch.last - stretch.first;
      Scalar* const base = static_cast<Scalar*>(operand.data) + line * image.line_stride * parts +
                           stretch.first * step;
      Real* const packs = reinterpret_cast<Real*>(image.data + line * image.pitch + stretch.first);
      if (adjacent) {
        for (Offset i = 0; i < length; ++i) copy<Load>(packs + i, base + at[0] + i * step, lanes);
      } else if (image.step == 1) {
        move_run<Load>(packs, base, at, length * parts);
      } else {
        for (Offset i = 0; i < length; ++i)
          move_run<Load>(packs + i * parts, base + i * step, at, parts);
      }
    }
  }

  /// Moves `Count` values of each lane if those of all lanes lie back to back, and returns whether
  /// they do. Unlike `load` and `store`, it lets the values stay in registers.
  template <bool Load, int Count>
  SHOAL_PACK_FN bool move_packed(const Operand& operand, Real* packs) const {
    if (!is_packed(operand, Count)) return false;
    for (int k = 0; k < Real::part_count; ++k) {
      Scalar* const data =
          static_cast<Scalar*>(operand.data) + (first_ + k * Real::part_lanes) * Count;
      Array<typename Real::Part, Count> parts;
      if constexpr (Load) parts = Transposer<Scalar>::template load_packed<Count>(data);
      SHOAL_UNROLL
      for (int i = 0; i < Count; ++i) {
        auto& ours = packs[i].parts[k].data;
        (Load ? ours : parts[i].data) = Load ? parts[i].data : ours;
      }
      if constexpr (!Load) Transposer<Scalar>::store_packed(parts, data);
    }
    return true;
  }

  /// Moves a row of `count` integers of each lane.
  template <bool Load>
  [[gnu::noinline]] void move_integers(const Operand& operand, IndexOf<Real>* values,
                                       int count) const {
    const Offsets at = offsets(operand, 1);
    for (int j = 0; j < count; ++j) {
      int* const data = static_cast<int*>(operand.data) + j * operand.column_stride;
      auto items = by_lane(values[j]);
      for (int l = 0; l < lanes; ++l) {
        if (Load) items[l] = data[at[l]];
        if (!Load) data[at[l]] = static_cast<int>(items[l]);
      }
      if (Load) std::memcpy(static_cast<void*>(values + j), items.items, sizeof items);
    }
  }

  void store_integers(const Operand& operand, IndexOf<Real> values) const {
    if (is_packed(operand, 1)) {  // in a loop that the compiler vectorises
      const auto items = by_lane(values);
      int* const data = static_cast<int*>(operand.data) + first_;
      for (int l = 0; l < lanes; ++l) data[l] = static_cast<int>(items[l]);
      return;
    }
    move_integers<false>(operand, &values, 1);
  }

  /// Calls visit(item) for each item whose lane is true.
  template <class Visit>
  void for_items(MaskOf<Real> mask, Visit visit) const {
    const auto chosen = by_lane(select(mask, Real(1), Real(0)));
    for (int l = 0; l < count_; ++l) {
      if (chosen[l] != 0) visit(item(l));
    }
  }

 private:
  [[nodiscard]] Offset item(int lane) const {
    return items_ != nullptr ? items_[lane] : first_ + lane;
  }

  [[nodiscard]] bool is_evenly_spaced() const {
    return batch_.rank == 1 && count_ == lanes && items_ == nullptr;
  }

  /// Whether every lane has an item, each `size` entries after the last.
  [[nodiscard]] bool is_packed(const Operand& operand, int size) const {
    return is_evenly_spaced() && operand.batch_strides[0] == size;
  }

  template <class Lanes>
  static auto by_lane(const Lanes& values) {
    Array<ScalarOf<Lanes>, lanes> items;
    std::memcpy(items.items, static_cast<const void*>(&values), sizeof values);
    return items;
  }

  [[nodiscard]] Offsets offsets(const Operand& operand, int scale) const {
    Offsets at;
    if (is_evenly_spaced()) {
      const Offset stride = operand.batch_strides[0] * scale;
      Offset next = first_ * stride;
      for (int l = 0; l < lanes; ++l, next += stride) at[l] = next;
    } else {
      for (int l = 0; l < lanes; ++l) {
        at[l] = l == 0 || l < count_ ? matrix_offset(batch_, operand, item(l)) * scale : at[l - 1];
      }
    }
    return at;
  }

  /// Out of line, so that all the kernels of one pack type share it.
  template <bool Load, class Value>
  [[gnu::noinline, gnu::flatten]] void move(const Operand& operand,
                                            const Image<Value>& image) const {
    move_parts<Load>(operand, image, [all = Stretch{0, image.length}](Offset) { return all; });
  }

  template <bool Load>
  SHOAL_PACK_FN static void copy(void* ours, Scalar* theirs, int count) {
    std::memcpy(Load ? ours : theirs, Load ? theirs : ours, count * sizeof(Scalar));
  }

  /// Moves `length` consecutive scalars of each lane.
  template <bool Load>
  SHOAL_PACK_FN static void move_run(Real* packs, Scalar* base, const Offsets& at, Offset length) {
    if constexpr (lanes > 1) {
      constexpr int width = Transposer<Scalar>::width;
      if (length >= width) {
        Offset i = 0;
        if constexpr (!Load) {
          for (; i + long_run <= length && (at[1] - at[0]) * sizeof(Scalar) % 4096 == 0;
               i += long_run)
            store_lane_by_lane(packs + i, base + i, at);
        }
        for (; i + 4 * width <= length; i += 4 * width)
          move_blocks<Load, 4>(packs + i, base + i, at);
        for (; i < length; i += width) {
          if (i + width > length) i = length - width;  // the last block overlaps the one before
          move_blocks<Load, 1>(packs + i, base + i, at);
        }
        return;
      }
    }
    for (Offset i = 0; i < length; ++i) {
      char* const bytes = reinterpret_cast<char*>(packs + i);
      SHOAL_UNROLL
      for (int l = 0; l < lanes; ++l) copy<Load>(bytes + l * sizeof(Scalar), base + at[l] + i, 1);
    }
  }

  static constexpr int long_run = 128 / sizeof(Scalar);

  /// Lanes that are a multiple of 4 KiB apart share a cache set, so they take turns at long runs.
  static void store_lane_by_lane(Real* packs, Scalar* base, const Offsets& at) {
    alignas(64) Scalar runs[lanes * long_run];
    const auto apart = generate(Fixed<lanes>{}, [](int l) { return Offset{l} * long_run; });
    for (int i = 0; i < long_run; i += 4 * Transposer<Scalar>::width)
      move_blocks<false, 4>(packs + i, runs + i, apart);
    for (int l = 0; l < lanes; ++l) copy<false>(runs + apart[l], base + at[l], long_run);
  }

  template <bool Load, int Count>
  SHOAL_PACK_FN static void move_blocks(Real* packs, Scalar* base, const Offsets& at) {
    using Mover = Transposer<Scalar>;
    constexpr int width = Mover::width;
    for (int k = 0; k < Real::part_count; ++k) {
      const Offset* const offsets = at.items + k * Real::part_lanes;
      Array<typename Mover::Block, Count> blocks;
      SHOAL_UNROLL
      for (int i = 0; i < Count * width; ++i) {
        auto& ours = packs[i].parts[k].data;
        auto& theirs = blocks[i / width][i % width].data;
        if (Load && i % width == 0) blocks[i / width] = Mover::load(base + i, offsets);
        (Load ? ours : theirs) = Load ? theirs : ours;
      }
      if constexpr (!Load) Mover::store(blocks, base, offsets);
    }
  }

  const Batch& batch_;
  Offset first_ = 0;
  const Offset* items_ = nullptr;
  int count_;
};

}  // namespace shoal::inline SHOAL_ISA
