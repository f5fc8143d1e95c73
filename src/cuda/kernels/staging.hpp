// Moves a block's matrices between the caller's arrays and a stage, with all threads working in the
// order of the array's memory, so that accesses coalesce whatever the layout.
#pragma once

#include "cuda/kernels/intrinsics.hpp"
#include "cuda/kernels/plan.hpp"
#include "cuda/kernels/walk.hpp"
#include "shoal/core/complex.hpp"
#include "shoal/core/loops.hpp"

namespace shoal::cuda {

/// A StageShape bound to memory. Index is int for shared memory and Offset for the workspace.
template <class Value, class Index>
struct Stage {
  Value* data;
  Index matrix_stride;
  Index row_stride;
  Index column_stride;

  SHOAL_FN Value& operator()(int matrix, int i, int j) const {
    return data[matrix * matrix_stride + i * row_stride + j * column_stride];
  }
};

struct BlockMemory {
  char* shared;
  char* workspace;

  template <class T>
  SHOAL_FN T* at(Place place, Offset start) const {
    return reinterpret_cast<T*>((place == Place::workspace ? workspace : shared) + start);
  }

  template <class Value, Place Where>
  SHOAL_FN auto stage(const StageShape& shape) const {
    auto* const data = at<Value>(shape.place, shape.start);
    if constexpr (Where == Place::workspace) {
      return Stage<Value, Offset>{data, shape.matrix_stride, shape.row_stride, shape.column_stride};
    } else {
      return Stage<Value, int>{data, static_cast<int>(shape.matrix_stride),
                               static_cast<int>(shape.row_stride),
                               static_cast<int>(shape.column_stride)};
    }
  }
};

/// Wants every entry.
struct Everything {
  SHOAL_FN bool operator()(int /*i*/, int /*j*/) const { return true; }
};

template <class Wanted>
inline constexpr bool is_everything = false;
template <>
inline constexpr bool is_everything<Everything> = true;

template <int Threads, int Matrices>
class Mover {
 public:
  /// The block handles the items from `first` on. `offsets` has room for one of each.
  SHOAL_FN Mover(const Batch& batch, Offset first, Offset* offsets)
      : batch_(batch),
        first_(first),
        live_(batch.count - first < Matrices ? static_cast<int>(batch.count - first) : Matrices),
        offsets_(offsets) {}

  /// It handles the `live` items that are at these places from `first`. No layout may be dense.
  SHOAL_FN Mover(const Batch& batch, Offset first, Offset* offsets, const int* places, int live)
      : batch_(batch), first_(first), live_(live), offsets_(offsets), places_(places) {}

  /// The same mover, for operands that start so many entries further on.
  SHOAL_FN Mover from(Offset entries) const {
    Mover moved = *this;
    moved.further_ = entries;
    return moved;
  }

  SHOAL_FN bool is_live(int matrix) const { return matrix < live_; }

  SHOAL_FN Offset offset(const Operand& operand, int matrix) const {
    return matrix_offset(batch_, operand,
                         first_ + (places_ != nullptr ? places_[min(matrix, live_ - 1)] : matrix));
  }

  SHOAL_FN static void sync() { Threads == warp_size ? sync_warp() : sync_block(); }

  /// Fills the stage, with zeros for matrices past the end of the batch, and syncs. Aligned says
  /// that its rows are aligned to 16 bytes.
  template <Layout L, int Columns, bool Aligned, class Value, class Index, class Bound>
  SHOAL_FN void load(const Operand& operand, Rows<Bound> rows, Stage<Value, Index> stage) const {
    using Entry = Walk<L, Matrices, Columns, Bound>;
    if (prepare<L>(operand)) sync();
    // Each batch waits for memory once, and nothing else needs the registers yet.
    constexpr int in_flight = L.width > 1 ? 8 : 16;
    for_batches<Entry, in_flight>(rows, [&](auto count, auto entry_at) {
      Array<Packet<Value, L.width>, decltype(count)::value> packets{};
      repeat(count, [&](int k) {  // all of the loads are in flight before the first store
        const Entry entry = entry_at(k);
        if (entry.exists() && entry.matrix_is_below(live_))
          packets[k] = *address<Value>(operand, entry);
      });
      repeat(count, [&](int k) {
        const Entry entry = entry_at(k);
        if (!entry.exists()) return;
        Value* const first =
            stage.data + entry.dot(stage.matrix_stride, stage.row_stride, stage.column_stride);
        if constexpr (Aligned && L.order == Order::rows) {
          *reinterpret_cast<Packet<Value, L.width>*>(first) = packets[k];
        } else {
          const Index step = L.order == Order::rows ? stage.column_stride : stage.row_stride;
          repeat(Fixed<L.width>{}, [&](int w) { first[w * step] = packets[k].items[w]; });
        }
      });
    });
    sync();
  }

