// The route for large matrices, at any size: on the CPU, on a GPU, and with its GPU passes
// emulated.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "cpu/driver.hpp"
#include "cpu/vendor.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/vendor.hpp"
#include "tests/devices.hpp"
#include "tests/square_checks.hpp"
#include "tests/vendor_on_host.hpp"

namespace shoal::test {
namespace {

using enum SquareFunction;
using vendor::SquarePass;
using vendor::SquareWork;

constexpr std::array dtypes{SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128};
constexpr std::array layouts{SHOAL_ROW_MAJOR, SHOAL_COLUMN_MAJOR, SHOAL_HWC};
constexpr cuda::Queue queue{0, nullptr, false};

/// One of each form.
const std::vector<SquareTask> tasks{
    {det},
    {slogdet},
    {slogdet, true, true},
    {solve},
    {inv},
    {cholesky},
    {lu_factor},
    {lu_solve},
    {lu_solve, false, false, false, Transpose::adjoint},
    {cho_solve, false, true},
    {solve_triangular, false, true},
    {solve_triangular, false, true, true, Transpose::adjoint},
};

/// Small enough that a test's batch takes several chunks, panels and factorisations.
constexpr vendor::Budget tight{.bytes = 1 << 30, .matrices = 7, .panel_bytes = 2500, .items = 50};

void run_route(const SquareProblem& problem, shoal_dtype dtype,
               const vendor::Runner<SquareWork>& passes, bool with_library = true) {
  run_on_host(vendor::SquareRoute(problem, dtype, tight), dtype, passes, with_library);
}

/// For complex64, in blocks of two warps.
vendor::Runner<SquareWork> emulated_passes() {
  const auto run = [](const SquareWork& work) {
    if (work.pass == SquarePass::redo)
      return emulate_pass<cuda::VendorPlan{{64, 1}, 4, 1, 1}>(work);
    emulate_pass<cuda::VendorPlan{{64, 1}, 4, 1, 0}>(work);
  };
  return {cuda::warp_size, cpu::pass_runner<SquareWork>(SHOAL_COMPLEX64, false).clear, run};
}

enum class Way { cpu, chunked, no_lapack, gpu_batched, gpu_blocked };

class Vendor : public testing::TestWithParam<std::tuple<Way, int>> {
 protected:
  static Way way() { return std::get<0>(GetParam()); }
  static int number() { return std::get<1>(GetParam()); }
  static bool on_gpu() { return way() >= Way::gpu_batched; }

  void SetUp() override {
    ASSERT_TRUE(cpu::has_lapack());
    if (on_gpu()) SKIP_WITHOUT(check_device(gpu()));
  }

  static void run(const SquareProblem& problem, shoal_dtype dtype) {
    if (way() == Way::cpu) return cpu::square_by_vendor(problem, dtype);
    if (way() == Way::gpu_batched)
      return cuda::square_by_vendor(problem, dtype, queue, cuda::Batching::always);
    if (way() == Way::gpu_blocked)
      return cuda::square_by_vendor(problem, dtype, queue, cuda::Batching::never, tight);
    run_route(problem, dtype, cpu::pass_runner<SquareWork>(dtype, true), way() == Way::chunked);
  }

