#pragma once

#include "shoal/algo/rotation.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

enum class SvdMethod : int {
  bidiagonal,
  jacobi_by_rows,
  jacobi_by_pairs,
  // For Hermitian matrices.
  tridiagonal,
  two_sided_jacobi,
  /// The back end calls LAPACK or cuSOLVER in place of `decompose`.
  library,
};

/// Where the parts of the memory in which a team pools its turns begin, in values. The turns come
/// first.
struct PairPool {
  int sizes;
  int dots;
  int end;
};

/// How Jacobi by pairs deals a matrix to the threads of a team.
struct Pairing {
  int max_rows = 0;
  int pairs_each = 1;    // the pairs of columns that a thread has a part of
  bool replays = false;  // V waits in memory, and then repeats A's rotations in A's registers
  /// A sweep is cut into legs, so that no more than this many pairs of rounds wait to be repeated,
  /// and no column's scale strays further than they can take it.
  int longest_leg = 32;

  /// The neighbouring threads that have a part of every column between them.
  [[nodiscard]] SHOAL_FN constexpr int ring(int columns) const {
    return (columns + 2 * pairs_each - 1) / (2 * pairs_each);
  }

  /// Into how many parts the rows are split.
  [[nodiscard]] SHOAL_FN constexpr int parts(int columns, int team_size, int lanes) const {
    return lanes / ring(columns) * (team_size / lanes);
  }

  [[nodiscard]] SHOAL_FN constexpr bool pools(int team_size, int lanes) const {
    return pairs_each > 1 || team_size > lanes || replays;
  }

  [[nodiscard]] SHOAL_FN constexpr PairPool pool(int columns, int team_size) const {
    const int pair_values = 2 * pairs_each * ring(columns);
    const int sizes = pair_values * (replays ? 2 * longest_leg : 1);
    const int dots = sizes + pair_values;
    return {sizes, dots, dots + pairs_each * (team_size + ring(columns))};
  }
};

/// Vectors hold whole panels, which also keeps them aligned for wide loads.
SHOAL_FN constexpr int svd_work_reals(int n) { return 6 * whole_panels(n) + 4; }

template <class Real>
struct RotationList {
  Real* pairs;
  SHOAL_FN Rotation<Real> operator[](int j) const { return {pairs[2 * j], pairs[2 * j + 1]}; }
  SHOAL_FN void set(int j, Rotation<Real> rotation) const {
    pairs[2 * j] = rotation.c;
    pairs[2 * j + 1] = rotation.s;
  }
};

/// The vectors that a team shares during the SVD, or the eigendecomposition, of a matrix with n
/// columns.
template <class Value>
struct SvdWork {
  using Real = RealOf<Value>;

  int n;
  int team_stride;           // the reals from one team's storage to the next one's
  Real* values;              // the diagonal, and in the end the singular values
  Real* couplings;           // the superdiagonal, or Jacobi's sines
  Value* row;                // a reflector's vector, Jacobi's cosines, or a factor for each column
  Value* factors;            // the reflectors' factors, or Jacobi's dot products
  RotationList<Real> left;   // the rotations of one QR sweep, for U and for V, in the memory of
  RotationList<Real> right;  // `row` and `factors`
  Span* span;                // the columns that they touch
  Value* pool = nullptr;     // for Jacobi by pairs: see PairPool
  Value* parked = nullptr;   // and if it replays, V, perhaps in A's memory

  /// Lays the vectors out in `storage`, which holds svd_work_reals(columns) values.
  SHOAL_FN SvdWork(Real* storage, int columns, int stride = 0)
      : n(columns),
        team_stride(stride),
        values(storage),
        couplings(values + whole_panels(n)),
        row(reinterpret_cast<Value*>(couplings + whole_panels(n))),
        factors(row + whole_panels(n)),
        left{values + 2 * whole_panels(n)},
        right{values + 4 * whole_panels(n)},
        span(reinterpret_cast<Span*>(values + 6 * whole_panels(n))) {}

  SHOAL_FN void record(int j, Rotation<Real> for_u) const { left.set(j, for_u); }
  SHOAL_FN void record(int j, Rotation<Real> for_u, Rotation<Real> for_v) const {
    left.set(j, for_u);
    right.set(j, for_v);
  }

  /// The vectors of the team that is `distance` teams further on.
  SHOAL_FN SvdWork of_team(int distance) const {
    return {values + distance * team_stride, n, team_stride};
  }
};

}  // namespace shoal::inline SHOAL_ISA
