// The determinant and the inverse of a real 2 x 2 or 3 x 3 matrix, by cofactors that are right to
// the last bit or two. The determinant is then exact for a first row within a few eps of A's, entry
// by entry, so no pivoting is needed and no scaling matters. It takes a true fused multiply-add.
#pragma once

#include "shoal/core/complex.hpp"
#include "shoal/core/loops.hpp"

namespace shoal::inline SHOAL_ISA {

/// a b - c d without cancellation (Kahan's method; Jeannerod, Louvet and Muller, "Further analysis
/// of Kahan's algorithm for the accurate computation of 2 x 2 determinants", 2013).
template <class Real>
SHOAL_FN Real difference_of_products(Real a, Real b, Real c, Real d) {
  const Real rounded = c * d;
  return fma(a, b, -rounded) + fma(-c, d, rounded);
}

/// `a` is by rows.
template <int N, class Real>
SHOAL_FN Real cofactor(const Real* a, int i, int j) {
  const auto after = [&](int down, int across) { return a[(i + down) % N * N + (j + across) % N]; };
  if constexpr (N == 2) return i == j ? after(1, 1) : -after(1, 1);
  return difference_of_products(after(1, 1), after(2, 2), after(1, 2), after(2, 1));
}

/// Sets x to the inverse, or else to the determinant. Returns whether that can be trusted: not if
/// the matrix is near singular or near the ends of the range.
template <int N, bool Inverts, class Real>
SHOAL_STEP MaskOf<Real> by_cofactors(const Real* a, Real* x) {
  using Scalar = ScalarOf<Real>;
  constexpr auto large = power_of_two<Scalar>(Limits<Scalar>::max_exponent / 4);
  constexpr Fixed<(Inverts ? N * N : N)> used;
  const auto cofactors = generate(used, [&](int k) { return cofactor<N>(a, k / N, k % N); });
  Real determinant = a[0] * cofactors[0];
  Real sensitivity = abs(determinant);  // to relative changes in the entries
  Real largest = abs(a[0]);
  for_range(1, used, [&](int k) {
    if (k < N) determinant = fma(a[k], cofactors[k], determinant);
    sensitivity = fma(abs(a[k]), abs(cofactors[k]), sensitivity);
    largest = max(largest, abs(a[k]));
  });
  if constexpr (Inverts) {
    const Real inverse = reciprocal(determinant);
    repeat(used, [&](int k) { x[k % N * N + k / N] = fma(cofactors[k], inverse, Real(0)); });
  } else {
    *x = determinant;
  }
  // A NaN or an infinity anywhere fails the first test.
  return abs(determinant) >
             fma(sensitivity, Real(64 * Limits<Scalar>::epsilon), Real(1 / (large * large))) &&
         largest <= Real(large);
}

}  // namespace shoal::inline SHOAL_ISA