  /// Calls check(T{}, runner) at each size. Types and layouts take turns.
  template <class Check>
  static void for_sizes(std::initializer_list<int> sizes, int sides, Check check) {
    int turn = number() + static_cast<int>(way());
    for (const int n : sizes) {
      const shoal_dtype dtype = dtypes.at(++turn % dtypes.size());
      SCOPED_TRACE(to_text(dtype) + ", n = " + std::to_string(n));
      const SquareRunner runner{on_gpu() ? gpu() : host,
                                [dtype](const SquareProblem& problem) { run(problem, dtype); },
                                tasks[number()],
                                n,
                                sides,
                                layouts.at(turn % layouts.size())};
      support::with_type(dtype, [&](auto type) { check(type, runner); });
    }
  }
};

TEST_P(Vendor, KeepsTheContract) {
  const auto check = []<class T>(T, const SquareRunner& runner) {
    expect_accurate<T>(runner);
    expect_failures_apart<T>(runner);
    expect_padding_kept<T>(runner, 3);
  };
  for_sizes({1, 2, 7, 33}, 3, check);
  if (way() != Way::no_lapack) for_sizes({70}, 1, check);
}

TEST_P(Vendor, TakesOneLargeMatrix) {
  for_sizes({way() == Way::no_lapack ? 50 : 530}, 40,
            []<class T>(T, const SquareRunner& runner) { expect_lone_system<T>(runner); });
}

TEST_P(Vendor, TakesEmptyMatrices) {
  for_sizes({0}, 2, []<class T>(T, const SquareRunner& runner) {
    const SquareData<T> result = runner.run(runner.ordinary<T>(9, 9));
    EXPECT_EQ(result.status.entries, std::vector<std::int32_t>(9, SHOAL_STATUS_OK));
    EXPECT_EQ(result.x.entries, std::vector<T>(runner.task.is_determinant() ? 9 : 0, 1));
  });
}

class VendorSolve : public Vendor {};

TEST_P(VendorSolve, SharesMatrices) {
  for_sizes({5, 34}, 3, []<class T>(T, const SquareRunner& runner) {
    expect_shared_matrix<T>(runner, 70);
    for (const bool matrices_first : {false, true})
      expect_broadcast<T>(runner, 9, 60, matrices_first);
    expect_shared_vector<T>(runner, 9);
  });
}

TEST_P(VendorSolve, TakesSidesAsItems) {
  for_sizes({3}, 100, []<class T>(T, SquareRunner runner) {
    runner.back_end = [whole = runner.back_end](const SquareProblem& problem) {
      const auto run_spread = [&](const SquareProblem& spread) {
        EXPECT_EQ(spread.sides, 1);
        EXPECT_EQ(spread.batch.extents[0], problem.sides);
        whole(spread);
      };
      if (on_gpu()) return cuda::with_sides_as_items(problem, View<T>::dtype, queue, run_spread);
      cpu::with_sides_as_items(problem, View<T>::dtype, run_spread);
    };
    expect_lone_system<T>(runner);
    expect_broadcast<T>(runner, 3, 4, true);
    expect_padding_kept<T>(runner, 3);
  });
}

std::string name_of(const testing::TestParamInfo<Vendor::ParamType>& test) {
  constexpr std::array ways{"cpu", "chunked", "no_lapack", "gpu_batched", "gpu_blocked"};
  const auto [way, number] = test.param;
  return std::string(ways.at(static_cast<int>(way))) + "_" +
         support::square_names.at(static_cast<int>(tasks[number].function)) + "_" +
         std::to_string(number);
}

auto with_each_way(bool solves_only) {
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(tasks); ++number) {
    if (!solves_only || tasks[number].takes_sides()) numbers.push_back(number);
  }
  using enum Way;
  return testing::Combine(testing::Values(cpu, chunked, no_lapack, gpu_batched, gpu_blocked),
                          testing::ValuesIn(numbers));
}

INSTANTIATE_TEST_SUITE_P(On, Vendor, with_each_way(false), name_of);
INSTANTIATE_TEST_SUITE_P(On, VendorSolve, with_each_way(true), name_of);

TEST(VendorKernels, KeepTheContractWhenEmulated) {
  using T = std::complex<float>;
  const auto back_end = [](const SquareProblem& problem) {
    run_route(problem, SHOAL_COMPLEX64, emulated_passes());
  };
  for (const SquareTask& task : tasks) {
    SCOPED_TRACE(support::square_names.at(static_cast<int>(task.function)));
    // The smaller size also needs the careful method.
    expect_padding_kept<T>({host, back_end, task, 67, 2}, 2);
    expect_lone_system<T>({host, back_end, task, 5, 2, SHOAL_COLUMN_MAJOR});
  }
}

TEST(VendorKernels, Compile) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  for (const shoal_dtype dtype : {SHOAL_FLOAT32, SHOAL_COMPLEX128}) {
    for (const bool redoes : {false, true}) {
      const cuda::KernelId kernel{cuda::vendor_family<SquareWork>,
                                  cuda::vendor_plan(dtype, redoes)};
      EXPECT_EQ(cuda::compile(cuda::kernel_source(kernel), 90).substr(1, 3), "ELF");
    }
  }
}

/// In single precision, which has the least range, and adds up the items that are to be redone.
SquareRunner counting_runner(const SquareTask& task, int n, int& redone) {
  const auto back_end = [&redone](const SquareProblem& problem) {
    vendor::Runner<SquareWork> passes = cpu::pass_runner<SquareWork>(SHOAL_FLOAT32, false);
    passes.run = [&redone, run = passes.run](const SquareWork& work) {
      for (Offset matrix = 0; work.pass == SquarePass::redo && matrix < work.tasks.count; ++matrix)
        redone += vendor::outcome_of(vendor::Slot<float>(work, matrix), 0) == vendor::doubtful;
      run(work);
    };
    run_route(problem, SHOAL_FLOAT32, passes);
  };
  return {host, back_end, task, n};
}

TEST(VendorRoute, SettlesScaledMatricesItself) {
  using enum Scale;
  for (const SquareTask& task : tasks) {
    std::vector<Recipe> list;
    for (const Scale scale : {none, mild_rows, mild_columns, mild_both, huge, tiny})
      list.push_back({Pattern::dense, scale});
    if (!task.substitutes() && !task.has_pivots()) {
      for (const Scale scale : {rows, columns, both, large_last_column, small_last_column})
        list.push_back({Pattern::dense, scale});
    }
    for (const Recipe& recipe : list) {
      int redone = 0;
      const SquareRunner runner = counting_runner(task, 120, redone);
      const HardSystems<float> system(task, runner.n, runner.sides_taken(), {recipe});
      expect_right(runner, system, runner.run(system.scaled), 0);
      EXPECT_EQ(redone, 0) << support::square_names.at(static_cast<int>(task.function)) << ", "
                           << recipe.text();
    }
  }
}

