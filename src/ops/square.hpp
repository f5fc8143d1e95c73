#pragma once

#include <functional>

#include "base/square_problem.hpp"
#include "ops/arguments.hpp"
#include "shoal/square.hpp"

namespace shoal::ops {

using SquareBackEnd = std::function<void(const SquareProblem&)>;

/// Checks the call, and gives each slab of its batch to the back end. Tests and the tuner pass one
/// that forces a route.
void square(const detail::SquareCall& call, const SquareBackEnd& back_end);

/// What messages call the arrays of a call, but for `b` and `status`.
struct SquareNames {
  const char* a;
  const char* x;
  const char* log;
  const char* pivots;
};

/// As detail::square, for an interface that has other names for them.
void square(const detail::SquareCall& call, const SquareNames& names);

/// Checks the inputs of the call, and gives its batch.
Broadcast square_batch(const detail::SquareCall& call);

}  // namespace shoal::ops
