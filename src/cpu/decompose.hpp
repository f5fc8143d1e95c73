// The CPU's choice among the SVD's methods, compiled once for all the kernels that need one.
#pragma once

#include "cpu/scratch_tile.hpp"
#include "shoal/algo/eigh.hpp"

namespace shoal::inline SHOAL_ISA {

inline bool uses_jacobi(int columns, bool asked) {
  return asked || columns <= cpu::tuning::svd_jacobi_columns;
}

inline bool uses_qr_first(int rows, int columns, bool asks_for_jacobi) {
  return !uses_jacobi(columns, asks_for_jacobi) &&
         rows >= Offset{cpu::tuning::svd_qr_first_aspect} * columns;
}

/// As `decompose`, for each value that with_lane_value picks. Only uses_qr_first needs `r`.
template <class Value>
Decomposed<RealOf<Value>> decompose_in_scratch(ScratchTile<Value> a, ScratchTile<Value> v,
                                               ScratchTile<Value> r, const SvdWork<Value>& work,
                                               const SvdSettings& settings);

/// Likewise as decompose_hermitian.
template <class Value>
Decomposed<RealOf<Value>> decompose_hermitian_in_scratch(ScratchTile<Value> a,
                                                         const SvdWork<Value>& work, bool vectors);

}  // namespace shoal::inline SHOAL_ISA
