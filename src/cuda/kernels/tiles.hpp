// Tiles in the place that a plan names, and their passage through a stage.
#pragma once

#include "cuda/kernels/staging.hpp"
#include "shoal/core/memory_tile.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::cuda {

/// The memory of a plan's block, which depends on the rows only if the plan does not bound them.
template <class Memory, auto Plan>
SHOAL_FN Memory memory_layout([[maybe_unused]] int rows) {
  constexpr auto plan = Plan;
  if constexpr (plan.max_rows > 0) {
    constexpr Memory known(plan, 0);
    return known;
  } else {
    return {plan, rows};
  }
}

/// A tile in registers, or one that is the stage's `matrix` itself. Slots is 0 if it is not known;
/// otherwise the stage has room for that many from each thread.
template <Place Where, int Slots, int Columns, Unrolling Unrolled, class Team, class Value,
          class Index>
SHOAL_FN auto make_tile(Team& team, int rows, Stage<Value, Index> stage, int matrix) {
  if constexpr (Where == Place::registers) {
    return RegisterTile<Value, Team, Slots, Columns, Unrolled>(team, rows);
  } else {
    Value* const data = &stage(matrix, team.rank(), 0);
    const Index slot_stride = stage.row_stride * Team::size;
    const auto tile = [&]<int Group>(Fixed<Group>, auto slots, auto column_stride) {
      return MemoryTile<Value, Team, Group, decltype(slots), Rolled<Columns>, Index,
                        decltype(column_stride)>{team, rows,        data,         slots,
                                                 {},   slot_stride, column_stride};
    };
    constexpr int group = sizeof(Value) == 4 ? 4 : 2;  // a sweep holds two panels of each row
    const int own_rows = (rows - team.rank() + Team::size - 1) / Team::size;
    if constexpr (Where == Place::workspace) {
      return tile(Fixed<2>{}, own_rows, stage.column_stride);
    } else if constexpr (Slots > 0) {
      return tile(Fixed<(Slots < group ? Slots : group)>{}, Fixed<Slots>{}, Fixed<1>{});
    } else {
      return tile(Fixed<2>{}, own_rows, Fixed<1>{});
    }
  }
}

template <class Tile>
inline constexpr bool in_registers = is_fixed<decltype(static_cast<Tile*>(nullptr)->columns())>;

/// Zeroes the columns that pad a tile in memory to whole panels.
template <class Tile>
SHOAL_FN void clear_padding(Tile& tile) {
  constexpr int columns = decltype(tile.columns())::value;
  if constexpr (!in_registers<Tile> && columns % Tile::panel != 0) {
    for_slots(tile, 0, [&](int slot) {
      repeat(Fixed<Tile::panel - columns % Tile::panel>{},
             [&](int c) { tile(slot, columns + c) = typename Tile::Value(0); });
    });
  }
}

/// Completes a tile after its stage is loaded.
template <class Tile, class Value, class Index>
SHOAL_FN void fill_tile(Tile& tile, Stage<Value, Index> stage, int matrix) {
  clear_padding(tile);
  if constexpr (in_registers<Tile>) {
    assign(tile, [&](int i, int j) { return i < tile.rows ? stage(matrix, i, j) : Value(0); });
  } else {
    for_strips(tile, [&](int slot, int start, auto width) {
      if (row_of(tile, slot) >= tile.rows) tile.write(slot, start, filled(width, Value(0)));
    });
  }
}

}  // namespace shoal::cuda
