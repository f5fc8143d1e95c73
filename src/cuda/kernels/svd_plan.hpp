#pragma once

#include "base/svd_problem.hpp"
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
  int qr_first = 0;    // iterate on the triangular factor
  int pairs_each = 1;  // these two are as in Pairing
  int replays = 0;

  [[nodiscard]] SHOAL_FN constexpr Place r() const { return replays != 0 ? Place::shared : v; }
};

struct SvdPlan {
  SvdRoute route;
  int real_bytes;
  int is_complex;
  int max_rows;  // 0 for any number, which only the workspace takes
  int exact;     // the matrices have exactly that many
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
  SvdTask task = SvdTask::svd;

  [[nodiscard]] SHOAL_FN constexpr Pairing pairing() const {
    const int longest_leg = real_bytes << is_complex == 16 ? 8 : 32;  // to leave room for A
    return {max_rows, route.pairs_each, route.replays != 0, longest_leg};
  }

  [[nodiscard]] SHOAL_FN constexpr int matrices() const { return route.threads / route.team; }

  [[nodiscard]] SHOAL_FN constexpr Unrolling unrolling() const {
    return route.unrolled != 0 ? Unrolling::columns : Unrolling::none;
  }

  [[nodiscard]] SHOAL_FN constexpr int a_slots() const {
    return slots_for(route.a, max_rows, route.team);
  }
  [[nodiscard]] SHOAL_FN constexpr int v_slots() const {
    return slots_for(route.v, columns, route.team);
  }
  [[nodiscard]] SHOAL_FN constexpr int r_slots() const {
    return slots_for(route.r(), columns, route.team);
  }
};

/// With SvdMethod::library, a kernel runs twice. The first time, each block that needs a
/// decomposition leaves its scaled matrix here, and ends. The second time, it takes the library's
/// results. Matrices are by columns and without gaps, with one of each kind for each block.
struct Handover {
  char* matrices;  // which eigenvectors replace
  char* lefts;
  char* values;
  char* rights;  // V^H
  int* wanted;   // set by a block that has left a matrix
  int* infos;    // zero if the library succeeded
  int left_columns;
  bool returning;
};

struct SvdLaunch {
  SvdProblem problem;
  Handover handover{};
};

/// The memory of one block.
struct SvdMemory {
  Allocator used;
  Offset offsets = 0;
  Offset partials = 0;
  Offset work = 0;
  Offset work_stride = 0;  // bytes from one team's to the next
  StageShape ranks{};      // where each column goes, for tiles in registers
  StageShape shifts{};     // how far away each column comes from, for tiles in memory
  StageShape values{};
  StageShape a{};
  StageShape v{};
  StageShape r{};
  StageShape block{};
  Offset parked = 0;  // see SvdWork
  Offset pool = 0;
  Offset pool_stride = 0;

  /// `rows` matters only in the workspace.
  SHOAL_FN constexpr SvdMemory(const SvdPlan& plan, int rows) {
    const SvdRoute& route = plan.route;
    const int n = plan.columns;
    const int matrices = plan.matrices();
    const int value_bytes = plan.real_bytes * (plan.is_complex != 0 ? 2 : 1);
    offsets = used.take(Place::shared, matrices * Offset{sizeof(Offset)});
    if (route.team > warp_size)
      partials = used.take(Place::shared, block_team_bytes(route.team, value_bytes));
    if (route.work == Place::registers) {
      ranks = used.stage(Place::registers, matrices, 1, 1, n, sizeof(int));
      values = used.stage(Place::registers, matrices, 1, 1, n, plan.real_bytes);
    } else {
      // An odd number of units spreads teams over the banks. With few teams, loads can be wide.
      const int unit = route.team >= 4 ? 16 : value_bytes;
      work_stride = (Offset{svd_work_reals(n)} * plan.real_bytes / unit | 1) * unit;
      work = used.take(route.work, matrices * work_stride);
      // These take over work vectors that are no longer needed when the values are known.
      const auto vector = [&](int index, int item_bytes) {
        return StageShape{route.work, work + Offset{index} * whole_panels(n) * plan.real_bytes,
                          work_stride / item_bytes, 0, 1};
      };
      values = vector(1, plan.real_bytes);
      ranks = vector(4, sizeof(int));
      shifts = vector(5, sizeof(int));
    }

    const int bound = plan.max_rows > 0 ? plan.max_rows : rows;
    const int capacity = plan.a_slots() > 0 ? plan.a_slots() * route.team : bound;
    a = used.stage(route.a, matrices, route.team, capacity, n, value_bytes);
    const int square_rows = plan.v_slots() > 0 ? plan.v_slots() * route.team : n;
    // From registers, V follows U through the same memory, unless U is still needed there.
    const bool follows =
        route.v == Place::registers && (route.a == Place::registers || plan.block_columns == 0);
    const auto square = [&](bool reuse) {
      Allocator from{reuse ? a.start : used.shared_bytes, used.workspace_bytes};
      const StageShape shape =
          from.stage(route.v, matrices, route.team, square_rows, n, value_bytes);
      if (from.shared_bytes >= used.shared_bytes) used = from;
      return shape;
    };
    v = plan.vectors != 0 && !is_hermitian(plan.task) ? square(follows) : a;
    r = a;
    if (route.qr_first != 0) {
      const int r_rows = plan.r_slots() > 0 ? plan.r_slots() * route.team : n;
      r = used.stage(route.r(), matrices, route.team, r_rows, n, value_bytes);
    }
    if (route.method == SvdMethod::jacobi_by_pairs) place_pairs(plan, value_bytes);
    block = a;
    if (plan.block_columns > (route.a == Place::registers ? n : 0)) {
      block = used.stage(route.a, matrices, route.team, capacity, plan.block_columns, value_bytes);
    }
  }

 private:
  SHOAL_FN constexpr void place_pairs(const SvdPlan& plan, int value_bytes) {
    const Pairing pairing = plan.pairing();
    const int team = plan.route.team;
    if (pairing.replays) {  // V is in the workspace, so r is the last thing in shared memory
      const int parts = pairing.parts(plan.columns, team, warp_size);
      const Offset slots = 2 * pairing.pairs_each * ((plan.columns + parts - 1) / parts);
      parked = r.start;
      const Offset beyond = parked + slots * team * value_bytes - used.shared_bytes;
      if (beyond > 0) used.take(Place::shared, beyond);
    }
    if (!pairing.pools(team, warp_size)) return;
    pool_stride = ((pairing.pool(plan.columns, team).end * value_bytes + 15) / 16 | 1) * 16;
    pool = used.take(Place::shared, plan.matrices() * pool_stride);
  }
};

}  // namespace shoal::cuda
