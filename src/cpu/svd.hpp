#pragma once

#include "base/svd_problem.hpp"
#include "cpu/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

/// Defined in svd_kernel.cpp, once for each instruction set.
template <Isa>
Kernel svd_kernel(const SvdProblem& problem, shoal_dtype dtype);

void svd(const SvdProblem& problem, shoal_dtype dtype, Isa isa = active_isa());

}  // namespace shoal::cpu
