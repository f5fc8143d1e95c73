// Fits with shared designs and hard right-hand sides, checked against LAPACK in double precision.
#pragma once

#include <functional>

#include "base/fit_problem.hpp"
#include "support/lapack.hpp"
#include "tests/devices.hpp"

namespace shoal::test {

/// Designs of shape (designs, 1, rows, columns) against b of shape (designs, items, rows, sides).
/// The second design has a repeated column, and the third a NaN.
struct SharedCase {
  int rows;
  int columns;
  int designs;
  int items;
  int sides = 1;
  shoal_layout layout = SHOAL_ROW_MAJOR;  // of b, x and the residuals
  bool weighted = false;
  bool optional_outputs = true;
};

using SharedSolver = std::function<void(const FitProblem&, shoal_dtype)>;

/// LAPACK's solution, refined once, since some builds of it round long sums badly. The matrices are
/// column-major, and b has room for x.
struct RefinedFit {
  using Matrix = support::Matrices<std::complex<double>>;
  Matrix x;
  Matrix rests;
  std::vector<double> values;
  int rank = 0;

  RefinedFit(const Matrix& a, const Matrix& b)
      : x(1, a.columns, b.columns), rests(b), values(std::min(a.rows, a.columns)) {
    for (int round = 0; round < 2; ++round) {
      Matrix factors = a;
      Matrix step = rests;
      EXPECT_EQ(
          LAPACKE_zgelsd(LAPACK_COL_MAJOR, a.rows, a.columns, b.columns, factors.entries.data(),
                         a.rows, step.entries.data(), b.rows, values.data(), 1e-10, &rank),
          0);
      x.each(0, [&](auto& entry, int j, int side) {
        entry += step(0, j, side);
        for (int i = 0; i < a.rows; ++i) rests(0, i, side) -= a(0, i, j) * step(0, j, side);
      });
    }
  }
};

template <class T>
class SharedFit {
  using Real = RealType<T>;
  using Wide = std::complex<double>;
  using Limits = std::numeric_limits<Real>;
  template <class Entry>
  using Resident = support::Resident<Entry>;

 public:
  SharedFit(const SharedCase& shape, Device device)
      : shape_(shape),
        count_(shape.designs * shape.items),
        a_(designs(), device),
        weights_(weights(), device),
        b_(sides(), device),
        x_({count_, shape.columns, shape.sides, shape.layout}, device),
        residuals_({count_, 1, shape.sides, shape.layout}, device),
        rank_({count_, 1, 1}, device),
        status_({count_, 1, 1}, device) {}

  FitProblem problem() const {
    return {.rows = shape_.rows,
            .columns = shape_.columns,
            .sides = shape_.sides,
            .weighted = shape_.weighted,
            .has_values = false,
            .stacked = false,
            .rcond = -1,
            .batch = {count_, 2, {shape_.items, shape_.designs}},
            .a = operand(a_),
            .b = operand(b_),
            .weights = operand(weights_),
            .x = operand(x_),
            .residuals = shape_.optional_outputs ? operand(residuals_) : Operand{},
            .rank = operand(rank_),
            .values = {},
            .status = shape_.optional_outputs ? operand(status_) : Operand{}};
  }

  void expect_contract(const SharedSolver& solve) {
    solve(problem(), View<T>::dtype);
    x_.fetch();
    residuals_.fetch();
    rank_.fetch();
    status_.fetch();
    for (int design = 0; design < shape_.designs && !testing::Test::HasFailure(); ++design)
      check(design);
  }

 private:
  static constexpr int kinds = 23;  // of item; those not named are plain
  enum Kind {
    nan = 3,
    infinite = 5,
    zero = 7,
    denormal = 8,
    tiny = 10,
    huge = 12,
    consistent = 14
  };

  static bool is_dropped(int row) { return row % 5 == 3; }

  support::Matrices<T> designs() const {
    auto a = support::normal_matrices<T>(shape_.designs, shape_.rows, shape_.columns);
    for (int i = 0; i < shape_.rows && shape_.designs > 1; ++i)
      a(1, i, shape_.columns - 1) = a(1, i, 0);
    if (shape_.designs > 2) a(2, 0, 0) = Limits::quiet_NaN();
    return a;
  }

  support::Matrices<Real> weights() const {
    support::Matrices<Real> weights(shape_.designs, 1, shape_.rows);
    for (int design = 0; design < shape_.designs; ++design) {
      weights.each(design, [&](Real& weight, int, int i) {
        weight = !shape_.weighted ? 1 : (is_dropped(i) ? 0 : Real(0.3) * (1 + (i + design) % 7));
      });
    }
    return weights;
  }

