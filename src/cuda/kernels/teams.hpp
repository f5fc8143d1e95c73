// The GPU's teams of more than one thread (see shoal/core/team.hpp).
#pragma once

#include "cuda/kernels/intrinsics.hpp"
#include "shoal/core/team.hpp"

namespace shoal::cuda {

template <class Real>
SHOAL_FN Complex<Real> exchange(Complex<Real> value, int distance) {
  return Complex<Real>(exchange(value.re, distance), exchange(value.im, distance));
}

/// Reduces four items over Size lanes with few shuffles: each lane hands over the items that it
/// does not keep. Lane l gets the total of item l % 4.
template <int Size, class T, class Op>
SHOAL_FN T combine_one_of_four(const Array<T, 4>& items, Op op) {
  const auto halve = [&](T first, T second, int distance) {
    const bool upper = (thread_index() & distance) != 0;
    return op(select(upper, second, first), exchange(select(upper, first, second), distance));
  };
  const T low = halve(items[0], items[1], 1);
  const T high = halve(items[2], items[3], 1);
  T total = halve(low, high, 2);
  SHOAL_UNROLL
  for (int distance = 4; distance < Size; distance *= 2)
    total = op(total, exchange(total, distance));
  return total;
}

/// Reduces each item over Size neighbouring lanes.
template <int Size, class T, int N, class Op>
SHOAL_FN void combine_lanes(Array<T, N>& items, Op op) {
  if constexpr (N == 4 && Size >= 8) {
    const T total = combine_one_of_four<Size>(items, op);
    repeat(Fixed<N>{},
           [&](int i) { items[i] = exchange(total, static_cast<int>(thread_index() % 4) ^ i); });
  } else {
    SHOAL_UNROLL
    for (int distance = 1; distance < Size; distance *= 2) {
      repeat(Fixed<N>{}, [&](int i) { items[i] = op(items[i], exchange(items[i], distance)); });
    }
  }
}

#ifdef SHOAL_SINCE_AMPERE
/// A warp has an instruction for this, which is quicker than four shuffles in a row.
template <int Size>
SHOAL_FN void combine_lanes(Array<int, 1>& items, Maximum /*op*/) requires(Size >= warp_size / 2) {
  constexpr int lowest = -0x7fffffff - 1;
  const bool upper = Size < warp_size && (thread_index() & Size) != 0;
  const int of_lower = __reduce_max_sync(~0U, upper ? lowest : items[0]);
  const int of_upper = Size < warp_size ? __reduce_max_sync(~0U, upper ? items[0] : lowest) : 0;
  items[0] = upper ? of_upper : of_lower;
}
#endif

/// The teams of a block, each of Size threads, form one crew.
template <int Size, int Threads>
struct Crew {
  static constexpr int size = Size;
  SHOAL_FN static int rank() { return static_cast<int>(thread_index() % Size); }
  static constexpr int lanes = Size < warp_size ? Size : warp_size;

  template <class T>
  SHOAL_FN static T from_lane(T value, int lane) {
    return exchange(value, static_cast<int>(thread_index() % lanes) ^ lane);
  }

  template <int Lanes = lanes, class T, int N, class Op>
  SHOAL_FN static void combine_in_group(Array<T, N>& items, Op op) {
    combine_lanes<Lanes>(items, op);
  }

  SHOAL_FN static int serial_rank() { return static_cast<int>(turn() % Size); }
  SHOAL_FN static bool has_client() { return turn() < Threads / Size; }
  SHOAL_FN static int client() {
    return Size == Threads ? 0 : static_cast<int>(turn()) - static_cast<int>(thread_index() / Size);
  }
  SHOAL_FN static void sync_crew() { Threads == warp_size ? sync_warp() : sync_block(); }
  SHOAL_FN static bool any_in_crew(bool mask) {
    if constexpr (Threads > warp_size) return any_in_block(mask);
    sync_warp();
    return any_in_warp(mask);
  }

 private:
  /// Blocks give the serial work to different warps, which spreads it over the schedulers.
  SHOAL_FN static unsigned turn() {
    constexpr unsigned golden_ratio = 0x9e3779b1U;
    return (thread_index() + (block_index() * golden_ratio >> 27U) * warp_size) % Threads;
  }
};

/// Size neighbouring lanes of a warp. All the teams of a warp run in lockstep.
template <int Size, int Threads>
struct WarpTeam : Crew<Size, Threads> {
  SHOAL_FN static void sync() { sync_warp(); }
  SHOAL_FN static bool any(bool mask) { return Crew<Size, warp_size>::any_in_crew(mask); }

  template <class T, int N, class Op>
  SHOAL_FN static void combine(Array<T, N>& items, Op op) {
    combine_lanes<Size>(items, op);
  }

  template <class T, int N>
  SHOAL_FN static void broadcast(Array<T, N>& items, int rank) {
    repeat(Fixed<N>{}, [&](int i) { items[i] = WarpTeam::from_lane(items[i], rank); });
  }
};

/// Two sets of partial results, used in turn, so that a reduction takes one barrier. Each has room
/// for a value from every thread.
SHOAL_FN constexpr int block_team_bytes(int size, int value_bytes) {
  return 2 * size * value_bytes;
}

/// A whole block of several warps.
template <int Size, int ValueBytes>
class BlockTeam : public Crew<Size, Size> {
  static constexpr int warps = Size / warp_size;

 public:
  SHOAL_FN explicit BlockTeam(char* partials) : partials_(partials) {}
  SHOAL_FN static void sync() { sync_block(); }
  SHOAL_FN static bool any(bool mask) { return any_in_block(mask); }

  template <class T, int N, class Op>
  SHOAL_FN void combine(Array<T, N>& items, Op op) {
    auto* const partials = next_partials<Array<T, N>>();
    const auto lane = static_cast<int>(thread_index() % warp_size);
    if constexpr (N == 4) {
      const T total = combine_one_of_four<warp_size>(items, op);
      if (lane < N) partials[thread_index() / warp_size][lane] = total;
    } else {
      combine_lanes<warp_size>(items, op);
      if (lane == 0) partials[thread_index() / warp_size] = items;
    }
    sync_block();
    if constexpr (warps <= 4 || (warps & (warps - 1)) != 0) {
      items = partials[0];
      repeat(Fixed<warps - 1>{}, [&](int warp) {
        repeat(Fixed<N>{}, [&](int i) { items[i] = op(items[i], partials[warp + 1][i]); });
      });
    } else {
      items = partials[thread_index() % warps];
      combine_lanes<warps>(items, op);
    }
  }

  template <class T, int N>
  SHOAL_FN void broadcast(Array<T, N>& items, int rank) {
    auto* const shared = next_partials<Array<T, N>>();
    if (BlockTeam::rank() == rank) *shared = items;
    sync_block();
    items = *shared;
  }

 private:
  template <class T>
  SHOAL_FN T* next_partials() {
    turn_ = Size * ValueBytes - turn_;
    return reinterpret_cast<T*>(partials_ + turn_);
  }

  char* partials_;
  int turn_ = 0;
};

template <int Size, int Threads, int ValueBytes>
SHOAL_FN auto make_team([[maybe_unused]] char* partials) {
  if constexpr (Size == 1) {
    return Solo{};
  } else if constexpr (Size <= warp_size) {
    return WarpTeam<Size, Threads>{};
  } else {
    return BlockTeam<Size, ValueBytes>(partials);
  }
}

}  // namespace shoal::cuda
