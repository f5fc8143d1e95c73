// The SVD by one-sided Jacobi (Hestenes, 1958): rotate pairs of columns until all are orthogonal.
// Pairs come in odd-even order: each round takes disjoint neighbours and also swaps them, so that n
// rounds bring every pair together once.
#pragma once

#include "shoal/algo/basis.hpp"
#include "shoal/algo/svd_work.hpp"

namespace shoal::inline SHOAL_ISA {

/// The size to scale the largest entry to. The tests below form fourth powers.
template <class Value>
inline constexpr int jacobi_exponent = LimitsOf<Value>::max_exponent / 9;

/// A column whose squared norm is below this has no direction that those tests can judge. It is
/// left alone, and is far below the rounding error of the largest column.
template <class Value>
inline constexpr auto jacobi_null_square =
    power_of_two<ScalarOf<Value>>(-LimitsOf<Value>::max_exponent * 5 / 16);

/// Chooses the rotations of one sweep, and judges whether another sweep is needed.
template <class Value>
class JacobiSweep {
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Mask = MaskOf<Value>;

 public:
  /// A sweep whose cosines and sines all have squares below `mild` leaves their products, which are
  /// within the tolerance. That spares the sweep that would only confirm it.
  SHOAL_FN JacobiSweep(Mask live, Scalar squared_tolerance, Scalar mild)
      : live_(live), squared_tolerance_(squared_tolerance), mild_(mild) {}

  /// The rotation that makes two columns orthogonal and swaps them, given their dot product and
  /// their squared norms, which it updates. Finished lanes get the identity.
  SHOAL_FN Rotation<Value> orthogonalize(Value dot, Real& first, Real& second) {
    constexpr Scalar noise = LimitsOf<Value>::epsilon * LimitsOf<Value>::epsilon;
    const Real dot_square = square(dot);
    const Real product = first * second;
    const Mask rotates = live_ && min(first, second) > Real(jacobi_null_square<Value>) &&
                         dot_square > Real(noise) * product;

    const Real gap = second - first;
    const Real inverse = select(rotates, rsqrt(fma(gap, gap, Real(4) * dot_square)), Real(0));
    const Real cosine_square = select(rotates, fma(Real(0.5) * abs(gap), inverse, Real(0.5)), Real(1));
    const Real secant = rsqrt(cosine_square);
    const Real sine_per_dot = select(gap < Real(0), -inverse, inverse) * secant;
    const Value sine = dot * sine_per_dot;
    const Real transfer = dot_square * sine_per_dot * secant;

    oblique_ = oblique_ || (rotates && dot_square > Real(squared_tolerance_) * product);
    rough_ = rough_ || (rotates && (dot_square > Real(mild_) * product || square(sine) > Real(mild_)));
    const Real new_first = second + transfer;
    second = first - transfer;
    first = new_first;
    return {select(live_, sine, Value(1)), select(live_, cosine_square * secant, Real(0))};
  }

  template <class Team>
  SHOAL_FN Mask needs_another(Team& team) const {
    Array<Real, 2> flags{{select(oblique_, Real(1), Real(0)), select(rough_, Real(1), Real(0))}};
    if constexpr (Team::size == 1) return oblique_ && rough_;
    team.combine(flags, Maximum{});
    return flags[0] * flags[1] > Real(0);
  }

