// The thresholds of one-sided Jacobi.
#pragma once

#include "shoal/core/complex.hpp"

namespace shoal::inline SHOAL_ISA {

/// The size to scale the largest entry to. The tests below form fourth powers.
template <class Value>
inline constexpr int jacobi_exponent = LimitsOf<Value>::max_exponent / 9;

/// A column whose squared norm is below this has no direction that those tests can judge, so its
/// column of U is made up. It is far below the rounding error of the largest column.
template <class Value>
inline constexpr auto jacobi_null_square =
    power_of_two<ScalarOf<Value>>(-LimitsOf<Value>::max_exponent * 5 / 16);

/// Whether two columns, given the square of their dot product and the product of their squared
/// norms, are further from orthogonal than rounding explains. Turning columns of equal length on
/// mere noise would take large angles, and undo earlier work.
template <class Real>
SHOAL_FN MaskOf<Real> is_worth_turning(Real dot_square, Real product) {
  using Limits = LimitsOf<Real>;
  return dot_square >
         fma(product, Real(Limits::epsilon * Limits::epsilon), Real(Limits::smallest_normal));
}

template <class Scalar>
struct JacobiLimits {
  int max_sweeps;
  Scalar tolerance;  // for the cosine of two columns
  int rows;

  /// The tolerance is raised to the rounding error of a dot product: first to what is typical, and
  /// for the rare matrix that stays above that, to what is certain.
  SHOAL_FN Scalar squared_tolerance(int sweeps) const {
    constexpr int patience = 30;
    constexpr Scalar epsilon = Limits<Scalar>::epsilon;
    const Scalar terms = static_cast<Scalar>(rows) + 8;
    return max(tolerance * tolerance,
               (sweeps < patience ? terms : terms * terms) * epsilon * epsilon);
  }
};

}  // namespace shoal::inline SHOAL_ISA
