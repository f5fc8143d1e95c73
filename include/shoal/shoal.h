/* shoal's C interface (C99). Functions return a code and never throw; all are thread-safe. */
#ifndef SHOAL_SHOAL_H
#define SHOAL_SHOAL_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#define SHOAL_API __attribute__((visibility("default")))
#define SHOAL_MAX_DIMS 64

#ifdef __cplusplus
extern "C" {
#endif

typedef enum shoal_result {
  SHOAL_SUCCESS = 0,
  SHOAL_ERROR_INVALID_ARGUMENT = 1, /* nothing was written */
  SHOAL_ERROR_OUT_OF_MEMORY = 2,
  SHOAL_ERROR_NO_DEVICE = 3, /* no such GPU, no driver, or a missing CUDA library */
  SHOAL_ERROR_INTERNAL = 4
} shoal_result;

/* What happened to one matrix. Status arrays hold these as int32_t. */
enum {
  SHOAL_STATUS_OK = 0,
  SHOAL_STATUS_SINGULAR = 1,
  SHOAL_STATUS_NOT_POSITIVE_DEFINITE = 2,
  SHOAL_STATUS_NOT_CONVERGED = 3,
  SHOAL_STATUS_INVALID_ENTRIES = 4
};

typedef enum shoal_dtype {
  SHOAL_FLOAT32 = 0,
  SHOAL_FLOAT64 = 1,
  SHOAL_COMPLEX64 = 2,
  SHOAL_COMPLEX128 = 3,
  SHOAL_INT32 = 4
} shoal_dtype;

typedef enum shoal_device_kind { SHOAL_CPU = 0, SHOAL_CUDA = 1 } shoal_device_kind;

typedef struct shoal_device {
  shoal_device_kind kind;
  int32_t index; /* the CUDA device ordinal; 0 for the CPU */
} shoal_device;

/* A cudaStream_t or CUstream. Null is CUDA's default stream. The CPU ignores it. */
typedef void* shoal_stream;

/* In place of a stream: the call checks its arguments and compiles and loads its kernels, but runs
 * nothing. Data may be null, which stands for an address that is a multiple of 16. */
#define SHOAL_PREPARE_ONLY ((shoal_stream)0xFF)

/* A strided array that the caller owns. Matrices are the last two dimensions; those before them are
 * the batch. Strides count elements, and may be negative or, in an input, zero. */
typedef struct shoal_array {
  void* data;
  shoal_dtype dtype;
  shoal_device device;
  int32_t ndim;
  int64_t shape[SHOAL_MAX_DIMS];
  int64_t strides[SHOAL_MAX_DIMS];
} shoal_array;

typedef enum shoal_layout {
  SHOAL_ROW_MAJOR = 0,    /* matrix after matrix, each row by row */
  SHOAL_COLUMN_MAJOR = 1, /* matrix after matrix, each column by column */
  SHOAL_HWC = 2           /* row, column, matrix: the matrix index varies fastest */
} shoal_layout;

/* Describes a densely packed batch, with shape (count, rows, columns) in every layout. */
SHOAL_API shoal_array shoal_matrices(const void* data, shoal_dtype dtype, shoal_device device,
                                     shoal_layout layout, int64_t count, int64_t rows,
                                     int64_t columns);

/* The same for any shape: that of vectors, determinants or pivots, or a batch of more dimensions.
 * With SHOAL_HWC the first index varies fastest. */
SHOAL_API shoal_array shoal_packed(const void* data, shoal_dtype dtype, shoal_device device,
                                   shoal_layout layout, int32_t ndim, const int64_t* shape);

/* The message of the last call that failed on this thread. Valid until the next failure. */
SHOAL_API const char* shoal_last_error(void);
SHOAL_API const char* shoal_version(void);

/* ---- Singular value decomposition ----
 *
 * For each m x n matrix, with k = min(m, n): A = U diag(S) V^H, with S real and descending.
 * S has shape (..., k) or (..., 1, k). `status` may be null; if not, it has one int32_t for each
 * matrix. A positive max_sweeps or tol selects one-sided Jacobi; 0 means the default. */

/* U is m x k or m x m, and Vh, which is V^H, is k x n or n x n. */
SHOAL_API shoal_result shoal_svd(shoal_stream stream, const shoal_array* a, const shoal_array* u,
                                 const shoal_array* s, const shoal_array* vh, int32_t max_sweeps,
                                 double tol, int32_t* status);

SHOAL_API shoal_result shoal_svdvals(shoal_stream stream, const shoal_array* a,
                                     const shoal_array* s, int32_t* status);

/* For Hermitian matrices, of which it reads the lower triangle. `u` and `vh` may both be null. */
SHOAL_API shoal_result shoal_svd_hermitian(shoal_stream stream, const shoal_array* a,
                                           const shoal_array* u, const shoal_array* s,
                                           const shoal_array* vh, int32_t* status);

/* The SVD as an operator that is prepared once and submitted often. */
typedef struct shoal_svd_operator_t* shoal_svd_operator;

typedef struct shoal_svd_requirements {
  int64_t rows;    /* H */
  int64_t columns; /* W */
  int64_t count;   /* C */
  shoal_dtype dtype;
  shoal_layout layout;
  shoal_device device;
} shoal_svd_requirements;

/* Compiles and loads every kernel that tensors of this layout need. */
SHOAL_API shoal_result shoal_svd_create(shoal_svd_operator* op,
                                        const shoal_svd_requirements* requirements);

/* Queues the economy SVD on `stream`; on the CPU, runs it. U is m x k, and V, not its transpose, is
 * n x k. */
SHOAL_API shoal_result shoal_svd_submit(shoal_svd_operator op, shoal_stream stream,
                                        const shoal_array* src, const shoal_array* u,
                                        const shoal_array* s, const shoal_array* v,
                                        int32_t max_sweeps, double tol, int32_t* status);

/* Work that is still queued is not affected. A null operator is ignored. */
SHOAL_API void shoal_svd_destroy(shoal_svd_operator op);

/* ---- Determinants, factorisations and solves ----
 *
 * For n x n matrices. The batches of the inputs broadcast against each other, and outputs have the
 * batch that results. `status` may be null; if not, it has one int32_t for each item of that batch.
 * An item that fails gets NaN in its outputs.
 *
 * `b` and `x` are (..., n, k); if `b` has just one dimension, they are (n) and (..., n). */

/* Which triangle is read. Nothing in the other one has any effect. */
typedef enum shoal_triangle { SHOAL_LOWER = 0, SHOAL_UPPER = 1 } shoal_triangle;

/* Whether an operation is with the matrix, its transpose or its conjugate transpose. */
typedef enum shoal_transpose {
  SHOAL_NO_TRANSPOSE = 0,
  SHOAL_TRANSPOSE = 1,
  SHOAL_ADJOINT = 2
} shoal_transpose;

/* By pivoted LU or, if positive_definite is not 0, by Cholesky from the lower triangle. `result`
 * has the batch's shape. */
SHOAL_API shoal_result shoal_det(shoal_stream stream, const shoal_array* a,
                                 const shoal_array* result, int32_t positive_definite,
                                 int32_t* status);

/* The same as sign * exp(log), with `log` real. */
SHOAL_API shoal_result shoal_slogdet(shoal_stream stream, const shoal_array* a,
                                     const shoal_array* sign, const shoal_array* log,
                                     int32_t positive_definite, int32_t* status);

/* Solves A X = B. Singular means a pivot below n eps once rows and columns are scaled alike. */
SHOAL_API shoal_result shoal_solve(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                                   const shoal_array* x, int32_t* status);

SHOAL_API shoal_result shoal_inv(shoal_stream stream, const shoal_array* a,
                                 const shoal_array* inverse, int32_t* status);

/* A = L L^H or A = U^H U. The factor's other triangle is zero. */
SHOAL_API shoal_result shoal_cholesky(shoal_stream stream, const shoal_array* a,
                                      const shoal_array* factor, shoal_triangle triangle,
                                      int32_t* status);

/* P A = L U as LAPACK stores it, but `pivots`, which is (..., n) of SHOAL_INT32, counts from 0.
 * For this and the three below, singular means a zero pivot. */
SHOAL_API shoal_result shoal_lu_factor(shoal_stream stream, const shoal_array* a,
                                       const shoal_array* lu, const shoal_array* pivots,
                                       int32_t* status);

SHOAL_API shoal_result shoal_lu_solve(shoal_stream stream, const shoal_array* lu,
                                      const shoal_array* pivots, const shoal_array* b,
                                      const shoal_array* x, shoal_transpose transpose,
                                      int32_t* status);

/* `factor` is from shoal_cholesky with the same triangle. */
SHOAL_API shoal_result shoal_cho_solve(shoal_stream stream, const shoal_array* factor,
                                       const shoal_array* b, const shoal_array* x,
                                       shoal_triangle triangle, int32_t* status);

/* If unit_diagonal is not 0, the diagonal is taken to be ones, and is not read. */
SHOAL_API shoal_result shoal_solve_triangular(shoal_stream stream, const shoal_array* a,
                                              const shoal_array* b, const shoal_array* x,
                                              shoal_triangle triangle, shoal_transpose transpose,
                                              int32_t unit_diagonal, int32_t* status);

/* ---- Eigenvalues and the polar decomposition ----
 *
 * `status` is as for the SVD. */

/* A = V diag(W) V^H for symmetric or Hermitian n x n matrices. W is real and ascending, with shape
 * (..., n) or (..., 1, n), and the columns of V are the eigenvectors. */
SHOAL_API shoal_result shoal_eigh(shoal_stream stream, const shoal_array* a, const shoal_array* w,
                                  const shoal_array* v, shoal_triangle triangle, int32_t* status);

SHOAL_API shoal_result shoal_eigvalsh(shoal_stream stream, const shoal_array* a,
                                      const shoal_array* w, shoal_triangle triangle,
                                      int32_t* status);

/* A = U P for m x n matrices. U is m x n: the nearest matrix with orthonormal columns, or rows if
 * m < n. P is n x n and Hermitian, and may be null. If `proper` is not 0, the matrices must be real
 * and square, and U is the nearest rotation. */
SHOAL_API shoal_result shoal_polar(shoal_stream stream, const shoal_array* a, const shoal_array* u,
                                   const shoal_array* p, int32_t proper, int32_t* status);

/* ---- QR, least squares and rank ----
 *
 * For m x n matrices of any shape and rank, with k = min(m, n). Batches and `status` are as above.
 * `rank` is of SHOAL_INT32 and has the batch's shape. An item that fails gets rank -1. */

/* In place of rcond, rtol or tol. Every other negative number is an error. */
#define SHOAL_DEFAULT_CUTOFF (-1.0)

/* A = Q R. Q is m x k and R is k x n, or Q is m x m and R is m x n. If `q` is null, R is k x n. */
SHOAL_API shoal_result shoal_qr(shoal_stream stream, const shoal_array* a, const shoal_array* q,
                                const shoal_array* r, int32_t* status);

/* As LAPACK's geqrf: `h` is m x n, with R above the reflectors, and `tau` is (..., k). */
SHOAL_API shoal_result shoal_qr_raw(shoal_stream stream, const shoal_array* a, const shoal_array* h,
                                    const shoal_array* tau, int32_t* status);

/* The X of least norm among those that minimise the sum of w |B - A X|^2 over the rows. `b` is
 * (..., m, sides) and `x` (..., n, sides), or for a `b` of just one dimension, (m) and (..., n).
 * These three are real, and each may be null:
 *
 *   weights          (..., m). A zero drops its row. A negative one fails its item, but on the CPU
 *                    with a null `status` it is an invalid argument.
 *   residuals        (..., sides), or (...) for a vector. Receives the sums that were minimised.
 *   singular_values  (..., k). Receives those of the weighted matrix, at the price of an SVD.
 *
 * Singular values up to rcond times the largest count as zero. By default the rank is judged after
 * scaling the columns to a like size, or the rows if the matrix is wide. */
SHOAL_API shoal_result shoal_lstsq(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                                   const shoal_array* weights, const shoal_array* x,
                                   const shoal_array* residuals, const shoal_array* rank,
                                   const shoal_array* singular_values, double rcond,
                                   int32_t* status);

/* `inverse` is n x m. Singular values up to tol, or up to rtol times the largest, count as zero. At
 * most one may be given. By default rtol is max(m, n, 8 + 2 k) eps. */
SHOAL_API shoal_result shoal_pinv(shoal_stream stream, const shoal_array* a,
                                  const shoal_array* inverse, double rtol, double tol,
                                  int32_t* status);

SHOAL_API shoal_result shoal_matrix_rank(shoal_stream stream, const shoal_array* a,
                                         const shoal_array* rank, double rtol, double tol,
                                         int32_t* status);

/* The largest singular value over the smallest. `result` is real, and has the batch's shape. */
SHOAL_API shoal_result shoal_cond(shoal_stream stream, const shoal_array* a,
                                  const shoal_array* result, int32_t* status);

/* ---- BLAS ----
 *
 * Sizes come from shapes. Vectors are (..., n). A band is (..., k + 1, n), with the diagonal in its
 * first row if lower and its last if upper; gbmv's is (..., kl + ku + 1, n). A packed triangle is
 * (..., n (n + 1) / 2), column by column. Entries outside a band or triangle have no effect and are
 * not written, and the target is not read if beta is 0. The batches of the inputs broadcast to that
 * of the target. There is no status: NaN spreads as in any BLAS. */

/* alpha or beta. For real arrays, imag is 0. */
typedef struct shoal_scalar {
  double real;
  double imag;
} shoal_scalar;

typedef enum shoal_side { SHOAL_LEFT = 0, SHOAL_RIGHT = 1 } shoal_side;

/* y = alpha op(A) x + beta y */
SHOAL_API shoal_result shoal_gemv(shoal_stream stream, shoal_transpose transpose,
                                  shoal_scalar alpha, const shoal_array* a, const shoal_array* x,
                                  shoal_scalar beta, const shoal_array* y);

/* The same for a band of kl diagonals below the main one, and ku above. */
SHOAL_API shoal_result shoal_gbmv(shoal_stream stream, shoal_transpose transpose, int64_t kl,
                                  int64_t ku, shoal_scalar alpha, const shoal_array* a,
                                  const shoal_array* x, shoal_scalar beta, const shoal_array* y);

/* y = alpha A x + beta y, for a symmetric or Hermitian A. */
SHOAL_API shoal_result shoal_symv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                                  const shoal_array* y);
SHOAL_API shoal_result shoal_hemv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                                  const shoal_array* y);

