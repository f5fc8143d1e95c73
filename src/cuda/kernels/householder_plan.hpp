#pragma once

#include "cuda/kernels/plan.hpp"
#include "cuda/kernels/teams.hpp"
#include "shoal/algo/qr.hpp"

namespace shoal::cuda {

/// Who holds a matrix, and where, as in SvdRoute. Only a matrix in registers may be unrolled.
struct HouseholderRoute {
  int team;
  int threads;
  int min_blocks;
  Place a;
  Unrolling unrolling;
  int r_in_workspace = 0;  // for a matrix in shared memory
};

enum class Way : int {
  direct,  // each thread reads or writes its own entries
  staged,
  flat,  // staged, as one run for each matrix, so that wide accesses ignore where rows end
};

/// How an operand travels between the caller's array and registers.
struct Passage {
  Way way;
  Layout layout;
  int row_stride;  // in the stage
  int matrix_stride;
};

struct HouseholderPlan {
  HouseholderRoute route;
  HouseholderForm form;
  int real_bytes;
  int is_complex;
  int least_rows;
  int most_rows;
  int max_rows;  // that there is room for: a multiple of the team in registers, and 0 in the
                 // workspace, which takes any
  int columns;
  int chunk;      // how many columns of B pass through at once
  int one_chunk;  // they are all of B
  Passage a;
  Passage q;  // or the raw factors
  Passage r;
  Passage b{};  // these two are for chunks, which have a stage of their own
  Passage x{};

  [[nodiscard]] SHOAL_FN constexpr int matrices() const { return route.threads / route.team; }
  [[nodiscard]] SHOAL_FN constexpr int value_bytes() const { return real_bytes << is_complex; }
  [[nodiscard]] SHOAL_FN constexpr bool in_registers() const { return route.a == Place::registers; }
  [[nodiscard]] SHOAL_FN constexpr int slots(int rows) const {
    return in_registers() ? (rows + route.team - 1) / route.team : 0;
  }
  [[nodiscard]] SHOAL_FN constexpr Place r_place() const {
    if (route.r_in_workspace != 0) return Place::workspace;
    return in_registers() && route.unrolling != Unrolling::columns ? Place::shared : route.a;
  }
  [[nodiscard]] SHOAL_FN constexpr Place work_place() const {
    return in_registers() && route.team > 1 ? Place::shared : route.a;
  }
};

/// The memory of one block. With the matrix in registers, the stages of whole matrices and R take
/// turns at the start of shared memory.
struct HouseholderMemory {
  Allocator used;
  StageShape a{};
  StageShape r{};
  StageShape b{};
  Offset chunk_stage = 0;
  Offset roots = 0;
  Offset offsets = 0;
  Offset partials = 0;
  Offset work = 0;
  int work_stride = 0;  // bytes from one team's to the next

  /// `rows` matters only in the workspace.
  SHOAL_FN constexpr HouseholderMemory(const HouseholderPlan& plan, int rows) {
    const int team = plan.route.team;
    const int n = plan.columns;
    const int matrices = plan.matrices();
    const int bytes = plan.value_bytes();
    if (plan.in_registers()) {
      if (plan.r_place() == Place::shared)
        r = used.stage(Place::shared, matrices, team, plan.slots(n) * team, n, bytes);
      const Passage passages[]{plan.a, plan.q, plan.r};
      for (const Passage& passage : passages) {
        const Offset more = Offset{matrices} * passage.matrix_stride * bytes - used.shared_bytes;
        if (more > 0) used.take(Place::shared, more);
      }
      chunk_stage = used.take(
          Place::shared,
          Offset{matrices} * bytes *
              (plan.b.matrix_stride > plan.x.matrix_stride ? plan.b : plan.x).matrix_stride);
      offsets = used.take(Place::shared, matrices * Offset{sizeof(Offset)});
    } else {
      const int bound = plan.max_rows > 0 ? plan.max_rows : rows;
      a = used.stage(plan.route.a, 1, team, bound, n, bytes);
      r = used.stage(plan.r_place(), 1, team, n, n, bytes);
      b = used.stage(plan.route.a, 1, team, bound, plan.chunk, bytes);
      roots = used.take(plan.route.a, Offset{bound} * plan.real_bytes * plan.form.weighted);
    }
    if (team > warp_size) partials = used.take(Place::shared, block_team_bytes(team, bytes));
    if (plan.work_place() == Place::registers) return;
    // An odd number of 16 bytes spreads teams over the banks.
    work_stride =
        householder_work_reals(n, plan.chunk, plan.is_complex != 0) * plan.real_bytes | 16;
    work = used.take(plan.work_place(), Offset{matrices} * work_stride);
  }
};

}  // namespace shoal::cuda
