#pragma once

#include "base/batch.hpp"

namespace shoal {

enum class SvdTask : int {
  svd,
  // These two read the lower triangle of a Hermitian matrix.
  hermitian_svd,
  eigh,  // there is no `left`, and the values ascend
  // A = left right, or right left if transposed. There are no values, and `right` may be null.
  polar,
  rotation,  // `left` is a rotation
};

SHOAL_FN constexpr bool is_hermitian(SvdTask task) {
  return task == SvdTask::hermitian_svd || task == SvdTask::eigh;
}
SHOAL_FN constexpr bool is_polar(SvdTask task) { return task >= SvdTask::polar; }

/// A checked call of the SVD or a decomposition like it, restated so that rows >= columns:
/// A = left diag(values) right^H.
struct SvdProblem {
  Batch batch;
  Operand a;
  Operand left;    // rows x columns, or rows x rows if full
  Operand values;  // 1 x columns
  Operand right;   // columns x columns
  Operand status;  // its data may be null
  SvdTask task;
  int rows;
  int columns;
  bool vectors;
  bool full;
  bool transposed;      // the caller's matrix is wide, and `a` is its transpose
  bool conjugate_left;  // store the conjugate
  bool conjugate_right;
  int max_sweeps;
  double tolerance;

  [[nodiscard]] SHOAL_FN bool asks_for_jacobi() const { return max_sweeps > 0 || tolerance > 0; }
  [[nodiscard]] SHOAL_FN int right_size() const {
    return is_polar(task) && transposed ? rows : columns;
  }
};

}  // namespace shoal
