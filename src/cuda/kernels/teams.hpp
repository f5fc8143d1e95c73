// The GPU's teams of more than one thread (see shoal/core/team.hpp).
#pragma once

#include "cuda/kernels/intrinsics.hpp"
#include "shoal/core/team.hpp"

namespace shoal::cuda {

template <class Real>
SHOAL_FN Complex<Real> exchange(Complex<Real> value, int distance) {
  return Complex<Real>(exchange(value.re, distance), exchange(value.im, distance));
}

/// Size neighbouring lanes of a warp. All the teams of a warp run in lockstep.
template <int Size>
struct WarpTeam {
  static constexpr int size = Size;
  SHOAL_FN static int rank() { return static_cast<int>(thread_index() % Size); }
  SHOAL_FN static void sync() { sync_warp(); }

  template <class T, int N, class Op>
  SHOAL_FN static void combine(Array<T, N>& items, Op op) {
    SHOAL_UNROLL
    for (int distance = 1; distance < Size; distance *= 2) {
      repeat(Fixed<N>{}, [&](int i) { items[i] = op(items[i], exchange(items[i], distance)); });
    }
  }

  SHOAL_FN static bool any(bool mask) {
    sync_warp();
    return any_in_warp(mask);
  }
};

/// The most that one warp contributes to a reduction: a panel of complex doubles.
inline constexpr int partial_bytes = 64;

/// Two sets of partial results, used in turn, so that a reduction takes one barrier.
SHOAL_FN constexpr int block_team_bytes(int size) { return 2 * (size / warp_size) * partial_bytes; }

/// A whole block of several warps.
template <int Size>
class BlockTeam {
  static constexpr int warps = Size / warp_size;

 public:
  static constexpr int size = Size;

  SHOAL_FN explicit BlockTeam(char* partials) : partials_(partials) {}
  SHOAL_FN static int rank() { return static_cast<int>(thread_index()); }
  SHOAL_FN static void sync() { sync_block(); }
  SHOAL_FN static bool any(bool mask) { return any_in_block(mask); }

  template <class T, int N, class Op>
  SHOAL_FN void combine(Array<T, N>& items, Op op) {
    static_assert(sizeof items <= partial_bytes);
    WarpTeam<warp_size>::combine(items, op);
    turn_ = warps * partial_bytes - turn_;
    auto* const partials = reinterpret_cast<Array<T, N>*>(partials_ + turn_);
    if (thread_index() % warp_size == 0) partials[thread_index() / warp_size] = items;
    sync_block();
    items = partials[thread_index() % warps];
    WarpTeam<warps>::combine(items, op);
  }

 private:
  char* partials_;
  int turn_ = 0;
};

template <int Size>
SHOAL_FN auto make_team([[maybe_unused]] char* partials) {
  if constexpr (Size == 1) {
    return Solo{};
  } else if constexpr (Size <= warp_size) {
    return WarpTeam<Size>{};
  } else {
    return BlockTeam<Size>(partials);
  }
}

}  // namespace shoal::cuda
