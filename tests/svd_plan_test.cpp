// How the GPU's plans are chosen. None of this needs a GPU.
#include <gtest/gtest.h>

#include <set>

#include "cuda/nvrtc.hpp"
#include "cuda/svd.hpp"
#include "ops/svd.hpp"
#include "tests/devices.hpp"

namespace shoal::test {
namespace {

const cuda::GpuInfo h100{"H100", 90, 132, 232448, 233472};
const cuda::GpuInfo t4{"T4", 75, 40, 65536, 65536};

template <class Visit>
void with_problem(shoal_dtype dtype, int m, int n, std::int64_t count, shoal_layout layout,
                  int max_sweeps, Visit visit) {
  const auto array = [&](shoal_dtype type, int rows, int columns) {
    return shoal_matrices(nullptr, type, host, layout, count, rows, columns);
  };
  const int k = std::min(m, n);
  const auto a = array(dtype, m, n);
  const auto u = array(dtype, m, k);
  const auto s = array(static_cast<shoal_dtype>(dtype % 2), 1, k);
  const auto vh = array(dtype, k, n);
  ops::svd({.a = &a, .u = &u, .s = &s, .v = &vh, .max_sweeps = max_sweeps, .prepare_only = true},
           visit);
}

cuda::SvdPlan plan_of(int m, int n, std::int64_t count, shoal_layout layout = SHOAL_ROW_MAJOR) {
  cuda::SvdPlan plan{};
  with_problem(SHOAL_FLOAT32, m, n, count, layout, 0, [&](const SvdProblem& problem) {
    plan = cuda::choose_plan(problem, SHOAL_FLOAT32, h100);
  });
  return plan;
}

TEST(SvdPlan, EveryShapeHasOneThatFits) {
  for (const auto dtype : {SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128}) {
    for (int n = 0; n < 9000; n += n < 70 ? 1 : n) {
      for (int m = n; m < 3000000; m += m < 70 ? 1 : m / 3) {
        with_problem(dtype, m, n, 2, SHOAL_ROW_MAJOR, m % 2, [&](const SvdProblem& problem) {
          ASSERT_TRUE(cuda::fits(cuda::choose_plan(problem, dtype, t4), problem, t4))
              << m << "x" << n;
          const cuda::SvdPlan plan = cuda::choose_plan(problem, dtype, h100);
          ASSERT_TRUE(cuda::fits(plan, problem, h100)) << m << "x" << n;
          ASSERT_FALSE(m % 2 == 1 && plan.route.method == SvdMethod::bidiagonal) << m << "x" << n;
          ASSERT_FALSE(m <= 64 && cuda::SvdMemory(plan, m).used.workspace_bytes > 0)
              << m << "x" << n;
        });
      }
    }
  }
}

TEST(SvdPlan, ThoseOfEmptyMatricesCompile) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  with_problem(SHOAL_FLOAT32, 0, 0, 2, SHOAL_ROW_MAJOR, 0, [](SvdProblem problem) {
    for (const SvdTask task : {SvdTask::eigh, SvdTask::hermitian_svd, SvdTask::rotation}) {
      problem.task = task;
      const cuda::KernelId id(cuda::svd_family, cuda::choose_plan(problem, SHOAL_FLOAT32, h100));
      EXPECT_EQ(cuda::compile(cuda::kernel_source(id), 90).substr(1, 3), "ELF");
    }
  });
}

TEST(SvdPlan, RowCountsShareKernels) {
  std::set<cuda::KernelId> kernels;
  for (int m = 33; m < 533; ++m) kernels.insert({cuda::svd_family, plan_of(m, 3, 1000)});
  EXPECT_LE(kernels.size(), 30U);
}

TEST(SvdPlan, NeitherBatchNorLayoutChangesTheArithmetic) {
  for (int n = 1; n <= 32; ++n) {
    const cuda::SvdRoute many = plan_of(32, n, 1 << 20).route;
    const cuda::SvdRoute few = plan_of(32, n, 2, SHOAL_HWC).route;
    EXPECT_EQ(std::tie(many.method, many.team, many.a, many.unrolled),
              std::tie(few.method, few.team, few.a, few.unrolled));
  }
}

}  // namespace
}  // namespace shoal::test
