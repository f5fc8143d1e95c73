// Times every plausible GPU route of the SVD on the given cases, to fill src/cuda/svd_tuning.cpp.
//
//   shoal_tune --compile I N CASE...   compiles every N-th kernel from the I-th into the cache
//   shoal_tune CASE...                 times them
#include <cstdio>
#include <iostream>

#include "base/array.hpp"
#include "base/error.hpp"
#include "bench/case.hpp"
#include "cuda/svd.hpp"
#include "ops/svd.hpp"
#include "support/svd_error.hpp"
#include "support/timing.hpp"

namespace shoal::bench {
namespace {

using cuda::Place;
using cuda::SvdPlan;
using cuda::SvdRoute;

constexpr std::int64_t batch_elements = 1 << 23;

/// Whether the choice gives a thread neither very much nor very little to hold.
bool is_plausible(const SvdProblem& problem, shoal_dtype dtype, const cuda::SvdChoice& choice) {
  const int n = problem.columns;
  const int held =
      item_bytes(dtype) / 4 * n * (problem.rows + (problem.vectors ? n : 0)) / choice.team;
  const int least = choice.method == SvdMethod::jacobi_by_pairs ? 36 : (choice.unrolled ? 48 : 100);
  return cuda::tile_registers(problem, dtype, choice) <= 200 && held <= 400 &&
         (held >= least || (choice.team == 1 && choice.unrolled));
}

/// The tuned plan, and then the others.
std::vector<SvdPlan> candidates(const Case& what, const SvdProblem& problem) {
  using enum Place;
  const cuda::GpuInfo& gpu = cuda::gpu_info(0);
  std::vector<SvdPlan> plans{cuda::choose_plan(problem, what.dtype, gpu)};
  const int n = problem.columns;
  for (int team = 1; team <= 512; team *= 2) {
    const auto consider = [&](SvdMethod method, Place a, Place v, bool unrolled,
                              bool qr_first = false) {
      const cuda::SvdChoice choice{method, team, a, v, unrolled, qr_first};
      if (!is_plausible(problem, what.dtype, choice)) return;
      const SvdPlan plan = cuda::plan_for(problem, what.dtype, choice, gpu);
      if (cuda::fits(plan, problem, gpu)) plans.push_back(plan);
    };
    if (n <= 6 || (n <= 8 && what.has("jacobi")))
      consider(SvdMethod::jacobi_by_rows, registers, registers, true);
    if (n > 2 && n <= 64 && 2 * team >= n && team > 1)
      consider(SvdMethod::jacobi_by_pairs, shared, shared, false);
    if (n > 2 && n <= 16 && problem.rows >= 2 * n && 2 * team >= n)
      consider(SvdMethod::jacobi_by_pairs, registers, shared, true, true);
    if (what.has("jacobi") || n < 3) continue;
    if (n <= 12) consider(SvdMethod::bidiagonal, registers, registers, true);
    if (n > 8 && team < 2 * problem.rows) {
      consider(SvdMethod::bidiagonal, shared, registers, false);
      if (!problem.vectors) consider(SvdMethod::bidiagonal, registers, registers, false);
    }
  }
  return plans;
}

std::string describe(const SvdRoute& route) {
  const auto letter = [](Place place) { return "RSW"[static_cast<int>(place)]; };
  return concatenate("BJP"[static_cast<int>(route.method)], route.team, letter(route.a),
                     letter(route.v), route.unrolled != 0 ? "u" : "",
                     route.qr_first != 0 ? "q" : "");
}

template <class T, class Visit>
void with_problem(const Case& what, const support::SvdArrays<T>& arrays, Visit visit) {
  detail::SvdCall call = arrays.call(!what.has("values"));
  call.max_sweeps = what.max_sweeps();
  ops::svd(call, visit);
}

template <class T>
void compile(const Case& what, int& countdown, int stride) {
  const support::SvdArrays<T> arrays({2, what.rows, what.columns, what.layout()}, host,
                                     what.has("full"));
  with_problem(what, arrays, [&](const SvdProblem& problem) {
    for (const SvdPlan& plan : candidates(what, problem)) {
      if (countdown-- > 0) continue;
      countdown = stride - 1;
      cuda::kernel_binary({cuda::svd_family, plan}, cuda::gpu_info(0).architecture);
    }
  });
}

template <class T>
void time(const Case& what) {
  const std::int64_t count = what.count(batch_elements);
  support::SvdArrays<T> arrays(what.input<T>(count), gpu(), what.has("full"));
  std::vector<std::pair<double, std::string>> results;
  with_problem(what, arrays, [&](const SvdProblem& problem) {
    for (const SvdPlan& plan : candidates(what, problem)) {
      constexpr int launches = 4;
      const double seconds = support::median_seconds(0.003, [&] {
        return support::wall_seconds([&] {
          for (int i = 0; i < launches; ++i) cuda::svd(problem, plan, {0, nullptr, false});
          synchronize(gpu());
        });
      });
      std::string name = describe(plan.route) + (results.empty() ? "*" : "");
      if (problem.vectors) {
        arrays.fetch();
        const double error = support::svd_error(arrays, count / 7 + 1).worst();
        if (error > support::error_bound(what.rows, what.columns)) name += "(WRONG)";
      }
      results.emplace_back(seconds * 1e9 / launches / static_cast<double>(count), name);
    }
  });
  std::sort(results.begin(), results.end());
  std::cout.precision(3);
  std::cout << what.text;
  for (const auto& [nanoseconds, name] : results) std::cout << "  " << name << " " << nanoseconds;
  std::cout << std::endl;
}

}  // namespace
}  // namespace shoal::bench

int main(int argc, char** argv) try {
  using namespace shoal;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bool compiling = words.size() > 3 && words[0] == "--compile";
  int countdown = compiling ? std::stoi(words[1]) : 0;
  for (std::size_t i = compiling ? 3 : 0; i < words.size(); ++i) {
    const bench::Case what(words[i]);
    support::with_type(what.dtype, [&]<class T>(T) {
      compiling ? bench::compile<T>(what, countdown, std::stoi(words[2])) : bench::time<T>(what);
    });
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
