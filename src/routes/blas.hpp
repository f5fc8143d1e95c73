// How a BLAS call is put together from a device's own kernel and its BLAS library.
#pragma once

#include <functional>

#include "vendor/blas_invocation.hpp"

namespace shoal::routes {

/// One device's means, for one type. Each call is ordered after the last.
class BlasKernels {
 public:
  BlasKernels(shoal_dtype type, int length, Offset bytes)
      : dtype(type), long_side(length), workspace_bytes(bytes) {}

  /// How many of a long C's columns to make an item of, or 0 to leave it whole.
  virtual int columns_to_fold(const BlasProblem& problem) = 0;
  virtual void own(const BlasProblem& problem) = 0;
  /// Whether `own` can overwrite the B of this product with C.
  virtual bool works_in_place(const BlasProblem& /*problem*/) { return true; }
  virtual bool prefers_library(const BlasProblem& problem) = 0;
  virtual void library(const vendor::BlasInvocation& call) = 0;
  virtual void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) = 0;

  shoal_dtype dtype;
  int long_side;           // the least size that counts as long
  Offset workspace_bytes;  // the most for copies of operands, unless one item's take more

 protected:
  ~BlasKernels() = default;
};

void blas(const BlasProblem& given, BlasKernels& kernels);

}  // namespace shoal::routes
