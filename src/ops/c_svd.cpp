// The C functions of the SVD, the eigendecomposition and the polar decomposition.
#include "ops/arguments.hpp"
#include "ops/c_api.hpp"
#include "shoal/eigh.hpp"
#include "shoal/polar.hpp"
#include "shoal/svd.hpp"

struct shoal_svd_operator_t {
  shoal_svd_requirements requirements;
};

namespace {

using shoal::detail::eigh;
using shoal::detail::packed;
using shoal::detail::polar;
using shoal::detail::svd;
using shoal::ops::guarded;
using shoal::ops::is_upper;
using shoal::ops::required;

template <class Call>
void run(void (*function)(const Call&), const Call& call, shoal_stream stream, int32_t* status) {
  shoal::ops::submit(function, call, stream, status, [](const Call& asked) {
    const shoal::ops::Argument a{"a", asked.a, 2, false};
    shoal::ops::check_descriptor(a);
    return shoal::ops::Broadcast({&a, 1});
  });
}

void prepare(const shoal_svd_requirements& wanted) {
  const auto tensor = [&](shoal_dtype dtype, int64_t rows, int64_t columns) {
    return packed(nullptr, dtype, wanted.device, shoal::Dims{wanted.count, rows, columns},
                  wanted.layout);
  };
  const int64_t k = std::min(wanted.rows, wanted.columns);
  const shoal_array a = tensor(wanted.dtype, wanted.rows, wanted.columns);
  const shoal_array u = tensor(wanted.dtype, wanted.rows, k);
  const shoal_array s = tensor(shoal::real_dtype(wanted.dtype), 1, k);
  const shoal_array v = tensor(wanted.dtype, wanted.columns, k);
  for (const int max_sweeps : {0, 1}) {  // submit may ask for either method
    svd({.a = &a,
         .u = &u,
         .s = &s,
         .v = &v,
         .v_is_adjoint = false,
         .max_sweeps = max_sweeps,
         .prepare_only = true});
  }
}

void check_source(const shoal_array* src, const shoal_svd_requirements& wanted) {
  const shoal::ops::Argument argument{"src", src, 2, false};
  shoal::ops::check_descriptor(argument);
  shoal::ops::check_dtype(argument, wanted.dtype);
  shoal::ops::check_shape(argument, {wanted.count}, {{wanted.rows, wanted.columns}});
  if (!shoal::same_device(src->device, wanted.device)) {
    shoal::reject("src is on ", shoal::to_text(src->device), ", expected ",
                  shoal::to_text(wanted.device), ", for which the operator was created");
  }
}

}  // namespace

shoal_result shoal_svd(shoal_stream stream, const shoal_array* a, const shoal_array* u,
                       const shoal_array* s, const shoal_array* vh, int32_t max_sweeps, double tol,
                       int32_t* status) {
  return guarded([&] {
    run(svd,
        {.a = a, .u = &required(u, "u"), .s = s, .v = vh, .max_sweeps = max_sweeps, .tol = tol},
        stream, status);
  });
}

shoal_result shoal_svdvals(shoal_stream stream, const shoal_array* a, const shoal_array* s,
                           int32_t* status) {
  return guarded([&] { run(svd, {.a = a, .s = s}, stream, status); });
}

shoal_result shoal_svd_hermitian(shoal_stream stream, const shoal_array* a, const shoal_array* u,
                                 const shoal_array* s, const shoal_array* vh, int32_t* status) {
  return guarded(
      [&] { run(svd, {.a = a, .u = u, .s = s, .v = vh, .hermitian = true}, stream, status); });
}

shoal_result shoal_eigh(shoal_stream stream, const shoal_array* a, const shoal_array* w,
                        const shoal_array* v, shoal_triangle triangle, int32_t* status) {
  return guarded([&] { run(eigh, {a, w, &required(v, "v"), is_upper(triangle)}, stream, status); });
}

shoal_result shoal_eigvalsh(shoal_stream stream, const shoal_array* a, const shoal_array* w,
                            shoal_triangle triangle, int32_t* status) {
  return guarded([&] { run(eigh, {a, w, nullptr, is_upper(triangle)}, stream, status); });
}

shoal_result shoal_polar(shoal_stream stream, const shoal_array* a, const shoal_array* u,
                         const shoal_array* p, int32_t proper, int32_t* status) {
  return guarded([&] { run(polar, {a, u, p, proper != 0}, stream, status); });
}

shoal_result shoal_svd_create(shoal_svd_operator* op, const shoal_svd_requirements* requirements) {
  return guarded([&] {
    required(op, "op") = nullptr;
    prepare(required(requirements, "requirements"));
    shoal::check_device(requirements->device);
    *op = new shoal_svd_operator_t{*requirements};  // NOLINT(bugprone-unhandled-exception-at-new)
  });
}

shoal_result shoal_svd_submit(shoal_svd_operator op, shoal_stream stream, const shoal_array* src,
                              const shoal_array* u, const shoal_array* s, const shoal_array* v,
                              int32_t max_sweeps, double tol, int32_t* status) {
  return guarded([&] {
    check_source(src, required(op, "op").requirements);
    run(svd,
        {.a = src,
         .u = &required(u, "u"),
         .s = s,
         .v = v,
         .v_is_adjoint = false,
         .max_sweeps = max_sweeps,
         .tol = tol},
        stream, status);
  });
}

void shoal_svd_destroy(shoal_svd_operator op) { delete op; }
