// Which operand of a problem each port (see shoal/algo/ports.hpp) stands for, and how an item
// fails.
#pragma once

#include "base/householder_problem.hpp"
#include "base/spectral_problem.hpp"
#include "shoal/algo/qr.hpp"
#include "shoal/algo/spectral.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Problem, Port P>
SHOAL_FN const Operand& operand_of(const Problem& p, PortTag<P> /*port*/) {
  using enum Port;
  if constexpr (P == a) return p.a;
  if constexpr (P == b) return p.b;
  if constexpr (P == x) return p.x;
  if constexpr (P == q) return p.q;
  if constexpr (P == r) return p.r;
  if constexpr (P == seed) return p.seed;
  if constexpr (P == left) return p.factors.left;
  if constexpr (P == middle) return p.factors.middle;
  if constexpr (P == right) return p.factors.right;
  if constexpr (P == tau) return p.tau;
  if constexpr (P == weights) return p.weights;
  if constexpr (P == new_weights) return p.new_weights;
  if constexpr (P == residuals) return p.residuals;
  if constexpr (P == values) return p.values;
  if constexpr (P == cutoff) return p.cutoffs;
  if constexpr (P == row_factors) return p.factors.row_factors;
  if constexpr (P == exponents) return p.factors.exponents;
}

/// A port from a window's corner on, for entries of type T.
template <class T, class Problem, Port P>
SHOAL_FN Operand view_of(const Problem& problem, PortTag<P> port, const Window& window) {
  // A problem's vectors are rows. Only a HouseholderProblem has been made tall already.
  const bool turned = port.is_vector || (P == Port::a && problem.is_wide());
  const Operand view = turned ? transposed(operand_of(problem, port)) : operand_of(problem, port);
  return advanced(view, Offset{sizeof(T)} * (window.first_row * view.row_stride +
                                             window.first_column * view.column_stride));
}

SHOAL_FN HouseholderSettings settings_of(const HouseholderProblem& problem) {
  return {problem.sides, problem.rcond};
}

SHOAL_FN SpectralForm form_of(const SpectralProblem& problem) {
  SpectralForm form{problem.task, problem.is_wide(), problem.weighted, false, problem.stacked};
  form.has_cutoff = problem.rcond >= 0 || !form.fits();
  return form;
}

SHOAL_FN SpectralSettings settings_of(const SpectralProblem& problem) {
  return {problem.rcond, problem.sides, problem.absolute, problem.cutoffs.data != nullptr};
}

SHOAL_FN bool is_in_doubt(const FitProblem& problem, Offset item) {
  const auto* const ranks = static_cast<const int*>(problem.rank.data);
  return ranks[matrix_offset(problem.batch, problem.rank, item)] == rank_in_doubt;
}

SHOAL_FN bool is_to_do(const SpectralProblem& problem, Offset item) {
  return problem.task != SpectralTask::fit || is_in_doubt(problem, item);
}

/// Calls visit(port, rows, columns) for each output but the rank and the status.
template <class Visit>
SHOAL_FN void for_outputs(const HouseholderProblem& p, Visit visit) {
  const int m = p.rows;
  const int n = p.columns;
  const QrMode mode = p.form.mode;
  if (p.form.task == HouseholderTask::qr) {
    visit(PortTag<Port::q>{}, m, mode == QrMode::complete ? m : n);
    visit(PortTag<Port::r>{}, mode == QrMode::complete || mode == QrMode::raw ? m : n, n);
    visit(PortTag<Port::x>{}, m, p.sides);
    visit(PortTag<Port::tau>{}, n, 1);
  } else if (p.form.task == HouseholderTask::condense) {
    const int block_rows = stack_block_rows(n, p.weighted);
    visit(PortTag<Port::r>{}, block_rows, n);
    visit(PortTag<Port::x>{}, block_rows, p.sides);
    visit(PortTag<Port::new_weights>{}, block_rows, 1);
  } else {
    visit(PortTag<Port::x>{}, p.form.task == HouseholderTask::fit_wide ? m : n, p.sides);
    visit(PortTag<Port::residuals>{}, p.sides, 1);
  }
}

template <class Visit>
SHOAL_FN void for_outputs(const SpectralProblem& p, Visit visit) {
  visit(PortTag<Port::x>{}, p.columns, p.task == SpectralTask::pinv ? p.rows : p.sides);
  visit(PortTag<Port::residuals>{}, p.sides, 1);
  visit(PortTag<Port::values>{}, p.task == SpectralTask::cond ? 1 : p.shorter(), 1);
  visit(PortTag<Port::left>{}, p.rows, p.shorter());
  visit(PortTag<Port::middle>{}, p.shorter(), p.shorter());
  visit(PortTag<Port::right>{}, p.columns, p.shorter());
  visit(PortTag<Port::row_factors>{}, p.rows, 1);
  visit(PortTag<Port::exponents>{}, p.columns + 1, 1);
}

/// Turns the item's outputs to NaN, on `threads` threads of which this is number `rank`. The
/// problem's outputs that its task has no use for are null.
template <class Value, class Problem>
SHOAL_RARE void spoil_outputs(const Problem& problem, Offset item, int rank, int threads) {
  for_outputs(problem, [&]<class P>(P port, int rows, int columns) {
    using T = EntryOf<P, Value>;
    const Operand operand = view_of<T>(problem, port, {});
    if (operand.data == nullptr) return;
    T* const data = static_cast<T*>(operand.data) +
                    matrix_offset(problem.batch, operand_of(problem, port), item);
    SHOAL_ROLLED
    for (int i = rank; i < rows; i += threads) {
      repeat(columns, [&](int j) {
        data[i * operand.row_stride + j * operand.column_stride] = biased(T(0), not_a_number<T>());
      });
    }
  });
}

}  // namespace shoal::inline SHOAL_ISA
