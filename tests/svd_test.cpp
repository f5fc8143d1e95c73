// The SVD's numerical contract, on each instruction set and on the GPU's tuned routes.
#include "shoal/algo/svd_bidiagonal.hpp"
#include "tests/svd_fixture.hpp"

namespace shoal::test {
namespace {

TEST_P(Svd, ThinIsAccurate) { expect_accurate_on_hard_matrices(); }

TEST_P(Svd, ValuesAreAccurate) {
  runner.vectors = false;
  expect_accurate_on_hard_matrices();
}

TEST_P(Svd, JacobiIsAccurateAndATinyToleranceEnds) {
  runner.tol = 1e-300;
  expect_accurate_on_hard_matrices();
}

TEST_P(Svd, ColumnsNearTheNullThresholdAreAccurate) {
  support::with_type(std::get<1>(GetParam()), [&]<class T>(T) {
    expect_accurate(runner, nearly_null_matrices<T>(std::min(300, 30000 / (m * n)), m, n));
  });
}

class SvdOfOblong : public Svd {};

TEST_P(SvdOfOblong, FullIsAccurate) {
  runner.full = true;
  expect_accurate_on_hard_matrices();
}

class SvdOfSmall : public Svd {};

TEST_P(SvdOfSmall, BitsDependOnNeitherNeighboursNorLayout) {
  for (const double tol : {0.0, 1e-300}) {
    runner.tol = tol;
    with_hard_matrices([&](const auto& a) {
      expect_independent(runner, a, tol > 0 ? SHOAL_COLUMN_MAJOR : SHOAL_HWC);
    });
  }
}

TEST_P(SvdOfSmall, AMatrixAloneGetsTheSameBits) { expect_same_bits_alone(); }

class SvdWithLimits : public Svd {};

TEST_P(SvdWithLimits, OneSweepGivesTheIterate) {
  runner.max_sweeps = 1;
  support::with_type(std::get<1>(GetParam()), [&]<class T>(T) {
    const Outcome<T> result(runner, support::normal_matrices<T>(9, m, n));
    EXPECT_EQ(result.status, std::vector<std::int32_t>(9, SHOAL_STATUS_NOT_CONVERGED));
    const support::SvdError error = support::svd_error(result);
    EXPECT_LE(error.residual, support::error_bound(m, n));
    EXPECT_GT(error.orthogonality, support::error_bound(m, n));
  });
}

TEST_P(SvdWithLimits, TolBoundsTheCosines) {
  runner.tol = 1e-2;
  support::with_type(std::get<1>(GetParam()), [&]<class T>(T) {
    const Outcome<T> result(runner, hard_matrices<T>(m, n, 4));
    EXPECT_EQ(result.status, std::vector<std::int32_t>(result.status.size(), 0));
    const support::SvdError error = support::svd_error(result);
    EXPECT_LE(error.residual, support::error_bound(m, n));
    EXPECT_LE(error.orthogonality * std::numeric_limits<RealType<T>>::epsilon(),
              runner.tol * 1.001);
  });
}

class SvdOfLong : public Svd {};

/// It takes many sweeps before the first value deflates.
TEST(BidiagonalQr, ConvergesOnALongGradedMatrix) {
  constexpr int n = 300;
  Matrices<double> a(1, n, n);
  std::vector<double> d(n);
  std::vector<double> e(n);
  for (int i = 0; i < n; ++i) {
    const double size = std::pow(1e-10, i / (n - 1.0));
    d[i] = std::ldexp(a(0, i, i) = size, bidiagonal_exponent<double>);
    if (i + 1 < n) e[i] = std::ldexp(a(0, i, i + 1) = size / 2, bidiagonal_exponent<double>);
  }
  BidiagonalQr<double> qr(d.data(), e.data());
  qr.start(n);
  while (qr.sweep([](int, auto...) {}).last > 0) {
  }
  ASSERT_TRUE(qr.converged());
  Matrices<double> s(1, 1, n);
  for (int i = 0; i < n; ++i) s(0, 0, i) = std::ldexp(std::abs(d[i]), -bidiagonal_exponent<double>);
  std::sort(s.entries.rbegin(), s.entries.rend());
  EXPECT_LE(support::values_error(a, s), support::error_bound(n, n));
}

TEST_P(SvdOfLong, OneOrAFewAreAccurate) {
  support::with_type(std::get<1>(GetParam()), [&]<class T>(T) {
    for (const int count : {1, 5})
      expect_accurate(runner, support::normal_matrices<T>(count, m, n));
  });
}

INSTANTIATE_TEST_SUITE_P(On, Svd,
                         cases({{1, 1},
                                {2, 2},
                                {3, 3},
                                {4, 4},
                                {6, 6},
                                {8, 8},
                                {1, 7},
                                {8, 9},
                                {16, 16},
                                {19, 19},
                                {32, 32},
                                {37, 35},
                                {64, 64},
                                {300, 3},
                                {12, 70},
                                {100, 7},
                                {130, 33}}),
                         case_name);
// Only a GPU has routes of its own for these.
INSTANTIATE_TEST_SUITE_P(
    Wide, Svd,
    testing::Combine(testing::Values(on_gpu),
                     testing::Values(SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64),
                     testing::Values(Shape{67, 66}, Shape{128, 128}, Shape{250, 90})),
    case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdOfOblong,
                         cases({{2, 1}, {3, 2}, {8, 9}, {32, 9}, {5, 40}, {37, 35}, {20, 70}}),
                         case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdOfSmall, cases({{3, 3}, {4, 2}, {7, 8}, {13, 13}, {32, 30}}),
                         case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdWithLimits, cases({{4, 4}, {24, 24}}), case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdOfLong, cases({{20000, 5}, {40, 1500}, {130, 130}, {300, 210}}),
                         case_name);

}  // namespace
}  // namespace shoal::test
