#include "cpu/square.hpp"

#include <utility>

#include "cpu/tuning.hpp"
#include "cpu/vendor.hpp"

namespace shoal::cpu {
namespace {

/// Kernels keep their factors for as long as neighbouring items share a matrix, so this makes the
/// longest run of such items the innermost dimension of the batch.
SquareProblem with_sharing_innermost(SquareProblem problem) {
  constexpr Offset shortest_run = 64;
  Batch& batch = problem.batch;
  const int best = problem.longest_sharing();
  if (batch.extents[best] < shortest_run) return problem;
  std::swap(batch.extents[0], batch.extents[best]);
  for (Operand* operand : {&problem.a, &problem.b, &problem.x, &problem.pivots, &problem.status})
    std::swap(operand->batch_strides[0], operand->batch_strides[best]);
  return problem;
}

bool suits_lanes(const SquareProblem& problem, shoal_dtype dtype) {
  const int n = problem.n;
  if (n <= tuning::reproducible_size) return n > 0;
  const int shared = problem.longest_sharing();
  const Offset matrices =
      problem.batch.count / (problem.shares_matrix_along(shared) ? problem.batch.extents[shared] : 1);
  if (n <= tuning::square_lanes_size(problem.form.hermitian != 0, dtype) && matrices >= tuning::fewest_for_square_pack)
    return true;
  return n <= tuning::square_lanes_size_without_lapack && !has_lapack();
}

}  // namespace

void square_in_lanes(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  const SquareProblem ordered = with_sharing_innermost(problem);
  const Kernel kernel = with_isa(
      isa, [&](auto target) { return square_kernel<decltype(target)::value>(ordered, dtype); });
  run(kernel, &ordered, ordered.batch.count);
}

void square(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  if (!suits_lanes(problem, dtype)) return square_by_vendor(problem, dtype);
  const auto run_all = [&](const SquareProblem& whole) { square_in_lanes(whole, dtype, isa); };
  if (problem.has_more_sides_than_items(tuning::lanes_to_fill * thread_limit())) {
    with_sides_as_items(problem, dtype, run_all);
  } else {
    run_all(problem);
  }
}

}  // namespace shoal::cpu
