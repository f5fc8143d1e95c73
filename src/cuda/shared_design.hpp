// Least squares on a GPU, where each design matrix serves many right-hand sides.
#pragma once

#include "base/fit_problem.hpp"
#include "cuda/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

/// Solves the problem, but for `values`, if it pays to factor each distinct design once. Otherwise
/// does nothing, and returns false.
bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
