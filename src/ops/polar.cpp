// Checks a call of polar, and hands it to a back end.
#include "base/error.hpp"
#include "cpu/svd.hpp"
#include "cuda/svd.hpp"
#include "ops/arguments.hpp"
#include "ops/back_end.hpp"
#include "ops/svd.hpp"

namespace shoal {
namespace {

using detail::PolarCall;
using ops::Argument;
using ops::check_output;
using ops::transpose_if;

constexpr ops::PairNames own_names{"u", "p"};

void run(const PolarCall& call, const ops::PairNames& names, const ops::SvdBackEnd& back_end) {
  const std::array arguments{
      Argument{"a", call.a, 2, false}, Argument{names.first, call.u, 2, true},
      Argument{names.second, call.p, 2, true}, Argument{"status", call.status, 0, true}};
  const auto& [a, u, p, status] = arguments;

  ops::check_descriptor(a);
  ops::check_floating(a);
  const shoal_dtype dtype = call.a->dtype;
  if (call.proper) ops::check_square(a);
  if (call.proper && is_complex(dtype))
    reject("a has type ", to_text(dtype), ", expected a real type for a proper rotation");
  const Dims batch = batch_of(*call.a);
  const int m = ops::matrix_extent(a, 2);
  const int n = ops::matrix_extent(a, 1);
  check_output(u, dtype, batch, {{m, n}});
  if (call.p != nullptr) check_output(p, dtype, batch, {{n, n}});
  if (call.status != nullptr) check_output(status, SHOAL_INT32, batch, {{}});
  ops::check_placement(arguments, call.prepare_only);

  // A wide matrix is decomposed through its transpose: A^T = P^T U^T.
  const bool wide = m < n;
  SvdProblem problem{};
  problem.task = call.proper ? SvdTask::rotation : SvdTask::polar;
  problem.rows = std::max(m, n);
  problem.columns = std::min(m, n);
  problem.vectors = true;
  problem.transposed = wide;

  const ops::Slabs slabs(arguments, batch);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = transpose_if(wide, slabs.operand(a, slab));
    problem.left = transpose_if(wide, slabs.operand(u, slab));
    problem.right = transpose_if(wide, slabs.operand(p, slab));
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

void ops::polar(const PolarCall& call, const SvdBackEnd& back_end) {
  run(call, own_names, back_end);
}

void ops::polar(const PolarCall& call, const PairNames& names) {
  run(call, names, own_back_end<SvdProblem, cpu::svd, cuda::svd>(call));
}

void detail::polar(const PolarCall& call) { ops::polar(call, own_names); }

}  // namespace shoal
