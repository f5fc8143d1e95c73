// The BLAS routes that are worth timing, for src/cuda/blas_tuning.cpp: the tuned one, and those
// that differ from it in one way.
#include <set>

#include "base/error.hpp"
#include "bench/blas_case.hpp"
#include "bench/tune.hpp"
#include "cuda/blas.hpp"
#include "ops/blas.hpp"

namespace shoal::bench {
namespace {

using cuda::BlasRoute;

std::vector<BlasRoute> candidates(const BlasForm& form, const BlasRoute& tuned) {
  std::vector routes{tuned};
  const auto vary = [&]() -> BlasRoute& { return routes.emplace_back(tuned); };
  vary().threads = tuned.threads == 256 ? 128 : 256;
  vary().threads = 64;
  if (tuned.matrices > 0) {
    vary().matrices *= 2;
    if (tuned.matrices > 1) vary().matrices /= 2;
    if (tuned.matrices > 2) vary().matrices /= 4;
    vary().skips_c ^= 1;
    for (const int bytes : {32, 1 << 20}) vary().shortest_padded = bytes;
  }
  const bool solves = form.task == BlasTask::solve;
  if (form.depth() >= 8 && form.columns() == 1) {
    if (tuned.team < 32) vary().team *= 2;
    if (tuned.team < 16) vary().team *= 4;
    if (tuned.team > 1) vary().team /= 2;
  }
  if (form.a.is_plain() || (solves && form.a.storage != Storage::band)) {
    for (const auto& [rows, columns] : {std::pair{1, 1},
                                        {1, 4},
                                        {2, 1},
                                        {2, 2},
                                        {4, 1},
                                        {4, 2},
                                        {4, 4},
                                        {8, 1},
                                        {8, 2},
                                        {8, 4},
                                        {8, 8}}) {
      const bool pays =
          form.is_level_3() ? rows * columns * 4 >= form.depth() : rows * columns <= 8;
      if (!pays || rows > form.rows() || columns > form.columns()) continue;
      BlasRoute& route = vary();
      route.patch_rows = rows;
      route.patch_columns = columns;
      const Offset units = cuda::PatchGrid(form, route).size() * route.team * route.matrices;
      while (route.matrices > 0 && route.threads > 64 && route.threads >= 2 * units)
        route.threads /= 2;
    }
  }
  return routes;
}

}  // namespace

void blas_routes(const Case& given, Device device, const RouteVisitor& visit) {
  const support::BlasCase what = blas_case(given, gpu());
  support::BlasCase held = what;
  if (device.kind == SHOAL_CPU) held.count = std::min(what.count, 2 * blas_period(given));
  support::BlasArrays arrays(held, device, blas_period(given));
  ops::blas(arrays.call(), [&](BlasProblem problem) {
    const cuda::GpuInfo& gpu = cuda::gpu_info(0);
    problem.batch.count = problem.batch.extents[0] = what.count;
    std::set<cuda::KernelId> tried;
    for (const BlasRoute& route :
         candidates(problem.form, cuda::choose(problem, what.dtype, gpu))) {
      const auto plan = cuda::plan_for(problem, what.dtype, route, gpu);
      if (!plan || !tried.insert(cuda::kernel_of(*plan)).second) continue;
      const auto launch = [&] { cuda::launch_blas(problem, *plan, default_queue); };
      const auto error = [&] {
        arrays.reset();
        launch();
        return arrays.error(16);
      };
      visit({concatenate("m", route.matrices, "t", route.threads, "/", route.team, "p",
                         route.patch_rows, route.patch_columns, route.skips_c != 0 ? "s" : "",
                         route.shortest_padded < 128 ? "+" : "",
                         route.shortest_padded > 128 ? "-" : ""),
             cuda::kernel_of(*plan), what.count, launch, error});
    }
  });
}

}  // namespace shoal::bench
