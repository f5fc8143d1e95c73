// The route for large QR and least squares, at any size: on the CPU, on a GPU, and with its GPU
// passes emulated.
#include "cuda/nvrtc.hpp"
#include "cuda/vendor.hpp"
#include "ops/rectangular.hpp"
#include "support/rectangular_error.hpp"
#include "tests/devices.hpp"
#include "tests/vendor_on_host.hpp"

namespace shoal::test {
namespace {

using support::Matrices;
using support::QrForm;
using support::RectangularData;
using support::RectangularFunction;
using support::RectangularTask;
using vendor::FitWork;
using vendor::QrWork;
using vendor::Shape;

constexpr std::array dtypes{SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128};
constexpr std::array layouts{SHOAL_ROW_MAJOR, SHOAL_COLUMN_MAJOR, SHOAL_HWC};
constexpr cuda::Queue queue{0, nullptr, false};
/// Small enough that a test's batch takes several chunks, panels and factorisations.
constexpr vendor::Budget tight{.bytes = 1 << 30, .matrices = 3, .panel_bytes = 2500, .items = 4};

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

enum class Way { cpu, chunked, emulated, gpu_batched, gpu_blocked };

/// One item of a batch. `change` turns a normal matrix into its A, and `range` is the largest
/// exponent of the type.
struct Case {
  const char* name;
  std::function<std::complex<double>(std::complex<double> x, int i, int j, int range)> change;
  int status = SHOAL_STATUS_OK;
  bool has_full_rank = true;
};

using support::times_power;
const std::vector<Case> cases{
    {"normal", [](auto x, int, int, int) { return x; }},
    {"huge", [](auto x, int, int, int range) { return times_power(x, range - 6); }},
    {"NaN", [](auto x, int i, int j, int) { return i + j == 0 ? not_a_number : x; }, 4},
    {"denormal", [](auto x, int, int, int range) { return times_power(x, -range - 2); }},
    {"infinity", [](auto x, int i, int j, int) { return i == j ? infinity : x; }, 4},
    {"zero", [](auto, int, int, int) { return 0.0; }, 0, false},
};

/// What remains of their columns soon underflows when squared.
const std::vector<Case> vanishing_cases{
    {"ones", [](auto, int, int, int) { return 1.0; }},
    {"rank one", [](auto, int i, int j, int) { return (1.0 + i) * (1 + j % 3); }},
    {"graded rows", [](auto x, int i, int, int range) { return times_power(x, -i * range / 30); }},
    {"nearly a triangle",
     [](auto x, int i, int j, int range) { return i > j ? times_power(x, -range * 9 / 16) : x; }},
};

template <class T>
Matrices<T> matrices_for(const std::vector<Case>& list, Shape shape) {
  auto a = support::normal_matrices<T>(std::ssize(list), shape.rows, shape.columns);
  for (int item = 0; item < a.count; ++item) {
    a.each(item, [&](T& x, int i, int j) {
      const auto changed = list[item].change(x, i, j, Limits<RealType<T>>::max_exponent);
      if constexpr (support::is_complex<T>) {
        x = T(changed);
      } else {
        x = T(changed.real());
      }
    });
  }
  return a;
}

template <class T>
bool is_all_nan(const Matrices<T>& output, std::int64_t item) {
  for (int k = 0; output.count > 0 && k < output.rows * output.columns; ++k) {
    if (!std::isnan(std::real(output(item, k / output.columns, k % output.columns)))) return false;
  }
  return true;
}

class VendorQr : public testing::TestWithParam<Way> {
 protected:
  static bool on_gpu() { return GetParam() >= Way::gpu_batched; }

  void SetUp() override {
    ASSERT_TRUE(cpu::has_lapack());
    if (on_gpu()) SKIP_WITHOUT(check_device(gpu()));
  }

  template <class Route>
  static void run_here(const auto& problem, shoal_dtype dtype) {
    using Work = typename Route::Work;
    vendor::Runner<Work> passes = cpu::pass_runner<Work>(dtype, true);
    if (GetParam() == Way::emulated) {
      passes.team_size = cuda::warp_size;
      passes.run = is_complex(dtype) ? emulate_pass<cuda::VendorPlan{{64, 1}, 4, 1, 0}, Work>
                                     : emulate_pass<cuda::VendorPlan{{64, 1}, 4, 0, 0}, Work>;
    }
    run_on_host(Route(problem, dtype, tight, vendor::Reflect::by_pass), dtype, passes);
  }

