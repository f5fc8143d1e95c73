// Tiles in the place that a plan names, and their passage through a stage.
#pragma once

#include "cuda/kernels/staging.hpp"
#include "shoal/core/memory_tile.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::cuda {

/// A tile in memory with up to this many slots keeps a column in registers.
inline constexpr int most_fixed_slots = 8;

/// A tile in registers, or one that is the stage's `matrix` itself. Slots is 0 if it is not known;
/// otherwise the stage has room for that many from each thread.
template <Place Where, int Slots, int Columns, bool Unrolled, class Team, class Value, class Index>
SHOAL_FN auto make_tile(Team& team, int rows, Stage<Value, Index> stage, int matrix) {
  if constexpr (Where == Place::registers) {
    return RegisterTile<Value, Team, Slots, Columns, Unrolled>(team, rows);
  } else {
    Value* const data = &stage(matrix, team.rank(), 0);
    const Index slot_stride = stage.row_stride * Team::size;
    if constexpr (Slots > 0 && Slots <= most_fixed_slots) {
      return MemoryTile<Value, Team, Slots, Fixed<Slots>, Index, Index>{
          team, rows, data, {}, Columns, slot_stride, stage.column_stride};
    } else {
      const int slots = (rows - team.rank() + Team::size - 1) / Team::size;
      return MemoryTile<Value, Team, 4, int, Index, Index>{
          team, rows, data, slots, Columns, slot_stride, stage.column_stride};
    }
  }
}

template <class Tile>
inline constexpr bool in_registers = is_fixed<decltype(static_cast<Tile*>(nullptr)->columns())>;

/// Completes a tile after its stage is loaded.
template <class Tile, class Value, class Index>
SHOAL_FN void fill_tile(Tile& tile, Stage<Value, Index> stage, int matrix) {
  for_entries(tile, [&](Value& x, int i, int j) {
    if constexpr (in_registers<Tile>) {
      x = i < tile.rows ? stage(matrix, i, j) : Value(0);
    } else if (i >= tile.rows) {
      x = Value(0);
    }
  });
}

}  // namespace shoal::cuda
