// Jacobi sweeps for a team that holds the matrix by pairs of columns. In odd-even order a round
// then moves one column of each pair to a neighbour, and needs no reduction unless the rows are
// split too. Rotations leave out their cosine (Gentleman's fast Givens), which halves their cost.
#pragma once

#include "shoal/algo/jacobi_limits.hpp"
#include "shoal/algo/svd_work.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// One thread's part of two columns of A, and of V below them. A has at most MaxRows rows.
template <class Value, class Team, int MaxRows, int Columns>
class ColumnPair {
  using Real = RealOf<Value>;
  static constexpr int pairs = (Columns + 1) / 2;  // an odd count is made up with a zero column
  static constexpr int near_parts = Team::lanes / pairs;
  static constexpr int parts = pair_parts(Columns, Team::size, Team::lanes);
  static constexpr int a_slots = (MaxRows + parts - 1) / parts;
  static constexpr int v_slots = (Columns + parts - 1) / parts;

 public:
  template <class Tile>
  SHOAL_FN ColumnPair(const Tile& a, bool vectors)
      : team_(a.team),
        vectors_(vectors),
        lane_(team_.rank() % Team::lanes),
        pair_(lane_ % pairs),
        part_(lane_ / pairs + team_.rank() / Team::lanes * near_parts) {
    for_both([&](Column& x, int side) {
      const int j = 2 * pair_ + side;
      const bool exists = is_holder() && j < Columns;
      repeat(Fixed<a_slots>{},
             [&](int s) { x.a[s] = exists && row(s) < a.rows ? a.entry(row(s), j) : Value(0); });
      repeat(Fixed<v_slots>{},
             [&](int s) { x.v[s] = exists && row(s) == j ? Value(1) : Value(0); });
    });
  }

  /// Brings every two columns together once, which reverses their order. Returns the square of a
  /// cosine that no two columns exceed afterwards, but for rounding.
  SHOAL_FN Real sweep() {
    for_both([&](Column& x, int) { x.square = real(dot(x.a, x.a)) * x.weight; });
    cosine_log_ = -rough_log(Real(1));
    turn_log_ = 0;
    const int first = lane_ - pair_;
    const bool last = pair_ == pairs - 1;
    const int next = is_holder() ? (last ? first : lane_ + 1) : lane_;
    const int previous = is_holder() ? (pair_ == 0 ? first + pairs - 1 : lane_ - 1) : lane_;
    SHOAL_ROLLED
    for (int i = 0; i < pairs; ++i) {
      round(false, next);
      round(last, previous);  // the last thread now holds the two ends, which are no neighbours
    }
    reversed_ = !reversed_;

    Array<int, 2> worst{{min(cosine_log_, 0) + rough_log(Real(1)), turn_log_}};
    team_.combine(worst, Maximum{});
    const Real cosine_square = rough_exp<Real>(worst[0]) * Real(1.25);  // for the logarithms' error
    // A cosine that was cleared comes back as products of a turn and another cosine, and the error
    // of the tangent leaves a part of it.
    const Real turn_square = max(rough_exp<Real>(worst[1]), cosine_square);
    constexpr Real leftover = power_of_two<Real>(sizeof(Real) == 4 ? -18 : -36);
    return cosine_square *
           min(Real(1), fma(turn_square, Real(Columns * Columns), leftover * leftover));
  }

  /// A sweep can halve a weight once for each column, so they must be settled this often.
  static constexpr int safe_sweeps = LimitsOf<Value>::max_exponent / 2 / (2 * pairs);

  /// If `wanted`, multiplies the weights in, and measures the norms afresh.
  SHOAL_FN void settle(bool wanted) {
    const auto factor = [&](Column& x) {
      // V's norm is what the weight stands for, without the rounding that it has gathered.
      const Real root = vectors_ ? rsqrt(real(dot(x.v, x.v)) + Real(safe_square<Real>))
                                 : x.weight * rsqrt(x.weight);
      x.weight = select(wanted, Real(1), x.weight);
      return select(wanted, root, Real(1));
    };
    const Real p_factor = factor(p_);
    const Real q_factor = factor(q_);
    for_rows([&](Value& x, Value& y) {
      x = x * p_factor;
      y = y * q_factor;
    });
    for_both([&](Column& x, int) { x.square = real(dot(x.a, x.a)); });
  }

