// A block's side of a Handover (see svd_plan.hpp).
#pragma once

#include "cuda/kernels/svd_plan.hpp"
#include "shoal/algo/svd.hpp"

namespace shoal::cuda {

/// This block's matrix in one of the handover's arrays.
template <class T>
SHOAL_FN Strided<T> handed(void* array, int rows, int columns) {
  return {static_cast<T*>(array) + Offset{block_index()} * rows * columns, 1, rows};
}

/// As `decompose`, or as decompose_hermitian. The first time, it does not return.
template <class TileA, class TileV, class Value>
SHOAL_FN Decomposed<RealOf<Value>> decompose_by_library(const Handover& handover, TileA& a,
                                                        TileV& v, const SvdWork<Value>& work,
                                                        bool vectors, bool hermitian) {
  const int n = a.columns();
  const auto scaling = normalize<0>(a);
  const auto matrix = handed<Value>(handover.matrices, a.rows, n);
  if (!handover.returning) {
    for_entries(a, [&](Value x, int i, int j) { matrix(i, j) = x; });
    if (a.team.rank() == 0) handover.wanted[block_index()] = 1;
    end_thread();
  }
  // What a failed routine has left could be NaN, which has no place in an order.
  const bool converged = handover.infos[block_index()] == 0;
  const auto values = handed<RealOf<Value>>(handover.values, n, 1);
  share(a.team, n, [&](int j) { work.values[j] = converged ? values(j, 0) : 0; });
  if (vectors)
    assign(a, hermitian ? matrix : handed<Value>(handover.lefts, a.rows, handover.left_columns));
  const auto adjoint = handed<Value>(handover.rights, n, n);
  if (vectors && !hermitian) assign(v, [&](int i, int j) { return conj(adjoint(j, i)); });
  a.team.sync();
  return {scaling, converged};
}

}  // namespace shoal::cuda
