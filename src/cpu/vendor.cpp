#include "cpu/vendor.hpp"

#include <cstring>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "cpu/driver.hpp"
#include "cpu/tuning.hpp"
#include "vendor/passes/fit_passes.hpp"
#include "vendor/passes/qr_passes.hpp"
#include "vendor/passes/square_passes.hpp"

namespace shoal::cpu {
namespace {

using vendor::FitWork;
using vendor::QrWork;
using vendor::SquarePass;
using vendor::SquareWork;

/// A thread takes a matrix at a time, and enough right-hand sides for trsm to reach its peak.
constexpr vendor::Budget budget{.bytes = 0, .matrices = 1, .panel_bytes = 32 << 20};
/// Below this many multiplications, a matrix gains little from the library's threads.
constexpr double threaded_operations = 5e7;

/// The same arithmetic, with vectors that have a maximum of integers. Everything is inlined, so no
/// other caller can get code that its processor lacks.
template <class Value, class Work>
#ifdef __x86_64__
[[gnu::target("avx2"), gnu::flatten]]
#endif
void run_wide_task(const Work& work, Offset task) {
  Solo team;
  vendor::run_task<Value>(team, work, task);
}

template <class Value, class Work>
void run_tasks(const void* erased, Offset first, Offset last, void* /*scratch*/) {
  const Work work = *static_cast<const Work*>(erased);  // which no store can alias
  const bool wide = RealValue<Value> && active_isa() != Isa::baseline;
  Solo team;
  for (Offset task = first; task < last; ++task) {
    if constexpr (std::is_same_v<Work, SquareWork>) {
      if (work.pass == SquarePass::redo) {
        vendor::redo_doubtful<Value>(team, work, task);
        continue;
      }
    }
    if (wide) {
      run_wide_task<RealOf<Value>>(work, task);
    } else {
      vendor::run_task<Value>(team, work, task);
    }
  }
}

template <class Work>
constexpr std::array task_runners{run_tasks<float, Work>, run_tasks<double, Work>,
                                  run_tasks<Complex<float>, Work>,
                                  run_tasks<Complex<double>, Work>};

double tile_operations(int rows) {
  return std::min(rows, vendor::Tile::height(1)) * vendor::Tile::width + 1;
}

/// Roughly, the instructions that a task takes when nothing has failed.
double task_operations(const SquareWork& work) {
  const int n = work.problem.n;
  if (work.pass == SquarePass::gather || work.pass == SquarePass::scatter_factors)
    return tile_operations(n);
  if (work.pass == SquarePass::watch) return static_cast<double>(work.tasks.run) * n / 3 + 1;
  const bool idles = work.pass == SquarePass::conclude || work.pass == SquarePass::find_least ||
                     (work.pass == SquarePass::rescale && work.findings->rescaled == 0);
  return static_cast<double>(work.tasks.run) * (idles ? 10 : n + 10);
}

double task_operations(const QrWork& work) { return tile_operations(work.rows); }

double task_operations(const FitWork& work) {
  using enum vendor::FitPass;
  if (work.pass == gather || work.pass == rescale) return tile_operations(work.rows);
  return static_cast<double>(work.tasks.run) * (work.pass == conclude ? 10 : work.columns + 10);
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

/// Gives each thread matrices of its own, or else each matrix all the threads.
template <class Route>
void run_route(const Route& route, shoal_dtype dtype, bool by_library) {
  const Offset matrices = route.matrices();
  const int threads = usable_threads();
  const bool one_each =
      !by_library || 2 * matrices > threads || route.operations() < threaded_operations;
  const bool spread = matrices == 1 || !one_each;
  std::optional<Lapack> lapack;
  if (by_library) lapack.emplace(dtype, spread ? threads : 1);

  struct Job {
    const Route& route;
    vendor::Runner<typename Route::Work> runner;
    vendor::Library* library;
  };
  const Job job{route, pass_runner<typename Route::Work>(dtype, spread),
                by_library ? &*lapack : nullptr};
  const auto take = [](const void* erased, Offset first, Offset last, void* scratch) {
    const auto& [route, runner, library] = *static_cast<const Job*>(erased);
    route.run(runner, library, scratch, first, last);
  };
  const std::size_t bytes = route.workspace_bytes();
  if (spread) return with_workspace(bytes, [&](void* kept) { take(&job, 0, matrices, kept); });
  constexpr double per_instruction = 4;  // multiplications
  run({take, 1, 1000 + route.operations() / per_instruction, bytes}, &job, matrices);
}

void require_lapack() {
  if (!has_lapack()) fail(SHOAL_ERROR_INTERNAL, "the route through LAPACK was taken without one");
}

/// The matrices that fill the widest pack.
int pack_lanes(shoal_dtype dtype) { return 64 / item_bytes(real_dtype(dtype)); }

}  // namespace

template <class Work>
vendor::Runner<Work> pass_runner(shoal_dtype dtype, bool spread) {
  active_isa();  // may throw, which it must not do for the first time inside a thread
  return {1, [](void* data, std::size_t bytes) { std::memset(data, 0, bytes); },
          [tasks = task_runners<Work>.at(dtype), spread](const Work& work) {
            if (!spread) return tasks(&work, 0, work.tasks.count, nullptr);
            run_transiently({tasks, 1, task_operations(work), 0}, &work, work.tasks.count);
          }};
}

template vendor::Runner<SquareWork> pass_runner(shoal_dtype, bool);
template vendor::Runner<QrWork> pass_runner(shoal_dtype, bool);
template vendor::Runner<FitWork> pass_runner(shoal_dtype, bool);

void square_by_vendor(const SquareProblem& problem, shoal_dtype dtype) {
  run_route(vendor::SquareRoute(problem, dtype, budget), dtype, problem.n > 0 && has_lapack());
}

bool vendor_suits(int rows, int columns, Offset count, shoal_dtype dtype) {
  const int shorter = std::min(rows, columns);
  if (shorter <= tuning::reproducible_size) return false;
  // As for LU: full lanes win up to a crossover, and below it they need only be partly full.
  const int crossover = tuning::qr_crossovers.at(dtype);
  const Offset all_lanes = Offset{pack_lanes(dtype)} * usable_threads();
  // Long matrices outgrow the caches with fewer columns.
  const bool is_large = shorter > crossover / 2 && Offset{rows} * columns > crossover * crossover;
  const Offset least_lanes =
      std::max<Offset>(all_lanes * shorter / crossover, tuning::fewest_for_pack);
  return (is_large || count < least_lanes) && has_lapack();
}

bool lapack_decomposes(int shorter, Offset count, shoal_dtype dtype) {
  if (shorter <= tuning::reproducible_size) return false;
  const int crossover = real_dtype(dtype) == SHOAL_FLOAT32 ? tuning::single_svd_crossover
                                                           : tuning::double_svd_crossover;
  const double part = static_cast<double>(shorter) / crossover;
  const double least_lanes =
      std::max<double>(pack_lanes(dtype) * part * part, tuning::fewest_for_pack);
  return (part > 1 || static_cast<double>(count) < least_lanes * usable_threads()) && has_lapack();
}

void qr_by_vendor(const QrProblem& problem, shoal_dtype dtype) {
  require_lapack();
  run_route(vendor::QrRoute(problem, dtype, budget, vendor::Reflect::by_library), dtype, true);
}

void fit_by_vendor(const FitProblem& problem, shoal_dtype dtype) {
  require_lapack();
  run_route(vendor::FitRoute(problem, dtype, budget, vendor::Reflect::by_library), dtype, true);
}

void with_sides_as_items(const SquareProblem& problem, shoal_dtype dtype,
                         const vendor::SquareRun& run) {
  std::vector<int> codes(problem.batch.count);
  vendor::with_sides_as_items(problem, pass_runner<SquareWork>(dtype, false), codes.data(), run);
}

}  // namespace shoal::cpu
