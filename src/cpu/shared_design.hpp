// Least squares on the CPU, where each design matrix serves many right-hand sides.
#pragma once

#include "base/fit_problem.hpp"
#include "cpu/driver.hpp"
#include "routes/shared_design.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

/// An item of its Kernel is a group of `vectors` on one line of a SharedDesignProblem.
struct SharedDesignKernel {
  Kernel kernel;
  int vectors;
  routes::Streaming streaming;
};

/// Defined in shared_design_kernel.cpp, once for each instruction set.
template <Isa>
SharedDesignKernel shared_design_kernel(const FitProblem& problem, shoal_dtype dtype);

/// Solves the problem, but for `values`, whether or not that pays. No extent is zero.
void fit_by_sharing(const FitProblem& problem, shoal_dtype dtype, Isa isa);

/// Does so if it pays to factor each distinct design once. Otherwise does nothing, and returns
/// false.
bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, Isa isa);

}  // namespace shoal::cpu
