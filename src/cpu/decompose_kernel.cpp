// This file is compiled once for each instruction set.
#include "cpu/decompose.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Value>
Decomposed<RealOf<Value>> decompose_in_scratch(ScratchTile<Value> a, ScratchTile<Value> v,
                                               ScratchTile<Value> r, const SvdWork<Value>& work,
                                               const SvdSettings& settings) {
  const bool asked = settings.max_sweeps > 0 || settings.tolerance > 0;
  if (uses_jacobi(a.columns(), asked))
    return decompose<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, work, settings);
  if (uses_qr_first(a.rows, a.columns(), asked))
    return decompose<SvdMethod::bidiagonal>(a, v, r, work, settings);
  return decompose<SvdMethod::bidiagonal>(a, v, NoTile{}, work, settings);
}

template <class Value>
Decomposed<RealOf<Value>> decompose_hermitian_in_scratch(ScratchTile<Value> a,
                                                         const SvdWork<Value>& work, bool vectors) {
  return decompose_hermitian<SvdMethod::tridiagonal>(a, work, vectors);
}

#define SHOAL_DECOMPOSE(...)                                                        \
  template Decomposed<RealOf<__VA_ARGS__>> decompose_in_scratch(                    \
      ScratchTile<__VA_ARGS__>, ScratchTile<__VA_ARGS__>, ScratchTile<__VA_ARGS__>, \
      const SvdWork<__VA_ARGS__>&, const SvdSettings&);                             \
  template Decomposed<RealOf<__VA_ARGS__>> decompose_hermitian_in_scratch(          \
      ScratchTile<__VA_ARGS__>, const SvdWork<__VA_ARGS__>&, bool);
#define SHOAL_DECOMPOSE_ALL(T) \
  SHOAL_DECOMPOSE(T)           \
  SHOAL_DECOMPOSE(Pack<T, 1>)  \
  SHOAL_DECOMPOSE(Pack<T, 2>)  \
  SHOAL_DECOMPOSE(Complex<T>)  \
  SHOAL_DECOMPOSE(Complex<Pack<T, 1>>)
SHOAL_DECOMPOSE_ALL(float)
SHOAL_DECOMPOSE_ALL(double)

}  // namespace shoal::inline SHOAL_ISA