  static void call(const RectangularTask& task, const support::RectangularViews& views) {
    const shoal_dtype dtype = views.a.dtype;
    const bool batched = GetParam() == Way::gpu_batched;
    const auto batching = batched ? cuda::Batching::always : cuda::Batching::never;
    const vendor::Budget budget = batched ? cuda::vendor_budget : tight;
    if (task.function == RectangularFunction::qr) {
      return ops::qr(views.qr(task, true), [&](const QrProblem& problem) {
        if (on_gpu()) return cuda::qr_by_vendor(problem, dtype, queue, batching, budget);
        if (GetParam() == Way::cpu) return cpu::qr_by_vendor(problem, dtype);
        run_here<vendor::QrRoute>(problem, dtype);
      });
    }
    ops::fit(views.fit(task, true), [&](const FitProblem& problem) {
      if (on_gpu()) return cuda::fit_by_vendor(problem, dtype, queue, batching, budget);
      if (GetParam() == Way::cpu) return cpu::fit_by_vendor(problem, dtype);
      run_here<vendor::FitRoute>(problem, dtype);
    });
  }

  /// Layouts take turns.
  template <class T>
  RectangularData<T> run(const RectangularTask& task, const RectangularData<T>& input) {
    const support::RectangularArrays<T> arrays(
        task, input, input.count(), layouts.at(++turn_ % layouts.size()), on_gpu() ? gpu() : host);
    call(task, arrays.views);
    return arrays.fetch();
  }

  /// Calls check(T{}, shape). Emulation has no doubles, and on the host the types take turns.
  template <class Check>
  void for_shapes(std::initializer_list<Shape> shapes, Check check) {
    int turn = static_cast<int>(GetParam());
    for (const Shape shape : shapes) {
      const shoal_dtype own = GetParam() == Way::emulated ? SHOAL_COMPLEX64 : dtypes.at(++turn % 4);
      for (const shoal_dtype dtype : dtypes) {
        SCOPED_TRACE(to_text(dtype) + " " + to_text(Dims{shape.rows, shape.columns}));
        if (dtype == own || on_gpu())
          support::with_type(dtype, [&](auto type) { check(type, shape); });
      }
    }
  }

  /// Expects this status, and with it NaN or an accurate result of full rank.
  template <class T>
  static void expect_outcome(const RectangularTask& task, const RectangularData<T>& result,
                             int item, int status = SHOAL_STATUS_OK) {
    const int m = result.a.rows;
    const int n = result.a.columns;
    EXPECT_EQ(result.status(item, 0, 0), status) << item;
    if (task.has_rank()) {
      ASSERT_EQ(result.rank(item, 0, 0), status == 0 ? std::min(m, n) : rank_of_failure) << item;
    }
    if (status != SHOAL_STATUS_OK) {
      EXPECT_TRUE(is_all_nan(result.x, item) && is_all_nan(result.r, item) &&
                  is_all_nan(result.residuals, item));
      return;
    }
    support::RectangularJudge<T> judge(task, result, item, 1 + std::min(m, n) / 24);
    const auto error =
        task.has_rank() && std::min(m, n) > 64 ? judge.backward_error() : judge.error();
    EXPECT_LE(error.size, support::blocked_error_bound(m, n)) << error.of << " of " << item;
  }

  template <class T>
  void expect_cases(const RectangularTask& task, const std::vector<Case>& list, Shape shape,
                    int sides = 0) {
    RectangularData<T> input{matrices_for<T>(list, shape)};
    if (task.has_rank()) input.b = matrices_for<T>(list, {shape.rows, sides});
    const RectangularData<T> result = run(task, input);
    for (int item = 0; item < input.a.count; ++item) {
      SCOPED_TRACE(list[item].name);
      if (task.has_rank() && !list[item].has_full_rank) {
        EXPECT_EQ(result.rank(item, 0, 0), rank_in_doubt);
      } else {
        expect_outcome(task, result, item, list[item].status);
      }
    }
  }

  /// The ranks of single-precision matrices, which have no right-hand side.
  std::vector<int> ranks(const Matrices<float>& a, std::optional<double> rcond = std::nullopt) {
    return run<float>({.function = RectangularFunction::lstsq, .cutoff = rcond},
                      {a, {1, a.rows, 0}})
        .rank.entries;
  }

