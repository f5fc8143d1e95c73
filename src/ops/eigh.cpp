// Checks a call of eigh or eigvalsh, and hands it to a back end.
#include "cpu/svd.hpp"
#include "cuda/svd.hpp"
#include "ops/arguments.hpp"
#include "ops/back_end.hpp"
#include "ops/svd.hpp"

namespace shoal {
namespace {

using detail::EighCall;
using ops::Argument;
using ops::check_output;

constexpr ops::PairNames own_names{"w", "v"};

void run(const EighCall& call, const ops::PairNames& names, const ops::SvdBackEnd& back_end) {
  const std::array arguments{
      Argument{"a", call.a, 2, false}, Argument{names.first, call.w, 1, true},
      Argument{names.second, call.v, 2, true}, Argument{"status", call.status, 0, true}};
  const auto& [a, w, v, status] = arguments;

  ops::check_descriptor(a);
  ops::check_floating(a);
  ops::check_square(a);
  const Dims batch = batch_of(*call.a);
  const int n = ops::matrix_extent(a, 1);
  check_output(w, real_dtype(call.a->dtype), batch, {{n}, {1, n}});
  if (call.v != nullptr) check_output(v, call.a->dtype, batch, {{n, n}});
  if (call.status != nullptr) check_output(status, SHOAL_INT32, batch, {{}});
  ops::check_placement(arguments, call.prepare_only);

  SvdProblem problem{};
  problem.task = SvdTask::eigh;
  problem.rows = problem.columns = n;
  problem.vectors = call.v != nullptr;
  problem.conjugate_right = call.upper;  // the transpose has the conjugate eigenvectors

  const ops::Slabs slabs(arguments, batch);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = ops::transpose_if(call.upper, slabs.operand(a, slab));
    problem.values = slabs.operand(w, slab);
    problem.right = slabs.operand(v, slab);
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

void ops::eigh(const EighCall& call, const SvdBackEnd& back_end) { run(call, own_names, back_end); }

void ops::eigh(const EighCall& call, const PairNames& names) {
  run(call, names, own_back_end<SvdProblem, cpu::svd, cuda::svd>(call));
}

void detail::eigh(const EighCall& call) { ops::eigh(call, own_names); }

}  // namespace shoal
