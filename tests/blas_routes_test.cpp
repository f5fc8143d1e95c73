// A BLAS kernel of each GPU route: emulated on the host, compiled by NVRTC, and run on a GPU.
#include "base/array.hpp"
#include "cuda/blas.hpp"
#include "cuda/kernels/blas_kernel.hpp"
#include "cuda/nvrtc.hpp"
#include "ops/blas.hpp"
#include "support/blas_case.hpp"
#include "tests/devices.hpp"
#include "tests/emulator/emulated_kernel.hpp"

namespace shoal::test {
namespace {

using cuda::BlasPlan;
using cuda::BlasRoute;
using cuda::BlasStaging;
using cuda::Order;
using support::BlasCase;
using support::BlasLayout;
using enum BlasRoutine;
using enum MatrixKind;

constexpr BlasStaging by_rows(int width, int shared = 0) {
  return {{Order::rows, 1, width}, 0, shared};
}
constexpr BlasStaging by_columns(int width) { return {{Order::rows, 1, width}, 1, 0}; }
constexpr BlasStaging apart(int as_columns, Order order = Order::rows) {
  return {{order, 0, 1}, as_columns, 0};
}

constexpr Structure plain(int rows, int columns, int conjugated = 0) {
  Structure shape = Structure::plain(rows, columns);
  shape.conjugated = conjugated;
  return shape;
}

constexpr Structure triangle(int n, MatrixKind kind, Storage storage, int upper,
                             int diagonals = 1 << 30) {
  const int stored = std::min(diagonals, n - 1);
  return {n, n, upper != 0 ? 0 : stored, upper != 0 ? stored : 0, kind, storage, upper};
}

constexpr BlasPlan direct(BlasRoute route, int real_bytes, int is_complex, BlasForm form) {
  take_sizes(form, {});
  return {route, real_bytes, is_complex, form, {}, {}, {}};
}

struct Kernel {
  const char* name;
  BlasCase what;
  BlasPlan plan;
  void (*emulate)(const BlasProblem&);
};

template <BlasPlan Plan>
Kernel kernel(const char* name, const BlasCase& what) {
  return {name, what, Plan, [](const BlasProblem& problem) {
            const Offset count = cuda::launch_count(problem, Plan.route);
            if constexpr (Plan.route.matrices > 0) {
              emulate_kernel<cuda::StagedBlasBlock<Plan>>(Plan, cuda::BlasMemory(Plan).used,
                                                          problem, count, Plan.route.matrices);
            } else {
              emulate_kernel<cuda::DirectBlasBlock<Plan>>(Plan, {}, problem, count,
                                                          cuda::block_count(Plan.route));
            }
          }};
}

constexpr std::array<BlasLayout, 3> all(BlasLayout layout) { return {layout, layout, layout}; }

std::vector<Kernel> kernels() {
  using enum BlasTask;
  using enum Storage;
  const BlasOptions scaled{.alpha = -2, .beta = 0.5};
  const BlasOptions upper{.alpha = -2, .beta = 0.5, .upper = true};
  return {
      kernel<BlasPlan{{128, 64, 1, 1, 1},
                      4,
                      0,
                      {product, plain(3, 3), plain(3, 1), plain(3, 1)},
                      by_rows(1, 1),
                      by_columns(1),
                      by_columns(1)}>("SharedMatrix",
                                      {gemv, SHOAL_FLOAT32, 3, 3, 0, scaled, 300, {}, {true}}),
      kernel<BlasPlan{{2, 64, 1, 4, 4, Order::rows, 0, 32},
                      4,
                      0,
                      {product, plain(10, 8), plain(8, 12), plain(10, 12)},
                      by_rows(4),
                      by_rows(4),
                      by_rows(4)}>("PaddedProduct", {gemm, SHOAL_FLOAT32, 10, 12, 8, {}, 5}),
      kernel<BlasPlan{{4, 32, 1, 1, 1},
                      4,
                      1,
                      {product, triangle(7, hermitian, band, 1, 2), plain(7, 1), plain(7, 1)},
                      apart(1),
                      apart(1),
                      apart(1)}>("StridedBand", {hbmv, SHOAL_COMPLEX64, 7, 7, 2, upper, 11,
                                                 all(BlasLayout::padded_columns)}),
      kernel<BlasPlan{{2, 32, 1, 2, 2},
                      8,
                      0,
                      {update, plain(14, 1), plain(1, 14), triangle(14, symmetric, full, 1), 1},
                      by_columns(2),
                      by_rows(2),
                      by_rows(2)}>("TriangleUpdate", {syr2, SHOAL_FLOAT64, 14, 14, 0, upper, 5}),
      kernel<BlasPlan{{2, 32, 1, 4, 4, Order::rows, 1},
                      8,
                      0,
                      {update, plain(9, 5), plain(5, 9), triangle(9, symmetric, full, 0), 0, 1},
                      by_rows(1),
                      by_columns(1),
                      by_rows(1)}>("UnstagedTarget", {syrk, SHOAL_FLOAT64, 9, 9, 5, scaled, 5}),
      kernel<BlasPlan{{4, 64, 4, 4, 1},
                      4,
                      0,
                      {solve, triangle(10, triangular, packed, 1), {}, plain(10, 1)},
                      apart(0, Order::batch),
                      by_rows(1),
                      apart(1, Order::batch)}>(
          "TeamSolve",
          {tpsv, SHOAL_FLOAT32, 10, 10, 0, {.upper = true}, 9, all(BlasLayout::batch_last)}),
      kernel<direct({0, 64, 8, 1, 1}, 8, 1,
                    {product, triangle(1, hermitian, packed, 0), plain(1, 1), plain(1, 1)})>(
          "DirectTeam", {hpmv, SHOAL_COMPLEX128, 21, 21, 0, scaled, 3, all(BlasLayout::scattered)}),
      kernel<direct({0, 32, 1, 8, 1, Order::batch}, 4, 1,
                    {product, plain(1, 1), plain(1, 1, 1), plain(1, 1)})>(
          "DirectInterleaved",
          {gerc, SHOAL_COMPLEX64, 11, 3, 0, scaled, 37, all(BlasLayout::batch_last)}),
      kernel<direct({0, 32, 2, 4, 4}, 8, 0,
                    {solve, triangle(1, triangular, full, 0), {}, plain(1, 1)})>(
          "DirectSolve", {trsm, SHOAL_FLOAT64, 13, 6, 0, scaled, 3, all(BlasLayout::padded_rows)}),
  };
}

class BlasRoutes : public testing::TestWithParam<Kernel> {
 protected:
  static void expect_right(Device device, const ops::BlasBackEnd& back_end) {
    const support::BlasArrays arrays(GetParam().what, device);
    ops::blas(arrays.call(), back_end);
    EXPECT_LE(arrays.error(), arrays.error_bound());
  }
};

TEST_P(BlasRoutes, IsRightWhenEmulated) {
  expect_right(host, [](const BlasProblem& problem) {
    const Kernel& own = GetParam();
    BlasPlan planned =
        cuda::plan_for(problem, own.what.dtype, own.plan.route, {"", 90, 1, 1 << 16, 1 << 16})
            .value();
    planned.route.min_blocks = own.plan.route.min_blocks;
    ASSERT_EQ(cuda::kernel_of(planned).words, cuda::kernel_of(own.plan).words);
    own.emulate(problem);
  });
}

TEST_P(BlasRoutes, Compiles) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  EXPECT_EQ(cuda::compile(cuda::kernel_source(cuda::kernel_of(GetParam().plan)), 90).substr(1, 3),
            "ELF");
}

TEST_P(BlasRoutes, IsRightOnThe_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  expect_right(gpu(), [](const BlasProblem& problem) {
    cuda::launch_blas(problem, GetParam().plan, {0, nullptr, false});
  });
}

INSTANTIATE_TEST_SUITE_P(Each, BlasRoutes, testing::ValuesIn(kernels()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace shoal::test
