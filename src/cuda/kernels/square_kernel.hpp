// The GPU's kernel for square matrices, for every operation and route.
#pragma once

#include "base/square_redo.hpp"
#include "cuda/kernels/square_plan.hpp"
#include "cuda/kernels/staging.hpp"
#include "shoal/algo/cholesky_team.hpp"
#include "shoal/algo/lu_team.hpp"
#include "shoal/algo/square_solo.hpp"
#include "shoal/algo/substitute_team.hpp"

namespace shoal::cuda {

/// One thread's part in the matrices of a block.
template <SquarePlan Plan>
class SquareBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  static constexpr int n = Plan.n;
  static constexpr int team_size = Plan.route.team;
  static constexpr int threads = Plan.route.threads;
  static constexpr int matrices = Plan.matrices();
  static constexpr bool solo = team_size == 1;
  /// Leaving out a triangle saves memory traffic once a row has several sectors.
  static constexpr bool skips = n * sizeof(Value) > 32;
  static constexpr Rows<Fixed<n>> rows{{}, n};

 public:
  SHOAL_FN SquareBlock(const SquareProblem& problem, Offset first, BlockMemory memory)
      : problem_(problem),
        first_(first + Offset{block_index()} * matrices),
        matrix_(matrices == 1 ? 0 : static_cast<int>(thread_index() / team_size)),
        memory_(memory),
        mover_(problem.batch, first_, memory.at<Offset>(Place::shared, at().offsets)) {}

  SHOAL_FN void run() {
    assume(thread_index() < threads);
    mover_.template start_load<Plan.a_layout, n, !solo>(
        problem_.a, rows, stage(at().a), [](int i, int j) { return !skips || form().reads(i, j); });
    if constexpr (form().takes_sides()) start_loading_sides(0, 0);
    if constexpr (solo) {
      SoloStorage<Value, n> storage;
      auto a = storage.square();
      if constexpr (form().takes_pivots()) move_pivots<true>(Solo{}, a.pivots);
      mover_.finish_loads();
      for_own_entries([&](int i, int j, Value& staged) { a(i, j) = staged; });
      run_with(a);
    } else {
      auto team = make_team<team_size, threads, 4>(shared<char>(at().partials));
      const Offset own = at().vectors + matrix_ * at().vectors_stride;
      TeamSquare<Value, decltype(team), n, Plan.route.first_held, Plan.route.sharing> a{
          team,
          &stage(at().a)(matrix_, 0, 0),
          static_cast<int>(at().a.row_stride),
          shared<Value>(own),
          shared<Value>(own + at().inverses),
          shared<RealOf<Value>>(own + at().scales),
          shared<int>(own + at().order),
          shared<int>(own + at().pivots),
          shared<int>(own + at().pivots),
          shared<int>(own + at().column_sizes),
          {}};
      if constexpr (form().takes_pivots()) move_pivots<true>(team, a.pivots);
      mover_.finish_loads();
      run_with(a);
    }
  }

 private:
  SHOAL_FN static constexpr SquareForm form() { return Plan.form; }

  SHOAL_FN static constexpr SquareMemory at() {
    constexpr SquarePlan plan = Plan;
    constexpr SquareMemory known(plan);
    return known;
  }

  template <class T>
  SHOAL_FN T* shared(Offset start) const {
    return memory_.at<T>(Place::shared, start);
  }

  SHOAL_FN auto stage(const StageShape& shape) const {
    return memory_.stage<Value, Place::shared>(shape);
  }

  SHOAL_FN bool leads() const { return thread_index() % team_size == 0 && mover_.is_live(matrix_); }

  template <class T>
  SHOAL_FN Strided<T> own_part(const Operand& operand) const {
    return {static_cast<T*>(operand.data) + mover_.offset(operand, matrix_), operand.row_stride,
            operand.column_stride};
  }

  template <class Visit>
  SHOAL_FN void for_own_entries(Visit visit) const {
    repeat(Fixed<n>{}, [&](int i) {
      repeat(Fixed<n>{}, [&](int j) { visit(i, j, stage(at().a)(matrix_, i, j)); });
    });
  }

  template <bool Load, class Team>
  SHOAL_FN void move_pivots(Team team, int* pivots) const {
    if (!mover_.is_live(matrix_)) {
      if (Load) share(team, Fixed<n>{}, [&](int k) { pivots[k] = k; });
      return;
    }
    const auto theirs = own_part<int>(problem_.pivots);
    share(team, Fixed<n>{},
          [&](int k) { (Load ? pivots[k] : theirs(0, k)) = Load ? theirs(0, k) : pivots[k]; });
  }

  template <class A>
  SHOAL_FN void run_with(A& a) {
    const Verdict<Value> verdict = factor<Plan.form>(a);
    CarefulMemo memo;
    SHOAL_ROLLED
    for (Offset pass = 0; pass < (Plan.passes != 0 ? problem_.passes.count : 1); ++pass) {
      Trust trust(verdict);
      store_results(a, verdict, pass, trust);
      if (leads()) report(problem_, first_ + matrix_, pass, verdict.status());
      redo_doubtful(a, trust, pass, memo);
    }
  }

