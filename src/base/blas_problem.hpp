#pragma once

#include "base/batch.hpp"
#include "shoal/algo/blas_storage.hpp"

namespace shoal {

/// See shoal/algo/blas_patch.hpp. Only the matrix that is named may be other than plain.
enum class BlasTask : int {
  product,  // C = alpha A B + beta C, for any A
  update,   // the same for a C that is symmetric or Hermitian
  solve,    // C = alpha A^-1 C, for a triangular A; B has no entries
};

/// All of a BLAS call but its data. A vector is a matrix of one row or one column.
struct BlasForm {
  BlasTask task;
  Structure a;
  Structure b;
  Structure c;
  int paired = 0;    // an update of rank 2
  int gram = 0;      // B is the array of A, transposed
  int in_place = 0;  // B is the array of C, and A is triangular

  [[nodiscard]] SHOAL_FN constexpr int rows() const { return c.rows; }
  [[nodiscard]] SHOAL_FN constexpr int columns() const { return c.columns; }
  [[nodiscard]] SHOAL_FN constexpr int depth() const { return a.columns; }
  [[nodiscard]] SHOAL_FN constexpr bool is_plain() const { return a.is_plain() && c.is_plain(); }

  [[nodiscard]] SHOAL_FN constexpr int size() const {
    const int longer = rows() > columns() ? rows() : columns();
    return longer > depth() ? longer : depth();
  }
  /// Whether it does several operations for each entry that it moves.
  [[nodiscard]] SHOAL_FN constexpr bool is_level_3() const {
    return rows() > 1 && columns() > 1 && depth() > 1 && (a.is_plain() || task == BlasTask::solve);
  }
  [[nodiscard]] SHOAL_FN constexpr Offset entries() const {
    return a.array_size() + (gram != 0 ? 0 : b.array_size()) + c.array_size();
  }
};

/// A checked call, whose C is not empty. Inputs that are broadcast have batch strides of zero. As
/// ops makes it, the batch has fewer than max_batch_rank dimensions, so that a route can add one.
struct BlasProblem {
  BlasForm form;
  Complex<double> alpha;
  Complex<double> beta;
  Batch batch;
  Operand a;
  Operand b;
  Operand c;

  [[nodiscard]] SHOAL_FN bool reads_c() const {
    return form.task == BlasTask::solve || beta.re != 0 || beta.im != 0;
  }

  /// Whether there are several items, and all have the same array.
  [[nodiscard]] SHOAL_FN bool shares(const Operand& operand) const {
    bool same = batch.count > 1;
    for (int d = 0; d < batch.rank; ++d) same = same && operand.batch_strides[d] == 0;
    return same;
  }
};

inline namespace SHOAL_ISA {

/// Gives a form the sizes of another.
SHOAL_FN constexpr void take_sizes(BlasForm& form, const BlasForm& from) {
  const auto take = [](Structure& shape, const Structure& sized) {
    shape.rows = sized.rows;
    shape.columns = sized.columns;
    shape.below = sized.below;
    shape.above = sized.above;
  };
  take(form.a, from.a);
  take(form.b, from.b);
  take(form.c, from.c);
}

/// Restates a matrix as its transpose.
SHOAL_FN void transpose(Structure& shape, Operand& operand) {
  swap_values(shape.rows, shape.columns);
  swap_values(shape.below, shape.above);
  if (shape.kind != MatrixKind::general) shape.upper = 1 - shape.upper;
  if (shape.storage == Storage::full) {
    operand = transposed(operand);
  } else {
    shape.turned = 1 - shape.turned;
  }
}

/// The problem of C^T, if A is plain.
SHOAL_FN BlasProblem transposed(BlasProblem problem) {
  BlasForm& form = problem.form;
  swap_values(form.a, form.b);
  swap_values(problem.a, problem.b);
  transpose(form.a, problem.a);
  transpose(form.b, problem.b);
  transpose(form.c, problem.c);
  return problem;
}

}  // namespace SHOAL_ISA
}  // namespace shoal
