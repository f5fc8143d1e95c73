// Least squares on any device, where each design serves many right-hand sides: the distinct designs
// are factored into a workspace, and then the vectors stream past them.
#pragma once

#include <cstddef>
#include <functional>

#include "base/shared_design_problem.hpp"
#include "base/spectral_problem.hpp"
#include "shoal/shoal.h"

namespace shoal::routes {

/// Whether no extent is zero. The rest of this header takes only such problems.
inline bool has_entries(const FitProblem& problem) {
  return problem.batch.count > 0 && problem.shorter() > 0 && problem.sides > 0;
}

/// What a device makes of a problem.
struct SharingCosts {
  Offset side_by_side;      // the matrices that it factors in the time of one
  Offset least_vectors;     // for each design
  double svd_handicap = 1;  // where QR spreads a matrix over the device, and an SVD cannot
};

/// Whether the route beats factoring each item.
bool sharing_pays(const FitProblem& problem, shoal_dtype dtype, const SharingCosts& costs);

/// How a kernel wants its problem.
struct Streaming {
  int left_run;  // it reads whole runs of so many rows of `left`
  int right_run;
  /// Vectors in one dimension are quicker to find, which is worth more lines of this many.
  int long_line;
  bool keeps_sides;  // it takes those of an item together, and not as vectors
};

/// How a device does each step. Each call is ordered after the last.
struct SharedDesignRunner {
  std::function<void(void* data, std::size_t bytes)> clear;
  std::function<void(const SpectralProblem&)> factor;
  std::function<void(SharedDesignPass, const SharedDesignProblem&)> run;
};

class SharedDesignRoute {
 public:
  SharedDesignRoute(const FitProblem& problem, shoal_dtype dtype, const Streaming& streaming);

  /// At most the larger of 1 MiB and 5% of the input, up to 256 MiB. More only if that cannot hold
  /// the designs at one index of the batch dimension that has the most.
  [[nodiscard]] std::size_t workspace_bytes() const;

  void run(const SharedDesignRunner& runner, void* workspace) const;

 private:
  [[nodiscard]] FitProblem chunk(Offset first) const;
  [[nodiscard]] SpectralProblem factoring(const FitProblem& part, const Operand& designs) const;
  /// With so many of the sides among the vectors.
  [[nodiscard]] SharedDesignProblem restated(const FitProblem& part, const Operand& designs,
                                             int sides) const;

  FitProblem problem_;
  int entry_bytes_;
  int real_bytes_;
  Streaming streaming_;
  DesignLayout layout_;
  int cut_ = 0;  // the batch dimension that is cut into chunks
  Offset chunk_extent_;
};

}  // namespace shoal::routes
