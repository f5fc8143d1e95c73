// The checks of QR, least squares and what rests on singular values. Each has three functions:
//
//   with a back end   checks the call, and gives each slab of its batch to that. Tests and the
//   tuner
//                     pass one that forces a route
//   with names        is the function in `detail`, for an interface that has other names for arrays
//   ..._batch         checks the inputs of the call, and gives its batch
#pragma once

#include <functional>

#include "base/qr_problem.hpp"
#include "base/spectral_problem.hpp"
#include "ops/arguments.hpp"
#include "shoal/rectangular.hpp"

namespace shoal::ops {

/// These problems leave a batch dimension for a route to add.
inline constexpr int rectangular_batch_rank = max_batch_rank - 1;

using QrBackEnd = std::function<void(const QrProblem&)>;

struct QrNames {
  const char* q;
  const char* r;
  const char* tau;
};

void qr(const detail::QrCall& call, const QrBackEnd& back_end);
void qr(const detail::QrCall& call, const QrNames& names);
Broadcast qr_batch(const detail::QrCall& call);

using FitBackEnd = std::function<void(const FitProblem&)>;

struct FitNames {
  const char* x;
  const char* residuals;
  const char* rank;
  const char* values;
};

void fit(const detail::FitCall& call, const FitBackEnd& back_end);
void fit(const detail::FitCall& call, const FitNames& names);
Broadcast fit_batch(const detail::FitCall& call);

using SpectralBackEnd = std::function<void(const SpectralProblem&)>;

struct SpectralNames {
  const char* a;
  const char* cutoffs;
  const char* result;
};

void spectral(const detail::SpectralCall& call, const SpectralBackEnd& back_end);
void spectral(const detail::SpectralCall& call, const SpectralNames& names);
Broadcast spectral_batch(const detail::SpectralCall& call);

/// rank_tolerance, for matrices of this type.
double rounding_cutoff(shoal_dtype dtype, int shorter_side);

}  // namespace shoal::ops
