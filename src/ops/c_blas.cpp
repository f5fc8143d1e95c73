// The C functions for BLAS.
#include "ops/c_api.hpp"
#include "shoal/blas_call.hpp"

namespace {

using shoal::detail::BlasRoutine;

struct Options {
  shoal_side side = SHOAL_LEFT;
  shoal_triangle triangle = SHOAL_LOWER;
  shoal_transpose transpose = SHOAL_NO_TRANSPOSE;
  shoal_transpose transpose_b = SHOAL_NO_TRANSPOSE;
  int32_t unit_diagonal = 0;
  int64_t kl = 0;
  int64_t ku = 0;
  shoal_scalar alpha{1, 0};
  shoal_scalar beta{0, 0};
};

shoal_result run(BlasRoutine routine, shoal_stream stream, const shoal_array* a,
                 const shoal_array* x, const shoal_array* y, const Options& options) {
  return shoal::ops::guarded([&] {
    if (static_cast<unsigned>(options.side) > SHOAL_RIGHT)
      shoal::reject("side is ", options.side, ", expected SHOAL_LEFT or SHOAL_RIGHT");
    const bool prepare_only = stream == SHOAL_PREPARE_ONLY;
    const shoal::BlasOptions own{.alpha = {options.alpha.real, options.alpha.imag},
                                 .beta = {options.beta.real, options.beta.imag},
                                 .transpose = static_cast<shoal::Transpose>(options.transpose),
                                 .transpose_b = static_cast<shoal::Transpose>(options.transpose_b),
                                 .upper = shoal::ops::is_upper(options.triangle),
                                 .unit_diagonal = options.unit_diagonal != 0,
                                 .right = options.side == SHOAL_RIGHT,
                                 .kl = options.kl,
                                 .ku = options.ku,
                                 .stream = prepare_only ? nullptr : stream,
                                 .prepare_only = prepare_only};
    shoal::detail::blas({routine, a, x, y, own});
  });
}

}  // namespace

shoal_result shoal_gemv(shoal_stream stream, shoal_transpose transpose, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::gemv, stream, a, x, y,
             {.transpose = transpose, .alpha = alpha, .beta = beta});
}

shoal_result shoal_gbmv(shoal_stream stream, shoal_transpose transpose, int64_t kl, int64_t ku,
                        shoal_scalar alpha, const shoal_array* a, const shoal_array* x,
                        shoal_scalar beta, const shoal_array* y) {
  return run(BlasRoutine::gbmv, stream, a, x, y,
             {.transpose = transpose, .kl = kl, .ku = ku, .alpha = alpha, .beta = beta});
}

shoal_result shoal_symv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::symv, stream, a, x, y,
             {.triangle = triangle, .alpha = alpha, .beta = beta});
}

shoal_result shoal_hemv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::hemv, stream, a, x, y,
             {.triangle = triangle, .alpha = alpha, .beta = beta});
}

shoal_result shoal_sbmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::sbmv, stream, a, x, y,
             {.triangle = triangle, .alpha = alpha, .beta = beta});
}

shoal_result shoal_hbmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::hbmv, stream, a, x, y,
             {.triangle = triangle, .alpha = alpha, .beta = beta});
}

shoal_result shoal_spmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::spmv, stream, a, x, y,
             {.triangle = triangle, .alpha = alpha, .beta = beta});
}

shoal_result shoal_hpmv(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* x, shoal_scalar beta,
                        const shoal_array* y) {
  return run(BlasRoutine::hpmv, stream, a, x, y,
             {.triangle = triangle, .alpha = alpha, .beta = beta});
}

shoal_result shoal_trmv(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        int32_t unit_diagonal, const shoal_array* a, const shoal_array* x) {
  return run(BlasRoutine::trmv, stream, a, x, nullptr,
             {.triangle = triangle, .transpose = transpose, .unit_diagonal = unit_diagonal});
}

shoal_result shoal_trsv(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        int32_t unit_diagonal, const shoal_array* a, const shoal_array* x) {
  return run(BlasRoutine::trsv, stream, a, x, nullptr,
             {.triangle = triangle, .transpose = transpose, .unit_diagonal = unit_diagonal});
}

