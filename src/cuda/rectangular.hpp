// QR, least squares and what rests on singular values, on a GPU.
#pragma once

#include "base/qr_problem.hpp"
#include "base/spectral_problem.hpp"
#include "cuda/driver.hpp"
#include "shoal/shoal.h"

namespace shoal::cuda {

void qr(const QrProblem& problem, shoal_dtype dtype, const Queue& queue);
void fit(const FitProblem& problem, shoal_dtype dtype, const Queue& queue);
void spectral(const SpectralProblem& problem, shoal_dtype dtype, const Queue& queue);

}  // namespace shoal::cuda
