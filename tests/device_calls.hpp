// Calls each function of <shoal/device.hpp> on one item of a problem, on the host or in a kernel.
#ifndef SHOAL_TESTS_DEVICE_CALLS_HPP  // it is also compiled as a main file
#define SHOAL_TESTS_DEVICE_CALLS_HPP

#include <shoal/device.hpp>

#include "base/qr_problem.hpp"
#include "base/spectral_problem.hpp"
#include "base/square_redo.hpp"
#include "base/svd_problem.hpp"

namespace shoal::test {

template <bool Load, class T, int M, int N>
SHOAL_FN void move_array(T (&array)[M][N], const Batch& batch, const Operand& operand,
                         Offset item) {
  const Strided<T> theirs = matrix_of<T>(batch, operand, item);
  for (int i = 0; i < M; ++i) {
    for (int j = 0; j < N; ++j)
      (Load ? array[i][j] : theirs(i, j)) = Load ? theirs(i, j) : array[i][j];
  }
}

/// Outputs replace inputs wherever their shapes allow. There are two right-hand sides.
template <class T, int N>
SHOAL_FN void call_square(const SquareProblem& problem, Offset item) {
  const SquareForm& form = problem.form;
  const Batch& batch = problem.batch;
  const bool definite = form.hermitian != 0;
  T a[N][N];
  T b[N][2];
  int pivots[1][N];
  T number[1][1]{};
  RealOf<T> log[1][1]{};
  move_array<true>(a, batch, problem.a, item);
  if (form.takes_sides()) move_array<true>(b, batch, problem.b, item);
  if (form.takes_pivots()) move_array<true>(pivots, batch, problem.pivots, item);
  Status status = Status::ok;
  if (form.is_determinant()) {
    status = definite ? device::slogdet_positive_definite(a, log[0][0])
                      : device::slogdet(a, number[0][0], log[0][0]);
    if (definite) number[0][0] = biased(T(1), status == Status::ok ? 0 : log[0][0]);
    if (form.op == SquareOp::det)
      number[0][0] = definite ? device::det_positive_definite(a) : device::det(a);
    move_array<false>(number, batch, problem.x, item);
    if (form.op == SquareOp::slogdet) move_array<false>(log, batch, problem.log, item);
  } else if (form.op == SquareOp::solve) {
    status = device::solve(a, b, b);
  } else if (form.op == SquareOp::inv) {
    status = device::inv(a, a);
  } else if (form.op == SquareOp::cholesky) {
    status = device::cholesky(a, a);
  } else if (form.op == SquareOp::lu_factor) {
    status = device::lu_factor(a, a, pivots[0]);
    move_array<false>(pivots, batch, problem.pivots, item);
  } else if (form.takes_pivots()) {
    status = device::lu_solve(a, pivots[0], b, b);
  } else {
    status = definite ? device::cho_solve(a, b, b) : device::solve_triangular<true>(a, b, b);
  }
  if (form.takes_sides()) move_array<false>(b, batch, problem.x, item);
  if (!form.takes_sides() && !form.is_determinant()) move_array<false>(a, batch, problem.x, item);
  report(problem, item, 0, static_cast<int>(status));
}

/// For the caller's M x N matrix, which the problem has transposed if it is wide.
template <class T, int M, int N>
SHOAL_FN void call_svd(const SvdProblem& problem, Offset item) {
  constexpr bool wide = M < N;
  constexpr int k = wide ? M : N;
  const auto flipped = [](const Operand& operand, bool flips) {
    return flips ? transposed(operand) : operand;
  };
  T a[M][N];
  T u[M][k];
  RealOf<T> s[1][k];
  T vh[k][N];
  move_array<true>(a, problem.batch, flipped(problem.a, wide), item);
  const Status status = problem.vectors ? device::svd(a, u, s[0], vh) : device::svdvals(a, s[0]);
  *matrix_of<int>(problem.batch, problem.status, item).data = static_cast<int>(status);
  move_array<false>(s, problem.batch, problem.values, item);
  if (!problem.vectors) return;
  move_array<false>(u, problem.batch, wide ? problem.right : problem.left, item);
  move_array<false>(vh, problem.batch, flipped(wide ? problem.left : problem.right, true), item);
}

template <class Problem>
SHOAL_FN void put_integer(const Problem& problem, const Operand& operand, Offset item, int value) {
  if (operand.data != nullptr) *matrix_of<int>(problem.batch, operand, item).data = value;
}

/// The eigenvectors replace the matrix.
template <class T, int N>
SHOAL_FN void call_eigh(const SvdProblem& problem, Offset item) {
  T a[N][N];
  RealOf<T> w[1][N];
  move_array<true>(a, problem.batch, problem.a, item);
  const Status status = problem.vectors ? device::eigh(a, w[0], a) : device::eigvalsh(a, w[0]);
  put_integer(problem, problem.status, item, static_cast<int>(status));
  move_array<false>(w, problem.batch, problem.values, item);
  if (problem.vectors) move_array<false>(a, problem.batch, problem.right, item);
}

/// U replaces the caller's M x N matrix.
template <class T, int M, int N, bool Proper>
SHOAL_FN void call_polar(const SvdProblem& problem, Offset item) {
  const auto callers = [](const Operand& operand) { return M < N ? transposed(operand) : operand; };
  T a[M][N];
  T p[N][N];
  move_array<true>(a, problem.batch, callers(problem.a), item);
  put_integer(problem, problem.status, item, static_cast<int>(device::polar<Proper>(a, a, p)));
  move_array<false>(a, problem.batch, callers(problem.left), item);
  move_array<false>(p, problem.batch, callers(problem.right), item);
}

/// There are two right-hand sides.
template <class T, int M, int N, bool Weighted>
SHOAL_FN void call_lstsq(const FitProblem& problem, Offset item) {
  T a[M][N];
  T b[M][2];
  RealOf<T> weights[1][M];
  T x[N][2];
  move_array<true>(a, problem.batch, problem.a, item);
  move_array<true>(b, problem.batch, problem.b, item);
  device::Fit<RealOf<T>, 2> fit[1];
  if constexpr (Weighted) {
    move_array<true>(weights, problem.batch, problem.weights, item);
    fit[0] = device::lstsq(a, b, weights[0], x, problem.rcond);
  } else {
    fit[0] = device::lstsq(a, b, x, problem.rcond);
  }
  RealOf<T> residuals[1][2]{{fit[0].residuals[0], fit[0].residuals[1]}};
  move_array<false>(x, problem.batch, problem.x, item);
  move_array<false>(residuals, problem.batch, problem.residuals, item);
  put_integer(problem, problem.rank, item, fit[0].rank);
  put_integer(problem, problem.status, item, static_cast<int>(fit[0].status));
}

/// For a wide matrix, which R replaces.
template <class T, int M, int N>
SHOAL_FN void call_qr(const QrProblem& problem, Offset item) {
  T a[M][N];
  T q[M][M];
  move_array<true>(a, problem.batch, problem.a, item);
  const Status status = problem.mode == QrMode::r ? device::qr(a, a) : device::qr(a, q, a);
  if (problem.mode != QrMode::r) move_array<false>(q, problem.batch, problem.q, item);
  move_array<false>(a, problem.batch, problem.r, item);
  put_integer(problem, problem.status, item, static_cast<int>(status));
}

template <class T, int M, int N>
SHOAL_FN void call_spectral(const SpectralProblem& problem, Offset item) {
  T a[M][N];
  T inverse[N][M];
  move_array<true>(a, problem.batch, problem.a, item);
  put_integer(problem, problem.status, item, static_cast<int>(device::pinv(a, inverse)));
  if (problem.task == SpectralTask::pinv)
    move_array<false>(inverse, problem.batch, problem.x, item);
  put_integer(problem, problem.rank, item, device::matrix_rank(a));
  if (problem.task == SpectralTask::cond)
    *matrix_of<RealOf<T>>(problem.batch, problem.values, item).data = device::cond(a);
}

/// What the tests run, each on one item.
struct DeviceCalls {
  SHOAL_FN static void real_square(const SquareProblem& problem, Offset item) {
    call_square<double, 6>(problem, item);
  }
  SHOAL_FN static void complex_square(const SquareProblem& problem, Offset item) {
    call_square<Complex<float>, 3>(problem, item);
  }
  SHOAL_FN static void tall_fit(const FitProblem& problem, Offset item) {
    call_lstsq<float, 6, 3, true>(problem, item);
  }
  SHOAL_FN static void wide_fit(const FitProblem& problem, Offset item) {
    call_lstsq<Complex<double>, 2, 3, false>(problem, item);
  }
  SHOAL_FN static void wide_qr(const QrProblem& problem, Offset item) {
    call_qr<double, 3, 4>(problem, item);
  }
  SHOAL_FN static void wide_spectral(const SpectralProblem& problem, Offset item) {
    call_spectral<Complex<float>, 2, 3>(problem, item);
  }
  SHOAL_FN static void tall_svd(const SvdProblem& problem, Offset item) {
    call_svd<float, 4, 3>(problem, item);
  }
  SHOAL_FN static void wide_svd(const SvdProblem& problem, Offset item) {
    call_svd<Complex<double>, 2, 3>(problem, item);
  }
  SHOAL_FN static void complex_eigh(const SvdProblem& problem, Offset item) {
    call_eigh<Complex<float>, 5>(problem, item);
  }
  SHOAL_FN static void wide_polar(const SvdProblem& problem, Offset item) {
    call_polar<Complex<double>, 2, 3, false>(problem, item);
  }
  SHOAL_FN static void nearest_rotation(const SvdProblem& problem, Offset item) {
    call_polar<float, 3, 3, true>(problem, item);
  }
};

}  // namespace shoal::test

#ifdef __CUDACC__
#define SHOAL_TEST_KERNEL(name, Problem)                                           \
  extern "C" __global__ void name(const shoal::Problem problem) {                  \
    const int item = blockIdx.x * blockDim.x + threadIdx.x;                        \
    if (item < problem.batch.count) shoal::test::DeviceCalls::name(problem, item); \
  }
SHOAL_TEST_KERNEL(real_square, SquareProblem)
SHOAL_TEST_KERNEL(complex_square, SquareProblem)
SHOAL_TEST_KERNEL(tall_fit, FitProblem)
SHOAL_TEST_KERNEL(wide_fit, FitProblem)
SHOAL_TEST_KERNEL(wide_qr, QrProblem)
SHOAL_TEST_KERNEL(wide_spectral, SpectralProblem)
SHOAL_TEST_KERNEL(tall_svd, SvdProblem)
SHOAL_TEST_KERNEL(wide_svd, SvdProblem)
SHOAL_TEST_KERNEL(complex_eigh, SvdProblem)
SHOAL_TEST_KERNEL(wide_polar, SvdProblem)
SHOAL_TEST_KERNEL(nearest_rotation, SvdProblem)
#endif

#endif
