// The numerical contract of determinants, factorisations and solves, on each instruction set and on
// the GPU's tuned routes.
#include <map>

#include "cpu/square.hpp"
#include "cuda/square.hpp"
#include "tests/devices.hpp"
#include "tests/square_checks.hpp"

namespace shoal::test {
namespace {

constexpr int on_gpu = -1;  // otherwise an instruction set
constexpr std::array dtypes{SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64, SHOAL_COMPLEX128};
constexpr std::array layouts{SHOAL_ROW_MAJOR, SHOAL_COLUMN_MAJOR, SHOAL_HWC};

struct Call {
  int target;
  shoal_dtype dtype;
  SquareTask task;
  int n;
  int sides;
  shoal_layout layout;
};

std::ostream& operator<<(std::ostream& out, const Call& call) {
  const SquareTask& task = call.task;
  out << (call.target == on_gpu ? "gpu" : cpu::name(static_cast<cpu::Isa>(call.target))) << "_"
      << support::square_names.at(static_cast<int>(task.function))
      << (task.positive_definite ? "_definite" : "") << (task.upper ? "_upper" : "")
      << (task.unit_diagonal ? "_unit" : "")
      << std::array{"", "_transpose", "_adjoint"}.at(static_cast<int>(task.transpose)) << "_"
      << to_text(call.dtype) << "_" << call.n;
  if (task.takes_sides()) out << "x" << call.sides;
  return out << (call.layout == SHOAL_HWC         ? "_hwc"
                 : call.layout == SHOAL_ROW_MAJOR ? ""
                                                  : "_columns");
}

class Square : public testing::TestWithParam<Call> {
 protected:
  void SetUp() override {
    const auto [target, dtype, task, n, sides, layout] = GetParam();
    runner = {host, {}, task, n, sides, layout, 4000 / (n * (n + sides) + 1)};
    if (target == on_gpu) {
      SKIP_WITHOUT(check_device(gpu()));
      runner.device = gpu();
      runner.back_end = [type = dtype](const SquareProblem& problem) {
        cuda::square(problem, type, {0, nullptr, false});
      };
    } else {
      const auto isa = static_cast<cpu::Isa>(target);
      if (!cpu::is_supported(isa)) GTEST_SKIP() << "no " << cpu::name(isa);
      runner.back_end = [isa, type = dtype](const SquareProblem& problem) {
        cpu::square(problem, type, isa);
      };
    }
  }

  void TearDown() override { set_num_threads(0); }

  template <class Check>
  static void with_type(Check check) {
    support::with_type(GetParam().dtype, check);
  }

  SquareRunner runner{};
};

TEST_P(Square, KeepsTheContract) {
  with_type([&]<class T>(T) { expect_contract<T>(runner); });
}

class SquareOfSmall : public Square {};

TEST_P(SquareOfSmall, BitsDependOnNeitherBatchNorLayout) {
  with_type([&]<class T>(T) {
    expect_same_bits_alone<T>(runner);
    for (const shoal_layout layout : layouts) {
      if (layout != runner.layout) expect_same_bits_elsewhere<T>(runner, layout);
    }
  });
}

class SquareOnThreads : public Square {};

TEST_P(SquareOnThreads, BitsDoNotDependOnTheirCount) {
  // The first call has one thread, and the second has three, and work for them.
  const ops::SquareBackEnd back_end = runner.back_end;
  runner.back_end = [&back_end, threads = 1](const SquareProblem& problem) mutable {
    set_num_threads(std::exchange(threads, 3));
    back_end(problem);
  };
  runner.systems = 0;
  with_type([&]<class T>(T) {
    expect_same_bits_elsewhere<T>(runner, runner.layout, 8000 / (runner.n * runner.n));
  });
}

class SquareWithStrides : public Square {};

TEST_P(SquareWithStrides, LeavesThePaddingAlone) {
  with_type([&]<class T>(T) { expect_padding_kept<T>(runner, runner.n > 32 ? 3 : 37); });
}

class SquareAlone : public Square {};

TEST_P(SquareAlone, SucceedsOrFailsAsAWhole) {
  with_type([&]<class T>(T) { expect_lone_system<T>(runner); });
}

class SquareShared : public Square {};

TEST_P(SquareShared, OneMatrixServesTheBatch) {
  with_type(
      [&]<class T>(T) { expect_shared_matrix<T>(runner, 30011 / (runner.n * runner.sides)); });
}

TEST_P(SquareShared, BatchesBroadcastInPart) {
  with_type([&]<class T>(T) {
    expect_broadcast<T>(runner, 5, std::min(3000, 30000 / (runner.n * runner.n)) + 3, true);
    expect_broadcast<T>(runner, 5, 41, false);
  });
}

TEST_P(SquareShared, OneVectorServesTheBatch) {
  with_type([&]<class T>(T) { expect_shared_vector<T>(runner, 21); });
}

class SquareOfEmpty : public Square {};

TEST_P(SquareOfEmpty, SucceedsAndHasDeterminantOne) {
  with_type([&]<class T>(T) {
    const SquareData<T> result = runner.run(runner.ordinary<T>(5, 5));
    EXPECT_EQ(result.status.entries, std::vector<std::int32_t>(5, SHOAL_STATUS_OK));
    EXPECT_EQ(result.x.entries, std::vector<T>(runner.task.is_determinant() ? 5 : 0, 1));
    EXPECT_EQ(result.log.entries, std::vector<RealType<T>>(result.log.count, 0));
  });
}

/// The function with each choice of its options.
std::vector<SquareTask> tasks_of(SquareFunction function) {
  const SquareTask plain{function};
  // The plain determinant has more ways to go wrong, so it gets twice the turns.
  if (plain.is_determinant()) return {plain, {function, true}, plain};
  const bool triangular = function == SquareFunction::solve_triangular;
  const bool transposes = triangular || function == SquareFunction::lu_solve;
  std::vector<SquareTask> tasks;
  for (const bool upper : {false, true}) {
    for (const bool unit : {false, true}) {
      for (const Transpose transpose :
           {Transpose::none, Transpose::transpose, Transpose::adjoint}) {
        if ((!upper || !plain.reads(0, 1)) && (!unit || triangular) &&
            (transpose == Transpose::none || transposes)) {
          tasks.push_back({function, false, upper, unit, transpose});
        }
      }
    }
  }
  return tasks;
}

/// Builds a list of calls. All combinations would take too long, above all on a GPU, where each
/// compiles a kernel. So most calls draw their type, options and layout.
class Calls {
 public:
  enum Functions { all, solves };