  support::Matrices<T> sides() const {
    auto b = support::normal_matrices<T>(count_, shape_.rows, shape_.sides, shape_.layout, 2);
    for (int item = 0; item < count_; ++item) {
      const int design = item / shape_.items;
      b.each(item, [&](T& x, int i, int side) {
        // Only the last side of an item is not finite, while every side is of some other kind.
        const int kind = (item + side) % kinds;
        x += 4;  // makes the rounding errors of long sums add up
        if (kind == zero) x = 0;
        if (kind == denormal) x = support::times_power(x, Limits::min_exponent - 9);
        if (kind == tiny) x = support::times_power(x, Limits::min_exponent / 3);
        if (kind == huge) x = support::times_power(x, Limits::max_exponent - 4);
        if (kind == consistent && design != 2) x = a_.matrices(design, i, 0);
        if (shape_.weighted && is_dropped(i)) x = Limits::quiet_NaN();
      });
      T& last = b(item, shape_.weighted ? 0 : shape_.rows - 1, shape_.sides - 1);
      if (item % kinds == nan) last = Limits::quiet_NaN();
      if (item % kinds == infinite) last = -Limits::infinity();
    }
    return b;
  }

  template <class Entry>
  Operand operand(const Resident<Entry>& array) const {
    const auto& matrices = array.matrices;
    const auto stride = [&](int item, int i, int j) -> Offset {
      const bool exists = item < matrices.count && i < matrices.rows && j < matrices.columns;
      return exists ? &matrices(item, i, j) - matrices.entries.data() : 0;
    };
    const bool per_item = matrices.count == count_;
    return {array.buffer.data(),
            stride(0, 1, 0),
            stride(0, 0, 1),
            {per_item ? stride(1, 0, 0) : 0, stride(per_item ? shape_.items : 1, 0, 0)}};
  }

  static bool fails(int design, int item) {
    return design == 2 || item % kinds == nan || item % kinds == infinite;
  }

  /// The weighted row of a design or a side, times 2^exponent.
  Wide weighted(int design, int row, Wide x, int exponent = 0) const {
    const double weight = weights_.matrices(design, 0, row);
    return weight == 0 ? 0 : support::times_power(x, exponent) * std::sqrt(weight);
  }

  int exponent_of(int item, int side) const {
    const Real first = support::largest_part(b_.matrices(item, 0, side));
    return first == 0 ? 0 : std::ilogb(first);
  }

  void check(int design) const {
    const int m = shape_.rows;
    const int n = shape_.columns;
    const int vectors = shape_.items * shape_.sides;
    const int first = design * shape_.items;
    support::Matrices<Wide> a(1, m, n, SHOAL_COLUMN_MAJOR);
    support::Matrices<Wide> b(1, std::max(m, n), vectors, SHOAL_COLUMN_MAJOR);
    a.each(0, [&](Wide& x, int i, int j) {
      x = design == 2 ? 0 : weighted(design, i, a_.matrices(design, i, j));
    });
    b.each(0, [&](Wide& x, int i, int vector) {
      const int item = first + vector / shape_.sides;
      const int side = vector % shape_.sides;
      if (i < m && !fails(design, item))
        x = weighted(design, i, b_.matrices(item, i, side), -exponent_of(item, side));
    });
    const auto [x, rests, values, rank] = RefinedFit(a, b);

    for (int vector = 0; vector < vectors && !testing::Test::HasFailure(); ++vector) {
      const int item = first + vector / shape_.sides;
      const int side = vector % shape_.sides;
      SCOPED_TRACE(testing::Message() << m << " x " << n << ", item " << item << ", side " << side);
      const bool failed = fails(design, item);
      EXPECT_EQ(rank_.matrices(item, 0, 0), failed ? -1 : rank);
      EXPECT_EQ(status_.matrices(item, 0, 0), failed && shape_.optional_outputs ? 4 : 0);
      const Real residual = residuals_.matrices(item, 0, side);
      if (failed) {
        for (int j = 0; j < n; ++j) EXPECT_TRUE(std::isnan(std::real(x_.matrices(item, j, side))));
        EXPECT_EQ(std::isnan(residual), shape_.optional_outputs);
        continue;
      }
      long double length = 0;
      long double misfit = 0;
      for (int i = 0; i < m; ++i) {
        length += std::norm(b(0, i, vector));
        misfit += std::norm(rests(0, i, vector));
      }
      // The bound does not grow with the rows.
      const long double unit = std::ldexp(1.0L, exponent_of(item, side));
      const long double slack = support::error_bound(0, std::min(m, n)) * Limits::epsilon() *
                                std::sqrt(length) * values[0] / values[rank - 1];
      for (int j = 0; j < n; ++j) {
        const auto exact = std::complex<long double>(x(0, j, vector)) * unit;
        EXPECT_LE(support::output_gap(x_.matrices(item, j, side), exact) / unit,
                  slack / values[rank - 1]);
      }
      if (!shape_.optional_outputs) continue;
      if (rank == m) {
        EXPECT_EQ(residual, 0);
      } else {
        EXPECT_LE(support::output_gap(residual, misfit * unit * unit) / (unit * unit),
                  slack * (slack + 2 * std::sqrt(misfit)));
      }
    }
  }

  SharedCase shape_;
  int count_;
  Resident<T> a_;
  Resident<Real> weights_;
  Resident<T> b_;
  Resident<T> x_;
  Resident<Real> residuals_;
  Resident<int> rank_;
  Resident<int> status_;
};

}  // namespace shoal::test
