// Checks a call on square matrices, restates it as a form, and hands it to a back end.
#include "ops/square.hpp"

#include "base/error.hpp"
#include "cpu/square.hpp"
#include "cuda/square.hpp"
#include "ops/back_end.hpp"

namespace shoal {
namespace {

using detail::SquareCall;
using detail::SquareFunction;
using ops::Argument;
using ops::SquareNames;
using ops::transpose_if;

/// A function as C and C++ declare it.
struct Signature {
  const char* name;
  SquareOp op;
  SquareNames arrays;
};

/// In the order of SquareFunction.
constexpr std::array<Signature, 9> signatures{{
    {"det", SquareOp::det, {"a", "result", nullptr, nullptr}},
    {"slogdet", SquareOp::slogdet, {"a", "sign", "log", nullptr}},
    {"solve", SquareOp::solve, {"a", "x", nullptr, nullptr}},
    {"inv", SquareOp::inv, {"a", "inverse", nullptr, nullptr}},
    {"cholesky", SquareOp::cholesky, {"a", "factor", nullptr, nullptr}},
    {"lu_factor", SquareOp::lu_factor, {"a", "lu", nullptr, "pivots"}},
    {"lu_solve", SquareOp::substitute, {"lu", "x", nullptr, "pivots"}},
    {"cho_solve", SquareOp::substitute, {"factor", "x", nullptr, nullptr}},
    {"solve_triangular", SquareOp::substitute, {"a", "x", nullptr, nullptr}},
}};

const Signature& signature_of(const SquareCall& call) {
  return signatures.at(static_cast<std::size_t>(call.function));
}

/// The form of a function whose options are all off, and whose matrix is not Hermitian.
SquareForm plain_form(const SquareCall& call) { return {signature_of(call).op}; }

bool is_by_cholesky(const SquareCall& call) {
  return call.positive_definite || call.function == SquareFunction::cholesky ||
         call.function == SquareFunction::cho_solve;
}

void check_options(const SquareCall& call) {
  if (static_cast<unsigned>(call.transpose) > static_cast<unsigned>(Transpose::adjoint)) {
    reject("transpose is ", static_cast<int>(call.transpose),
           ", expected 0 (none), 1 (transpose) or 2 (adjoint)");
  }
  const auto check = [&](const char* option, bool set, bool taken) {
    if (set && !taken) {
      reject(option, " is set, expected its default: ", signature_of(call).name,
             " does not use it");
    }
  };
  const bool determinant = plain_form(call).is_determinant();
  const bool triangular = call.function == SquareFunction::solve_triangular;
  if (determinant && call.upper && !call.positive_definite) {
    reject("upper is set, expected it only with positive_definite");
  }
  check("positive_definite", call.positive_definite, determinant);
  check("upper", call.upper, triangular || is_by_cholesky(call));
  check("unit_diagonal", call.unit_diagonal, triangular);
  check("transpose", call.transpose != Transpose::none,
        triangular || call.function == SquareFunction::lu_solve);
}

/// The call as a form, on `a` or on its transpose.
struct Restated {
  SquareForm form;
  bool transposed;
};

Restated restate(const SquareCall& call) {
  const SquareForm plain = plain_form(call);
  const bool complex = is_complex(call.a->dtype);
  if (is_by_cholesky(call)) {
    // A = U^H U has the lower factor conj(U^T), and A^T has U^T.
    const bool conjugate = complex && call.upper && plain.op == SquareOp::substitute;
    return {cholesky_form(plain.op, conjugate), call.upper};
  }
  const bool transposed = call.transpose != Transpose::none;
  const bool conjugate = complex && call.transpose == Transpose::adjoint;
  if (call.function == SquareFunction::solve_triangular) {
    return {triangular_form(call.upper == transposed, call.unit_diagonal, conjugate), transposed};
  }
  return {transposed ? transposed_lu_form(conjugate) : plain, transposed};
}

/// a, pivots, b, x, log and status. Those that the function does not have are absent.
using Arguments = std::array<Argument, 6>;

Arguments arguments_of(const SquareCall& call, const SquareNames& names) {
  const SquareForm form = plain_form(call);
  const int b_rank = ops::side_rank(call.b);
  return {{
      {names.a, call.a, 2, false},
      {names.pivots, call.pivots, 1, form.op == SquareOp::lu_factor},
      {"b", call.b, b_rank, false},
      {names.x, call.x, form.is_determinant() ? 0 : b_rank, true},
      {names.log, call.log, 0, true},
      {"status", call.status, 0, true},
  }};
}

ops::Broadcast check_inputs(const SquareCall& call, const Arguments& arguments) {
  const auto& [a, pivots, b, x, log, status] = arguments;
  ops::check_descriptor(a);
  ops::check_floating(a);
  const int n = ops::matrix_extent(a, 1);
  ops::check_square(a);
  if (call.function == SquareFunction::lu_solve) ops::check_input(pivots, SHOAL_INT32, n, false);
  if (plain_form(call).takes_sides()) ops::check_input(b, call.a->dtype, n, true);
  return ops::Broadcast(arguments);
}

void check_outputs(const SquareProblem& problem, const Arguments& arguments, Dims batch) {
  const auto& [a, pivots, b, x, log, status] = arguments;
  const shoal_dtype dtype = a.array->dtype;
  const std::array<std::int64_t, 2> core{problem.n,
                                         problem.form.takes_sides() ? problem.sides : problem.n};
  ops::check_output(x, dtype, batch, {std::span(core).first(x.core_rank)});
  if (problem.form.op == SquareOp::slogdet) ops::check_output(log, real_dtype(dtype), batch, {{}});
  if (pivots.written) ops::check_output(pivots, SHOAL_INT32, batch, {{problem.n}});
  if (status.array != nullptr) ops::check_output(status, SHOAL_INT32, batch, {{}});
}

void run(const SquareCall& call, const SquareNames& names, const ops::SquareBackEnd& back_end) {
  const Arguments arguments = arguments_of(call, names);
  const auto& [a, pivots, b, x, log, status] = arguments;
  const ops::Broadcast broadcast = check_inputs(call, arguments);
  const Dims batch = broadcast.shape();
  check_options(call);

  const auto [form, transposed] = restate(call);
  const bool vector = b.core_rank == 1;
  SquareProblem problem{};
  problem.form = form;
  problem.n = ops::matrix_extent(a, 1);
  if (form.takes_sides()) problem.sides = vector ? 1 : ops::matrix_extent(b, 1);
  check_outputs(problem, arguments, batch);
  ops::check_placement(arguments, call.prepare_only);

  // Slabs gives a vector as a row, and back ends take it as a column.
  const bool transposed_x = vector || (transposed && form.op == SquareOp::cholesky);
  const ops::Slabs slabs(arguments, batch);
  problem.batch = slabs.batch();
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    problem.a = transpose_if(transposed, slabs.operand(a, slab));
    problem.b = transpose_if(vector, slabs.operand(b, slab));
    problem.x = transpose_if(transposed_x, slabs.operand(x, slab));
    problem.log = slabs.operand(log, slab);
    problem.pivots = slabs.operand(pivots, slab);
    problem.status = slabs.operand(status, slab);
    back_end(problem);
  }
}

}  // namespace

ops::Broadcast ops::square_batch(const SquareCall& call) {
  return check_inputs(call, arguments_of(call, signature_of(call).arrays));
}

void ops::square(const SquareCall& call, const SquareBackEnd& back_end) {
  run(call, signature_of(call).arrays, back_end);
}

void ops::square(const SquareCall& call, const SquareNames& names) {
  run(call, names, ops::own_back_end<SquareProblem, cpu::square, cuda::square>(call));
}

void detail::square(const SquareCall& call) { ops::square(call, signature_of(call).arrays); }

}  // namespace shoal
