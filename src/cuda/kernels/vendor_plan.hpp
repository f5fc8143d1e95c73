#pragma once

#include "cuda/kernels/teams.hpp"

namespace shoal::cuda {

/// Each type has two kernels: one for the redo pass, where a task takes a block, and one for all
/// the others, where it takes a warp.
struct VendorPlan {
  struct Route {
    int threads;
    int min_blocks;
  } route;
  int real_bytes;
  int is_complex;
  int redoes;

  [[nodiscard]] SHOAL_FN constexpr int team() const {
    return redoes != 0 ? route.threads : warp_size;
  }
  /// Of a block.
  [[nodiscard]] SHOAL_FN constexpr int tasks() const { return route.threads / team(); }
  [[nodiscard]] SHOAL_FN constexpr int shared_bytes() const {
    return redoes != 0 ? block_team_bytes(team(), real_bytes * (1 + is_complex)) : 0;
  }
};

}  // namespace shoal::cuda
