// A benchmark's case as a BLAS call.
#pragma once

#include "bench/bench.hpp"
#include "support/blas_case.hpp"

namespace shoal::bench {

/// The arrays repeat after so many items.
inline std::int64_t blas_period(const Case& what) {
  return what.rows * what.columns > 1 << 12 ? 1 : 16;
}

inline support::BlasCase blas_case(const Case& what, Device device) {
  const auto* const traits =
      std::find_if(blas_routines.begin(), blas_routines.end(),
                   [&](const auto& own) { return what.function == own.name; });
  if (traits == blas_routines.end())
    throw std::invalid_argument("'" + what.text +
                                "' does not start with a routine, as gemv/f32:3x3 does");
  support::BlasCase result{static_cast<BlasRoutine>(traits - blas_routines.begin()), what.dtype,
                           what.rows, what.columns};
  result.k = static_cast<int>(
      what.number("k", traits->is_level_3() ? what.columns : std::max(what.columns / 8, 1)));
  result.options = {.beta = what.has("beta") ? 1.0 : 0.0,
                    .transpose = what.has("trans") ? Transpose::adjoint : Transpose::none,
                    .upper = what.has("upper"),
                    .kl = result.k,
                    .ku = result.k};
  const std::int64_t on_cpu = (1 << 18) / item_bytes(what.dtype);
  const std::int64_t sparsity =
      traits->storage == Storage::band ? std::max(what.rows / (2 * result.k + 3), 1) : 1;
  const std::int64_t usual = device.kind == SHOAL_CUDA
                                 ? 1 << 26
                                 : on_cpu * get_num_threads() * (traits->is_level_3() ? 1 : 2);
  result.count = what.count(usual * sparsity);
  if (!what.has("batch")) result.count = std::min<std::int64_t>(result.count, 1 << 22);
  if (result.count > blas_period(what)) result.count -= result.count % blas_period(what);
  result.layouts.fill(static_cast<support::BlasLayout>(what.layout()));
  result.shared = {what.has("shared"), what.has("right")};
  result.repeatable = true;
  return result;
}

}  // namespace shoal::bench
