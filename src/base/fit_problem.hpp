#pragma once

#include "base/batch.hpp"
#include "shoal/algo/tasks.hpp"

namespace shoal {

/// A checked least-squares call on m x n matrices of any shape. Inputs that are broadcast have
/// batch strides of zero. The batch has fewer than max_batch_rank dimensions, so that a route can
/// add one.
struct FitProblem {
  int rows;
  int columns;
  int sides;
  bool weighted;
  bool has_values;
  bool stacked;  // a and b are condensed strips (see shoal/algo/stack.hpp)
  double rcond;  // negative for the default rule
  Batch batch;
  Operand a;
  Operand b;          // rows x sides
  Operand weights;    // 1 x rows, real, if weighted
  Operand x;          // columns x sides
  Operand residuals;  // 1 x sides, real; its data may be null
  Operand rank;       // an int
  Operand values;     // 1 x min(rows, columns), real, if has_values
  Operand status;     // its data may be null

  [[nodiscard]] SHOAL_FN bool is_wide() const { return rows < columns; }
  [[nodiscard]] SHOAL_FN int shorter() const { return is_wide() ? rows : columns; }
  [[nodiscard]] SHOAL_FN int longer() const { return is_wide() ? columns : rows; }

  /// How many designs, which are matrices with their weights, lie along a dimension of the batch.
  [[nodiscard]] SHOAL_FN Offset designs_along(int d) const {
    return a.batch_strides[d] != 0 || (weighted && weights.batch_strides[d] != 0) ? batch.extents[d]
                                                                                  : 1;
  }

  [[nodiscard]] SHOAL_FN Offset designs() const {
    Offset count = 1;
    for (int d = 0; d < batch.rank; ++d) count *= designs_along(d);
    return count;
  }
};

}  // namespace shoal
