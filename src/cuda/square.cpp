#include "cuda/square.hpp"

#include "base/array.hpp"
#include "cuda/vendor.hpp"

namespace shoal::cuda {
namespace {

/// Enough to keep a multiprocessor's memory requests flowing.
constexpr Offset threads_per_multiprocessor = 2048;

}  // namespace

void in_passes(const SquareProblem& problem, shoal_dtype dtype, Offset side_by_side,
               const std::function<void(const SquareProblem&)>& run) {
  const int d = problem.longest_sharing();
  const Offset extent = problem.batch.extents[d];
  const Offset others = problem.batch.count / extent;
  if (!problem.shares_matrix_along(d) || extent == 1) return run(problem);

  const auto part = [&](Offset first, Offset length, Offset passes) {
    SquareProblem result = problem;
    result.batch.extents[d] = length;
    result.batch.count = others * length;
    const auto start_at_first = [&](Operand& operand, int bytes) {
      operand = advanced(operand, first * operand.batch_strides[d] * bytes);
      return length * operand.batch_strides[d];
    };
    result.passes = {passes, start_at_first(result.b, item_bytes(dtype)),
                     start_at_first(result.x, item_bytes(dtype)),
                     start_at_first(result.status, sizeof(int))};
    run(result);
  };
  const Offset passes = std::clamp<Offset>(problem.batch.count / side_by_side, 1, extent);
  const Offset length = extent / passes;
  part(0, length, passes);
  if (const Offset done = length * passes; done < extent) part(done, extent - done, 1);
}

void square(const SquareProblem& problem, const SquarePlan& plan, const Queue& queue) {
  const BlockShape block{plan.route.threads, plan.matrices(), SquareMemory(plan).used};
  run(queue, {square_family, plan}, block, &problem, problem.batch.count);
}

void square(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice,
            const Queue& queue) {
  const GpuInfo& gpu = gpu_info(queue.device);
  const Offset side_by_side = gpu.multiprocessors * threads_per_multiprocessor / choice.team;
  const auto run_all = [&](const SquareProblem& whole) {
    const SquarePlan plan = plan_for(whole, dtype, choice, gpu);
    if (plan.passes == 0) return square(whole, plan, queue);
    in_passes(whole, dtype, side_by_side,
              [&](const SquareProblem& part) { square(part, plan, queue); });
  };
  if (problem.has_more_sides_than_items(side_by_side)) {
    with_sides_as_items(problem, dtype, queue, run_all);
  } else {
    run_all(problem);
  }
}

void square(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue) {
  const std::optional<SquareChoice> choice = choose(problem, dtype, gpu_info(queue.device));
  if (!choice) return square_by_vendor(problem, dtype, queue);
  square(problem, dtype, *choice, queue);
}

}  // namespace shoal::cuda