 private:
  Mask live_;
  Scalar squared_tolerance_;
  Scalar mild_;
  Mask oblique_{false};
  Mask rough_{false};
};

/// How many pairs (First + 2 p, First + 2 p + 1) fit in the columns.
template <int First, class Tile>
SHOAL_FN auto pair_count(const Tile& tile) {
  using Columns = decltype(tile.columns());
  if constexpr (is_fixed<Columns>) {
    return Fixed<(Columns::value - First) / 2>{};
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
SHOAL_FN void jacobi_round(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                           JacobiSweep<Value>& sweep) {
  for_chunks<TileA::panel>(0, pair_count<First>(a), [&](int start, auto width) {
    const auto dots = column_sums<Value>(a, 0, width, [&](Value sum, int slot, int c) {
      const int j = First + 2 * (start + c);
      return fma(conj(a(slot, j)), a(slot, j + 1), sum);
    });
    if (a.team.rank() == 0) repeat(width, [&](int c) { work.factors[start + c] = dots[c]; });
  });
  a.team.sync();
  share(a.team, pair_count<First>(a), [&](int p) {
    RealOf<Value>* norms = work.values + First + 2 * p;
    const Rotation<Value> rotation = sweep.orthogonalize(work.factors[p], norms[0], norms[1]);
    work.row[p] = rotation.c;
    work.couplings[p] = rotation.s;
  });
  a.team.sync();
  rotate_pairs<First>(a, work);
  if (vectors) rotate_pairs<First>(v, work);
}

/// Publishes the squared norm of each column.
template <class Tile, class Real>
SHOAL_FN void measure_columns(Tile& tile, Real* squares) {
  tile.team.sync();
  for_panels(tile, 0, [&](int start, auto width) {
    const auto sums = column_sums<Real>(tile, 0, width, [&](Real sum, int slot, int c) {
      return add_square(sum, tile(slot, start + c));
    });
    if (tile.team.rank() == 0) repeat(width, [&](int c) { squares[start + c] = sums[c]; });
  });
  tile.team.sync();
}

/// Splits the orthogonal columns of A, whose squared norms are in work.values, into U and the
/// singular values.
template <class TileA, class TileV, class Value>
SHOAL_FN void split_columns(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors) {
  using Real = RealOf<Value>;
  // Rounding in c^2 + s^2 stretches a column of A and of V alike, so V's norm tells how much.
  Real* const shrink = work.couplings;
  Value* const inverse_norms = work.row;
  if (vectors) measure_columns(v, shrink);
  MaskOf<Value> deficient{false};
  share(a.team, a.columns(), [&](int j) {
    const Real squares = work.values[j];
    const Real inverse = rsqrt(max(squares, Real(LimitsOf<Value>::smallest_normal)));
    const auto null = squares <= Real(jacobi_null_square<Value>);
    deficient = deficient || null;
    inverse_norms[j] = Value(select(null, Real(0), inverse));
    shrink[j] = vectors ? fma(Real(-0.5), shrink[j], Real(1.5)) : Real(1);
    work.values[j] = root_from_inverse(squares, inverse) * shrink[j];
  });
  const bool incomplete = a.team.any(deficient);
  if (!vectors) return;
  for_entries(a, [&](Value& x, int, int j) { x = x * real(inverse_norms[j]); });
  for_entries(v, [&](Value& x, int, int j) { x = x * shrink[j]; });
  if (!incomplete) return;
  for_steps(a, [&](int k) {
    const auto null = real(inverse_norms[k]) == Real(0);
    if (a.team.any(null)) fill_null_column(a, k, null);
  });
}

/// A = U diag(work.values) V^H, with the values unsorted. With `vectors`, U replaces A and V is
/// set. Returns whether, within max_sweeps, the cosine of every pair of columns fell below
/// `tolerance`, which is raised to the rounding error of a dot product. If not, the equation still
/// holds, but U is not orthogonal.
template <class TileA, class TileV, class Value>
SHOAL_FN MaskOf<Value> svd_jacobi(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                                  int max_sweeps, ScalarOf<Value> tolerance) {
  using Scalar = ScalarOf<Value>;
  const int n = a.columns();
  constexpr Scalar epsilon = LimitsOf<Value>::epsilon;
  const Scalar squared_tolerance = max(tolerance * tolerance, Scalar(a.rows) * epsilon * epsilon);
  const Scalar mild = max(tolerance, Scalar(2) * epsilon) * (Scalar(1) / Scalar(n));

  if (vectors) set_identity(v);
  MaskOf<Value> live{n > 1};
  SHOAL_ROLLED
  for (int done = 0;; ++done) {
    measure_columns(a, work.values);
    if (done == max_sweeps || !a.team.any(live)) break;
    JacobiSweep<Value> sweep(live, squared_tolerance, mild);
    for_steps(a, [&](int round) {
      if (round % 2 == 0) {
        jacobi_round<0>(a, v, work, vectors, sweep);
      } else {
        jacobi_round<1>(a, v, work, vectors, sweep);
      }
    });
    live = sweep.needs_another(a.team);
  }
  split_columns(a, v, work, vectors);
  return !live;
}

}  // namespace shoal::inline SHOAL_ISA
