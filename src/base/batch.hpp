// How a back end finds the matrices of a checked call. Kernels include this, so it is freestanding.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal {

using Offset = long long;

/// Batch dimensions are merged where strides allow; any beyond this many are looped over.
inline constexpr int max_batch_rank = 4;

struct Batch {
  Offset count;
  int rank;
  Offset extents[max_batch_rank];  // the last dimension comes first
};

/// One matrix for each item of a batch. A vector is one row, and a status one entry.
struct Operand {
  void* data;
  Offset row_stride;
  Offset column_stride;
  Offset batch_strides[max_batch_rank];
};

inline namespace SHOAL_ISA {

/// The operand from so many bytes on. Null data stays null.
SHOAL_FN Operand advanced(Operand operand, Offset bytes) {
  if (operand.data != nullptr) operand.data = static_cast<char*>(operand.data) + bytes;
  return operand;
}

SHOAL_FN Operand transposed(Operand operand) {
  const Offset row_stride = operand.row_stride;
  operand.row_stride = operand.column_stride;
  operand.column_stride = row_stride;
  return operand;
}

SHOAL_FN Offset matrix_offset(const Batch& batch, const Operand& operand, Offset item) {
  Offset offset = 0;
  SHOAL_ROLLED
  for (int d = 0; d + 1 < batch.rank; ++d) {
    offset += item % batch.extents[d] * operand.batch_strides[d];
    item /= batch.extents[d];
  }
  return offset + item * operand.batch_strides[batch.rank - 1];
}

}  // namespace SHOAL_ISA
}  // namespace shoal
