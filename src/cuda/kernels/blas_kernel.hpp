// The two BLAS kernels (see blas_plan.hpp). Each deals out patches to teams.
#pragma once

#include "cuda/kernels/blas_plan.hpp"
#include "cuda/kernels/staging.hpp"
#include "cuda/kernels/teams.hpp"
#include "shoal/algo/blas_patch.hpp"

namespace shoal::cuda {

/// What both kernels do with a patch. Its lines come in runs of RowRun or ColumnRun, and the runs
/// of neighbouring patches are next to each other, so that their accesses are wide and do not
/// conflict.
template <BlasPlan Plan, int Unroll, int RowRun = 1, int ColumnRun = 1>
class PatchWorker {
  static constexpr int rows = Plan.route.patch_rows;
  static constexpr int columns = Plan.route.patch_columns;

 public:
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Team = decltype(make_team<Plan.route.team, Plan.route.threads, 0>(nullptr));

  SHOAL_FN explicit PatchWorker(const BlasProblem& problem)
      : patches_{Multiplier<Value>(problem.alpha), Multiplier<Value>(problem.beta)} {}

  /// A team that is not `live` only keeps the others of its warp company.
  template <class Unsigned, class A, class B, class C>
  SHOAL_FN void run(const PatchGrid& grid, Unsigned patch, bool live, const A& a, const B& b,
                    const C& c) const {
    const bool down_first = Plan.route.order == Order::columns;
    const Unsigned line = down_first ? grid.down : grid.across;
    const auto down = static_cast<int>(down_first ? patch % line : patch / line);
    const auto across = static_cast<int>(down_first ? patch / line : patch % line);
    const auto own_columns = spread<columns, ColumnRun>(across, grid.across, c.shape.columns, live);
    if constexpr (Plan.form.task == BlasTask::solve) {
      patches_.template solve<rows>(a, c, own_columns);
    } else {
      const auto own_rows = spread<rows, RowRun>(down, grid.down, c.shape.rows, true);
      if constexpr (Plan.form.task == BlasTask::product) {
        patches_.multiply(a, b, c, own_rows, own_columns);
      } else {
        patches_.update(a, b, c, Plan.form.paired != 0, own_rows, own_columns, may_store);
      }
    }
  }

 private:
  template <int N, int Run>
  SHOAL_FN static Lines<N> spread(int patch, int patches, int extent, bool live) {
    Lines<N> lines;
    repeat(Fixed<N>{}, [&](int k) {
      const int index = (k / Run * patches + patch) * Run + k % Run;
      const bool exists = (k / Run + 1) * patches * Run <= extent || index < extent;
      lines.index[k] = exists ? index : patch * Run;
      lines.live[k] = exists && live;
    });
    return lines;
  }

  /// In a square patch, one run of rows is wholly above or below another of columns.
  static constexpr auto may_store = [](int r, int l) {
    if (rows != columns || RowRun != ColumnRun) return true;
    return Plan.form.c.upper != 0 ? r / RowRun <= l / RowRun : r / RowRun >= l / RowRun;
  };

  Patches<Value, Team, Unroll> patches_;
};

template <BlasPlan Plan>
class StagedBlasBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  static constexpr int threads = Plan.route.threads;
  static constexpr int matrices = Plan.route.matrices;
  static constexpr int team = Plan.route.team;
  static constexpr BlasMemory at{Plan};

