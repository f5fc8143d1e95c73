// The careful method for least squares. It scales the matrix to B, takes B's SVD and truncates it.
// Column operations then turn the singular vectors into the factors of the solution Y M X^H b: they
// make X orthonormal under the rows' weights and scales, and Y orthogonal to the null space under
// the columns' scales. M records what was done to X. Multiplying it into Y would mix columns of
// very different sizes, and spoil the residual.
#pragma once

#include "shoal/algo/spectral_weighting.hpp"

namespace shoal::inline SHOAL_ISA {

/// S is a Spectrum. X and Y are its tiles `a` and `v`, or for a wide matrix `v` and `a`.
template <class S, class TileX, class TileY>
class SpectralFit {
  using Value = typename S::Value;
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Index = IndexOf<Value>;
  using Mask = MaskOf<Value>;
  using Powers = Exponents<Real>;
  static constexpr int max_exponent = LimitsOf<Value>::max_exponent;
  static constexpr Scalar no_exponent = exponent_of_nothing<Value>;

 public:
  SHOAL_FN SpectralFit(S& spectrum, TileX& x, TileY& y)
      : s_(spectrum), work_(spectrum.work), x_(x), y_(y), rows_(spectrum, x) {}

  /// The columns of the tile `a` are scaled alike, unless the caller's cut-off forbids it.
  SHOAL_FN void scale() {
    auto& a = s_.a;
    if (form().wide) transform(a, [](Value x) { return conj(x); });
    if (form().wide && !form().weighted)
      share(x_.team, x_.rows, [&](int i) { work_.row_factors[i] = Real(1); });
    if (!scales()) return s_.apply_weights();

    equilibrate<2>(a, work_.shifts, form().stacked);
    if (form().weighted && !form().wide)
      lifted_ = scale_by_weights(a, work_, s_.weighing, form().stacked);
    measure_columns(a, work_.sizes);
    const auto own_shift = [&](int j) { return work_.shifts[j] + half_exponent(work_.sizes[j]); };
    const auto is_used = [&](int j) { return work_.sizes[j] > Real(0); };
    Real top(no_exponent);
    Real bottom(-no_exponent);
    repeat(int{a.columns()}, [&](int j) {
      top = select(is_used(j), max(top, own_shift(j)), top);
      bottom = select(is_used(j), min(bottom, own_shift(j)), bottom);
    });
    // Columns that are nearly alike get one scale, which spares the work of undoing several.
    alike_ = top - bottom <= Real(2);
    const auto shift = [&](int j) { return select(alike_, top, own_shift(j)); };
    scale_columns(a, [&](int j) { return Powers::power(work_.shifts[j] - shift(j)); });
    a.team.sync();
    share(a.team, a.columns(), [&](int j) {
      work_.shifts[j] = select(is_used(j), shift(j), Real(no_exponent));
      if (form().wide) work_.row_weights[j] = work_.shifts[j];
    });
    a.team.sync();
  }

  /// Follows the truncation.
  SHOAL_FN void form_factors() {
    if (scales() && !form().wide) avoid_null_space();
    scale_columns(x_, [&](int j) { return select(s_.counts(j), Real(1), Real(0)); });
    scale_columns(y_, [&](int j) { return work_.inverses[j]; });
    if (form().reweighs()) rows_.weigh_rows();
    if (form().has_row_factors()) rows_.mark_met_rows();
  }

  SHOAL_FN void store_factors() {
    auto& io = s_.io;
    const auto unsigned_zero = [](Value x, int, int) { return biased(x, Real(0)); };
    copy_out(io, PortTag<Port::left>{}, {x_.rows, x_.columns()}, x_, unsigned_zero);
    copy_out(io, PortTag<Port::right>{}, {y_.rows, y_.columns()}, y_,
             [&](Value y, int j, int) { return biased(unless_unused(j, y), Real(0)); });
    if (form().has_row_factors()) {
      auto m = rows_.middle();
      io.output(PortTag<Port::middle>{}, {m.rows, m.rows}, [&](auto put) {
        share(m.team, m.rows, [&](int i) {
          repeat(m.rows, [&](int j) {
            put(i, j, form().reweighs() ? biased(m.entry(i, j), Real(0)) : Value(i == j ? 1 : 0));
          });
        });
      });
      put_vector(io, PortTag<Port::row_factors>{}, {x_.rows}, x_.team,
                 [&](int i) { return work_.row_factors[i]; });
    }
    put_vector(io, PortTag<Port::exponents>{}, {y_.rows + 1}, x_.team,
               [&](int j) { return j < y_.rows ? solution_exponent(j) : residual_exponent(); });
  }

