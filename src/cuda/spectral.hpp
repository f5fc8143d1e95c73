#pragma once

#include "cuda/jit.hpp"
#include "cuda/kernels/spectral_plan.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

inline constexpr KernelFamily spectral_family{"shoal_spectral", "cuda/kernels/spectral_kernel.hpp",
                                              "SpectralPlan", "SpectralLaunch", "SpectralBlock"};

/// On the route that the SVD of that shape takes, if there is room.
SpectralPlan choose_plan(const SpectralProblem& problem, shoal_dtype dtype, const GpuInfo& gpu);

/// That plan, or one that hands the matrices to cuSOLVER.
SpectralPlan plan_on(const Queue& queue, const SpectralProblem& problem, shoal_dtype dtype);

/// How many items each block takes.
int span_for(const SpectralProblem& problem, const SpectralPlan& plan, int multiprocessors);

void spectral(const SpectralProblem& problem, const SpectralPlan& plan, const Queue& queue);

}  // namespace shoal::cuda
