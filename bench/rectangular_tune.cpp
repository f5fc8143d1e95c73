// The routes for QR and quick least squares that are worth timing, for
// src/cuda/householder_tuning.cpp.
#include "base/array.hpp"
#include "base/error.hpp"
#include "bench/rectangular_case.hpp"
#include "bench/tune.hpp"
#include "cuda/householder.hpp"
#include "cuda/vendor.hpp"
#include "ops/rectangular.hpp"
#include "routes/rectangular.hpp"

namespace shoal::bench {
namespace {

using cuda::HouseholderChoice;

/// The tuned choice, and then the others.
std::vector<HouseholderChoice> candidates(const HouseholderProblem& problem, shoal_dtype dtype) {
  std::vector choices{cuda::choose(problem, dtype, cuda::gpu_info(0))};
  const auto consider = [&](const HouseholderChoice& choice) {
    if (choice != choices.front()) choices.push_back(choice);
  };
  const int n = problem.columns;
  for (int team = 1; team <= 256 && team < 2 * problem.rows; team *= 2) {
    const int slots = cuda::register_slots(problem.rows, team);
    const int registers = slots * (n + 1) * item_bytes(dtype) / 4;
    if (registers > 208 || slots > 32 || (registers < 56 && team > 1)) continue;
    for (const int threads : {32, 128}) {
      if (threads > 32 && team > cuda::warp_size) break;
      if (slots * n * n < 4500 && n <= 32)
        consider({team, cuda::Place::registers, Unrolling::columns, threads});
      if (team > 1 && n > 8 && n <= 64)
        consider({team, cuda::Place::registers, Unrolling::panels, threads});
    }
  }
  for (int team = 32; team <= 2 * n && n > 24; team *= 2) {
    for (const bool r_in_workspace : {false, true}) {
      const HouseholderChoice choice{team, cuda::Place::shared, Unrolling::none, cuda::warp_size,
                                     r_in_workspace};
      if (4 * team > n && (n > 64 || !r_in_workspace) &&
          cuda::fits(cuda::direct_plan(problem, dtype, choice), cuda::gpu_info(0)))
        consider(choice);
    }
  }
  return choices;
}

void visit_routes(const HouseholderProblem& problem, shoal_dtype dtype, Route route,
                  const RouteVisitor& visit) {
  const std::function<void()> by_vendor = route.launch;
  for (const HouseholderChoice& choice : candidates(problem, dtype)) {
    const cuda::HouseholderPlan plan = cuda::plan_for(problem, dtype, choice, cuda::gpu_info(0));
    route.name = concatenate("RSW"[static_cast<int>(choice.a)], choice.team,
                             "rup"[static_cast<int>(choice.unrolling)], plan.route.threads,
                             choice.r_in_workspace ? "w" : "");
    route.kernel.emplace(cuda::householder_family, plan);
    route.launch = [&] { cuda::householder(problem, plan, default_queue); };
    visit(route);
  }
  if (problem.columns > 48) visit({"vendor", std::nullopt, route.count, by_vendor, route.error});
}

}  // namespace

void rectangular_routes(const std::string& function, const Case& what, Device device,
                        const RouteVisitor& visit) {
  support::with_type(what.dtype, [&]<class T>(T) {
    const RectangularCase<T> matrices(rectangular_function(function), what);
    const std::int64_t count = device.kind == SHOAL_CUDA ? matrices.count(device) : 2;
    const auto arrays = matrices.arrays(count, device);
    Route route{"", std::nullopt, count, nullptr, [&] {
                  const double worst = sampled_error(arrays);
                  arrays.clear();
                  return worst;
                }};
    if (matrices.fits) {
      ops::fit(arrays.views.fit(matrices.task, true), [&](const FitProblem& problem) {
        route.launch = [&] { cuda::fit_by_vendor(problem, what.dtype, default_queue); };
        visit_routes(routes::restated(problem), what.dtype, route, visit);
      });
    } else {
      ops::qr(arrays.views.qr(matrices.task, true), [&](const QrProblem& problem) {
        route.launch = [&] { cuda::qr_by_vendor(problem, what.dtype, default_queue); };
        visit_routes(routes::restated(problem, what.dtype), what.dtype, route, visit);
      });
    }
  });
}

}  // namespace shoal::bench
