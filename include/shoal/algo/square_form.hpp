// Describes an operation on square matrices: a determinant, a factorisation or a solve.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal {

enum class SquareOp : int {
  det,
  slogdet,
  solve,
  inv,
  cholesky,    // reads the lower triangle, and gives L with zeros above it
  lu_factor,   // gives L and U in one matrix, and the swaps
  substitute,  // solves with factors that the caller has
};

/// How a substitution uses one triangle of its matrix.
enum class Triangle : int { absent, unit_diagonal, stored_diagonal };

/// When a substitution applies the row swaps: to b in order, or to x in reverse.
enum class Swaps : int { none, before, after };

/// Made of ints, so that it can be part of a GPU kernel's plan.
struct SquareForm {
  SquareOp op;
  /// Only the lower triangle is read, and its adjoint stands for the upper one. Factorisations are
  /// then Cholesky's.
  int hermitian = 0;
  // A substitution solves with the lower triangle and then with the upper one. The defaults are
  // those of the factors P A = L U.
  Triangle lower = Triangle::unit_diagonal;
  Triangle upper = Triangle::stored_diagonal;
  Swaps swaps = Swaps::before;
  int conjugate = 0;  // of the matrix

  [[nodiscard]] SHOAL_FN constexpr bool is_determinant() const {
    return op == SquareOp::det || op == SquareOp::slogdet;
  }
  [[nodiscard]] SHOAL_FN constexpr bool takes_sides() const {
    return op == SquareOp::solve || op == SquareOp::substitute;
  }
  [[nodiscard]] SHOAL_FN constexpr bool takes_pivots() const {
    return op == SquareOp::substitute && swaps != Swaps::none;
  }
  /// Whether a substitution divides by the diagonal of its matrix.
  [[nodiscard]] SHOAL_FN constexpr bool divides() const {
    return lower == Triangle::stored_diagonal || upper == Triangle::stored_diagonal;
  }
  /// Whether entry (i, j) of the matrix has a bearing on the result.
  [[nodiscard]] SHOAL_FN constexpr bool reads(int i, int j) const {
    if (i == j) return divides();
    return i > j ? lower != Triangle::absent : upper != Triangle::absent && hermitian == 0;
  }
};

SHOAL_FN constexpr SquareForm cholesky_form(SquareOp op, bool conjugate = false) {
  return {op, 1, Triangle::stored_diagonal, Triangle::stored_diagonal, Swaps::none, conjugate};
}

/// For the transpose of a matrix of LU factors.
SHOAL_FN constexpr SquareForm transposed_lu_form(bool conjugate) {
  return {SquareOp::substitute, 0,        Triangle::stored_diagonal, Triangle::unit_diagonal,
          Swaps::after,         conjugate};
}

SHOAL_FN constexpr SquareForm triangular_form(bool lower, bool unit_diagonal, bool conjugate) {
  const Triangle used = unit_diagonal ? Triangle::unit_diagonal : Triangle::stored_diagonal;
  return {SquareOp::substitute,
          0,
          lower ? used : Triangle::absent,
          lower ? Triangle::absent : used,
          Swaps::none,
          conjugate};
}

}  // namespace shoal