TEST(VendorRoute, SettlesIndefiniteMatricesItself) {
  int redone = 0;
  const SquareRunner runner = counting_runner({cholesky}, 120, redone);
  expect_failures_apart<float>(runner);
  EXPECT_EQ(redone, 0);
}

TEST(VendorRoute, RedoesWeakDeterminantsOnlyIfSmallOrOutOfRange) {
  const auto count_redone = [](int n, float least_entry) {
    int redone = 0;
    const SquareRunner runner = counting_runner({slogdet}, n, redone);
    SquareData<float> input{{1, n, n}};
    for (int k = 0; k < n; ++k) input.a(0, k, k) = 1;
    input.a(0, 0, 1) = 1;
    input.a(0, 1, 0) = 1 - 0x1p-20F;
    input.a(0, 2, 3) = least_entry;
    EXPECT_NEAR(runner.run(input).log(0, 0, 0), std::log(0x1p-20), 1e-5);
    return redone;
  };
  EXPECT_EQ(count_redone(vendor::largest_exactly_singular, 0), 1);
  EXPECT_EQ(count_redone(vendor::largest_exactly_singular + 1, 0), 0);
  EXPECT_EQ(count_redone(vendor::largest_exactly_singular + 1, 1e-30F), 1);
}

/// Solves a lone matrix on the library's threads, and a batch on ours.
bool solves_on_the_cpu() {
  const auto back_end = [](const SquareProblem& problem) {
    cpu::square_by_vendor(problem, SHOAL_FLOAT64);
  };
  const SquareRunner runner{host, back_end, {solve}, 200};
  return std::ranges::all_of(std::array{1, 8}, [&](int count) -> bool {
    return has_outcome(runner, runner.run(runner.ordinary<double>(count, count)), count - 1);
  });
}

TEST(VendorRoute, SurvivesFork) {
  ASSERT_TRUE(solves_on_the_cpu());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(solves_on_the_cpu() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(solves_on_the_cpu());
}

TEST(VendorRoute, PicksLapacksComplexPivotsOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  const auto check = []<class T>(T, int n, int count) {
    const auto back_end = [](const SquareProblem& problem) {
      cuda::square_by_vendor(problem, View<T>::dtype, queue);
    };
    const SquareRunner runner{gpu(), back_end, {lu_factor}, n};
    const HardSystems<T> systems(runner.task, n, 0, std::vector(count, Recipe{Pattern::dense, {}}));
    expect_right(runner, systems, runner.run(systems.scaled), count - 1);
  };
  for (const auto& [n, count] : {std::pair{100, 3}, {100, 9}, {260, 1}, {600, 1}}) {
    check(std::complex<float>{}, n, count);
    check(std::complex<double>{}, n, count);
  }
}

TEST(VendorRoute, ExceedsTheLimitsOfBatchedRoutinesOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  const auto back_end = [](const SquareProblem& problem) {
    cuda::square_by_vendor(problem, SHOAL_FLOAT64, queue, cuda::Batching::always);
  };
  for (const auto& [function, count, sides] :
       {std::tuple{solve, 131070, 1}, {cholesky, 131070, 1}, {solve, 1, 530000}}) {
    const SquareRunner runner{gpu(), back_end, {function}, 2, sides};
    const SquareData<double> result = runner.run(runner.ordinary<double>(count, count));
    for (const int item : {0, count / 2, count - 1}) EXPECT_TRUE(has_outcome(runner, result, item));
  }
}

TEST(VendorRoute, ServesSeveralThreadsOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  const auto solve_some = [](int n) {
    const auto back_end = [](const SquareProblem& problem) {
      cuda::square_by_vendor(problem, SHOAL_FLOAT64, queue);
    };
    const SquareRunner runner{gpu(), back_end, {solve}, n};
    for (const int count : {1, 30, 1, 30})
      EXPECT_TRUE(
          has_outcome(runner, runner.run(runner.ordinary<double>(count, count)), count - 1));
  };
  std::vector<std::jthread> threads;
  for (const int n : {90, 100, 110, 120}) threads.emplace_back(solve_some, n);
}

TEST(VendorRoute, PreparesWithoutWritingOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  const auto back_end = [](const SquareProblem& problem) {
    constexpr cuda::Queue preparing{0, nullptr, true};
    cuda::with_sides_as_items(problem, SHOAL_FLOAT32, preparing, [&](const SquareProblem& spread) {
      cuda::square_by_vendor(spread, SHOAL_FLOAT32, preparing);
    });
  };
  const SquareRunner runner{gpu(), back_end, {solve}, 4, 2};
  const SquareData<float> result = runner.run(runner.ordinary<float>(1, 1));
  EXPECT_EQ(result.x.entries, std::vector<float>(8, support::unwritten));
  EXPECT_EQ(result.status(0, 0, 0), support::unwritten);
}

}  // namespace
}  // namespace shoal::test
