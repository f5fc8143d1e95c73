// How a BLAS call is put together from a device's own kernel and its BLAS library.
#pragma once

#include <functional>

#include "vendor/blas_invocation.hpp"

namespace shoal::routes {

/// When a product or a solve with one long side becomes a batch of short ones.
struct Folding {
  int shortest;  // side that counts as long
  int largest;   // size of the matrix that its lines share
  int lines_an_item;
};

/// One device's means, for one type. Each call is ordered after the last.
class BlasKernels {
 public:
  BlasKernels(shoal_dtype type, Folding rule, Offset bytes)
      : dtype(type), folding(rule), workspace_bytes(bytes) {}

  virtual void own(const BlasProblem& problem) = 0;
  /// Whether `own` can overwrite the B of this product with C.
  virtual bool works_in_place(const BlasProblem& /*problem*/) { return true; }
  virtual bool prefers_library(const BlasProblem& problem) = 0;
  virtual void library(const vendor::BlasInvocation& call) = 0;
  virtual void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) = 0;

  shoal_dtype dtype;
  Folding folding;
  Offset workspace_bytes;  // the most for copies of operands, unless one item's take more

 protected:
  ~BlasKernels() = default;
};

void blas(const BlasProblem& problem, BlasKernels& kernels);

}  // namespace shoal::routes
