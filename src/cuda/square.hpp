#pragma once

#include "base/square_problem.hpp"
#include "cuda/jit.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

void square(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
