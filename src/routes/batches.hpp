// Cuts a problem's batch into parts, and gives it more dimensions.
#pragma once

#include <algorithm>

#include "base/batch.hpp"

namespace shoal::routes {

inline int longest_dimension(const Batch& batch) {
  return static_cast<int>(std::max_element(batch.extents, batch.extents + batch.rank) -
                          batch.extents);
}

/// At most `most` items along dimension d, from `first` on. for_operands(problem, visit) calls
/// visit(operand, bytes of an entry) on each.
template <class Problem, class ForOperands>
Problem part_of(Problem problem, int d, Offset first, Offset most, ForOperands for_operands) {
  Offset& extent = problem.batch.extents[d];
  problem.batch.count /= extent;
  extent = std::min(most, extent - first);
  problem.batch.count *= extent;
  for_operands(problem, [&](Operand& operand, int bytes) {
    operand = advanced(operand, first * operand.batch_strides[d] * bytes);
  });
  return problem;
}

/// Gives a batch another dimension, which varies fastest, and then each operand its stride.
class NewDimension {
 public:
  NewDimension(Batch& batch, Offset extent) : kept_(batch.count == 1 ? 0 : batch.rank) {
    insert(batch.extents, extent);
    batch.rank = kept_ + 1;
    batch.count *= extent;
  }

  void add_to(Operand& operand, Offset stride) const { insert(operand.batch_strides, stride); }

 private:
  void insert(Offset* list, Offset item) const {
    std::copy_backward(list, list + kept_, list + kept_ + 1);
    list[0] = item;
  }

  int kept_;  // a lone item needs no dimension of its own
};

}  // namespace shoal::routes
