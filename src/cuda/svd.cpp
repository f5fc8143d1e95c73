#include "cuda/svd.hpp"

#include "base/array.hpp"
#include "cuda/handover.hpp"
#include "cuda/solver.hpp"

namespace shoal::cuda {

int row_bound(int rows) {
  if (rows <= most_exact_rows) return rows;
  // Three significant bits, so that long matrices share kernels.
  const auto step = static_cast<int>(std::bit_floor(static_cast<unsigned>(rows)) / 4);
  return (rows + step - 1) / step * step;
}

SvdPlan make_plan(const SvdProblem& problem, shoal_dtype dtype, const SvdRoute& route) {
  const int m = problem.rows;
  const int n = problem.columns;
  const bool in_workspace = route.a == Place::workspace;
  const auto layout = [&](const Operand& operand, shoal_dtype type, int rows, int columns,
                          bool whole = true) {
    // Dense classes index with 32 bits.
    return classify(problem.batch, operand, rows, columns, item_bytes(type),
                    whole && !in_workspace);
  };
  SvdPlan plan{};
  plan.left_layout = plan.values_layout = plan.right_layout = {Order::rows, 0, 1};
  plan.route = route;
  plan.task = problem.task;
  plan.real_bytes = item_bytes(real_dtype(dtype));
  plan.is_complex = static_cast<int>(is_complex(dtype));
  plan.columns = n;
  if (!in_workspace) {
    plan.exact = static_cast<int>(m <= most_exact_rows);
    plan.max_rows = row_bound(m);
  }
  plan.a_layout = layout(problem.a, dtype, m, n);
  if (!is_polar(problem.task)) plan.values_layout = layout(problem.values, real_dtype(dtype), 1, n);
  if (!problem.vectors) return plan;

  plan.vectors = 1;
  plan.transposed = static_cast<int>(problem.transposed);
  plan.conjugate_left = static_cast<int>(is_complex(dtype) && problem.conjugate_left);
  plan.conjugate_right = static_cast<int>(is_complex(dtype) && problem.conjugate_right);
  if (problem.task != SvdTask::eigh)
    plan.left_layout = layout(problem.left, dtype, m, problem.full ? m : n, !problem.full);
  plan.right_layout = layout(problem.right, dtype, n, n);
  if (problem.full) {
    const int sector = 32 / item_bytes(dtype);
    plan.block_columns = plan.exact != 0 ? std::min(sector, m - n) : sector;
  }
  return plan;
}

bool takes_library(const SvdProblem& problem, shoal_dtype dtype, const Queue& queue) {
  return library_wins(problem, dtype, gpu_info(queue.device)) && !is_capturing(queue) &&
         has_solver();
}

void svd(const SvdProblem& problem, const SvdPlan& plan, const Queue& queue) {
  const BlockShape block{plan.route.threads, plan.matrices(), SvdMemory(plan, problem.rows).used};
  SvdLaunch launch{problem};
  if (plan.route.method == SvdMethod::library)
    return run_with_library(queue, {svd_family, plan}, block, plan,
                            {&launch, launch.handover, problem.batch.count, problem.rows, false});
  run(queue, {svd_family, plan}, block, &launch, problem.batch.count);
}

void svd(const SvdProblem& problem, shoal_dtype dtype, const Queue& queue) {
  svd(problem,
      takes_library(problem, dtype, queue) ? library_plan(problem, dtype)
                                           : choose_plan(problem, dtype, gpu_info(queue.device)),
      queue);
}

}  // namespace shoal::cuda
