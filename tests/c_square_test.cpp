// Each C function on square matrices passes its arguments on. The numbers are small and worked out.
#include "tests/c_arrays.hpp"

namespace shoal::test {
namespace {

using namespace std::complex_literals;

class CSquare : public OnEachDevice {
 protected:
  static Array<Complex> matrix(const Entries& entries = Entries(4)) {
    return {device(), {2, 2}, entries};
  }
  static Array<Complex> vector(const Entries& entries = Entries(2)) {
    return {device(), {2}, entries};
  }
};

TEST_P(CSquare, Determinants) {
  const auto a = matrix({4, 3, 2, 5});
  const Array<Complex> result(device(), {}, {0});
  const Array<double> log(device(), {}, {0});
  for (const auto& [positive_definite, expected] : {std::pair{0, 14.0}, {1, 16.0}}) {
    expect_success(shoal_det(nullptr, &a.array, &result.array, positive_definite, nullptr));
    expect_entries(result, {expected});
    expect_success(
        shoal_slogdet(nullptr, &a.array, &result.array, &log.array, positive_definite, nullptr));
    expect_entries(result, {1});
    EXPECT_NEAR(log.buffer.to_host()[0], std::log(expected), 1e-14);
  }
}

TEST_P(CSquare, Inverse) {
  const auto a = matrix({1, 1i, 0, 2});
  const auto inverse = matrix();
  expect_success(shoal_inv(nullptr, &a.array, &inverse.array, nullptr));
  expect_entries(inverse, {1, -0.5i, 0, 0.5});
}

TEST_P(CSquare, TheStatusHasTheBroadcastBatch) {
  const Array<Complex> a(device(), {2, 1, 1, 1}, {2, 0});
  const Array<Complex> b(device(), {3, 1, 1}, {2, 4, 6});
  const Array<Complex> x(device(), {2, 3, 1, 1}, Entries(6));
  const Buffer<std::int32_t> status(device(), Codes(7, -1));
  expect_success(shoal_solve(nullptr, &a.array, &b.array, &x.array, status.data()));
  EXPECT_EQ(status.to_host(), (Codes{0, 0, 0, 1, 1, 1, -1}));
  EXPECT_EQ(x.buffer.to_host()[2], Complex(3));
}

TEST_P(CSquare, LuFactorsSolveInThreeWays) {
  const auto a = matrix({1, 3i, 2, 4});
  const auto lu = matrix();
  const Array<std::int32_t> pivots(device(), {2}, Codes(2));
  expect_success(shoal_lu_factor(nullptr, &a.array, &lu.array, &pivots.array, nullptr));
  expect_entries(lu, {2, 4, 0.5, -2.0 + 3i});
  EXPECT_EQ(pivots.buffer.to_host(), (Codes{1, 1}));
  for (const auto& [transpose, sides] : {std::pair{SHOAL_NO_TRANSPOSE, Entries{1.0 + 6i, 10}},
                                         {SHOAL_TRANSPOSE, Entries{5, 8.0 + 3i}},
                                         {SHOAL_ADJOINT, Entries{5, 8.0 - 3i}}}) {
    const auto b = vector(sides);
    const auto x = vector();
    expect_success(
        shoal_lu_solve(nullptr, &lu.array, &pivots.array, &b.array, &x.array, transpose, nullptr));
    expect_entries(x, {1, 2});
  }
}

TEST_P(CSquare, CholeskyOfEitherTriangle) {
  const auto b = vector({4.0 + 4i, 10.0 - 2i});
  for (const shoal_triangle triangle : {SHOAL_LOWER, SHOAL_UPPER}) {
    const bool upper = triangle == SHOAL_UPPER;
    const auto a = matrix(upper ? Entries{4, 2i, unread, 5} : Entries{4, unread, -2i, 5});
    const auto factor = matrix();
    const auto x = vector();
    expect_success(shoal_cholesky(nullptr, &a.array, &factor.array, triangle, nullptr));
    expect_entries(factor, upper ? Entries{2, 1i, 0, 2} : Entries{2, 0, -1i, 2});
    expect_success(shoal_cho_solve(nullptr, &factor.array, &b.array, &x.array, triangle, nullptr));
    expect_entries(x, {1, 2});
  }
}

TEST_P(CSquare, Triangles) {
  const auto a = matrix({2, 1i, 3, 4});
  const auto b = vector({2, 7});
  const auto x = vector();
  expect_success(shoal_solve_triangular(nullptr, &a.array, &b.array, &x.array, SHOAL_LOWER,
                                        SHOAL_NO_TRANSPOSE, 0, nullptr));
  expect_entries(x, {1, 1});
  expect_success(shoal_solve_triangular(nullptr, &a.array, &b.array, &x.array, SHOAL_UPPER,
                                        SHOAL_ADJOINT, 1, nullptr));
  expect_entries(x, {2, 7.0 + 2i});
}

TEST_P(CSquare, PreparingChecksAndRunsNothing) {
  const auto a = matrix({2, 0, 0, 2});
  const auto untouched = matrix({7, 7, 7, 7});
  const Buffer<std::int32_t> status(device(), Codes{-1});
  expect_success(shoal_inv(SHOAL_PREPARE_ONLY, &a.array, &untouched.array, status.data()));
  expect_success(shoal_synchronize(device(), SHOAL_PREPARE_ONLY));
  expect_entries(untouched, {7, 7, 7, 7});
  EXPECT_EQ(status.to_host(), Codes{-1});

  const shoal_array squares = shoal_matrices(nullptr, SHOAL_FLOAT32, device(), SHOAL_HWC, 9, 2, 2);
  const shoal_array rows = shoal_matrices(nullptr, SHOAL_FLOAT32, device(), SHOAL_HWC, 9, 1, 2);
  expect_success(shoal_inv(SHOAL_PREPARE_ONLY, &squares, &squares, nullptr));
  expect_success(shoal_svdvals(SHOAL_PREPARE_ONLY, &squares, &rows, nullptr));
  expect_rejected(shoal_inv(SHOAL_PREPARE_ONLY, &squares, &rows, nullptr),
                  "inverse has shape (9, 1, 2), expected (9, 2, 2)");
}

INSTANTIATE_ON_EACH_DEVICE(CSquare);

TEST(CSquareErrors, BadArgumentsGetACodeAndAMessage) {
  const Array<float> matrix(host, {1, 1}, {1});
  const Array<float> output(host, {1, 1}, {7});
  const Array<double> wider(host, {1}, {1});
  const Array<float> scalar(host, {}, {7});
  const shoal_array* const a = &matrix.array;
  const shoal_array* const x = &output.array;
  std::int32_t status = -1;
  expect_rejected(shoal_inv(nullptr, nullptr, x, &status), "a is null");
  expect_rejected(shoal_inv(nullptr, a, nullptr, &status), "inverse is null");
  expect_rejected(shoal_solve(nullptr, a, nullptr, x, &status), "b is null");
  expect_rejected(shoal_slogdet(nullptr, a, &scalar.array, nullptr, 0, &status), "log is null");
  expect_rejected(shoal_lu_factor(nullptr, a, x, nullptr, &status), "pivots is null");
  expect_rejected(shoal_lu_solve(nullptr, a, nullptr, a, x, SHOAL_TRANSPOSE, &status),
                  "pivots is null");
  expect_rejected(shoal_solve(nullptr, a, &wider.array, x, &status),
                  "b has type float64, expected float32");
  expect_rejected(shoal_lu_solve(nullptr, a, &wider.array, a, x, SHOAL_TRANSPOSE, &status),
                  "pivots has type float64, expected int32");
  expect_rejected(shoal_cholesky(nullptr, a, x, static_cast<shoal_triangle>('L'), &status),
                  "triangle is 76");
  EXPECT_EQ(status, -1);
  EXPECT_EQ(output.buffer.to_host()[0], 7);

  for (const int ndim : {-1, 2}) {
    const shoal_array malformed =
        shoal_packed(a->data, SHOAL_FLOAT32, host, SHOAL_HWC, ndim, nullptr);
    expect_rejected(shoal_inv(nullptr, &malformed, x, nullptr), "a has -1 dimensions");
  }
}

}  // namespace
}  // namespace shoal::test
