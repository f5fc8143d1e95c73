// The CPU's route thresholds, measured with bench/shoal_bench on a Zen 5 core.
#pragma once

#include <array>
#include <cstddef>

namespace shoal::cpu::tuning {

/// Results are reproducible up to this size, so there the route depends on the shape alone.
inline constexpr int reproducible_size = 32;
/// Real square matrices up to this size get kernels of their own, with the matrix in registers.
inline constexpr int largest_fixed_size = 4;
/// Jacobi beats the QR iteration up to this many columns.
inline constexpr int svd_jacobi_columns = 3;
/// With this many times more rows than columns, it pays to iterate on the triangular factor.
inline constexpr int svd_qr_first_aspect = 4;
/// Two registers a pack hide latency, until the matrices of a group outgrow the caches.
inline constexpr std::size_t double_pack_bytes = 140 << 10;
/// Beyond this much scratch a thread, or with this few matrices, matrices go one at a time.
inline constexpr std::size_t largest_pack_bytes = 32 << 20;
inline constexpr int fewest_for_pack = 3;
/// The size at which an SVD or eigh in full lanes takes as long as LAPACK's. At a fraction of it,
/// they need only be full to the square of that fraction.
inline constexpr int single_svd_crossover = 224;
inline constexpr int double_svd_crossover = 176;

/// The same for QR, by shoal_dtype. At a fraction of it, lanes need only be that fraction full.
inline constexpr std::array qr_crossovers{208, 160, 160, 128};
/// How many right-hand sides pass through a QR factorisation at once.
inline constexpr int householder_chunk = 16;
/// A very tall matrix is cut into strips of this many rows for each row that is left of them.
inline constexpr int strip_aspect = 26;
inline constexpr int least_strip_rows = 128;
inline constexpr int most_strip_columns = 64;
/// LAPACK's sums are not blocked, so beyond this many rows a column, its rounding errors could hide
/// a lack of rank.
inline constexpr int longest_lapack_svd = 8;

/// LU, Cholesky and solves use two registers a pack up to this size.
inline constexpr int square_double_pack_size = 14;
/// The size at which full lanes take as long as LAPACK. At a fraction of it, they need only be that
/// fraction full.
inline constexpr int real_lu_crossover = 144;
inline constexpr int complex_lu_crossover = 88;
inline constexpr int real_inverse_crossover = 176;
inline constexpr int cholesky_crossover = 176;
/// Beyond this, a group of matrices takes over 32 MiB.
inline constexpr int largest_square_in_lanes = 512;
/// A thread wants this many items, or else right-hand sides become items.
inline constexpr int items_for_thread = 64;

}  // namespace shoal::cpu::tuning
