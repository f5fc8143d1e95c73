// Kernels of each GPU route for QR, least squares and what rests on singular values: emulated on
// the host, compiled by NVRTC, and run on a GPU.
#include <gtest/gtest.h>

#include "cuda/householder.hpp"
#include "cuda/kernels/householder_kernel.hpp"
#include "cuda/kernels/spectral_kernel.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/spectral.hpp"
#include "cuda/svd.hpp"
#include "routes/rectangular.hpp"
#include "tests/devices.hpp"
#include "tests/emulator/emulated_kernel.hpp"
#include "tests/rectangular_checks.hpp"

namespace shoal::test {
namespace {

using cuda::HouseholderPlan;
using cuda::HouseholderRoute;
using cuda::Order;
using cuda::Passage;
using cuda::SpectralPlan;
using cuda::SvdRoute;
using cuda::Way;
using enum cuda::Place;
using enum SvdMethod;
using enum Unrolling;

constexpr cuda::Queue queue{0, nullptr, false};

/// A call, and the kernels that it takes. Either may be absent.
struct Route {
  const char* name;
  RectangularRunner runner;
  std::optional<cuda::KernelId> quick_id{};
  std::optional<cuda::KernelId> careful_id{};
  void (*quick)(const HouseholderProblem&, bool on_gpu) = nullptr;
  void (*careful)(const SpectralProblem&, bool on_gpu) = nullptr;

  template <HouseholderPlan Plan>
  Route with() && {
    quick_id.emplace(cuda::householder_family, Plan);
    quick = [](const HouseholderProblem& problem, bool on_gpu) {
      if (on_gpu) return cuda::householder(problem, Plan, queue);
      emulate_kernel<cuda::HouseholderBlock<Plan>>(
          Plan, cuda::HouseholderMemory(Plan, problem.rows).used, problem);
    };
    return *this;
  }

  template <SpectralPlan Plan>
  Route and_then() && {
    careful_id.emplace(cuda::spectral_family, Plan);
    careful = [](const SpectralProblem& problem, bool on_gpu) {
      if (on_gpu) return cuda::spectral(problem, Plan, queue);
      const int span = Plan.matrices() * (Plan.form.task == SpectralTask::fit ? 3 : 1);
      emulate_kernel<cuda::SpectralBlock<Plan>>(
          Plan, cuda::SpectralMemory(Plan, problem.longer()).used,
          cuda::SpectralLaunch{problem, span}, problem.batch.count, span);
    };
    return *this;
  }

  friend std::ostream& operator<<(std::ostream& out, const Route& route) {
    return out << route.name;
  }
};

class RouteKernels final : public routes::Kernels {
 public:
  RouteKernels(const Route& route, bool on_gpu)
      : routes::Kernels(route.runner.dtype), route_(route), on_gpu_(on_gpu) {}

  bool householder(const HouseholderProblem& problem) override {
    route_.quick(problem, on_gpu_);
    return true;
  }
  void spectral(const SpectralProblem& problem) override { route_.careful(problem, on_gpu_); }
  void with_workspace(std::size_t /*bytes*/, const std::function<void(void*)>& /*use*/) override {}
  int strip_rows(int /*rows*/, int /*columns*/, bool /*stacked*/) override { return 0; }

 private:
  const Route& route_;
  bool on_gpu_;
};

/// A call of m x n matrices.
struct Call {
  shoal_dtype dtype;
  int m;
  int n;
  int sides = 1;
  bool weighted = false;
  bool has_rcond = false;

  [[nodiscard]] constexpr int longer() const { return std::max(m, n); }
  [[nodiscard]] constexpr int shorter() const { return std::min(m, n); }

  [[nodiscard]] Route route(const char* name, RectangularTask task) const {
    task.weighted = weighted;
    if (has_rcond) task.cutoff = 1e-4;
    return {name, {host, {}, dtype, task, m, n, sides, SHOAL_ROW_MAJOR, longer() > 40 ? 12 : 40}};
  }

