// LAPACK in place of our decompositions, for a tile of scalars. It takes the tile's memory for the
// transpose.
#pragma once

#include "cpu/lapack.hpp"
#include "cpu/scratch_tile.hpp"
#include "shoal/algo/svd.hpp"

namespace shoal::inline SHOAL_ISA {

/// For a matrix that is not wide.
inline bool suits_lapack(int rows, int columns) {
  return columns > cpu::tuning::reproducible_size &&
         rows <= Offset{cpu::tuning::longest_lapack_svd} * columns && cpu::has_lapack();
}

template <class Value>
inline constexpr auto dtype_of = static_cast<shoal_dtype>((RealValue<Value> ? SHOAL_FLOAT32
                                                                            : SHOAL_COMPLEX64) +
                                                          sizeof(RealOf<Value>) / 8);

/// As `decompose`. `left` has room for `left_columns` columns of U, which it keeps by rows, and
/// `square` for V.
template <class Value>
Decomposed<RealOf<Value>> decompose_by_lapack(ScratchTile<Value>& a, ScratchTile<Value>& v,
                                              RealOf<Value>* values, bool vectors, Value* left,
                                              int left_columns, Value* square) {
  const int k = a.columns();
  const auto scaling = normalize<0>(a);
  const bool converged =
      cpu::lapack_svd(dtype_of<Value>, k, a.rows, a.data, a.slot_stride, values, square, left,
                      vectors ? left_columns : 0, cpu::threads_for_library());
  if (!converged) std::fill_n(values, k, 0);  // NaN has no place in an order
  if (vectors) {
    assign(a, Strided<Value>{left, left_columns, 1});
    assign(v, [&](int i, int j) { return conj(square[Offset{j} * k + i]); });
  }
  return {scaling, converged};
}

/// As decompose_hermitian.
template <class Value>
Decomposed<RealOf<Value>> decompose_hermitian_by_lapack(ScratchTile<Value>& a,
                                                        RealOf<Value>* values, bool vectors) {
  const auto scaling = normalize<0>(a);
  const bool converged = cpu::lapack_eigh(dtype_of<Value>, a.rows, a.data, a.slot_stride, values,
                                          vectors, cpu::threads_for_library());
  if (!converged) std::fill_n(values, a.rows, 0);
  for (int i = 0; vectors && i < a.rows; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Value lower = a(i, j);
      a(i, j) = conj(a(j, i));
      a(j, i) = conj(lower);
    }
  }
  return {scaling, converged};
}

}  // namespace shoal::inline SHOAL_ISA
