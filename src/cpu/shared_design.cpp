#include "cpu/shared_design.hpp"

#include <array>
#include <cstring>

#include "base/integers.hpp"
#include "cpu/rectangular.hpp"
#include "cpu/vendor.hpp"

namespace shoal::cpu {
namespace {

SharedDesignKernel kernel_for(const FitProblem& problem, shoal_dtype dtype, Isa isa) {
  return with_isa(isa, [&](auto target) {
    return shared_design_kernel<decltype(target)::value>(problem, dtype);
  });
}

/// An item of the Kernel is a vector.
template <class Entry, SharedDesignPass Pass>
void run_on_sides(const void* erased, Offset first, Offset last, void* /*scratch*/) {
  const auto& problem = *static_cast<const SharedDesignProblem*>(erased);
  for_lines(first, last, problem.vectors.count, [&](Offset index, Offset from, Offset to) {
    const DesignLine<Entry> line(problem, index);
    if (line.has_work(Pass)) {
      for (Offset vector = from; vector < to; ++vector) line.run(Pass, vector);
    }
  });
}

template <SharedDesignPass Pass>
Kernel sides_kernel(shoal_dtype dtype) {
  constexpr std::array by_type{run_on_sides<float, Pass>, run_on_sides<double, Pass>,
                               run_on_sides<Complex<float>, Pass>,
                               run_on_sides<Complex<double>, Pass>};
  return {by_type.at(dtype), 1, 4, 0};
}

}  // namespace

void fit_by_sharing(const FitProblem& problem, shoal_dtype dtype, Isa isa) {
  const SharedDesignKernel solver = kernel_for(problem, dtype, isa);
  const auto run_pass = [&](SharedDesignPass pass, const SharedDesignProblem& vectors) {
    using enum SharedDesignPass;
    const Offset lines = vectors.lines.count;
    if (pass == begin) run(sides_kernel<begin>(dtype), &vectors, lines * vectors.vectors.count);
    if (pass == solve)
      run(solver.kernel, &vectors, lines * divide_up(vectors.vectors.count, solver.vectors));
    if (pass == spread) run(sides_kernel<spread>(dtype), &vectors, lines * vectors.vectors.count);
  };
  const routes::SharedDesignRoute route(problem, dtype, solver.streaming);
  const ScratchMemory workspace = allocate_scratch(route.workspace_bytes());
  route.run({[](void* data, std::size_t bytes) { std::memset(data, 0, bytes); },
             [&](const SpectralProblem& designs) { spectral(designs, dtype, isa); }, run_pass},
            workspace.get());
}

bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, Isa isa) {
  if (!routes::has_entries(problem)) return false;
  const int half_group = kernel_for(problem, dtype, isa).vectors / 2;
  routes::SharingCosts costs{half_group, std::max(half_group, 8)};
  // LAPACK's route also factors once, and sooner: 500 x 100 breaks even at 1200 vectors. But if it
  // doubts the rank, each item takes an SVD.
  if (problem.batch.count == problem.designs() &&
      vendor_suits(problem.rows, problem.columns, problem.designs(), dtype))
    costs.least_vectors = Offset{problem.shorter()} * problem.shorter() / 8;
  const bool pays = routes::sharing_pays(problem, dtype, costs);
  if (pays) fit_by_sharing(problem, dtype, isa);
  return pays;
}

}  // namespace shoal::cpu
