#include "bench/cuda_libraries.hpp"

#define SHOAL_PEER_FUNCTION(name) \
  for_type<T>(cublasS##name##_v2, cublasD##name##_v2, nullptr, nullptr)
#include "bench/blas_peers.hpp"

namespace shoal::bench {
namespace {

template <class T>
struct Cublas {
  std::tuple<cublasOperation_t, cublasOperation_t, cublasFillMode_t, cublasDiagType_t,
             cublasSideMode_t, const T*, const T*>
      constants;

  template <class Function, class... Arguments>
  static void call(Function function, Arguments... arguments) {
    check(function(cublas(), arguments...));
  }
};

template <class T>
void run(const support::BlasCase& what, const detail::BlasCall& call) {
  const T alpha = 1;
  const auto beta = static_cast<T>(what.options.beta.real());
  const auto trans = what.options.transpose == Transpose::none ? CUBLAS_OP_N : CUBLAS_OP_T;
  const auto uplo = what.options.upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
  PeerArguments<T> own(what, call);
  const auto& [a, x, y] = std::tie(own.a, own.x, own.y);
  const auto count = static_cast<int>(what.count);
  if (count > 1 && what.routine == BlasRoutine::gemv) {
    Cublas<T>::call(
        for_type<T>(cublasSgemvStridedBatched, cublasDgemvStridedBatched, nullptr, nullptr), trans,
        what.m, what.n, &alpha, a.data, a.pitch, a.stride, x.data, 1, x.stride, &beta, y.data, 1,
        y.stride, count);
  } else if (count > 1 && what.routine == BlasRoutine::gemm) {
    Cublas<T>::call(
        for_type<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched, nullptr, nullptr), trans,
        CUBLAS_OP_N, what.m, what.n, what.k, &alpha, a.data, a.pitch, a.stride, x.data, x.pitch,
        x.stride, &beta, y.data, y.pitch, y.stride, count);
  } else {
    own.loop(Cublas<T>{
        {trans, CUBLAS_OP_N, uplo, CUBLAS_DIAG_NON_UNIT, CUBLAS_SIDE_LEFT, &alpha, &beta}});
  }
}

}  // namespace

void run_cublas(const support::BlasCase& what, const detail::BlasCall& call) {
  (what.dtype == SHOAL_FLOAT32 ? run<float> : run<double>)(what, call);
}

}  // namespace shoal::bench
