// Very tall matrices are cut into strips, which a kernel takes as a batch and shrinks to their
// triangular factors. The stack of those is a far shorter problem of the same kind (Demmel,
// Grigori, Hoemmen and Langou, 2012).
#pragma once

#include "routes/rectangular.hpp"

namespace shoal::routes {

/// Calls `finish` on problems that together have the same results. Strips have at most `most` rows,
/// which is well above the columns.
void with_condensed(const SpectralProblem& problem, int most, Kernels& kernels,
                    const std::function<void(const SpectralProblem&)>& finish);

/// The mode is r or reduced, and factor_stack does the same for a shorter problem, in place.
void qr_in_strips(const HouseholderProblem& problem, int most, Kernels& kernels,
                  const std::function<void(const HouseholderProblem&)>& factor_stack);

}  // namespace shoal::routes
