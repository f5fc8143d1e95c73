#include "cpu/square.hpp"

#include <utility>

namespace shoal::cpu {
namespace {

/// Kernels keep their factors for as long as neighbouring items share a matrix, so this makes the
/// longest run of such items the innermost dimension of the batch.
SquareProblem with_sharing_innermost(SquareProblem problem) {
  constexpr Offset shortest_run = 64;
  Batch& batch = problem.batch;
  int best = 0;
  Offset longest = shortest_run;
  for (int d = 0; d < batch.rank; ++d) {
    if (problem.shares_matrix_along(d) && batch.extents[d] > longest) {
      best = d;
      longest = batch.extents[d];
    }
  }
  std::swap(batch.extents[0], batch.extents[best]);
  for (Operand* operand : {&problem.a, &problem.b, &problem.x, &problem.pivots, &problem.status})
    std::swap(operand->batch_strides[0], operand->batch_strides[best]);
  return problem;
}

}  // namespace

void square_in_lanes(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  const SquareProblem ordered = with_sharing_innermost(problem);
  const Kernel kernel = with_isa(
      isa, [&](auto target) { return square_kernel<decltype(target)::value>(ordered, dtype); });
  run(kernel, &ordered, ordered.batch.count);
}

void square(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  square_in_lanes(problem, dtype, isa);
}

}  // namespace shoal::cpu
