// The SVD by one-sided Jacobi (Hestenes, 1958): rotate pairs of columns until all are orthogonal.
// Pairs come in odd-even order: each round takes disjoint neighbours and also swaps them, so that n
// rounds bring every pair together once.
#pragma once

#include "shoal/algo/basis.hpp"
#include "shoal/algo/jacobi_pairs.hpp"
#include "shoal/algo/jacobi_rows.hpp"

namespace shoal::inline SHOAL_ISA {

/// Splits the orthogonal columns of A, whose squared norms are in work.values, into U and the
/// singular values.
template <class Tile, class Value>
SHOAL_FN void split_columns(Tile& a, const SvdWork<Value>& work, bool vectors) {
  using Real = RealOf<Value>;
  Real* const inverse_norms = work.couplings;
  MaskOf<Value> deficient{false};
  share(a.team, a.columns(), [&](int j) {
    const Real squares = work.values[j];
    const Real inverse = rsqrt(max(squares, Real(LimitsOf<Value>::smallest_normal)));
    const auto null = squares <= Real(jacobi_null_square<Value>);
    deficient = deficient || null;
    inverse_norms[j] = select(null, Real(0), inverse);
    work.values[j] = root_from_inverse(squares, inverse);
  });
  const bool incomplete = a.team.any(deficient);
  if (!vectors) return;
  scale_columns(a, [&](int j) { return inverse_norms[j]; });
  if (!incomplete) return;
  for_steps(a, [&](int k) {
    const auto null = inverse_norms[k] == Real(0);
    if (a.team.any(null)) fill_null_column(a, k, null);
  });
}

/// A = U diag(work.values) V^H, with the values unsorted. With `vectors`, U replaces A and V is
/// set. Returns whether the cosine of every pair of columns fell below the tolerance in time. If
/// not, the equation still holds, but U is not orthogonal.
template <SvdMethod Method, Pairing Pairs, class TileA, class TileV, class Value>
SHOAL_FN MaskOf<Value> svd_jacobi(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                                  const JacobiLimits<ScalarOf<Value>>& limits) {
  if constexpr (Method == SvdMethod::jacobi_by_pairs) {
    const bool converged = jacobi_by_pairs<Pairs>(a, v, work, vectors, limits);
    split_columns(a, work, vectors);
    return converged;
  } else {
    const auto converged = jacobi_by_rows(a, v, work, vectors, limits);
    split_columns(a, work, vectors);
    if (vectors) undo_stretch(v, work);
    return converged;
  }
}

}  // namespace shoal::inline SHOAL_ISA
