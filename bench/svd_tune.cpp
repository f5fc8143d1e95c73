// The SVD's routes that are worth timing, for src/cuda/svd_tuning.cpp.
#include "base/array.hpp"
#include "base/error.hpp"
#include "bench/tune.hpp"
#include "cuda/svd.hpp"
#include "ops/svd.hpp"
#include "support/svd_error.hpp"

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

}  // namespace

void svd_routes(const Case& what, Device device, const RouteVisitor& visit) {
  support::with_type(what.dtype, [&]<class T>(T) {
    const std::int64_t count = device.kind == SHOAL_CUDA ? what.count(batch_elements) : 2;
    support::SvdArrays<T> arrays(what.input<T>(count), device, what.has("full"));
    detail::SvdCall call = arrays.call(!what.has("values"));
    call.max_sweeps = what.max_sweeps();
    ops::svd(call, [&](const SvdProblem& problem) {
      const auto error = [&] {
        arrays.fetch();
        return problem.vectors ? support::svd_error(arrays, count / 7 + 1).worst() : 0;
      };
      for (const SvdPlan& plan : candidates(what, problem)) {
        visit({describe(plan.route), cuda::KernelId(cuda::svd_family, plan), count,
               [&] { cuda::svd(problem, plan, default_queue); }, error});
      }
    });
  });
}

}  // namespace shoal::bench
