// The tiles and vectors of a team that takes an SVD.
#pragma once

#include "cuda/kernels/svd_plan.hpp"
#include "cuda/kernels/tiles.hpp"
#include "shoal/algo/svd.hpp"

namespace shoal::cuda {

/// Calls body(a, v, work, decompose), where decompose(settings) runs the plan's method on `a`,
/// which the body must fill. `matrix` is the team's place in the block.
template <auto Plan, class Body>
SHOAL_FN void with_svd_tiles(int rows, int matrix, const SvdMemory& at, const BlockMemory& memory,
                             Body body) {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Real = RealOf<Value>;
  constexpr int n = Plan.columns;
  constexpr Place a_place = Plan.route.a;
  constexpr Place v_place = Plan.route.v;
  constexpr Place work_place = Plan.route.work;
  constexpr Unrolling unrolled = Plan.unrolling();

  auto team = make_team<Plan.route.team, Plan.route.threads, sizeof(Value)>(
      memory.at<char>(Place::shared, at.partials));
  auto a = make_tile<a_place, Plan.a_slots(), n, unrolled>(
      team, rows, memory.stage<Value, a_place>(at.a), matrix);
  auto v = make_tile<v_place, Plan.v_slots(), n, unrolled>(
      team, n, memory.stage<Value, v_place>(at.v), matrix);
  Array<Real, work_place == Place::registers ? svd_work_reals(n) : 1> own_work;
  const SvdWork<Value> work(
      work_place == Place::registers
          ? own_work.items
          : memory.at<Real>(work_place, at.work + matrix * static_cast<int>(at.work_stride)),
      n, static_cast<int>(at.work_stride / sizeof(Real)));
  body(a, v, work, [&](const SvdSettings& settings) SHOAL_INLINED {
    if (Plan.vectors != 0) clear_padding(v);
    if constexpr (Plan.route.qr_first != 0) {
      auto r = make_tile<v_place, Plan.v_slots(), n, Unrolling::none>(
          team, n, memory.stage<Value, v_place>(at.r), matrix);
      return decompose<Plan.route.method, Plan.max_rows>(a, v, r, work, settings);
    } else {
      return decompose<Plan.route.method, Plan.max_rows>(a, v, NoTile{}, work, settings);
    }
  });
}

}  // namespace shoal::cuda