  /// Writes the settled columns back in their first order, and their squared norms to `squares`.
  template <class TileA, class TileV>
  SHOAL_FN void store(const TileA& a, const TileV& v, Real* squares) {
    for_both([&](Column& x, int side) {
      const int j = reversed_ ? 2 * (pairs - pair_) - 1 - side : 2 * pair_ + side;
      if (!is_holder() || j >= Columns) return;
      repeat(Fixed<a_slots>{}, [&](int s) {
        if (row(s) < a.rows) a.entry(row(s), j) = x.a[s];
      });
      repeat(Fixed<v_slots>{}, [&](int s) {
        if (vectors_ && row(s) < Columns) v.entry(row(s), j) = x.v[s];
      });
      if (part_ == 0) squares[j] = x.square;
    });
  }

 private:
  /// It stands for the column that is sqrt(weight) times its entries.
  struct Column {
    Array<Value, a_slots> a;
    Array<Value, v_slots> v;
    Real weight = 1;
    Real square = 0;  // the squared norm of that column of A
  };

  SHOAL_FN bool is_holder() const { return Team::lanes % pairs == 0 || lane_ < near_parts * pairs; }
  SHOAL_FN int row(int slot) const { return slot * parts + part_; }

  template <class Body>
  SHOAL_FN void for_both(Body body) {
    body(p_, 0);
    body(q_, 1);
  }

  /// Calls body on each entry of p and the entry of q beside it.
  template <class Body>
  SHOAL_FN void for_rows(Body body) {
    repeat(Fixed<a_slots>{}, [&](int s) { body(p_.a[s], q_.a[s]); });
    if (vectors_) repeat(Fixed<v_slots>{}, [&](int s) { body(p_.v[s], q_.v[s]); });
  }

  /// x^H y, over all the parts.
  template <int N>
  SHOAL_FN Value dot(const Array<Value, N>& x, const Array<Value, N>& y) {
    constexpr int chains = N >= 16 ? 4 : 2;
    auto sums = filled(Fixed<chains>{}, Value(0));
    repeat(Fixed<N>{}, [&](int s) { sums[s % chains] = fma(conj(x[s]), y[s], sums[s % chains]); });
    Value sum = sums[0] + sums[1];
    if constexpr (chains == 4) sum = sum + (sums[2] + sums[3]);
    if constexpr (Team::lanes % pairs == 0) {
      SHOAL_UNROLL
      for (int d = pairs; d < Team::lanes; d *= 2) sum = sum + team_.from_lane(sum, lane_ ^ d);
    } else if constexpr (near_parts > 1) {
      const auto all = generate(Fixed<near_parts>{},
                                [&](int k) { return team_.from_lane(sum, pair_ + k * pairs); });
      sum = all[0];
      repeat(Fixed<near_parts - 1>{}, [&](int k) { sum = sum + all[k + 1]; });
    }
    return team_.sum_across_lanes(sum);
  }