  SHOAL_FN void solve(int side) {
    const Real shift = load_side(side);
    project(0);
    store_residual(side, shift);
    Real step_shift(0);
    const bool may_refine = form().reweighs() && !form().wide && x_.team.any(lifted_);
    const Mask refined = may_refine ? refine(side, shift, step_shift) : Mask(false);
    s_.io.output(PortTag<Port::x>{}, {y_.rows, 1, 0, side}, [&](auto put) {
      for_unknowns([&](int slot, int j) {
        Value x = unknown(slot, 0, shift);
        if (may_refine) x = select(refined, x + unknown(slot, 1, step_shift), x);
        put(j, 0, biased(x, Real(0)));
      });
    });
  }

  /// Whether the factors alone may be less accurate than the weighted matrix is well conditioned.
  SHOAL_FN Mask needs_refining() const { return lifted_ && rows_.is_stiff(); }

 private:
  [[nodiscard]] SHOAL_FN SpectralForm form() const { return s_.form(); }
  [[nodiscard]] SHOAL_FN bool scales() const { return !form().has_cutoff; }

  SHOAL_FN Real row_factor(int i) const {
    return form().has_row_factors() ? work_.row_factors[i] : Real(1);
  }

  /// About log2 of the root of x >= 0.
  SHOAL_FN static Real half_exponent(Real x) {
    return -Powers::of(Powers::crude_inverse_root(max(x, Real(LimitsOf<Value>::smallest_normal))));
  }

  /// Whether the shifts belong to the entries of the solution.
  [[nodiscard]] SHOAL_FN bool shifts_solution() const { return scales() && !form().wide; }

  /// The coefficient of a zero column is exactly zero.
  SHOAL_FN Value unless_unused(int j, Value x) const {
    return shifts_solution() ? select(work_.shifts[j] == Real(no_exponent), Value(0), x) : x;
  }

  SHOAL_FN Real solution_exponent(int j) const {
    const Real common = rows_.row_shift() - s_.shift;
    return shifts_solution() ? common - work_.shifts[j] : common;
  }

  SHOAL_FN Real residual_exponent() const { return rows_.factor_shift() + s_.weighing.shift; }

  /// Makes the columns of Y = V that count orthogonal to the others, once the rows are unscaled.
  /// Rounding errors in the null vectors grow with the square of the ratio of the scales. So rows
  /// that have nothing else there are left out, and the ratio is capped.
  SHOAL_FN void avoid_null_space() {
    auto& team = y_.team;
    const int n = y_.columns();
    if (!team.any(!alike_ && s_.rank < Index(n) && s_.rank > Index(0))) return;
    const Real noise(rank_tolerance<Scalar>(n));
    Real* const metric = work_.sizes;
    Real top(no_exponent);
    for_slots(y_, 0, [&](int slot) {
      const int i = row_of(y_, slot);
      if (i >= y_.rows) return;
      Real size(0);
      for_range(0, y_.columns(), [&](int j) {
        size = select(s_.counts(j), size, max(size, magnitude(y_(slot, j))));
      });
      for_range(0, y_.columns(), [&](int j) {
        y_(slot, j) = select(size > noise || s_.counts(j) || alike_, y_(slot, j), Value(0));
      });
      top = select(size > noise, max(top, work_.shifts[i]), top);
    });
    top = combined(team, top, Maximum{});
    share(team, y_.columns(), [&](int i) {
      const Real gap = select(work_.shifts[i] == Real(no_exponent), Real(0), top - work_.shifts[i]);
      metric[i] = Powers::exact_power(max(min(Real(2) * gap, Real(Powers::shift)), Real(0)));
    });
    team.sync();
    repeat(n, [&](int k) {
      const Mask null = !s_.counts(k) && !alike_;
      if (!team.any(null)) return;
      find_projections(
          y_, k, [&](int i) { return metric[min(i, n - 1)]; },
          [&](int j) { return null && (Mask(j > k) || s_.counts(j)); }, work_.multiples, 0);
      subtract_column(y_, k, work_.multiples, 0);
    });
    team.sync();
  }

