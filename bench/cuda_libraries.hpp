// What the peers in cuBLAS and cuSOLVER share.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "support/lapack.hpp"

namespace shoal::bench {

using support::for_type;

inline void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    throw std::runtime_error("cuSOLVER failed with " + std::to_string(status));
}

inline void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error("cuBLAS failed with " + std::to_string(status));
}

inline cusolverDnHandle_t cusolver() {
  static cusolverDnHandle_t created = nullptr;
  if (created == nullptr) check(cusolverDnCreate(&created));
  return created;
}

inline cublasHandle_t cublas() {
  static cublasHandle_t created = nullptr;
  if (created == nullptr) check(cublasCreate(&created));
  return created;
}

template <class T>
using Native = decltype(for_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
Native<T>* native(T* data) {
  return reinterpret_cast<Native<T>*>(data);
}

template <class T>
Native<T>* native(const Buffer<T>& buffer) {
  return native(buffer.data());
}

/// The address of each of `count` arrays, on the GPU.
template <class T>
Buffer<Native<T>*> addresses(T* first, int count, std::int64_t stride) {
  std::vector<Native<T>*> all(count);
  for (int item = 0; item < count; ++item) all[item] = native(first + item * stride);
  return {gpu(), all};
}

}  // namespace shoal::bench
