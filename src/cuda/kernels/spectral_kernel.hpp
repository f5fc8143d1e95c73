// The GPU's kernel for all that rests on singular values, on every route of the SVD.
#pragma once

#include "base/atomic.hpp"
#include "cuda/kernels/item_io.hpp"
#include "cuda/kernels/spectral_plan.hpp"
#include "cuda/kernels/svd_tiles.hpp"
#include "shoal/algo/spectral_fit.hpp"

namespace shoal::cuda {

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
      : problem_(launch.problem),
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
      for (int done = 0; done < count; done += matrices)
        run_item(list[1 + min(done + matrix_, count - 1)], done + matrix_ < count);
    } else {
      run_item(min(matrix_, span_ - 1), matrix_ < span_);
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

  SHOAL_FN void run_item(int place, bool live) const {
    constexpr KnownForm<Plan.form> form;
    const SpectralSettings settings = settings_of(problem_);
    ItemIo<Value, SpectralProblem, team_size, threads> io(problem_, first_ + place, live);
    const Offset own = at_.vectors + matrix_ * static_cast<int>(at_.vectors_stride);
    const SpectralWork<Value> work(form(), memory_.at<Real>(at_.place, own), Plan.columns,
                                   memory_.at<Real>(at_.place, own + at_.short_bytes),
                                   Plan.form.wide ? Plan.columns : rows_);
    with_svd_tiles<Plan>(
        rows_, matrix_, at_, memory_,
        [&](auto& a, auto& v, const auto& svd_work, auto decompose) SHOAL_INLINED {
          clear_padding(a);
          Spectrum spectrum(a, v, svd_work.values, work, form, settings, io, [&]() SHOAL_INLINED {
            return decompose({Plan.vectors != 0, false, false, 0, 0});
          });
          if constexpr (!Plan.form.fits()) {
            spectrum.run();
          } else if constexpr (Plan.form.wide) {
            fit_by_spectrum(spectrum, v, a);
          } else {
            fit_by_spectrum(spectrum, a, v);
          }
        });
  }

  const SpectralProblem& problem_;
  Offset first_;
  int span_;
  int rows_;
  int matrix_;
  SpectralMemory at_;
  BlockMemory memory_;
};

}  // namespace shoal::cuda
