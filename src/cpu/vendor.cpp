#include "cpu/vendor.hpp"

#include <cstring>
#include <optional>
#include <vector>

#include "cpu/driver.hpp"
#include "vendor/passes/square_passes.hpp"

namespace shoal::cpu {
namespace {

using vendor::SquarePass;
using vendor::SquareWork;

/// A thread takes a matrix at a time, and enough right-hand sides for trsm to reach its peak.
constexpr vendor::Budget budget{.bytes = 0, .matrices = 1, .panel_bytes = 32 << 20};
/// Below this many multiplications, a matrix gains little from the library's threads.
constexpr double threaded_operations = 5e7;

/// The same arithmetic, with vectors that have a maximum of integers. Everything is inlined, so no
/// other caller can get code that its processor lacks.
template <class Value>
#ifdef __x86_64__
[[gnu::target("avx2"), gnu::flatten]]
#endif
void run_wide_task(const SquareWork& work, Offset task) {
  Solo team;
  vendor::run_task<Value>(team, work, task);
}

template <class Value>
void run_tasks(const void* erased, Offset first, Offset last, void* /*scratch*/) {
  const SquareWork work = *static_cast<const SquareWork*>(erased);  // which no store can alias
  const bool wide = RealValue<Value> && active_isa() != Isa::baseline;
  Solo team;
  for (Offset task = first; task < last; ++task) {
    if (work.pass == SquarePass::redo) {
      vendor::redo_doubtful<Value>(team, work, task);
    } else if (wide) {
      run_wide_task<RealOf<Value>>(work, task);
    } else {
      vendor::run_task<Value>(team, work, task);
    }
  }
}

constexpr std::array task_runners{run_tasks<float>, run_tasks<double>, run_tasks<Complex<float>>,
                                  run_tasks<Complex<double>>};

/// Roughly, the instructions that a task takes when nothing has failed.
double task_operations(const SquareWork& work) {
  const int n = work.problem.n;
  if (work.pass == SquarePass::gather || work.pass == SquarePass::scatter_factors)
    return std::min(n, vendor::Tile::height(1)) * vendor::Tile::width + 1;
  if (work.pass == SquarePass::watch) return static_cast<double>(work.tasks.run) * n / 3 + 1;
  const bool idles = work.pass == SquarePass::conclude || work.pass == SquarePass::find_least ||
                     (work.pass == SquarePass::rescale && work.findings->rescaled == 0);
  return static_cast<double>(work.tasks.run) * (idles ? 10 : n + 10);
}

/// Fresh pages take up to a tenth as long as factoring what they hold, so the calling thread keeps
/// a workspace of moderate size for its next call.
template <class Use>
void with_workspace(std::size_t bytes, Use use) {
  constexpr std::size_t most_kept = 128 << 20;
  if (bytes > most_kept) return use(allocate_scratch(bytes).get());
  thread_local ScratchMemory kept(nullptr, nullptr);
  thread_local std::size_t kept_bytes = 0;
  if (bytes > kept_bytes) {
    kept = allocate_scratch(bytes);
    kept_bytes = bytes;
  }
  use(kept.get());
}

struct Job {
  const vendor::SquareRoute& route;
  vendor::Runner runner;
  vendor::Library* library;
};

}  // namespace

vendor::Runner pass_runner(shoal_dtype dtype, bool spread) {
  active_isa();  // may throw, which it must not do for the first time inside a thread
  return {1, [](void* data, std::size_t bytes) { std::memset(data, 0, bytes); },
          [tasks = task_runners.at(dtype), spread](const SquareWork& work) {
            if (!spread) return tasks(&work, 0, work.tasks.count, nullptr);
            run_transiently({tasks, 1, task_operations(work), 0}, &work, work.tasks.count);
          }};
}

void square_by_vendor(const SquareProblem& problem, shoal_dtype dtype) {
  const vendor::SquareRoute route(problem, dtype, budget);
  const Offset matrices = route.matrices();
  const bool by_library = problem.n > 0 && has_lapack();
  const int threads = usable_threads();
  const bool one_each =
      !by_library || 2 * matrices > threads || route.operations() < threaded_operations;
  const bool spread = matrices == 1 || !one_each;
  std::optional<Lapack> lapack;
  if (by_library) lapack.emplace(dtype, spread ? threads : 1);

  const Job job{route, pass_runner(dtype, spread), by_library ? &*lapack : nullptr};
  const auto take = [](const void* erased, Offset first, Offset last, void* scratch) {
    const auto& [route, runner, library] = *static_cast<const Job*>(erased);
    route.run(runner, library, scratch, first, last);
  };
  const std::size_t bytes = route.workspace_bytes();
  if (spread) return with_workspace(bytes, [&](void* kept) { take(&job, 0, matrices, kept); });
  constexpr double per_instruction = 4;  // multiplications
  run({take, 1, 1000 + route.operations() / per_instruction, bytes}, &job, matrices);
}

void with_sides_as_items(const SquareProblem& problem, shoal_dtype dtype,
                         const vendor::SquareRun& run) {
  std::vector<int> codes(problem.batch.count);
  vendor::with_sides_as_items(problem, pass_runner(dtype, false), codes.data(), run);
}

}  // namespace shoal::cpu
