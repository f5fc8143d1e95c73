// Redoes one item of a problem by the careful method, for every back end.
#pragma once

#include "base/atomic.hpp"
#include "base/square_problem.hpp"
#include "shoal/algo/square_careful.hpp"

namespace shoal::inline SHOAL_ISA {

template <class T>
SHOAL_FN Strided<T> matrix_of(const Batch& batch, const Operand& operand, Offset item,
                              Offset further = 0) {
  if (operand.data == nullptr) return {};
  return {static_cast<T*>(operand.data) + matrix_offset(batch, operand, item) + further,
          operand.row_stride, operand.column_stride};
}

SHOAL_FN void report(const SquareProblem& problem, Offset item, Offset pass, int status) {
  if (problem.status.data == nullptr) return;
  int* const code =
      matrix_of<int>(problem.batch, problem.status, item, pass * problem.passes.status_step).data;
  if (!problem.reports_failures_only) {
    *code = status;
  } else if (status != 0) {
    raise_to(code, status);
  }
}

/// Writes the item's outputs, as CarefulSquare::run does, and its status. `form` is the problem's,
/// which a kernel may know before it compiles.
template <class Value, class Team>
SHOAL_FN void redo(CarefulSquare<Value, Team>& careful, const SquareForm& form,
                   const SquareProblem& problem, Offset item, Offset pass, bool sound = false) {
  const Batch& batch = problem.batch;
  const Status status =
      careful.run(form,
                  {problem.sides, matrix_of<const Value>(batch, problem.a, item),
                   matrix_of<const Value>(batch, problem.b, item, pass * problem.passes.b_step),
                   matrix_of<Value>(batch, problem.x, item, pass * problem.passes.x_step),
                   matrix_of<RealOf<Value>>(batch, problem.log, item).data,
                   matrix_of<int>(batch, problem.pivots, item)},
                  sound);
  if (Team::rank() == 0) report(problem, item, pass, static_cast<int>(status));
}

}  // namespace shoal::inline SHOAL_ISA
