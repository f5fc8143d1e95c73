#pragma once

#include "base/batch.hpp"

namespace shoal {

/// A checked SVD call, restated so that rows >= columns: A = left diag(values) right^H.
struct SvdProblem {
  Batch batch;
  Operand a;
  Operand left;    // rows x columns, or rows x rows if full
  Operand values;  // 1 x columns
  Operand right;   // columns x columns
  Operand status;  // its data may be null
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
};

}  // namespace shoal