  /// How many lines of a patch one access can reach.
  SHOAL_FN static constexpr int run_of(bool contiguous, const LineStage& stage, int lines) {
    return contiguous && lines % stage.width == 0 ? stage.width : 1;
  }
  static constexpr int row_run =
      run_of(Plan.a.by_columns != 0 && Plan.form.a.is_plain(), at.a, Plan.route.patch_rows);
  static constexpr int column_run = [] {
    const int lines = Plan.route.patch_columns;
    if (Plan.form.gram != 0) return run_of(Plan.a.by_columns != 0, at.a, lines);
    if (Plan.form.task == BlasTask::solve) return run_of(Plan.c.by_columns == 0, at.c, lines);
    return run_of(Plan.b.by_columns == 0, at.b, lines);
  }();
  static constexpr int unroll = [] {
    const int terms = (Plan.form.depth() + team - 1) / team;
    const int most = Plan.route.patch_rows * Plan.route.patch_columns >= 16 ? 4 : 8;
    if (Plan.form.task == BlasTask::solve || Plan.form.a.storage == Storage::band) return 4;
    return terms > most ? most : (terms > 0 ? terms : 1);
  }();
  using Worker = PatchWorker<Plan, unroll, row_run, column_run>;

 public:
  SHOAL_FN StagedBlasBlock(const BlasProblem& problem, Offset first, BlockMemory memory)
      : problem_(problem),
        memory_(memory),
        first_(first + Offset{block_index()} * matrices),
        mover_(problem.batch, first_, memory.at<Offset>(Place::shared, at.offsets)) {}

  SHOAL_FN void run() const {
    start_load<Plan.form.a, Plan.a, at.a>(problem_.a);
    if constexpr (Plan.form.gram == 0) start_load<Plan.form.b, Plan.b, at.b>(problem_.b);
    if constexpr (Plan.route.skips_c == 0) {
      if (problem_.reads_c()) start_load<Plan.form.c, Plan.c, at.c>(problem_.c);
    }
    const Worker worker(problem_);
    mover_.finish_loads();

    constexpr PatchGrid grid(Plan.form, Plan.route);
    constexpr unsigned each = grid.size();
    constexpr unsigned total = matrices * each;
    constexpr unsigned teams = threads / team;
    SHOAL_ROLLED
    for (unsigned start = 0; start < total; start += teams) {
      const unsigned own = start + thread_index() / team;
      const bool exists = total % teams == 0 || own < total;
      if (team > 1 ? !any_in_warp(exists) : !exists) continue;
      const unsigned unit = exists ? own : total - 1;
      const int item = static_cast<int>(unit / each);
      worker.run(grid, unit % each, exists && (Plan.route.skips_c == 0 || mover_.is_live(item)),
                 staged<Plan.form.a, Plan.a, at.a>(item), right(item), target(item));
    }

    if constexpr (Plan.route.skips_c == 0) {
      mover_.template store<Plan.c.layout, at.c.length, false, (at.c.width > 1)>(
          as_lines<Plan.c>(problem_.c), Rows<Fixed<at.c.lines>>{{}, at.c.lines}, at.c.length,
          stage<at.c>(), [](int, int) { return 0; }, Wanted<Plan.form.c, Plan.c>{});
    }
  }

 private:
  template <BlasStaging How>
  SHOAL_FN static Operand as_lines(const Operand& operand) {
    return How.by_columns != 0 ? transposed(operand) : operand;
  }

  /// The entries of an array that hold those of its matrix.
  template <Structure Shape, BlasStaging How>
  struct Wanted {
    SHOAL_FN bool operator()(int line, int place) const {
      constexpr Structure shape = Shape;
      return Shape.storage != Storage::full ||
             (How.by_columns != 0 ? shape.stores(place, line) : shape.stores(line, place));
    }
  };

  template <LineStage At>
  SHOAL_FN Stage<Value, int> stage() const {
    return {memory_.at<Value>(Place::shared, At.start), At.matrix_stride, At.pitch, 1};
  }

  template <Structure Shape, BlasStaging How, LineStage At>
  SHOAL_FN void start_load(const Operand& operand) const {
    const auto by = [&](const auto& mover) {
      mover.template start_load<How.layout, At.length, (At.width > 1)>(
          as_lines<How>(operand), Rows<Fixed<At.lines>>{{}, At.lines}, stage<At>(),
          Wanted<Shape, How>{});
    };
    if constexpr (Shape.has_entries() && How.shared != 0) {
      by(Mover<threads, 1>(Batch{1, 1, {1}}, 0, memory_.at<Offset>(Place::shared, at.offsets)));
    } else if constexpr (Shape.has_entries()) {
      by(mover_);
    }
  }