  /// Sets work.side to a column of b times the row factors, over 2 to the power that it returns.
  SHOAL_FN Real load_side(int side) {
    const auto b = s_.io.input(PortTag<Port::b>{}, {x_.rows, 1, 0, side});
    const auto last = [&](int i) { return exponent_row(i, s_.block_rows()); };
    x_.team.sync();
    share(x_.team, x_.rows, [&](int i) {
      work_.side[i] = form().stacked && i == last(i) ? Value(0) : unless_dropped(i, b(i, 0));
    });
    return weigh_side([&](int i) { return form().stacked ? real(b(last(i), 0)) : Real(0); });
  }

  SHOAL_FN Value unless_dropped(int i, Value x) const {
    return select(abs(row_factor(i)) > Real(0), x, Value(0));
  }

  /// Multiplies work.side by the row factors and by 2^lost(i), over 2 to the power that it returns.
  template <class Lost>
  SHOAL_FN Real weigh_side(Lost lost) {
    const auto factor = [&](int i) { return abs(row_factor(i)); };
    enum { top, unscaled };
    auto most = filled(Fixed<2>{}, Real(-4 * Powers::bias));
    share(x_.team, x_.rows, [&](int i) {
      for_parts(work_.side[i], [&](Real part) {
        const Real exponent = Powers::of(binade(part));
        most[top] = max(most[top], exponent + Powers::of(factor(i)) + lost(i));
        most[unscaled] = max(most[unscaled], exponent);
      });
    });
    x_.team.combine(most, Maximum{});
    s_.status = unless_invalid<Real>(most[unscaled] <= Real(Powers::bias), s_.status);
    const Real shift = most[top] - Real(fit_side_exponent<Value>);
    share(x_.team, x_.rows, [&](int i) {
      const Real exponent = Powers::of(factor(i));
      work_.side[i] = shifted(work_.side[i], exponent + lost(i) - shift) *
                      (row_factor(i) * Powers::power(-exponent));
    });
    return shift;
  }

  SHOAL_FN Value side_at(int slot) const {
    return row_of(x_, slot) < x_.rows ? work_.side[row_of(x_, slot)] : Value(0);
  }

  /// Where M X^H t is, for the solution (0) or its correction (1).
  SHOAL_FN Value* coordinates(int which) const {
    return form().reweighs() ? &rows_.middle().entry(x_.columns() + which, 0) : work_.multiples;
  }

  /// Sets the multiples to X^H t, where t is work.side, and the coordinates.
  SHOAL_STEP void project(int which) {
    Value* const c = work_.multiples;
    x_.team.sync();
    for_panels(x_, 0, [&](int start, auto width) {
      const auto dots = column_sums<Value>(x_, 0, width, [&](auto& sums, int slot) {
        const auto x = x_.read(slot, start, width);
        repeat(width, [&](int l) { sums[l] = fma(conj(x[l]), side_at(slot), sums[l]); });
      });
      if (x_.team.rank() == 0) repeat(width, [&](int l) { c[start + l] = dots[l]; });
    });
    x_.team.sync();
    if (!form().reweighs()) return;
    auto m = rows_.middle();
    for_slots(m, 0, [&](int slot) {
      coordinates(which)[row_of(m, slot)] = row_dot(m, slot, [&](int l) { return c[l]; });
    });
    x_.team.sync();
  }

  template <class Visit>
  SHOAL_FN void for_unknowns(Visit visit) const {
    for_slots(y_, 0, [&](int slot) {
      if (row_of(y_, slot) < y_.rows) visit(slot, row_of(y_, slot));
    });
  }

