// Checks an SVD call and hands it to a back end.
#include "ops/svd.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "cpu/svd.hpp"
#include "cuda/svd.hpp"
#include "ops/arguments.hpp"
#include "ops/back_end.hpp"

namespace shoal {
namespace {

using detail::SvdCall;
using ops::Argument;
using ops::check_output;
using ops::transpose_if;

ops::SvdNames own_names(const SvdCall& call) { return {"u", "s", call.v_is_adjoint ? "vh" : "v"}; }

void check_options(const SvdCall& call) {
  if (call.max_sweeps < 0) {
    reject("max_sweeps is ", call.max_sweeps, ", expected a positive count, or 0 for the default");
  }
  if (!std::isfinite(call.tol) || call.tol < 0) {
    reject("tol is ", call.tol, ", expected a finite positive number, or 0 for the default");
  }
}

void run(const SvdCall& call, const ops::SvdNames& names, const ops::SvdBackEnd& back_end) {
  const bool vectors = call.u != nullptr || call.v != nullptr;
  const std::array arguments{
      Argument{"a", call.a, 2, false},          Argument{names.u, call.u, 2, true},
      Argument{names.s, call.s, 1, true},       Argument{names.v, call.v, 2, true},
      Argument{"status", call.status, 0, true},
  };
  const auto& [a, u, s, v, status] = arguments;

  ops::check_descriptor(a);
  ops::check_floating(a);
  check_options(call);
  if (call.hermitian) ops::check_square(a);
  const shoal_dtype dtype = call.a->dtype;
  const Dims batch = batch_of(*call.a);
  const int m = ops::matrix_extent(a, 2);
  const int n = ops::matrix_extent(a, 1);
  const int k = std::min(m, n);
  if (vectors && call.v_is_adjoint) {
    check_output(u, dtype, batch, {{m, k}, {m, m}});
    check_output(v, dtype, batch, {{k, n}, {n, n}});
  } else if (vectors) {
    check_output(u, dtype, batch, {{m, k}});
    check_output(v, dtype, batch, {{n, k}});
  }
  check_output(s, real_dtype(dtype), batch, {{k}, {1, k}});
  if (call.status != nullptr) check_output(status, SHOAL_INT32, batch, {{}});
  ops::check_placement(arguments, call.prepare_only);

  // A wide matrix is decomposed through its transpose: A^T = L S R^H gives U = conj(R), V =
  // conj(L).
  const bool wide = m < n;
  SvdProblem problem{};
  problem.rows = std::max(m, n);
  problem.columns = k;
  problem.vectors = vectors;
  problem.full = vectors && (wide ? call.v_is_adjoint && ops::matrix_extent(v, 2) > k
                                  : ops::matrix_extent(u, 1) > k);
  problem.transposed = wide;
  problem.conjugate_left = wide && !call.v_is_adjoint;
  problem.conjugate_right = wide || call.v_is_adjoint;
  problem.max_sweeps = call.max_sweeps;
  problem.tolerance = std::min(call.tol, 1.0);  // no cosine is larger
  if (call.hermitian && !problem.asks_for_jacobi()) problem.task = SvdTask::hermitian_svd;

  const ops::Slabs slabs(arguments, batch);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = transpose_if(wide, slabs.operand(a, slab));
    problem.left = slabs.operand(u, slab);
    problem.right = transpose_if(call.v_is_adjoint, slabs.operand(v, slab));
    if (wide) std::swap(problem.left, problem.right);
    problem.values = slabs.operand(s, slab);
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

void ops::svd(const SvdCall& call, const SvdBackEnd& back_end) {
  run(call, own_names(call), back_end);
}

void ops::svd(const SvdCall& call, const SvdNames& names) {
  run(call, names, ops::own_back_end<SvdProblem, cpu::svd, cuda::svd>(call));
}

void detail::svd(const SvdCall& call) { ops::svd(call, own_names(call)); }

}  // namespace shoal
