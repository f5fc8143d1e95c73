// OpenBLAS or another LAPACK, loaded on first use.
#pragma once

#include "shoal/shoal.h"
#include "vendor/library.hpp"

namespace shoal::cpu {

/// Whether a LAPACK could be loaded. Throws if SHOAL_LAPACK names one that cannot.
bool has_lapack();

/// Needs has_lapack(). Its routines throw nothing, and any threads may call them at once.
class Lapack final : public vendor::Library {
 public:
  /// While it lives, the library uses at most `threads` for a call.
  Lapack(shoal_dtype dtype, int threads);
  Lapack(const Lapack&) = delete;
  Lapack& operator=(const Lapack&) = delete;
  ~Lapack();

  int getrf(int n, const vendor::Stack& a, int count, int* pivots, int* infos) override;
  void potrf(int n, const vendor::Stack& a, int count, int* infos) override;
  void trsm(vendor::Substitution how, int n, int columns, const vendor::Stack& a,
            const vendor::Stack& b, int count) override;

 private:
  shoal_dtype dtype_;
  int threads_;
};

}  // namespace shoal::cpu
