// The CPU's route thresholds for BLAS, measured with bench/shoal_bench on a Zen 5 core.
#pragma once

#include "base/array.hpp"
#include "base/blas_problem.hpp"

namespace shoal::cpu::tuning {

/// This many lines that share a matrix of at most this size go to the lanes.
inline constexpr int shortest_fold = 64;
inline constexpr int largest_fold = 6;
inline constexpr int fewest_blas_items_in_lanes = 12;
inline constexpr int largest_blas_item_in_lanes = 32 << 10;  // bytes
/// The multiplications of an item beyond which the library is faster.
inline constexpr double most_work_on_scalars = 64;
inline double most_work_in_lanes(const BlasForm& /*form*/, shoal_dtype /*dtype*/) { return 1000; }
/// Below this many multiplications, an item gains little from the library's threads.
inline constexpr double threaded_blas_operations = 1e6;
/// Copies that the library needs stay in the cache.
inline constexpr int blas_copy_bytes = 1 << 20;

}  // namespace shoal::cpu::tuning
