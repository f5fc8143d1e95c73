#include "cuda/vendor.hpp"

#include <optional>

namespace shoal::cuda {
namespace {

using vendor::SquareWork;

template <class Work>
void run_pass(const Queue& queue, const VendorPlan& plan, const Work& work) {
  run(queue, {vendor_family<Work>, plan},
      {plan.route.threads, plan.tasks(), {plan.shared_bytes(), 0}}, &work, work.tasks.count);
}

bool redoes(const SquareWork& work) { return work.pass == vendor::SquarePass::redo; }
bool redoes(const vendor::Factoring& /*work*/) { return false; }

template <class Work>
vendor::Runner<Work> pass_runner(shoal_dtype dtype, const Queue& queue) {
  return {warp_size,
          [&queue](void* data, std::size_t bytes) {
            if (!queue.prepare_only) clear(queue, data, bytes);
          },
          [&queue, dtype](const Work& work) {
            run_pass(queue, vendor_plan(dtype, redoes(work)), work);
          }};
}

template <class Route>
void run_route(const Route& route, shoal_dtype dtype, const Queue& queue, Solver* solver) {
  using Work = typename Route::Work;
  if (queue.prepare_only) return run_pass(queue, vendor_plan(dtype, false), Work{});
  const Workspace workspace(queue, route.workspace_bytes());
  route.run(pass_runner<Work>(dtype, queue), solver, workspace.data(), 0, route.matrices());
}

/// Passes sweep all `columns` once for each reflector, so they lose to cuSOLVER's blocks on very
/// large matrices, however many. Measured on an H100 in both real types, up to 4096 rows.
vendor::Reflect reflect_for(Batching batching, shoal_dtype dtype, int rows, Offset columns,
                            Offset matrices) {
  constexpr Offset most_bytes = 6 << 20;
  const bool wins = matrices >= 3 + rows / 1024 && columns <= most_bytes / item_bytes(dtype) / rows;
  const bool batches = batching == Batching::fastest ? wins : batching == Batching::always;
  return batches ? vendor::Reflect::by_pass : vendor::Reflect::by_library;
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
  if (queue.prepare_only) run_pass(queue, vendor_plan(dtype, true), SquareWork{});
  run_route(vendor::SquareRoute(problem, dtype, budget), dtype, queue, solver ? &*solver : nullptr);
}

bool vendor_suits(int rows, int columns, shoal_dtype dtype) {
  // Our kernels win, even on a lone matrix, while A fits on a multiprocessor.
  constexpr Offset most_bytes = 200 << 10;
  return std::min(rows, columns) > 64 && Offset{rows} * columns * item_bytes(dtype) > most_bytes;
}

void qr_by_vendor(const QrProblem& problem, shoal_dtype dtype, const Queue& queue,
                  Batching batching, const vendor::Budget& budget) {
  Solver solver(queue, dtype, batching);
  const int columns =
      std::max(problem.columns, problem.mode == QrMode::complete ? problem.rows : 0);
  const auto reflect = reflect_for(batching, dtype, problem.rows, columns, problem.batch.count);
  run_route(vendor::QrRoute(problem, dtype, budget, reflect), dtype, queue, &solver);
}

void fit_by_vendor(const FitProblem& problem, shoal_dtype dtype, const Queue& queue,
                   Batching batching, const vendor::Budget& budget) {
  Solver solver(queue, dtype, batching);
  const Offset matrices = problem.designs();
  const Offset sides = problem.batch.count / std::max<Offset>(matrices, 1) * problem.sides;
  const auto reflect =
      reflect_for(batching, dtype, problem.longer(), problem.shorter() + sides, matrices);
  run_route(vendor::FitRoute(problem, dtype, budget, reflect), dtype, queue, &solver);
}

void with_sides_as_items(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue,
                         const vendor::SquareRun& run) {
  const Workspace codes(queue, queue.prepare_only ? 0 : problem.batch.count * sizeof(int));
  // What is prepared must be the kernel for a call with a status, though none is written.
  alignas(16) int unused = 0;
  vendor::with_sides_as_items(problem, pass_runner<SquareWork>(dtype, queue),
                              queue.prepare_only ? &unused : codes.data(), run);
}

}  // namespace shoal::cuda
