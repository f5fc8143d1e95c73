// Checks a QR call and hands it to a back end.
#include "cpu/rectangular.hpp"
#include "cuda/rectangular.hpp"
#include "ops/back_end.hpp"
#include "ops/rectangular.hpp"

namespace shoal {
namespace {

using detail::QrCall;
using ops::Argument;
using ops::check_output;
using ops::QrNames;

/// a, q, r, tau and status.
using Arguments = std::array<Argument, 5>;

QrNames own_names(const QrCall& call) { return {"q", call.raw ? "h" : "r", "tau"}; }

Arguments arguments_of(const QrCall& call, const QrNames& names) {
  return {{
      {"a", call.a, 2, false},
      {names.q, call.q, 2, true},
      {names.r, call.r, 2, true},
      {names.tau, call.tau, 1, true},
      {"status", call.status, 0, true},
  }};
}

ops::Broadcast check_inputs(const Arguments& arguments) {
  ops::check_descriptor(arguments.front());
  ops::check_floating(arguments.front());
  return ops::Broadcast(arguments);
}

/// Checks `q` if there is one, as its shape chooses the mode.
QrMode mode_of(const QrCall& call, const Argument& q, Dims batch, int m, int k) {
  if (call.raw) return QrMode::raw;
  if (q.array == nullptr) return QrMode::r;
  check_output(q, call.a->dtype, batch, {{m, k}, {m, m}});
  return ops::matrix_extent(q, 1) > k ? QrMode::complete : QrMode::reduced;
}

void run(const QrCall& call, const QrNames& names, const ops::QrBackEnd& back_end) {
  const Arguments arguments = arguments_of(call, names);
  const auto& [a, q, r, tau, status] = arguments;
  const ops::Broadcast broadcast = check_inputs(arguments);
  const Dims batch = broadcast.shape();

  QrProblem problem{};
  const int m = problem.rows = ops::matrix_extent(a, 2);
  const int n = problem.columns = ops::matrix_extent(a, 1);
  const int k = std::min(m, n);
  problem.mode = mode_of(call, q, batch, m, k);
  const bool all_rows = call.raw || problem.mode == QrMode::complete;
  check_output(r, call.a->dtype, batch, {{all_rows ? m : k, n}});
  if (call.raw) check_output(tau, call.a->dtype, batch, {{k}});
  if (call.status != nullptr) check_output(status, SHOAL_INT32, batch, {{}});
  ops::check_placement(arguments, call.prepare_only);

  const ops::Slabs slabs(arguments, batch, ops::rectangular_batch_rank);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = slabs.operand(a, slab);
    problem.q = slabs.operand(q, slab);
    problem.r = slabs.operand(r, slab);
    problem.tau = slabs.operand(tau, slab);
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

ops::Broadcast ops::qr_batch(const QrCall& call) {
  return check_inputs(arguments_of(call, own_names(call)));
}

void ops::qr(const QrCall& call, const QrBackEnd& back_end) {
  run(call, own_names(call), back_end);
}

void ops::qr(const QrCall& call, const QrNames& names) {
  run(call, names, own_back_end<QrProblem, cpu::qr, cuda::qr>(call));
}

void detail::qr(const QrCall& call) { ops::qr(call, own_names(call)); }

}  // namespace shoal
