// The exact answer to a least-squares problem, and how far rounding errors may move it.
#pragma once

#include "shoal/algo/tasks.hpp"
#include "support/precise.hpp"

namespace shoal::support {

/// The error bound, in eps. It stops growing with the longer side, since long sums are blocked.
constexpr double blocked_error_bound(int m, int n) {
  return error_bound(std::min(m, n), std::min(std::max(m, n), 128 + std::min(m, n)));
}

/// What the reference needs to know of a call. Sizes are those before rows are masked.
struct FitRule {
  Long epsilon;
  double bound;      // in eps
  Long tolerance;    // the relative cut-off, unless one is given
  Long stiff_error;  // in eps: what a fit with stiff weights may lose
  bool by_rows;      // whether rows are scaled to judge the rank, and not columns
  bool unscaled = false;
  std::optional<double> cutoff = std::nullopt;
  bool absolute = false;

  template <class Real>
  static FitRule of(int m, int n) {
    return {std::numeric_limits<Real>::epsilon(), blocked_error_bound(m, n),
            rank_tolerance<Real>(std::min(m, n)), stiff_growth<Real>, m < n};
  }
};

/// A = diag(rows) B diag(columns). The rank is judged on B, and a stable method gives the exact
/// answer for a matrix within some eps of B.
template <class W>
struct Scaling {
  Longs rows;
  Longs columns;
  Precise<W> b;
  PreciseSvd<W> svd;
  Long allowance;  // multiplies the error bound

  Scaling(const Precise<W>& a, Longs row_sizes, Longs column_sizes, Long factor = 1)
      : rows(without_zeros(std::move(row_sizes))),
        columns(without_zeros(std::move(column_sizes))),
        b(a.scaled(reciprocals(rows), reciprocals(columns))),
        svd(b),
        allowance(factor) {}

  /// The least and the most that the rule allows. "A like size" leaves room around the tolerance.
  [[nodiscard]] std::pair<int, int> ranks(const FitRule& rule) const {
    const Long top = svd.largest();
    if (!rule.cutoff) {
      return {svd.count_above(top * rule.tolerance * (rule.unscaled ? 2 : 4)),
              svd.count_above(top * rule.tolerance / 3)};
    }
    const Long cutoff = *rule.cutoff * (rule.absolute ? 1 : top);
    const Long slack = rule.bound * rule.epsilon * top;
    return {svd.count_above(cutoff + slack),
            cutoff < slack ? static_cast<int>(svd.values.size()) : svd.count_above(cutoff - slack)};
  }

 private:
  static Longs without_zeros(Longs sizes) {
    const Long largest = sizes.empty() ? 0 : std::ranges::max(sizes);
    std::ranges::replace(sizes, 0, largest > 0 ? largest : 1);
    return sizes;
  }
};

/// A weighted matrix, with each scaling that the contract judges it by.
template <class W>
struct Design {
  FitRule rule;
  Precise<W> a;
  std::vector<Scaling<W>> scalings;
  int least_rank = 0;
  int most_rank = 0;

  /// `roots` are those of the weights, all positive, or else there are none.
  Design(const FitRule& how, const Precise<W>& unweighted, const Longs& roots = {})
      : rule(how), a(unweighted.scaled(roots)) {
    const Longs same_rows(a.rows, 1);
    const Longs same_columns(a.columns, 1);
    if (rule.unscaled) {
      scalings.emplace_back(a, same_rows, same_columns);
    } else if (rule.by_rows) {
      scalings.emplace_back(a, a.adjoint().column_norms(), same_columns);
    } else {
      scalings.emplace_back(a, same_rows, a.column_norms());
      // Weights do not lower the rank, and light rows are not lost.
      if (!roots.empty()) {
        scalings.emplace_back(a, roots, unweighted.column_norms(),
                              std::max<Long>(rule.stiff_error / rule.bound, 1));
      }
    }
    for (const Scaling<W>& scaling : scalings) {
      const auto [least, most] = scaling.ranks(rule);
      least_rank = std::max(least_rank, least);
      most_rank = std::max(most_rank, most);
    }
  }

  /// Whether a tiny cut-off has let rounding error count, so that any solution will do.
  [[nodiscard]] bool keeps_noise(int rank) const {
    const PreciseSvd<W>& svd = scalings[0].svd;
    return rule.cutoff && rank > svd.count_above(svd.largest() * rule.tolerance / 3);
  }
};

/// For one right-hand side. Each `reach` is how far a backward error of one eps may move a result,
/// in units of eps.
template <class W>
struct ExactFit {
  Precise<W> x;
  Long residual;  // the norm
  Longs x_reach;
  Long residual_reach;
};

/// A design, truncated to a rank as L F, where both factors have that rank.
template <class W>
class Truncated {
 public:
  Truncated(const Design<W>& design, int rank)
      : design_(design),
        judge_(judge(design, rank)),
        deficient_(rank < design.a.columns),
        left_(Precise<W>(0, 0)),
        inverse_(0, 0) {
    const Long spread = judge_.columns.empty()
                            ? 1
                            : std::ranges::max(judge_.columns) / std::ranges::min(judge_.columns);
    determined_ = !deficient_ || spread * spread * design.rule.epsilon < 1;
    const Longs& values = judge_.svd.values;
    if (rank > 0 && rank < std::ssize(values))
      crowding_ = 1 / (1 - values[rank] / values[rank - 1]);
    if (!deficient_) {
      left_ = PreciseQr<W>(judge_.b.scaled(judge_.rows));
      inverse_ = left_.inverse_adjoint().adjoint().scaled(reciprocals(judge_.columns));
      return;
    }
    const Precise<W> range = judge_.b * Precise<W>(design.a.columns, rank, judge_.svd.right);
    const Precise<W> right = judge_.b.adjoint() * PreciseQr<W>(range).inverse_adjoint();
    left_ = PreciseQr<W>(range.scaled(judge_.rows));
    inverse_ =
        (determined_ ? PreciseQr<W>(right.scaled(judge_.columns)).inverse_adjoint()
                     : PreciseQr<W>(right).inverse_adjoint().scaled(reciprocals(judge_.columns))) *
        left_.inverse_adjoint().adjoint();
  }