/* The same for a band. */
SHOAL_API shoal_result shoal_sbmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                                  const shoal_array* y);
SHOAL_API shoal_result shoal_hbmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                                  const shoal_array* y);

/* The same for a packed triangle. */
SHOAL_API shoal_result shoal_spmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                                  const shoal_array* y);
SHOAL_API shoal_result shoal_hpmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                                  const shoal_array* y);

/* x = op(A) x, or x = op(A)^-1 x, for a triangular A. */
SHOAL_API shoal_result shoal_trmv(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  const shoal_array* a, const shoal_array* x);
SHOAL_API shoal_result shoal_trsv(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  const shoal_array* a, const shoal_array* x);

/* The same for a band. */
SHOAL_API shoal_result shoal_tbmv(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  const shoal_array* a, const shoal_array* x);
SHOAL_API shoal_result shoal_tbsv(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  const shoal_array* a, const shoal_array* x);

/* The same for a packed triangle. */
SHOAL_API shoal_result shoal_tpmv(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  const shoal_array* a, const shoal_array* x);
SHOAL_API shoal_result shoal_tpsv(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  const shoal_array* a, const shoal_array* x);

/* A += alpha x y^T, or for gerc, alpha x y^H. */
SHOAL_API shoal_result shoal_ger(shoal_stream stream, shoal_scalar alpha, const shoal_array* x,
                                 const shoal_array* y, const shoal_array* a);
