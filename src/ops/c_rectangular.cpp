// The C functions for QR, least squares and rank.
#include "ops/c_api.hpp"
#include "ops/rectangular.hpp"

namespace {

namespace detail = shoal::detail;
namespace ops = shoal::ops;
using detail::SpectralFunction;

std::optional<double> unless_default(double cutoff) {
  return cutoff == SHOAL_DEFAULT_CUTOFF ? std::nullopt : std::optional(cutoff);
}

shoal_result run(const detail::QrCall& call, shoal_stream stream, int32_t* status) {
  return ops::guarded([&] { ops::submit(detail::qr, call, stream, status, ops::qr_batch); });
}

shoal_result run(const detail::FitCall& call, shoal_stream stream, int32_t* status) {
  return ops::guarded([&] { ops::submit(detail::fit, call, stream, status, ops::fit_batch); });
}

shoal_result run(const detail::SpectralCall& call, shoal_stream stream, int32_t* status) {
  return ops::guarded(
      [&] { ops::submit(detail::spectral, call, stream, status, ops::spectral_batch); });
}

}  // namespace

shoal_result shoal_qr(shoal_stream stream, const shoal_array* a, const shoal_array* q,
                      const shoal_array* r, int32_t* status) {
  return run(detail::QrCall{.a = a, .q = q, .r = r}, stream, status);
}

shoal_result shoal_qr_raw(shoal_stream stream, const shoal_array* a, const shoal_array* h,
                          const shoal_array* tau, int32_t* status) {
  return run(detail::QrCall{.a = a, .r = h, .tau = tau, .raw = true}, stream, status);
}

shoal_result shoal_lstsq(shoal_stream stream, const shoal_array* a, const shoal_array* b,
                         const shoal_array* weights, const shoal_array* x,
                         const shoal_array* residuals, const shoal_array* rank,
                         const shoal_array* singular_values, double rcond, int32_t* status) {
  return run(detail::FitCall{.a = a,
                             .b = b,
                             .weights = weights,
                             .x = x,
                             .residuals = residuals,
                             .rank = rank,
                             .values = singular_values,
                             .rcond = unless_default(rcond)},
             stream, status);
}

shoal_result shoal_pinv(shoal_stream stream, const shoal_array* a, const shoal_array* inverse,
                        double rtol, double tol, int32_t* status) {
  return run(detail::SpectralCall{.function = SpectralFunction::pinv,
                                  .a = a,
                                  .result = inverse,
                                  .rtol = unless_default(rtol),
                                  .tol = unless_default(tol)},
             stream, status);
}

shoal_result shoal_matrix_rank(shoal_stream stream, const shoal_array* a, const shoal_array* rank,
                               double rtol, double tol, int32_t* status) {
  return run(detail::SpectralCall{.function = SpectralFunction::matrix_rank,
                                  .a = a,
                                  .result = rank,
                                  .rtol = unless_default(rtol),
                                  .tol = unless_default(tol)},
             stream, status);
}

shoal_result shoal_cond(shoal_stream stream, const shoal_array* a, const shoal_array* result,
                        int32_t* status) {
  return run(detail::SpectralCall{.function = SpectralFunction::cond, .a = a, .result = result},
             stream, status);
}
