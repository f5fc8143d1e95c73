// Moves a block's matrices between the caller's arrays and a stage, with all threads working in the
// order of the array's memory, so that accesses coalesce whatever the layout.
#pragma once

#include "cuda/kernels/intrinsics.hpp"
#include "cuda/kernels/plan.hpp"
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

/// The rows of an operand. Threads are laid out over `bound`, which is Fixed wherever it can be,
/// since that turns divisions into multiplications.
template <class Bound>
struct Rows {
  Bound bound;
  int count;
};

template <int Threads, int Matrices>
class Mover {
 public:
  /// The block handles the items from `first` on. `offsets` has room for one of each.
  SHOAL_FN Mover(const Batch& batch, Offset first, Offset* offsets)
      : batch_(batch),
        first_(first),
        live_(batch.count - first < Matrices ? static_cast<int>(batch.count - first) : Matrices),
        offsets_(offsets) {}

  SHOAL_FN bool is_live(int matrix) const { return matrix < live_; }

  SHOAL_FN Offset offset(const Operand& operand, int matrix) const {
    return matrix_offset(batch_, operand, first_ + matrix);
  }

  SHOAL_FN static void sync() { Threads == warp_size ? sync_warp() : sync_block(); }

  /// Fills the stage, with zeros for matrices past the end of the batch, and syncs.
  template <Layout L, int Columns, class Value, class Index, class Bound>
  SHOAL_FN void load(const Operand& operand, Rows<Bound> rows, Stage<Value, Index> stage) const {
    if (prepare<L>(operand)) sync();
    for_batches<L, Columns>(rows, [&](auto count, auto entry_at) {
      auto values = filled(count, Value(0));  // all of the loads are in flight before any store
      repeat(count, [&](int k) {
        const Entry entry = entry_at(k);
        if (entry.exists && is_live(entry.matrix)) {
          values[k] = *address<L, Columns, Value>(operand, rows.count, entry, entry.column);
        }
      });
      repeat(count, [&](int k) {
        const Entry entry = entry_at(k);
        if (entry.exists) stage(entry.matrix, entry.row, entry.column) = values[k];
      });
    });
    sync();
  }

  /// Syncs, and stores column j of each matrix as column destination(matrix, j), unless that is
  /// negative. The caller syncs before it writes to the stage or stores again.
  template <Layout L, int Columns, bool Conjugate, class Value, class Index, class Bound,
            class Destination>
  SHOAL_FN void store(const Operand& operand, Rows<Bound> rows, Stage<Value, Index> stage,
                      Destination destination) const {
    prepare<L>(operand);
    sync();
    for_batches<L, Columns>(rows, [&](auto count, auto entry_at) {
      repeat(count, [&](int k) {
        const Entry entry = entry_at(k);
        if (!entry.exists) return;
        const Value value = stage(entry.matrix, entry.row, entry.column);
        const int column = destination(entry.matrix, entry.column);
        if (is_live(entry.matrix) && column >= 0) {
          *address<L, Columns, Value>(operand, rows.count, entry, column) = Conjugate ? conj(value) : value;
        }
      });
    });
  }

 private:
  struct Entry {
    int matrix;
    int row;
    int column;
    bool exists;
  };

  SHOAL_FN static constexpr bool is_dense(Layout layout) { return layout <= Layout::dense_columns; }

  template <Layout L>
  SHOAL_FN bool prepare(const Operand& operand) const {
    if constexpr (!is_dense(L)) {
      const auto matrix = static_cast<int>(thread_index());
      if (matrix < Matrices) offsets_[matrix] = offset(operand, matrix);
    }
    return !is_dense(L);
  }

  template <Layout L, int Columns, class Value>
  SHOAL_FN Value* address(const Operand& operand, int rows, Entry entry, int column) const {
    auto* const data = static_cast<Value*>(operand.data);
    if constexpr (L == Layout::dense_rows) {
      return data + first_ * rows * Columns + unsigned((entry.matrix * rows + entry.row) * Columns + column);
    } else if constexpr (L == Layout::dense_columns) {
      return data + first_ * rows * Columns + unsigned((entry.matrix * Columns + column) * rows + entry.row);
    } else {
      return data + offsets_[entry.matrix] + entry.row * operand.row_stride + column * operand.column_stride;
    }
  }

  /// Calls body(count, entry_at) until this thread has been given its share of the entries.
  template <Layout L, int Columns, class Bound, class Body>
  SHOAL_FN static void for_batches(Rows<Bound> rows, Body body) {
    const auto run = [&](auto total, auto count) {
      using Unsigned = decltype(total);
      const auto bound = static_cast<Unsigned>(static_cast<int>(rows.bound));
      SHOAL_ROLLED
      for (Unsigned start = 0; start < total; start += count * Threads) {
        body(count, [&](int k) {
          Unsigned index = start + k * Threads + thread_index();
          const bool inside = total % (count * Threads) == 0 || index < total;
          const auto next = [&](Unsigned extent) {
            const auto digit = static_cast<int>(index % extent);
            index /= extent;
            return digit;
          };
          Entry entry{};
          if (L == Layout::batch_last) entry.matrix = next(Matrices);
          if (L == Layout::dense_columns || L == Layout::columns) {
            entry.row = next(bound);
            entry.column = Matrices == 1 ? static_cast<int>(index) : next(Columns);
          } else {
            entry.column = next(Columns);
            entry.row = Matrices == 1 ? static_cast<int>(index) : next(bound);
          }
          if (L != Layout::batch_last && Matrices > 1) entry.matrix = static_cast<int>(index);
          entry.exists = inside && entry.row < rows.count;
          return entry;
        });
      }
    };
    constexpr int most = 16;
    if constexpr (Columns == 0) {
      return;
    } else if constexpr (is_fixed<Bound>) {
      constexpr unsigned total = Matrices * Bound::value * Columns;
      constexpr int share = (total + Threads - 1) / Threads;
      constexpr int batches = (share + most - 1) / most;
      run(total, Fixed<(share + batches - 1) / batches>{});
    } else {
      run(static_cast<unsigned long long>(rows.bound) * Matrices * Columns, Fixed<4>{});
    }
  }

  const Batch& batch_;
  Offset first_;
  int live_;
  Offset* offsets_;
};

}  // namespace shoal::cuda
