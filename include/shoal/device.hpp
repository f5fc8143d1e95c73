// Linear algebra on a matrix that one thread holds, for use inside your own kernel or host loop.
// This needs no library and no standard header, and compiles as C++20 under nvcc, NVRTC and GCC.
//
// Matrices are C arrays, by rows, of float, double, or shoal::Complex of either. Each function
// keeps the promises of the batched one of its name, and returns the matrix's Status. An output may
// be the same array as an input. The rare matrix that needs care goes to a function that is not
// inlined and takes a few matrices of stack. Options that flush denormals to zero, such as
// --use_fast_math, flush them here too; GCC's -ffast-math breaks the handling of NaN.
#pragma once

#include "shoal/algo/rectangular_alone.hpp"
#include "shoal/algo/square_alone.hpp"
#include "shoal/algo/svd_alone.hpp"

namespace shoal::device {

/// The determinant, or NaN if the matrix has a NaN or an infinity.
template <class T, int N>
SHOAL_FN T det(const T (&a)[N][N]) {
  T result[1][1];
  SquareAlone<SquareForm{SquareOp::det}>::run(a, a, result);
  return result[0][0];
}

/// The determinant as sign * exp(log).
template <class T, int N>
SHOAL_FN Status slogdet(const T (&a)[N][N], T& sign, RealOf<T>& log) {
  T result[1][1];
  const Status status = SquareAlone<SquareForm{SquareOp::slogdet}>::run(a, a, result, &log);
  sign = result[0][0];
  return status;
}

/// The same two, from the lower triangle of a positive definite matrix.
template <class T, int N>
SHOAL_FN T det_positive_definite(const T (&a)[N][N]) {
  T result[1][1];
  SquareAlone<cholesky_form(SquareOp::det)>::run(a, a, result);
  return result[0][0];
}

template <class T, int N>
SHOAL_FN Status slogdet_positive_definite(const T (&a)[N][N], RealOf<T>& log) {
  T sign[1][1];
  return SquareAlone<cholesky_form(SquareOp::slogdet)>::run(a, a, sign, &log);
}

/// A X = B. Here and below, b and x are both T[N] or both T[N][K].
template <class T, int N, class Row>
SHOAL_FN Status solve(const T (&a)[N][N], const Row (&b)[N], Row (&x)[N]) {
  return SquareAlone<SquareForm{SquareOp::solve}>::run(a, b, x);
}

template <class T, int N>
SHOAL_FN Status inv(const T (&a)[N][N], T (&inverse)[N][N]) {
  return SquareAlone<SquareForm{SquareOp::inv}>::run(a, a, inverse);
}

/// A = L L^H, from the lower triangle.
template <class T, int N>
SHOAL_FN Status cholesky(const T (&a)[N][N], T (&l)[N][N]) {
  return SquareAlone<cholesky_form(SquareOp::cholesky)>::run(a, a, l);
}

template <class T, int N, class Row>
SHOAL_FN Status cho_solve(const T (&l)[N][N], const Row (&b)[N], Row (&x)[N]) {
  return SquareAlone<cholesky_form(SquareOp::substitute)>::run(l, b, x);
}

/// P A = L U, with pivots that count from 0.
template <class T, int N>
SHOAL_FN Status lu_factor(const T (&a)[N][N], T (&lu)[N][N], int (&pivots)[N]) {
  return SquareAlone<SquareForm{SquareOp::lu_factor}>::run(a, a, lu, nullptr, pivots);
}

template <class T, int N, class Row>
SHOAL_FN Status lu_solve(const T (&lu)[N][N], const int (&pivots)[N], const Row (&b)[N],
                         Row (&x)[N]) {
  return SquareAlone<SquareForm{SquareOp::substitute}>::run(lu, b, x, nullptr, pivots);
}

/// Solves with the lower triangle of `a`, or the upper one.
template <bool Upper = false, bool UnitDiagonal = false, class T, int N, class Row>
SHOAL_FN Status solve_triangular(const T (&a)[N][N], const Row (&b)[N], Row (&x)[N]) {
  return SquareAlone<triangular_form(!Upper, UnitDiagonal, false)>::run(a, b, x);
}

/// A = U diag(S) Vh in the thin form, where K is the lesser of M and N.
template <class T, int M, int N, int K>
SHOAL_FN Status svd(const T (&a)[M][N], T (&u)[M][K], RealOf<T> (&s)[K], T (&vh)[K][N]) {
  return svd_alone<true>(
      a, s, [&](int i, int k, T x) { u[i][k] = x; }, [&](int k, int j, T x) { vh[k][j] = x; });
}

template <class T, int M, int N, int K>
SHOAL_FN Status svdvals(const T (&a)[M][N], RealOf<T> (&s)[K]) {
  return svd_alone<false>(
      a, s, [](int, int, T) {}, [](int, int, T) {});
}

/// A = V diag(W) V^H with W ascending, from the lower triangle of a Hermitian matrix.
template <class T, int N>
SHOAL_FN Status eigh(const T (&a)[N][N], RealOf<T> (&w)[N], T (&v)[N][N]) {
  return eigh_alone<true>(a, w, [&](int i, int k, T x) { v[i][k] = x; });
}

template <class T, int N>
SHOAL_FN Status eigvalsh(const T (&a)[N][N], RealOf<T> (&w)[N]) {
  return eigh_alone<false>(a, w, [](int, int, T) {});
}

/// A = U P, where U is the nearest matrix with orthonormal columns, or rows if A is wide, and P is
/// Hermitian. If Proper, U is the nearest rotation.
template <bool Proper = false, class T, int M, int N>
SHOAL_FN Status polar(const T (&a)[M][N], T (&u)[M][N], T (&p)[N][N]) {
  static_assert(!Proper || (M == N && RealValue<T>), "a rotation is real and square");
  return polar_alone<Proper>(a, u, p);
}

/// A = Q R in the reduced form, where K is the lesser of M and N.
template <class T, int M, int N, int K>
SHOAL_FN Status qr(const T (&a)[M][N], T (&q)[M][K], T (&r)[K][N]) {
  RectangularAlone<T, M, N> item;
  item.take(a, item.a);
  item.template factor<QrMode::reduced>();
  item.give(item.q, q);
  item.give(item.r, r);
  return item.status;
}

template <class T, int M, int N, int K>
SHOAL_FN Status qr(const T (&a)[M][N], T (&r)[K][N]) {
  RectangularAlone<T, M, N> item;
  item.take(a, item.a);
  item.template factor<QrMode::r>();
  item.give(item.r, r);
  return item.status;
}

/// What a fit finds besides its solution.
template <class Real, int Sides>
struct Fit {
  Status status;
  int rank;
  Real residuals[Sides];  // squared norms
};

/// In place of a cut-off, this selects the function's default.
inline constexpr double default_cutoff = -1;

namespace detail {
template <bool Weighted, class T, int M, int N, class Row>
SHOAL_FN auto lstsq(const T (&a)[M][N], const Row (&b)[M], const RealOf<T>* weights, Row (&x)[N],
                    double rcond) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a row may be a lone value
  constexpr int sides = sizeof(Row) / sizeof(T);
  RectangularAlone<T, M, N, sides> item{};
  item.take(a, item.a);
  item.take(b, item.b);
  if constexpr (Weighted) repeat(Fixed<M>{}, [&](int i) { item.weights[i] = weights[i]; });
  item.template fit<Weighted>(rcond);
  Fit<RealOf<T>, sides> fit{item.status, item.rank, {}};
  item.give(item.x, x);
  item.give(item.reals, fit.residuals);
  return fit;
}

template <SpectralTask Task, int XColumns, class T, int M, int N>
SHOAL_FN auto spectral(const T (&a)[M][N], double rtol) {
  RectangularAlone<T, M, N, 1, XColumns> item;
  item.take(a, item.a);
  item.template run_spectral<Task>(rtol >= 0 ? rtol : default_rtol<ScalarOf<T>>(M, N));
  return item;
}
}  // namespace detail

