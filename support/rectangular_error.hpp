// How far the results of the functions in <shoal/rectangular.hpp> are from exact.
#pragma once

#include "support/fit_reference.hpp"
#include "support/rectangular_arrays.hpp"
#include "support/rectangular_lapack.hpp"

namespace shoal::support {

/// The worst of some errors, each in eps and divided by what its problem's condition allows.
struct RectangularError {
  double size = 0;
  std::string of = "nothing";
  Long epsilon;

  /// NaN counts as infinity.
  void raise(const char* what, Long gap, Long reach) {
    const auto error = static_cast<double>(gap <= 0 ? 0 : worse(gap / reach / epsilon, 0));
    if (error <= size) return;
    size = error;
    of = what;
  }

  bool require_rank(int rank, int least, int most) {
    if (least <= rank && rank <= most) return true;
    size = std::numeric_limits<double>::infinity();
    of = "rank " + std::to_string(rank) + ", not in [" + std::to_string(least) + ", " +
         std::to_string(most) + "]";
    return false;
  }
};

/// Measures one item of a result. It may look at only every `step`-th column of what has many.
template <class T>
class RectangularJudge {
 public:
  RectangularJudge(const RectangularTask& task, const RectangularData<T>& data, std::int64_t item,
                   int step = 1)
      : task_(task), data_(data), item_(item), step_(step), a_(precise(data.a, item)) {
    rule_.cutoff = task.cutoff;
    rule_.absolute = task.absolute;
    rule_.unscaled = task.cutoff || task.function != RectangularFunction::lstsq;
    if (rule_.unscaled) rule_.tolerance = std::max(rule_.tolerance, std::max(m_, n_) * epsilon);
    if (task.weighted) drop_masked_rows();
  }

  /// To be within blocked_error_bound.
  RectangularError error() {
    if (task_.function == RectangularFunction::lstsq) {
      fit();
    } else if (task_.function == RectangularFunction::qr) {
      qr();
    } else {
      spectral();
    }
    return error_;
  }

  /// For a fit that is too large for a reference: how far each residual is from orthogonal to the
  /// columns. This sees neither a wrong rank nor a needless norm.
  RectangularError backward_error() {
    const Wide a = a_.scaled(roots_);
    const Wide adjoint = a.adjoint();
    for (int side = 0; side < data_.b.columns; side += step_) {
      const Wide t = weighted_side(side);
      const Wide x = solution(side);
      error_.raise("normal equations", (adjoint * (t - a * x)).norm(),
                   a.norm() * (t.norm() + a.norm() * x.norm()));
    }
    return error_;
  }

 private:
  using Real = RealType<T>;
  using W = Widened<T, Long>;
  using Wide = Precise<W>;
  static constexpr Long epsilon = std::numeric_limits<Real>::epsilon();
  static constexpr Long spacing = std::numeric_limits<Real>::denorm_min();
  static constexpr Long largest = std::numeric_limits<Real>::max();

  void drop_masked_rows() {
    for (int i = 0; i < m_; ++i) {
      const Long weight = data_.weights(item_ % data_.weights.count, 0, i);
      if (weight == 0) continue;
      kept_.push_back(i);
      roots_.push_back(std::sqrt(weight));
    }
    a_ = {static_cast<int>(kept_.size()), n_, [&](int i, int j) { return a_(kept_[i], j); }};
  }

  [[nodiscard]] Wide weighted_side(int side) const {
    const std::int64_t item = item_ % data_.b.count;
    return Wide(a_.rows, 1,
                [&](int i, int) { return data_.b(item, task_.weighted ? kept_[i] : i, side); })
        .scaled(roots_);
  }

  [[nodiscard]] Wide solution(int side) const {
    return {n_, 1, [&](int j, int) { return data_.x(item_, j, side); }};
  }

  void fit() {
    const Design<W> design(rule_, a_, roots_);
    if (task_.has_values) {
      const PreciseSvd<W> svd(design.a);
      for (int j = 0; j < k_; ++j) {
        const Long exact = j < std::ssize(svd.values) ? svd.values[j] : 0;
        error_.raise("singular values", output_gap(data_.values(item_, 0, j), exact),
                     svd.largest());
      }
    }
    const int rank = data_.rank(item_, 0, 0);
    if (!error_.require_rank(rank, design.least_rank, design.most_rank)) return;
    if (design.keeps_noise(rank)) return;
    const Truncated<W> truncated(design, rank);
    const Longs sizes = design.a.column_norms();
    for (int side = 0; side < data_.b.columns; side += step_) {
      const Wide t = weighted_side(side);
      const ExactFit<W> exact = truncated.solve(t);
      bool overflows = false;
      for (int j = 0; j < n_ && truncated.is_determined(); ++j) {
        const T x = data_.x(item_, j, side);
        error_.raise("solution", output_gap(x, exact.x(j, 0)), exact.x_reach[j]);
        overflows = overflows || std::isinf(largest_part(x));
      }
      if (!overflows) {
        const Wide x = solution(side);
        const Long rounding = spacing * n_ * design.a.norm();
        // Where the solution is ill determined, a stable method may return a far larger one.
        const Long excess = truncated.is_determined() ? (x - exact.x).scaled(sizes).norm() : 0;
        error_.raise("residual of the solution",
                     (t - design.a * x).norm() - exact.residual - rounding,
                     exact.residual_reach + excess);
      }
      if (data_.residuals.count == 0) continue;
      const Long reported = std::sqrt(Long{data_.residuals(item_, 0, side)});
      error_.raise("reported residual",
                   std::isinf(reported) ? std::sqrt(largest) - exact.residual
                                        : std::abs(reported - exact.residual) - std::sqrt(spacing),
                   exact.residual_reach);
    }
  }

