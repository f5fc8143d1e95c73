#include "support/svd_error.hpp"
#include "tests/devices.hpp"

namespace shoal::test {
namespace {

using Complex = std::complex<float>;

void expect_rejected(shoal_result result, const std::string& text) {
  EXPECT_EQ(result, SHOAL_ERROR_INVALID_ARGUMENT);
  EXPECT_NE(std::string(shoal_last_error()).find(text), std::string::npos) << shoal_last_error();
}

class CApi : public OnEachDevice {};

TEST_P(CApi, TheOperatorReadsHwcAndReturnsV) {
  constexpr int count = 37;
  for (const auto& [m, n] : {std::pair{5, 3}, {3, 5}}) {
    const shoal_svd_requirements requirements{m, n, count, SHOAL_COMPLEX64, SHOAL_HWC, device()};
    shoal_svd_operator op = nullptr;
    ASSERT_EQ(shoal_svd_create(&op, &requirements), SHOAL_SUCCESS) << shoal_last_error();
    support::SvdArrays<Complex> arrays(support::normal_matrices<Complex>(count, m, n, SHOAL_HWC),
                                       device());
    support::Resident<Complex> v({count, n, 3, SHOAL_HWC}, device());
    const Buffer<std::int32_t> status(device(), std::vector<std::int32_t>(count, -1));
    ASSERT_EQ(
        shoal_svd_submit(op, nullptr, &arrays.a.view.descriptor(), &arrays.u.view.descriptor(),
                         &arrays.s.view.descriptor(), &v.view.descriptor(), 30, 0, status.data()),
        SHOAL_SUCCESS)
        << shoal_last_error();
    shoal_svd_destroy(op);

    arrays.fetch();
    v.fetch();
    for (int item = 0; item < count; ++item) {
      for (int i = 0; i < 3 * n; ++i)
        arrays.vh.matrices(item, i % 3, i / 3) = std::conj(v.matrices(item, i / 3, i % 3));
    }
    EXPECT_LE(support::svd_error(arrays).worst(), support::error_bound(m, n));
    EXPECT_EQ(status.to_host(), std::vector<std::int32_t>(count, 0));
  }
}

TEST_P(CApi, OneCallGivesVhOrTheValuesAlone) {
  support::SvdArrays<double> arrays(support::normal_matrices<double>(5, 2, 3), device(), true);
  const detail::SvdCall call = arrays.call();
  ASSERT_EQ(shoal_svd(nullptr, call.a, call.u, call.s, call.v, 0, 0, nullptr), SHOAL_SUCCESS);
  arrays.fetch();
  EXPECT_LE(support::svd_error(arrays).worst(), support::error_bound(2, 3));

  support::Resident<double> s({5, 1, 2}, device());
  ASSERT_EQ(shoal_svdvals(nullptr, call.a, &s.view.descriptor(), nullptr), SHOAL_SUCCESS);
  EXPECT_NEAR(s.fetch()(4, 0, 1), arrays.s.matrices(4, 0, 1), 1e-14);
}

TEST_P(CApi, HermitianMatricesAreReadFromOneTriangle) {
  using support::Factors;
  const auto upper = support::normal_matrices<Complex>(5, 4, 4);
  auto transposes = upper;
  transposes.layout = SHOAL_COLUMN_MAJOR;
  for (Complex& x : transposes.entries) x = std::conj(x);
  support::SvdArrays<Complex> arrays(support::mirrored(transposes), device(), false, Factors::eigh);
  const support::Resident<Complex> given(upper, device());
  const detail::SvdCall call = arrays.call();
  ASSERT_EQ(shoal_eigh(nullptr, &given.view.descriptor(), call.s, call.u, SHOAL_UPPER, nullptr),
            SHOAL_SUCCESS);
  arrays.fetch();
  EXPECT_LE(support::svd_error(arrays).worst(), support::error_bound(4, 4));

  support::Resident<float> w({5, 1, 4}, device());
  ASSERT_EQ(shoal_eigvalsh(nullptr, call.a, &w.view.descriptor(), SHOAL_LOWER, nullptr),
            SHOAL_SUCCESS);
  EXPECT_NEAR(w.fetch()(4, 0, 3), arrays.s.matrices(4, 0, 3), 1e-5);

  arrays.factors = Factors::hermitian_svd;
  ASSERT_EQ(shoal_svd_hermitian(nullptr, call.a, call.u, call.s, call.v, nullptr), SHOAL_SUCCESS);
  arrays.fetch();
  EXPECT_LE(support::svd_error(arrays).worst(), support::error_bound(4, 4));
  expect_rejected(shoal_polar(nullptr, call.a, call.u, call.v, 1, nullptr), "expected a real type");
}

TEST_P(CApi, PolarMayLeaveOutP) {
  support::SvdArrays<double> arrays(support::normal_matrices<double>(70, 3, 3), device(), false,
                                    support::Factors::rotation);
  const detail::SvdCall call = arrays.call();
  ASSERT_EQ(shoal_polar(nullptr, call.a, call.u, call.v, 1, nullptr), SHOAL_SUCCESS);
  arrays.fetch();
  EXPECT_LE(support::svd_error(arrays).worst(), support::error_bound(3, 3));
  support::Resident<double> alone({70, 3, 3}, device());
  polar(arrays.a.view, alone.view, {.proper = true});
  EXPECT_EQ(alone.fetch().entries, arrays.u.matrices.entries);
}

TEST(CErrors, EigenvaluesAndRotationsNeedSquareMatrices) {
  const support::SvdArrays<float> arrays({4, 3, 2}, host);
  const detail::SvdCall call = arrays.call();
  const char* const message = "a has shape (4, 3, 2), expected square matrices";
  expect_rejected(shoal_eigh(nullptr, call.a, call.s, call.v, SHOAL_LOWER, nullptr), message);
  expect_rejected(shoal_svd_hermitian(nullptr, call.a, nullptr, call.s, nullptr, nullptr), message);
  expect_rejected(shoal_polar(nullptr, call.a, call.u, nullptr, 1, nullptr), message);
  expect_error([&] { eigvalsh(arrays.a.view, arrays.s.view); }, message);
  expect_error([&] { eigh(arrays.a.view, arrays.s.view, arrays.vh.view); }, message);
  expect_error([&] { polar(arrays.a.view, arrays.u.view, arrays.vh.view, {.proper = true}); },
               message);
}

INSTANTIATE_ON_EACH_DEVICE(CApi);

TEST(CErrors, BadArgumentsGetACodeAndAMessage) {
  shoal_svd_requirements requirements{3, 2, 4, SHOAL_INT32, SHOAL_ROW_MAJOR, host};
  shoal_svd_operator op = nullptr;
  expect_rejected(shoal_svd_create(nullptr, &requirements), "op is null");
  expect_rejected(shoal_svd_create(&op, nullptr), "requirements is null");
  expect_rejected(shoal_svd_create(&op, &requirements), "has type int32");
  EXPECT_EQ(op, nullptr);

  requirements.dtype = SHOAL_FLOAT32;
  ASSERT_EQ(shoal_svd_create(&op, &requirements), SHOAL_SUCCESS);
  const support::SvdArrays<float> arrays({4, 3, 2}, host);
  const support::SvdArrays<double> other({4, 3, 2}, host);
  const detail::SvdCall call = arrays.call();
  expect_rejected(shoal_svd_submit(nullptr, nullptr, call.a, call.u, call.s, call.v, 0, 0, nullptr),
                  "op is null");
  expect_rejected(shoal_svd_submit(op, nullptr, call.v, call.u, call.s, call.v, 0, 0, nullptr),
                  "src has shape (4, 2, 2), expected (4, 3, 2)");
  expect_rejected(
      shoal_svd_submit(op, nullptr, call.a, other.call().u, call.s, call.v, 0, 0, nullptr),
      "u has type float64, expected float32");
  expect_rejected(shoal_svd_submit(op, nullptr, call.a, call.u, call.s, nullptr, 0, 0, nullptr),
                  "v is null");
  shoal_svd_destroy(op);

  const shoal_array malformed = shoal_matrices(nullptr, SHOAL_FLOAT32, host, SHOAL_HWC, -1, 3, 2);
  expect_rejected(shoal_svdvals(nullptr, &malformed, call.s, nullptr), "a has");
}

}  // namespace
}  // namespace shoal::test
