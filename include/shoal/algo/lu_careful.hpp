// Gaussian elimination that puts safety before speed, on a matrix in memory that a team shares.
#pragma once

#include "shoal/algo/matching.hpp"

namespace shoal::inline SHOAL_ISA {

/// Shares the entries (i, j) from row and column `first` on among the team.
template <class Team, class Body>
SHOAL_FN void share_entries(Team& team, int first, int rows, int columns, Body body) {
  constexpr int across = Team::size < 32 ? Team::size : 32;
  SHOAL_ROLLED
  for (int i = first + team.rank() / across; i < rows; i += Team::size / across) {
    SHOAL_ROLLED
    for (int j = first + team.rank() % across; j < columns; j += across) body(i, j);
  }
}

enum class Pivoting {
  none,     // for a Hermitian matrix, whose pivots must be positive
  partial,  // LAPACK's
  complete,
};

/// The row and column of step k's pivot. Complete pivoting keeps to the diagonal while that has
/// half the largest magnitude: leaving it could make the last pivot of a regular band matrix tiny.
template <class Team, class Value>
SHOAL_FN Array<int, 2> choose_pivot(Team& team, Strided<Value> a, int n, int k, Pivoting pivoting) {
  if (pivoting == Pivoting::none) return {{k, k}};
  RealOf<Value> best = -1;
  int row = k;
  int column = k;
  const auto consider = [&](int i, int j) {
    if (!(magnitude(a(i, j)) > best)) return;
    best = magnitude(a(i, j));
    row = i;
    column = j;
  };
  if (pivoting == Pivoting::complete) {
    share_entries(team, k, n, n, consider);
  } else {
    share(team, n - k, [&](int i) { consider(k + i, k); });
  }
  const auto largest = combined(team, best, Maximum{});
  if (pivoting == Pivoting::complete && 2 * magnitude(a(k, k)) >= largest) return {{k, k}};
  const int first_row = combined(team, best == largest ? row : n, Minimum{});
  return {{first_row, combined(team, best == largest && row == first_row ? column : n, Minimum{})}};
}

/// P A Q = L U in place. swapped(k, row, column) is called by one thread at each step. Returns
/// false, at once, if a pivot is zero or (without pivoting) not positive.
template <class Team, class Value, class Swapped>
SHOAL_FN bool eliminate(Team& team, Strided<Value> a, int n, Pivoting pivoting, Swapped swapped) {
  SHOAL_ROLLED
  for (int k = 0; k < n; ++k) {
    const Array<int, 2> at = choose_pivot(team, a, n, k, pivoting);
    Value pivot = a(at[0], at[1]);
    if (pivoting == Pivoting::none) pivot = Value(real(pivot) > 0 ? real(pivot) : 0);
    if (magnitude(pivot) == 0) return false;
    team.sync();
    if (team.rank() == 0) swapped(k, at[0], at[1]);
    if (at[0] != k) share(team, n, [&](int j) { swap_values(a(k, j), a(at[0], j)); });
    team.sync();
    const Extended<Value> divisor = extended(pivot);
    share(team, n, [&](int i) {
      if (at[1] != k) swap_values(a(i, k), a(i, at[1]));
      if (i == k) a(k, k) = pivot;
      if (i <= k) return;
      if (pivoting == Pivoting::none) a(k, i) = conj(a(i, k));
      a(i, k) = rounded(extended(a(i, k)) / divisor);
    });
    team.sync();
    share_entries(team, k + 1, n, n,
                  [&](int i, int j) { a(i, j) = fma(-a(i, k), a(k, j), a(i, j)); });
    team.sync();
  }
  return true;
}

}  // namespace shoal::inline SHOAL_ISA
