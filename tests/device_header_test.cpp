// <shoal/device.hpp> keeps the contract in a host loop, and in kernels that NVRTC compiles.
#include <fstream>
#include <sstream>

#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "tests/device_calls.hpp"
#include "tests/devices.hpp"
#include "tests/rectangular_checks.hpp"
#include "tests/square_checks.hpp"
#include "tests/svd_checks.hpp"

namespace shoal::test {
namespace {

std::string compile_file(const std::string& path, int architecture) {
  std::ostringstream text;
  text << std::ifstream(SHOAL_SOURCE_DIR "/" + path).rdbuf();
  return cuda::compile(text.str(), architecture);
}

class DeviceHeader : public OnEachDevice {
 protected:
  template <class Problem>
  static std::function<void(const Problem&)> back_end(void (*call)(const Problem&, Offset),
                                                      const char* kernel) {
    if (device().kind == SHOAL_CPU) {
      return [call](const Problem& problem) {
        for (Offset item = 0; item < problem.batch.count; ++item) call(problem, item);
      };
    }
    static const std::string cubin =
        compile_file("tests/device_calls.hpp", cuda::gpu_info(0).architecture);
    constexpr int threads = 64;
    return [function = cuda::load_function(0, cubin, kernel, threads, 0)](Problem problem) {
      std::array<void*, 1> arguments{&problem};
      cuda::launch({0, nullptr, false}, function, problem.batch.count / threads + 1, arguments);
    };
  }

  template <class T>
  static void expect_square_contract(int n, const ops::SquareBackEnd& run) {
    using enum SquareFunction;
    for (const SquareTask& task : std::vector<SquareTask>{{det},
                                                          {det, true},
                                                          {slogdet},
                                                          {slogdet, true},
                                                          {solve},
                                                          {inv},
                                                          {cholesky},
                                                          {lu_factor},
                                                          {lu_solve},
                                                          {cho_solve},
                                                          {solve_triangular, false, true}}) {
      SCOPED_TRACE(support::square_names.at(static_cast<int>(task.function)));
      expect_contract<T>({device(), run, task, n, 2});
    }
  }

  template <class T>
  static void expect_svd_contract(int m, int n, const ops::SvdBackEnd& run,
                                  Factors factors = Factors::svd) {
    for (const bool vectors : {true, is_polar(factors)}) {
      const Runner runner{
          .device = device(), .back_end = run, .vectors = vectors, .factors = factors};
      const auto a = runner.hard_input<T>(m, n, 3);
      expect_accurate(runner, a);
      expect_independent(runner, a, SHOAL_HWC);
    }
  }
};

TEST_P(DeviceHeader, SquareFunctionsKeepTheContract) {
  expect_square_contract<double>(6, back_end(DeviceCalls::real_square, "real_square"));
  expect_square_contract<std::complex<float>>(
      3, back_end(DeviceCalls::complex_square, "complex_square"));
}

TEST_P(DeviceHeader, SvdKeepsTheContract) {
  expect_svd_contract<float>(4, 3, back_end(DeviceCalls::tall_svd, "tall_svd"));
  expect_svd_contract<std::complex<double>>(2, 3, back_end(DeviceCalls::wide_svd, "wide_svd"));
}

TEST_P(DeviceHeader, EighAndPolarKeepTheContract) {
  expect_svd_contract<std::complex<float>>(
      5, 5, back_end(DeviceCalls::complex_eigh, "complex_eigh"), Factors::eigh);
  expect_svd_contract<std::complex<double>>(2, 3, back_end(DeviceCalls::wide_polar, "wide_polar"),
                                            Factors::polar);
  expect_svd_contract<float>(3, 3, back_end(DeviceCalls::nearest_rotation, "nearest_rotation"),
                             Factors::rotation);
}

TEST_P(DeviceHeader, RectangularFunctionsKeepTheContract) {
  using enum RectangularFunction;
  const RectangularBackEnd tall{.fit = back_end(DeviceCalls::tall_fit, "tall_fit")};
  const RectangularBackEnd wide{back_end(DeviceCalls::wide_fit, "wide_fit"),
                                back_end(DeviceCalls::wide_qr, "wide_qr"),
                                back_end(DeviceCalls::wide_spectral, "wide_spectral")};
  for (const std::optional<double> rcond : {std::optional<double>(), std::optional(1e-4)}) {
    const RectangularTask weighted{.function = lstsq, .weighted = true, .cutoff = rcond};
    expect_contract({device(), tall, SHOAL_FLOAT32, weighted, 6, 3, 2});
    expect_contract(
        {device(), wide, SHOAL_COMPLEX128, {.function = lstsq, .cutoff = rcond}, 2, 3, 2});
  }
  for (const QrForm form : {QrForm::reduced, QrForm::r})
    expect_contract({device(), wide, SHOAL_FLOAT64, {qr, form}, 3, 4});
  for (const RectangularFunction function : {pinv, matrix_rank, cond})
    expect_contract({device(), wide, SHOAL_COMPLEX64, {function}, 2, 3});
}

INSTANTIATE_ON_EACH_DEVICE(DeviceHeader);

TEST(DeviceFunctions, SolveForAVector) {
  const float a[2][2]{{0, 2}, {4, 1}};
  const float b[2]{6, 11};
  float x[2];
  EXPECT_EQ(device::solve(a, b, x), Status::ok);
  EXPECT_EQ(std::vector(x, x + 2), std::vector<float>({2, 3}));
  EXPECT_EQ((device::solve_triangular<false, true>(a, b, x)), Status::ok);
  EXPECT_EQ(std::vector(x, x + 2), std::vector<float>({6, -13}));
}

TEST(DeviceFunctions, FitALineToAVector) {
  const double a[3][2]{{1, 0}, {1, 1}, {1, 2}};
  const double b[3]{1, 2, 6};
  double x[2];
  const auto fit = device::lstsq(a, b, x);
  EXPECT_EQ(fit.status, Status::ok);
  EXPECT_EQ(fit.rank, 2);
  EXPECT_NEAR(x[0], 0.5, 1e-14);
  EXPECT_NEAR(x[1], 2.5, 1e-14);
  EXPECT_NEAR(fit.residuals[0], 1.5, 1e-14);
}

TEST(DeviceFunctions, CompileWithNvrtc) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  for (const char* path : {"examples/determinant_kernel.hpp", "tests/device_calls.hpp"})
    EXPECT_EQ(compile_file(path, 90).substr(1, 3), "ELF") << path;
}

}  // namespace
}  // namespace shoal::test
