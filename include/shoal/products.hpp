// BLAS on views: level 2, gemm, trsm, syrk and matmul. <shoal/blas.hpp> has BLAS's own arguments.
//
// Sizes come from shapes. Vectors are (..., n). A band is (..., k + 1, n), with the diagonal in its
// first row if lower and its last if upper; gbmv's is (..., kl + ku + 1, n). A packed triangle is
// (..., n (n + 1) / 2), column by column. Entries outside a band or triangle have no effect and are
// not written, and the target is not read if beta is 0. The batches of the inputs broadcast to that
// of the target, which shares no element with them. There is no status: NaN spreads as in any BLAS.
#pragma once

#include "shoal/blas_call.hpp"

namespace shoal {

/// y = alpha op(A) x + beta y
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void gemv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::gemv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// The same for a band of kl diagonals below the main one, and ku above.
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void gbmv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::gbmv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// y = alpha A x + beta y, for a symmetric or Hermitian A.
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void symv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::symv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void hemv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::hemv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// The same for a band.
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void sbmv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::sbmv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void hbmv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::hbmv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// The same for a packed triangle.
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void spmv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::spmv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> A, detail::InputOf<T> X>
void hpmv(const View<A>& a, const View<X>& x, const View<T>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::hpmv, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// x = op(A) x, or x = op(A)^-1 x, for a triangular A.
template <class T, detail::InputOf<T> A>
void trmv(const View<A>& a, const View<T>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::trmv, &a.descriptor(), &x.descriptor(), nullptr, options});
}
template <class T, detail::InputOf<T> A>
void trsv(const View<A>& a, const View<T>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::trsv, &a.descriptor(), &x.descriptor(), nullptr, options});
}

/// The same for a band.
template <class T, detail::InputOf<T> A>
void tbmv(const View<A>& a, const View<T>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::tbmv, &a.descriptor(), &x.descriptor(), nullptr, options});
}
template <class T, detail::InputOf<T> A>
void tbsv(const View<A>& a, const View<T>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::tbsv, &a.descriptor(), &x.descriptor(), nullptr, options});
}

/// The same for a packed triangle.
template <class T, detail::InputOf<T> A>
void tpmv(const View<A>& a, const View<T>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::tpmv, &a.descriptor(), &x.descriptor(), nullptr, options});
}
template <class T, detail::InputOf<T> A>
void tpsv(const View<A>& a, const View<T>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::tpsv, &a.descriptor(), &x.descriptor(), nullptr, options});
}

/// A += alpha x y^T, or for gerc, alpha x y^H.
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void ger(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::ger, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void geru(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::geru, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void gerc(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::gerc, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// A += alpha x x^T, or for her, alpha x x^H with a real alpha.
template <class T, detail::InputOf<T> X>
void syr(const View<T>& a, const View<X>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::syr, &a.descriptor(), &x.descriptor(), nullptr, options});
}
template <class T, detail::InputOf<T> X>
void her(const View<T>& a, const View<X>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::her, &a.descriptor(), &x.descriptor(), nullptr, options});
}

/// The same for a packed triangle.
template <class T, detail::InputOf<T> X>
void spr(const View<T>& a, const View<X>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::spr, &a.descriptor(), &x.descriptor(), nullptr, options});
}
template <class T, detail::InputOf<T> X>
void hpr(const View<T>& a, const View<X>& x, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::hpr, &a.descriptor(), &x.descriptor(), nullptr, options});
}

/// A += alpha x y^T and its transpose, or for her2, alpha x y^H and its adjoint.
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void syr2(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::syr2, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void her2(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::her2, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// The same for a packed triangle.
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void spr2(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::spr2, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}
template <class T, detail::InputOf<T> X, detail::InputOf<T> Y>
void hpr2(const View<T>& a, const View<X>& x, const View<Y>& y, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::hpr2, &a.descriptor(), &x.descriptor(), &y.descriptor(), options});
}

/// C = alpha op(A) op(B) + beta C
template <class T, detail::InputOf<T> A, detail::InputOf<T> B>
void gemm(const View<A>& a, const View<B>& b, const View<T>& c, const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::gemm, &a.descriptor(), &b.descriptor(), &c.descriptor(), options});
}

/// B = alpha op(A)^-1 B, or on the right, alpha B op(A)^-1, for a triangular A.
template <class T, detail::InputOf<T> A>
void trsm(const View<A>& a, const View<T>& b, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::trsm, &a.descriptor(), &b.descriptor(), nullptr, options});
}

/// C = alpha op(A) op(A)^T + beta C, for a symmetric C.
template <class T, detail::InputOf<T> A>
void syrk(const View<A>& a, const View<T>& c, const BlasOptions& options = {}) {
  detail::blas({detail::BlasRoutine::syrk, &a.descriptor(), nullptr, &c.descriptor(), options});
}

/// As numpy.matmul: an input of one dimension is a vector, and `out` then lacks that dimension. It
/// takes the options of gemm.
template <class T, detail::InputOf<T> A, detail::InputOf<T> B>
void matmul(const View<A>& a, const View<B>& b, const View<T>& out,
            const BlasOptions& options = {}) {
  detail::blas(
      {detail::BlasRoutine::matmul, &a.descriptor(), &b.descriptor(), &out.descriptor(), options});
}

}  // namespace shoal
