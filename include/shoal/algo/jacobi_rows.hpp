// Jacobi sweeps on tiles, which hold a matrix by rows.
#pragma once

#include "shoal/algo/jacobi_limits.hpp"
#include "shoal/algo/svd_work.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// How many pairs (First + 2 p, First + 2 p + 1) fit in the columns.
template <int First, class Tile>
SHOAL_FN auto pair_count(const Tile& tile) {
  using Columns = decltype(tile.columns());
  if constexpr (is_fixed<Columns>) {
    return Fixed<(Columns::value - First) / 2>{};
  } else if constexpr (Known<Columns>) {
    return Rolled<(Columns::value - First) / 2>{};
  } else {
    return (tile.columns() - First) / 2;
  }
}

template <int First, class Tile, class Value>
SHOAL_FN void rotate_pairs(Tile& tile, const SvdWork<Value>& work) {
  repeat(pair_count<First>(tile), [&](int p) {
    const Rotation<Value> rotation{work.row[p], work.couplings[p]};
    const int j = First + 2 * p;
    for_slots(tile, 0, [&](int slot) { rotation(tile(slot, j), tile(slot, j + 1)); });
  });
}

template <int First, class TileA, class TileV, class Value>
SHOAL_STEP void jacobi_round(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                             MaskOf<Value> live) {
  for_chunks<TileA::panel>(0, pair_count<First>(a), [&](int start, auto width) {
    const auto dots = column_sums<Value>(a, 0, width, [&](auto& sums, int slot) {
      repeat(width, [&](int c) {
        const int j = First + 2 * (start + c);
        sums[c] = fma(conj(a(slot, j)), a(slot, j + 1), sums[c]);
      });
    });
    if (a.team.rank() == 0) repeat(width, [&](int c) { work.factors[start + c] = dots[c]; });
  });
  a.team.sync();
  share(a.team, pair_count<First>(a), [&](int p) {
    RealOf<Value>* norms = work.values + First + 2 * p;
    const auto turns = is_worth_turning(square(work.factors[p]), norms[0] * norms[1]);
    const Rotation<Value> rotation =
        diagonalize_and_swap(work.factors[p], turns, norms[0], norms[1]).or_identity(live);
    work.row[p] = rotation.c;
    work.couplings[p] = rotation.s;
  });
  a.team.sync();
  rotate_pairs<First>(a, work);
  if (vectors) rotate_pairs<First>(v, work);
}

/// Which of the `live` lanes have two columns, with the given squared norms, whose squared cosine
/// is above the tolerance.
template <class Tile, class Real>
SHOAL_FN MaskOf<Real> has_oblique_pair(Tile& a, const Real* squares, Real squared_tolerance,
                                       MaskOf<Real> live) {
  const Real null(jacobi_null_square<Real>);
  MaskOf<Real> found{false};
  for_steps(a, [&](int k) {
    // Early sweeps stop at once.
    if (Tile::unrolling == Unrolling::none && !a.team.any(live && !found)) return;
    const auto column = a.column(k);
    const Real limit = squared_tolerance * squares[k];
    for_panels(a, k + 1, [&](int start, auto width) {
      const auto dots = panel_dots(a, column, 0, start, width);
      repeat(width, [&](int c) {
        const Real other = squares[start + c];
        const auto oblique = square(dots[c]) > limit * other && min(squares[k], other) > null;
        found = found || (MaskOf<Real>(start + c > k) && oblique);
      });
    });
  });
  return live && found;
}

/// Rounding in c^2 + s^2 stretches a column of A and of V alike, so V's norm tells by how much to
/// shrink that column and its singular value.
template <class Tile, class Value>
SHOAL_FN void undo_stretch(Tile& v, const SvdWork<Value>& work) {
  using Real = RealOf<Value>;
  measure_columns(v, work.couplings);
  const auto shrink = [&](int j) { return fma(Real(-0.5), work.couplings[j], Real(1.5)); };
  scale_columns(v, shrink);
  share(v.team, v.columns(), [&](int j) { work.values[j] = work.values[j] * shrink(j); });
}

/// The iteration of svd_jacobi. It leaves the squared norms of A's columns in work.values.
template <class TileA, class TileV, class Value>
SHOAL_FN MaskOf<Value> jacobi_by_rows(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                                      const JacobiLimits<ScalarOf<Value>>& limits) {
  // A thread that has a matrix to itself sweeps only while that matrix is live.
  const MaskOf<Value> alone(TileA::Team::size == 1 && lanes_of<RealOf<Value>> == 1);

  if (vectors) set_identity(v);
  MaskOf<Value> live{true};
  SHOAL_ROLLED
  for (int sweeps = 0;; ++sweeps) {
    measure_columns(a, work.values);
    if (sweeps > 0)
      live =
          has_oblique_pair(a, work.values, RealOf<Value>(limits.squared_tolerance(sweeps)), live);
    if (!a.team.any(live) || sweeps == limits.max_sweeps) break;
    for_steps(a, [&](int round) {
      if ((sweeps * a.columns() + round) % 2 == 0) {
        jacobi_round<0>(a, v, work, vectors, live || alone);
      } else {
        jacobi_round<1>(a, v, work, vectors, live || alone);
      }
    });
  }
  return !live;
}

}  // namespace shoal::inline SHOAL_ISA
