// Checks a call of pinv, matrix_rank or cond, and hands it to a back end.
#include "base/error.hpp"
#include "cpu/rectangular.hpp"
#include "cuda/rectangular.hpp"
#include "ops/back_end.hpp"
#include "ops/rectangular.hpp"

namespace shoal {
namespace {

using detail::SpectralCall;
using detail::SpectralFunction;
using ops::Argument;
using ops::check_output;
using ops::SpectralNames;

/// A function as C and C++ declare it.
struct Signature {
  SpectralTask task;
  const char* result_name;
  Operand FitProblem::*result;
};

/// In the order of SpectralFunction.
constexpr std::array<Signature, 3> signatures{{
    {SpectralTask::pinv, "inverse", &FitProblem::x},
    {SpectralTask::rank, "rank", &FitProblem::rank},
    {SpectralTask::cond, "result", &FitProblem::values},
}};

const Signature& signature_of(const SpectralCall& call) {
  return signatures.at(static_cast<std::size_t>(call.function));
}

SpectralNames own_names(const SpectralCall& call) {
  return {"a", "cutoffs", signature_of(call).result_name};
}

/// a, cutoffs, result and status.
using Arguments = std::array<Argument, 4>;

Arguments arguments_of(const SpectralCall& call, const SpectralNames& names) {
  return {{
      {names.a, call.a, 2, false},
      {names.cutoffs, call.cutoffs, 0, false},
      {names.result, call.result, call.function == SpectralFunction::pinv ? 2 : 0, true},
      {"status", call.status, 0, true},
  }};
}

ops::Broadcast check_inputs(const Arguments& arguments) {
  const auto& [a, cutoffs, result, status] = arguments;
  ops::check_descriptor(a);
  ops::check_floating(a);
  if (cutoffs.array != nullptr) {
    ops::check_descriptor(cutoffs);
    ops::check_dtype(cutoffs, real_dtype(a.array->dtype));
  }
  return ops::Broadcast(arguments);
}

void check_outputs(const SpectralProblem& problem, const Arguments& arguments, Dims batch) {
  const auto& [a, cutoffs, result, status] = arguments;
  const shoal_dtype dtype = a.array->dtype;
  if (problem.task == SpectralTask::pinv) {
    check_output(result, dtype, batch, {{problem.columns, problem.rows}});
  } else {
    check_output(result, problem.task == SpectralTask::rank ? SHOAL_INT32 : real_dtype(dtype),
                 batch, {{}});
  }
  if (status.array != nullptr) check_output(status, SHOAL_INT32, batch, {{}});
}

double checked_cutoff(const SpectralCall& call, const FitProblem& problem) {
  ops::check_cutoff("rtol", call.rtol);
  ops::check_cutoff("tol", call.tol);
  if (call.rtol && call.tol) reject("tol and rtol are both set, expected at most one of them");
  if (call.tol) return *call.tol;
  if (call.rtol) return std::min(*call.rtol, 1.0);  // 1 already drops everything
  return real_dtype(call.a->dtype) == SHOAL_FLOAT32
             ? default_rtol<float>(problem.rows, problem.columns)
             : default_rtol<double>(problem.rows, problem.columns);
}

void run(const SpectralCall& call, const SpectralNames& names,
         const ops::SpectralBackEnd& back_end) {
  const Arguments arguments = arguments_of(call, names);
  const auto& [a, cutoffs, result, status] = arguments;
  const ops::Broadcast broadcast = check_inputs(arguments);
  const Dims batch = broadcast.shape();

  SpectralProblem problem{};
  problem.task = signature_of(call).task;
  problem.rows = ops::matrix_extent(a, 2);
  problem.columns = ops::matrix_extent(a, 1);
  problem.rcond = checked_cutoff(call, problem);
  problem.absolute = call.tol.has_value();
  check_outputs(problem, arguments, batch);
  ops::check_placement(arguments, call.prepare_only);

  const ops::Slabs slabs(arguments, batch, ops::rectangular_batch_rank);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = slabs.operand(a, slab);
    problem.cutoffs = slabs.operand(cutoffs, slab);
    problem.*signature_of(call).result = slabs.operand(result, slab);
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

double ops::rounding_cutoff(shoal_dtype dtype, int shorter_side) {
  return real_dtype(dtype) == SHOAL_FLOAT32 ? rank_tolerance<float>(shorter_side)
                                            : rank_tolerance<double>(shorter_side);
}

ops::Broadcast ops::spectral_batch(const SpectralCall& call) {
  return check_inputs(arguments_of(call, own_names(call)));
}

void ops::spectral(const SpectralCall& call, const SpectralBackEnd& back_end) {
  run(call, own_names(call), back_end);
}

void ops::spectral(const SpectralCall& call, const SpectralNames& names) {
  run(call, names, own_back_end<SpectralProblem, cpu::spectral, cuda::spectral>(call));
}

void detail::spectral(const SpectralCall& call) { ops::spectral(call, own_names(call)); }

}  // namespace shoal
