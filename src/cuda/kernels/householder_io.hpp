// The `io` (see shoal/algo/ports.hpp) of a Householder kernel, which stages what is large.
#pragma once

#include "cuda/kernels/householder_plan.hpp"
#include "cuda/kernels/item_io.hpp"
#include "cuda/kernels/tiles.hpp"

namespace shoal::cuda {

template <HouseholderPlan Plan>
using DirectIo = ItemIo<ValueOfKind<Plan.real_bytes, Plan.is_complex>, HouseholderProblem,
                        Plan.route.team, Plan.route.threads>;

template <HouseholderPlan Plan>
class HouseholderIo : public DirectIo<Plan> {
  using Direct = DirectIo<Plan>;
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Real = RealOf<Value>;
  static constexpr int n = Plan.columns;
  static constexpr int team_size = Plan.route.team;

 public:
  /// The block has the items from `first` on, of which this team takes number `matrix`.
  SHOAL_FN HouseholderIo(const HouseholderProblem& problem, Offset first, int matrix, int rows,
                         const HouseholderMemory& at, char* shared)
      : Direct(problem, first + matrix < problem.batch.count ? first + matrix : first,
               first + matrix < problem.batch.count),
        problem_(problem),
        rows_(rows),
        matrix_(matrix),
        stages_(reinterpret_cast<Value*>(shared)),
        chunk_stage_(reinterpret_cast<Value*>(shared + at.chunk_stage)),
        mover_(problem.batch, first, reinterpret_cast<Offset*>(shared + at.offsets)) {}

  /// Sets A on its way.
  SHOAL_FN void start() const {
    if constexpr (Plan.a.way != Way::direct) {
      through<Plan.a, Plan.max_rows>(
          problem_.a, rows_, [&]<int Columns>(Fixed<Columns>, const auto&... view) {
            mover_.template start_load<Plan.a.layout, Columns, is_aligned(Plan.a)>(
                view..., [](int, int) { return true; });
          });
    }
    if constexpr (Plan.in_registers()) prefetch_ahead();
  }

  template <class Tile>
  SHOAL_FN void load(PortTag<Port::a> port, const Window& window, Tile& a) const {
    if constexpr (Plan.a.way == Way::direct) {
      if constexpr (Plan.route.a == Place::shared) {
        if (problem_.a.column_stride == 1) {
          const auto given = Direct::input(port, window);
          along_rows(a, [&](int i, int j) {
            start_copy(&a.entry(i, j), &given(i, min(j, n - 1)), j < n);
          });
          return mover_.finish_loads();
        }
      }
      Direct::load(port, window, a);
    } else {
      mover_.finish_loads();
      assign(a, [&](int i, int j) { return stage(Plan.a)(matrix_, i, j); });
      if (Plan.r_place() == Place::shared) mover_.sync();
    }
  }

  template <class Tile>
  SHOAL_FN void store(PortTag<Port::x> port, const Window& window, Tile& x) const {
    copy_out(*this, port, window, x);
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

  template <class Tile>
  SHOAL_FN void load(PortTag<Port::b> port, const Window& window, Tile& b) const {
    if constexpr (Plan.b.way == Way::direct) {
      Direct::load(port, window, b);
    } else {
      constexpr int bound = Plan.form.task == HouseholderTask::fit_wide ? n : Plan.max_rows;
      const auto staged = chunk_stage(Plan.b);
      mover_.sync();
      mover_.from(window.first_column * problem_.b.column_stride)
          .template start_load<Plan.b.layout, Plan.chunk, false>(
              problem_.b, Rows<Fixed<bound>>{{}, window.rows}, staged,
              [&](int, int j) { return j < window.columns; });
      mover_.finish_loads();
      assign(b, [&](int i, int j) { return i < bound ? staged(matrix_, i, j) : Value(0); });
    }
  }

  /// The chunks of a solution, of a wide matrix's R, or of a complete Q.
  template <Port P, class Fill>
  SHOAL_FN void output(PortTag<P> port, const Window& window, Fill fill) const {
    if constexpr ((P == Port::x || P == Port::q) && Plan.x.way != Way::direct) {
      send_chunk(operand_of(problem_, port), window, fill);
    } else {
      Direct::output(port, window, fill);
    }
  }

 private:
  /// Shares out the entries of a tile in memory, and its padding, so that lanes go along its rows.
  template <class Tile, class Visit>
  SHOAL_FN static void along_rows(Tile& tile, Visit visit) {
    constexpr unsigned pitch = whole_panels(n);
    share(tile.team, tile.rows * whole_panels(n), [&](unsigned k) { visit(k / pitch, k % pitch); });
  }

  template <class Fill>
  SHOAL_FN void send_chunk(const Operand& operand, const Window& window, Fill fill) const {
    constexpr int bound = Plan.form.task == HouseholderTask::fit_tall ? n : Plan.max_rows;
    const auto staged = chunk_stage(Plan.x);
    mover_.sync();
    fill([&](int i, int j, Value x) { staged(matrix_, i, j) = x; });
    mover_.from(window.first_column * operand.column_stride)
        .template store<Plan.x.layout, Plan.chunk, false>(
            operand, Rows<Fixed<bound>>{{}, window.rows}, window.columns, staged,
            [](int, int) { return 0; });
  }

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
    return {stages_, passage.matrix_stride, passage.row_stride, 1};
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
      if constexpr (Plan.route.a == Place::shared) {
        if (operand_of(problem_, port).column_stride == 1) {
          mover_.sync();
          Direct::output(port, window, [&](auto put) {
            along_rows(tile, [&](int i, int j) {
              if (window.holds(i, j)) put(i, j, tile.entry(i, j));
            });
          });
          return mover_.sync();
        }
      }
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

  SHOAL_FN Stage<Value, int> chunk_stage(Passage passage) const {
    return {chunk_stage_, passage.matrix_stride, passage.row_stride, 1};
  }

  const HouseholderProblem& problem_;
  int rows_;
  int matrix_;
  Value* stages_;
  Value* chunk_stage_;
  Mover<Plan.route.threads, Plan.matrices()> mover_;
};

}  // namespace shoal::cuda
