// The CPU's route thresholds for BLAS, measured with bench/shoal_bench on a Zen 5 core.
#pragma once

#include "base/array.hpp"
#include "cpu/blas.hpp"

namespace shoal::cpu::tuning {

/// This many lines that share a matrix of at most this size go to the lanes.
inline constexpr int shortest_fold = 64;
inline constexpr int largest_fold = 6;
inline constexpr int fewest_blas_items_in_lanes = 12;
inline constexpr int largest_blas_item_in_lanes = 32 << 10;  // bytes
/// Below this many multiplications, an item gains little from the library's threads.
inline constexpr double threaded_blas_operations = 1e6;
/// Copies that the library needs stay in the cache.
inline constexpr int blas_copy_bytes = 1 << 20;

inline bool beats_lanes(BlasRoute route, const BlasForm& form, shoal_dtype dtype) {
  if (route == BlasRoute::dots) return form.depth() >= (dtype == SHOAL_FLOAT64 ? 8 : 16);
  const int in_double = form.task == BlasTask::solve ? 12 : (form.is_level_3() ? 6 : 8);
  return form.columns() >= (dtype == SHOAL_FLOAT64 ? in_double : in_double * 4 / 3);
}

/// The size of a square problem up to which a route is faster than OpenBLAS's AVX-512 kernels.
inline int crossover(BlasRoute route, const BlasForm& form, shoal_dtype dtype) {
  const bool single = dtype == SHOAL_FLOAT32;
  const bool solves = form.task == BlasTask::solve;
  if (route == BlasRoute::scalars) return form.is_level_3() ? 5 : 12;
  if (route == BlasRoute::dots) return 128;
  if (route == BlasRoute::strips) {
    if (solves) return 64;
    const bool tuned_well = form.is_level_3() == (form.task == BlasTask::product);  // gemm and syr
    return tuned_well ? (single ? 32 : 18) : (single ? 48 : 32);
  }
  if (form.is_level_3()) return form.task == BlasTask::product ? (is_complex(dtype) ? 12 : 7) : 16;
  if (form.c.storage == Storage::packed) return (single ? 32 : 16) * (1 + form.paired);
  if (form.a.storage != Storage::full) return single ? 64 : 40;
  if (form.a.kind == MatrixKind::triangular) return single ? 56 : 28;
  if (form.a.is_mirrored()) return single ? 24 : 15;
  return single ? 15 : 12;
}

inline bool beats_library(BlasRoute route, const BlasProblem& problem, shoal_dtype dtype) {
  if (route == BlasRoute::lanes && problem.c.batch_strides[0] == 1) return true;  // no transposes
  const BlasForm& form = problem.form;
  const double size = crossover(route, form, dtype);
  const double terms = std::min(form.a.below + form.a.above + 1, form.depth());
  return (form.a.storage == Storage::band ? terms : form.depth()) * form.rows() * form.columns() <=
         size * size * (form.is_level_3() ? size : 1);
}

}  // namespace shoal::cpu::tuning
