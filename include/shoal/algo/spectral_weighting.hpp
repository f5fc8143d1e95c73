// Puts back the weights and scales of the rows, which spectral_fit.hpp keeps out of its SVD.
#pragma once

#include "shoal/algo/spectral_scaling.hpp"
#include "shoal/core/memory_tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// S is a Spectrum, and X its tile that has a row for each of the caller's. Operations on X's
/// columns are recorded in the middle factor M.
template <class S, class TileX>
class RowWeighting {
  using Value = typename S::Value;
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Index = IndexOf<Value>;
  using Mask = MaskOf<Value>;
  using Powers = Exponents<Real>;
  static constexpr int max_exponent = LimitsOf<Value>::max_exponent;
  /// Uneven rows weigh at most 2 to this power, and all but the most extreme at least 2 to the
  /// next.
  static constexpr int heaviest_exponent = max_exponent * 25 / 32;
  static constexpr int lightest_exponent = -max_exponent * 9 / 64;
  static constexpr Scalar no_exponent = exponent_of_nothing<Value>;

 public:
  SHOAL_FN RowWeighting(S& spectrum, TileX& x) : s_(spectrum), work_(spectrum.work), x_(x) {}

  /// The exponents that the solution and the row factors have lost.
  SHOAL_FN Real row_shift() const { return row_shift_; }
  SHOAL_FN Real factor_shift() const { return factor_shift_; }

  /// Whether the fit depends on rows that are far lighter than others.
  SHOAL_FN Mask is_stiff() const { return stiff_; }

  SHOAL_FN auto middle() const {
    using Team = typename TileX::Team;
    const int k = x_.columns();
    const int rank = x_.team.rank();
    return MemoryTile<Value, Team, 1, int, int, int, Fixed<1>>{
        x_.team,
        k,
        work_.middle + rank * (k | 1),
        (k - rank + Team::size - 1) / Team::size,
        k,
        Team::size * (k | 1),
        {}};
  }

  /// Makes X orthonormal again after its rows are weighted.
  SHOAL_FN void weigh_rows() {
    auto& team = x_.team;
    const int n = x_.columns();
    Mask uneven = find_row_weights();
    // Even weights all equal the mantissa of the largest root.
    const Real even = Real(0.5) * reciprocal(max(s_.weighing.top, Real(0.5)));
    const Real mantissa_inverse = select(s_.weighing.top < Real(1), even, Real(1));
    auto m = middle();
    const Real diagonal = select(uneven, Real(1), mantissa_inverse);
    assign(m, [&](int i, int j) { return Value(i == j ? diagonal : Real(0)); });
    team.sync();
    if (x_.rows == n) {
      const Mask square = uneven && s_.rank == Index(n);
      if (team.any(square)) move_to_middle(square);
      uneven = uneven && !square;
    }
    if (!team.any(uneven)) return;

    Real* const sizes = work_.sizes;
    stiff_ = leans_on_light_rows() && uneven;
    const Real unpivoted(power_of_two<Scalar>(heaviest_exponent));
    share(team, x_.columns(),
          [&](int j) { sizes[j] = select(stiff_ && s_.counts(j), Real(-1), unpivoted); });
    if (team.any(stiff_)) eliminate(m);
    const auto shrink = [&](int j) {
      const Real inverse = Powers::power(-Powers::of(abs(sizes[j])));
      return select(uneven, select(sizes[j] > Real(0), inverse, Real(0)), Real(1));
    };
    for_strips(x_, [&](int slot, int start, auto width) {
      const Real weight =
          select(uneven, work_.row_weights[min(row_of(x_, slot), x_.rows - 1)], Real(1));
      update(x_, slot, start, width,
             [&](Value x, int c) { return x * weight * shrink(start + c); });
    });
    scale_columns(m, shrink);

    repeat(n - 1, [&](int k) {
      find_projections(
          x_, k, [](int) { return Real(1); }, [&](int j) { return uneven && Mask(j > k); },
          work_.multiples, k + 1);
      subtract_column(x_, k, work_.multiples, k + 1);
      subtract_column(m, k, work_.multiples, k + 1);
    });
    measure_columns(x_, sizes);
    const auto to_unit = [&](int j) {
      return select(uneven, rsqrt(max(sizes[j], Real(safe_square<Value>))), Real(1));
    };
    scale_columns(x_, to_unit);
    scale_columns(m, to_unit);
    team.sync();
  }

  /// A row that the fit must meet has no residual but rounding error, which a large weight would
  /// make count. Such a row and its factor change their signs, which leaves it out of the sum.
  SHOAL_FN void mark_met_rows() {
    const Real nearly_one(1 - rank_tolerance<Scalar>(x_.columns()));
    x_.team.sync();
    for_slots(x_, 0, [&](int slot) {
      const int i = row_of(x_, slot);
      if (i >= x_.rows) return;
      const Real sign = select(leverage(slot) > nearly_one, Real(-1), Real(1));
      for_range(0, x_.columns(), [&](int j) { x_(slot, j) = x_(slot, j) * sign; });
      work_.row_factors[i] = work_.row_factors[i] * sign;
    });
  }

