#pragma once

#include "cuda/kernels/plan.hpp"
#include "cuda/kernels/teams.hpp"
#include "shoal/algo/square_careful.hpp"

namespace shoal::cuda {

/// Who holds a matrix, and where, as in SvdRoute.
struct SquareRoute {
  int team;
  int threads;
  int min_blocks;
  int sharing;  // these two are as in TeamSquare
  int first_held = 0;
};

struct SquarePlan {
  SquareRoute route;
  SquareForm form;
  int real_bytes;
  int is_complex;
  int n;
  int chunk;      // how many columns of x are found at once
  int one_chunk;  // they are all of x
  int passes;     // whether there may be more than one
  Layout a_layout;
  Layout b_layout;
  Layout x_layout;

  [[nodiscard]] SHOAL_FN constexpr int matrices() const { return route.threads / route.team; }
  [[nodiscard]] SHOAL_FN constexpr int value_bytes() const { return real_bytes << is_complex; }

  /// Whether x leaves through the stage that A came through.
  [[nodiscard]] SHOAL_FN constexpr bool x_replaces_a() const {
    return !form.takes_sides() && (form.op != SquareOp::inv || one_chunk != 0);
  }
};

/// The memory of one block.
struct SquareMemory {
  Allocator used;
  Offset offsets = 0;
  StageShape a{};
  StageShape x{};  // which b comes through too
  // The rest is for teams of several threads. Each has the vectors of a TeamSquare.
  Offset vectors = 0;
  int vectors_stride = 0;  // bytes from one team's to the next
  int inverses = 0;        // bytes from a team's first vector
  int scales = 0;
  int order = 0;
  int pivots = 0;  // or the row weights
  int column_sizes = 0;
  Offset partials = 0;
  Offset doubts = 0;  // an int for each matrix
  Offset careful_matrix = 0;
  Offset careful_vectors = 0;

  SHOAL_FN constexpr explicit SquareMemory(const SquarePlan& plan) {
    const int team = plan.route.team;
    const int n = plan.n;
    const int matrices = plan.matrices();
    const int bytes = plan.value_bytes();
    if (plan.a_layout.dense == 0 || plan.b_layout.dense == 0 || plan.x_layout.dense == 0)
      offsets = used.take(Place::shared, matrices * Offset{sizeof(Offset)});
    a = used.stage(team == 1 ? Place::registers : Place::shared, matrices, team, n, n, bytes);
    x = plan.x_replaces_a() ? a
                            : used.stage(Place::registers, matrices, team, n, plan.chunk, bytes);
    if (team == 1) return;

    const int length = whole_panels(n);
    const bool solves = plan.form.takes_sides() || plan.form.op == SquareOp::inv;
    const bool by_cholesky = plan.form.hermitian != 0;
    const bool passes_lines =
        plan.form.op != SquareOp::substitute && (by_cholesky || team > warp_size);
    inverses = passes_lines ? 2 * length * bytes : 0;
    scales = inverses + (solves ? length * bytes : 0);
    order = scales + length * plan.real_bytes;
    pivots = order + length * 4;
    column_sizes = pivots + length * 4;
    vectors_stride = (by_cholesky ? scales : column_sizes + length * 4) | 16;  // odd in 16 bytes
    vectors = used.take(Place::shared, matrices * vectors_stride);
    if (plan.route.threads > warp_size)
      partials = used.take(Place::shared, block_team_bytes(plan.route.threads, 4));
    doubts = used.take(Place::shared, matrices * 4);

    // The careful method takes over the stage and the vectors, unless another pass needs them.
    const Offset careful_bytes = careful_vector_bytes(n, bytes);
    const bool spare = plan.passes == 0;
    careful_matrix = spare ? a.start : used.take(Place::shared, n * n * bytes);
    careful_vectors = spare && careful_bytes <= matrices * vectors_stride
                          ? vectors
                          : used.take(Place::shared, careful_bytes);
  }
};

}  // namespace shoal::cuda
