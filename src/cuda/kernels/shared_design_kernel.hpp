// The kernels that stream vectors past a factored design.
#pragma once

#include "cuda/kernels/shared_design_stage.hpp"
#include "cuda/kernels/staging.hpp"

namespace shoal::cuda {

/// Lanes of a warp that lie far apart, so that neighbouring lanes read the same factors: shared
/// memory then serves 16 bytes to each in two cycles, not four.
template <int Size>
struct SpreadTeam {
  static constexpr int size = Size;
  static constexpr int per_warp = warp_size / Size;

  SHOAL_FN static int rank() { return static_cast<int>(thread_index() % warp_size / per_warp); }
  /// Among the teams of the block.
  SHOAL_FN static int index() {
    return static_cast<int>(thread_index() / warp_size * per_warp + thread_index() % per_warp);
  }
  SHOAL_FN static void sync() { sync_warp(); }
  /// The block fills its stage together, so its teams run in lockstep.
  SHOAL_FN static bool any(bool vote) { return any_in_block(vote); }

  template <class T, int N, class Op>
  SHOAL_FN static void combine(Array<T, N>& items, Op op) {
    SHOAL_UNROLL
    for (int distance = per_warp; distance < warp_size; distance *= 2) {
      repeat(Fixed<N>{}, [&](int i) {
        if constexpr (RealValue<T>) {
          items[i] = op(items[i], exchange(items[i], distance));
        } else {
          items[i] =
              op(items[i], T(exchange(items[i].re, distance), exchange(items[i].im, distance)));
        }
      });
    }
  }
};

/// Also the port of fit_factored.hpp.
template <SharedDesignPlan Plan>
class SharedDesignBlock {
  static constexpr SharedDesignGeometry route = Plan.route;
  static constexpr SharedDesignMemory places{Plan};
  using Team = SpreadTeam<route.team>;
  using Stage = VectorStage<Plan>;

 public:
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  using Real = RealOf<Value>;
  static constexpr int vectors = route.vectors;
  Team team;

  SHOAL_FN SharedDesignBlock(const SharedDesignWork& work, Offset first, BlockMemory memory)
      : problem_(work.problem),
        line_(problem_, (first + block_index()) / work.blocks_per_line),
        stage_(problem_, line_.b, memory.at<Value>(Place::shared, places.b)),
        memory_(memory),
        tile_((first + block_index()) % work.blocks_per_line * route.tile()),
        step_(work.blocks_per_line * route.tile()),
        rank_(line_.verdict->rank),
        status_(line_.verdict->status) {}

  SHOAL_FN void run() {
    const auto design = line_.design(factors(), Plan.has_row_factors != 0);
    if constexpr (route.held != 0) stage_.start(tile_, 0);
    for (; tile_ < problem_.vectors.count; tile_ += step_) {
      if constexpr (route.held != 0) {
        fit_held(*this, design);
      } else {
        auto* const sums = memory_.at<Array<Value, vectors>>(Place::shared, places.sums);
        fit_streamed(*this, design, sums + Team::index() * (2 * Plan.max_columns + 1));
      }
    }
  }

  SHOAL_FN static auto rows() { return deal<route.row_slots>(); }
  SHOAL_FN static auto unknowns() { return deal<route.unknown_slots>(); }

  /// Once held vectors are in registers, the stage is free for the next tile to arrive in.
  SHOAL_FN auto load(int first) const {
    if constexpr (route.held == 0) stage_.start(tile_, first);
    finish_copies();
    sync_block();
    const auto b = generate(Fixed<vectors>{}, [&](int v) { return stage_.read(own(v), rows()); });
    sync_block();
    if (route.held != 0 && tile_ + step_ < problem_.vectors.count) stage_.start(tile_ + step_, 0);
    return b;
  }

  SHOAL_FN void store(int first, const Strip<Value, vectors, route.unknown_slots>& x) const {
    repeat(Fixed<vectors>{}, [&](int v) {
      if constexpr (Plan.staged_unknowns != 0) {
        store_staged(v, x[v]);
      } else if (exists(v)) {
        const Offset stride = problem_.x.first_line.row_stride;
        Value* const to = line_.x + offset(problem_.x, v) + (first + unknowns().index(0)) * stride;
        repeat(Fixed<route.unknown_slots>{}, [&](int j) {
          const int row = unknowns().index(j);
          if (first + row < problem_.columns) to[(row - unknowns().index(0)) * stride] = x[v][j];
        });
      }
    });
  }