  template <Structure Shape>
  SHOAL_FN static auto access(Value* data, int pitch, bool by_columns) {
    constexpr Structure shape = Shape;  // NVRTC would load the parameter itself from memory
    return Accessor<Value, int, Shape.is_plain()>(shape, data, by_columns ? 1 : pitch,
                                                  by_columns ? pitch : 1);
  }

  template <Structure Shape, BlasStaging How, LineStage At>
  SHOAL_FN auto staged(int item, bool turned = false) const {
    return access<Shape>(&stage<At>()(How.shared != 0 ? 0 : item, 0, 0), At.pitch,
                         (How.by_columns != 0) != turned);
  }

  SHOAL_FN auto right(int item) const {
    if constexpr (Plan.form.gram != 0) {
      return staged<Plan.form.b, Plan.a, at.a>(item, true);
    } else {
      return staged<Plan.form.b, Plan.b, at.b>(item);
    }
  }

  SHOAL_FN auto target(int item) const {
    if constexpr (Plan.route.skips_c != 0) {
      constexpr int alignment = Plan.c.layout.width * sizeof(Value);
      auto* const data =
          static_cast<Value*>(problem_.c.data) + (first_ + item) * (at.c.lines * at.c.length);
      return access<Plan.form.c>(static_cast<Value*>(__builtin_assume_aligned(data, alignment)),
                                 at.c.length, Plan.c.by_columns != 0);
    } else {
      return staged<Plan.form.c, Plan.c, at.c>(item);
    }
  }

  const BlasProblem& problem_;
  BlockMemory memory_;
  Offset first_;
  Mover<threads, matrices> mover_;
};

/// Its launch counts patches, not items.
template <BlasPlan Plan>
class DirectBlasBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Unsigned = unsigned long long;
  static constexpr int team = Plan.route.team;
  static constexpr int unroll = Plan.route.patch_rows * Plan.route.patch_columns >= 8 ? 2 : 4;

 public:
  SHOAL_FN DirectBlasBlock(const BlasProblem& problem, Offset first, BlockMemory /*memory*/)
      : problem_(problem),
        unit_(first + Offset{block_index()} * (Plan.route.threads / team) + thread_index() / team) {
  }

  SHOAL_FN void run() const {
    constexpr BlasRoute route = Plan.route;
    constexpr Unsigned side_by_side = route.order == Order::batch ? interleaved_items : 1;
    const PatchGrid grid(form(), route);
    const Unsigned round = unit_ / side_by_side;
    const auto own = static_cast<Offset>(round / grid.size() * side_by_side + unit_ % side_by_side);
    const bool live = own < problem_.batch.count;
    if (team > 1 ? !any_in_warp(live) : !live) return;
    const Offset item = live ? own : problem_.batch.count - 1;
    const auto access = [&]<bool Plain>(const Structure& shape, const Operand& operand) {
      return Accessor<Value, Offset, Plain>(
          shape, static_cast<Value*>(operand.data) + matrix_offset(problem_.batch, operand, item),
          operand.row_stride, operand.column_stride);
    };
    PatchWorker<Plan, unroll>(problem_).run(
        grid, live ? round % grid.size() : grid.size() - 1, live,
        access.template operator()<Plan.form.a.is_plain()>(form().a, problem_.a),
        access.template operator()<true>(form().b, problem_.b),
        access.template operator()<Plan.form.c.is_plain()>(form().c, problem_.c));
  }

 private:
  /// The plan's, with the problem's sizes.
  SHOAL_FN BlasForm form() const {
    constexpr BlasForm known = Plan.form;
    BlasForm form = known;
    take_sizes(form, problem_.form);
    return form;
  }

  const BlasProblem& problem_;
  Unsigned unit_;
};

}  // namespace shoal::cuda
