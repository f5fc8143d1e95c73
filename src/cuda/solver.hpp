// cuBLAS and cuSOLVER, loaded on first use.
#pragma once

#include <list>

#include "cuda/driver.hpp"
#include "shoal/shoal.h"
#include "vendor/blas_invocation.hpp"
#include "vendor/library.hpp"

namespace shoal::cuda {

/// Whether matrices go to the batched routines together, or to the blocked ones in turn.
enum class Batching { fastest, always, never };

/// Whether cuBLAS and cuSOLVER can be loaded.
bool has_solver();

bool batches_getrf(Batching batching, int n, int count);

struct SolverHandles {
  int device;
  void* blas = nullptr;
  void* solver = nullptr;
  void* parameters = nullptr;
};

/// Queues routines for one thread, with handles that it borrows while it lives. They stay in the
/// default math mode, which has no TF32.
class Solver final : public vendor::Library {
 public:
  /// Throws SHOAL_ERROR_NO_DEVICE if a library cannot be found.
  Solver(const Queue& queue, shoal_dtype dtype, Batching batching);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  void blas(const vendor::BlasInvocation& call);

  /// For one m x n matrix, with m >= n, by columns and without gaps. U gets `u_columns`, which is 0
  /// for no vectors. Its faster siblings gesvdj, gesvdp and gesvda all miss our bound on errors.
  void gesvd(std::int64_t m, std::int64_t n, void* a, void* s, void* u, int u_columns, void* vh,
             int* info);
  /// Likewise for a lower triangle, which the eigenvectors replace. Those of syevBatched can be far
  /// from orthogonal.
  void syevd(std::int64_t n, void* a, void* w, bool vectors, int* info);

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
  Queue queue_;
  shoal_dtype dtype_;
  Batching batching_;
  Current current_;
  std::list<SolverHandles> borrowed_;  // one, in a node that can go back without allocating
};

}  // namespace shoal::cuda