  /// As `load`, but for a stage in shared memory, and in the background until `finish_loads`.
  /// Rows up to the bound that do not exist become zeros, and other entries may unless wanted(i,
  /// j).
  template <Layout L, int Columns, bool Aligned, class Value, class Bound, class Wanted>
  SHOAL_FN void start_load(const Operand& operand, Rows<Bound> rows, Stage<Value, int> stage,
                           Wanted wanted) const {
    constexpr int width = Aligned && L.order == Order::rows ? L.width : 1;
    using Entry = Walk<Layout{L.order, L.dense, width}, Matrices, Columns, Bound>;
    if (L.dense == 1 && L.order == Order::rows &&
        start_flat_load(operand, rows, Columns, stage, wanted))
      return;
    if constexpr (uses_table<L>) sync();  // the last operand's offsets may still be in use
    if (prepare<L>(operand)) sync();
    for_batches<Entry, 16>(rows, [&](auto count, auto entry_at) {
      repeat(count, [&](int k) {
        const Entry entry = entry_at(k);
        if (!entry.in_range) return;
        Value* const to =
            stage.data + entry.dot(stage.matrix_stride, stage.row_stride, stage.column_stride);
        start_copy(reinterpret_cast<Packet<Value, width>*>(to), address<Value>(operand, entry),
                   entry.exists() && entry.matrix_is_below(live_) &&
                       (wanted(entry.row(), entry.column()) ||
                        wanted(entry.row(), entry.column() + width - 1)));
      });
    });
  }

  SHOAL_FN static void finish_loads() {
    finish_copies();
    sync();
  }

  /// Syncs, and stores the first `columns` columns, taking column j of each matrix from the stage's
  /// column j + shift(matrix, j). The caller syncs before it writes to the stage or stores again.
  /// Aligned is as for `load`, and also says that the shifts are zero. Only entries that are
  /// wanted(i, j) are written; those of a row lie together, at one of its ends.
  template <Layout L, int Columns, bool Conjugate, bool Aligned = false, class Value, class Index,
            class Bound, class Shift, class Wanted = Everything>
  SHOAL_FN void store(const Operand& operand, Rows<Bound> rows, int columns,
                      Stage<Value, Index> stage, Shift shift, Wanted wanted = {}) const {
    using Entry = Walk<L, Matrices, Columns, Bound>;
    prepare<L>(operand);
    sync();
    for_batches<Entry, (L.width > 1 ? 4 : 9)>(rows, [&](auto count, auto entry_at) {
      repeat(count, [&](int k) {
        const Entry entry = entry_at(k);
        if (!entry.exists()) return;
        const Value* const first =
            stage.data + entry.dot(stage.matrix_stride, stage.row_stride, stage.column_stride);
        constexpr bool whole = Aligned && L.order == Order::rows;
        Packet<Value, L.width> packet;
        if constexpr (whole) packet = *reinterpret_cast<const decltype(packet)*>(first);
        repeat(Fixed<L.width>{}, [&](int w) {
          const int across = L.order == Order::rows ? w : 0;
          const Value x = whole ? packet.items[w]
                                : first[(w - across) * stage.row_stride +
                                        (across + shift(entry.matrix(), entry.column() + across)) *
                                            stage.column_stride];
          packet.items[w] = Conjugate ? conj(x) : x;
        });
        if (entry.matrix_is_below(live_) && (columns == Columns || entry.column() < columns)) {
          const auto wants = [&](int w) { return wanted(entry.row(), entry.column() + w); };
          auto* const to = address<Value>(operand, entry);
          if constexpr (is_everything<Wanted> && sizeof(RealOf<Value>) == 8) {
            *to = packet;  // which NVRTC keeps whole, and is free to move
          } else if (wants(0) && wants(L.width - 1)) {
            store_whole(to, packet);
          } else {
            repeat(Fixed<L.width>{}, [&](int w) {
              if (wants(w)) to->items[w] = packet.items[w];
            });
          }
        }
      });
    });
  }

