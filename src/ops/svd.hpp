#pragma once

#include <functional>

#include "base/svd_problem.hpp"
#include "shoal/eigh.hpp"
#include "shoal/polar.hpp"
#include "shoal/svd.hpp"

namespace shoal::ops {

using SvdBackEnd = std::function<void(const SvdProblem&)>;

/// Checks the call, and gives each slab of its batch to the back end. Tests and the tuner pass one
/// that forces a route.
void svd(const detail::SvdCall& call, const SvdBackEnd& back_end);
void eigh(const detail::EighCall& call, const SvdBackEnd& back_end);
void polar(const detail::PolarCall& call, const SvdBackEnd& back_end);

/// What messages call the outputs.
struct SvdNames {
  const char* u;
  const char* s;
  const char* v;
};

/// Likewise for a call that has two, in the order of its members.
struct PairNames {
  const char* first;
  const char* second;
};

/// As those in `detail`, for an interface that has other names for the outputs.
void svd(const detail::SvdCall& call, const SvdNames& names);
void eigh(const detail::EighCall& call, const PairNames& names);
void polar(const detail::PolarCall& call, const PairNames& names);

}  // namespace shoal::ops
