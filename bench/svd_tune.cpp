// The routes of svd, eigh and polar that are worth timing, for src/cuda/svd_tuning.cpp.
#include "base/array.hpp"
#include "base/error.hpp"
#include "bench/svd_case.hpp"
#include "bench/tune.hpp"
#include "cuda/svd.hpp"
#include "support/svd_routes.hpp"

namespace shoal::bench {
namespace {

using cuda::Place;
using cuda::SvdPlan;
using cuda::SvdRoute;

/// Whether the choice gives a thread neither very much nor very little to hold.
bool is_plausible(const SvdProblem& problem, shoal_dtype dtype, const cuda::SvdChoice& choice) {
  const int n = problem.columns;
  const bool holds_v = problem.vectors && !is_hermitian(problem.task) && !choice.replays;
  const int held = item_bytes(dtype) / 4 * n * (problem.rows + (holds_v ? n : 0)) / choice.team;
  int least = choice.unrolled ? 48 : 100;
  if (choice.method == SvdMethod::jacobi_by_pairs) least = n > 24 ? 56 : 36;
  if (choice.method == SvdMethod::tridiagonal) least = n <= 64 ? 40 : 16;
  return cuda::tile_registers(problem, dtype, choice) <= 200 && held <= 400 &&
         (held >= least || (choice.team == 1 && choice.unrolled));
}

/// The tuned plan, and then the others.
std::vector<SvdPlan> candidates(const Case& what, const SvdProblem& problem) {
  using enum Place;
  using enum SvdMethod;
  const cuda::GpuInfo& gpu = cuda::gpu_info(0);
  std::vector<SvdPlan> plans{cuda::choose_plan(problem, what.dtype, gpu)};
  const auto consider = [&](const cuda::SvdChoice& choice) {
    if (!is_plausible(problem, what.dtype, choice)) return;
    const SvdPlan plan = cuda::plan_for(problem, what.dtype, choice, gpu);
    if (cuda::fits(plan, problem, gpu)) plans.push_back(plan);
  };
  const int n = problem.columns;
  if (n > 64 && problem.batch.count <= 2) plans.push_back(cuda::library_plan(problem, what.dtype));
  for (int team = 1; team <= 512; team *= 2) {
    if (is_hermitian(problem.task)) {
      if (n <= 8 && team == 1) consider({two_sided_jacobi, 1, registers, registers, true});
      if (n > 2 && n <= 16) consider({tridiagonal, team, registers, registers, true});
      if (n <= 8 || team >= 2 * n) continue;
      consider({tridiagonal, team, registers, registers, false});
      consider({tridiagonal, team, shared, shared, false});
      continue;
    }
    if (n <= 6 || (n <= 8 && what.has("jacobi")))
      consider({jacobi_by_rows, team, registers, registers, true});
    for (int each = 1;
         each <= (n > 64 ? 6 : (n > 32 ? 4 : (n > 8 ? 3 : 2))) && n > 2 * each && team > 1;
         ++each) {
      consider({jacobi_by_pairs, team, shared, shared, false, false, each});
      if (n >= 64 && team >= cuda::warp_size && problem.vectors)
        consider({jacobi_by_pairs, team, shared, workspace, false, false, each, true});
    }
    if (n > 2 && n <= 16 && problem.rows >= 2 * n && 2 * team >= n)
      consider({jacobi_by_pairs, team, registers, shared, true, true});
    if (what.has("jacobi") || n < 3) continue;
    if (n <= 12) consider({bidiagonal, team, registers, registers, true});
    if (n > 8 && team < 2 * problem.rows) {
      consider({bidiagonal, team, shared, registers, false});
      if (!problem.vectors) consider({bidiagonal, team, registers, registers, false});
    }
  }
  return plans;
}

std::string describe(const SvdRoute& route) {
  const auto letter = [](Place place) { return "RSW"[static_cast<int>(place)]; };
  return concatenate("BJPTEL"[static_cast<int>(route.method)], route.team, letter(route.a),
                     letter(route.v), route.unrolled != 0 ? "u" : "",
                     route.qr_first != 0 ? "q" : "",
                     route.pairs_each > 1 ? std::to_string(route.pairs_each) : "");
}

}  // namespace

void svd_routes(const Case& what, Device device, const RouteVisitor& visit) {
  support::with_type(what.dtype, [&]<class T>(T) {
    const std::int64_t count = device.kind == SHOAL_CUDA ? what.count(gpu_svd_entries) : 2;
    const Factors factors = factors_of(what.function, what);
    SvdBatch<T> batch(what, factors, count, what.layout(), device, what.has("full"));
    support::decompose(factors, batch.call(), [&](const SvdProblem& problem) {
      for (const SvdPlan& plan : candidates(what, problem)) {
        visit({describe(plan.route), cuda::KernelId(cuda::svd_family, plan), count,
               [&] { cuda::svd(problem, plan, default_queue); },
               [&] { return batch.sampled_error(); }});
      }
    });
  });
}

}  // namespace shoal::bench
