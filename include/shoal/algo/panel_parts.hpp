// A second way for a team to share a wide tile in memory: eight lanes take a panel, and deal out
// its rows. All panels then go at once, and a sum down a column stays among those lanes.
#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

inline constexpr int lanes_of_panel = 8;

/// Whether the tile has enough panels to keep its team busy.
template <class Tile>
concept SharedByPanels = Tile::aligned && Tile::Team::size >= 4 * lanes_of_panel &&
                         2 * known_value<decltype(Tile::column_count)> >= Tile::Team::size;

/// One lane's part in the panel at `start`, which may be past the last column.
template <SharedByPanels Tile>
struct PanelPart {
  using Value = typename Tile::Value;
  static constexpr Fixed<Tile::panel> width{};

  const Tile& tile;
  int start;

  SHOAL_FN bool exists() const { return start < tile.columns(); }

  /// Calls body(i, entries, weight_of(i)) for this lane's rows in [first, last).
  template <class Weight, class Body>
  SHOAL_FN void for_rows(int first, int last, Weight weight_of, Body body) const {
    constexpr Fixed<(sizeof(Value) < 16 ? 4 : 2)> together;  // loaded before any is stored
    if (!exists()) return;
    SHOAL_ROLLED
    for (int i = first + tile.team.rank() % lanes_of_panel; i < last;
         i += together * lanes_of_panel) {
      const auto for_group = [&](auto visit) {
        repeat(together, [&](int g) {
          if (i + g * lanes_of_panel < last) visit(g, i + g * lanes_of_panel);
        });
      };
      auto entries = filled(together, filled(width, Value(0)));
      auto weights = filled(together, Value(0));
      for_group([&](int g, int row) {
        entries[g] = tile.read_row(row, start, width);
        weights[g] = weight_of(row);
      });
      for_group([&](int g, int row) { body(row, entries[g], weights[g]); });
    }
  }
};

/// Calls body(part) on the panels from that of column `from` on. Whole groups of lanes make the
/// same number of calls.
template <SharedByPanels Tile, class Body>
SHOAL_FN void for_panel_parts(const Tile& tile, int from, Body body) {
  using Team = typename Tile::Team;
  const int lane = tile.team.rank() % Team::lanes;
  const int before = (tile.team.rank() - lane) / lanes_of_panel;
  SHOAL_ROLLED
  for (int panel = from / Tile::panel + before; panel * Tile::panel < tile.columns();
       panel += Team::size / lanes_of_panel) {
    body(PanelPart<Tile>{tile, (panel + lane / lanes_of_panel) * Tile::panel});
  }
}

}  // namespace shoal::inline SHOAL_ISA
