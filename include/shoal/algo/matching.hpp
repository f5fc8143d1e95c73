// The scaling that no choice of units for rows and columns can mislead (Olschowka and Neumaier, "A
// new pivoting strategy for Gaussian elimination", 1996): one that brings the largest term of the
// determinant to ones, with no entry above them.
#pragma once

#include "shoal/core/extended.hpp"
#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

/// Vectors of n ints, in memory that the team shares.
struct Matching {
  int* row_exponents;
  int* column_exponents;
  int* rows;  // the row that is matched with each column
  int* distances;
  int* previous;
  int* visited;
};

/// The least key(j) over [0, count) for the whole team, and the first j that has it.
template <class Team, class Key>
SHOAL_FN Array<int, 2> first_least(Team& team, int count, Key key) {
  constexpr int none = 0x7fffffff;
  int least = none;
  int where = none;
  share(team, count, [&](int j) {
    const int own = key(j);
    if (own < least) where = j;
    least = min(own, least);
  });
  const int overall = combined(team, least, Minimum{});
  return {{overall, combined(team, least == overall ? where : none, Minimum{})}};
}

/// Matches rows with columns by the Hungarian method, so that exponent(i, j) is at most
/// row_exponents[i] + column_exponents[j], with equality where they are matched. Of the scalings
/// that do so, it stays near the one that scales rows first. Returns false if every term of the
/// determinant has a zero. It takes n^2 steps on most matrices, and n^3 at worst.
template <class Team, class Exponent>
SHOAL_FN bool match(Team& team, int n, Exponent exponent, const Matching& m) {
  constexpr int unreachable = 1 << 29;
  share(team, n, [&](int i) {
    int largest = exponent_of_zero;
    repeat(n, [&](int j) { largest = max(largest, exponent(i, j)); });
    m.row_exponents[i] = largest;
    m.rows[i] = -1;
  });
  team.sync();
  share(team, n, [&](int j) {
    int largest = exponent_of_zero;
    repeat(n, [&](int i) { largest = max(largest, exponent(i, j) - m.row_exponents[i]); });
    m.column_exponents[j] = largest;
  });

  SHOAL_ROLLED
  for (int start = 0; start < n; ++start) {
    // Dijkstra's search for a free column, where an entry's length is how far it is below 1.
    int column = -1;
    int distance = 0;
    SHOAL_ROLLED
    for (int i = start; i >= 0; i = m.rows[column]) {
      const auto [key, nearest] =
          first_least(team, n, [&](int j) {
            if (column < 0) m.distances[j] = unreachable;
            if (column < 0 || column == j) m.visited[j] = column == j ? 1 : 0;
            if (m.visited[j] != 0) return 2 * unreachable;
            const int entry = exponent(i, j);
            const int length = distance + m.row_exponents[i] + m.column_exponents[j] - entry;
            if (entry != exponent_of_zero && length < m.distances[j]) {
              m.distances[j] = length;
              m.previous[j] = column;
            }
            return 2 * m.distances[j] + (m.rows[j] < 0 ? 0 : 1);
          }).items;
      distance = key / 2;
      column = nearest;
      if (distance == unreachable) return false;
    }
    team.sync();
    share(team, n, [&](int j) {
      if (m.visited[j] == 0) return;
      m.column_exponents[j] += distance - m.distances[j];
      m.row_exponents[m.rows[j]] -= distance - m.distances[j];
    });
    team.sync();
    if (team.rank() == 0) {
      m.row_exponents[start] -= distance;
      SHOAL_ROLLED
      for (int j = column; j >= 0; j = m.previous[j])
        m.rows[j] = m.previous[j] < 0 ? start : m.rows[m.previous[j]];
    }
    team.sync();
  }
  return true;
}

}  // namespace shoal::inline SHOAL_ISA
