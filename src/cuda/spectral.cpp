#include "cuda/spectral.hpp"

#include <algorithm>

#include "base/integers.hpp"
#include "cuda/handover.hpp"
#include "cuda/svd.hpp"

namespace shoal::cuda {
namespace {

/// Enough blocks to fill a multiprocessor and even out the work.
constexpr int blocks_per_multiprocessor = 32;
/// A fit seldom uses its workspace, so beyond this much, a block's serves the next so many items.
constexpr Offset free_workspace_bytes = 32 << 20;
constexpr int items_for_workspace = 32;

/// The items in doubt may be anywhere. And a fit's unrolled code is far longer than the instruction
/// cache, so more warps should fetch it together.
void adapt_to_doubts(SpectralPlan& plan, const GpuInfo& gpu) {
  Layout& layout = plan.a_layout;
  if (layout.dense != 0)
    layout = layout.order == Order::rows ? Layout{Order::rows, dense_apart, layout.width}
                                         : Layout{layout.order, 0, 1};
  SpectralPlan larger = plan;
  larger.route.threads = 4 * warp_size;
  larger.route.min_blocks =
      std::min(plan.route.min_blocks * plan.route.threads / (4 * warp_size), 3);
  if (plan.route.unrolled != 0 && plan.route.team > 1 && plan.route.team <= warp_size &&
      larger.route.min_blocks > 0 &&
      SpectralMemory(larger, 0).used.shared_bytes * 2 < gpu.shared_bytes_per_multiprocessor) {
    plan = larger;
  }
}

SvdProblem svd_within(const SpectralProblem& problem) {
  SvdProblem svd{};
  const SpectralLaunch operands{problem, 0};
  svd.batch = problem.batch;
  svd.a = operands.tall;
  if (problem.task == SpectralTask::pinv) svd.left = operands.tall_inverse;
  svd.rows = problem.longer();
  svd.columns = problem.shorter();
  svd.vectors = form_of(problem).needs_vectors();
  return svd;
}

SpectralPlan plan_around(const SvdPlan& svd, const SpectralProblem& problem, const GpuInfo& gpu) {
  SpectralPlan plan{svd, form_of(problem)};
  plan.values_layout = plan.right_layout = {};
  if (problem.task != SpectralTask::pinv) plan.left_layout = {};
  if (problem.task == SpectralTask::fit) adapt_to_doubts(plan, gpu);
  return plan;
}

}  // namespace

SpectralPlan choose_plan(const SpectralProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const SvdProblem svd = svd_within(problem);
  for (GpuInfo room = gpu;;) {
    SpectralPlan plan = plan_around(choose_plan(svd, dtype, room), problem, gpu);
    const Offset bytes = SpectralMemory(plan, svd.rows).used.shared_bytes;
    if (bytes <= gpu.shared_bytes_per_block) {
      plan.route.min_blocks =
          std::min(plan.route.min_blocks, resident_blocks(gpu, plan.route.threads, 1, bytes));
      return plan;
    }
    room.shared_bytes_per_block = static_cast<int>(SvdMemory(plan, svd.rows).used.shared_bytes) - 1;
  }
}

SpectralPlan plan_on(const Queue& queue, const SpectralProblem& problem, shoal_dtype dtype) {
  // As on a CPU, a fit trusts the library's long sums only so far.
  constexpr Offset longest_fit = 8;
  const SvdProblem svd = svd_within(problem);
  const GpuInfo& gpu = gpu_info(queue.device);
  const bool trusts = !form_of(problem).fits() || svd.rows <= longest_fit * svd.columns;
  return trusts && takes_library(svd, dtype, queue)
             ? plan_around(library_plan(svd, dtype), problem, gpu)
             : choose_plan(problem, dtype, gpu);
}

int span_for(const SpectralProblem& problem, const SpectralPlan& plan, int multiprocessors) {
  const int matrices = plan.matrices();
  if (plan.form.task != SpectralTask::fit || plan.route.method == SvdMethod::library)
    return matrices;
  const Offset count = problem.batch.count;
  const Offset workspace = SpectralMemory(plan, problem.longer()).used.workspace_bytes * count;
  const Offset turns =
      std::max(count / (Offset{matrices} * multiprocessors * blocks_per_multiprocessor),
               std::min<Offset>(divide_up(workspace, free_workspace_bytes), items_for_workspace));
  return matrices * static_cast<int>(std::clamp<Offset>(turns, 1, longest_span / matrices));
}

void spectral(const SpectralProblem& problem, const SpectralPlan& plan, const Queue& queue) {
  SpectralLaunch launch{problem, span_for(problem, plan, gpu_info(queue.device).multiprocessors)};
  const BlockShape block{plan.route.threads, launch.span,
                         SpectralMemory(plan, problem.longer()).used};
  if (plan.route.method == SvdMethod::library) {
    return run_with_library(queue, {spectral_family, plan}, block, plan,
                            {&launch, launch.handover, problem.batch.count, problem.longer(),
                             problem.task == SpectralTask::fit});
  }
  run(queue, {spectral_family, plan}, block, &launch, problem.batch.count);
}

}  // namespace shoal::cuda
