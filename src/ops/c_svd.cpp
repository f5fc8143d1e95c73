// The SVD's C functions.
#include "ops/arguments.hpp"
#include "ops/c_api.hpp"
#include "shoal/svd.hpp"

struct shoal_svd_operator_t {
  shoal_svd_requirements requirements;
};

namespace {

using shoal::detail::packed;
using shoal::detail::SvdCall;
using shoal::ops::guarded;
using shoal::ops::required;

void run(const SvdCall& call, shoal_stream stream, int32_t* status) {
  shoal::ops::submit(shoal::detail::svd, call, stream, status, [](const SvdCall& asked) {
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
    shoal::detail::svd({.a = &a,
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
    run({.a = a, .u = &required(u, "u"), .s = s, .v = vh, .max_sweeps = max_sweeps, .tol = tol},
        stream, status);
  });
}

shoal_result shoal_svdvals(shoal_stream stream, const shoal_array* a, const shoal_array* s,
                           int32_t* status) {
  return guarded([&] { run({.a = a, .s = s}, stream, status); });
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
    run({.a = src,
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
