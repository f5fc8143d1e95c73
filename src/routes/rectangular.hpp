// How QR, least squares and what rests on singular values are put together from a device's kernels.
#pragma once

#include <functional>
#include <optional>

#include "base/householder_problem.hpp"
#include "base/qr_problem.hpp"
#include "base/spectral_problem.hpp"
#include "shoal/shoal.h"

namespace shoal::routes {

/// One device's kernels, for one type. Each call is ordered after the last.
class Kernels {
 public:
  explicit Kernels(shoal_dtype type) : dtype(type) {}

  /// Returns false only if no item is in doubt.
  virtual bool householder(const HouseholderProblem& problem) = 0;
  virtual void spectral(const SpectralProblem& problem) = 0;
  virtual void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) = 0;
  /// The most rows of a strip, if a matrix of this shape is better cut into strips, and else 0.
  virtual int strip_rows(int rows, int columns, bool stacked) = 0;

  /// Each of these does nothing, and returns false, unless it is the better route.
  virtual bool try_vendor(const QrProblem& /*problem*/) { return false; }
  virtual bool try_vendor(const FitProblem& /*problem*/) { return false; }
  virtual bool try_shared_design(const FitProblem& /*problem*/) { return false; }
  /// The same again, now that the quick method has left its doubts in the ranks.
  virtual bool try_sharing_doubted(const FitProblem& /*problem*/) { return false; }

  shoal_dtype dtype;

 protected:
  ~Kernels() = default;
};

void qr(const QrProblem& problem, Kernels& kernels);
void fit(const FitProblem& problem, Kernels& kernels);
void spectral(const SpectralProblem& problem, Kernels& kernels);

/// The problems as one Householder kernel takes them.
HouseholderProblem restated(const QrProblem& problem, shoal_dtype dtype);
HouseholderProblem restated(const FitProblem& problem);

/// The problem that will redo what this one leaves in doubt, if any will.
std::optional<SpectralProblem> careful_after(const HouseholderProblem& problem);

}  // namespace shoal::routes