  [[nodiscard]] constexpr HouseholderPlan plan(HouseholderRoute route, HouseholderForm form,
                                               int chunk, Passage a = {}, Passage q = {},
                                               Passage r = {}) const {
    const int rows = form.task == HouseholderTask::qr ? m : longer();
    const int padded = (rows + route.team - 1) / route.team * route.team;
    const bool in_registers = route.a == registers;
    const int room = in_registers ? padded : (route.a == shared ? rows + 3 : 0);
    return {route,
            form,
            item_bytes(real_dtype(dtype)),
            is_complex(dtype),
            in_registers ? rows : 0,
            room,
            room,
            shorter(),
            chunk,
            chunk == sides && form.task != HouseholderTask::qr,
            a,
            q,
            r};
  }

  [[nodiscard]] constexpr HouseholderPlan fit(HouseholderRoute route, int chunk,
                                              Passage a = {}) const {
    const auto task = m < n ? HouseholderTask::fit_wide : HouseholderTask::fit_tall;
    return plan(route, {.task = task, .weighted = weighted, .has_rcond = has_rcond}, chunk, a);
  }

  [[nodiscard]] constexpr SpectralPlan spectral(SpectralTask task, SvdRoute route) const {
    const bool exact = longer() <= 32 && route.a != workspace;
    const bool fits = task == SpectralTask::fit;
    SpectralPlan plan{{}, {task, m < n && fits, weighted, has_rcond || !fits}};
    plan.route = route;
    plan.real_bytes = item_bytes(real_dtype(dtype));
    plan.is_complex = is_complex(dtype);
    plan.max_rows = exact ? longer() : (route.a == workspace ? 0 : longer() + 4);
    plan.exact = exact;
    plan.columns = shorter();
    plan.a_layout = {Order::rows, 0, 1};
    plan.left_layout = {Order::columns, 0, 1};
    plan.vectors = fits || task == SpectralTask::pinv;
    return plan;
  }
};

constexpr Passage flat(int width, int columns, int matrix_stride, int dense = 1) {
  return {Way::flat, {Order::rows, dense, width}, columns, matrix_stride};
}

constexpr Passage staged(Order order, int row_stride, int matrix_stride, int width = 1) {
  return {Way::staged, {order, 0, width}, row_stride, matrix_stride};
}

/// The plan, with its chunks going through their stage.
constexpr HouseholderPlan with_chunks(HouseholderPlan plan) {
  const int pitch = plan.chunk | 1;
  plan.x = staged(Order::rows, pitch, plan.max_rows * pitch + 1);
  if (plan.form.task != HouseholderTask::qr)
    plan.b = staged(Order::batch, pitch, plan.max_rows * pitch);
  return plan;
}

std::vector<Route> all_routes() {
  using enum RectangularFunction;
  constexpr auto fit = SpectralTask::fit;
  constexpr auto qr_of = [](QrMode mode) { return HouseholderForm{HouseholderTask::qr, mode}; };
  constexpr Call thread{SHOAL_FLOAT32, 8, 3, 1, true};
  constexpr Call wide{SHOAL_COMPLEX64, 3, 7, 3};
  constexpr Call rolled{SHOAL_FLOAT64, 22, 12, 3, true};
  constexpr Call block{SHOAL_FLOAT32, 70, 5, 2, false, true};
  constexpr Call in_memory{SHOAL_FLOAT64, 5, 45, 1, true};
  constexpr Call tall_qr{SHOAL_FLOAT32, 12, 6};
  constexpr Call wide_qr{SHOAL_COMPLEX128, 6, 11};
  constexpr Call by_panels{SHOAL_COMPLEX64, 41, 18};
  constexpr Call square{SHOAL_FLOAT32, 17, 17};
  constexpr Call inverse{SHOAL_COMPLEX64, 6, 9};
  return {
      thread.route("ThreadFit", {lstsq})
          .with<thread.fit({1, 32, 1, registers, columns}, 1, flat(4, 3, 28))>()
          .and_then<thread.spectral(
              fit, {jacobi_by_rows, 1, 64, 1, registers, registers, registers, 1})>(),
      wide.route("WideTeamFit", {lstsq})
          .with<with_chunks(
              wide.fit({2, 64, 1, registers, columns}, 2, staged(Order::columns, 3, 25)))>()
          .and_then<wide.spectral(fit, {bidiagonal, 2, 32, 1, registers, registers, shared, 1})>(),
      rolled.route("RolledFit", {lstsq})
          .with<with_chunks(
              rolled.fit({8, 32, 1, registers, panels}, 3, staged(Order::rows, 14, 336, 2)))>()
          .and_then<rolled.spectral(fit, {jacobi_by_pairs, 8, 32, 1, shared, shared, shared, 0})>(),
      block.route("BlockFit", {lstsq})
          .with<block.fit({64, 64, 1, registers, columns}, 2)>()
          .and_then<block.spectral(
              fit, {jacobi_by_pairs, 16, 32, 1, registers, shared, shared, 1, 1})>(),
      in_memory.route("WorkspaceFit", {lstsq})
          .with<in_memory.fit({64, 64, 1, workspace, none}, 1)>()
          .and_then<in_memory.spectral(fit,
                                       {bidiagonal, 64, 64, 1, workspace, workspace, shared, 0})>(),
      square.route("FitByPanels", {lstsq})
          .with<square.fit({32, 32, 1, shared, none}, 1)>()
          .and_then<square.spectral(fit, {bidiagonal, 32, 32, 1, shared, shared, shared, 0})>(),
      tall_qr.route("TeamQr", {qr})
          .with<tall_qr.plan({2, 32, 1, registers, columns}, qr_of(QrMode::reduced), 1,
                             flat(4, 6, 76), flat(4, 6, 72, cuda::dense_apart), flat(4, 6, 36))>(),
      tall_qr.route("RolledCompleteQr", {qr, QrForm::complete})
          .with<with_chunks(tall_qr.plan({4, 32, 1, registers, none}, qr_of(QrMode::complete), 4,
                                         staged(Order::batch, 7, 85),
                                         staged(Order::rows, 7, 85)))>(),
      wide_qr.route("RawQrInSharedMemory", {qr, QrForm::raw})
          .with<wide_qr.plan({64, 64, 1, shared, none}, qr_of(QrMode::raw), 4)>(),
      by_panels.route("QrByPanels", {qr})
          .with<by_panels.plan({32, 32, 1, shared, none, 1}, qr_of(QrMode::reduced), 1)>(),
      inverse.route("TeamPinv", {pinv})
          .and_then<inverse.spectral(SpectralTask::pinv,
                                     {bidiagonal, 4, 32, 1, shared, registers, shared, 0})>(),
  };
}

class RectangularRoutes : public testing::TestWithParam<Route> {
 protected:
  static void expect_contract_on(Device device) {
    RouteKernels kernels(GetParam(), device.kind == SHOAL_CUDA);
    RectangularRunner runner = GetParam().runner;
    runner.device = device;
    runner.back_end = {[&](const FitProblem& problem) { routes::fit(problem, kernels); },
                       [&](const QrProblem& problem) { routes::qr(problem, kernels); },
                       [&](const SpectralProblem& problem) { routes::spectral(problem, kernels); }};
    expect_contract(runner);
  }
};

INSTANTIATE_TEST_SUITE_P(Each, RectangularRoutes, testing::ValuesIn(all_routes()),
                         testing::PrintToStringParamName());

TEST_P(RectangularRoutes, KeepTheContractWhenEmulated) { expect_contract_on(host); }

TEST_P(RectangularRoutes, Compile) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  for (const auto& id : {GetParam().quick_id, GetParam().careful_id}) {
    if (!id) continue;
    EXPECT_EQ(cuda::compile(cuda::kernel_source(*id), 90).substr(1, 3), "ELF");
  }
}

TEST_P(RectangularRoutes, KeepTheContractOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  expect_contract_on(gpu());
}

}  // namespace
}  // namespace shoal::test
