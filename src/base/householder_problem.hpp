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
  Operand new_weights;  // one row, real
};

}  // namespace shoal