SHOAL_API shoal_result shoal_geru(shoal_stream stream, shoal_scalar alpha, const shoal_array* x,
                                  const shoal_array* y, const shoal_array* a);
SHOAL_API shoal_result shoal_gerc(shoal_stream stream, shoal_scalar alpha, const shoal_array* x,
                                  const shoal_array* y, const shoal_array* a);

/* A += alpha x x^T, or for her, alpha x x^H with a real alpha. */
SHOAL_API shoal_result shoal_syr(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                 const shoal_array* x, const shoal_array* a);
SHOAL_API shoal_result shoal_her(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                 const shoal_array* x, const shoal_array* a);

/* The same for a packed triangle. */
SHOAL_API shoal_result shoal_spr(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                 const shoal_array* x, const shoal_array* a);
SHOAL_API shoal_result shoal_hpr(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                 const shoal_array* x, const shoal_array* a);

/* A += alpha x y^T and its transpose, or for her2, alpha x y^H and its adjoint. */
SHOAL_API shoal_result shoal_syr2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* x, const shoal_array* y, const shoal_array* a);
SHOAL_API shoal_result shoal_her2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* x, const shoal_array* y, const shoal_array* a);

/* The same for a packed triangle. */
SHOAL_API shoal_result shoal_spr2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* x, const shoal_array* y, const shoal_array* a);
SHOAL_API shoal_result shoal_hpr2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                                  const shoal_array* x, const shoal_array* y, const shoal_array* a);

