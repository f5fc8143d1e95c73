// The vocabulary of plans. A plan is a struct of ints that fixes everything about a kernel that is
// known before it compiles. The host and the kernel both derive the memory layout from it.
#pragma once

#include "base/batch.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::cuda {

template <int RealBytes, int IsComplex>
SHOAL_FN auto value_of_kind() {
  if constexpr (IsComplex != 0) {
    return Complex(value_of_kind<RealBytes, 0>());
  } else if constexpr (RealBytes == 4) {
    return 0.0F;
  } else {
    return 0.0;
  }
}

template <int RealBytes, int IsComplex>
using ValueOfKind = decltype(value_of_kind<RealBytes, IsComplex>());

enum class Place : int { registers, shared, workspace };

/// Which index should vary fastest across threads: along rows, down columns, or across matrices.
enum class Order : int { rows, columns, batch };

/// In place of Layout::dense: each matrix is dense and by rows, but they may lie anywhere.
inline constexpr int dense_apart = 2;

/// The class of an operand's strides.
struct Layout {
  Order order;
  int dense;  // 1 if the strides follow from the shape, and 0 if they may be anything
  int width;  // how many entries one aligned access moves
};

/// A tile in memory with up to this many slots pads its rows, and keeps a column in registers.
inline constexpr int most_fixed_slots = 8;

/// The slots of each thread's tile, or 0 if each thread just counts its rows at run time.
SHOAL_FN constexpr int slots_for(Place place, int max_rows, int team) {
  const int slots = (max_rows + team - 1) / team;
  const bool pads = place == Place::shared && max_rows >= team && slots <= most_fixed_slots;
  return place == Place::registers || pads ? slots : 0;
}

/// Where one operand of each of a block's matrices lies while it is worked on or passed through.
struct StageShape {
  Place place;
  Offset start;  // in bytes
  Offset matrix_stride;
  Offset row_stride;
  Offset column_stride;
};

/// Hands out a block's shared memory and workspace.
struct Allocator {
  Offset shared_bytes = 0;
  Offset workspace_bytes = 0;

  SHOAL_FN constexpr Offset take(Place place, Offset bytes) {
    Offset& used = place == Place::workspace ? workspace_bytes : shared_bytes;
    const Offset start = used;
    used += (bytes + 15) / 16 * 16;
    return start;
  }

  /// In shared memory, the threads of a warp each take a row without bank conflicts: an entry at a
  /// time for a tile in registers, which only passes through, and 16 bytes at a time for a tile
  /// that stays. In the workspace, their accesses coalesce.
  SHOAL_FN constexpr StageShape stage(Place place, int matrices, int team, Offset rows, int columns,
                                      int item_bytes) {
    const int padded = whole_panels(columns);
    if (place == Place::workspace)
      return {place, take(place, rows * padded * item_bytes), 0, 1, rows};
    const int unit = place == Place::shared ? 16 / item_bytes : 1;
    const int pitch =
        place == Place::shared ? (padded / unit | 1) : (team == 1 ? columns : columns | 1);
    const int banks = 128 / (unit * item_bytes);
    Offset size = rows * pitch;
    if (team == 1 || (team >= banks && matrices > 1 && place == Place::shared)) size |= 1;
    if (team > 1 && team < banks) size += ((Offset{team} * pitch - size) % banks + banks) % banks;
    return {Place::shared, take(Place::shared, matrices * size * unit * item_bytes), size * unit,
            pitch * unit, 1};
  }
};

}  // namespace shoal::cuda
