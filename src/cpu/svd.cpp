#include "cpu/svd.hpp"

namespace shoal::cpu {

void svd(const SvdProblem& problem, shoal_dtype dtype, Isa isa) {
  const Kernel kernel = with_isa(
      isa, [&](auto target) { return svd_kernel<decltype(target)::value>(problem, dtype); });
  run(kernel, &problem, problem.batch.count);
}

}  // namespace shoal::cpu
