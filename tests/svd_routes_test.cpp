// One kernel of each GPU route: emulated on the host, compiled by NVRTC, and run on a GPU.
#include "cuda/kernels/svd_kernel.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/svd.hpp"
#include "tests/devices.hpp"
#include "tests/emulator/emulated_kernel.hpp"
#include "tests/svd_checks.hpp"

namespace shoal::test {
namespace {

using cuda::Layout;
using cuda::Order;
using cuda::SvdPlan;
using cuda::SvdRoute;
using enum cuda::Place;
using enum SvdMethod;
constexpr auto eigh = SvdTask::eigh;
constexpr auto hermitian_svd = SvdTask::hermitian_svd;
constexpr auto polar = SvdTask::polar;
constexpr auto rotation = SvdTask::rotation;

enum class Form { thin, full, values };

/// Width 0 gives layouts that take any strides; others need dense row-major arrays.
template <class T, int M, int N, SvdRoute Route, Form Kind = Form::thin, int Width = 0,
          SvdTask Task = SvdTask::svd>
struct Kernel {
  using Entry = T;
  static constexpr int rows = M;
  static constexpr int columns = N;
  static constexpr Form form = Kind;
  static constexpr bool dense = Width > 0;

  static constexpr SvdPlan plan() {
    constexpr int length = std::max(M, N);
    constexpr bool exact = length <= 32 && Route.a != workspace;
    const auto layout = [](Order order, Order otherwise) {
      return dense ? Layout{order, 1, Width} : Layout{otherwise, 0, 1};
    };
    return {.route = Route,
            .real_bytes = sizeof(RealType<T>),
            .is_complex = support::is_complex<T>,
            .max_rows = exact ? length : (Route.a == workspace ? 0 : length + 4),
            .exact = exact,
            .columns = std::min(M, N),
            .block_columns = Kind == Form::full ? 4 : 0,
            .vectors = Kind != Form::values,
            .transposed = M < N,
            .conjugate_left = 0,
            .conjugate_right = Task <= SvdTask::hermitian_svd,
            .a_layout = layout(Order::rows, Order::batch),
            .left_layout = layout(Order::rows, Order::columns),
            .values_layout = layout(Order::rows, Order::batch),
            .right_layout =
                layout(Task <= SvdTask::hermitian_svd ? Order::columns : Order::rows, Order::rows),
            .task = Task};
  }
};

template <SvdTask Task, class T, int M, int N, SvdRoute Route, Form Kind = Form::thin>
using KernelOf = Kernel<T, M, N, Route, Kind, 0, Task>;

using C64 = std::complex<float>;
using C128 = std::complex<double>;
using Kernels = testing::Types<
    // A thread
    Kernel<float, 3, 3, SvdRoute{jacobi_by_rows, 1, 64, 1, registers, registers, registers, 1},
           Form::thin, 1>,
    Kernel<double, 5, 7, SvdRoute{bidiagonal, 1, 32, 1, registers, registers, shared, 1},
           Form::full>,
    // A team within a warp
    Kernel<C64, 35, 3, SvdRoute{jacobi_by_rows, 8, 32, 1, registers, registers, shared, 1}>,
    Kernel<float, 36, 4, SvdRoute{bidiagonal, 8, 64, 1, registers, registers, shared, 1},
           Form::thin, 4>,
    Kernel<C64, 10, 11, SvdRoute{bidiagonal, 4, 32, 1, shared, registers, shared, 0}, Form::full>,
    Kernel<float, 8, 8, SvdRoute{jacobi_by_pairs, 4, 32, 1, shared, shared, shared, 0}, Form::thin,
           4>,
    Kernel<C128, 9, 9, SvdRoute{jacobi_by_pairs, 16, 32, 1, shared, shared, shared, 0}>,
    Kernel<double, 12, 6, SvdRoute{jacobi_by_pairs, 8, 32, 1, shared, shared, shared, 0},
           Form::values>,
    Kernel<C64, 5, 40, SvdRoute{jacobi_by_pairs, 4, 32, 1, registers, shared, shared, 1, 1},
           Form::full>,
    // A block
    Kernel<float, 100, 6, SvdRoute{jacobi_by_pairs, 64, 64, 1, registers, shared, shared, 1, 1}>,
    Kernel<C128, 70, 5, SvdRoute{bidiagonal, 32, 32, 1, workspace, shared, shared, 0, 1}>,
    Kernel<double, 70, 4, SvdRoute{jacobi_by_pairs, 64, 64, 1, shared, shared, shared, 0}>,
    Kernel<float, 70, 6, SvdRoute{bidiagonal, 64, 64, 1, shared, shared, shared, 0}, Form::values>,
    Kernel<float, 9, 5, SvdRoute{jacobi_by_rows, 32, 32, 1, workspace, shared, shared, 0},
           Form::full>,
    Kernel<double, 3, 300, SvdRoute{bidiagonal, 256, 256, 1, workspace, workspace, workspace, 0}>,
    // Several pairs to a thread, and V that repeats the rotations
    Kernel<float, 11, 11, SvdRoute{jacobi_by_pairs, 8, 32, 1, shared, shared, shared, 0, 0, 3}>,
    Kernel<C64, 10, 9, SvdRoute{jacobi_by_pairs, 64, 64, 1, shared, workspace, shared, 0, 0, 2, 1}>,
    Kernel<double, 40, 6,
           SvdRoute{jacobi_by_pairs, 32, 32, 1, workspace, workspace, shared, 0, 1, 2, 1}>,
    // Hermitian matrices
    KernelOf<eigh, C64, 3, 3,
             SvdRoute{two_sided_jacobi, 1, 64, 1, registers, registers, registers, 1}>,
    KernelOf<hermitian_svd, double, 7, 7,
             SvdRoute{tridiagonal, 2, 32, 1, registers, registers, shared, 1}>,
    KernelOf<eigh, float, 13, 13, SvdRoute{tridiagonal, 8, 64, 1, registers, registers, shared, 0}>,
    KernelOf<hermitian_svd, C128, 9, 9, SvdRoute{tridiagonal, 4, 32, 1, shared, shared, shared, 0}>,
    KernelOf<eigh, float, 6, 6, SvdRoute{tridiagonal, 64, 64, 1, workspace, workspace, shared, 0}>,
    // Handing over to the library
    Kernel<C64, 18, 25, SvdRoute{library, 32, 32, 1, workspace, workspace, shared, 0}, Form::full>,
    KernelOf<eigh, C128, 19, 19, SvdRoute{library, 32, 32, 1, workspace, workspace, workspace, 0}>,
    // Polar decompositions
    KernelOf<rotation, float, 9, 9, SvdRoute{bidiagonal, 4, 32, 1, shared, registers, shared, 0}>,
    KernelOf<polar, C64, 3, 13,
             SvdRoute{jacobi_by_rows, 4, 32, 1, registers, registers, shared, 1}>,
    KernelOf<polar, double, 7, 6, SvdRoute{jacobi_by_pairs, 4, 32, 1, shared, shared, shared, 0}>>;

/// LAPACK stands in for cuSOLVER.
template <class K>
void emulate(const SvdProblem& problem) {
  using T = typename K::Entry;
  constexpr SvdPlan plan = K::plan();
  cuda::SvdLaunch launch{problem};
  const auto run = [&] {
    emulate_kernel<cuda::SvdBlock<plan>>(plan, cuda::SvdMemory(plan, problem.rows).used, launch,
                                         problem.batch.count, plan.matrices());
  };
  if constexpr (plan.route.method == library) {
    const int m = problem.rows;
    const int n = problem.columns;
    const Offset count = problem.batch.count;
    Matrices<T> a(count, m, n);
    Matrices<T> u(count, m, problem.full ? m : n);
    Matrices<RealType<T>> s(count, 1, n);
    Matrices<T> vh(count, n, n);
    std::vector<int> wanted(count);
    std::vector<int> infos(count);
    const auto bytes = [](auto& batch) { return reinterpret_cast<char*>(batch.entries.data()); };
    launch.handover = {bytes(a),      bytes(u),     bytes(s),  bytes(vh),
                       wanted.data(), infos.data(), u.columns, false};
    run();
    EXPECT_EQ(wanted, std::vector<int>(count, 1));
    support::LapackSvd<T> lapack(support::LapackSvd<T>::Driver::gesvd, m, n, true, problem.full);
    for (int item = 0; item < count; ++item) {
      if (is_hermitian(plan.task)) {
        support::LapackEigh<T>(true, n, true)(&a(item, 0, 0), &u(item, 0, 0), &s(item, 0, 0));
      } else {
        lapack(&a(item, 0, 0), &u(item, 0, 0), &s(item, 0, 0), &vh(item, 0, 0));
      }
    }
    if (is_hermitian(plan.task)) launch.handover.matrices = bytes(u);
    launch.handover.returning = true;
    return run();
  }
  run();
}

template <class K>
class Route : public testing::Test {
 protected:
  static void expect_contract(Device device, const ops::SvdBackEnd& back_end) {
    Runner runner{device, back_end, K::form != Form::values, K::form == Form::full};
    runner.factors = static_cast<Factors>(K::plan().task);
    const auto a = runner.hard_input<typename K::Entry>(K::rows, K::columns,
                                                        K::plan().route.team == 1 ? 5 : 1);
    expect_accurate(runner, a);
    const int matrices = 24 * K::plan().matrices();
    if (runner.factors == Factors::svd)
      expect_accurate(runner,
                      nearly_null_matrices<typename K::Entry>(matrices, K::rows, K::columns));
    expect_independent(runner, a, K::dense ? SHOAL_ROW_MAJOR : SHOAL_HWC);
  }
};

TYPED_TEST_SUITE(Route, Kernels, );

TYPED_TEST(Route, KeepsTheContractWhenEmulated) { this->expect_contract(host, emulate<TypeParam>); }

TYPED_TEST(Route, Compiles) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  const std::string cubin =
      cuda::compile(cuda::kernel_source({cuda::svd_family, TypeParam::plan()}), 90);
  EXPECT_EQ(cubin.substr(1, 3), "ELF");
}

TYPED_TEST(Route, KeepsTheContractOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  this->expect_contract(gpu(), [](const SvdProblem& problem) {
    cuda::svd(problem, TypeParam::plan(), {0, nullptr, false});
  });
}

}  // namespace
}  // namespace shoal::test