shoal_result shoal_tbmv(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        int32_t unit_diagonal, const shoal_array* a, const shoal_array* x) {
  return run(BlasRoutine::tbmv, stream, a, x, nullptr,
             {.triangle = triangle, .transpose = transpose, .unit_diagonal = unit_diagonal});
}

shoal_result shoal_tbsv(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        int32_t unit_diagonal, const shoal_array* a, const shoal_array* x) {
  return run(BlasRoutine::tbsv, stream, a, x, nullptr,
             {.triangle = triangle, .transpose = transpose, .unit_diagonal = unit_diagonal});
}

shoal_result shoal_tpmv(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        int32_t unit_diagonal, const shoal_array* a, const shoal_array* x) {
  return run(BlasRoutine::tpmv, stream, a, x, nullptr,
             {.triangle = triangle, .transpose = transpose, .unit_diagonal = unit_diagonal});
}

shoal_result shoal_tpsv(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        int32_t unit_diagonal, const shoal_array* a, const shoal_array* x) {
  return run(BlasRoutine::tpsv, stream, a, x, nullptr,
             {.triangle = triangle, .transpose = transpose, .unit_diagonal = unit_diagonal});
}

shoal_result shoal_ger(shoal_stream stream, shoal_scalar alpha, const shoal_array* x,
                       const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::ger, stream, a, x, y, {.alpha = alpha});
}

shoal_result shoal_geru(shoal_stream stream, shoal_scalar alpha, const shoal_array* x,
                        const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::geru, stream, a, x, y, {.alpha = alpha});
}

shoal_result shoal_gerc(shoal_stream stream, shoal_scalar alpha, const shoal_array* x,
                        const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::gerc, stream, a, x, y, {.alpha = alpha});
}

shoal_result shoal_syr(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                       const shoal_array* x, const shoal_array* a) {
  return run(BlasRoutine::syr, stream, a, x, nullptr, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_her(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                       const shoal_array* x, const shoal_array* a) {
  return run(BlasRoutine::her, stream, a, x, nullptr, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_spr(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                       const shoal_array* x, const shoal_array* a) {
  return run(BlasRoutine::spr, stream, a, x, nullptr, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_hpr(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                       const shoal_array* x, const shoal_array* a) {
  return run(BlasRoutine::hpr, stream, a, x, nullptr, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_syr2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* x, const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::syr2, stream, a, x, y, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_her2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* x, const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::her2, stream, a, x, y, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_spr2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* x, const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::spr2, stream, a, x, y, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_hpr2(shoal_stream stream, shoal_triangle triangle, shoal_scalar alpha,
                        const shoal_array* x, const shoal_array* y, const shoal_array* a) {
  return run(BlasRoutine::hpr2, stream, a, x, y, {.triangle = triangle, .alpha = alpha});
}

shoal_result shoal_gemm(shoal_stream stream, shoal_transpose transpose, shoal_transpose transpose_b,
                        shoal_scalar alpha, const shoal_array* a, const shoal_array* b,
                        shoal_scalar beta, const shoal_array* c) {
  return run(BlasRoutine::gemm, stream, a, b, c,
             {.transpose = transpose, .transpose_b = transpose_b, .alpha = alpha, .beta = beta});
}

shoal_result shoal_trsm(shoal_stream stream, shoal_side side, shoal_triangle triangle,
                        shoal_transpose transpose, int32_t unit_diagonal, shoal_scalar alpha,
                        const shoal_array* a, const shoal_array* b) {
  return run(BlasRoutine::trsm, stream, a, b, nullptr,
             {.side = side,
              .triangle = triangle,
              .transpose = transpose,
              .unit_diagonal = unit_diagonal,
              .alpha = alpha});
}

shoal_result shoal_syrk(shoal_stream stream, shoal_triangle triangle, shoal_transpose transpose,
                        shoal_scalar alpha, const shoal_array* a, shoal_scalar beta,
                        const shoal_array* c) {
  return run(BlasRoutine::syrk, stream, a, nullptr, c,
             {.triangle = triangle, .transpose = transpose, .alpha = alpha, .beta = beta});
}

shoal_result shoal_matmul(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                          const shoal_array* out) {
  return run(BlasRoutine::matmul, stream, a, b, out, {});
}