 private:
  /// The exponents in row_weights become the weights of B's rows, times 2^heaviest_exponent where
  /// they are uneven. A row too light for the range is made heavier, with its factor. Returns where
  /// they are uneven.
  SHOAL_FN Mask find_row_weights() {
    const auto exponent_of = [&](int i) {
      return Powers::of(work_.row_factors[i]) + work_.row_weights[i];
    };
    const auto is_live = [&](int i) { return work_.row_weights[i] > Real(no_exponent); };
    enum { top, minus_bottom };
    auto most = filled(Fixed<2>{}, Real(no_exponent));
    share(x_.team, x_.rows, [&](int i) {
      most[top] = select(is_live(i), max(most[top], exponent_of(i)), most[top]);
      most[minus_bottom] =
          select(is_live(i), max(most[minus_bottom], -exponent_of(i)), most[minus_bottom]);
    });
    x_.team.combine(most, Maximum{});
    const Mask any_live = most[top] > Real(no_exponent);
    const Mask uneven = any_live && (most[top] + most[minus_bottom] > Real(0) ||
                                     s_.weighing.bottom < s_.weighing.top);
    const Real floor = most[top] - Real(heaviest_exponent - lightest_exponent);
    const auto excess = [&](Real exponent) {
      return min(max(floor - exponent, Real(0)), Real(Powers::bias - 2));
    };
    factor_shift_ = select(uneven, excess(-most[minus_bottom]), Real(0));
    const Real level = select(uneven, Real(heaviest_exponent), Real(0)) - most[top];
    row_shift_ = select(any_live, factor_shift_ + level, Real(0));
    lightest_ = Powers::power(level - most[minus_bottom] + factor_shift_);
    share(x_.team, x_.rows, [&](int i) {
      const Real root = work_.row_factors[i];
      const Real rise = select(is_live(i), excess(exponent_of(i)), Real(0));
      work_.row_weights[i] =
          select(is_live(i), shifted(root, work_.row_weights[i] + rise + level), Real(0));
      work_.row_factors[i] = root * Powers::power(rise - factor_shift_);
    });
    x_.team.sync();
    return uneven;
  }

  /// Where X is square and of full rank, every row is met and the identity can take its place.
  SHOAL_FN void move_to_middle(Mask wanted) {
    const auto m = middle();
    for_slots(x_, 0, [&](int slot) {
      const int i = row_of(x_, slot);
      if (i >= x_.rows) return;
      const Real inverse = reciprocal(work_.row_weights[i]);
      for_range(0, x_.columns(), [&](int j) {
        m.entry(j, i) = select(wanted, conj(x_(slot, j)) * inverse, m.entry(j, i));
        x_(slot, j) = select(wanted, Value(i == j ? 1 : 0), x_(slot, j));
      });
    });
  }

  /// The squared norm of a row of X: how far the fit depends on that row.
  SHOAL_FN Real leverage(int slot) const {
    Real sum(0);
    for_range(0, x_.columns(), [&](int j) { sum = add_square(sum, x_(slot, j)); });
    return sum;
  }

  /// If not, X stays well conditioned when its rows are weighted.
  SHOAL_FN Mask leans_on_light_rows() const {
    const Real light(power_of_two<Scalar>(heaviest_exponent - 3));
    const auto on_light = column_sums<Real>(x_, 0, Fixed<1>{}, [&](auto& sum, int slot) {
      const Real weight = work_.row_weights[min(row_of(x_, slot), x_.rows - 1)];
      sum[0] = sum[0] + select(weight < light, leverage(slot), Real(0));
    });
    return on_light[0] > Real(0.5);
  }

  /// See ColumnElimination.
  template <class Middle>
  SHOAL_FN void eliminate(Middle& m) {
    auto& team = x_.team;
    const int n = x_.columns();
    ColumnElimination elimination(x_, work_.row_weights, lightest_, work_.sizes, work_.multiples);
    repeat(n, [&](int k) {
      // A column of X is B times that of Y M, and has the rounding error of that product.
      Real* const noise = s_.values;
      team.sync();
      share(team, n, [&](int j) {
        Real size(0);
        repeat(n,
               [&](int l) { size = fma(magnitude(m.entry(l, j)), abs(work_.inverses[l]), size); });
        noise[j] = size * s_.largest * Real(8 * LimitsOf<Value>::epsilon);
      });
      team.sync();
      elimination.step(k, noise, m);
    });
  }

  S& s_;
  const SpectralWork<Value>& work_;
  TileX& x_;
  Real lightest_{1};  // about the least of the row weights that are not zero
  Mask stiff_{false};
  Real row_shift_{0};
  Real factor_shift_{0};
};

}  // namespace shoal::inline SHOAL_ISA
