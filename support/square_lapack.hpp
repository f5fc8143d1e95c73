// LAPACK's factorisations and solves over the four types, as a reference and a peer. Matrices are
// dense and column-major, pivots count from 1, and each function returns LAPACK's info.
#pragma once

#include "support/lapack.hpp"

namespace shoal::support::lapack {

template <class T>
int getrf(int n, T* a, int* pivots) {
  return for_type<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work,
                     LAPACKE_zgetrf_work)(LAPACK_COL_MAJOR, n, n, a, std::max(n, 1), pivots);
}

template <class T>
int getrs(int n, int sides, const T* lu, const int* pivots, T* b) {
  return for_type<T>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work,
                     LAPACKE_zgetrs_work)(LAPACK_COL_MAJOR, 'N', n, sides, lu, n, pivots, b, n);
}

template <class T>
int getri(int n, T* lu, const int* pivots, std::vector<T>& work) {
  return for_type<T>(LAPACKE_sgetri_work, LAPACKE_dgetri_work, LAPACKE_cgetri_work,
                     LAPACKE_zgetri_work)(LAPACK_COL_MAJOR, n, lu, n, pivots, work.data(),
                                          static_cast<int>(work.size()));
}

template <class T>
int potrf(int n, T* a, bool upper = false) {
  return for_type<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                     LAPACKE_zpotrf_work)(LAPACK_COL_MAJOR, upper ? 'U' : 'L', n, a,
                                          std::max(n, 1));
}

template <class T>
int potrs(int n, int sides, const T* lower, T* b) {
  return for_type<T>(LAPACKE_spotrs_work, LAPACKE_dpotrs_work, LAPACKE_cpotrs_work,
                     LAPACKE_zpotrs_work)(LAPACK_COL_MAJOR, 'L', n, sides, lower, n, b, n);
}

template <class T>
int trtrs(int n, int sides, const T* lower, T* b) {
  return for_type<T>(LAPACKE_strtrs_work, LAPACKE_dtrtrs_work, LAPACKE_ctrtrs_work,
                     LAPACKE_ztrtrs_work)(LAPACK_COL_MAJOR, 'L', 'N', 'N', n, sides, lower, n, b,
                                          n);
}

template <class T>
int geqrf(int n, T* a, T* tau) {
  return for_type<T>(LAPACKE_sgeqrf, LAPACKE_dgeqrf, LAPACKE_cgeqrf, LAPACKE_zgeqrf)(
      LAPACK_COL_MAJOR, n, n, a, n, tau);
}

/// Solves by QR.
template <class T>
int gels(int n, int sides, T* a, T* b) {
  return for_type<T>(LAPACKE_sgels, LAPACKE_dgels, LAPACKE_cgels, LAPACKE_zgels)(
      LAPACK_COL_MAJOR, 'N', n, n, sides, a, n, b, n);
}

template <class T>
int trcon(int n, const T* upper, RealType<T>* reciprocal) {
  return for_type<T>(LAPACKE_strcon, LAPACKE_dtrcon, LAPACKE_ctrcon, LAPACKE_ztrcon)(
      LAPACK_COL_MAJOR, '1', 'U', 'N', n, upper, n, reciprocal);
}

}  // namespace shoal::support::lapack