  /// If not, the columns differ so much in size that only a small residual is promised, and the
  /// solutions here are those of least scaled norm.
  [[nodiscard]] bool is_determined() const { return determined_; }
  [[nodiscard]] const Precise<W>& inverse() const { return inverse_; }
  /// How much a narrow gap at the cut magnifies errors.
  [[nodiscard]] Long crowding() const { return crowding_; }

  /// `t` is a weighted right-hand side.
  [[nodiscard]] ExactFit<W> solve(const Precise<W>& t) const {
    const Precise<W> residual = left_.residual(t);
    ExactFit<W> fit{inverse_ * t, residual.norm(), {}, 0};
    Long least = 0;
    Long leak = std::numeric_limits<Long>::infinity();
    for (const Scaling<W>& scaling : design_.scalings) {
      Longs reach = x_reach(scaling, t, fit.x, residual);
      const Long total =
          std::inner_product(reach.begin(), reach.end(), judge_.columns.begin(), Long{});
      if (fit.x_reach.empty() || total < least) {
        fit.x_reach = std::move(reach);
        least = total;
      }
      leak = std::min(leak, leaked(scaling, residual));
      const Long heaviest = t.rows > 0 ? std::ranges::max(scaling.rows) : 0;
      fit.residual_reach = std::max(fit.residual_reach, heaviest * moved(scaling, t, fit.x));
    }
    // This is of second order, and counts where the condition is near 1 / eps.
    const FitRule& rule = design_.rule;
    if (fit.residual > 0)
      fit.residual_reach += rule.bound * rule.epsilon * leak * leak / fit.residual;
    fit.residual_reach *= crowding_;
    if (!determined_) {
      fit.residual_reach *= std::max<Long>(1 / (std::sqrt(rule.epsilon) * rule.bound), 1);
    }
    return fit;
  }

 private:
  /// The last scaling that plainly has this rank.
  static const Scaling<W>& judge(const Design<W>& design, int rank) {
    const Scaling<W>& last = design.scalings.back();
    return last.ranks(design.rule).first >= rank ? last : design.scalings.front();
  }

  /// The size of dt - dA x, with the rows scaled. The step to the least norm mixes the columns.
  [[nodiscard]] Long moved(const Scaling<W>& scaling, const Precise<W>& t,
                           const Precise<W>& x) const {
    const Long size = deficient_ && determined_ ? std::ranges::max(scaling.columns) * x.norm()
                                                : x.scaled(scaling.columns).norm();
    return t.scaled(reciprocals(scaling.rows)).norm() + scaling.b.norm() * size;
  }

  /// The size of P^H dA^H r: the part of the residual that an error turns into the range.
  [[nodiscard]] Long leaked(const Scaling<W>& scaling, const Precise<W>& residual) const {
    return scaling.b.norm() * inverse_.scaled(scaling.columns).norm() *
           residual.scaled(scaling.rows).norm();
  }

  /// Bounds each term of Wedin's dx = P (dt - dA x) + P P^H dA^H r + (I - P A) dA^H P^H x, where P
  /// is the pseudo-inverse.
  [[nodiscard]] Longs x_reach(const Scaling<W>& scaling, const Precise<W>& t, const Precise<W>& x,
                              const Precise<W>& residual) const {
    const Precise<W> adjoint = inverse_.adjoint();
    const Precise<W> weighted = adjoint.scaled(scaling.rows);
    const Long size = scaling.b.norm();
    const Long first = moved(scaling, t, x);
    const Long second = leaked(scaling, residual);
    const Longs norms = adjoint.column_norms();
    Longs reach = weighted.column_norms();
    Long square = 0;
    for (std::size_t j = 0; j < reach.size(); ++j) {
      reach[j] = reach[j] * first + norms[j] * second;
      square += reach[j] * reach[j];
    }
    if (deficient_) {
      const Long third = size * std::ranges::max(scaling.columns) * (weighted * x).norm();
      // The least norm is a step from a scaled solution, whose errors the smallest column
      // magnifies.
      const Long step = size * x.scaled(scaling.columns).norm() *
                        weighted.scaled({}, scaling.columns).norm() /
                        std::ranges::min(scaling.columns);
      std::ranges::fill(reach, std::sqrt(square) + third + step);
    }
    for (Long& entry : reach) entry *= scaling.allowance * crowding_;
    return reach;
  }

  const Design<W>& design_;
  const Scaling<W>& judge_;
  bool deficient_;  // in its columns
  bool determined_;
  Long crowding_ = 1;
  PreciseQr<W> left_;
  Precise<W> inverse_;
};

}  // namespace shoal::support
