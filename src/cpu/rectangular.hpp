// QR, least squares and what rests on singular values, on the CPU.
#pragma once

#include <atomic>

#include "base/householder_problem.hpp"
#include "base/qr_problem.hpp"
#include "base/spectral_problem.hpp"
#include "cpu/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cpu {

struct HouseholderCall {
  const HouseholderProblem& problem;
  mutable std::atomic<bool> any_in_doubt = false;
};

/// Defined in householder_kernel.cpp and spectral_kernel.cpp, once for each instruction set. The
/// first runs on a HouseholderCall.
template <Isa>
Kernel householder_kernel(const HouseholderProblem& problem, shoal_dtype dtype);
template <Isa>
Kernel spectral_kernel(const SpectralProblem& problem, shoal_dtype dtype);

void qr(const QrProblem& problem, shoal_dtype dtype, Isa isa = active_isa());
void fit(const FitProblem& problem, shoal_dtype dtype, Isa isa = active_isa());
void spectral(const SpectralProblem& problem, shoal_dtype dtype, Isa isa = active_isa());

}  // namespace shoal::cpu
