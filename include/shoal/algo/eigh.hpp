// The Hermitian eigendecomposition with its whole contract, and the SVD that follows from it.
#pragma once

#include "shoal/algo/eigh_jacobi.hpp"
#include "shoal/algo/eigh_tridiagonal.hpp"
#include "shoal/algo/svd.hpp"

namespace shoal::inline SHOAL_ISA {

/// An entry of the Hermitian matrix that has the lower triangle of entry(i, j), and the real part
/// of its diagonal.
template <class Entry>
SHOAL_FN auto hermitian_entry(const Entry& entry, int i, int j) {
  auto x = entry(max(i, j), min(i, j));
  if constexpr (!RealValue<decltype(x)>) x.im = i == j ? decltype(x.im)(0) : (i > j ? x.im : -x.im);
  return x;
}

/// Scales the Hermitian matrix A, and diagonalizes it. With `vectors`, they replace A.
template <SvdMethod Method, class Tile, class Value>
SHOAL_FN Decomposed<RealOf<Value>> decompose_hermitian(Tile& a, const SvdWork<Value>& work,
                                                       bool vectors) {
  const auto scaling = normalize<jacobi_exponent<Value>>(a);
  if constexpr (Method == SvdMethod::two_sided_jacobi) {
    return {scaling, eigh_jacobi(a, work, vectors)};
  } else {
    return {scaling, eigh_tridiagonal(a, work, vectors)};
  }
}

/// Finishes A = V diag(W) V^H from what decompose_hermitian left. The sink is as for finish_svd,
/// but ranks count from the least value, and there is no `left`. With `as_svd`, it gets an SVD.
template <class Tile, class Value, class Real, class Sink>
SHOAL_FN void finish_eigh(const Decomposed<Real>& decomposed, Tile& v, const SvdWork<Value>& work,
                          bool vectors, bool as_svd, Sink& sink) {
  sink.status(decomposed.status());
  const Real bias = decomposed.bias();
  if (vectors) apply_sign_rule(v, [](int, Value) {});
  v.team.sync();
  share(v.team, v.columns(), [&](int j) {
    if (as_svd) work.row[j] = Value(phase(work.values[j]));
    work.values[j] = as_svd ? abs(work.values[j]) : -work.values[j];
  });
  v.team.sync();
  share(v.team, v.columns(), [&](int j) {
    const Real size = decomposed.scaling.undo(work.values[j]);
    sink.value(j, descending_rank(work.values, v.columns(), j), (as_svd ? size : -size) + bias);
  });
  sink.values_done();
  if (!vectors) return;
  sink.right(v, bias);
  if (!as_svd) return;
  sink.sync();
  scale_columns(v, [&](int j) { return real(work.row[j]); });
  sink.left(v, bias);
}

}  // namespace shoal::inline SHOAL_ISA
