// How far the results of the functions in <shoal/square.hpp> are from exact, by residuals in
// extended precision. A column takes n^2 operations, so a few can be checked of any matrix.
#pragma once

#include "support/determinant_error.hpp"

namespace shoal::support {

/// Multiplies vectors by the matrix that an item's `a` and pivots stand for in a solve.
template <class T>
class SystemMatrix {
 public:
  using Wide = Widened<T, long double>;
  using Vector = std::vector<Wide>;

  SystemMatrix(const SquareTask& task, const Matrices<T>& a, const Matrices<std::int32_t>& pivots,
               std::int64_t item)
      : task_(task), a_(a), pivots_(pivots), item_(a.count == 1 ? 0 : item) {}

  [[nodiscard]] Vector times(Vector v) const { return product(std::move(v), false); }

  [[nodiscard]] Vector column(int j) const {
    Vector unit(a_.rows);
    unit[j] = 1;
    return times(std::move(unit));
  }

  /// The norms of the rows; of a product of factors, as they would be if nothing cancelled.
  [[nodiscard]] std::vector<long double> row_norms() const {
    std::vector<long double> norms;
    for (const Wide& square : product(Vector(a_.rows, 1), true))
      norms.push_back(std::sqrt(std::real(square)));
    return norms;
  }

 private:
  enum class Part { all, lower, upper };

  [[nodiscard]] Vector product(Vector v, bool of_squares) const {
    const int n = a_.rows;
    const auto multiply = [&](Part part, Transpose transpose, bool unit_diagonal = false) {
      v = part_times(part, transpose, unit_diagonal, of_squares, v);
    };
    const auto swap = [&](int k) { std::swap(v[k], v[pivots_(item_, 0, k)]); };
    const Part triangle = task_.upper ? Part::upper : Part::lower;
    if (task_.function == SquareFunction::solve_triangular) {
      multiply(triangle, task_.transpose, task_.unit_diagonal);
    } else if (task_.function == SquareFunction::cho_solve) {
      multiply(triangle, task_.upper ? Transpose::none : Transpose::adjoint);
      multiply(triangle, task_.upper ? Transpose::adjoint : Transpose::none);
    } else if (task_.function != SquareFunction::lu_solve) {
      multiply(Part::all, Transpose::none);
    } else if (task_.transpose == Transpose::none) {
      multiply(Part::upper, Transpose::none);
      multiply(Part::lower, Transpose::none, true);
      for (int k = n - 1; k >= 0; --k) swap(k);
    } else {
      for (int k = 0; k < n; ++k) swap(k);
      multiply(Part::lower, task_.transpose, true);
      multiply(Part::upper, task_.transpose);
    }
    return v;
  }

  [[nodiscard]] Vector part_times(Part part, Transpose transpose, bool unit_diagonal,
                                  bool of_squares, const Vector& v) const {
    const int n = a_.rows;
    const bool flipped = transpose != Transpose::none;
    const bool lower = (part == Part::lower) != flipped;
    Vector result(n);
    for (int j = 0; j < n; ++j) {
      if (v[j] == Wide{}) continue;
      const int last = part == Part::all || lower ? n - 1 : j;
      for (int i = part != Part::all && lower ? j : 0; i <= last; ++i) {
        Wide entry = i == j && unit_diagonal ? T{1} : flipped ? a_(item_, j, i) : a_(item_, i, j);
        if (transpose == Transpose::adjoint) entry = conjugate(entry);
        result[i] += (of_squares ? Wide(std::norm(entry)) : entry) * v[j];
      }
    }
    return result;
  }