/* C = alpha op(A) op(B) + beta C */
SHOAL_API shoal_result shoal_gemm(shoal_stream stream, shoal_transpose transpose,
                                  shoal_transpose transpose_b, shoal_scalar alpha,
                                  const shoal_array* a, const shoal_array* b, shoal_scalar beta,
                                  const shoal_array* c);

/* B = alpha op(A)^-1 B, or on the right, alpha B op(A)^-1, for a triangular A. */
SHOAL_API shoal_result shoal_trsm(shoal_stream stream, shoal_side side, shoal_triangle triangle,
                                  shoal_transpose transpose, int32_t unit_diagonal,
                                  shoal_scalar alpha, const shoal_array* a, const shoal_array* b);

/* C = alpha op(A) op(A)^T + beta C, for a symmetric C. */
SHOAL_API shoal_result shoal_syrk(shoal_stream stream, shoal_triangle triangle,
                                  shoal_transpose transpose, shoal_scalar alpha,
                                  const shoal_array* a, shoal_scalar beta, const shoal_array* c);

/* As numpy.matmul: an input of one dimension is a vector, and `out` then lacks that dimension. */
SHOAL_API shoal_result shoal_matmul(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                                    const shoal_array* out);

/* ---- Devices ---- */

/* Succeeds if shoal can run on the device. Otherwise the message says what is missing. */
SHOAL_API shoal_result shoal_check_device(shoal_device device);

/* Limits the CPU threads of later calls. 0 restores the default. */
SHOAL_API shoal_result shoal_set_num_threads(int32_t count);
SHOAL_API int32_t shoal_get_num_threads(void);

/* Memory, for programs that do not otherwise use CUDA. Memory from any other source works too. */
SHOAL_API shoal_result shoal_malloc(shoal_device device, size_t bytes, void** data);
SHOAL_API shoal_result shoal_free(shoal_device device, void* data);

/* Copies between the host and `device`, in either direction, after the work on the default stream.
 */
SHOAL_API shoal_result shoal_memcpy(shoal_device device, void* to, const void* from, size_t bytes);

/* Waits for the work queued on `stream`. */
SHOAL_API shoal_result shoal_synchronize(shoal_device device, shoal_stream stream);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
