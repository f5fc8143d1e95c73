// The GPU's kernel for QR and quick least squares, on every route.
#pragma once

#include "cuda/kernels/householder_io.hpp"
#include "shoal/algo/fit.hpp"

namespace shoal::cuda {

/// One thread's part in the matrices of a block.
template <HouseholderPlan Plan>
class HouseholderBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Real = RealOf<Value>;
  static constexpr int n = Plan.columns;
  static constexpr int team_size = Plan.route.team;
  static constexpr int matrices = Plan.matrices();
  static constexpr int slots = Plan.slots(Plan.max_rows);
  static constexpr Place a_place = Plan.route.a;
  static constexpr Place r_place = Plan.r_place();
  static constexpr Place work_place = Plan.work_place();
  static constexpr Unrolling unrolled = Plan.route.unrolling;

 public:
  SHOAL_FN HouseholderBlock(const HouseholderProblem& problem, Offset first, BlockMemory memory)
      : problem_(problem),
        first_(first + Offset{block_index()} * matrices),
        rows_(Plan.max_rows > 0 ? max(min(problem.rows, Plan.most_rows), Plan.least_rows)
                                : problem.rows),
        matrix_(matrices == 1 ? 0 : static_cast<int>(thread_index() / team_size)),
        at_(memory_layout<HouseholderMemory, Plan>(rows_)),
        memory_{memory.shared, memory.workspace + block_index() * at_.used.workspace_bytes} {}

  SHOAL_FN void run() {
    assume(thread_index() < Plan.route.threads);
    HouseholderIo<Plan> io(problem_, first_, matrix_, rows_, at_, memory_.shared);
    io.start();
    auto team = make_team<team_size, Plan.route.threads, sizeof(Value)>(
        memory_.at<char>(Place::shared, at_.partials));
    auto a = make_tile<a_place, slots, n, unrolled>(team, rows_,
                                                    memory_.stage<Value, a_place>(at_.a), matrix_);
    auto b = make_tile<a_place, slots, Plan.chunk, unrolled>(
        team, rows_, memory_.stage<Value, a_place>(at_.b), matrix_);
    auto r = make_tile<r_place, Plan.slots(n), n, unrolled>(
        team, n, memory_.stage<Value, r_place>(at_.r), matrix_);
    alignas(Value) Array<Real, work_place == Place::registers
                                   ? householder_work_reals(n, Plan.chunk, !RealValue<Value>)
                                   : 1>
        own_work;
    Real* const work = work_place == Place::registers
                           ? own_work.items
                           : memory_.at<Real>(work_place, at_.work + matrix_ * at_.work_stride);
    auto roots = [&] {
      if constexpr (a_place == Place::registers) {
        return Array<Real, slots>{};
      } else {
        return EveryNth{memory_.at<Real>(a_place, at_.roots) + team.rank()};
      }
    }();
    HouseholderSettings settings = settings_of(problem_);
    if (Plan.one_chunk != 0) settings.sides = Plan.chunk;
    if (Plan.form.task == HouseholderTask::qr && Plan.least_rows > n) settings.sides = 0;
    run_householder<Plan.form.task>(Householder(a, r, b, work), roots, KnownForm<Plan.form>(),
                                    settings, io);
  }

 private:
  struct EveryNth {
    Real* first;
    SHOAL_FN Real& operator[](int slot) const { return first[slot * team_size]; }
  };

  const HouseholderProblem& problem_;
  Offset first_;
  int rows_;
  int matrix_;
  HouseholderMemory at_;
  BlockMemory memory_;
};

}  // namespace shoal::cuda
