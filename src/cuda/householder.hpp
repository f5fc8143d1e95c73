#pragma once

#include "base/householder_problem.hpp"
#include "cuda/jit.hpp"
#include "cuda/kernels/householder_plan.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

inline constexpr KernelFamily householder_family{
    "shoal_householder", "cuda/kernels/householder_kernel.hpp", "HouseholderPlan",
    "HouseholderProblem", "HouseholderBlock"};

/// The choices that tuning makes. The rest of a plan follows from them.
struct HouseholderChoice {
  int team;
  Place a;
  Unrolling unrolling;
  int threads = warp_size;  // of a block, unless the team or the layout needs more
  bool r_in_workspace = false;

  bool operator==(const HouseholderChoice&) const = default;
};

/// The rows that each thread of a team holds. Long matrices are rounded up, to share kernels.
int register_slots(int rows, int team);

/// The plan for the choice that needs the least memory: it stages nothing, in the smallest block.
HouseholderPlan direct_plan(const HouseholderProblem& problem, shoal_dtype dtype,
                            const HouseholderChoice& choice);

/// The plan for the choice, which fits the GPU if that one does.
HouseholderPlan plan_for(const HouseholderProblem& problem, shoal_dtype dtype,
                         const HouseholderChoice& choice, const GpuInfo& gpu);

bool fits(const HouseholderPlan& plan, const GpuInfo& gpu);

/// The fastest choice that fits. Its arithmetic depends on neither layout nor batch, nor on the
/// mode of a QR.
HouseholderChoice choose(const HouseholderProblem& problem, shoal_dtype dtype, const GpuInfo& gpu);

/// As routes::Kernels::strip_rows.
int strip_rows(int rows, int columns, bool stacked, shoal_dtype dtype);

void householder(const HouseholderProblem& problem, const HouseholderPlan& plan, const Queue& queue,
                 const std::function<void()>& meanwhile = nullptr);

}  // namespace shoal::cuda
