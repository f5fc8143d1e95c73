#pragma once

#include "base/fit_problem.hpp"

namespace shoal {

/// What a Householder kernel runs (see shoal/algo/qr.hpp and fit.hpp). `a` is rows x columns and
/// never wide: for a wide fit it is the transpose, and a wide QR has its further columns in `b`,
/// and those of its R in `x`.
struct HouseholderProblem : FitProblem {
  HouseholderForm form;
  Operand q;
  Operand r;
  Operand tau;          // 1 x columns
  Operand seed;         // columns x columns
  Operand new_weights;  // 1 x (columns + 2), real

  /// The rows of a condensed strip.
  [[nodiscard]] SHOAL_FN int condensed_rows() const { return columns + 1 + form.weighted; }
};

}  // namespace shoal
