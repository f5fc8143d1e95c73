#pragma once

#include "shoal/algo/rotation.hpp"

namespace shoal::inline SHOAL_ISA {

enum class SvdMethod : int { bidiagonal, jacobi };

SHOAL_FN constexpr int padded_to_16_bytes(int count, int item_bytes) {
  const int unit = item_bytes < 16 ? 16 / item_bytes : 1;
  return (count + unit - 1) / unit * unit;
}

SHOAL_FN constexpr int svd_work_reals(int n, int real_bytes, bool is_complex) {
  return (is_complex ? 10 : 8) * padded_to_16_bytes(n, real_bytes) + 4;
}

/// The vectors that a team shares during the SVD of a matrix with n columns.
template <class Value>
struct SvdWork {
  using Real = RealOf<Value>;

  Real* values;           // the diagonal, and in the end the singular values
  Real* couplings;        // the superdiagonal, or Jacobi's sines
  Value* row;             // a reflector's vector, Jacobi's cosines, or a factor for each column
  Value* factors;         // the reflectors' factors, or Jacobi's dot products
  Rotation<Real>* left;   // the rotations of one QR sweep,
  Rotation<Real>* right;  // for U and for V
  int* span;              // the columns that they touch

  /// Lays the vectors out in `storage`, which holds reals(n) values.
  SHOAL_FN SvdWork(Real* storage, int n)
      : values(storage),
        couplings(values + padded(n)),
        row(reinterpret_cast<Value*>(couplings + padded(n))),
        factors(row + padded(n)),
        left(reinterpret_cast<Rotation<Real>*>(factors + padded(n))),
        right(left + padded(n)),
        span(reinterpret_cast<int*>(right + padded(n))) {}

  SHOAL_FN static constexpr int reals(int n) {
    return svd_work_reals(n, sizeof(Real), !RealValue<Value>);
  }

 private:
  SHOAL_FN static constexpr int padded(int n) { return padded_to_16_bytes(n, sizeof(Real)); }
};

}  // namespace shoal::inline SHOAL_ISA
