#include "cuda/vendor.hpp"

#include <optional>

namespace shoal::cuda {
namespace {

using vendor::SquareWork;

void run_pass(const Queue& queue, const VendorPlan& plan, const SquareWork& work) {
  run(queue, {vendor_family, plan}, {plan.route.threads, plan.tasks(), {plan.shared_bytes(), 0}},
      &work, work.tasks.count);
}

vendor::Runner pass_runner(shoal_dtype dtype, const Queue& queue) {
  return {warp_size,
          [&queue](void* data, std::size_t bytes) {
            if (!queue.prepare_only) clear(queue, data, bytes);
          },
          [&queue, dtype](const SquareWork& work) {
            run_pass(queue, vendor_plan(dtype, work.pass == vendor::SquarePass::redo), work);
          }};
}

}  // namespace

void square_by_vendor(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue,
                      Batching batching, const vendor::Budget& budget) {
  bool by_library = problem.n > 0;
  // cuBLAS compares complex pivots by modulus, and so does not pick LAPACK's. In its place, the
  // careful method takes such batches as make up for its being slower.
  if (problem.form.op == SquareOp::lu_factor && is_complex(dtype)) {
    constexpr int slowdown = 3;
    const int count = std::min(problem.batch.count, budget.matrices);
    by_library = by_library && !batches_getrf(batching, problem.n, count / slowdown);
    batching = Batching::never;
  }
  std::optional<Solver> solver;
  if (by_library) solver.emplace(queue, dtype, batching);
  if (queue.prepare_only) {
    for (const bool redoes : {false, true}) run_pass(queue, vendor_plan(dtype, redoes), {});
    return;
  }
  const vendor::SquareRoute route(problem, dtype, budget);
  const Workspace workspace(queue, route.workspace_bytes());
  route.run(pass_runner(dtype, queue), solver ? &*solver : nullptr, workspace.data(), 0,
            route.matrices());
}

void with_sides_as_items(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue,
                         const vendor::SquareRun& run) {
  const Workspace codes(queue, queue.prepare_only ? 0 : problem.batch.count * sizeof(int));
  // What is prepared must be the kernel for a call with a status, though none is written.
  alignas(16) int unused = 0;
  vendor::with_sides_as_items(problem, pass_runner(dtype, queue),
                              queue.prepare_only ? &unused : codes.data(), run);
}

}  // namespace shoal::cuda
