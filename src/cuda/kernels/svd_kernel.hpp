// The GPU's kernel for each SvdTask, on every route.
#pragma once

#include "cuda/kernels/svd_tiles.hpp"
#include "shoal/algo/polar.hpp"

namespace shoal::cuda {

/// One thread's part in the decompositions of a block. It is also their sink.
template <SvdPlan Plan>
class SvdBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Real = RealOf<Value>;
  static constexpr int n = Plan.columns;
  static constexpr int team_size = Plan.route.team;
  static constexpr int matrices = Plan.matrices();
  static constexpr SvdTask task = Plan.task;
  static constexpr Place a_place = Plan.route.a;
  static constexpr Place v_place = Plan.route.v;
  static constexpr Place work_place = Plan.route.work;

 public:
  SHOAL_FN SvdBlock(const SvdLaunch& launch, Offset first, BlockMemory memory)
      : problem_(launch.problem),
        handover_(launch.handover),
        rows_(Plan.exact != 0 ? Plan.max_rows : problem_.rows),
        matrix_(matrices == 1 ? 0 : static_cast<int>(thread_index() / team_size)),
        at_(memory_layout<SvdMemory, Plan>(rows_)),
        memory_{memory.shared, memory.workspace + block_index() * at_.used.workspace_bytes},
        mover_(problem_.batch, first + Offset{block_index()} * matrices,
               memory_.at<Offset>(Place::shared, at_.offsets)) {}

  SHOAL_FN void run() {
    assume(thread_index() < Plan.route.threads);
    with_svd_tiles<Plan>(
        rows_, matrix_, at_, memory_, handover_,
        [&](auto& a, auto& v, const auto& work, auto decompose) SHOAL_INLINED {
          const auto a_stage = memory_.stage<Value, a_place>(at_.a);
          mover_.template load<Plan.a_layout, n, a_place == Place::shared>(problem_.a, rows(),
                                                                           a_stage);
          if constexpr (is_hermitian(task)) {
            fill_hermitian(a, a_stage, matrix_);
          } else {
            fill_tile(a, a_stage, matrix_);
          }
          const SvdSettings settings{Plan.vectors != 0, Plan.transposed != 0, problem_.max_sweeps,
                                     problem_.tolerance};
          const auto decomposed = decompose(settings);
          if constexpr (is_hermitian(task)) {
            finish_eigh(decomposed, a, work, settings.vectors, task != SvdTask::eigh, *this);
          } else if constexpr (is_polar(task)) {
            finish_polar(decomposed, a, v, work, settings, task == SvdTask::rotation, *this);
          } else {
            finish_svd(decomposed, a, v, work, settings, *this);
          }
          if constexpr (Plan.block_columns > 0) {
            auto block = make_tile<a_place, Plan.a_slots(), block_columns, Plan.unrolling()>(
                a.team, rows_, memory_.stage<Value, a_place>(at_.block), matrix_);
            const auto known = Plan.route.method == SvdMethod::library
                                   ? handed<const Value>(handover_.lefts, rows_, rows_)
                                   : Strided<const Value>{};
            finish_basis(decomposed, a, block, known, work, settings, *this);
          }
        });
  }

  SHOAL_FN void sync() const { mover_.sync(); }

  SHOAL_FN void status(int code) const {
    if (problem_.status.data != nullptr && thread_index() % team_size == 0 &&
        mover_.is_live(matrix_)) {
      static_cast<int*>(problem_.status.data)[mover_.offset(problem_.status, matrix_)] = code;
    }
  }

  SHOAL_FN void value(int j, int rank, Real s) const {
    if constexpr (Plan.vectors != 0) {
      if (a_place == Place::registers || v_place == Place::registers)
        table(at_.ranks)(matrix_, 0, j) = rank;
      if (a_place != Place::registers || v_place != Place::registers)
        table(at_.shifts)(matrix_, 0, rank) = j - rank;
    }
    memory_.stage<Real, work_place>(at_.values)(matrix_, 0, rank) = s;
  }

  SHOAL_FN void values_done() const {
    mover_.template store<Plan.values_layout, n, false>(problem_.values, Rows<Fixed<1>>{{}, 1}, n,
                                                        memory_.stage<Real, work_place>(at_.values),
                                                        [](int, int) { return 0; });
  }

