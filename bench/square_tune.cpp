// The routes for square matrices that are worth timing, for src/cuda/square_tuning.cpp.
#include "base/array.hpp"
#include "base/error.hpp"
#include "bench/square_case.hpp"
#include "bench/tune.hpp"
#include "cuda/square.hpp"
#include "cuda/vendor.hpp"
#include "ops/square.hpp"

namespace shoal::bench {
namespace {

using cuda::SquareChoice;

/// The tuned choice, and then the others. None stands for the vendor's libraries.
std::vector<std::optional<SquareChoice>> candidates(const SquareProblem& problem,
                                                    shoal_dtype dtype) {
  const cuda::GpuInfo& gpu = cuda::gpu_info(0);
  std::vector choices{cuda::choose(problem, dtype, gpu)};
  const auto consider = [&](std::optional<SquareChoice> choice) {
    if (choice == choices.front()) return;
    if (!choice || cuda::fits(cuda::plan_for(problem, dtype, *choice, gpu), gpu))
      choices.push_back(choice);
  };
  const int n = problem.n;
  const bool by_lu = problem.form.hermitian == 0 && problem.form.op != SquareOp::substitute;
  for (const int team : {1, 2, 4, 8, 16, 32, 64, 96, 128, 160, 192}) {
    if (team >= n + std::min(n, cuda::warp_size)) break;
    const int registers = cuda::matrix_registers(problem, dtype, {team, 1});
    const bool may_leave_columns = by_lu ? team >= std::max(n, 64) : team >= 32 && 3 * team >= n;
    for (const int sharing : {1, 4, 8}) {
      const bool suits =
          sharing == 1 ? n <= (by_lu ? 20 : 64) : team > 1 && (sharing == 4 || n > 48);
      if (!suits) continue;
      if (registers <= 200 && (registers >= 48 || team == 1)) consider({{team, sharing}});
      for (const int limit : {104, 120, 196}) {
        if (may_leave_columns && sharing > 1 && registers > limit + 16)
          consider(cuda::within_registers(problem, dtype, {team, sharing}, limit));
      }
    }
  }
  if (n > 64) consider(std::nullopt);
  return choices;
}

}  // namespace

void square_routes(const std::string& function, const Case& what, Device device,
                   const RouteVisitor& visit) {
  support::with_type(what.dtype, [&]<class T>(T) {
    const SquareCase<T> square(square_function(function), what);
    const std::int64_t count = device.kind == SHOAL_CUDA ? square.count(device) : 2;
    const auto arrays = square.arrays(count, device);
    ops::square(arrays.call(), [&](const SquareProblem& problem) {
      const auto error = [&] {
        const double worst = sampled_error(arrays);
        arrays.clear();
        return worst;
      };
      for (const auto& choice : candidates(problem, what.dtype)) {
        const auto launch = [&] {
          if (!choice) return cuda::square_by_vendor(problem, what.dtype, default_queue);
          cuda::square(problem, what.dtype, *choice, default_queue);
        };
        Route route{"vendor", std::nullopt, count, launch, error};
        if (choice) {
          route.name = concatenate(choice->team, "s", choice->sharing, "m", choice->first_held);
          route.kernel.emplace(cuda::square_family,
                               cuda::plan_for(problem, what.dtype, *choice, cuda::gpu_info(0)));
        }
        visit(route);
      }
    });
  });
}

}  // namespace shoal::bench
