#pragma once

#include "base/square_problem.hpp"
#include "cpu/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

/// Defined in square_kernel.cpp, once for each instruction set. n is at least 1.
template <Isa>
Kernel square_kernel(const SquareProblem& problem, shoal_dtype dtype);

/// Whether lanes are the faster route, or the only reproducible one.
bool suits_lanes(const SquareProblem& problem, shoal_dtype dtype, Isa isa = active_isa());

/// Runs the problem with a matrix in each SIMD lane, whatever its size.
void square_in_lanes(const SquareProblem& problem, shoal_dtype dtype, Isa isa = active_isa());

void square(const SquareProblem& problem, shoal_dtype dtype, Isa isa = active_isa());

}  // namespace shoal::cpu
