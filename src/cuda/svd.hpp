#pragma once

#include "base/svd_problem.hpp"
#include "cuda/jit.hpp"
#include "cuda/kernels/svd_plan.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

inline constexpr KernelFamily svd_family{"shoal_svd", "cuda/kernels/svd_kernel.hpp", "SvdPlan",
                                         "SvdLaunch", "SvdBlock"};

/// Up to this many rows, each row count has a kernel of its own.
inline constexpr int most_exact_rows = 32;

/// The row count that a kernel is compiled for.
int row_bound(int rows);

/// The plan that runs the problem on the route, whether or not it fits a GPU.
SvdPlan make_plan(const SvdProblem& problem, shoal_dtype dtype, const SvdRoute& route);

/// The choices that tuning makes. The rest of a route follows from them.
struct SvdChoice {
  SvdMethod method;
  int team;
  Place a;
  Place v;
  bool unrolled;
  bool qr_first = false;
  int pairs_each = 1;
  bool replays = false;
};

SvdPlan plan_for(const SvdProblem& problem, shoal_dtype dtype, const SvdChoice& choice,
                 const GpuInfo& gpu);

/// The registers that a thread's tiles take.
Offset tile_registers(const SvdProblem& problem, shoal_dtype dtype, const SvdChoice& choice);

bool fits(const SvdPlan& plan, const SvdProblem& problem, const GpuInfo& gpu);

/// The fastest plan that fits the GPU. Its arithmetic depends on neither layout nor batch.
SvdPlan choose_plan(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu);

/// The plan that hands its matrices to cuSOLVER, and whether that is faster for this batch.
SvdPlan library_plan(const SvdProblem& problem, shoal_dtype dtype);
bool library_wins(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu);

/// Whether it is also there to be used: cuSOLVER waits for the GPU, which a graph cannot capture.
bool takes_library(const SvdProblem& problem, shoal_dtype dtype, const Queue& queue);

void svd(const SvdProblem& problem, const SvdPlan& plan, const Queue& queue);
void svd(const SvdProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
