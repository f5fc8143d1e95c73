// The tiles and vectors of a team that takes an SVD.
#pragma once

#include "cuda/kernels/handover.hpp"
#include "cuda/kernels/tiles.hpp"
#include "shoal/algo/eigh.hpp"

namespace shoal::cuda {

/// Calls body(a, v, work, decompose), where decompose(settings) runs the plan's method on `a`,
/// which the body must fill. `matrix` is the team's place in the block.
template <auto Plan, class Body>
SHOAL_FN void with_svd_tiles(int rows, int matrix, const SvdMemory& at, const BlockMemory& memory,
                             const Handover& handover, Body body) {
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
  SvdWork<Value> work(
      work_place == Place::registers
          ? own_work.items
          : memory.at<Real>(work_place, at.work + matrix * static_cast<int>(at.work_stride)),
      n, static_cast<int>(at.work_stride / sizeof(Real)));
  work.parked = memory.at<Value>(Place::shared, at.parked);
  work.pool = memory.at<Value>(Place::shared, at.pool + matrix * static_cast<int>(at.pool_stride));
  body(a, v, work, [&](const SvdSettings& settings) SHOAL_INLINED {
    constexpr SvdMethod method = Plan.route.method;
    constexpr bool hermitian = is_hermitian(Plan.task);
    if (Plan.vectors != 0 && !hermitian) clear_padding(v);
    if constexpr (method == SvdMethod::library) {
      return decompose_by_library(handover, a, v, work, settings.vectors, hermitian);
    } else if constexpr (hermitian) {
      return decompose_hermitian<method>(a, work, settings.vectors);
    } else if constexpr (Plan.route.qr_first != 0) {
      constexpr Place r_place = Plan.route.r();
      auto r = make_tile<r_place, Plan.r_slots(), n, Unrolling::none>(
          team, n, memory.stage<Value, r_place>(at.r), matrix);
      return decompose<method, Plan.pairing()>(a, v, r, work, settings);
    } else {
      return decompose<method, Plan.pairing()>(a, v, NoTile{}, work, settings);
    }
  });
}

/// As fill_tile, for the Hermitian matrix that has the stage's lower triangle.
template <class Tile, class Value, class Index>
SHOAL_FN void fill_hermitian(Tile& tile, Stage<Value, Index> stage, int matrix) {
  const auto stored = [&](int i, int j) { return stage(matrix, i, j); };
  if constexpr (in_registers<Tile>) {
    assign(tile,
           [&](int i, int j) { return i < tile.rows ? hermitian_entry(stored, i, j) : Value(0); });
  } else {
    fill_tile(tile, stage, matrix);
    for_slots(tile, 0, [&](int slot) {
      const int i = row_of(tile, slot);
      for (int j = i; j < tile.rows; ++j) tile(slot, j) = hermitian_entry(stored, i, j);
    });
    tile.team.sync();
  }
}

}  // namespace shoal::cuda
