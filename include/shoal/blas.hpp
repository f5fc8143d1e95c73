// BLAS in its own argument order, as cuBLAS has it: a handle comes first, and matrices are
// column-major. Leading dimensions, increments and strides count elements. With a negative
// increment the pointer is to the lowest address, where the last entry is.
//
// Each routine takes float, double, std::complex, and CUDA's complex types. Its strided-batched
// form adds a stride after each array, which may be 0 for an input, and a count.
#pragma once

#include "shoal/blas_arguments.hpp"

namespace shoal::blas {

/// y = alpha op(A) x + beta y
template <class T>
void gemv_strided_batched(Handle handle, Trans trans, Int m, Int n, Scalar<T> alpha, const T* a,
                          Int lda, Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta,
                          T* y, Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::gemv, count,
                 {.trans = trans,
                  .m = m,
                  .n = n,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void gemv(Handle handle, Trans trans, Int m, Int n, Scalar<T> alpha, const T* a, Int lda,
          const T* x, Int incx, Scalar<T> beta, T* y, Int incy) {
  gemv_strided_batched<T>(handle, trans, m, n, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}

/// The same for a band of kl diagonals below the main one, and ku above.
template <class T>
void gbmv_strided_batched(Handle handle, Trans trans, Int m, Int n, Int kl, Int ku, Scalar<T> alpha,
                          const T* a, Int lda, Int stride_a, const T* x, Int incx, Int stride_x,
                          Scalar<T> beta, T* y, Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::gbmv, count,
                 {.trans = trans,
                  .m = m,
                  .n = n,
                  .kl = kl,
                  .ku = ku,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void gbmv(Handle handle, Trans trans, Int m, Int n, Int kl, Int ku, Scalar<T> alpha, const T* a,
          Int lda, const T* x, Int incx, Scalar<T> beta, T* y, Int incy) {
  gbmv_strided_batched<T>(handle, trans, m, n, kl, ku, alpha, a, lda, 0, x, incx, 0, beta, y, incy,
                          0, 1);
}

/// y = alpha A x + beta y, for a symmetric or Hermitian A.
template <class T>
void symv_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a, Int lda,
                          Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta, T* y,
                          Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::symv, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void symv(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a, Int lda, const T* x,
          Int incx, Scalar<T> beta, T* y, Int incy) {
  symv_strided_batched<T>(handle, uplo, n, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}
template <class T>
void hemv_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a, Int lda,
                          Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta, T* y,
                          Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::hemv, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void hemv(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a, Int lda, const T* x,
          Int incx, Scalar<T> beta, T* y, Int incy) {
  hemv_strided_batched<T>(handle, uplo, n, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}

/// The same for a band.
template <class T>
void sbmv_strided_batched(Handle handle, Uplo uplo, Int n, Int k, Scalar<T> alpha, const T* a,
                          Int lda, Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta,
                          T* y, Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::sbmv, count,
                 {.uplo = uplo,
                  .n = n,
                  .k = k,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void sbmv(Handle handle, Uplo uplo, Int n, Int k, Scalar<T> alpha, const T* a, Int lda, const T* x,
          Int incx, Scalar<T> beta, T* y, Int incy) {
  sbmv_strided_batched<T>(handle, uplo, n, k, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}
template <class T>
void hbmv_strided_batched(Handle handle, Uplo uplo, Int n, Int k, Scalar<T> alpha, const T* a,
                          Int lda, Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta,
                          T* y, Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::hbmv, count,
                 {.uplo = uplo,
                  .n = n,
                  .k = k,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void hbmv(Handle handle, Uplo uplo, Int n, Int k, Scalar<T> alpha, const T* a, Int lda, const T* x,
          Int incx, Scalar<T> beta, T* y, Int incy) {
  hbmv_strided_batched<T>(handle, uplo, n, k, alpha, a, lda, 0, x, incx, 0, beta, y, incy, 0, 1);
}

/// The same for a packed triangle.
template <class T>
void spmv_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a,
                          Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta, T* y,
                          Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::spmv, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void spmv(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a, const T* x, Int incx,
          Scalar<T> beta, T* y, Int incy) {
  spmv_strided_batched<T>(handle, uplo, n, alpha, a, 0, x, incx, 0, beta, y, incy, 0, 1);
}
template <class T>
void hpmv_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a,
                          Int stride_a, const T* x, Int incx, Int stride_x, Scalar<T> beta, T* y,
                          Int incy, Int stride_y, Int count) {
  detail::run<T>(handle, detail::Routine::hpmv, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void hpmv(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* a, const T* x, Int incx,
          Scalar<T> beta, T* y, Int incy) {
  hpmv_strided_batched<T>(handle, uplo, n, alpha, a, 0, x, incx, 0, beta, y, incy, 0, 1);
}

/// x = op(A) x, or x = op(A)^-1 x, for a triangular A.
template <class T>
void trmv_strided_batched(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a,
                          Int lda, Int stride_a, T* x, Int incx, Int stride_x, Int count) {
  detail::run<T>(handle, detail::Routine::trmv, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .n = n,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void trmv(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a, Int lda, T* x,
          Int incx) {
  trmv_strided_batched<T>(handle, uplo, trans, diag, n, a, lda, 0, x, incx, 0, 1);
}
template <class T>
void trsv_strided_batched(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a,
                          Int lda, Int stride_a, T* x, Int incx, Int stride_x, Int count) {
  detail::run<T>(handle, detail::Routine::trsv, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .n = n,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void trsv(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a, Int lda, T* x,
          Int incx) {
  trsv_strided_batched<T>(handle, uplo, trans, diag, n, a, lda, 0, x, incx, 0, 1);
}

/// The same for a band.
template <class T>
void tbmv_strided_batched(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, Int k,
                          const T* a, Int lda, Int stride_a, T* x, Int incx, Int stride_x,
                          Int count) {
  detail::run<T>(handle, detail::Routine::tbmv, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .n = n,
                  .k = k,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void tbmv(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, Int k, const T* a, Int lda, T* x,
          Int incx) {
  tbmv_strided_batched<T>(handle, uplo, trans, diag, n, k, a, lda, 0, x, incx, 0, 1);
}
template <class T>
void tbsv_strided_batched(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, Int k,
                          const T* a, Int lda, Int stride_a, T* x, Int incx, Int stride_x,
                          Int count) {
  detail::run<T>(handle, detail::Routine::tbsv, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .n = n,
                  .k = k,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void tbsv(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, Int k, const T* a, Int lda, T* x,
          Int incx) {
  tbsv_strided_batched<T>(handle, uplo, trans, diag, n, k, a, lda, 0, x, incx, 0, 1);
}

/// The same for a packed triangle.
template <class T>
void tpmv_strided_batched(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a,
                          Int stride_a, T* x, Int incx, Int stride_x, Int count) {
  detail::run<T>(handle, detail::Routine::tpmv, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .n = n,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void tpmv(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a, T* x, Int incx) {
  tpmv_strided_batched<T>(handle, uplo, trans, diag, n, a, 0, x, incx, 0, 1);
}
template <class T>
void tpsv_strided_batched(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a,
                          Int stride_a, T* x, Int incx, Int stride_x, Int count) {
  detail::run<T>(handle, detail::Routine::tpsv, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .n = n,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void tpsv(Handle handle, Uplo uplo, Trans trans, Diag diag, Int n, const T* a, T* x, Int incx) {
  tpsv_strided_batched<T>(handle, uplo, trans, diag, n, a, 0, x, incx, 0, 1);
}

/// A += alpha x y^T, or for gerc, alpha x y^H.
template <class T>
void ger_strided_batched(Handle handle, Int m, Int n, Scalar<T> alpha, const T* x, Int incx,
                         Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int lda,
                         Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::ger, count,
                 {.m = m,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void ger(Handle handle, Int m, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y, Int incy,
         T* a, Int lda) {
  ger_strided_batched<T>(handle, m, n, alpha, x, incx, 0, y, incy, 0, a, lda, 0, 1);
}
template <class T>
void geru_strided_batched(Handle handle, Int m, Int n, Scalar<T> alpha, const T* x, Int incx,
                          Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int lda,
                          Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::geru, count,
                 {.m = m,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void geru(Handle handle, Int m, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y, Int incy,
          T* a, Int lda) {
  geru_strided_batched<T>(handle, m, n, alpha, x, incx, 0, y, incy, 0, a, lda, 0, 1);
}
template <class T>
void gerc_strided_batched(Handle handle, Int m, Int n, Scalar<T> alpha, const T* x, Int incx,
                          Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int lda,
                          Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::gerc, count,
                 {.m = m,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void gerc(Handle handle, Int m, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y, Int incy,
          T* a, Int lda) {
  gerc_strided_batched<T>(handle, m, n, alpha, x, incx, 0, y, incy, 0, a, lda, 0, 1);
}

/// A += alpha x x^T, or for her, alpha x x^H with a real alpha.
template <class T>
void syr_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx,
                         Int stride_x, T* a, Int lda, Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::syr, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void syr(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx, T* a, Int lda) {
  syr_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, a, lda, 0, 1);
}
template <class T>
void her_strided_batched(Handle handle, Uplo uplo, Int n, RealScalar<T> alpha, const T* x, Int incx,
                         Int stride_x, T* a, Int lda, Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::her, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void her(Handle handle, Uplo uplo, Int n, RealScalar<T> alpha, const T* x, Int incx, T* a,
         Int lda) {
  her_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, a, lda, 0, 1);
}

/// The same for a packed triangle.
template <class T>
void spr_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx,
                         Int stride_x, T* a, Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::spr, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void spr(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx, T* a) {
  spr_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, a, 0, 1);
}
template <class T>
void hpr_strided_batched(Handle handle, Uplo uplo, Int n, RealScalar<T> alpha, const T* x, Int incx,
                         Int stride_x, T* a, Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::hpr, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x}});
}
template <class T>
void hpr(Handle handle, Uplo uplo, Int n, RealScalar<T> alpha, const T* x, Int incx, T* a) {
  hpr_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, a, 0, 1);
}

/// A += alpha x y^T and its transpose, or for her2, alpha x y^H and its adjoint.
template <class T>
void syr2_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx,
                          Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int lda,
                          Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::syr2, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void syr2(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y,
          Int incy, T* a, Int lda) {
  syr2_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, y, incy, 0, a, lda, 0, 1);
}
template <class T>
void her2_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx,
                          Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int lda,
                          Int stride_a, Int count) {
  detail::run<T>(handle, detail::Routine::her2, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void her2(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y,
          Int incy, T* a, Int lda) {
  her2_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, y, incy, 0, a, lda, 0, 1);
}

/// The same for a packed triangle.
template <class T>
void spr2_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx,
                          Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int stride_a,
                          Int count) {
  detail::run<T>(handle, detail::Routine::spr2, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void spr2(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y,
          Int incy, T* a) {
  spr2_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, y, incy, 0, a, 0, 1);
}
template <class T>
void hpr2_strided_batched(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx,
                          Int stride_x, const T* y, Int incy, Int stride_y, T* a, Int stride_a,
                          Int count) {
  detail::run<T>(handle, detail::Routine::hpr2, count,
                 {.uplo = uplo,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, 1, stride_a},
                  .x = {x, incx, stride_x},
                  .y = {y, incy, stride_y}});
}
template <class T>
void hpr2(Handle handle, Uplo uplo, Int n, Scalar<T> alpha, const T* x, Int incx, const T* y,
          Int incy, T* a) {
  hpr2_strided_batched<T>(handle, uplo, n, alpha, x, incx, 0, y, incy, 0, a, 0, 1);
}

/// C = alpha op(A) op(B) + beta C
template <class T>
void gemm_strided_batched(Handle handle, Trans trans, Trans trans_b, Int m, Int n, Int k,
                          Scalar<T> alpha, const T* a, Int lda, Int stride_a, const T* b, Int ldb,
                          Int stride_b, Scalar<T> beta, T* c, Int ldc, Int stride_c, Int count) {
  detail::run<T>(handle, detail::Routine::gemm, count,
                 {.trans = trans,
                  .trans_b = trans_b,
                  .m = m,
                  .n = n,
                  .k = k,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .x = {b, ldb, stride_b},
                  .y = {c, ldc, stride_c}});
}
template <class T>
void gemm(Handle handle, Trans trans, Trans trans_b, Int m, Int n, Int k, Scalar<T> alpha,
          const T* a, Int lda, const T* b, Int ldb, Scalar<T> beta, T* c, Int ldc) {
  gemm_strided_batched<T>(handle, trans, trans_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c,
                          ldc, 0, 1);
}

/// B = alpha op(A)^-1 B, or on the right, alpha B op(A)^-1, for a triangular A.
template <class T>
void trsm_strided_batched(Handle handle, Side side, Uplo uplo, Trans trans, Diag diag, Int m, Int n,
                          Scalar<T> alpha, const T* a, Int lda, Int stride_a, T* b, Int ldb,
                          Int stride_b, Int count) {
  detail::run<T>(handle, detail::Routine::trsm, count,
                 {.side = side,
                  .uplo = uplo,
                  .trans = trans,
                  .diag = diag,
                  .m = m,
                  .n = n,
                  .alpha = alpha.value,
                  .a = {a, lda, stride_a},
                  .x = {b, ldb, stride_b}});
}
template <class T>
void trsm(Handle handle, Side side, Uplo uplo, Trans trans, Diag diag, Int m, Int n,
          Scalar<T> alpha, const T* a, Int lda, T* b, Int ldb) {
  trsm_strided_batched<T>(handle, side, uplo, trans, diag, m, n, alpha, a, lda, 0, b, ldb, 0, 1);
}

/// C = alpha op(A) op(A)^T + beta C, for a symmetric C.
template <class T>
void syrk_strided_batched(Handle handle, Uplo uplo, Trans trans, Int n, Int k, Scalar<T> alpha,
                          const T* a, Int lda, Int stride_a, Scalar<T> beta, T* c, Int ldc,
                          Int stride_c, Int count) {
  detail::run<T>(handle, detail::Routine::syrk, count,
                 {.uplo = uplo,
                  .trans = trans,
                  .n = n,
                  .k = k,
                  .alpha = alpha.value,
                  .beta = beta.value,
                  .a = {a, lda, stride_a},
                  .y = {c, ldc, stride_c}});
}
template <class T>
void syrk(Handle handle, Uplo uplo, Trans trans, Int n, Int k, Scalar<T> alpha, const T* a, Int lda,
          Scalar<T> beta, T* c, Int ldc) {
  syrk_strided_batched<T>(handle, uplo, trans, n, k, alpha, a, lda, 0, beta, c, ldc, 0, 1);
}

}  // namespace shoal::blas
