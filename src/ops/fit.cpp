// Checks a least-squares call and hands it to a back end.
#include "base/error.hpp"
#include "cpu/rectangular.hpp"
#include "cuda/rectangular.hpp"
#include "ops/back_end.hpp"
#include "ops/rectangular.hpp"
#include "ops/scan.hpp"

namespace shoal {
namespace {

using detail::FitCall;
using ops::Argument;
using ops::check_output;
using ops::FitNames;

/// a, b, weights, x, residuals, rank, values and status.
using Arguments = std::array<Argument, 8>;

constexpr FitNames own_names{"x", "residuals", "rank", "singular_values"};

Arguments arguments_of(const FitCall& call, const FitNames& names) {
  const int b_rank = ops::side_rank(call.b);
  return {{
      {"a", call.a, 2, false},
      {"b", call.b, b_rank, false},
      {"weights", call.weights, 1, false},
      {names.x, call.x, b_rank, true},
      {names.residuals, call.residuals, b_rank - 1, true},
      {names.rank, call.rank, 0, true},
      {names.values, call.values, 1, true},
      {"status", call.status, 0, true},
  }};
}

ops::Broadcast check_inputs(const Arguments& arguments) {
  const auto& [a, b, weights, x, residuals, rank, values, status] = arguments;
  ops::check_descriptor(a);
  ops::check_floating(a);
  const int m = ops::matrix_extent(a, 2);
  ops::check_input(b, a.array->dtype, m, true);
  if (weights.array != nullptr) ops::check_input(weights, real_dtype(a.array->dtype), m, false);
  return ops::Broadcast(arguments);
}

void check_outputs(const FitProblem& problem, const Arguments& arguments, Dims batch) {
  const auto& [a, b, weights, x, residuals, rank, values, status] = arguments;
  const shoal_dtype real = real_dtype(a.array->dtype);
  const std::array<std::int64_t, 2> core{problem.columns, problem.sides};
  check_output(x, a.array->dtype, batch, {std::span(core).first(x.core_rank)});
  if (residuals.array != nullptr) {
    // For a vector, NumPy keeps a dimension of one.
    check_output(residuals, real, batch,
                 {std::span(core).last(residuals.core_rank), {problem.sides}});
  }
  check_output(rank, SHOAL_INT32, batch, {{}});
  if (problem.has_values) check_output(values, real, batch, {{problem.shorter()}});
  if (status.array != nullptr) check_output(status, SHOAL_INT32, batch, {{}});
}

void check_signs(const shoal_array& weights) {
  if (const auto negative = ops::first_negative(weights)) {
    reject("weights has ", negative->value, " at index ", to_text(negative->index),
           ", expected no negative number. With a status array, such a fit just gets NaN");
  }
}

void run(const FitCall& call, const FitNames& names, const ops::FitBackEnd& back_end) {
  const Arguments arguments = arguments_of(call, names);
  const auto& [a, b, weights, x, residuals, rank, values, status] = arguments;
  const ops::Broadcast broadcast = check_inputs(arguments);
  const Dims batch = broadcast.shape();
  ops::check_cutoff("rcond", call.rcond);

  const bool vector = b.core_rank == 1;
  FitProblem problem{};
  problem.rows = ops::matrix_extent(a, 2);
  problem.columns = ops::matrix_extent(a, 1);
  problem.sides = vector ? 1 : ops::matrix_extent(b, 1);
  problem.weighted = call.weights != nullptr;
  problem.has_values = call.values != nullptr;
  problem.rcond = call.rcond ? std::min(*call.rcond, 1.0) : -1;  // 1 already drops everything
  check_outputs(problem, arguments, batch);
  ops::check_placement(arguments, call.prepare_only);
  const bool readable = call.a->device.kind == SHOAL_CPU && !call.prepare_only;
  if (problem.weighted && readable && call.status == nullptr) check_signs(*call.weights);

  // Slabs gives a vector as a row, and back ends take b and x as columns.
  const ops::Slabs slabs(arguments, batch, ops::rectangular_batch_rank);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = slabs.operand(a, slab);
    problem.b = ops::transpose_if(vector, slabs.operand(b, slab));
    problem.weights = slabs.operand(weights, slab);
    problem.x = ops::transpose_if(vector, slabs.operand(x, slab));
    problem.residuals = slabs.operand(residuals, slab);
    problem.rank = slabs.operand(rank, slab);
    problem.values = slabs.operand(values, slab);
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

ops::Broadcast ops::fit_batch(const FitCall& call) {
  return check_inputs(arguments_of(call, own_names));
}

void ops::fit(const FitCall& call, const FitBackEnd& back_end) { run(call, own_names, back_end); }

void ops::fit(const FitCall& call, const FitNames& names) {
  run(call, names, own_back_end<FitProblem, cpu::fit, cuda::fit>(call));
}

void detail::fit(const FitCall& call) { ops::fit(call, own_names); }

}  // namespace shoal
