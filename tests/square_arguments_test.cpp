// The C++ interface to square matrices: broadcasting, what back ends are given, and bad arguments.
#include "ops/square.hpp"
#include "tests/devices.hpp"

namespace shoal::test {
namespace {

using detail::SquareFunction;

/// What a back end is given for a call whose data may be null.
std::vector<SquareProblem> problems_of(detail::SquareCall call) {
  std::vector<SquareProblem> problems;
  call.prepare_only = true;
  ops::square(call, [&](const SquareProblem& problem) { problems.push_back(problem); });
  return problems;
}

std::vector<SquareProblem> solve_problems(const Extents& a, const Extents& b, const Extents& x) {
  return problems_of({.function = SquareFunction::solve,
                      .a = &row_major<float>(nullptr, a).descriptor(),
                      .b = &row_major<float>(nullptr, b).descriptor(),
                      .x = &row_major<float>(nullptr, x).descriptor()});
}

TEST(SquareProblems, ASharedMatrixHasAStrideOfZeroInAMergedBatch) {
  for (const Extents& a : {Extents{3, 3}, Extents{1, 3, 3}, Extents{1, 1, 3, 3}}) {
    const SquareProblem problem = solve_problems(a, {4, 5, 3, 2}, {4, 5, 3, 2}).at(0);
    EXPECT_EQ(problem.batch.rank, 1);
    EXPECT_EQ(problem.batch.count, 20);
    EXPECT_EQ(problem.a.batch_strides[0], 0);
    EXPECT_EQ(problem.b.batch_strides[0], 6);
    EXPECT_EQ(problem.sides, 2);
  }
}

TEST(SquareProblems, AVectorIsOneColumn) {
  const SquareProblem problem = solve_problems({3, 3, 3}, {3}, {3, 3}).at(0);
  EXPECT_EQ(problem.sides, 1);
  EXPECT_EQ(problem.b.row_stride, 1);
  EXPECT_EQ(problem.b.batch_strides[0], 0);
  EXPECT_EQ(problem.x.row_stride, 1);
  EXPECT_EQ(problem.x.batch_strides[0], 3);
}

TEST(SquareProblems, OnlyAnEmptyBatchSkipsTheBackEnd) {
  EXPECT_EQ(solve_problems({0, 3, 3}, {1, 3, 2}, {0, 3, 2}).size(), 0);
  EXPECT_EQ(solve_problems({2, 0, 0}, {0}, {2, 0}).size(), 1);
  EXPECT_EQ(solve_problems({2, 3, 3}, {3, 0}, {2, 3, 0}).size(), 1);
}

TEST(SquareProblems, RealMatricesAreNeverConjugated) {
  const auto conjugates = [](const auto& a) {
    const shoal_array* const array = &a.descriptor();
    return problems_of({.function = SquareFunction::solve_triangular,
                        .a = array,
                        .b = array,
                        .x = array,
                        .transpose = Transpose::adjoint})
        .at(0)
        .form.conjugate;
  };
  EXPECT_EQ(conjugates(row_major<float>(nullptr, {3, 3})), 0);
  EXPECT_EQ(conjugates(row_major<std::complex<float>>(nullptr, {3, 3})), 1);
}

class BadSquareArgument : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(memory, std::vector<float>(memory.size(), 7)) << "something was written";
    EXPECT_EQ(integers, std::vector<std::int32_t>(integers.size(), 7)) << "something was written";
  }

  std::vector<float> memory = std::vector<float>(500, 7);
  std::vector<std::int32_t> integers = std::vector<std::int32_t>(100, 7);
  View<float> a = row_major(&memory[0], {2, 3, 3});
  View<float> b = row_major(&memory[100], {2, 3, 4});
  View<float> x = row_major(&memory[200], {2, 3, 4});
  View<float> factor = row_major(&memory[300], {2, 3, 3});
  View<float> result = row_major(&memory[400], {2});
  View<std::int32_t> pivots = row_major(integers.data(), {2, 3});
};

TEST_F(BadSquareArgument, InputShapes) {
  expect_error([&] { det(a[0].row(0), result); }, "a has 1 dimensions, expected from 2");
  expect_error([&] { inv(b, x); }, "a has shape (2, 3, 4), expected square matrices");
  expect_error([&] { cho_solve(b, b, x); }, "factor has shape (2, 3, 4), expected square");
  expect_error([&] { solve(a, b.column(0), x); },
               "b has shape (2, 3), expected (3,) or (..., 3, k)");
  expect_error([&] { solve(a, b[0].row(0), x); }, "b has shape (4,), expected (3,) or");
  expect_error([&] { solve(a, result[0], x); }, "b has 0 dimensions");
  expect_error(
      [&] {
        solve(a, row_major(b.data(), {5, 3, 4}), x);
      },
      "b has shape (5, 3, 4), expected a batch that broadcasts with (2,)");
  expect_error([&] { lu_solve(a, pivots.transposed(), b, x); },
               "pivots has shape (3, 2), expected (..., 3)");
  expect_error(
      [&] {
        lu_solve(a, row_major(pivots.data(), {4, 3}), b, x);
      },
      "pivots has shape (4, 3), expected a batch");
}

