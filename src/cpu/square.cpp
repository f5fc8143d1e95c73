#include "cpu/square.hpp"

#include "base/array.hpp"
#include "cpu/lapack.hpp"
#include "cpu/tuning.hpp"
#include "cpu/vendor.hpp"

namespace shoal::cpu {
namespace {

/// Kernels keep their factors for as long as neighbouring items share a matrix, so this makes the
/// longest run of such items the innermost dimension of the batch.
SquareProblem with_sharing_innermost(SquareProblem problem) {
  constexpr Offset shortest_run = 64;
  const int longest = problem.longest_sharing();
  if (problem.batch.extents[longest] >= shortest_run) problem.make_innermost(longest);
  return problem;
}

Kernel kernel_for(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  return with_isa(
      isa, [&](auto target) { return square_kernel<decltype(target)::value>(problem, dtype); });
}

}  // namespace

bool suits_lanes(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  const int n = problem.n;
  if (n <= tuning::reproducible_size) return n > 0;
  const int shared = problem.longest_sharing();
  const Offset matrices = problem.batch.count /
                          (problem.shares_matrix_along(shared) ? problem.batch.extents[shared] : 1);
  int crossover = is_complex(dtype) ? tuning::complex_lu_crossover : tuning::real_lu_crossover;
  if (problem.form.op == SquareOp::inv && !is_complex(dtype))
    crossover = tuning::real_inverse_crossover;
  if (problem.form.hermitian != 0 || problem.form.op == SquareOp::substitute)
    crossover = tuning::cholesky_crossover;
  const Offset all_lanes = Offset{kernel_for(problem, dtype, isa).lanes} * usable_threads();
  if (n <= crossover && matrices >= std::max<Offset>(all_lanes * n / crossover, 2)) return true;
  return n <= tuning::largest_square_in_lanes && !has_lapack();
}

void square_in_lanes(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  const SquareProblem ordered = with_sharing_innermost(problem);
  run(kernel_for(ordered, dtype, isa), &ordered, ordered.batch.count);
}

void square(const SquareProblem& problem, shoal_dtype dtype, Isa isa) {
  if (!suits_lanes(problem, dtype, isa)) return square_by_vendor(problem, dtype);
  const auto run_all = [&](const SquareProblem& whole) { square_in_lanes(whole, dtype, isa); };
  if (problem.has_more_sides_than_items(tuning::items_for_thread * usable_threads())) {
    with_sides_as_items(problem, dtype, run_all);
  } else {
    run_all(problem);
  }
}

}  // namespace shoal::cpu
