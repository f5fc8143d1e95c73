// The CPU's kernel for QR and quick least squares. This file is compiled once for each instruction
// set.
#include "base/integers.hpp"
#include "cpu/group_io.hpp"
#include "cpu/rectangular.hpp"
#include "shoal/algo/fit.hpp"

namespace shoal::cpu {
namespace {

/// Where the parts of a thread's scratch begin, in values.
struct Scratch {
  int chunk;
  Offset r, b, roots, work, buffer, end;

  explicit Scratch(const HouseholderProblem& problem) {
    const Offset m = problem.rows;
    const int n = problem.columns;
    const bool completes = problem.form.mode == QrMode::complete;
    const int passing = std::max({problem.sides, completes ? problem.rows - n : 0, 1});
    chunk = divide_up(passing, divide_up(passing, tuning::householder_chunk));
    r = m * scratch_pitch(n);
    b = r + Offset{n} * scratch_pitch(n);
    roots = b + m * scratch_pitch(chunk);
    work = roots + (problem.form.weighted != 0 ? m : 0);
    buffer = work + householder_work_reals(n, chunk, false);
    end = buffer + (m + 3) * std::max(n, chunk);
  }
};

template <class Value>
void run(const void* erased, Offset first, Offset last, void* scratch) {
  using Real = RealOf<Value>;
  const auto& call = *static_cast<const HouseholderCall*>(erased);
  const HouseholderProblem& problem = call.problem;
  const int m = problem.rows;
  const int n = problem.columns;
  const Scratch at(problem);
  auto* const base = static_cast<Value*>(scratch);
  Solo team;
  ScratchTile<Value> a{team, m, base, m, n, scratch_pitch(n), {}};
  ScratchTile<Value> r{team, n, base + at.r, n, n, scratch_pitch(n), {}};
  ScratchTile<Value> b{team, m, base + at.b, m, at.chunk, scratch_pitch(at.chunk), {}};
  const Householder householder(a, r, b, reinterpret_cast<Real*>(base + at.work));
  Real* const roots = reinterpret_cast<Real*>(base + at.roots);
  const auto form = [&]() -> auto& { return problem.form; };
  bool any_in_doubt = false;
  for (; first < last; first += lanes_of<Real>) {
    const Group<Real> group(problem.batch, first, last);
    GroupIo<Value, HouseholderProblem> io(problem, group, base + at.buffer);
    const auto run_if = [&]<HouseholderTask Task>() {
      if (problem.form.task == Task)
        run_householder<Task>(householder, roots, form, settings_of(problem), io);
    };
    run_if.template operator()<HouseholderTask::qr>();
    run_if.template operator()<HouseholderTask::fit_tall>();
    run_if.template operator()<HouseholderTask::fit_wide>();
    run_if.template operator()<HouseholderTask::condense>();
    any_in_doubt = any_in_doubt || io.any_in_doubt();
  }
  if (any_in_doubt) call.any_in_doubt = true;
}

}  // namespace

template <>
Kernel householder_kernel<Isa::SHOAL_ISA>(const HouseholderProblem& problem, shoal_dtype dtype) {
  const Scratch at(problem);
  const double n = problem.columns;
  const double operations = 500 + 4.0 * problem.rows * (n + 2) * (n + problem.sides + 2);
  return with_lane_value(
      dtype, problem.rows, at.work, problem.batch.count, [&]<class Value>(Value*) {
        return Kernel{run<Value>, lanes_of<RealOf<Value>>, operations, at.end * sizeof(Value)};
      });
}

}  // namespace shoal::cpu