  SquareTask task_;
  const Matrices<T>& a_;
  const Matrices<std::int32_t>& pivots_;
  std::int64_t item_;
};

/// |b - A x| / (|A| |x|) in Frobenius norms, as it is and with each row scaled to norm 1, whichever
/// is larger. Each column of a solution is measured alone, and an inverse as a whole.
template <class T>
long double solution_error(const SquareTask& task, const SquareData<T>& data, std::int64_t item,
                           int column_step) {
  const int n = data.a.rows;
  const SystemMatrix<T> matrix(task, data.a, data.pivots, item);
  const std::vector<long double> norms = matrix.row_norms();
  long double matrix_square = 0;
  for (const long double norm : norms) matrix_square += norm * norm;
  // Rounding a denormal is as large an error as rounding the least normal number.
  const long double least = std::numeric_limits<RealType<T>>::min();
  struct {
    long double residual, scaled, solution;
  } squares{};
  long double worst = 0;
  for (int j = data.x.columns - 1; j >= 0 && n > 0; j -= column_step) {
    typename SystemMatrix<T>::Vector x(n);
    for (int i = 0; i < n; ++i) x[i] = data.x(item, i, j);
    const auto product = matrix.times(x);
    for (int i = 0; i < n; ++i) {
      const T b = task.takes_sides() ? data.b(data.b.count == 1 ? 0 : item, i, j) : T(i == j);
      const long double square = std::norm(product[i] - Widened<T, long double>(b));
      squares.residual += square;
      squares.scaled += square / (norms[i] * norms[i]);
      squares.solution += std::norm(x[i]) + least * least;
    }
    if (!task.takes_sides() && j >= column_step) continue;
    worst = worse(worst,
                  worse(squares.residual / matrix_square, squares.scaled / n) / squares.solution);
    squares = {};
  }
  return std::sqrt(worst);
}

/// The largest entry of A minus the product of its factors: for Cholesky's, over sqrt(a_ii a_jj);
/// for LU, over the norm that its row would have if nothing cancelled, since pivots may grow.
template <class T>
long double factor_error(const SquareTask& task, const SquareData<T>& data, std::int64_t item,
                         int column_step) {
  const int n = data.a.rows;
  const bool by_cholesky = task.is_hermitian();
  for (int k = 0; k < n && !by_cholesky; ++k) {
    const int pivot = data.pivots(item, 0, k);
    if (pivot < k || pivot >= n) return std::numeric_limits<long double>::infinity();
  }
  const SystemMatrix<T> matrix(
      {.function = by_cholesky ? SquareFunction::cho_solve : SquareFunction::lu_solve,
       .upper = task.upper},
      data.x, data.pivots, item);
  const std::vector<long double> norms = matrix.row_norms();
  long double denormal_slack = 1;  // for the rounding of U, and of L, which U multiplies
  for (const long double norm : norms) denormal_slack = std::max(denormal_slack, norm);
  denormal_slack *= std::numeric_limits<RealType<T>>::min();
  const auto diagonal = [&](int i) -> long double { return std::real(data.a(item, i, i)); };
  long double worst = 0;
  for (int j = n - 1; j >= 0; j -= column_step) {
    const auto column = matrix.column(j);
    for (int i = 0; i < n; ++i) {
      const Widened<T, long double> entry = entry_as_read(task, data.a, item, i, j);
      const long double row = norms[i] + denormal_slack;
      worst = worse(worst, std::norm(column[i] - entry) /
                               (by_cholesky ? diagonal(i) * diagonal(j) : row * row));
    }
  }
  return std::sqrt(worst);
}

/// The error of one item in units of eps, to be compared with error_bound(n, n). It looks at every
/// `column_step`-th column of the result. NaN counts as infinity.
template <class T>
double square_error(const SquareTask& task, const SquareData<T>& data, std::int64_t item,
                    int column_step = 1) {
  long double error = 0;
  if (task.is_determinant()) {
    error = determinant_error(data, item, reference_determinant(task, data.a, item));
  } else if (task.takes_sides() || task.function == SquareFunction::inv) {
    error = solution_error(task, data, item, column_step);
  } else {
    error = factor_error(task, data, item, column_step);
  }
  return static_cast<double>(worse(error, 0) / std::numeric_limits<RealType<T>>::epsilon());
}

}  // namespace shoal::support
