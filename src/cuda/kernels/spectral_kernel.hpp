// The GPU's kernel for all that rests on singular values, on every route of the SVD.
#pragma once

#include "base/atomic.hpp"
#include "cuda/kernels/item_io.hpp"
#include "cuda/kernels/spectral_plan.hpp"
#include "cuda/kernels/svd_tiles.hpp"
#include "shoal/algo/spectral_fit.hpp"

namespace shoal::cuda {

/// The io of a spectral kernel. The matrix comes through the SVD's stage, and a pseudo-inverse that
/// is formed from registers leaves through it.
template <SpectralPlan Plan, class Value, class Direct, class Stage>
struct SpectralIo : Direct {
  const SpectralLaunch& launch;
  Mover<Plan.route.threads, Plan.matrices()> mover;
  Stage stage;
  int matrix;

  template <class Tile>
  SHOAL_FN void load(PortTag<Port::a> /*port*/, const Window& window, Tile& a) const {
    mover.template load<Plan.a_layout, Plan.columns, Plan.route.a == Place::shared>(
        launch.tall, bounded_rows<Plan.max_rows>(window.rows), stage);
    fill_tile(a, stage, matrix);
  }

  template <Port P, class Fill>
  SHOAL_FN void output(PortTag<P> port, const Window& window, Fill fill) const {
    if constexpr (P == Port::x && Plan.form.task == SpectralTask::pinv &&
                  Plan.route.a == Place::registers) {
      fill([&](int i, int j, Value x) { stage(matrix, j, i) = x; });
      mover.template store<Plan.left_layout, Plan.columns, false>(
          launch.tall_inverse, bounded_rows<Plan.max_rows>(window.columns), Plan.columns, stage,
          [](int, int) { return 0; });
    } else {
      Direct::output(port, window, fill);
    }
  }
};

/// One thread's part in the items of a block.
template <SpectralPlan Plan>
class SpectralBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Real = RealOf<Value>;
  static constexpr int team_size = Plan.route.team;
  static constexpr int threads = Plan.route.threads;
  static constexpr int matrices = Plan.matrices();
  using Teams = Crew<team_size, threads>;

 public:
  SHOAL_FN SpectralBlock(const SpectralLaunch& launch, Offset first, BlockMemory memory)
      : launch_(launch),
        problem_(launch.problem),
        first_(first + Offset{block_index()} * launch.span),
        span_(static_cast<int>(problem_.batch.count - first_ < launch.span
                                   ? problem_.batch.count - first_
                                   : launch.span)),
        rows_(Plan.exact != 0 ? Plan.max_rows : problem_.longer()),
        matrix_(matrices == 1 ? 0 : static_cast<int>(thread_index() / team_size)),
        at_(memory_layout<SpectralMemory, Plan>(rows_)),
        memory_{memory.shared, memory.workspace + block_index() * at_.used.workspace_bytes} {}

  SHOAL_FN void run() {
    assume(thread_index() < threads);
    if constexpr (Plan.form.task == SpectralTask::fit) {
      const int* const list = list_doubts();
      const int count = list[0];
      SHOAL_ROLLED
      for (int done = 0; done < count; done += matrices) {
        const int live = min(count - done, matrices);
        const int* const places = list + 1 + done;
        run_item(places[min(matrix_, live - 1)], {problem_.batch, first_, offsets(), places, live});
      }
    } else {
      run_item(min(matrix_, span_ - 1), {problem_.batch, first_, offsets()});
    }
  }

 private:
  /// The count of the block's items that are in doubt, and then their places. So only those cost
  /// anything, and they fill the teams.
  SHOAL_FN const int* list_doubts() const {
    int* const list = memory_.at<int>(Place::shared, at_.list);
    if (thread_index() == 0) list[0] = 0;
    Teams::sync_crew();
    const auto enlist = [&](int place) { list[1 + take_ticket(list)] = place; };
    if (problem_.batch.rank == 1) {  // with all of the loads in flight at once
      const auto place = [](int k) { return k * threads + static_cast<int>(thread_index()); };
      constexpr Fixed<(longest_span + threads - 1) / threads> turns;
      const auto* const ranks = static_cast<const int*>(problem_.rank.data);
      const auto own = generate(turns, [&](int k) {
        return place(k) < span_ ? ranks[(first_ + place(k)) * problem_.rank.batch_strides[0]] : 0;
      });
      repeat(turns, [&](int k) {
        if (own[k] == rank_in_doubt) enlist(place(k));
      });
    } else {
      Crew<threads, threads> block;
      share(block, span_, [&](int place) {
        if (is_to_do(problem_, first_ + place)) enlist(place);
      });
    }
    Teams::sync_crew();
    return list;
  }

  SHOAL_FN Offset* offsets() const { return memory_.at<Offset>(Place::shared, at_.offsets); }

  SHOAL_FN void run_item(int place, const Mover<threads, matrices>& mover) const {
    constexpr KnownForm<Plan.form> form;
    const SpectralSettings settings = settings_of(problem_);
    const ItemIo<Value, SpectralProblem, team_size, threads> direct(problem_, first_ + place,
                                                                    mover.is_live(matrix_));
    const auto stage = memory_.stage<Value, Plan.route.a>(at_.a);
    const SpectralIo<Plan, Value, ItemIo<Value, SpectralProblem, team_size, threads>,
                     decltype(stage)>
        io{direct, launch_, mover, stage, matrix_};
    const Offset own = at_.vectors + matrix_ * static_cast<int>(at_.vectors_stride);
    const SpectralWork<Value> work(form(), memory_.at<Real>(at_.place, own), Plan.columns,
                                   memory_.at<Real>(at_.place, own + at_.short_bytes),
                                   Plan.form.wide ? Plan.columns : rows_);
    with_svd_tiles<Plan>(rows_, matrix_, at_, memory_, launch_.handover,
                         [&](auto& a, auto& v, const auto& svd_work, auto decompose) SHOAL_INLINED {
                           Spectrum spectrum(
                               a, v, svd_work.values, work, form, settings, io,
                               [&]() SHOAL_INLINED { return decompose({Plan.vectors != 0}); });
                           if constexpr (!Plan.form.fits()) {
                             spectrum.run();
                           } else if constexpr (Plan.form.wide) {
                             fit_by_spectrum(spectrum, v, a);
                           } else {
                             fit_by_spectrum(spectrum, a, v);
                           }
                         });
  }

  const SpectralLaunch& launch_;
  const SpectralProblem& problem_;
  Offset first_;
  int span_;
  int rows_;
  int matrix_;
  SpectralMemory at_;
  BlockMemory memory_;
};

}  // namespace shoal::cuda
