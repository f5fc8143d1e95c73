// Kernels of each GPU route for square matrices: emulated on the host, compiled by NVRTC, and run
// on a GPU.
#include "cuda/kernels/square_kernel.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/square.hpp"
#include "tests/devices.hpp"
#include "tests/emulator/emulated_kernel.hpp"
#include "tests/square_checks.hpp"

namespace shoal::test {
namespace {

using cuda::Layout;
using cuda::Order;
using cuda::SquarePlan;
using cuda::SquareRoute;
using enum SquareFunction;

struct Shape {
  int n;
  int sides = n;
  int chunk = sides;
  int width = 0;  // 0 gives layouts that take any strides; others need dense row-major arrays
  bool passes = false;
};

template <class T, SquareTask Task, SquareForm Form, Shape Size, SquareRoute Route>
struct Kernel {
  using Entry = T;

  static SquareRunner runner(Device device, ops::SquareBackEnd back_end) {
    return {device, std::move(back_end), Task, Size.n, Size.sides};
  }

  static constexpr SquarePlan plan() {
    const auto layout = [](Order order, int width) {
      return Size.width > 0 ? Layout{Order::rows, 1, width} : Layout{order, 0, 1};
    };
    return {.route = Route,
            .form = Form,
            .real_bytes = sizeof(RealType<T>),
            .is_complex = support::is_complex<T>,
            .n = Size.n,
            .chunk = Size.chunk,
            .one_chunk = Size.chunk == Size.sides,
            .passes = Size.passes,
            .a_layout = layout(Order::batch, Size.width),
            .b_layout = layout(Order::columns, 1),
            .x_layout = layout(Order::rows, Form.takes_sides() ? 1 : Size.width)};
  }
};

template <int Team, int Threads = std::max(Team, 32), int Sharing = 4, int FirstHeld = 0>
constexpr SquareRoute rolled{Team, Threads, 1, Sharing, FirstHeld};
template <int Team, int Threads = 32>
constexpr SquareRoute unrolled{Team, Threads, 1, 1};

template <SquareOp Op>
constexpr SquareForm by_lu{Op};

using C64 = std::complex<float>;
using C128 = std::complex<double>;
using Op = SquareOp;
using Kernels = testing::Types<
    // A thread
    Kernel<double, SquareTask{det}, by_lu<Op::det>, Shape{4, 4, 4, 2}, unrolled<1, 64>>,
    Kernel<C64, SquareTask{inv}, by_lu<Op::inv>, Shape{3}, unrolled<1>>,
    Kernel<float, SquareTask{lu_solve}, by_lu<Op::substitute>, Shape{3, 3, 2, 0, true},
           unrolled<1>>,
    Kernel<float, SquareTask{cholesky}, cholesky_form(Op::cholesky), Shape{3}, unrolled<1>>,
    // A team within a warp
    Kernel<float, SquareTask{slogdet}, by_lu<Op::slogdet>, Shape{12, 12, 12, 4}, unrolled<4>>,
    Kernel<double, SquareTask{solve}, by_lu<Op::solve>, Shape{11, 1, 1, 0, true}, rolled<4, 64>>,
    Kernel<float, SquareTask{inv}, by_lu<Op::inv>, Shape{18, 18, 18, 2}, rolled<4>>,
    Kernel<C128, SquareTask{lu_factor}, by_lu<Op::lu_factor>, Shape{9}, rolled<8>>,
    Kernel<C64, SquareTask{cholesky}, cholesky_form(Op::cholesky), Shape{10, 10, 10, 2},
           unrolled<4>>,
    Kernel<C64, SquareTask{cho_solve, false, true}, cholesky_form(Op::substitute, true),
           Shape{7, 3, 2}, rolled<8>>,
    Kernel<C128, SquareTask{.function = lu_solve, .transpose = Transpose::adjoint},
           transposed_lu_form(true), Shape{9, 2}, rolled<4>>,
    Kernel<float, SquareTask{solve_triangular, false, true, true},
           triangular_form(false, true, false), Shape{13, 1}, rolled<2>>,
    // A block
    Kernel<float, SquareTask{solve}, by_lu<Op::solve>, Shape{34, 3}, rolled<64, 64, 8>>,
    Kernel<double, SquareTask{inv}, by_lu<Op::inv>, Shape{13, 13, 8}, rolled<96, 96, 4, 8>>,
    Kernel<float, SquareTask{det, true}, cholesky_form(Op::det), Shape{37}, rolled<32, 32, 4, 12>>>;

/// A quick method that doubted every matrix would still be right. Its bits give it away: they would
/// be those of the careful method.
template <class T>
void expect_quick(const SquareRunner& runner) {
  const SquareData<T> input = runner.ordinary<T>(40, 40);
  SquareRunner careful = runner;
  careful.device = host;
  careful.back_end = [](const SquareProblem& problem) {
    using Value = cuda::ValueOfKind<sizeof(RealType<T>), support::is_complex<T>>;
    CarefulStorage<Value, 64> storage;
    Solo team;
    CarefulSquare<Value, Solo> method(team, problem.n, storage.matrix, storage.vectors);
    for (Offset item = 0; item < problem.batch.count; ++item)
      redo(method, problem.form, problem, item, 0);
  };
  const SquareData<T> ours = runner.run(input);
  const SquareData<T> theirs = careful.run(input);
  int alike = 0;
  for (int item = 0; item < ours.count(); ++item)
    alike += same_outputs(ours, item, theirs, item) ? 1 : 0;
  EXPECT_LT(alike, ours.count() * 9 / 10);
}

template <class K>
class SquareRoutes : public testing::Test {
 protected:
  static constexpr SquarePlan plan = K::plan();

  static void expect_contract_on(Device device, const ops::SquareBackEnd& kernel) {
    using T = typename K::Entry;
    const SquareRunner runner = K::runner(device, [&](const SquareProblem& problem) {
      cuda::in_passes(problem, View<T>::dtype, plan.matrices() + 1, kernel);
    });
    expect_contract<T>(runner);
    if (plan.n >= 8 && (plan.form.op == Op::solve || plan.form.op == Op::inv))
      expect_quick<T>(runner);
    if (plan.passes != 0) expect_shared_matrix<T>(runner, 3 * plan.matrices() + 5);
  }
};

TYPED_TEST_SUITE(SquareRoutes, Kernels, );

TYPED_TEST(SquareRoutes, KeepTheContractWhenEmulated) {
  this->expect_contract_on(host, [](const SquareProblem& problem) {
    constexpr SquarePlan plan = TypeParam::plan();
    emulate_kernel<cuda::SquareBlock<plan>>(plan, cuda::SquareMemory(plan).used, problem);
  });
}

TYPED_TEST(SquareRoutes, Compile) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  const std::string cubin =
      cuda::compile(cuda::kernel_source({cuda::square_family, TypeParam::plan()}), 90);
  EXPECT_EQ(cubin.substr(1, 3), "ELF");
}

TYPED_TEST(SquareRoutes, KeepTheContractOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  this->expect_contract_on(gpu(), [](const SquareProblem& problem) {
    cuda::square(problem, TypeParam::plan(), {0, nullptr, false});
  });
}

}  // namespace
}  // namespace shoal::test
