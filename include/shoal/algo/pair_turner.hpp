// What Jacobi by pairs works out for each pair of columns. Rotations leave out their cosine
// (Gentleman's fast Givens), which halves their cost, so each column has a weight.
#pragma once

#include "shoal/algo/jacobi_limits.hpp"
#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

/// The multiple of each column of a pair that is added to the other.
template <class Value>
struct alignas(sizeof(Value) < 8 ? 8 : 16) Turn {
  Value into_p;
  Value into_q;
};

/// A column stands for sqrt(weight) times its entries, and that has this squared norm.
template <class Real>
struct alignas(2 * sizeof(Real)) ColumnSize {
  Real square;
  Real weight;
};

/// Follows the sizes of the columns p and q at one place in the order of pairs.
template <class Value>
class PairTurner {
  using Real = RealOf<Value>;

 public:
  ColumnSize<Real> p{0, 1};
  ColumnSize<Real> q{0, 1};

  SHOAL_FN void start_sweep() {
    cosine_log_ = -rough_log(Real(1));
    turn_log_ = 0;
  }

  /// The turn that makes p and q orthogonal, unless they `rest`. Updates their sizes.
  SHOAL_FN Turn<Value> find_turn(Value stored_dot, bool rest) {
    const Value p_share = stored_dot * p.weight;
    const Value q_share = conj(stored_dot) * q.weight;
    const Real dot_square = real(p_share * q_share);
    const Real product = p.square * q.square;
    const bool turns = !rest && is_worth_turning(dot_square, product);

    // Any tangent gives an orthogonal map, so an estimate only leaves a little for the next sweep.
    const Real half_gap = Real(0.5) * (q.square - p.square);
    const Real squares = fma(half_gap, half_gap, dot_square);
    const Real inverse_root = rough_rsqrt(squares);
    Real inverse = rough_reciprocal(fma(squares, inverse_root, abs(half_gap)));
    if constexpr (sizeof(Real) == 8) {  // a Newton step on dot^2 x^2 + |gap| x = 1
      const Real excess =
          fma(inverse, fma(dot_square, inverse, abs(q.square - p.square)), Real(-1));
      inverse = fma(excess, Real(-0.5) * inverse_root, inverse);
    }
    const Real tangent_per_dot =
        select(turns, select(half_gap < Real(0), -inverse, inverse), Real(0));
    const Real transfer = dot_square * tangent_per_dot;
    const Real tangent_square = transfer * tangent_per_dot;
    const Real shrink = reciprocal(Real(1) + tangent_square);

    turn_log_ = max(turn_log_, rough_log(tangent_square));
    // A null column may still grow, or turn one that is not null, unless it is far smaller yet.
    constexpr Real inert = jacobi_null_square<Real> * Limits<Real>::epsilon * Limits<Real>::epsilon;
    if (turns && min(rough_log(p.square), rough_log(q.square)) > rough_log(inert)) {
      cosine_log_ = max(cosine_log_, rough_log(dot_square) - rough_log(product));
    }
    p.square = p.square - transfer;
    q.square = q.square + transfer;
    p.weight = p.weight * shrink;
    q.weight = q.weight * shrink;
    return {-(q_share * tangent_per_dot), p_share * tangent_per_dot};
  }

  /// After a sweep, the square of a cosine that no two columns exceed, but for rounding.
  template <class Team>
  SHOAL_FN Real cosine_bound(Team& team, int columns) const {
    Array<int, 2> worst{{min(cosine_log_, 0) + rough_log(Real(1)), turn_log_}};
    team.combine(worst, Maximum{});
    const Real cosine_square = rough_exp<Real>(worst[0]) * Real(1.25);  // for the logarithms' error
    // A cosine that was cleared comes back as products of a turn and another cosine, and the error
    // of the tangent leaves a part of it.
    const Real turn_square = max(rough_exp<Real>(worst[1]), cosine_square);
    constexpr Real leftover = power_of_two<Real>(sizeof(Real) == 4 ? -18 : -36);
    return cosine_square *
           min(Real(1), fma(turn_square, Real(columns * columns), leftover * leftover));
  }

 private:
  int cosine_log_ = 0;  // of the largest squared cosine of this sweep, less the log of 1
  int turn_log_ = 0;    // of the largest squared tangent
};

}  // namespace shoal::inline SHOAL_ISA
