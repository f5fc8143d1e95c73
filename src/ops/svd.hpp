#pragma once

#include <functional>

#include "base/svd_problem.hpp"
#include "shoal/svd.hpp"

namespace shoal::ops {

using SvdBackEnd = std::function<void(const SvdProblem&)>;

/// Checks the call, and gives each slab of its batch to the back end. Tests and the tuner pass one
/// that forces a route.
void svd(const detail::SvdCall& call, const SvdBackEnd& back_end);

}  // namespace shoal::ops