 private:
  /// If the stage has no gaps either, wide copies can ignore where rows end. Returns whether so.
  template <class Value, class Bound, class Wanted>
  SHOAL_FN bool start_flat_load(const Operand& operand, Rows<Bound> rows, int columns,
                                Stage<Value, int> stage, Wanted wanted) const {
    constexpr int width = 16 / sizeof(Value);
    using Wide = Packet<Value, width>;
    const int size = rows.bound * columns;
    if (Matrices * size % width != 0 || stage.matrix_stride != size || rows.count != rows.bound ||
        live_ < Matrices || reinterpret_cast<unsigned long long>(operand.data) % 16 != 0) {
      return false;
    }
    const auto* const from =
        reinterpret_cast<const Wide*>(static_cast<const Value*>(operand.data) + first_ * size);
    const int packets = Matrices * size * sizeof(Value) / 16;
    SHOAL_UNROLL
    for (int start = 0; start < packets; start += Threads) {
      const int k = start + static_cast<int>(thread_index());
      bool needed = columns * sizeof(Value) <= 96;  // short rows leave no sector unread
      repeat(Fixed<width>{}, [&](int w) {
        const unsigned place = static_cast<unsigned>(k * width + w) % size;
        needed = needed || wanted(place / columns, place % columns);
      });
      if (k < packets) start_copy(reinterpret_cast<Wide*>(stage.data) + k, from + k, needed);
    }
    return true;
  }

  /// With the batch last, each thread keeps to one matrix, and so needs no table of their offsets.
  template <Layout L>
  static constexpr bool uses_table = L.dense != 1 && L.order != Order::batch;

  template <Layout L>
  SHOAL_FN bool prepare(const Operand& operand) const {
    const auto matrix = static_cast<int>(thread_index());
    if (uses_table<L> && matrix < Matrices) offsets_[matrix] = offset(operand, matrix);
    if (L.dense == 0 && !uses_table<L>) own_offset_ = offset(operand, matrix % Matrices);
    return uses_table<L>;
  }

  template <class Value, Layout L, int Columns, class Bound>
  SHOAL_FN auto* address(const Operand& operand,
                         const Walk<L, Matrices, Columns, Bound>& entry) const {
    auto* data = static_cast<Value*>(operand.data) + further_;
    if constexpr (L.dense == dense_apart) {
      data += offsets_[entry.matrix()] + entry.dot(0U, unsigned{Columns}, 1U);
    } else if constexpr (L.dense != 0) {
      const unsigned rows = entry.rows.count;
      const bool by_rows = L.order == Order::rows;
      data += first_ * rows * Columns;
      data += entry.dot(rows * Columns, by_rows ? unsigned{Columns} : 1U, by_rows ? 1U : rows);
    } else {
      data += (uses_table<L> ? offsets_[entry.matrix()] : own_offset_) +
              entry.dot(Offset{0}, operand.row_stride, operand.column_stride);
    }
    return reinterpret_cast<Packet<Value, L.width>*>(data);
  }

  /// Calls body(count, entry_at) until this thread has been given its share of the packets.
  template <class Entry, int Most, class Bound, class Body>
  SHOAL_FN static void for_batches(Rows<Bound> rows, Body body) {
    if constexpr (Entry::columns > 0) {
      using Unsigned = typename Entry::Unsigned;
      const Unsigned packets = Entry::size(rows.bound) / Entry::width;
      constexpr int count = [] {
        if constexpr (is_fixed<Bound>) {
          constexpr int share = (Entry::size(Bound{}) / Entry::width + Threads - 1) / Threads;
          constexpr int batches = (share + Most - 1) / Most;
          return (share + batches - 1) / batches;
        }
        return 4;
      }();
      SHOAL_ROLLED
      for (Unsigned start = 0; start < packets; start += count * Threads) {
        body(Fixed<count>{}, [&](int k) {
          const Unsigned packet = start + k * Threads + thread_index();
          return Entry{rows, packet * Entry::width,
                       packets % (count * Threads) == 0 || packet < packets};
        });
      }
    }
  }

  const Batch& batch_;
  Offset first_;
  int live_;
  Offset* offsets_;
  const int* places_ = nullptr;
  Offset further_ = 0;
  mutable Offset own_offset_ = 0;
};

}  // namespace shoal::cuda