  /// Makes p and q orthogonal and swaps them, unless they `rest`. Then takes p from lane `source`.
  SHOAL_FN void round(bool rest, int source) {
    const Value stored_dot = dot(p_.a, q_.a);
    const Value p_share = stored_dot * p_.weight;
    const Value q_share = conj(stored_dot) * q_.weight;
    const Real dot_square = real(p_share * q_share);
    const Real product = p_.square * q_.square;
    const bool turns = !rest && is_holder() && is_worth_turning(dot_square, product);

    // Any tangent gives an orthogonal map, so an estimate only leaves a little for the next sweep.
    const Real half_gap = Real(0.5) * (q_.square - p_.square);
    const Real squares = fma(half_gap, half_gap, dot_square);
    const Real inverse_root = rough_rsqrt(squares);
    Real inverse = rough_reciprocal(fma(squares, inverse_root, abs(half_gap)));
    if constexpr (sizeof(Real) == 8) {  // a Newton step on dot^2 x^2 + |gap| x = 1
      const Real excess =
          fma(inverse, fma(dot_square, inverse, abs(q_.square - p_.square)), Real(-1));
      inverse = fma(excess, Real(-0.5) * inverse_root, inverse);
    }
    const Real tangent_per_dot =
        select(turns, select(half_gap < Real(0), -inverse, inverse), Real(0));
    const Value into_q = p_share * tangent_per_dot;
    const Value into_p = -(q_share * tangent_per_dot);
    const Real transfer = dot_square * tangent_per_dot;
    const Real tangent_square = transfer * tangent_per_dot;
    const Real shrink = reciprocal(Real(1) + tangent_square);

    turn_log_ = max(turn_log_, rough_log(tangent_square));
    // A null column may still grow, or turn one that is not null, unless it is far smaller yet.
    constexpr Real inert = jacobi_null_square<Real> * Limits<Real>::epsilon * Limits<Real>::epsilon;
    if (turns && min(rough_log(p_.square), rough_log(q_.square)) > rough_log(inert)) {
      cosine_log_ = max(cosine_log_, rough_log(dot_square) - rough_log(product));
    }

    // Resting is done with coefficients, and with a select only where that is free: GPUs have no
    // conditional fma for doubles.
    const Real crossing = select(rest, Real(0), Real(1));
    const Value p_into_sent = select(rest, Value(1), into_q);
    const Value q_into_kept = select(rest, Value(1), into_p);
    for_rows([&](Value& x, Value& y) {
      const Value sent = fma(x, p_into_sent, y * crossing);
      y = sizeof(Real) == 4 ? select(rest, y, fma(y, into_p, x))
                            : fma(y, q_into_kept, x * crossing);
      x = team_.from_lane(sent, source);
    });
    const auto pass_on = [&](Real& p, Real& q, Real new_p, Real new_q) {
      p = team_.from_lane(select(rest, new_p, new_q), source);
      q = select(rest, new_q, new_p);
    };
    pass_on(p_.square, q_.square, p_.square - transfer, q_.square + transfer);
    pass_on(p_.weight, q_.weight, p_.weight * shrink, q_.weight * shrink);
  }

  Team& team_;
  bool vectors_;
  int lane_;
  int pair_;
  int part_;
  bool reversed_ = false;
  Column p_;
  Column q_;
  int cosine_log_ = 0;  // of the largest squared cosine of this sweep, less the log of 1
  int turn_log_ = 0;    // of the largest squared tangent
};

/// The iteration of svd_jacobi, for tiles in memory whose columns are known. Each lane is one
/// matrix.
template <int MaxRows, class TileA, class TileV, class Value>
SHOAL_FN bool jacobi_by_pairs(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                              const JacobiLimits<RealOf<Value>>& limits) {
  constexpr int n = decltype(a.columns())::value;
  if (vectors) set_identity(v);  // for the slots that hold no row
  a.team.sync();
  ColumnPair<Value, typename TileA::Team, MaxRows, n> pair(a, vectors);
  bool live = true;
  bool converged = false;
  SHOAL_ROLLED
  for (int sweeps = 1; a.team.any(live); ++sweeps) {
    const bool orthogonal = pair.sweep() <= limits.squared_tolerance(sweeps);
    const bool finishes = live && (orthogonal || sweeps == limits.max_sweeps);
    const bool settles = finishes || sweeps % min(pair.safe_sweeps, 4) == 0;
    if (a.team.any(settles)) pair.settle(settles);
    if (finishes) {  // the team then sweeps on with the rest of its warp, to no effect
      pair.store(a, v, work.values);
      converged = orthogonal;
      live = false;
    }
  }
  return converged;
}

}  // namespace shoal::inline SHOAL_ISA
