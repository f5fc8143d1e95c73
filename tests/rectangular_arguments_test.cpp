// The C++ interface to QR, least squares and rank: what back ends are given, and bad arguments.
#include "ops/rectangular.hpp"
#include "tests/devices.hpp"

namespace shoal::test {
namespace {

template <class T = float>
shoal_array absent(const Extents& shape) {
  return row_major<T>(nullptr, shape).descriptor();
}

/// What a back end is given for shapes of a, b, x and rank.
std::vector<FitProblem> fit_problems(const std::array<shoal_array, 4>& arrays) {
  const auto& [a, b, x, rank] = arrays;
  std::vector<FitProblem> problems;
  ops::fit({.a = &a, .b = &b, .x = &x, .rank = &rank, .prepare_only = true},
           [&](const FitProblem& problem) { problems.push_back(problem); });
  return problems;
}

TEST(FitProblems, ASharedDesignHasAStrideOfZeroInAMergedBatch) {
  const FitProblem problem = fit_problems({absent({1, 6, 3}), absent({4, 5, 6, 2}),
                                           absent({4, 5, 3, 2}), absent<std::int32_t>({4, 5})})
                                 .at(0);
  EXPECT_EQ(problem.batch.rank, 1);
  EXPECT_EQ(problem.batch.count, 20);
  EXPECT_EQ(problem.a.batch_strides[0], 0);
  EXPECT_EQ(problem.sides, 2);
  EXPECT_LT(problem.rcond, 0);
}

TEST(FitProblems, AVectorIsOneColumn) {
  const FitProblem problem =
      fit_problems({absent({4, 6, 3}), absent({6}), absent({4, 3}), absent<std::int32_t>({4})})
          .at(0);
  EXPECT_EQ(problem.sides, 1);
  EXPECT_EQ(problem.b.row_stride, 1);
  EXPECT_EQ(problem.x.row_stride, 1);
  EXPECT_EQ(problem.x.batch_strides[0], 3);
}

TEST(FitProblems, ABatchDimensionIsLeftForRoutesToAdd) {
  const auto problems =
      fit_problems({absent({2, 1, 4, 1, 1, 1}), absent({3, 1, 5, 1, 1}), absent({2, 3, 4, 5, 1, 1}),
                    absent<std::int32_t>({2, 3, 4, 5})});
  ASSERT_EQ(problems.size(), 2);
  EXPECT_LT(problems[0].batch.rank, max_batch_rank);
  EXPECT_EQ(problems[0].batch.count, 60);
}

TEST(SpectralProblems, TheDefaultCutOffIsNeverBelowTheRoundingError) {
  const shoal_array rank = absent<std::int32_t>({});
  for (const auto& [rows, epsilons] : {std::pair{3, 12}, {40, 40}}) {
    const shoal_array a = absent({rows, 2});
    double rcond = -1;
    ops::spectral({.function = detail::SpectralFunction::matrix_rank,
                   .a = &a,
                   .result = &rank,
                   .prepare_only = true},
                  [&](const SpectralProblem& problem) { rcond = problem.rcond; });
    EXPECT_EQ(rcond, epsilons * std::numeric_limits<float>::epsilon());
  }
}

class BadRectangularArgument : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(memory, std::vector<float>(memory.size(), 7)) << "something was written";
    EXPECT_EQ(integers, std::vector<std::int32_t>(integers.size(), 7)) << "something was written";
  }

  /// The part of the memory with this number.
  View<float> part(int number, const Extents& shape) {
    return row_major(&memory[100 * number], shape);
  }

  void expect_bad_fit(const LstsqOptions<float>& options, const std::string& text) {
    expect_error([&] { lstsq(a, b, x, rank, options); }, text);
  }

  std::vector<float> memory = std::vector<float>(500, 7);
  std::vector<std::int32_t> integers = std::vector<std::int32_t>(2, 7);
  View<float> a = part(0, {2, 4, 3});
  View<float> b = part(1, {2, 4, 5});
  View<float> x = part(2, {2, 3, 5});
  View<std::int32_t> rank = row_major(integers.data(), {2});
};

