// The vocabulary of plans. A plan is a struct of ints that fixes everything about a kernel that is
// known before it compiles. The host and the kernel both derive the memory layout from it.
#pragma once

#include "base/batch.hpp"

namespace shoal::cuda {

enum class Place : int { registers, shared, workspace };

/// The class of an operand's strides: which index should vary fastest across threads, and whether
/// the strides follow from the shape. The last three accept any strides.
enum class Layout : int { dense_rows, dense_columns, rows, columns, batch_last };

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

  /// In shared memory, the threads of a warp each take a row without bank conflicts. In the
  /// workspace, their accesses coalesce. A tile in registers passes through shared memory.
  SHOAL_FN constexpr StageShape stage(Place place, int matrices, int team, Offset rows, int columns,
                                      int item_bytes) {
    if (place == Place::workspace) {
      return {place, take(place, rows * columns * item_bytes), 0, 1, rows};
    }
    const int pitch = team == 1 ? columns : columns | 1;
    const int banks = 128 / item_bytes;
    Offset size = rows * pitch;
    if (team == 1) size |= 1;
    if (team > 1 && team < banks) size += ((Offset{team} * pitch - size) % banks + banks) % banks;
    return {Place::shared, take(Place::shared, matrices * size * item_bytes), size, pitch, 1};
  }
};

}  // namespace shoal::cuda
