// BLAS on a GPU.
#pragma once

#include <optional>

#include "cuda/jit.hpp"
#include "cuda/kernels/blas_plan.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

inline constexpr KernelFamily staged_blas_family{"staged_blas", "cuda/kernels/blas_kernel.hpp",
                                                 "BlasPlan", "BlasProblem", "StagedBlasBlock"};
inline constexpr KernelFamily direct_blas_family{"direct_blas", "cuda/kernels/blas_kernel.hpp",
                                                 "BlasPlan", "BlasProblem", "DirectBlasBlock"};

inline KernelId kernel_of(const BlasPlan& plan) {
  return {plan.route.matrices > 0 ? staged_blas_family : direct_blas_family, plan};
}

/// Each staged shape is a kernel of its own.
inline constexpr int largest_staged_blas = 128;

/// The tuned routes, from blas_tuning.cpp.
BlasRoute choose(const BlasProblem& problem, shoal_dtype dtype, const GpuInfo& gpu);
int columns_to_fold(const BlasProblem& problem);
bool prefers_cublas(const BlasProblem& problem, shoal_dtype dtype);

/// Roughly, what a thread needs.
inline int registers_for(const BlasRoute& route, const BlasForm& form, int item_bytes) {
  const int sums = route.patch_rows * route.patch_columns * (1 + form.paired);
  return std::min(40 + item_bytes / 4 * (sums + 3 * (route.patch_rows + route.patch_columns)), 255);
}

/// Nothing if the route cannot do this problem, or does not fit the GPU.
std::optional<BlasPlan> plan_for(const BlasProblem& problem, shoal_dtype dtype, BlasRoute route,
                                 const GpuInfo& gpu);

/// What a launch counts, and how many of them a block takes.
Offset launch_count(const BlasProblem& problem, const BlasRoute& route);
inline int block_count(const BlasRoute& route) {
  return route.matrices > 0 ? route.matrices : route.threads / route.team;
}

void launch_blas(const BlasProblem& problem, const BlasPlan& plan, const Queue& queue);

void blas(const BlasProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
