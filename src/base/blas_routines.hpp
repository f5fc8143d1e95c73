// What each routine of BLAS does.
#pragma once

#include <array>

#include "shoal/algo/blas_storage.hpp"
#include "shoal/blas_call.hpp"

namespace shoal {

using detail::BlasRoutine;

/// Routines that take the same arguments, but for the storage of their matrix.
enum class BlasFamily {
  product,             // y = alpha op(A) x + beta y
  triangular_product,  // x = op(A) x
  triangular_solve,    // x = op(A)^-1 x
  outer_product,       // A += alpha x y^T
  rank_one,            // A += alpha x x^T
  rank_two,            // A += alpha x y^T + alpha y x^T
  gemm,
  trsm,
  syrk,
  matmul,
};

struct BlasTraits {
  const char* name;
  BlasFamily family;
  MatrixKind kind;
  Storage storage;

  [[nodiscard]] constexpr bool is_level_3() const { return family >= BlasFamily::gemm; }
  [[nodiscard]] constexpr bool writes_a() const {
    return family >= BlasFamily::outer_product && family <= BlasFamily::rank_two;
  }
  [[nodiscard]] constexpr bool writes_x() const { return kind == MatrixKind::triangular; }
  [[nodiscard]] constexpr bool has_x() const { return family != BlasFamily::syrk; }
  [[nodiscard]] constexpr bool has_y() const {
    return !writes_x() && family != BlasFamily::rank_one;
  }
};

/// In the order of BlasRoutine.
inline constexpr auto blas_routines = [] {
  using F = BlasFamily;
  using enum MatrixKind;
  using enum Storage;
  return std::to_array<BlasTraits>({
      {"gemv", F::product, general, full},
      {"gbmv", F::product, general, band},
      {"symv", F::product, symmetric, full},
      {"sbmv", F::product, symmetric, band},
      {"spmv", F::product, symmetric, packed},
      {"hemv", F::product, hermitian, full},
      {"hbmv", F::product, hermitian, band},
      {"hpmv", F::product, hermitian, packed},
      {"trmv", F::triangular_product, triangular, full},
      {"tbmv", F::triangular_product, triangular, band},
      {"tpmv", F::triangular_product, triangular, packed},
      {"trsv", F::triangular_solve, triangular, full},
      {"tbsv", F::triangular_solve, triangular, band},
      {"tpsv", F::triangular_solve, triangular, packed},
      {"ger", F::outer_product, general, full},
      {"geru", F::outer_product, general, full},
      {"gerc", F::outer_product, general, full},
      {"syr", F::rank_one, symmetric, full},
      {"spr", F::rank_one, symmetric, packed},
      {"her", F::rank_one, hermitian, full},
      {"hpr", F::rank_one, hermitian, packed},
      {"syr2", F::rank_two, symmetric, full},
      {"spr2", F::rank_two, symmetric, packed},
      {"her2", F::rank_two, hermitian, full},
      {"hpr2", F::rank_two, hermitian, packed},
      {"gemm", F::gemm, general, full},
      {"trsm", F::trsm, triangular, full},
      {"syrk", F::syrk, symmetric, full},
      {"matmul", F::matmul, general, full},
  });
}();

constexpr const BlasTraits& traits_of(BlasRoutine routine) {
  return blas_routines.at(static_cast<int>(routine));
}

}  // namespace shoal
