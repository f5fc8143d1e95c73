#pragma once

#include "cuda/kernels/plan.hpp"
#include "shoal/core/loops.hpp"

namespace shoal::cuda {

/// The rows of an operand. Threads are laid out over `bound`, which is Fixed wherever it can be,
/// since that turns divisions into multiplications.
template <class Bound>
struct Rows {
  Bound bound;
  int count;
};

/// A Bound of 0 stands for none.
template <int Bound>
SHOAL_FN auto bounded_rows(int count) {
  if constexpr (Bound > 0) {
    return Rows<Fixed<Bound>>{{}, count};
  } else {
    return Rows<int>{count, count};
  }
}

template <class Bound>
struct IndexType {
  using Type = unsigned long long;
};
template <int N>
struct IndexType<Fixed<N>> {
  using Type = unsigned;  // these fit in shared memory
};

/// The index-th entry of a block's matrices, in the order of the layout.
template <Layout L, int Matrices, int Columns, class Bound>
struct Walk {
  using Unsigned = typename IndexType<Bound>::Type;
  static constexpr int columns = Columns;
  static constexpr int width = L.width;

  Rows<Bound> rows;
  Unsigned index;
  bool in_range;

  SHOAL_FN static constexpr Unsigned size(Bound bound) {
    return static_cast<Unsigned>(static_cast<int>(bound)) * Columns * Matrices;
  }

  /// matrix * per_matrix + row * per_row + column * per_column. Written with quotients alone, so
  /// that a division drops out wherever the strides leave no gap.
  template <class Int>
  SHOAL_FN Int dot(Int per_matrix, Int per_row, Int per_column) const {
    const auto bound = static_cast<Unsigned>(static_cast<int>(rows.bound));
    const auto sum = [&](Int inner, Unsigned inner_size, Int middle, Unsigned middle_size,
                         Int outer) {
      const Unsigned line = index / inner_size;
      const Unsigned sheet =
          Matrices == 1 && L.order != Order::batch ? 0 : index / (inner_size * middle_size);
      return Int(index) * inner + Int(line) * (middle - Int(inner_size) * inner) +
             Int(sheet) * (outer - Int(middle_size) * middle);
    };
    if constexpr (L.order == Order::rows)
      return sum(per_column, Columns, per_row, bound, per_matrix);
    if constexpr (L.order == Order::columns)
      return sum(per_row, bound, per_column, Columns, per_matrix);
    return sum(per_matrix, Matrices, per_column, Columns, per_row);
  }

  SHOAL_FN int matrix() const { return static_cast<int>(dot<Unsigned>(1, 0, 0)); }
  SHOAL_FN int row() const { return static_cast<int>(dot<Unsigned>(0, 1, 0)); }
  SHOAL_FN int column() const { return static_cast<int>(dot<Unsigned>(0, 0, 1)); }

  SHOAL_FN bool exists() const {
    return in_range && (rows.count == rows.bound || row() < rows.count);
  }

  SHOAL_FN bool matrix_is_below(int limit) const {
    if constexpr (Matrices == 1) return true;
    if constexpr (L.order == Order::batch) return matrix() < limit;
    return index < size(rows.bound) / Matrices * limit;
  }
};

}  // namespace shoal::cuda
