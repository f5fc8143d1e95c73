// A call of a BLAS routine on descriptors, which <shoal/products.hpp> and <shoal/blas.hpp> make.
#pragma once

#include "shoal/call.hpp"

namespace shoal {

/// A routine ignores those that its equation has no place for.
struct BlasOptions {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Transpose transpose = Transpose::none;
  Transpose transpose_b = Transpose::none;
  /// Which triangle is stored.
  bool upper = false;
  /// The diagonal of a triangular matrix is taken to be ones.
  bool unit_diagonal = false;
  /// The side of trsm's triangle.
  bool right = false;
  /// The diagonals of gbmv's band, below and above the main one.
  std::int64_t kl = 0;
  std::int64_t ku = 0;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernel, but runs nothing. Data may be null.
  bool prepare_only = false;
};

namespace detail {

// clang-format off
enum class BlasRoutine : int {
  gemv, gbmv, symv, sbmv, spmv, hemv, hbmv, hpmv,
  trmv, tbmv, tpmv, trsv, tbsv, tpsv,
  ger, geru, gerc, syr, spr, her, hpr, syr2, spr2, her2, hpr2,
  gemm, trsm, syrk, matmul,
};
// clang-format on

struct BlasCall {
  BlasRoutine routine;
  const shoal_array* a;
  const shoal_array* x;  // b, at level 3
  const shoal_array* y;  // c, at level 3
  BlasOptions options;
};

SHOAL_API void blas(const BlasCall& call);

}  // namespace detail
}  // namespace shoal