  void spectral() {
    const Design<W> design(rule_, a_);
    if (task_.function == RectangularFunction::matrix_rank) {
      error_.require_rank(data_.rank(item_, 0, 0), design.least_rank, design.most_rank);
    } else if (task_.function == RectangularFunction::cond) {
      const Longs& values = design.scalings[0].svd.values;
      const Long exact = values[0] > 0 ? values.back() / values[0] : 0;
      error_.raise("1 / cond", std::abs(1 / Long{data_.values(item_, 0, 0)} - exact), 1);
    } else {
      // The rank is not reported, so any that the cut-off allows will do.
      for (int rank = design.least_rank; rank <= design.most_rank; ++rank) {
        error_ = {.epsilon = epsilon};
        if (design.keeps_noise(rank)) break;
        const Truncated<W> truncated(design, rank);
        const Wide& exact = truncated.inverse();
        const Precise<Long> gap(
            n_, m_, [&](int i, int j) { return output_gap(data_.x(item_, i, j), exact(i, j)); });
        error_.raise("pseudo-inverse", gap.norm(),
                     a_.norm() * exact.norm() * exact.norm() * truncated.crowding());
        if (error_.size <= rule_.bound) break;
      }
    }
  }

  /// In double precision, which adds little to the error of the reflectors.
  [[nodiscard]] Wide q_of_reflectors() const {
    using Double = Widened<T, double>;
    Matrices<Double> q(1, m_, k_, SHOAL_COLUMN_MAJOR);
    q.each(0, [&](Double& x, int i, int j) { x = i > j ? data_.r(item_, i, j) : 0; });
    std::vector<Double> tau(k_);
    for (int j = 0; j < k_; ++j) tau[j] = data_.x(item_, 0, j);
    if (k_ > 0) LapackQr<Double>(m_, k_).orgqr(q.entries.data(), tau.data());
    return precise(q, 0);
  }

  void qr() {
    const bool raw = task_.form == QrForm::raw;
    const Wide r(raw ? k_ : data_.r.rows, n_,
                 [&](int i, int j) { return raw && i > j ? 0 : data_.r(item_, i, j); });
    for (int i = 0; i < r.rows; ++i) {
      for (int j = 0; j <= i && j < n_; ++j)
        error_.raise("the form of R", std::abs(i == j ? std::imag(r(i, j)) : r(i, j)), 0);
    }
    const Long size = a_.norm();
    const Long rounding = spacing * k_ * n_;
    Long square = 0;
    if (task_.form == QrForm::r) {
      // (A + E)^H (A + E) = R^H R
      const Wide a_adjoint = a_.adjoint();
      const Wide r_adjoint = r.adjoint();
      for (int j = 0; j < n_; j += step_)
        square += std::pow((a_adjoint * a_.column(j) - r_adjoint * r.column(j)).norm(), 2);
      return error_.raise("R^H R", std::sqrt(square) - 2 * size * rounding, 2 * size * size);
    }
    const Wide q = raw ? q_of_reflectors() : precise(data_.x, item_);
    for (int j = 0; j < n_; j += step_)
      square += std::pow((a_.column(j) - q * r.column(j)).norm(), 2);
    error_.raise("A - Q R", std::sqrt(square) - rounding, size);
    const Wide adjoint = q.adjoint();
    for (int j = 0; j < q.columns; j += step_) {
      Wide dots = adjoint * q.column(j);
      dots(j, 0) -= 1;
      for (const W& dot : dots.entries) error_.raise("Q^H Q - I", std::sqrt(std::norm(dot)), 1);
    }
  }

  const RectangularTask& task_;
  const RectangularData<T>& data_;
  std::int64_t item_;
  int step_;
  int m_ = data_.a.rows;
  int n_ = data_.a.columns;
  int k_ = std::min(m_, n_);
  Wide a_;  // without the masked rows
  std::vector<int> kept_;
  Longs roots_;
  FitRule rule_ = FitRule::of<Real>(m_, n_);
  RectangularError error_{.epsilon = epsilon};
};

}  // namespace shoal::support
