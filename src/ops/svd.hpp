#pragma once

#include <functional>

#include "base/svd_problem.hpp"
#include "shoal/svd.hpp"

namespace shoal::ops {

using SvdBackEnd = std::function<void(const SvdProblem&)>;

/// Checks the call, and gives each slab of its batch to the back end. Tests and the tuner pass one
/// that forces a route.
void svd(const detail::SvdCall& call, const SvdBackEnd& back_end);

/// What messages call the outputs.
struct SvdNames {
  const char* u;
  const char* s;
  const char* v;
};

/// As detail::svd, for an interface that has other names for them.
void svd(const detail::SvdCall& call, const SvdNames& names);

}  // namespace shoal::ops