  SHOAL_FN Value unknown(int slot, int which, Real shift) const {
    const int j = row_of(y_, slot);
    const Value x = row_dot(y_, slot, [at = coordinates(which)](int l) { return at[l]; });
    return shifted(unless_unused(j, x), solution_exponent(j) + shift);
  }

  SHOAL_FN void store_residual(int side, Real shift) {
    constexpr int room_exponent = max_exponent / 8;  // for the sum of squares
    constexpr auto room = power_of_two<Scalar>(-room_exponent);
    const Real squares = column_sums<Real>(x_, 0, Fixed<1>{}, [&](auto& sum, int slot) {
      const Real factor = row_of(x_, slot) < x_.rows ? row_factor(row_of(x_, slot)) : Real(0);
      const Value fitted = row_dot(x_, slot, [&](int l) { return work_.multiples[l]; });
      sum[0] = add_square(
          sum[0], (side_at(slot) + -fitted) * select(factor < Real(0), Real(0), Real(room)));
    })[0];
    const Real exponent = Real(2) * (residual_exponent() + shift + Real(room_exponent));
    put_vector(s_.io, PortTag<Port::residuals>{}, {1, 1, side}, x_.team, [&](int) {
      return select(s_.rank == Index(x_.rows), Real(0), shifted(squares, exponent));
    });
  }

  /// Heavy rows may have set the scales of columns that only light rows determine, as copies of one
  /// constraint do. Solving again for b - A x makes up for that. Returns where the correction
  /// holds, which needs every row's terms to be well inside the type's range.
  SHOAL_FN Mask refine(int side, Real shift, Real& step_shift) {
    Value* const x = work_.multiples;
    const auto b = s_.io.input(PortTag<Port::b>{}, {x_.rows, 1, 0, side});
    x_.team.sync();
    share(x_.team, x_.rows, [&](int i) { work_.side[i] = b(i, 0); });
    for_unknowns([&](int slot, int j) { x[j] = unknown(slot, 0, shift); });
    x_.team.sync();
    const auto a = s_.io.input(PortTag<Port::a>{}, {x_.rows, y_.rows});
    Real faults(0);
    share(x_.team, x_.rows, [&](int i) {
      Value rest = work_.side[i];
      Real size = magnitude(rest);
      repeat(y_.rows, [&](int j) {
        rest = fma(-a(i, j), x[j], rest);
        size = fma(magnitude(a(i, j)), magnitude(x[j]), size);
      });
      size = real(unless_dropped(i, Value(size)));
      const Mask safe = size < Real(LimitsOf<Value>::largest / 2) &&
                        (size > Real(safe_square<Value>) || size == Real(0));
      work_.side[i] = select(safe, unless_dropped(i, rest), Value(0));
      faults = select(safe, faults, Real(1));
    });
    faults = combined(x_.team, faults, Maximum{});
    step_shift = weigh_side([](int) { return Real(0); });
    project(1);
    return lifted_ && faults == Real(0);
  }

  S& s_;
  const SpectralWork<Value>& work_;
  TileX& x_;
  TileY& y_;
  RowWeighting<S, TileX> rows_;
  Mask alike_{false};   // the columns of `a` share their shift
  Mask lifted_{false};  // see scale_by_weights
};

/// Runs the task fit or factors on one item, with the tiles that SpectralFit takes.
template <class S, class TileX, class TileY>
SHOAL_FN void fit_by_spectrum(S& s, TileX& x, TileY& y) {
  SpectralFit<S, TileX, TileY> fit(s, x, y);
  s.load();
  fit.scale();
  s.diagonalize();
  s.truncate();
  fit.form_factors();
  // Condensing may have lost the light rows of a stiff fit, and factors alone cannot refine.
  auto doubted = s.weighing.is_stiff() && decltype(s.weighing.valid)(s.form().stacked);
  if (s.form().task == SpectralTask::factors) {
    fit.store_factors();
    doubted = fit.needs_refining();
  } else {
    repeat(s.settings.sides, [&](int side) { fit.solve(side); });
  }
  s.io.finish(s.status, select(doubted, typename S::Index(rank_in_doubt), s.rank));
}

}  // namespace shoal::inline SHOAL_ISA