TEST_F(BadSquareArgument, OutputsDoNotBroadcast) {
  expect_error([&] { solve(a[0], b, x[0]); }, "x has shape (3, 4), expected (2, 3, 4)");
  expect_error([&] { solve(a[0], b[0], x); }, "x has shape (2, 3, 4), expected (3, 4)");
  expect_error([&] { solve(a, b[0].column(0), x); }, "x has shape (2, 3, 4), expected (2, 3)");
  expect_error([&] { det(a, result[0]); }, "result has shape (), expected (2,)");
  expect_error([&] { slogdet(a, result, x); }, "log has shape (2, 3, 4), expected (2,)");
  expect_error([&] { lu_factor(a, factor, pivots[0]); }, "pivots has shape (3,), expected (2, 3)");
  expect_error([&] { solve(a[0], b, x, {.status = pivots[0][0]}); },
               "status has shape (), expected (2,)");
}

TEST_F(BadSquareArgument, Memory) {
  expect_error([&] { inv(a, a); }, "inverse overlaps a");
  expect_error([&] { solve(a, b, b); }, "x overlaps b");
  expect_error([&] { slogdet(a, result, result); }, "log overlaps sign");
  expect_error([&] { lu_solve(a, pivots, b, x, {.status = pivots.column(0)}); },
               "status overlaps pivots");
  expect_error([&] { solve(a, row_major<float>(nullptr, {3, 4}), x); }, "b has null data");
  expect_error(
      [&] {
        solve(a, row_major(b.data(), {3, 4}, gpu()), x);
      },
      "b is on cuda:0, expected cpu, where a is");
}

TEST_F(BadSquareArgument, OptionsThatAFunctionDoesNotUse) {
  expect_error([&] { solve(a, b, x, {.positive_definite = true}); },
               "positive_definite is set, expected its default: solve does not use it");
  expect_error([&] { det(a, result, {.upper = true}); }, "only with positive_definite");
  expect_error([&] { lu_solve(a, pivots, b, x, {.upper = true}); }, "upper is set");
  expect_error([&] { cholesky(a, factor, {.unit_diagonal = true}); }, "unit_diagonal is set");
  expect_error([&] { cho_solve(a, b, x, {.transpose = Transpose::adjoint}); }, "transpose is set");
  expect_error([&] { solve_triangular(a, b, x, {.transpose = Transpose{3}}); }, "transpose is 3");
}

class SquareBatches : public OnEachDevice {};

TEST_P(SquareBatches, InputsTakeTurnsToBroadcastOverManyDimensions) {
  // Six dimensions of two cannot merge. Matrix i is 2^i I, and right-hand side j is (j, -j).
  std::vector<double> matrices(8 * 4);
  std::vector<double> sides(8 * 2);
  for (int k = 0; k < 8; ++k) {
    matrices[4 * k] = matrices[4 * k + 3] = 1 << k;
    sides[2 * k + 1] = -(sides[2 * k] = k);
  }
  const Buffer<double> a(device(), matrices);
  const Buffer<double> b(device(), sides);
  const Buffer<double> x(device(), 64 * 2);
  const Buffer<std::int32_t> status(device(), std::vector<std::int32_t>(64, -1));
  solve(row_major(a.data(), {2, 1, 2, 1, 2, 1, 2, 2}, device()),
        row_major(b.data(), {2, 1, 2, 1, 2, 2, 1}, device()),
        row_major(x.data(), {2, 2, 2, 2, 2, 2, 2, 1}, device()),
        {.status = row_major(status.data(), {2, 2, 2, 2, 2, 2}, device())});
  const std::vector<double> solutions = x.to_host();
  const auto even_bits = [](int bits) { return (bits & 1) | (bits >> 1 & 2) | (bits >> 2 & 4); };
  for (int item = 0; item < 64; ++item) {
    const double expected = std::ldexp(even_bits(item), -even_bits(item >> 1));
    EXPECT_EQ(solutions[2 * item], expected) << item;
    EXPECT_EQ(solutions[2 * item + 1], -expected) << item;
  }
  EXPECT_EQ(status.to_host(), std::vector<std::int32_t>(64, 0));
}

TEST_P(SquareBatches, PivotsBroadcastLikeAnyInput) {
  const Buffer<float> lu(device(), std::vector<float>{1, 0, 0, 1});
  const Buffer<std::int32_t> pivots(device(), std::vector<std::int32_t>{0, 1, 1, 1});
  const Buffer<float> b(device(), std::vector<float>{5, 6});
  const Buffer<float> x(device(), 4);
  lu_solve(row_major(lu.data(), {2, 2}, device()), row_major(pivots.data(), {2, 2}, device()),
           row_major(b.data(), {2}, device()), row_major(x.data(), {2, 2}, device()));
  EXPECT_EQ(x.to_host(), (std::vector<float>{5, 6, 6, 5}));
}

TEST_P(SquareBatches, APositiveDefiniteDeterminantMayReadTheUpperTriangle) {
  const Buffer<float> a(device(), std::vector<float>{4, 2, std::nanf(""), 5});
  const Buffer<float> result(device(), 1);
  det(row_major(a.data(), {2, 2}, device()), row_major(result.data(), {1}, device())[0],
      {.positive_definite = true, .upper = true});
  EXPECT_FLOAT_EQ(result.to_host()[0], 16);
}

INSTANTIATE_ON_EACH_DEVICE(SquareBatches);

}  // namespace
}  // namespace shoal::test
