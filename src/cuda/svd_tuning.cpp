#include "base/array.hpp"
#include "cuda/svd.hpp"
#include "shoal/algo/jacobi_pairs.hpp"

namespace shoal::cuda {

int tile_registers(const SvdPlan& plan) {
  if (plan.route.method == SvdMethod::jacobi_by_pairs) {
    const int parts = pair_parts(plan.columns, plan.route.team, std::min(plan.route.team, warp_size));
    return 2 * ((plan.max_rows + parts - 1) / parts + plan.vectors * ((plan.columns + parts - 1) / parts)) * plan.real_bytes / 4 * (plan.is_complex + 1);
  }
  const int slots = (plan.route.a == Place::registers ? plan.a_slots() : 0) +
                    (plan.route.v == Place::registers && plan.vectors != 0 ? plan.v_slots() : 0);
  return slots * plan.columns * plan.real_bytes / 4 * (plan.is_complex + 1);
}

SvdPlan plan_for(const SvdProblem& problem, shoal_dtype dtype, const SvdChoice& choice, const GpuInfo& gpu) {
  const bool pooled = choice.method == SvdMethod::bidiagonal && choice.team >= 8 && choice.team <= warp_size;
  const bool alone = choice.method == SvdMethod::jacobi_by_rows && choice.team == 1 && choice.unrolled;
  const int threads = pooled ? std::min(8 * choice.team, 128) : std::max(choice.team, alone ? 64 : warp_size);
  SvdPlan plan = make_plan(problem, dtype, {choice.method, choice.team, threads, 1, choice.a, choice.v, alone ? Place::registers : Place::shared, static_cast<int>(choice.unrolled)});
  if (alone) return plan;
  const int spare = dtype == SHOAL_FLOAT32 && choice.unrolled ? 40 : 64;
  const int registers = (tile_registers(plan) + spare + 7) / 8 * 8;
  const int warps = 4 * std::min(16384 / (registers * warp_size), 8);
  const auto by_shared = static_cast<int>(gpu.shared_bytes_per_multiprocessor / (SvdMemory(plan, problem.rows).used.shared_bytes + 1024));
  plan.route.min_blocks = std::clamp(std::min(warps * warp_size / threads, by_shared), 1, 32);
  return plan;
}

SvdPlan choose_plan(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const int m = problem.rows, n = problem.columns, words = item_bytes(dtype) / 4;
  const bool jacobi = problem.max_sweeps > 0 || problem.tolerance > 0 || n <= 3;
  const SvdMethod method = jacobi ? SvdMethod::jacobi_by_rows : SvdMethod::bidiagonal;
  const auto up = [](int x, int y) { return (x + y - 1) / y; };
  const auto fits = [&](const SvdPlan& p) { return SvdMemory(p, m).used.shared_bytes <= gpu.shared_bytes_per_block; };
  if (n > 0) {
    for (int team = 1; team <= 256; team *= 2) {
      if ((up(m, team) + up(n, team)) * n * words > 128) continue;
      const SvdPlan plan = make_plan(problem, dtype, {method, team, std::max(team, 64), 1, Place::registers, Place::registers, team == 1 && jacobi && n <= 6 ? Place::registers : Place::shared, n <= 6});
      if (fits(plan)) return plan;
    }
    int team = 32;
    while (team < 512 && m > team * 2) team *= 2;
    const SvdPlan plan = make_plan(problem, dtype, {method, team, team, 1, Place::shared, Place::shared, Place::shared, 0});
    if (fits(plan)) return plan;
  }
  SvdPlan plan = make_plan(problem, dtype, {method, 256, 256, 1, Place::workspace, Place::shared, Place::shared, 0});
  if (!fits(plan)) plan.route.v = plan.route.work = Place::workspace;
  return plan;
}

}  // namespace shoal::cuda
