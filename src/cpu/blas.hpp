// BLAS on the CPU.
#pragma once

#include <optional>

#include "base/blas_problem.hpp"
#include "cpu/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

/// Where a route cannot do a problem, another one does.
enum class BlasRoute {
  scalars,  // an item at a time, where it lies
  strips,   // the same, with its columns in the lanes
  dots,     // the same, with the terms of each sum in the lanes
  lanes,    // with an item in each
  library,
};

/// Defined in blas_kernel.cpp, once for each instruction set.
template <Isa>
Kernel blas_kernel(const BlasProblem& problem, shoal_dtype dtype, BlasRoute route);

void blas(const BlasProblem& problem, shoal_dtype dtype, Isa isa);
/// By a route that is given, if any is.
void blas_by(std::optional<BlasRoute> route, const BlasProblem& problem, shoal_dtype dtype,
             Isa isa);

}  // namespace shoal::cpu
