#pragma once

#include "base/shared_design_problem.hpp"
#include "cuda/kernels/intrinsics.hpp"
#include "cuda/kernels/plan.hpp"

namespace shoal::cuda {

/// How a block shares out a tile of vectors. It follows from the type and the shape.
struct SharedDesignGeometry {
  int threads;
  int min_blocks;
  int team;            // the lanes of a warp that share the rows of a vector
  int vectors;         // of each team
  int row_slots;       // the rows of b that a thread holds at once
  int unknown_slots;   // and those of x
  int held;            // all rows fit at once; otherwise they are streamed
  int copies_factors;  // to shared memory

  [[nodiscard]] SHOAL_FN constexpr int teams() const { return threads / team; }
  [[nodiscard]] SHOAL_FN constexpr int tile() const { return teams() * vectors; }
  [[nodiscard]] SHOAL_FN constexpr int run() const { return team * row_slots; }
};

/// How b reaches its stage.
enum class VectorOrder : int {
  rows,     // neighbouring threads copy along a vector
  vectors,  // across vectors
  flat,     // the vectors lie back to back, and their ends are ignored
};

struct SharedDesignPlan {
  SharedDesignGeometry route;
  int real_bytes;
  int is_complex;
  int has_row_factors;
  int one_dimension;  // of vectors
  VectorOrder order;
  int wide;  // copies move 16 bytes, and otherwise one entry
  /// The length of x if its vectors lie back to back and go through a stage, and otherwise 0.
  int staged_unknowns;
  /// Bounds the columns of the factors.
  int max_columns;

  [[nodiscard]] SHOAL_FN constexpr int entry_bytes() const { return real_bytes * (1 + is_complex); }
  /// The entries in 16 bytes.
  [[nodiscard]] SHOAL_FN constexpr int packet() const { return 16 / entry_bytes(); }

  /// In entries. By rows, it parts vectors, and across vectors, each `packet()` rows. Either way it
  /// spreads the threads of a warp over the banks.
  [[nodiscard]] SHOAL_FN constexpr int stage_pitch() const {
    if (order == VectorOrder::vectors) {
      const int skew = warp_size / route.team;
      return packet() * route.tile() + (skew > packet() ? skew : packet());
    }
    const int unit = packet() * (route.team > 4 ? route.team / 4 : 1);
    return (route.run() / unit | 1) * unit;
  }
};

/// Where the parts of a block's shared memory begin.
struct SharedDesignMemory {
  Allocator used;
  Offset b, x, sums, factors;

  SHOAL_FN constexpr explicit SharedDesignMemory(const SharedDesignPlan& plan) {
    const SharedDesignGeometry& route = plan.route;
    const auto take = [&](Offset entries) {
      return used.take(Place::shared, entries * plan.entry_bytes());
    };
    b = take(plan.stage_pitch() *
             (plan.order == VectorOrder::vectors ? route.run() / plan.packet() : route.tile()));
    x = take(plan.staged_unknowns == 0 ? 0 : route.teams() * (plan.staged_unknowns | 1));
    sums = take(route.held != 0 ? 0 : Offset{route.tile()} * (2 * plan.max_columns + 1));
    // One column more holds the row factors and the exponents.
    const int unknowns = route.team * route.unknown_slots + plan.packet();
    const int column = route.run() + unknowns * (1 + plan.has_row_factors);
    factors = take(route.copies_factors == 0 ? 0 : Offset{column} * (plan.max_columns + 1));
  }
};

/// A launch. Each line has `blocks_per_line` blocks, which take its tiles in turn.
struct SharedDesignWork {
  SharedDesignProblem problem;
  SharedDesignPass pass;
  Offset blocks_per_line;
};

/// The passes `begin` and `spread` have one kernel for each type.
struct SidesPlan {
  struct Route {
    int threads;
    int min_blocks;
  } route;
  int real_bytes;
  int is_complex;
};

}  // namespace shoal::cuda
