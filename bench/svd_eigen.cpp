#include <Eigen/SVD>

#include "bench/svd_peers.hpp"

namespace shoal::bench {
namespace {

template <class T, int N>
Timing time_eigen(const Case& what, std::int64_t count) {
  using Matrix = Eigen::Matrix<T, N, N>;
  using Vector = Eigen::Matrix<T, N, 1>;
  const int m = what.rows;
  const int n = what.columns;
  const bool vectors = !what.has("values");
  const unsigned wanted = N != Eigen::Dynamic || what.has("full")
                              ? Eigen::ComputeFullU | Eigen::ComputeFullV
                              : Eigen::ComputeThinU | Eigen::ComputeThinV;
  Eigen::JacobiSVD<Matrix> solver(m, n, vectors ? wanted : 0);
  Matrix input(m, n);
  return time_loop<T>("Eigen", what, count, [&](const T* a, T* u, T* s, T* vh) {
    input = Eigen::Map<const Matrix>(a, m, n);
    solver.compute(input);
    Eigen::Map<Vector>(s, std::min(m, n)) = solver.singularValues();
    if (!vectors) return;
    Eigen::Map<Matrix>(u, m, solver.matrixU().cols()) = solver.matrixU();
    Eigen::Map<Matrix>(vh, solver.matrixV().cols(), n) = solver.matrixV().transpose();
  });
}

template <class T>
Timing time_eigen(const Case& what, std::int64_t count) {
  const int size = what.rows == what.columns ? what.rows : 0;
  if (size == 2) return time_eigen<T, 2>(what, count);
  if (size == 3) return time_eigen<T, 3>(what, count);
  if (size == 4) return time_eigen<T, 4>(what, count);
  if (size == 8) return time_eigen<T, 8>(what, count);
  return time_eigen<T, Eigen::Dynamic>(what, count);
}

}  // namespace

std::vector<Timing> eigen_svd(const Case& what, std::int64_t count) {
  if (what.dtype == SHOAL_FLOAT32) return {time_eigen<float>(what, count)};
  if (what.dtype == SHOAL_FLOAT64) return {time_eigen<double>(what, count)};
  return {};
}

}  // namespace shoal::bench
