// Each C function for QR, least squares and rank passes its arguments on. The numbers are worked
// out.
#include "tests/c_arrays.hpp"

namespace shoal::test {
namespace {

using namespace std::complex_literals;

constexpr double unset = SHOAL_DEFAULT_CUTOFF;

class CRectangular : public OnEachDevice {
 protected:
  static Array<Complex> output(std::int64_t rows, std::int64_t columns) {
    return {device(), {rows, columns}, Entries(rows * columns, 7)};
  }
};

TEST_P(CRectangular, TheShapesChooseTheModeOfQr) {
  const Array<Complex> a(device(), {2, 1}, {3, 4i});
  const auto q = output(2, 1);
  const auto r = output(1, 1);
  expect_success(shoal_qr(nullptr, &a.array, nullptr, &r.array, nullptr));
  expect_entries(r, {-5});
  expect_success(shoal_qr(nullptr, &a.array, &q.array, &r.array, nullptr));
  expect_entries(q, {-0.6, -0.8i});

  const auto whole_q = output(2, 2);
  const auto tall = output(2, 1);
  expect_success(shoal_qr(nullptr, &a.array, &whole_q.array, &tall.array, nullptr));
  expect_entries(whole_q, {-0.6, 0.8i, -0.8i, 0.6});
  expect_entries(tall, {-5, 0});

  const Array<Complex> tau(device(), {1}, {7});
  expect_success(shoal_qr_raw(nullptr, &a.array, &tall.array, &tau.array, nullptr));
  expect_entries(tall, {-5, 0.5i});
  expect_entries(tau, {1.6});
}

TEST_P(CRectangular, WeightedMeans) {
  const Array<Complex> a(device(), {3, 1}, {1, 1, 1});
  const Array<Complex> b(device(), {3}, {0, 4i, unread});
  const Array<double> weights(device(), {2, 3}, {1, 3, 0, 1, -1, 0});
  const auto x = output(2, 1);
  const Array<double> residuals(device(), {2}, {7, 7});
  const Array<std::int32_t> rank(device(), {2}, Codes(2));
  const Array<double> values(device(), {2, 1}, {7, 7});
  const Buffer<std::int32_t> status(device(), Codes(3, -1));
  expect_success(shoal_lstsq(nullptr, &a.array, &b.array, &weights.array, &x.array,
                             &residuals.array, &rank.array, &values.array, unset, status.data()));
  EXPECT_LE(std::abs(x.buffer.to_host()[0] - 3i), 1e-14);
  EXPECT_NEAR(residuals.buffer.to_host()[0], 12, 1e-13);
  EXPECT_NEAR(values.buffer.to_host()[0], 2, 1e-14);
  EXPECT_EQ(rank.buffer.to_host(), (Codes{1, -1}));
  EXPECT_EQ(status.to_host(), (Codes{0, SHOAL_STATUS_INVALID_ENTRIES, -1}));
}

TEST_P(CRectangular, CutOffs) {
  const Array<Complex> a(device(), {2, 2}, {8, 0, 0, 2i});
  const Array<Complex> b(device(), {2}, {8, 2i});
  const Array<Complex> x(device(), {2}, Entries(2));
  const Array<std::int32_t> rank(device(), {}, {7});
  const auto inverse = output(2, 2);
  for (const auto& [rcond, kept] : {std::pair{unset, 1.0}, {0.5, 0.0}}) {
    expect_success(shoal_lstsq(nullptr, &a.array, &b.array, nullptr, &x.array, nullptr, &rank.array,
                               nullptr, rcond, nullptr));
    expect_entries(x, {1, kept});
  }
  for (const auto& [rtol, tol, kept] :
       {std::array{unset, unset, 1.0}, {0.5, unset, 0.0}, {unset, 0.5, 1.0}, {unset, 3.0, 0.0}}) {
    expect_success(shoal_pinv(nullptr, &a.array, &inverse.array, rtol, tol, nullptr));
    expect_entries(inverse, {0.125, 0, 0, -0.5i * kept});
    expect_success(shoal_matrix_rank(nullptr, &a.array, &rank.array, rtol, tol, nullptr));
    EXPECT_EQ(rank.buffer.to_host()[0], 1 + kept);
  }
  const Array<double> result(device(), {}, {7});
  expect_success(shoal_cond(nullptr, &a.array, &result.array, nullptr));
  EXPECT_NEAR(result.buffer.to_host()[0], 4, 1e-14);
}

TEST_P(CRectangular, PreparingChecksAndRunsNothing) {
  const auto absent = [](shoal_dtype dtype, const std::vector<std::int64_t>& shape) {
    return shoal_packed(nullptr, dtype, device(), SHOAL_ROW_MAJOR, shape.size(), shape.data());
  };
  const shoal_array squares = absent(SHOAL_FLOAT32, {9, 2, 2});
  const shoal_array vectors = absent(SHOAL_FLOAT32, {9, 2});
  const shoal_array numbers = absent(SHOAL_FLOAT32, {9});
  const shoal_array rank = absent(SHOAL_INT32, {9});
  auto* const prepare = SHOAL_PREPARE_ONLY;
  expect_success(shoal_qr(prepare, &squares, &squares, &squares, nullptr));
  expect_success(shoal_qr_raw(prepare, &squares, &squares, &vectors, nullptr));
  expect_success(shoal_lstsq(prepare, &squares, &squares, &vectors, &squares, &vectors, &rank,
                             nullptr, unset, nullptr));
  expect_success(shoal_pinv(prepare, &squares, &squares, unset, unset, nullptr));
  expect_success(shoal_matrix_rank(prepare, &squares, &rank, unset, unset, nullptr));
  expect_success(shoal_cond(prepare, &squares, &numbers, nullptr));
  expect_rejected(shoal_cond(prepare, &squares, &vectors, nullptr),
                  "result has shape (9, 2), expected (9,)");
}

INSTANTIATE_ON_EACH_DEVICE(CRectangular);

TEST(CRectangularErrors, BadArgumentsGetACodeAndAMessage) {
  const Array<float> matrix(host, {1, 1}, {1});
  const Array<float> output(host, {1, 1}, {7});
  const Array<float> weights(host, {1}, {-1});
  const Array<std::int32_t> rank(host, {}, {7});
  const shoal_array* const a = &matrix.array;
  const shoal_array* const x = &output.array;
  std::int32_t status = -1;
  const auto lstsq = [&](const shoal_array* b, const shoal_array* ranks, double rcond) {
    return shoal_lstsq(nullptr, a, b, &weights.array, x, nullptr, ranks, nullptr, rcond, nullptr);
  };
  expect_rejected(shoal_qr(nullptr, nullptr, nullptr, x, &status), "a is null");
  expect_rejected(shoal_qr(nullptr, a, x, nullptr, &status), "r is null");
  expect_rejected(shoal_qr_raw(nullptr, a, x, nullptr, &status), "tau is null");
  expect_rejected(lstsq(nullptr, &rank.array, unset), "b is null");
  expect_rejected(lstsq(a, nullptr, unset), "rank is null");
  expect_rejected(lstsq(a, &rank.array, -2), "rcond is -2, expected a number that is not negative");
  expect_rejected(lstsq(a, &rank.array, unset), "weights has -1 at index (0,)");
  expect_rejected(shoal_pinv(nullptr, a, nullptr, unset, unset, &status), "inverse is null");
  expect_rejected(shoal_pinv(nullptr, a, x, 0, 0, &status), "tol and rtol are both set");
  expect_rejected(shoal_matrix_rank(nullptr, a, x, unset, unset, &status),
                  "rank has type float32, expected int32");
  expect_rejected(shoal_cond(nullptr, &rank.array, x, &status), "a has 0 dimensions");
  EXPECT_EQ(status, -1);
  EXPECT_EQ(output.buffer.to_host()[0], 7);
}

}  // namespace
}  // namespace shoal::test
