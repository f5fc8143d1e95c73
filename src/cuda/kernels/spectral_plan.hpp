#pragma once

#include "base/item_ports.hpp"
#include "cuda/kernels/svd_plan.hpp"

namespace shoal::cuda {

/// The plan of the SVD, in which `left` is the transpose of a pseudo-inverse, and what surrounds
/// it.
struct SpectralPlan : SvdPlan {
  SpectralForm form;
};

/// A block of a fit looks through at most this many items for those in doubt.
inline constexpr int longest_span = 512;

struct SpectralLaunch {
  SpectralProblem problem;
  int span;  // the items of a block
  Operand tall = problem.is_wide() ? transposed(problem.a) : problem.a;
  Operand tall_inverse = transposed(problem.x);
  Handover handover{};
};

/// The memory of one block.
struct SpectralMemory : SvdMemory {
  Place place;  // of the vectors, of which each team has a short part and a long one
  Offset vectors = 0;
  Offset short_bytes = 0;
  Offset vectors_stride = 0;
  Offset list = 0;  // a count, and as many items

  /// `rows` matters only in the workspace.
  SHOAL_FN constexpr SpectralMemory(const SpectralPlan& plan, int rows)
      : SvdMemory(plan, rows),
        place(plan.route.a == Place::workspace ? plan.route.a : Place::shared) {
    const bool is_complex = plan.is_complex != 0;
    const int value_bytes = plan.real_bytes << plan.is_complex;
    const int m = plan.form.wide ? plan.columns : (plan.max_rows > 0 ? plan.max_rows : rows);
    short_bytes = Offset{spectral_short_reals(plan.columns, is_complex)} * plan.real_bytes;
    const Offset long_bytes =
        spectral_long_reals(plan.form, m, plan.columns, is_complex) * plan.real_bytes;
    // An odd number of values spreads teams over the banks.
    vectors_stride = ((short_bytes + long_bytes) / value_bytes | 1) * value_bytes;
    vectors = used.take(place, plan.matrices() * vectors_stride);
    if (plan.form.task == SpectralTask::fit)
      list = used.take(Place::shared, (longest_span + 1) * sizeof(int));
  }
};

}  // namespace shoal::cuda
