// The SVD's numerical contract, on each instruction set and on the GPU's tuned routes.
#include "cpu/svd.hpp"
#include "base/array.hpp"
#include "base/error.hpp"
#include "cuda/svd.hpp"
#include "tests/devices.hpp"
#include "tests/svd_checks.hpp"

namespace shoal::test {
namespace {

using Shape = std::pair<int, int>;
constexpr int on_gpu = -1;  // otherwise an instruction set

class Svd : public testing::TestWithParam<std::tuple<int, shoal_dtype, Shape>> {
 protected:
  void SetUp() override {
    const auto [target, dtype, shape] = GetParam();
    std::tie(m, n) = shape;
    if (target == on_gpu) {
      SKIP_WITHOUT(check_device(gpu()));
      runner = {gpu(), [type = dtype](const SvdProblem& problem) {
                  cuda::svd(problem, type, {0, nullptr, false});
                }};
    } else {
      const auto isa = static_cast<cpu::Isa>(target);
      if (!cpu::is_supported(isa)) GTEST_SKIP() << "no " << cpu::name(isa);
      runner = {host,
                [isa, type = dtype](const SvdProblem& problem) { cpu::svd(problem, type, isa); }};
    }
  }

  /// Calls check(batch) on hard matrices of the test's type: many if they are small.
  template <class Check>
  void with_hard_matrices(Check check) const {
    const int rounds = std::clamp(6000 / (m * n * std::min(m, n)), 1, 100);
    support::with_type(std::get<1>(GetParam()),
                       [&]<class T>(T) { check(hard_matrices<T>(m, n, rounds)); });
  }

  void expect_accurate_on_hard_matrices() const {
    with_hard_matrices([&](const auto& a) { expect_accurate(runner, a); });
  }

  Runner runner;
  int m = 0;
  int n = 0;
};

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

TEST_P(SvdOfSmall, AMatrixAloneGetsTheSameBits) {
  with_hard_matrices([&]<class T>(const Matrices<T>& a) {
    const Outcome<T> together(runner, a);
    Matrices<T> one(1, m, n);
    for (int item = 0; item < static_cast<int>(Kind::count); ++item) {
      std::copy_n(&a(item, 0, 0), m * n, one.entries.begin());
      ASSERT_TRUE(same_bits(Outcome<T>(runner, one).numbers(0, true), together.numbers(item, true)))
          << "matrix " << item;
    }
  });
}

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

TEST_P(SvdOfLong, OneOrAFewAreAccurate) {
  support::with_type(std::get<1>(GetParam()), [&]<class T>(T) {
    for (const int count : {1, 5})
      expect_accurate(runner, support::normal_matrices<T>(count, m, n));
  });
}

auto cases(std::initializer_list<Shape> shapes) {
  return testing::Combine(
      testing::Values(on_gpu, 0, 1, 2),
      testing::Values(SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128),
      testing::ValuesIn(shapes));
}

std::string case_name(const testing::TestParamInfo<Svd::ParamType>& test) {
  const auto [target, dtype, shape] = test.param;
  return concatenate(target == on_gpu ? "gpu" : cpu::name(static_cast<cpu::Isa>(target)), "_",
                     to_text(dtype), "_", shape.first, "x", shape.second);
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
INSTANTIATE_TEST_SUITE_P(On, SvdOfOblong,
                         cases({{2, 1}, {3, 2}, {8, 9}, {32, 9}, {5, 40}, {37, 35}, {20, 70}}),
                         case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdOfSmall, cases({{3, 3}, {4, 2}, {7, 8}, {13, 13}, {32, 30}}),
                         case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdWithLimits, cases({{4, 4}, {24, 24}}), case_name);
INSTANTIATE_TEST_SUITE_P(On, SvdOfLong, cases({{20000, 5}, {40, 1500}, {130, 130}}), case_name);

}  // namespace
}  // namespace shoal::test