/// The x of least norm that minimises |A x - b|, at any rank. It returns a Fit.
template <class T, int M, int N, class Row>
SHOAL_FN auto lstsq(const T (&a)[M][N], const Row (&b)[M], Row (&x)[N],
                    double rcond = default_cutoff) {
  return detail::lstsq<false>(a, b, nullptr, x, rcond);
}

/// The same for the sum of weights[i] |r[i]|^2.
template <class T, int M, int N, class Row>
SHOAL_FN auto lstsq(const T (&a)[M][N], const Row (&b)[M], const RealOf<T> (&weights)[M],
                    Row (&x)[N], double rcond = default_cutoff) {
  return detail::lstsq<true>(a, b, weights, x, rcond);
}

/// Here and below, singular values up to rtol times the largest count as zero.
template <class T, int M, int N>
SHOAL_FN Status pinv(const T (&a)[M][N], T (&inverse)[N][M], double rtol = default_cutoff) {
  const auto item = detail::spectral<SpectralTask::pinv, M>(a, rtol);
  item.give(item.x, inverse);
  return item.status;
}

/// The rank, or -1 if the matrix has a NaN or an infinity.
template <class T, int M, int N>
SHOAL_FN int matrix_rank(const T (&a)[M][N], double rtol = default_cutoff) {
  return detail::spectral<SpectralTask::rank, 1>(a, rtol).rank;
}

/// The largest singular value over the smallest, or NaN if the matrix has a NaN or an infinity.
template <class T, int M, int N>
SHOAL_FN RealOf<T> cond(const T (&a)[M][N]) {
  const auto item = detail::spectral<SpectralTask::cond, 1>(a, 0);
  RealOf<T> result;
  item.give(item.reals[0], result);
  return result;
}

}  // namespace shoal::device