  template <class Tile>
  SHOAL_FN void left(Tile& u, Real bias) const {
    store_sorted<Plan.left_layout, Plan.conjugate_left != 0>(
        problem_.left, rows(), u, memory_.stage<Value, a_place>(at_.a), bias);
  }

  template <class Tile>
  SHOAL_FN void right(Tile& v, Real bias) const {
    store_sorted<Plan.right_layout, Plan.conjugate_right != 0>(
        problem_.right, Rows<Fixed<n>>{{}, n}, v, memory_.stage<Value, v_place>(at_.v), bias);
  }

  template <class Tile>
  SHOAL_FN void more_left(Tile& block, int first, Real bias) const {
    const auto stage = memory_.stage<Value, a_place>(at_.block);
    mover_.sync();
    for_entries(block, [&](Value x, int i, int j) { stage(matrix_, i, j) = biased(x, bias); });
    Operand part = problem_.left;
    part.data = static_cast<Value*>(part.data) + first * part.column_stride;
    mover_.template store<Plan.left_layout, block_columns, Plan.conjugate_left != 0>(
        part, rows(), min(block_columns, rows_ - first), stage, [](int, int) { return 0; });
    mover_.sync();
  }

  /// A's stage is free if A is in registers.
  template <class Fill>
  SHOAL_FN void isometry(Fill fill) const {
    output<Plan.left_layout, a_place == Place::registers>(problem_.left, rows(), fill);
  }

  /// And by now it is if V is what P is made of.
  template <class Fill>
  SHOAL_FN void stretch(Fill fill) const {
    if (problem_.right.data == nullptr) return;
    output<Plan.right_layout, Plan.transposed == 0 && a_place != Place::workspace>(
        problem_.right, Rows<Fixed<n>>{{}, n}, fill);
  }

 private:
  static constexpr int block_columns = Plan.block_columns > 0 ? Plan.block_columns : 1;

  /// Calls fill(put), whose entries go through A's stage if Staged, and otherwise straight out.
  template <Layout L, bool Staged, class Bound, class Fill>
  SHOAL_FN void output(const Operand& operand, Rows<Bound> rows, Fill fill) const {
    if constexpr (Staged) {
      const auto stage = memory_.stage<Value, a_place>(at_.a);
      mover_.sync();
      fill([&](int i, int j, Value x) { stage(matrix_, i, j) = x; });
      mover_.template store<L, n, false>(operand, rows, n, stage, [](int, int) { return 0; });
    } else {
      const bool live = mover_.is_live(matrix_);
      const Strided<Value> to{
          static_cast<Value*>(operand.data) + mover_.offset(operand, live ? matrix_ : 0),
          operand.row_stride, operand.column_stride};
      fill([&](int i, int j, Value x) {
        if (live) to(i, j) = x;
      });
    }
  }

  SHOAL_FN auto rows() const { return bounded_rows<Plan.max_rows>(rows_); }

  SHOAL_FN auto table(const StageShape& shape) const {
    return memory_.stage<int, work_place>(shape);
  }

  /// Columns in registers are sorted on their way into the stage, and others on their way out.
  template <Layout L, bool Conjugate, class Bound, class Tile, class Index>
  SHOAL_FN void store_sorted(const Operand& operand, Rows<Bound> rows, Tile& tile,
                             Stage<Value, Index> stage, Real bias) const {
    mover_.sync();
    if constexpr (in_registers<Tile>) {
      repeat(tile.columns(), [&](int j) {
        const int column = table(at_.ranks)(matrix_, 0, j);
        for_slots(tile, 0, [&](int slot) {
          stage(matrix_, row_of(tile, slot), column) = biased(tile(slot, j), bias);
        });
      });
    } else {
      transform(tile, [&](Value x) { return biased(x, bias); });
    }
    mover_.template store<L, n, Conjugate>(operand, rows, n, stage, [&](int matrix, int j) {
      return in_registers<Tile> ? 0 : table(at_.shifts)(matrix, 0, j);
    });
  }

  const SvdProblem& problem_;
  const Handover& handover_;
  int rows_;
  int matrix_;
  SvdMemory at_;
  BlockMemory memory_;
  Mover<Plan.route.threads, matrices> mover_;
};

}  // namespace shoal::cuda
