// A loop over a BLAS library, in real types, on dense column-major arrays.
#pragma once

#include "bench/blas_case.hpp"

namespace shoal::bench {

/// By cuBLAS's strided-batched routine if it has one, and otherwise by a call for each item.
void run_cublas(const support::BlasCase& what, const detail::BlasCall& call);

/// The arguments of one item, which every library takes in the same order.
template <class T>
struct PeerArguments {
  struct Array {
    T* data;
    int pitch;
    std::int64_t stride;

    explicit Array(const shoal_array& array)
        : data(static_cast<T*>(array.data)),
          pitch(static_cast<int>(std::max<std::int64_t>(array.shape[1], 1))),
          stride(array.shape[0] > 1 ? array.strides[0] : 0) {}
  };

  const support::BlasCase& what;
  Array a;
  Array x;
  Array y;

  PeerArguments(const support::BlasCase& own, const detail::BlasCall& call)
      : what(own), a(*call.a), x(*call.x), y(*call.y) {}

  /// Calls library.call<routine>(arguments...) on each item.
  template <class Library>
  void loop(const Library& library) {
    using enum BlasRoutine;
    const auto [trans, no_trans, uplo, diag, side, alpha, beta] = library.constants;
    const int m = what.m;
    const int n = what.n;
    const int k = what.k;
    // NOLINTNEXTLINE(cppcoreguidelines-macro-usage): it must paste the routine's name
#define SHOAL_PEER(name, ...)                                         \
  case name:                                                          \
    for (std::int64_t item = 0; item < what.count; ++item, advance()) \
      library.call(SHOAL_PEER_FUNCTION(name), __VA_ARGS__);           \
    return
    switch (what.routine) {
      SHOAL_PEER(gemv, trans, m, n, alpha, a.data, a.pitch, x.data, 1, beta, y.data, 1);
      SHOAL_PEER(gbmv, trans, m, n, k, k, alpha, a.data, a.pitch, x.data, 1, beta, y.data, 1);
      SHOAL_PEER(symv, uplo, n, alpha, a.data, a.pitch, x.data, 1, beta, y.data, 1);
      SHOAL_PEER(sbmv, uplo, n, k, alpha, a.data, a.pitch, x.data, 1, beta, y.data, 1);
      SHOAL_PEER(spmv, uplo, n, alpha, a.data, x.data, 1, beta, y.data, 1);
      SHOAL_PEER(trmv, uplo, trans, diag, n, a.data, a.pitch, x.data, 1);
      SHOAL_PEER(tbmv, uplo, trans, diag, n, k, a.data, a.pitch, x.data, 1);
      SHOAL_PEER(tpmv, uplo, trans, diag, n, a.data, x.data, 1);
      SHOAL_PEER(trsv, uplo, trans, diag, n, a.data, a.pitch, x.data, 1);
      SHOAL_PEER(tbsv, uplo, trans, diag, n, k, a.data, a.pitch, x.data, 1);
      SHOAL_PEER(tpsv, uplo, trans, diag, n, a.data, x.data, 1);
      SHOAL_PEER(ger, m, n, alpha, x.data, 1, y.data, 1, a.data, a.pitch);
      SHOAL_PEER(syr, uplo, n, alpha, x.data, 1, a.data, a.pitch);
      SHOAL_PEER(spr, uplo, n, alpha, x.data, 1, a.data);
      SHOAL_PEER(syr2, uplo, n, alpha, x.data, 1, y.data, 1, a.data, a.pitch);
      SHOAL_PEER(spr2, uplo, n, alpha, x.data, 1, y.data, 1, a.data);
      SHOAL_PEER(gemm, trans, no_trans, m, n, k, alpha, a.data, a.pitch, x.data, x.pitch, beta,
                 y.data, y.pitch);
      SHOAL_PEER(trsm, side, uplo, trans, diag, m, n, alpha, a.data, a.pitch, x.data, x.pitch);
      SHOAL_PEER(syrk, uplo, trans, n, k, alpha, a.data, a.pitch, beta, y.data, y.pitch);
      default:
        throw std::invalid_argument("the routine has no peer in real types");
    }
#undef SHOAL_PEER
  }

  void advance() {
    for (Array* array : {&a, &x, &y}) array->data += array->stride;
  }
};

}  // namespace shoal::bench
