#include "routes/rectangular.hpp"

#include "base/array.hpp"
#include "routes/strips.hpp"

namespace shoal::routes {
namespace {

SpectralProblem as_task(SpectralTask task, const FitProblem& problem) {
  SpectralProblem result{};
  static_cast<FitProblem&>(result) = problem;
  result.task = task;
  return result;
}

/// Returns false only if no item is left in doubt. Only the stack of a stiff fit may be.
bool solve(const FitProblem& problem, Kernels& kernels) {
  const SpectralProblem careful = as_task(SpectralTask::fit, problem);
  const auto after_sharing = [&] {  // which leaves in doubt the fits that need refining
    if (problem.weighted && !problem.is_wide() && problem.rcond < 0) kernels.spectral(careful);
    return false;
  };
  if (!problem.stacked && kernels.try_shared_design(problem)) return after_sharing();
  bool doubts = false;
  if (const int most = kernels.strip_rows(problem.rows, problem.columns, problem.stacked);
      most > 0) {
    with_condensed(careful, most, kernels,
                   [&](const FitProblem& stack) { doubts = solve(stack, kernels) || doubts; });
    if (problem.stacked) return doubts;
  } else {
    doubts =
        (!problem.stacked && kernels.try_vendor(problem)) || kernels.householder(restated(problem));
  }
  if (doubts && !problem.stacked && kernels.try_sharing_doubted(problem)) return after_sharing();
  if (doubts) kernels.spectral(careful);
  return doubts && problem.stacked && problem.weighted;
}

void run_qr(const HouseholderProblem& problem, Kernels& kernels) {
  const QrMode mode = problem.form.mode;
  const bool may_cut = mode == QrMode::r || mode == QrMode::reduced;
  if (const int most =
          may_cut ? kernels.strip_rows(problem.rows, problem.columns, problem.stacked) : 0;
      most > 0) {
    qr_in_strips(problem, most, kernels,
                 [&](const HouseholderProblem& stack) { run_qr(stack, kernels); });
  } else {
    kernels.householder(problem);
  }
}

}  // namespace

HouseholderProblem restated(const QrProblem& problem, shoal_dtype dtype) {
  HouseholderProblem result{};
  const bool wide = problem.rows < problem.columns;
  result.form = {HouseholderTask::qr, problem.mode};
  if (problem.rows <= problem.columns && problem.mode == QrMode::complete)
    result.form.mode = QrMode::reduced;
  result.rows = problem.rows;
  result.columns = wide ? problem.rows : problem.columns;
  result.batch = problem.batch;
  result.a = problem.a;
  result.q = problem.q;
  result.r = problem.r;
  result.tau = problem.tau;
  result.status = problem.status;
  if (wide) {
    result.sides = problem.columns - problem.rows;
    result.b = advanced(problem.a, problem.rows * problem.a.column_stride * item_bytes(dtype));
    result.x = advanced(problem.r, problem.rows * problem.r.column_stride * item_bytes(dtype));
  }
  return result;
}

HouseholderProblem restated(const FitProblem& problem) {
  HouseholderProblem result{};
  static_cast<FitProblem&>(result) = problem;
  result.form = {.task = problem.is_wide() ? HouseholderTask::fit_wide : HouseholderTask::fit_tall,
                 .weighted = problem.weighted ? 1 : 0,
                 .has_rcond = problem.rcond >= 0 ? 1 : 0,
                 .stacked = problem.stacked ? 1 : 0};
  result.rows = problem.longer();
  result.columns = problem.shorter();
  if (problem.is_wide()) result.a = transposed(problem.a);
  return result;
}

std::optional<SpectralProblem> careful_after(const HouseholderProblem& problem) {
  const bool wide = problem.form.task == HouseholderTask::fit_wide;
  if (!wide && problem.form.task != HouseholderTask::fit_tall) return std::nullopt;
  SpectralProblem careful = as_task(SpectralTask::fit, problem);
  if (wide) {
    std::swap(careful.rows, careful.columns);
    careful.a = transposed(careful.a);
  }
  return careful;
}

void qr(const QrProblem& problem, Kernels& kernels) {
  const bool thin = problem.mode == QrMode::r || problem.mode == QrMode::reduced;
  if ((thin && kernels.strip_rows(problem.rows, problem.columns, false) > 0) ||
      !kernels.try_vendor(problem))
    run_qr(restated(problem, kernels.dtype), kernels);
}

void fit(const FitProblem& problem, Kernels& kernels) {
  FitProblem without_values = problem;
  without_values.values = {};
  solve(without_values, kernels);
  if (!problem.has_values) return;
  SpectralProblem values = as_task(SpectralTask::values, problem);
  values.b = values.residuals = values.rank = values.status = {};
  spectral(values, kernels);
}

void spectral(const SpectralProblem& problem, Kernels& kernels) {
  SpectralProblem tall = problem;
  if (problem.is_wide() && !problem.weighted && problem.task != SpectralTask::fit &&
      problem.task != SpectralTask::factors) {
    std::swap(tall.rows, tall.columns);
    tall.a = transposed(problem.a);
    if (problem.task == SpectralTask::pinv) tall.x = transposed(problem.x);
  }
  const bool values_suffice = problem.task == SpectralTask::values ||
                              problem.task == SpectralTask::rank ||
                              problem.task == SpectralTask::cond;
  const int most = values_suffice ? kernels.strip_rows(tall.rows, tall.columns, tall.stacked) : 0;
  if (most == 0) return kernels.spectral(tall);
  with_condensed(tall, most, kernels,
                 [&](const SpectralProblem& stack) { spectral(stack, kernels); });
}

}  // namespace shoal::routes
