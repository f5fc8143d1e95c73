// What makes the result of a hard system right, for each function of square matrices.
#pragma once

#include "tests/square_runner.hpp"

namespace shoal::test {

/// The distance from LAPACK's solution in double precision, in the units of the well-scaled system,
/// and over that system's condition number. In the maximum norm, and in units of eps.
template <class T>
double forward_error(const SquareTask& task, const HardSystems<T>& systems, const Matrices<T>& x,
                     int item) {
  using Wide = support::Widened<T, double>;
  using Limits = std::numeric_limits<RealType<T>>;
  const int n = x.rows;
  const int sides = systems.base.b.columns;
  const support::SystemMatrix<T> system(task, systems.base.a, systems.base.pivots, item);
  Matrices<Wide> matrix(1, n, n, SHOAL_COLUMN_MAJOR);
  for (int j = 0; j < n; ++j) {
    const auto column = system.column(j);
    for (int i = 0; i < n; ++i) matrix(0, i, j) = static_cast<Wide>(column[i]);
  }
  const auto norm = [n](Matrices<Wide>& m) {
    std::vector<double> sums(n);
    m.each(0,
           [&](Wide entry, int i, int j) { sums[i] += j < n ? support::largest_part(entry) : 0; });
    return std::ranges::max(sums);
  };
  Matrices<Wide> exact(1, n, n + sides, SHOAL_COLUMN_MAJOR);  // the inverse, then the solution
  exact.each(
      0, [&](Wide& b, int i, int j) { b = j < n ? T(i == j) : systems.base.b(item, i, j - n); });
  double condition = norm(matrix);
  EXPECT_EQ(support::lapack::gels(n, n + sides, matrix.entries.data(), exact.entries.data()), 0);
  condition *= norm(exact);

  long double worst = 0;
  for (int j = 0; j < x.columns; ++j) {
    long double gap = 0;
    long double size = 0;
    for (int i = 0; i < n; ++i) {
      const long double scale = std::ldexp(1.0L, systems.exponents[item].of_x(task, i, j));
      const std::complex<long double> wanted = exact(0, i, task.takes_sides() ? n + j : j);
      gap = std::max(gap, support::output_gap(x(item, i, j), wanted * scale) / scale);
      size = std::max({size, support::largest_part(wanted), Limits::min() / scale});
    }
    worst = support::worse(worst, gap / size);
  }
  return static_cast<double>(worst / condition / Limits::epsilon());
}

template <class T>
void expect_solution(const SquareRunner& runner, const HardSystems<T>& systems,
                     const SquareData<T>& result, int item) {
  // A residual says nothing of a solution that is too large for the type.
  if (std::ranges::all_of(outputs_of(result, item), [](auto x) { return std::isfinite(x); })) {
    EXPECT_TRUE(has_outcome(runner, result, item));
  }
  EXPECT_LE(forward_error(runner.task, systems, result.x, item), runner.bound());
}

template <class T>
void expect_determinant(const SquareRunner& runner, const HardSystems<T>& systems,
                        const SquareData<T>& result, int item) {
  support::Determinant exact = support::reference_determinant(runner.task, systems.base.a, item);
  exact.log += systems.exponents[item].of_determinant() * std::numbers::ln2_v<long double>;
  EXPECT_LE(
      support::determinant_error(result, item, exact) / std::numeric_limits<RealType<T>>::epsilon(),
      runner.bound());
}

template <class T>
void expect_cholesky_factor(const SquareRunner& runner, const SquareData<T>& result, int item) {
  EXPECT_TRUE(has_outcome(runner, result, item));
  for (int i = 0; i < runner.n; ++i) {
    ASSERT_TRUE(std::real(result.x(item, i, i)) > 0 && std::imag(result.x(item, i, i)) == 0);
    for (int j = 0; j < runner.n; ++j)
      ASSERT_TRUE(runner.task.reads(i, j) || result.x(item, i, j) == T{}) << i << ", " << j;
  }
}

template <class T>
void expect_lu_factors(const SquareRunner& runner, const Recipe& recipe,
                       const SquareData<T>& result, int item) {
  using Limits = std::numeric_limits<RealType<T>>;
  ASSERT_TRUE(has_outcome(runner, result, item));
  // The largest candidate that step k passed over, relative to the one that it took.
  const auto runner_up = [&](int k) {
    const auto size = [](std::complex<long double> z) {
      return std::abs(z.real()) + std::abs(z.imag());
    };
    const std::complex<long double> pivot = result.x(item, k, k);
    long double largest = 0;
    for (int i = k + 1; i < runner.n; ++i)
      largest = std::max(largest, size(std::complex<long double>(result.x(item, i, k)) * pivot));
    return largest / (size(pivot) + 2 * Limits::denorm_min());
  };
  for (int k = 0; k < runner.n; ++k)
    ASSERT_LE(runner_up(k), 1 + 8 * Limits::epsilon()) << "step " << k;

  if (recipe.scale > Scale::mild_both) return;  // OpenBLAS takes reciprocals, which may overflow
  SquareData<T> lapack = gather(result, {item});
  lapack.pivots = support::factor_by_lapack(lapack.a);
  const std::vector<int> ours = pivots_of(result, item);
  const auto step = std::ranges::mismatch(ours, pivots_of(lapack, 0)).in1 - ours.begin();
  if (step == runner.n) return;
  const bool rounds = recipe.pattern != Pattern::unimodular && recipe.pattern != Pattern::wilkinson;
  EXPECT_TRUE(rounds && runner_up(step) > 1 - std::sqrt(Limits::epsilon()))
      << "pivot " << step << " is not LAPACK's, and rounding does not explain it";
}

/// Checks one item of the result of `systems.scaled`.
template <class T>
void expect_right(const SquareRunner& runner, const HardSystems<T>& systems,
                  const SquareData<T>& result, int item) {
  SCOPED_TRACE("system " + std::to_string(item) + ": " + systems.recipes[item].text());
  ASSERT_EQ(result.status(item, 0, 0), SHOAL_STATUS_OK);
  if (runner.task.is_determinant()) {
    expect_determinant(runner, systems, result, item);
  } else if (runner.task.function == SquareFunction::cholesky) {
    expect_cholesky_factor(runner, result, item);
  } else if (runner.task.function == SquareFunction::lu_factor) {
    expect_lu_factors(runner, systems.recipes[item], result, item);
  } else {
    expect_solution(runner, systems, result, item);
  }
}

}  // namespace shoal::test
