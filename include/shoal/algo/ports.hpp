// How the algorithms for rectangular matrices reach one item's arrays. They call an `io`, which the
// back end supplies, with a port that names the array and a window on it:
//
//   input(port, window)         returns get, where get(i, j) is an entry. It is good until the next
//                               call
//   output(port, window, fill)  calls fill(put), and put(i, j, x) sets an entry. Some thread must
//                               put each
//   load(port, window, tile)    as copy_in and copy_out below, which a back end may improve on
//   store(port, window, tile)
//   finish(status, rank)        once, at the end. A status other than ok turns the outputs to NaN
//
// Every thread of the team makes each call. Indices count from the window's corner.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

enum class Port {
  a,  // transposed if need be, so that it is not wide
  b,
  x,
  q,
  r,
  seed,
  left,
  middle,
  right,
  // Vectors, which are columns.
  tau,
  // Real ones.
  weights,
  new_weights,
  residuals,
  values,
  cutoff,
  row_factors,
  exponents,
};

template <Port P>
struct PortTag {
  static constexpr bool is_vector = P >= Port::tau;
  static constexpr bool is_real = P >= Port::weights;
};

template <class Tag, class Value>
SHOAL_FN auto entry_of() {
  if constexpr (Tag::is_real) {
    return RealOf<Value>(0);
  } else {
    return Value(0);
  }
}

/// What a port holds, if the matrix is of Value.
template <class Tag, class Value>
using EntryOf = decltype(entry_of<Tag, Value>());

struct Window {
  int rows;
  int columns = 1;
  int first_row = 0;
  int first_column = 0;

  [[nodiscard]] SHOAL_FN bool holds(int i, int j) const { return i < rows && j < columns; }
};

/// The window on as many columns from `first` on as the tile holds, of `columns` in all.
template <class Tile>
SHOAL_FN Window chunk_for(const Tile& tile, int rows, int first, int columns) {
  return {rows, min(tile.columns(), columns - first), 0, first};
}

/// Fills the tile from the window, with zeros beyond it.
template <class Io, class P, class Tile>
SHOAL_FN void copy_in(Io& io, P port, const Window& window, Tile& tile) {
  using Value = typename Tile::Value;
  const auto get = io.input(port, window);
  assign(tile, [&](int i, int j) { return window.holds(i, j) ? get(i, j) : Value(0); });
}

/// Fills the window with change(x, i, j) for the entries x of the tile.
template <class Io, class P, class Tile, class Change>
SHOAL_FN void copy_out(Io& io, P port, const Window& window, Tile& tile, Change change) {
  io.output(port, window, [&](auto put) {
    for_slots_between(tile, 0, window.rows - 1, [&](int slot) {
      const int i = row_of(tile, slot);
      for_range(0, tile.columns(), [&](int j) {
        if (window.holds(i, j)) put(i, j, change(tile(slot, j), i, j));
      });
    });
  });
}

template <class Io, class P, class Tile>
SHOAL_FN void copy_out(Io& io, P port, const Window& window, Tile& tile) {
  copy_out(io, port, window, tile, [](auto x, int, int) { return x; });
}

/// Fills a window of one row or one column with entry_at(index), which any thread can find.
template <class Io, class P, class Team, class EntryAt>
SHOAL_FN void put_vector(Io& io, P port, const Window& window, Team& team, EntryAt entry_at) {
  io.output(port, window, [&](auto put) {
    share(team, window.rows * window.columns,
          [&](int k) { window.columns == 1 ? put(k, 0, entry_at(k)) : put(0, k, entry_at(k)); });
  });
}

template <class Real>
SHOAL_FN IndexOf<Real> unless_invalid(MaskOf<Real> valid, IndexOf<Real> status = 0) {
  return select(valid, status, IndexOf<Real>(static_cast<int>(Status::invalid_entries)));
}

}  // namespace shoal::inline SHOAL_ISA