  template <class A>
  SHOAL_FN void store_results(A& a, const Verdict<Value>& verdict, Offset pass,
                              Trust<Value>& trust) const {
    constexpr SquareOp op = form().op;
    if constexpr (form().is_determinant()) {
      if (leads()) {
        *own_part<Value>(problem_.x).data = op == SquareOp::det ? verdict.value() : verdict.sign();
        if (op == SquareOp::slogdet) *own_part<RealOf<Value>>(problem_.log).data = verdict.log();
      }
    } else if constexpr (op == SquareOp::cholesky || op == SquareOp::lu_factor) {
      if constexpr (op == SquareOp::cholesky) complete_cholesky(a, verdict);
      if constexpr (solo) for_own_entries([&](int i, int j, Value& staged) { staged = a(i, j); });
      if constexpr (op == SquareOp::lu_factor && solo) move_pivots<false>(Solo{}, a.pivots);
      if constexpr (op == SquareOp::lu_factor && !solo) move_pivots<false>(a.team, a.pivots);
      store_columns<n>(problem_.x, n);
    } else {
      const int sides =
          Plan.one_chunk != 0 ? Plan.chunk : (op == SquareOp::inv ? n : problem_.sides);
      SHOAL_ROLLED
      for (int side = 0; side < sides; side += Plan.chunk) {
        if (side > 0 || pass > 0) {
          mover_.sync();
          if constexpr (op != SquareOp::inv) start_loading_sides(pass, side);
          mover_.finish_loads();
        }
        solve_chunk(a, trust, side);
        store_columns<Plan.chunk>(from_side(problem_.x, pass * problem_.passes.x_step, side),
                                  min(sides - side, Plan.chunk));
      }
    }
  }

  SHOAL_FN static Operand from_side(Operand operand, Offset further, int side) {
    operand.data = static_cast<Value*>(operand.data) + further + side * operand.column_stride;
    return operand;
  }

  SHOAL_FN void start_loading_sides(Offset pass, int side) const {
    mover_.template start_load<Plan.b_layout, Plan.chunk, false>(
        from_side(problem_.b, pass * problem_.passes.b_step, side), rows, stage(at().x),
        [&](int, int j) { return Plan.one_chunk != 0 || side + j < problem_.sides; });
  }

  template <int Columns>
  SHOAL_FN void store_columns(const Operand& operand, int columns) const {
    mover_.template store<Plan.x_layout, Columns, false, !solo && Plan.x_replaces_a()>(
        operand, rows, columns, stage(at().x), [](int, int) { return 0; });
  }

  /// Fills the stage with the columns of x from `side` on.
  template <class A>
  SHOAL_FN void solve_chunk(A& a, Trust<Value>& trust, int side) const {
    const auto staged = [&](int i, int c) -> Value& { return stage(at().x)(matrix_, i, c); };
    if constexpr (!solo) {
      substitute(
          a, form(), trust, Fixed<Plan.chunk>{},
          [&](int i, int c) {
            return form().op == SquareOp::inv ? Value(i == side + c ? 1 : 0) : staged(i, c);
          },
          [&](int i, int c, Value x) {
            staged(i, c) = form().op == SquareOp::inv ? x * a.scales[min(side + c, n - 1)] : x;
          });
    } else {
      Array<Value, n> x;
      if constexpr (form().op == SquareOp::inv) {
        invert(a, trust, x.items,
               [&](int j, auto column) { repeat(a.n, [&](int i) { staged(i, j) = column(i); }); });
      } else {
        repeat(Plan.chunk, [&](int c) {
          repeat(a.n, [&](int i) { x[i] = staged(i, c); });
          const auto column = [&](int i, int) -> Value& { return x[i]; };
          substitute(a, form(), trust, column, Fixed<1>{});
          repeat(a.n, [&](int i) { staged(i, c) = x[i]; });
        });
      }
    }
  }

  /// A lone thread redoes its own matrix. Otherwise the whole block takes each in turn, since the
  /// teams of a warp cannot go separate ways.
  template <class A>
  SHOAL_FN void redo_doubtful(A& a, const Trust<Value>& trust, Offset pass,
                              CarefulMemo& memo) const {
    const bool doubtful = !trust.trusted && mover_.is_live(matrix_);
    if constexpr (solo) {
      if (!form().is_determinant()) mover_.sync();  // other threads store this one's results
      if (doubtful) redo_alone(problem_, first_ + matrix_, pass, trust.sound);
    } else {
      if (!Crew<team_size, threads>::any_in_crew(doubtful)) return;
      int* const doubts = shared<int>(at().doubts);
      constexpr int of_status = 1;
      constexpr int of_results = 2;
      const int doubt =
          combined(a.team, doubtful ? (trust.sound ? of_status : of_results) : 0, Maximum{});
      if (a.team.rank() == 0) doubts[matrix_] = doubt;
      mover_.sync();
      repeat(matrices, [&](int matrix) {
        if (doubts[matrix] != 0)
          memo = redo_together(problem_, first_ + matrix, pass, doubts[matrix] == of_status,
                               memory_.shared, memo);
      });
      mover_.sync();
    }
  }

  SHOAL_RARE static void redo_alone(const SquareProblem& problem, Offset item, Offset pass,
                                    bool sound) {
    CarefulStorage<Value, n> storage;
    Solo team;
    CarefulSquare<Value, Solo> careful(team, n, storage.matrix, storage.vectors);
    redo(careful, form(), problem, item, pass, sound);
  }

  SHOAL_RARE static CarefulMemo redo_together(const SquareProblem& problem, Offset item,
                                              Offset pass, bool sound, char* shared,
                                              CarefulMemo memo) {
    auto team = make_team<threads, threads, 4>(shared + at().partials);
    CarefulSquare<Value, decltype(team)> careful(team, n, shared + at().careful_matrix,
                                                 shared + at().careful_vectors, memo);
    redo(careful, form(), problem, item, pass, sound);
    return careful.memo();
  }

  const SquareProblem& problem_;
  Offset first_;
  int matrix_;
  BlockMemory memory_;
  Mover<threads, matrices> mover_;
};

}  // namespace shoal::cuda
