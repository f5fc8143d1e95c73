// OpenBLAS or another LAPACK, loaded on first use.
#pragma once

#include <omp.h>

#include "base/blas_routines.hpp"
#include "vendor/library.hpp"

namespace shoal::cpu {

/// Whether a LAPACK could be loaded. Throws if SHOAL_LAPACK names one that cannot.
bool has_lapack();

/// A = U diag(S) Vh by gesdd, for a finite column-major m x n matrix with 0 < m <= n, which it
/// destroys. S is real and descends. U is m x m and Vh has `vh_rows`, which is m or n, or 0 for no
/// vectors; both are column-major without padding. False if there is no LAPACK, memory or
/// convergence. Any threads may call it at once, and it throws only as the first has_lapack() does.
bool lapack_svd(shoal_dtype dtype, int m, int n, void* a, Offset pitch, void* s, void* u, void* vh,
                int vh_rows, int threads = 1);

/// Likewise A = V diag(W) V^H by syevd or heevd, from the lower triangle. V replaces A.
bool lapack_eigh(shoal_dtype dtype, int n, void* a, Offset pitch, void* w, bool vectors,
                 int threads = 1);

/// Limits a library that uses OpenMP, which has a count for each calling thread.
template <class Count, class Call>
void for_each_matrix(Count count, int threads, Call call) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  for (Count matrix = 0; matrix < count; ++matrix) call(matrix);
  omp_set_num_threads(before);
}

/// Needs has_lapack(). Its routines throw nothing, and any threads may call them at once.
class Lapack final : public vendor::Library {
 public:
  /// While it lives, the library uses at most `threads` for a call.
  Lapack(shoal_dtype dtype, int threads);
  Lapack(const Lapack&) = delete;
  Lapack& operator=(const Lapack&) = delete;
  ~Lapack();

  /// For vendor::call_with_words. It throws if the type has no such routine.
  [[nodiscard]] void* blas_function(BlasRoutine routine) const;

  int getrf(int n, const vendor::Stack& a, int count, int* pivots, int* infos) override;
  void potrf(int n, const vendor::Stack& a, int count, int* infos) override;
  void trsm(vendor::Substitution how, int n, int columns, const vendor::Stack& a,
            const vendor::Stack& b, int count) override;
  void gemm(bool adjoint, int n, int columns, const vendor::Stack& a, const vendor::Stack& b,
            const vendor::Stack& c, int count) override;
  void geqrf(const vendor::Reflectors& q, int count) override;
  void orgqr(const vendor::Reflectors& q, int columns, int count) override;
  void ormqr(const vendor::Reflectors& q, bool adjoint, int columns, const vendor::Stack& b,
             int count) override;

 private:
  shoal_dtype dtype_;
  int threads_;
};

}  // namespace shoal::cpu
