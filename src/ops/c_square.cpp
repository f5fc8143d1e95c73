// The C functions for determinants, factorisations and solves.
#include "ops/c_api.hpp"
#include "ops/square.hpp"

namespace {

using shoal::Transpose;
using shoal::detail::SquareCall;
using shoal::detail::SquareFunction;

static_assert(static_cast<Transpose>(SHOAL_TRANSPOSE) == Transpose::transpose &&
              static_cast<Transpose>(SHOAL_ADJOINT) == Transpose::adjoint);

shoal_result run(SquareCall call, shoal_stream stream, int32_t* status,
                 shoal_triangle triangle = SHOAL_LOWER) {
  return shoal::ops::guarded([&] {
    call.upper = shoal::ops::is_upper(triangle);
    shoal::ops::submit(shoal::detail::square, call, stream, status, shoal::ops::square_batch);
  });
}

}  // namespace

shoal_result shoal_det(shoal_stream stream, const shoal_array* a, const shoal_array* result,
                       int32_t positive_definite, int32_t* status) {
  return run({.function = SquareFunction::det,
              .a = a,
              .x = result,
              .positive_definite = positive_definite != 0},
             stream, status);
}

shoal_result shoal_slogdet(shoal_stream stream, const shoal_array* a, const shoal_array* sign,
                           const shoal_array* log, int32_t positive_definite, int32_t* status) {
  return run({.function = SquareFunction::slogdet,
              .a = a,
              .x = sign,
              .log = log,
              .positive_definite = positive_definite != 0},
             stream, status);
}

shoal_result shoal_solve(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                         const shoal_array* x, int32_t* status) {
  return run({.function = SquareFunction::solve, .a = a, .b = b, .x = x}, stream, status);
}

shoal_result shoal_inv(shoal_stream stream, const shoal_array* a, const shoal_array* inverse,
                       int32_t* status) {
  return run({.function = SquareFunction::inv, .a = a, .x = inverse}, stream, status);
}

shoal_result shoal_cholesky(shoal_stream stream, const shoal_array* a, const shoal_array* factor,
                            shoal_triangle triangle, int32_t* status) {
  return run({.function = SquareFunction::cholesky, .a = a, .x = factor}, stream, status, triangle);
}

shoal_result shoal_lu_factor(shoal_stream stream, const shoal_array* a, const shoal_array* lu,
                             const shoal_array* pivots, int32_t* status) {
  return run({.function = SquareFunction::lu_factor, .a = a, .x = lu, .pivots = pivots}, stream,
             status);
}

shoal_result shoal_lu_solve(shoal_stream stream, const shoal_array* lu, const shoal_array* pivots,
                            const shoal_array* b, const shoal_array* x, shoal_transpose transpose,
                            int32_t* status) {
  return run({.function = SquareFunction::lu_solve,
              .a = lu,
              .b = b,
              .x = x,
              .pivots = pivots,
              .transpose = static_cast<Transpose>(transpose)},
             stream, status);
}

shoal_result shoal_cho_solve(shoal_stream stream, const shoal_array* factor, const shoal_array* b,
                             const shoal_array* x, shoal_triangle triangle, int32_t* status) {
  return run({.function = SquareFunction::cho_solve, .a = factor, .b = b, .x = x}, stream, status,
             triangle);
}

shoal_result shoal_solve_triangular(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                                    const shoal_array* x, shoal_triangle triangle,
                                    shoal_transpose transpose, int32_t unit_diagonal,
                                    int32_t* status) {
  return run({.function = SquareFunction::solve_triangular,
              .a = a,
              .b = b,
              .x = x,
              .unit_diagonal = unit_diagonal != 0,
              .transpose = static_cast<Transpose>(transpose)},
             stream, status, triangle);
}