  /// A call of each function on each instruction set at each size.
  Calls& cpu(const std::vector<int>& sizes, const std::vector<int>& sides = {1, 1, 2, 3},
             Functions functions = all) {
    for (const int isa : {0, 1, 2}) add(isa, sizes, sides, functions);
    return *this;
  }

  Calls& gpu(const std::vector<int>& sizes, const std::vector<int>& sides = {1, 1, 2, 3},
             Functions functions = all) {
    add(on_gpu, sizes, sides, functions);
    return *this;
  }

  /// Every type and choice of options.
  Calls& cpu_in_full(const std::vector<int>& sizes) {
    const std::size_t first = calls_.size();
    cpu(sizes);
    for (Call call : std::vector(calls_.begin() + first, calls_.end())) {
      for (const shoal_dtype dtype : dtypes) {
        for (const SquareTask& task : tasks_of(call.task.function)) {
          call.dtype = dtype;
          call.task = task;
          calls_.push_back(call);
        }
      }
    }
    return *this;
  }

  [[nodiscard]] auto values() const {
    std::map<std::string, Call> by_name;
    for (const Call& call : calls_) by_name.emplace(testing::PrintToString(call), call);
    std::vector<Call> distinct;
    distinct.reserve(by_name.size());
    for (const auto& [name, call] : by_name) distinct.push_back(call);
    return testing::ValuesIn(distinct);
  }

 private:
  void add(int target, const std::vector<int>& sizes, const std::vector<int>& sides,
           Functions functions) {
    const auto draw = [&](const auto& choices) { return choices[engine_() % choices.size()]; };
    for (std::size_t k = 0; k < support::square_names.size(); ++k) {
      const std::vector<SquareTask> tasks = tasks_of(static_cast<SquareFunction>(k));
      if (functions == solves && !tasks[0].takes_sides()) continue;
      // Types take turns, so that each function meets them all.
      std::size_t turn = k + 1 + target;
      for (const int n : sizes)
        calls_.push_back({target, dtypes[turn++ % 4], draw(tasks), n, draw(sides), draw(layouts)});
    }
  }

  std::mt19937 engine_{1};
  std::vector<Call> calls_;
};

std::vector<int> sizes_up_to(int last) {
  std::vector<int> sizes(last);
  std::iota(sizes.begin(), sizes.end(), 1);
  return sizes;
}

#define INSTANTIATE(suite, calls) \
  INSTANTIATE_TEST_SUITE_P(On, suite, (calls).values(), testing::PrintToStringParamName())

INSTANTIATE(Square, Calls()
                        .cpu_in_full({2, 3, 5})
                        .cpu(sizes_up_to(40))
                        .cpu({64, 140})
                        .cpu({4, 17}, {9}, Calls::solves)
                        .cpu({3, 10}, {300}, Calls::solves)
                        .gpu({1, 2, 3, 6, 8, 13, 16, 32, 33, 64, 140})
                        .gpu({4, 24}, {9}, Calls::solves)
                        .gpu({10}, {300}, Calls::solves));
INSTANTIATE(SquareOfSmall, Calls().cpu({2, 3, 4, 7, 16, 32}).gpu({19}));
INSTANTIATE(SquareOnThreads, Calls().cpu({3, 12}));
INSTANTIATE(SquareWithStrides,
            Calls().cpu({1, 3, 4, 9, 40, 130}).gpu({5}).gpu({40}, {2}, Calls::solves));
INSTANTIATE(SquareAlone, Calls()
                             .cpu({33, 100})
                             .cpu({3, 6}, {100000}, Calls::solves)
                             .gpu({150})
                             .gpu({3, 12}, {100000}, Calls::solves));
INSTANTIATE(SquareShared,
            Calls().cpu({3, 8, 21, 70}, {1, 1, 3}, Calls::solves).gpu({3, 21}, {1}, Calls::solves));
INSTANTIATE(SquareOfEmpty,
            Calls().cpu({0}).cpu({3}, {0}, Calls::solves).gpu({0}).gpu({3}, {0}, Calls::solves));

}  // namespace
}  // namespace shoal::test
