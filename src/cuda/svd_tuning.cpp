#include "base/array.hpp"
#include "cuda/svd.hpp"

namespace shoal::cuda {

int tile_registers(const SvdPlan& plan) {
  const int slots = (plan.route.a == Place::registers ? plan.slots : 0) +
                    (plan.route.v == Place::registers && plan.vectors != 0 ? plan.v_slots() : 0);
  return slots * plan.columns * plan.real_bytes / 4 * (plan.is_complex + 1);
}

SvdRoute with_occupancy(const SvdProblem& problem, shoal_dtype dtype, SvdRoute route, int spare_registers, const GpuInfo& gpu) {
  const SvdPlan plan = make_plan(problem, dtype, route);
  const int registers = (tile_registers(plan) + spare_registers + 7) / 8 * 8;
  const int warps = 4 * std::min(16384 / (registers * warp_size), 8);
  const auto by_shared = static_cast<int>(gpu.shared_bytes_per_multiprocessor / (SvdMemory(plan, problem.rows).used.shared_bytes + 1024));
  route.min_blocks = std::clamp(std::min(warps * warp_size / route.threads, by_shared), 1, 32);
  return route;
}

SvdPlan choose_plan(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const int m = problem.rows, n = problem.columns, words = item_bytes(dtype) / 4;
  const bool jacobi = problem.max_sweeps > 0 || problem.tolerance > 0 || n <= 3;
  const SvdMethod method = jacobi ? SvdMethod::jacobi : SvdMethod::bidiagonal;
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
