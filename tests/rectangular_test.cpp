// The numerical contract of least squares, QR, pinv, matrix_rank and cond, on each instruction set
// and on the GPU's tuned routes.
#include "cpu/rectangular.hpp"

#include "base/array.hpp"
#include "cuda/rectangular.hpp"
#include "tests/devices.hpp"
#include "tests/rectangular_checks.hpp"

namespace shoal::test {
namespace {

constexpr int on_gpu = -1;  // otherwise an instruction set
constexpr std::array dtypes{SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128};
constexpr std::array layouts{SHOAL_ROW_MAJOR, SHOAL_COLUMN_MAJOR, SHOAL_HWC};

using F = RectangularFunction;
constexpr RectangularTask fit{F::lstsq};
constexpr RectangularTask weighted{.function = F::lstsq, .weighted = true};
constexpr RectangularTask with_values{.function = F::lstsq, .has_values = true};
constexpr RectangularTask with_rcond{.function = F::lstsq, .has_values = true, .cutoff = 0.01};
constexpr RectangularTask with_zero_rcond{.function = F::lstsq, .cutoff = 0};
constexpr RectangularTask with_all{F::lstsq, QrForm::reduced, true, true, 1e-3};
constexpr RectangularTask reduced{F::qr};
constexpr RectangularTask complete{F::qr, QrForm::complete};
constexpr RectangularTask triangle{F::qr, QrForm::r};
constexpr RectangularTask raw{F::qr, QrForm::raw};
constexpr RectangularTask inverse{F::pinv};
constexpr RectangularTask inverse_by_rtol{.function = F::pinv, .cutoff = 0.01};
constexpr RectangularTask rank{F::matrix_rank};
constexpr RectangularTask rank_by_tol{.function = F::matrix_rank, .cutoff = 0.7, .absolute = true};
constexpr RectangularTask condition{F::cond};

using Tasks = std::vector<RectangularTask>;
const Tasks fits{fit, weighted};
const Tasks factorisations{reduced, complete, triangle, raw};
const Tasks by_svd{with_values,     with_rcond, with_zero_rcond, with_all, inverse,
                   inverse_by_rtol, rank,       rank_by_tol,     condition};
const Tasks main_tasks{fit, weighted, reduced, raw, inverse};
const Tasks of_each_output{fit,      weighted, with_all, reduced, complete,
                           triangle, raw,      inverse,  rank,    condition};

struct Shape {
  int rows;
  int columns;
  int sides = 1;
};

struct Call {
  int target;
  shoal_dtype dtype;
  RectangularTask task;
  Shape shape;
  shoal_layout layout;
};

std::ostream& operator<<(std::ostream& out, const Call& call) {
  const RectangularTask& task = call.task;
  out << (call.target == on_gpu ? "gpu" : cpu::name(static_cast<cpu::Isa>(call.target))) << "_"
      << support::rectangular_names.at(static_cast<int>(task.function))
      << std::array{"_r", "", "_complete", "_raw"}.at(static_cast<int>(task.form))
      << (task.weighted ? "_weighted" : "") << (task.has_values ? "_values" : "")
      << (task.cutoff ? "_cutoff" : "") << "_" << to_text(call.dtype) << "_" << call.shape.rows
      << "x" << call.shape.columns;
  if (task.function == F::lstsq) out << "x" << call.shape.sides;
  return out << (call.layout == SHOAL_HWC         ? "_hwc"
                 : call.layout == SHOAL_ROW_MAJOR ? ""
                                                  : "_columns");
}

/// Calls back_end(problem, dtype, where) on a device's functions.
template <class Where>
RectangularBackEnd back_end_of(void (*fit_on)(const FitProblem&, shoal_dtype, Where),
                               void (*qr_on)(const QrProblem&, shoal_dtype, Where),
                               void (*spectral_on)(const SpectralProblem&, shoal_dtype, Where),
                               shoal_dtype dtype, std::remove_cvref_t<Where> where) {
  const auto bind = [&](auto function) {
    return [=](const auto& problem) { function(problem, dtype, where); };
  };
  return {bind(fit_on), bind(qr_on), bind(spectral_on)};
}

class Rectangular : public testing::TestWithParam<Call> {
 protected:
  void SetUp() override {
    const auto [target, dtype, task, shape, layout] = GetParam();
    runner = {host, {}, dtype, task, shape.rows, shape.columns, shape.sides, layout};
    if (target == on_gpu) {
      SKIP_WITHOUT(check_device(gpu()));
      runner.device = gpu();
      runner.back_end =
          back_end_of(cuda::fit, cuda::qr, cuda::spectral, dtype, {0, nullptr, false});
    } else {
      const auto isa = static_cast<cpu::Isa>(target);
      if (!cpu::is_supported(isa)) GTEST_SKIP() << "no " << cpu::name(isa);
      runner.back_end = back_end_of(cpu::fit, cpu::qr, cpu::spectral, dtype, isa);
    }
  }

