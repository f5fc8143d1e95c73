// Least squares on the CPU, where each design matrix serves many right-hand sides.
#pragma once

#include "base/fit_problem.hpp"
#include "cpu/driver.hpp"
#include "routes/shared_design.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

/// An item of its Kernel is a group of `vectors` on one line of a SharedDesignProblem.
struct SharedDesignKernel {
  Kernel kernel;
  int vectors;
  routes::Streaming streaming;
};

/// Calls body(line, from, to) on the parts of [first, last), where each line has `length` items.
template <class Body>
void for_lines(Offset first, Offset last, Offset length, Body body) {
  for (Offset line = first / length; line * length < last; ++line) {
    const Offset start = line * length;
    body(line, first > start ? first - start : 0, last - start < length ? last - start : length);
  }
}

/// Defined in shared_design_kernel.cpp, once for each instruction set.
template <Isa>
SharedDesignKernel shared_design_kernel(const FitProblem& problem, shoal_dtype dtype);

/// Solves the problem, but for `values`, whether or not that pays. No extent is zero.
void fit_by_sharing(const FitProblem& problem, shoal_dtype dtype, Isa isa);

/// Does so if it pays to factor each distinct design once. Otherwise does nothing, and returns
/// false.
bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, Isa isa);

}  // namespace shoal::cpu