  SHOAL_FN void finish(const Array<Real, vectors>& residuals,
                       const Array<bool, vectors>& failed) const {
    if (Team::rank() != 0) return;
    repeat(Fixed<vectors>{}, [&](int v) {
      if (!exists(v)) return;
      if (line_.residuals != nullptr) line_.residuals[offset(problem_.residuals, v)] = residuals[v];
      if (problem_.has_sides) {
        if (failed[v]) line_.fail_side(tile_ + own(v));
        return;
      }
      const bool invalid = failed[v] && rank_ != rank_of_failure;
      line_.rank[offset(problem_.rank, v)] = invalid ? rank_of_failure : rank_;
      if (line_.status != nullptr) {
        line_.status[offset(problem_.status, v)] =
            invalid ? static_cast<int>(Status::invalid_entries) : status_;
      }
    });
  }

 private:
  template <int Slots>
  SHOAL_FN static auto deal() {
    constexpr int lowest_bit = Slots & -Slots;
    return Deal<route.team, Slots, (lowest_bit < Plan.packet() ? lowest_bit : Plan.packet())>{
        Team::rank()};
  }

  /// The place in the tile of this team's v-th vector.
  SHOAL_FN static int own(int v) { return v * route.teams() + Team::index(); }
  SHOAL_FN bool exists(int v) const { return own(v) < Stage::live(problem_, tile_); }
  SHOAL_FN Offset offset(const VectorOperand& operand, int v) const {
    return Stage::offset(problem_, operand, tile_ + own(v));
  }

  /// A copy is complete after the first `load`.
  SHOAL_FN const char* factors() const {
    if constexpr (route.copies_factors == 0) return line_.factors;
    using Wide = Packet<int, 4>;
    auto* const copy = memory_.at<Wide>(Place::shared, places.factors);
    const auto packets = static_cast<int>(problem_.layout.verdict / sizeof(Wide));
    SHOAL_ROLLED
    for (auto k = static_cast<int>(thread_index()); k < packets; k += route.threads)
      start_copy(copy + k, reinterpret_cast<const Wide*>(line_.factors) + k, true);
    return reinterpret_cast<const char*>(copy);
  }

  /// The v-th vectors of a warp's teams are neighbours, so the warp can write them as one run.
  SHOAL_FN void store_staged(int v, const Array<Value, route.unknown_slots>& x) const {
    constexpr int n = Plan.staged_unknowns;
    constexpr int pitch = n | 1;
    const int first_team = static_cast<int>(thread_index() / warp_size) * Team::per_warp;
    Value* const stage = memory_.at<Value>(Place::shared, places.x);
    sync_warp();
    repeat(Fixed<route.unknown_slots>{}, [&](int j) {
      if (unknowns().index(j) < n) stage[Team::index() * pitch + unknowns().index(j)] = x[j];
    });
    sync_warp();
    const int first = v * route.teams() + first_team;
    const int entries = min(Stage::live(problem_, tile_) - first, Team::per_warp) * n;
    Value* const to = line_.x + (tile_ + first) * n;
    repeat(Fixed<(Team::per_warp * n + warp_size - 1) / warp_size>{}, [&](int step) {
      const unsigned k = step * warp_size + thread_index() % warp_size;
      if (static_cast<int>(k) < entries)
        to[k] = stage[first_team * pitch + k + k / n * (pitch - n)];
    });
  }

  const SharedDesignProblem& problem_;
  DesignLine<Value> line_;
  Stage stage_;
  BlockMemory memory_;
  Offset tile_;  // its first vector
  Offset step_;
  int rank_;
  int status_;
};

template <SidesPlan Plan>
class SidesBlock {
 public:
  SHOAL_FN SidesBlock(const SharedDesignWork& work, Offset first, BlockMemory /*memory*/)
      : work_(work), block_(first + block_index()) {}

  SHOAL_FN void run() const {
    const DesignLine<ValueOfKind<Plan.real_bytes, Plan.is_complex>> line(
        work_.problem, block_ / work_.blocks_per_line);
    if (!line.has_work(work_.pass)) return;
    for (Offset vector = block_ % work_.blocks_per_line * Plan.route.threads + thread_index();
         vector < work_.problem.vectors.count;
         vector += work_.blocks_per_line * Plan.route.threads) {
      line.run(work_.pass, vector);
    }
  }

 private:
  const SharedDesignWork& work_;
  Offset block_;
};

}  // namespace shoal::cuda
