// Times every plausible GPU route of the SVD on the given cases, to fill src/cuda/svd_tuning.cpp.
//
//   shoal_tune --compile I N CASE...   compiles every N-th kernel from the I-th into the cache
//   shoal_tune CASE...                 times them
#include <cstdio>
#include <iostream>

#include "base/error.hpp"
#include "bench/case.hpp"
#include "bench/timing.hpp"
#include "cuda/svd.hpp"
#include "ops/svd.hpp"
#include "support/svd_error.hpp"

namespace shoal::bench {
namespace {

using cuda::Place;
using cuda::SvdPlan;
using cuda::SvdRoute;

constexpr std::int64_t batch_elements = 1 << 23;

bool is_plausible(const SvdPlan& plan, const SvdProblem& problem, const cuda::GpuInfo& gpu) {
  const SvdRoute& route = plan.route;
  const int words = plan.columns * plan.real_bytes / 4 * (plan.is_complex + 1);
  const int held = words * (plan.slots + plan.vectors * plan.v_slots());
  const bool all_registers = route.a == Place::registers && route.v == Place::registers;
  return cuda::SvdMemory(plan, problem.rows).used.shared_bytes <= gpu.shared_bytes_per_block &&
         cuda::tile_registers(plan) <= 168 && held <= 400 && route.team < 2 * problem.rows &&
         (held >= 60 || route.team == 1 || (held >= 30 && all_registers)) &&
         (all_registers || plan.columns > 6 || route.team > 8) &&
         (plan.vectors != 0 || route.a == route.v) && (all_registers || route.unrolled == 0);
}

/// The tuned plan, and then the others.
std::vector<SvdPlan> candidates(const Case& what, const SvdProblem& problem) {
  const cuda::GpuInfo& gpu = cuda::gpu_info(0);
  std::vector<SvdPlan> plans{cuda::choose_plan(problem, what.dtype, gpu)};
  const auto consider = [&](SvdRoute route) {
    const int spare = plans[0].real_bytes == 4 && plans[0].is_complex == 0 ? 40 : 64;
    const SvdPlan plan = cuda::make_plan(problem, what.dtype, cuda::with_occupancy(problem, what.dtype, route, spare, gpu));
    if (is_plausible(plan, problem, gpu)) plans.push_back(plan);
  };
  const int n = problem.columns;
  for (const SvdMethod method : {SvdMethod::bidiagonal, SvdMethod::jacobi}) {
    const bool jacobi = method == SvdMethod::jacobi;
    if (what.has("jacobi") ? !jacobi : (jacobi ? n > 5 : n < 3)) continue;
    for (int team = 1; team <= 512; team *= 2) {
      const int threads = std::max(team, n <= 4 ? 128 : 32);
      const bool alone = jacobi && team == 1;
      if (team > cuda::warp_size && threads != team) continue;
      if (n <= 8) consider({method, team, threads, 1, Place::registers, Place::registers, alone ? Place::registers : Place::shared, 1});
      for (const Place a : {Place::registers, Place::shared}) {
        for (const Place v : {Place::registers, Place::shared}) {
          if (n > 6 || a == Place::shared) consider({method, team, threads, 1, a, v, Place::shared, 0});
        }
      }
    }
  }
  return plans;
}

std::string describe(const SvdRoute& route) {
  const auto letter = [](Place place) { return "RSW"[static_cast<int>(place)]; };
  return concatenate(route.method == SvdMethod::jacobi ? "J" : "B", route.team, "/", route.threads, "x",
                     route.min_blocks, letter(route.a), letter(route.v), route.unrolled != 0 ? "u" : "");
}

template <class T, class Visit>
void with_problem(const Case& what, const support::SvdArrays<T>& arrays, Visit visit) {
  detail::SvdCall call = arrays.call(!what.has("values"));
  call.max_sweeps = what.max_sweeps();
  ops::svd(call, visit);
}

template <class T>
void compile(const Case& what, int& countdown, int stride) {
  const support::SvdArrays<T> arrays({2, what.rows, what.columns, what.layout()}, host, what.has("full"));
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
  support::SvdArrays<T> arrays(support::normal_matrices<T>(count, what.rows, what.columns, what.layout()), gpu(), what.has("full"));
  std::vector<std::pair<double, std::string>> results;
  with_problem(what, arrays, [&](const SvdProblem& problem) {
    for (const SvdPlan& plan : candidates(what, problem)) {
      constexpr int launches = 4;
      const double seconds = median_seconds(0.003, [&] {
        return wall_seconds([&] {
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
