#pragma once

#include <functional>
#include <optional>

#include "base/square_problem.hpp"
#include "cuda/jit.hpp"
#include "cuda/kernels/square_plan.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

inline constexpr KernelFamily square_family{"shoal_square", "cuda/kernels/square_kernel.hpp",
                                            "SquarePlan", "SquareProblem", "SquareBlock"};

/// The choices that tuning makes. The rest of a route follows from them.
struct SquareChoice {
  int team;
  int sharing;
  int first_held = 0;

  bool operator==(const SquareChoice&) const = default;
};

/// The plan that runs the problem with that choice, whether or not it fits the GPU.
SquarePlan plan_for(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice,
                    const GpuInfo& gpu);

/// The registers that a thread's share of the matrix takes.
int matrix_registers(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice);

/// The choice, with as few columns left in memory as keep it to so many registers.
SquareChoice within_registers(const SquareProblem& problem, shoal_dtype dtype, SquareChoice choice,
                              int registers);

bool fits(const SquarePlan& plan, const GpuInfo& gpu);

/// The fastest choice, or none for a matrix that is too large for a multiprocessor. Up to size 64
/// it depends on neither layout nor batch.
std::optional<SquareChoice> choose(const SquareProblem& problem, shoal_dtype dtype,
                                   const GpuInfo& gpu);

/// Calls run on problems that cover this one. Where items share a matrix, those beyond
/// `side_by_side` become later passes of the others.
void in_passes(const SquareProblem& problem, shoal_dtype dtype, Offset side_by_side,
               const std::function<void(const SquareProblem&)>& run);

void square(const SquareProblem& problem, const SquarePlan& plan, const Queue& queue);
void square(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice,
            const Queue& queue);
void square(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
