#pragma once

#include "cuda/kernels/plan.hpp"
#include "cuda/kernels/teams.hpp"
#include "shoal/algo/svd_work.hpp"

namespace shoal::cuda {

/// Who holds a matrix, and where. A team of 1 is the thread route, one within a warp the team
/// route, and a larger one, which is the whole block, the block route.
struct SvdRoute {
  SvdMethod method;
  int team;
  int threads;     // in a block
  int min_blocks;  // on a multiprocessor, which caps the registers
  Place a;
  Place v;
  Place work;
  int unrolled;
};

struct SvdPlan {
  SvdRoute route;
  int real_bytes;
  int is_complex;
  int rows;   // 0 if only known at run time
  int slots;  // rows that each thread has room for; 0 in the workspace
  int columns;
  int block_columns;  // how many columns of the full basis are found at once; 0 for the thin form
  int vectors;
  int transposed;
  int conjugate_left;
  int conjugate_right;
  Layout a_layout;
  Layout left_layout;
  Layout values_layout;
  Layout right_layout;

  [[nodiscard]] SHOAL_FN constexpr int matrices() const { return route.threads / route.team; }

  /// The slots of V. 0 if it is in memory and not every thread has a row, so that none is padded.
  [[nodiscard]] SHOAL_FN constexpr int v_slots() const {
    const bool ragged = route.v == Place::workspace || (route.v == Place::shared && columns < route.team);
    return ragged ? 0 : (columns + route.team - 1) / route.team;
  }
};

/// The memory of one block.
struct SvdMemory {
  Allocator used;
  Offset offsets = 0;
  Offset partials = 0;
  Offset work = 0;
  Offset work_stride = 0;  // bytes from one team's to the next
  StageShape ranks{};
  StageShape values{};
  StageShape a{};
  StageShape v{};
  StageShape block{};

  /// `rows` matters only in the workspace.
  SHOAL_FN constexpr SvdMemory(const SvdPlan& plan, int rows) {
    const SvdRoute& route = plan.route;
    const int n = plan.columns;
    const int matrices = plan.matrices();
    const int value_bytes = plan.real_bytes * (plan.is_complex != 0 ? 2 : 1);
    offsets = used.take(Place::shared, matrices * Offset{sizeof(Offset)});
    if (route.team > warp_size) partials = used.take(Place::shared, block_team_bytes(route.team));
    if (route.work != Place::registers) {
      // An odd number of units spreads teams over the banks. With few teams, loads can be wide.
      const int unit = route.team >= 4 ? 16 : value_bytes;
      const Offset bytes = Offset{svd_work_reals(n, plan.real_bytes, plan.is_complex != 0)} * plan.real_bytes;
      work_stride = (bytes / unit | 1) * unit;
      work = used.take(route.work, matrices * work_stride);
    }
    ranks = used.stage(route.work, matrices, 1, 1, n, sizeof(int));
    values = used.stage(route.work, matrices, 1, 1, n, plan.real_bytes);

    const int capacity = plan.slots > 0 ? plan.slots * route.team : rows;
    a = used.stage(route.a, matrices, route.team, capacity, n, value_bytes);
    v = a;  // from registers, V follows U through the same stage
    if (plan.vectors != 0 && route.v != Place::registers) {
      const int v_rows = plan.v_slots() > 0 ? plan.v_slots() * route.team : n;
      v = used.stage(route.v, matrices, route.team, v_rows, n, value_bytes);
    }
    block = a;
    if (plan.block_columns > (route.a == Place::registers ? n : 0)) {
      block = used.stage(route.a, matrices, route.team, capacity, plan.block_columns, value_bytes);
    }
  }
};

}  // namespace shoal::cuda
