#pragma once

#include "base/batch.hpp"
#include "shoal/algo/tasks.hpp"

namespace shoal {

/// A checked QR call on m x n matrices of any shape, with k = min(m, n). The batch has fewer than
/// max_batch_rank dimensions, so that a route can add one.
struct QrProblem {
  QrMode mode;
  int rows;
  int columns;
  Batch batch;
  Operand a;
  Operand q;
  Operand r;
  Operand tau;
  Operand status;  // its data may be null
};

}  // namespace shoal