 private:
  int turn_ = 0;
};

template <class T>
RectangularData<T> normal_fits(int matrices, int count, Shape shape, int sides) {
  return {support::normal_matrices<T>(matrices, shape.rows, shape.columns),
          support::normal_matrices<T>(count, shape.rows, sides, SHOAL_ROW_MAJOR, 2)};
}

TEST_P(VendorQr, FactorsInEachMode) {
  for_shapes({{1, 1}, {67, 5}, {6, 35}, {12, 12}, {9, 1}}, [&]<class T>(T, Shape shape) {
    for (const QrForm form : {QrForm::r, QrForm::reduced, QrForm::complete, QrForm::raw})
      expect_cases<T>({RectangularFunction::qr, form}, cases, shape);
  });
}

TEST_P(VendorQr, FactorsWhatVanishes) {
  for_shapes({{45, 36}}, [&]<class T>(T, Shape shape) {
    expect_cases<T>({RectangularFunction::qr}, vanishing_cases, shape);
  });
}

TEST_P(VendorQr, Fits) {
  for_shapes({{1, 1}, {70, 9}, {6, 67}, {12, 12}, {13, 12}}, [&]<class T>(T, Shape shape) {
    for (const int sides : {1, 3, 35})
      expect_cases<T>({RectangularFunction::lstsq}, cases, shape, sides);
  });
}

TEST_P(VendorQr, FitsEqualSidesExactly) {
  for_shapes({{40, 5}, {300, 5}}, [&]<class T>(T, Shape shape) {
    RectangularData<T> input = normal_fits<T>(2, 2, shape, 16);
    input.a.each(0, [](T& x, int i, int j) { x = std::pow(i % 5, j); });
    input.b.entries.assign(input.b.entries.size(), 1);
    const RectangularTask task{RectangularFunction::lstsq};
    const RectangularData<T> result = run(task, input);
    for (const int item : {0, 1}) expect_outcome(task, result, item);
  });
}

TEST_P(VendorQr, TakesOneLargeMatrix) {
  if (GetParam() == Way::emulated) return;
  for_shapes({{530, 140}, {140, 530}}, [&]<class T>(T, Shape shape) {
    expect_cases<T>({RectangularFunction::qr}, {cases[0]}, shape);
    if (on_gpu()) expect_cases<T>({RectangularFunction::qr}, vanishing_cases, shape);
    for (const int sides : {1, 20})
      expect_cases<T>({RectangularFunction::lstsq}, {cases[0]}, shape, sides);
  });
}

TEST_P(VendorQr, IgnoresUnits) {
  for_shapes({{30, 9}, {9, 30}}, [&]<class T>(T, Shape shape) {
    RectangularData<T> input = normal_fits<T>(1, 1, shape, 2);
    const bool wide = shape.rows < shape.columns;
    const int step = Limits<RealType<T>>::max_exponent / 5;
    input.a.each(0, [&](T& x, int i, int j) { x = times_power(x, ((wide ? i : j) - 4) * step); });
    RectangularTask task{RectangularFunction::lstsq};
    expect_outcome(task, run(task, input), 0);
    task.cutoff = 1e-20;
    EXPECT_EQ(run(task, input).rank(0, 0, 0), rank_in_doubt);
  });
}

TEST_P(VendorQr, WeighsRows) {
  enum Item {
    mild,
    tiny,
    huge,
    stiff,
    masked,
    negative,
    unknown,
    bad_side,
    too_stiff,
    none,
    items
  };
  for_shapes({{70, 7}, {7, 20}, {20, 7}, {33, 7}}, [&]<class T>(T, Shape shape) {
    using Real = RealType<T>;
    constexpr int range = Limits<Real>::max_exponent;
    RectangularData<T> input = normal_fits<T>(items, items, shape, 2);
    auto& weights = input.weights = {items, 1, shape.rows};
    for (int i = 0; i < shape.rows; ++i) {
      for (int item = 0; item < none; ++item) weights(item, 0, i) = 1 + i % 7;
      weights(tiny, 0, i) = times_power(weights(tiny, 0, i), -range - 10);
      weights(huge, 0, i) = times_power(weights(huge, 0, i), range - 4);
      if (i < 4) weights(stiff, 0, i) = 1e-20;
      if (i > 3) weights(too_stiff, 0, i) = 1e-20;
    }
    weights(masked, 0, 2) = 0;
    input.a(masked, 2, 1) = input.b(masked, 2, 1) = input.b(bad_side, 2, 1) = not_a_number;
    weights(negative, 0, 3) = -1;
    weights(unknown, 0, 3) = not_a_number;

    const RectangularTask task{.function = RectangularFunction::lstsq, .weighted = true};
    const RectangularData<T> result = run(task, input);
    const bool wide = shape.rows < shape.columns;
    for (int item = 0; item < items; ++item) {
      if (item == none || item == (wide ? masked : too_stiff)) {
        EXPECT_EQ(result.rank(item, 0, 0), rank_in_doubt) << item;
      } else {
        expect_outcome(task, result, item, negative <= item && item <= bad_side ? 4 : 0);
      }
    }
  });
}

TEST_P(VendorQr, SharesMatrices) {
  for_shapes({{20, 6}, {6, 20}}, [&]<class T>(T, Shape shape) {
    RectangularData<T> input = normal_fits<T>(1, 11, shape, 3);
    input.b(5, 1, 2) = infinity;
    const RectangularTask task{RectangularFunction::lstsq};
    const RectangularData<T> result = run(task, input);
    for (int item = 0; item < 11; ++item) expect_outcome(task, result, item, item == 5 ? 4 : 0);
  });
}

TEST_P(VendorQr, DoubtsWhatNoDiagonalShows) {
  constexpr int n = 40;
  Matrices<float> a(3, n + 5, n);
  a.each(0, [](float& x, int i, int j) { x = i == j ? 1 : (i < j ? -1 : 0); });
  a.each(1, [](float& x, int i, int j) {  // Kahan's
    x = std::pow(0.93, i) * (i == j ? 1 : (i < j ? -0.36 : 0));
  });
  a.each(2, [](float& x, int i, int j) { x = i == j ? 1 : 0; });
  EXPECT_EQ(ranks(a), (std::vector{rank_in_doubt, rank_in_doubt, n}));
}

TEST_P(VendorQr, DoubtsOnlyNearTheCutOff) {
  constexpr int n = 32;
  for (const double condition : {1e1, 1e2, 1e3, 3e3, 1e4, 1e5}) {
    auto a = support::graded_matrices<float>(4, 2 * n, n, condition);
    for (int item = 0; item < a.count; ++item) {
      for (int j = 0; j < n; ++j) {
        float squares = 0;
        for (int i = 0; i < a.rows; ++i) squares += a(item, i, j) * a(item, i, j);
        for (int i = 0; i < a.rows; ++i) a(item, i, j) /= std::sqrt(squares);
      }
    }
    for (const std::optional<double> rcond : {std::optional<double>(), {1e-3}}) {
      const std::vector<int> found = ranks(a, rcond);
      for (int item = 0; item < a.count; ++item) {
        const std::vector<double> values = support::reference_values(a, item);
        const double room = values.back() / values[0] / rcond.value_or(rank_tolerance<float>(n));
        EXPECT_TRUE(found[item] == n ? room > 2 : room < 10) << "room of " << room;
      }
    }
  }
}

TEST_P(VendorQr, DoubtsLongDependentColumns) {
  if (GetParam() == Way::emulated) return;
  auto a = support::normal_matrices<float>(2, 200000, 3);
  a.each(0, [](float& x, int, int j) { x = j == 1 ? x : 0.7F + j; });
  a.each(1, [&](float& x, int i, int j) { x = j < 2 ? 100 + x : a(1, i, 0) + a(1, i, 1); });
  EXPECT_EQ(ranks(a), std::vector(2, rank_in_doubt));
}

TEST_P(VendorQr, SettlesOrdinarySingles) {
  if (GetParam() == Way::emulated) return;
  EXPECT_EQ(ranks(support::normal_matrices<float>(1, 620, 600)), std::vector{600});
}

constexpr std::array way_names{"cpu", "chunked", "emulated", "gpu_batched", "gpu_blocked"};
INSTANTIATE_TEST_SUITE_P(On, VendorQr,
                         testing::Values(Way::cpu, Way::chunked, Way::emulated, Way::gpu_batched,
                                         Way::gpu_blocked),
                         [](const auto& test) {
                           return way_names.at(static_cast<int>(test.param));
                         });

TEST(VendorQrRoute, FactorsOnceForItemsThatAreNotNeighbours) {
  constexpr int m = 9;
  constexpr int n = 4;
  const auto a = support::normal_matrices<double>(3, m, n);
  Matrices<double> b(5 * 3, m, 1);
  for (int item = 0; item < b.count; ++item)
    b.each(item, [&](double& x, int i, int) { x = item * a(item % 3, i, 0); });
  Matrices<double> x(5 * 3, n, 1);
  std::vector<std::int32_t> rank(5 * 3);
  const auto descriptor = []<class T>(T* data, const Extents& shape) {
    return View<T>(data, shape, SHOAL_ROW_MAJOR).descriptor();
  };
  const std::array arrays{
      descriptor(a.entries.data(), {3, m, n}), descriptor(b.entries.data(), {5, 3, m, 1}),
      descriptor(x.entries.data(), {5, 3, n, 1}), descriptor(rank.data(), {5, 3})};
  ops::fit({.a = &arrays[0], .b = &arrays[1], .x = &arrays[2], .rank = &arrays[3]},
           [](const FitProblem& problem) {
             EXPECT_EQ(problem.designs(), 3);
             cpu::fit_by_vendor(problem, SHOAL_FLOAT64);
           });
  EXPECT_EQ(rank, std::vector(5 * 3, n));
  for (int item = 0; item < b.count; ++item) EXPECT_NEAR(x(item, 0, 0), item, 1e-12);
}

TEST(VendorQrRoute, PreparesWithoutWritingOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  const RectangularTask task{RectangularFunction::lstsq};
  const support::RectangularArrays<float> arrays(task, normal_fits<float>(9, 9, {8, 3}, 1), 9,
                                                 SHOAL_ROW_MAJOR, gpu());
  for (const bool prepare_only : {true, false}) {
    ops::fit(arrays.views.fit(task), [&](const FitProblem& problem) {
      cuda::fit_by_vendor(problem, SHOAL_FLOAT32, {0, nullptr, prepare_only});
    });
    EXPECT_EQ(arrays.rank.fetch().entries,
              std::vector<int>(9, prepare_only ? support::unwritten : 3));
  }
}

TEST(VendorQrRoute, CompilesItsKernels) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  for (const shoal_dtype dtype : {SHOAL_FLOAT32, SHOAL_COMPLEX128}) {
    for (const auto* family : {&cuda::vendor_family<QrWork>, &cuda::vendor_family<FitWork>}) {
      const cuda::KernelId kernel{*family, cuda::vendor_plan(dtype, false)};
      EXPECT_EQ(cuda::compile(cuda::kernel_source(kernel), 90).substr(1, 3), "ELF");
    }
  }
}

TEST(LapackSvd, RebuildsTheMatrix) {
  const auto check = []<class T>(T, int m, int n, bool vectors) {
    const int k = std::min(m, n);
    const auto a = support::normal_matrices<T>(1, m, n, SHOAL_COLUMN_MAJOR);
    Matrices<T> u(1, m, k, SHOAL_COLUMN_MAJOR);
    Matrices<T> vh(1, k, n, SHOAL_COLUMN_MAJOR);
    Matrices<RealType<T>> s(1, 1, k);
    Matrices<T> rest = a;
    ASSERT_TRUE(cpu::lapack_svd(View<T>::dtype, m, n, rest.entries.data(), m, s.entries.data(),
                                vectors ? u.entries.data() : nullptr,
                                vectors ? vh.entries.data() : nullptr, vectors ? k : 0));
    EXPECT_LE(support::values_error(a, s), support::error_bound(m, n));
    if (!vectors) return;
    double worst = 0;
    (rest = a).each(0, [&](T& x, int i, int j) {
      for (int l = 0; l < k; ++l) x -= u(0, i, l) * s(0, 0, l) * vh(0, l, j);
      worst = support::worse(worst, std::abs(x) / s(0, 0, 0));
    });
    EXPECT_LE(worst / Limits<RealType<T>>::epsilon, support::error_bound(m, n));
  };
  for (const auto [m, n] : {Shape{1, 1}, {33, 40}, {30, 200}}) {
    for (const bool vectors : {false, true}) {
      check(float{}, m, n, vectors);
      check(std::complex<double>{}, m, n, vectors);
    }
  }
}

}  // namespace
}  // namespace shoal::test
