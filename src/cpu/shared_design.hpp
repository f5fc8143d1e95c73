// Least squares on the CPU, where each design matrix serves many right-hand sides.
#pragma once

#include "base/fit_problem.hpp"
#include "cpu/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

/// Solves the problem, but for `values`, if it pays to factor each distinct design once. Otherwise
/// does nothing, and returns false.
bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, Isa isa);

}  // namespace shoal::cpu
