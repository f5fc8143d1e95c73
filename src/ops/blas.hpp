#pragma once

#include <functional>

#include "base/blas_problem.hpp"
#include "shoal/blas_arguments.hpp"

namespace shoal::ops {

using BlasBackEnd = std::function<void(const BlasProblem&)>;

/// Checks the call, and gives the back end its problems, if it has anything to do.
void blas(const detail::BlasCall& call, const BlasBackEnd& back_end);

/// Checks the arguments of a routine in <shoal/blas.hpp>, and gives `run` the call on descriptors.
void classic_blas(const shoal::blas::Handle& handle, detail::BlasRoutine routine, shoal_dtype dtype,
                  shoal::blas::Int count, const shoal::blas::detail::Arguments& given,
                  const std::function<void(const detail::BlasCall&)>& run);

}  // namespace shoal::ops
