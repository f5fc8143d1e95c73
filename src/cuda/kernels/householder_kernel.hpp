// The GPU's kernel for QR and quick least squares, on every route.
#pragma once

#include "cuda/kernels/householder_plan.hpp"
#include "cuda/kernels/item_io.hpp"
#include "cuda/kernels/tiles.hpp"
#include "shoal/algo/fit.hpp"

namespace shoal::cuda {

template <HouseholderPlan Plan>
using HouseholderIo = ItemIo<ValueOfKind<Plan.real_bytes, Plan.is_complex>, HouseholderProblem,
                             Plan.route.team, Plan.route.threads>;

/// One thread's part in the matrices of a block. It is also their io, which stages what is large.
template <HouseholderPlan Plan>
class HouseholderBlock : public HouseholderIo<Plan> {
  using Direct = HouseholderIo<Plan>;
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
      : HouseholderBlock(problem, first + Offset{block_index()} * matrices, memory,
                         matrices == 1 ? 0 : static_cast<int>(thread_index() / team_size)) {}

  SHOAL_FN void run() {
    assume(thread_index() < Plan.route.threads);
    if constexpr (Plan.a.way != Way::direct) {
      through<Plan.a, Plan.max_rows>(
          problem_.a, rows_, [&]<int Columns>(Fixed<Columns>, const auto&... view) {
            mover_.template start_load<Plan.a.layout, Columns, is_aligned(Plan.a)>(
                view..., [](int, int) { return true; });
          });
    }
    if constexpr (Plan.in_registers()) prefetch_ahead();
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
                                    settings, *this);
  }

  using Direct::load;
  using Direct::store;

  template <class Tile>
  SHOAL_FN void load(PortTag<Port::a> port, const Window& window, Tile& a) const {
    if constexpr (Plan.a.way == Way::direct) {
      Direct::load(port, window, a);
    } else {
      mover_.finish_loads();
      assign(a, [&](int i, int j) { return stage(Plan.a)(matrix_, i, j); });
      if (r_place == Place::shared) mover_.sync();
    }
  }

  template <class Tile>
  SHOAL_FN void store(PortTag<Port::q> port, const Window& window, Tile& q) const {
    send<Plan.q, Plan.max_rows>(port, window, q);
  }

  template <class Tile>
  SHOAL_FN void store(PortTag<Port::r> port, const Window& window, Tile& r) const {
    if constexpr (Plan.form.mode == QrMode::raw) {
      send<Plan.q, Plan.max_rows>(port, window, r);
    } else {
      send<Plan.r, n>(port, window, r);
    }
  }

 private:
  struct EveryNth {
    Real* first;
    SHOAL_FN Real& operator[](int slot) const { return first[slot * team_size]; }
  };

  SHOAL_FN HouseholderBlock(const HouseholderProblem& problem, Offset first, BlockMemory memory,
                            int matrix)
      : Direct(problem, first + matrix < problem.batch.count ? first + matrix : first,
               first + matrix < problem.batch.count),
        problem_(problem),
        rows_(Plan.max_rows > 0 ? max(min(problem.rows, Plan.most_rows), Plan.least_rows)
                                : problem.rows),
        matrix_(matrix),
        at_(memory_layout<HouseholderMemory, Plan>(rows_)),
        memory_{memory.shared, memory.workspace + block_index() * at_.used.workspace_bytes},
        mover_(problem.batch, first, memory_.at<Offset>(Place::shared, at_.offsets)) {}

  /// A warp spends too few of its cycles loading to keep memory busy, and there are too few warps
  /// to make up for it. So each team fetches the inputs of an item that a later block will take.
  SHOAL_FN void prefetch_ahead() const {
    constexpr int bytes_ahead = 6 << 20;
    const Offset item = Direct::item() + bytes_ahead / (Plan.max_rows * (n + 1) * sizeof(Value));
    if (item >= problem_.batch.count) return;
    const auto fetch = [&]<int Columns, class T>(const Operand& operand, Fixed<Columns>, T) {
      const T* const first =
          static_cast<T*>(operand.data) + matrix_offset(problem_.batch, operand, item);
      constexpr int line = 128 / sizeof(T);
      repeat(Fixed<(Plan.max_rows * Columns - 1) / (line * team_size) + 1>{}, [&](int k) {
        const int start = (k * team_size + Crew<team_size, Plan.route.threads>::rank()) * line;
        if (start < rows_ * Columns) prefetch(first + start);
      });
    };
    const auto is_run = [&](const Operand& operand, int columns) {
      return operand.row_stride == columns && (columns == 1 || operand.column_stride == 1);
    };
    if (is_run(problem_.a, n) ||
        (problem_.a.row_stride == 1 && problem_.a.column_stride == rows_)) {
      if (Plan.a.way != Way::direct) fetch(problem_.a, Fixed<n>{}, Value());
    }
    if (Plan.form.task == HouseholderTask::qr || Plan.form.task == HouseholderTask::fit_wide)
      return;
    if (Plan.one_chunk != 0 && is_run(problem_.b, Plan.chunk))
      fetch(problem_.b, Fixed<Plan.chunk>{}, Value());
    if (Plan.form.weighted != 0 && problem_.weights.column_stride == 1)
      fetch(problem_.weights, Fixed<1>{}, Real());
  }

  SHOAL_FN static constexpr bool is_aligned(Passage passage) {
    return passage.way == Way::flat || passage.row_stride * sizeof(Value) % 16 == 0;
  }

  SHOAL_FN Stage<Value, int> stage(Passage passage) const {
    return {memory_.at<Value>(Place::shared, 0), passage.matrix_stride, passage.row_stride, 1};
  }

  /// Calls move(columns, operand, rows, stage) with the view that the mover should have.
  template <Passage Via, int MaxRows, class Move>
  SHOAL_FN void through(const Operand& operand, int rows, Move move) const {
    Stage<Value, int> view = stage(Via);
    if constexpr (Via.way == Way::flat) {
      constexpr int width = Via.layout.width;
      view.row_stride = width;
      move(Fixed<width>{}, operand,
           Rows<Fixed<(MaxRows * n + width - 1) / width>>{{}, rows * n / width}, view);
    } else {
      move(Fixed<n>{}, operand, Rows<Fixed<MaxRows>>{{}, rows}, view);
    }
  }

  template <Passage Via, int MaxRows, class P, class Tile>
  SHOAL_FN void send(P port, const Window& window, Tile& tile) const {
    if constexpr (Via.way == Way::direct) {
      Direct::store(port, window, tile);
    } else {
      if constexpr (in_registers<Tile>) {  // or else it is the stage
        mover_.sync();
        for_entries(tile, [&](Value x, int i, int j) {
          if (i < MaxRows) stage(Via)(matrix_, i, j) = x;
        });
      }
      through<Via, MaxRows>(
          operand_of(problem_, port), window.rows,
          [&]<int Columns>(Fixed<Columns>, const Operand& operand, auto rows, auto view) {
            mover_.template store<Via.layout, Columns, false, is_aligned(Via)>(
                operand, rows, Columns, view, [](int, int) { return 0; });
          });
    }
  }

  const HouseholderProblem& problem_;
  int rows_;
  int matrix_;
  HouseholderMemory at_;
  BlockMemory memory_;
  Mover<Plan.route.threads, matrices> mover_;
};

}  // namespace shoal::cuda
