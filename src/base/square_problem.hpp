#pragma once

#include "base/batch.hpp"
#include "shoal/algo/square_form.hpp"
#include "shoal/core/loops.hpp"

namespace shoal {

/// Items that share a matrix take turns with its factors: in pass p, an item's b, x and status are
/// p steps further on.
struct Passes {
  Offset count = 1;
  Offset b_step = 0;
  Offset x_step = 0;
  Offset status_step = 0;
};

/// A checked call on n x n matrices. Inputs that are broadcast have batch strides of zero. The
/// operands that the form has no use for are null.
struct SquareProblem {
  SquareForm form;
  int n;
  int sides;  // the columns of b and x, where the form takes them
  Batch batch;
  Operand a;
  Operand b;
  Operand x;       // the result: a solution, an inverse, factors, a determinant or its sign
  Operand log;     // the real log |det|
  Operand pivots;  // 1 x n ints: row k was swapped with row pivots[k], counting from 0
  Operand status;  // its data may be null
  Passes passes;
  bool reports_failures_only;  // several items have one status, which starts at 0

  /// Whether the items along one dimension of the batch solve with the same factors.
  [[nodiscard]] SHOAL_FN bool shares_matrix_along(int dimension) const {
    return form.takes_sides() && a.batch_strides[dimension] == 0 &&
           pivots.batch_strides[dimension] == 0;
  }

  /// The longest such dimension, or else 0.
  [[nodiscard]] SHOAL_FN int longest_sharing() const {
    int longest = 0;
    for (int d = 1; d < batch.rank; ++d) {
      if (shares_matrix_along(d) &&
          (!shares_matrix_along(longest) || batch.extents[d] > batch.extents[longest])) {
        longest = d;
      }
    }
    return longest;
  }

  /// Moves a dimension of the batch to the front, and keeps the order of the others.
  SHOAL_FN void make_innermost(int dimension) {
    for (int d = dimension; d > 0; --d) {
      swap_values(batch.extents[d], batch.extents[d - 1]);
      Operand* const operands[]{&a, &b, &x, &log, &pivots, &status};
      for (Operand* operand : operands)
        swap_values(operand->batch_strides[d], operand->batch_strides[d - 1]);
    }
  }

  /// Whether to spread the right-hand sides over the machine, since the batch cannot fill it.
  [[nodiscard]] SHOAL_FN bool has_more_sides_than_items(Offset side_by_side) const {
    return form.takes_sides() && sides > 64 && batch.count < side_by_side && batch.count < sides &&
           batch.rank < max_batch_rank;
  }
};

}  // namespace shoal