  void TearDown() override { set_num_threads(0); }

  RectangularRunner runner{};
};

TEST_P(Rectangular, KeepsTheContract) { expect_contract(runner); }

class RectangularOfSmall : public Rectangular {};

TEST_P(RectangularOfSmall, BitsDependOnNeitherBatchNorLayout) {
  expect_same_bits_alone(runner);
  for (const shoal_layout layout : layouts) {
    if (layout != runner.layout) expect_same_bits_elsewhere(runner, layout);
  }
}

class RectangularOnThreads : public Rectangular {};

TEST_P(RectangularOnThreads, BitsDoNotDependOnTheirCount) {
  // The first call has one thread, and the second has three, and work for them.
  const auto on_more_threads = [](auto& back_end) {
    back_end = [inner = back_end, threads = 1](const auto& problem) mutable {
      set_num_threads(std::exchange(threads, 3));
      inner(problem);
    };
  };
  on_more_threads(runner.back_end.fit);
  on_more_threads(runner.back_end.qr);
  on_more_threads(runner.back_end.spectral);
  expect_same_bits_elsewhere(runner, runner.layout, 2000 / (runner.rows * runner.columns));
}

class RectangularWithStrides : public Rectangular {};

TEST_P(RectangularWithStrides, LeavesThePaddingAlone) { expect_padding_kept(runner); }

class RectangularAlone : public Rectangular {};

TEST_P(RectangularAlone, SucceedsOrFailsAsAWhole) { expect_lone_problems(runner); }

class RectangularShared : public Rectangular {};

TEST_P(RectangularShared, OneDesignServesTheBatch) {
  expect_shared_design(runner, 20011 / (runner.rows * runner.sides));
}

TEST_P(RectangularShared, BatchesBroadcastInPart) { expect_broadcast(runner, 3, 19); }

class RectangularOfVector : public Rectangular {};

TEST_P(RectangularOfVector, OneServesTheBatch) { expect_shared_vector(runner); }

class RectangularOfEmpty : public Rectangular {};

TEST_P(RectangularOfEmpty, Succeeds) { expect_empty(runner); }

/// Builds a list of calls. All combinations would take too long, above all on a GPU, where each
/// compiles kernels. So types, layouts and instruction sets take turns.
class Calls {
 public:
  using Shapes = std::vector<Shape>;

  Calls& cpu(const Tasks& tasks, const Shapes& shapes) { return add(std::nullopt, tasks, shapes); }

  Calls& gpu(const Tasks& tasks, const Shapes& shapes) { return add(on_gpu, tasks, shapes); }

  /// Every type on every instruction set.
  Calls& cpu_in_full(const Tasks& tasks, const Shapes& shapes) {
    for (const int isa : {0, 1, 2}) {
      for (const shoal_dtype dtype : dtypes) add(isa, tasks, shapes, dtype);
    }
    return *this;
  }

  /// On both devices.
  Calls& in_type(shoal_dtype dtype, const Tasks& tasks, const Shapes& shapes) {
    add(std::nullopt, tasks, shapes, dtype);
    return add(on_gpu, tasks, shapes, dtype);
  }

  [[nodiscard]] auto values() const { return testing::ValuesIn(calls_); }

 private:
  Calls& add(std::optional<int> target, const Tasks& tasks, const Shapes& shapes,
             std::optional<shoal_dtype> dtype = std::nullopt) {
    for (const RectangularTask& task : tasks) {
      std::size_t turn = ++rounds_;
      for (const Shape& shape : shapes) {
        ++turn;
        calls_.push_back({target.value_or(turn % 3), dtype.value_or(dtypes.at(turn % 4)), task,
                          shape, layouts.at(engine_() % 3)});
      }
    }
    return *this;
  }

