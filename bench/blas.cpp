// BLAS beside a loop over OpenBLAS, and beside cuBLAS.
#include <cblas.h>

#include "support/lapack.hpp"
#include "support/timing.hpp"

#define SHOAL_PEER_FUNCTION(name) \
  support::for_type<T>(cblas_s##name, cblas_d##name, nullptr, nullptr)
#include "bench/blas_peers.hpp"

namespace shoal::bench {
namespace {

template <class T>
struct OpenBlas {
  std::tuple<CBLAS_TRANSPOSE, CBLAS_TRANSPOSE, CBLAS_UPLO, CBLAS_DIAG, CBLAS_SIDE, T, T> constants;

  explicit OpenBlas(const BlasOptions& options)
      : constants(options.transpose == Transpose::none ? CblasNoTrans : CblasTrans, CblasNoTrans,
                  options.upper ? CblasUpper : CblasLower, CblasNonUnit, CblasLeft, 1,
                  options.beta.real()) {}

  template <class Function, class... Arguments>
  static void call(Function function, Arguments... arguments) {
    function(CblasColMajor, arguments...);
  }
};

template <class T>
void run_openblas(const support::BlasCase& what, const detail::BlasCall& call) {
  PeerArguments<T>(what, call).loop(OpenBlas<T>(what.options));
}

constexpr int sampled_entries = 64;

/// Times `run` on the arrays, after it has checked one call.
template <class Run>
Timing timed(const char* name, const support::BlasArrays& arrays, std::int64_t count, Device device,
             Run run) {
  const double error = effort == Effort::brief ? 0 : arrays.error(sampled_entries);
  return {name, seconds_on(device, run) / static_cast<double>(count), error};
}

std::vector<Timing> peers(support::BlasCase what, Device device, std::int64_t period) {
  const bool on_gpu = device.kind == SHOAL_CUDA;
  const bool batched = what.routine == BlasRoutine::gemv || what.routine == BlasRoutine::gemm;
  if (what.dtype > SHOAL_FLOAT64 || (on_gpu && !batched && what.count > 16)) return {};
  what.layouts.fill(support::BlasLayout::columns);
  const support::BlasArrays arrays(what, device, period);
  auto run = what.dtype == SHOAL_FLOAT32 ? run_openblas<float> : run_openblas<double>;
#ifdef SHOAL_BENCH_CUDA
  if (on_gpu) run = run_cublas;
#endif
  const auto once = [&, call = arrays.call()] { run(what, call); };
  once();
  return {timed(on_gpu ? "cuBLAS" : "OpenBLAS", arrays, what.count, device, once)};
}

Result measure(const Case& given, Device device, bool with_peers) {
  const support::BlasCase what = blas_case(given, device);
  const support::BlasArrays arrays(what, device, blas_period(given));
  const auto once = [call = arrays.call()] { detail::blas(call); };
  const double first = support::wall_seconds([&] {
    once();
    synchronize(device);
  });
  return {timed("shoal", arrays, what.count, device, once),
          with_peers ? peers(what, device, blas_period(given)) : std::vector<Timing>{},
          first,
          what.count,
          arrays.bytes(),
          arrays.error_bound()};
}

}  // namespace

Operation blas_operation() {
  std::vector<std::string> cases;
  for (const std::string routine : {"gemv/", "gemm/"}) {
    for (const std::string& one : real_cases({"3x3", "6x6", "8x8", "16x16", "32x32", "64x64"}))
      cases.push_back(routine + one);
  }
  return {measure, cases, cases};
}

}  // namespace shoal::bench
