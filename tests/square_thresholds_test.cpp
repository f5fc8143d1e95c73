// Which route square matrices take, and the contract on both sides of each change of route.
#include "cpu/lapack.hpp"
#include "cpu/square.hpp"
#include "cpu/tuning.hpp"
#include "cuda/square.hpp"
#include "tests/devices.hpp"
#include "tests/square_checks.hpp"

namespace shoal::test {
namespace {

using enum SquareFunction;

const cuda::GpuInfo h100{"H100", 90, 132, 232448, 233472};
const cuda::GpuInfo t4{"T4", 75, 40, 65536, 65536};

constexpr std::array dtypes{SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128};

/// With null data.
SquareProblem problem_of(const SquareForm& form, int n, Offset count, bool batch_last = false,
                         int sides = 1) {
  const auto operand = [&](Offset columns) {
    return batch_last ? Operand{nullptr, columns * count, count, {1}}
                      : Operand{nullptr, columns, 1, {n * columns}};
  };
  SquareProblem problem{};
  problem.form = form;
  problem.n = n;
  problem.sides = sides;
  problem.batch = {count, 1, {count}};
  problem.a = operand(n);
  problem.b = problem.x = operand(form.takes_sides() ? sides : n);
  return problem;
}

const std::array forms{SquareForm{SquareOp::det},        SquareForm{SquareOp::solve},
                       SquareForm{SquareOp::inv},        SquareForm{SquareOp::lu_factor},
                       SquareForm{SquareOp::substitute}, cholesky_form(SquareOp::cholesky)};

TEST(SquarePlan, SmallMatricesNeedNoWorkspaceAndTheirRouteFollowsFromTheirSize) {
  for (const auto& [gpu, largest] : {std::pair{h100, 64}, {t4, 32}}) {
    for (const shoal_dtype dtype : dtypes) {
      for (const SquareForm& form : forms) {
        for (int n = 1; n <= largest; ++n) {
          const auto choice = cuda::choose(problem_of(form, n, 1 << 20), dtype, gpu);
          ASSERT_TRUE(choice.has_value()) << n;
          SquareProblem other = problem_of(form, n, 2, true, 64);
          other.a.batch_strides[0] = n % 2;  // shared, or not
          ASSERT_EQ(cuda::choose(other, dtype, gpu), choice) << n;
          ASSERT_TRUE(cuda::fits(cuda::plan_for(other, dtype, *choice, gpu), gpu)) << n;
        }
      }
    }
  }
}

TEST(SquarePlan, EachSizeStaysOnAMultiprocessorUpTo160) {
  for (const shoal_dtype dtype : {SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64}) {
    for (const SquareForm& form : forms) {
      for (int n = 65; n <= 160; ++n)
        ASSERT_TRUE(cuda::choose(problem_of(form, n, 1000, false, 100), dtype, h100)) << n;
    }
  }
}

class Thresholds : public testing::TestWithParam<std::tuple<shoal_dtype, SquareFunction>> {
 protected:
  void TearDown() override { set_num_threads(0); }

  static shoal_dtype dtype() { return std::get<0>(GetParam()); }
  static SquareFunction function() { return std::get<1>(GetParam()); }
  static SquareForm form() {
    return function() == solve ? SquareForm{SquareOp::solve} : cholesky_form(SquareOp::cholesky);
  }

  static void expect_accurate_at(int n, Device device, const ops::SquareBackEnd& back_end) {
    SCOPED_TRACE("n = " + std::to_string(n));
    support::with_type(dtype(), [&]<class T>(T) {
      expect_accurate<T>({device, back_end, {function()}, n});
    });
  }
};

TEST_P(Thresholds, OnTheCpu) {
  if (!cpu::has_lapack()) GTEST_SKIP() << "no LAPACK";
  set_num_threads(1);
  const auto in_lanes = [](int n, Offset count) {
    return cpu::suits_lanes(problem_of(form(), n, count), dtype());
  };
  constexpr int small = cpu::tuning::reproducible_size;
  EXPECT_TRUE(in_lanes(small, 1));
  EXPECT_FALSE(in_lanes(small + 1, 0));
  int last = small;
  while (in_lanes(last + 1, 1000)) ++last;
  for (const int n : {small, small + 1, last, last + 1}) {
    expect_accurate_at(n, host, [&](const SquareProblem& problem) {
      EXPECT_EQ(cpu::suits_lanes(problem, dtype()), n <= last);
      cpu::square(problem, dtype());
    });
  }
}

TEST_P(Thresholds, On_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  // A thread, a warp or a block; all in registers or not; or the vendor's.
  const auto kind = [](int n) {
    const auto choice = cuda::choose(problem_of(form(), n, 40), dtype(), cuda::gpu_info(0));
    if (!choice) return std::tuple{false, false, false, false};
    return std::tuple{true, choice->team == 1, choice->team > cuda::warp_size,
                      choice->first_held > 0};
  };
  int n = 1;
  for (; std::get<0>(kind(n)); ++n) {
    if (kind(n) == kind(n + 1)) continue;
    for (const int size : {n, n + 1}) {
      expect_accurate_at(size, gpu(), [](const SquareProblem& problem) {
        cuda::square(problem, dtype(), {0, nullptr, false});
      });
    }
  }
  EXPECT_GT(n, 32);
}

INSTANTIATE_TEST_SUITE_P(Square, Thresholds,
                         testing::Combine(testing::ValuesIn(dtypes),
                                          testing::Values(solve, cholesky)));

}  // namespace
}  // namespace shoal::test