  std::size_t rounds_ = 0;
  std::mt19937 engine_{1};
  std::vector<Call> calls_;
};

#define INSTANTIATE(suite, calls) \
  INSTANTIATE_TEST_SUITE_P(On, suite, (calls).values(), testing::PrintToStringParamName())

INSTANTIATE(
    Rectangular,
    Calls()
        .cpu_in_full(fits, {{8, 3}, {3, 7, 2}})
        .cpu_in_full({reduced, inverse}, {{6, 4}})
        .cpu(fits,
             {{1, 1},      {2, 1},    {1, 4},       {2, 2},   {3, 3, 2}, {4, 4},      {5, 2, 0},
              {2, 5, 0},   {6, 6, 9}, {9, 8},       {8, 9},   {16, 8},   {10, 3, 70}, {5, 12, 33},
              {17, 5, 3},  {32, 16},  {13, 31},     {32, 32}, {33, 4},   {64, 7},     {128, 32},
              {40, 70, 2}, {257, 6},  {1009, 2, 3}, {3, 1009}})
        .cpu(factorisations,
             {{1, 1}, {4, 1}, {1, 3}, {3, 3}, {8, 3}, {5, 9}, {16, 8}, {32, 32}, {64, 7}, {19, 67}})
        .cpu(by_svd, {{1, 1}, {3, 3, 2}, {9, 4}, {4, 9}, {31, 13}})
        .cpu({reduced, triangle, raw, inverse}, {{128, 32}, {4096, 3}, {1031, 9}})
        .cpu({with_rcond, rank, condition}, {{2053, 3}})
        .cpu(fits, {{4096, 3}})
        // Nearly square and ill conditioned, with uneven rows.
        .in_type(SHOAL_FLOAT64, {fit}, {{22, 23, 3}})
        .in_type(SHOAL_FLOAT32, {weighted}, {{21, 22, 3}})
        // Long sums lose most in float32.
        .in_type(SHOAL_FLOAT32, {weighted}, {{20011, 5, 2}})
        .in_type(SHOAL_FLOAT32, {fit, reduced}, {{100000, 8}})
        .gpu({weighted}, {{1, 1}, {16, 8, 3}, {64, 7}, {5, 12, 2}})
        .gpu({fit}, {{8, 3}, {32, 32}, {128, 32}, {10, 3, 70}, {5, 2, 0}, {40, 70}})
        .gpu(factorisations, {{13, 31}, {67, 19}})
        .gpu({reduced}, {{8, 3}})
        .gpu({raw, inverse}, {{2053, 3}})
        .gpu({with_rcond, inverse}, {{13, 31}})
        .gpu({with_all, rank, rank_by_tol, condition}, {{9, 4}})
        .gpu({fit, reduced}, {{67, 66}, {70, 75}, {140, 100}}));
INSTANTIATE(RectangularOfSmall, Calls()
                                    .cpu(main_tasks, {{4, 3}, {16, 8, 2}, {7, 19}, {32, 17}})
                                    .gpu({weighted, reduced}, {{19, 7}}));
INSTANTIATE(RectangularOnThreads, Calls().cpu(main_tasks, {{8, 3}, {9, 12}}));
INSTANTIATE(RectangularWithStrides, Calls()
                                        .cpu(of_each_output, {{3, 3}, {9, 4, 2}, {5, 11}})
                                        .cpu(main_tasks, {{521, 3}})
                                        .gpu({with_all, reduced, raw, inverse}, {{9, 4, 2}}));
INSTANTIATE(RectangularAlone, Calls()
                                  .cpu(main_tasks, {{70, 40}, {4099, 3}})
                                  .cpu(fits, {{8, 3, 20001}, {3, 5, 5001}})
                                  .gpu({fit}, {{8, 3, 20001}, {150, 140}, {250, 240}}));
INSTANTIATE(RectangularShared, Calls()
                                   .cpu(fits, {{8, 3}, {64, 7}, {5, 9, 2}, {21, 12, 3}})
                                   .cpu({with_rcond}, {{9, 4}})
                                   .gpu(fits, {{64, 7}}));
INSTANTIATE(RectangularOfVector, Calls().cpu(fits, {{8, 3}, {4, 6}}).gpu({fit}, {{8, 3}}));
INSTANTIATE(RectangularOfEmpty,
            Calls()
                .cpu({fit, weighted, with_all, reduced, complete, triangle, raw, inverse, rank},
                     {{0, 0}, {0, 3, 2}, {3, 0, 2}, {3, 0, 0}})
                .gpu({weighted, complete}, {{0, 3}, {3, 0}}));

}  // namespace
}  // namespace shoal::test
