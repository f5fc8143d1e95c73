// Least squares on a GPU, where each design matrix serves many right-hand sides.
#pragma once

#include <optional>

#include "base/fit_problem.hpp"
#include "cuda/jit.hpp"
#include "cuda/kernels/shared_design_plan.hpp"
#include "routes/shared_design.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

inline constexpr KernelFamily shared_design_family{
    "shoal_shared_design", "cuda/kernels/shared_design_kernel.hpp", "SharedDesignPlan",
    "SharedDesignWork", "SharedDesignBlock"};
inline constexpr KernelFamily sides_family{"shoal_sides", "cuda/kernels/shared_design_kernel.hpp",
                                           "SidesPlan", "SharedDesignWork", "SidesBlock"};

/// The fastest geometry, or none if the design has too many columns for shared memory.
std::optional<SharedDesignGeometry> choose_geometry(const FitProblem& problem, shoal_dtype dtype,
                                                    const GpuInfo& gpu);

inline routes::Streaming streaming_of(const SharedDesignGeometry& geometry) {
  return {geometry.run(), geometry.team * geometry.unknown_slots, 16 * geometry.tile(), false};
}

SharedDesignPlan plan_for(const SharedDesignProblem& problem, shoal_dtype dtype,
                          const SharedDesignGeometry& geometry);

/// Solves the problem, but for `values`, whether or not that pays. No extent is zero.
void fit_shared_design(const FitProblem& problem, shoal_dtype dtype,
                       const SharedDesignGeometry& geometry, const Queue& queue);

/// Does so if it pays to factor each distinct design once. Otherwise does nothing, and returns
/// false.
bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
