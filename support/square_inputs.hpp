// Ordinary inputs for the functions in <shoal/square.hpp>.
#pragma once

#include "support/square_arrays.hpp"
#include "support/square_lapack.hpp"

namespace shoal::support {

/// U diag(s) V^H, where s falls evenly from 1 to 1 / condition on a log scale; `definite` makes V
/// equal to U. Each is a product of a few reflectors, so that a large matrix is quick to make.
template <class T>
Matrices<T> conditioned_matrices(std::int64_t count, int n, double condition, bool definite,
                                 unsigned seed = 1) {
  using Real = RealType<T>;
  constexpr int reflectors = 3;
  const auto normals = normal_matrices<T>(count, 2 * reflectors, n, SHOAL_ROW_MAJOR, seed);
  // Reflects the n vectors that start `step` apart, and whose entries are `stride` apart.
  const auto reflect = [n](T* a, int step, int stride, const T* v, bool conjugated) {
    const auto entry = [&](int i) { return conjugated ? conjugate(v[i]) : v[i]; };
    Real square = 0;
    for (int i = 0; i < n; ++i) square += std::norm(v[i]);
    for (int k = 0; k < n; ++k, a += step) {
      T dot = 0;
      for (int i = 0; i < n; ++i) dot += conjugate(entry(i)) * a[i * stride];
      dot *= 2 / square;
      for (int i = 0; i < n; ++i) a[i * stride] -= dot * entry(i);
    }
  };
  Matrices<T> a(count, n, n);
  for (int i = 0; i < n; ++i) {
    const auto value = static_cast<Real>(std::pow(condition, -i / std::max(n - 1.0, 1.0)));
    for (std::int64_t item = 0; item < count; ++item) a(item, i, i) = value;
  }
  for (std::int64_t item = 0; item < count && n > 0; ++item) {
    for (int k = 0; k < reflectors; ++k) {
      reflect(&a(item, 0, 0), 1, n, &normals(item, k, 0), false);
      reflect(&a(item, 0, 0), n, 1, &normals(item, definite ? k : reflectors + k, 0), true);
    }
    for (int i = 0; i < n && definite; ++i) a(item, i, i) = std::real(a(item, i, i));
  }
  return a;
}

/// Whether the task's `a` is a positive definite matrix or the Cholesky factor of one. Triangular
/// solves get such factors too, since a random triangle is ill conditioned.
inline bool needs_definite(const SquareTask& task) {
  return task.is_hermitian() || (task.substitutes() && !task.has_pivots());
}

template <class T>
Matrices<T> ordinary_matrices(const SquareTask& task, std::int64_t count, int n,
                              unsigned seed = 1) {
  return needs_definite(task) ? conditioned_matrices<T>(count, n, 100, true, seed)
                              : normal_matrices<T>(count, n, n, SHOAL_ROW_MAJOR, seed);
}

/// Replaces each matrix by LAPACK's LU factors, and returns the pivots, counting from 0.
template <class T>
Matrices<std::int32_t> factor_by_lapack(Matrices<T>& a) {
  const int n = a.rows;
  a = a.in_layout(SHOAL_COLUMN_MAJOR);
  Matrices<std::int32_t> pivots(a.count, 1, n);
  for (std::int64_t item = 0; item < a.count && n > 0; ++item)
    lapack::getrf(n, &a(item, 0, 0), &pivots(item, 0, 0));
  for (std::int32_t& pivot : pivots.entries) --pivot;
  return pivots;
}

/// The task's inputs: `a`, factored if it takes factors, and `count` normal right-hand sides.
template <class T>
SquareData<T> square_inputs(const SquareTask& task, Matrices<T> a, std::int64_t count, int sides) {
  const int n = a.rows;
  SquareData<T> data{std::move(a)};
  if (task.takes_sides()) data.b = normal_matrices<T>(count, n, sides, SHOAL_ROW_MAJOR, 77);
  if (task.function == SquareFunction::lu_solve) {
    data.pivots = factor_by_lapack(data.a);
  } else if (task.substitutes()) {
    data.a = data.a.in_layout(SHOAL_COLUMN_MAJOR);
    for (std::int64_t item = 0; item < data.a.count && n > 0; ++item) {
      if (lapack::potrf(n, &data.a(item, 0, 0), task.upper) != 0)
        throw std::runtime_error("a generated matrix is not positive definite");
    }
  }
  return data;
}

}  // namespace shoal::support