TEST_F(BadRectangularArgument, Qr) {
  const View<float> r = part(3, {2, 3, 3});
  const View<float> whole_q = part(4, {2, 4, 4});
  expect_error([&] { qr(a, b, r); }, "q has shape (2, 4, 5), expected (2, 4, 3) or (2, 4, 4)");
  expect_error([&] { qr(a, whole_q, r); }, "r has shape (2, 3, 3), expected (2, 4, 3)");
  expect_error([&] { qr(a, x); }, "r has shape (2, 3, 5), expected (2, 3, 3)");
  expect_error([&] { qr(a, a, r); }, "q overlaps a");
  expect_error([&] { qr_raw(a, r, x.column(0)); }, "h has shape (2, 3, 3), expected (2, 4, 3)");
  expect_error([&] { qr_raw(r, r, b.column(0)); }, "tau has shape (2, 4), expected (2, 3)");
  expect_error([&] { qr(a, r, {.status = rank[0]}); }, "status has shape (), expected (2,)");
}

TEST_F(BadRectangularArgument, Lstsq) {
  expect_error([&] { lstsq(a, x, x, rank); },
               "b has shape (2, 3, 5), expected (4,) or (..., 4, k)");
  expect_error([&] { lstsq(a, b, b, rank); }, "x has shape (2, 4, 5), expected (2, 3, 5)");
  expect_error([&] { lstsq(a, b[0].column(0), x, rank); },
               "x has shape (2, 3, 5), expected (2, 3)");
  expect_error([&] { lstsq(a, b, x, rank[0]); }, "rank has shape (), expected (2,)");
  expect_bad_fit({.rcond = -1}, "rcond is -1, expected a number that is not negative");
  expect_bad_fit({.weights = part(3, {2, 3})}, "weights has shape (2, 3), expected (..., 4)");
  expect_bad_fit({.weights = part(3, {3, 4})}, "expected a batch that broadcasts with (2,)");
  expect_bad_fit({.weights = row_major(memory.data(), {4}, gpu(0))}, "weights is on cuda:0");
  expect_bad_fit({.weights = part(2, {4})}, "x overlaps weights");
  expect_bad_fit({.residuals = part(3, {2})}, "residuals has shape (2,), expected (2, 5)");
  expect_bad_fit({.singular_values = part(3, {2, 4})}, "singular_values has shape (2, 4)");
  expect_bad_fit({.status = rank}, "status overlaps rank");
}

TEST_F(BadRectangularArgument, TheFirstNegativeWeightIsNamed) {
  const std::array<float, 8> weights{-0.0F, 1, 1, -3, 1, 1, -0.5, 1};
  expect_bad_fit({.weights = row_major(weights.data(), {2, 4})}, "has -3 at index (0, 3)");
  expect_bad_fit({.weights = batch_last(weights.data(), {2, 4})}, "has -0.5 at index (0, 3)");
  expect_bad_fit({.weights = View(&weights[7], {2, 4}, {0, -1})}, "has -0.5 at index (0, 1)");
}

TEST_F(BadRectangularArgument, PinvRankAndCond) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  expect_error([&] { pinv(a, b); }, "inverse has shape (2, 4, 5), expected (2, 3, 4)");
  expect_error([&] { pinv(a, a.transposed()); }, "inverse overlaps a");
  expect_error([&] { matrix_rank(a, rank, {.rtol = nan}); }, "rtol is nan");
  expect_error([&] { matrix_rank(a, rank, {.tol = -1}); }, "tol is -1");
  expect_error([&] { matrix_rank(a, rank, {.rtol = 0, .tol = 0}); }, "tol and rtol are both set");
  expect_error([&] { cond(a, x.row(0)); }, "result has shape (2, 5), expected (2,)");
}

}  // namespace
}  // namespace shoal::test
