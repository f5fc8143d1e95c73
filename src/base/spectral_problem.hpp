#pragma once

#include "base/fit_problem.hpp"

namespace shoal {

/// A design matrix, factored for any right-hand side b. With k = min(rows, columns),
///
///   t = row_factors * b, entry by entry, where a zero factor gives zero whatever b holds
///   c = left^H t
///   x[j] = (right (middle c))[j] 2^exponents[j]
///   residual = |(t - left c) 2^exponents[columns]|^2, but 0 if the rank equals the rows
///
/// The columns of `left` are orthonormal or zero, and row factors are in [-1, 1]. The residual
/// leaves out the rows whose factor is negative. Nothing overflows or is lost to underflow if the
/// largest entry of t is near 2^fit_side_exponent. The exponents are whole numbers that may be far
/// outside the type's range.
struct DesignFactors {
  Operand left;         // rows x k
  Operand right;        // columns x k
  Operand row_factors;  // 1 x rows, real; only if weighted or wide, and otherwise all are 1
  Operand middle;       // k x k, in the same cases, and otherwise the identity
  Operand exponents;    // 1 x (columns + 1), real
};

/// A checked call that rests on the singular values of m x n matrices of any shape. Each task reads
/// `a` and writes `status`. Besides:
///
///   values    reads weights, and writes values; if there are sides, it fails where x is NaN
///   rank      reads the cut-off, and writes rank
///   cond      writes the largest singular value over the smallest to `values`, which is 1 x 1
///   pinv      reads the cut-off, and writes x, which is columns x rows
///   fit       solves the FitProblem, but for `values`, for the items that have rank_in_doubt
///   factors   reads weights and rcond, and writes rank and factors
struct SpectralProblem : FitProblem {
  SpectralTask task;
  /// The cut-off is rcond, or else each item's real number here if the data is not null, times the
  /// largest singular value unless it is `absolute`. Values at or below it count as zero.
  Operand cutoffs;
  bool absolute;
  DesignFactors factors;
};

}  // namespace shoal
