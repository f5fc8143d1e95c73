// BLAS on the CPU.
#pragma once

#include <optional>

#include "base/blas_problem.hpp"
#include "cpu/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

enum class BlasRoute {
  scalars,  // an item at a time, in place
  lanes,
  library,  // where it can do the problem, and otherwise the better of the others
};

/// Defined in blas_kernel.cpp, once for each instruction set.
template <Isa>
Kernel blas_kernel(const BlasProblem& problem, shoal_dtype dtype, bool in_lanes);

void blas(const BlasProblem& problem, shoal_dtype dtype, Isa isa);
/// By a route that is given, if any is.
void blas_by(std::optional<BlasRoute> route, const BlasProblem& problem, shoal_dtype dtype,
             Isa isa);

}  // namespace shoal::cpu
