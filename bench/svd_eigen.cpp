#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "bench/svd_peers.hpp"

namespace shoal::bench {
namespace {

template <class T, int N>
Timing time_eigen(const Case& what, Factors factors, std::int64_t count) {
  using Matrix = Eigen::Matrix<T, N, N>;
  using Vector = Eigen::Matrix<T, N, 1>;
  const int m = what.rows;
  const int n = what.columns;
  const bool vectors = !what.has("values");
  Matrix input(m, n);
  if (factors == Factors::eigh) {
    Eigen::SelfAdjointEigenSolver<Matrix> solver(n);
    return time_loop<T>("Eigen", what, factors, count, [&](const T* a, T* v, T* w, T*) {
      input = Eigen::Map<const Matrix>(a, n, n);
      solver.compute(input, vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
      Eigen::Map<Vector>(w, n) = solver.eigenvalues();
      if (vectors) Eigen::Map<Matrix>(v, n, n) = solver.eigenvectors();
    });
  }
  const unsigned wanted = N != Eigen::Dynamic || what.has("full")
                              ? Eigen::ComputeFullU | Eigen::ComputeFullV
                              : Eigen::ComputeThinU | Eigen::ComputeThinV;
  Eigen::JacobiSVD<Matrix> solver(m, n, vectors ? wanted : 0);
  return time_loop<T>("Eigen", what, factors, count, [&](const T* a, T* u, T* s, T* vh) {
    input = Eigen::Map<const Matrix>(a, m, n);
    solver.compute(input);
    Eigen::Map<Vector>(s, std::min(m, n)) = solver.singularValues();
    if (!vectors) return;
    Eigen::Map<Matrix>(u, m, solver.matrixU().cols()) = solver.matrixU();
    Eigen::Map<Matrix>(vh, solver.matrixV().cols(), n) = solver.matrixV().transpose();
  });
}

template <class T>
Timing time_eigen(const Case& what, Factors factors, std::int64_t count) {
  const int size = what.rows == what.columns ? what.rows : 0;
  if (size == 2) return time_eigen<T, 2>(what, factors, count);
  if (size == 3) return time_eigen<T, 3>(what, factors, count);
  if (size == 4) return time_eigen<T, 4>(what, factors, count);
  if (size == 8) return time_eigen<T, 8>(what, factors, count);
  return time_eigen<T, Eigen::Dynamic>(what, factors, count);
}

}  // namespace

std::vector<Timing> eigen_peers(const Case& what, Factors factors, std::int64_t count) {
  constexpr int hopeless_for_jacobi = 40;
  if (factors == Factors::svd && std::min(what.rows, what.columns) > hopeless_for_jacobi) return {};
  if (what.dtype == SHOAL_FLOAT32) return {time_eigen<float>(what, factors, count)};
  if (what.dtype == SHOAL_FLOAT64) return {time_eigen<double>(what, factors, count)};
  return {};
}

}  // namespace shoal::bench
