// Turns a choice of route into a plan.
#include "cuda/householder.hpp"

#include <bit>

#include "base/array.hpp"
#include "base/integers.hpp"
#include "cuda/svd.hpp"

namespace shoal::cuda {
namespace {

constexpr int most_chunk_registers = 64;
constexpr int widest_chunk = 8;

/// The least stride of at least `size` entries, in steps of `step`, with which the teams of a warp
/// have the fewest bank conflicts when each thread reads `unit` entries of its row.
int spread_stride(int size, int step, int row_stride, int team, int unit, int bytes) {
  const int banks = 128 / (unit * bytes);
  const int team_bits = std::countr_zero(static_cast<unsigned>(team));
  const int unit_bits = std::countr_zero(static_cast<unsigned>(unit));
  const auto conflicts = [&](int stride) {  // without divisions, since each call pays for this
    std::array<int, warp_size> hits{};
    int most = 0;
    for (int lane = 0; lane < banks; ++lane) {
      const int entry = (lane >> team_bits) * stride + (lane & (team - 1)) * row_stride;
      most = std::max(most, ++hits[(entry >> unit_bits) & (banks - 1)]);
    }
    return most;
  };
  int best = round_up(size, step);
  const int end = team < banks ? best + banks * unit : best;
  for (int stride = best, least = conflicts(best); least > 1 && stride < end; stride += step) {
    if (const int found = conflicts(stride); found < least) {
      best = stride;
      least = found;
    }
  }
  return best;
}

/// Threads that take neighbouring matrices, or the same one, need no help.
bool is_direct(const Batch& batch, const Operand& operand, Layout layout,
               const HouseholderPlan& plan) {
  return (operand.batch_strides[0] == 0 && batch.count > 1) ||
         (layout.order == Order::batch && plan.route.team * plan.value_bytes() <= 16);
}

/// Through a stage whose rows are an odd number of entries apart.
Passage by_entries(Layout layout, int capacity, int columns, const HouseholderPlan& plan) {
  layout.width = 1;
  const int pitch = columns | 1;
  return {Way::staged, layout, pitch,
          spread_stride(capacity * pitch, 1, pitch, plan.route.team, 1, plan.value_bytes())};
}

/// The way of an operand with `rows` rows, in a stage with room for `capacity`.
Passage passage_of(const Batch& batch, const Operand& operand, int rows, int capacity,
                   const HouseholderPlan& plan) {
  const int n = plan.columns;
  const int bytes = plan.value_bytes();
  const int team = plan.route.team;
  const int wide = 16 / bytes;
  Layout layout = classify(batch, operand, rows, n, bytes, true);
  if (is_direct(batch, operand, layout, plan)) return {};

  const auto is_whole = [&](Offset stride) { return stride % wide == 0; };
  const bool aligned =
      reinterpret_cast<std::uintptr_t>(operand.data) % 16 == 0 &&
      std::all_of(operand.batch_strides, operand.batch_strides + batch.rank, is_whole);
  const bool runs = layout.order == Order::rows && (n == 1 || operand.column_stride == 1);
  if (runs && aligned && n % wide == 0 && n * bytes >= 64 && is_whole(operand.row_stride)) {
    layout.width = wide;
    const int pitch = (n / wide | 1) * wide;
    return {Way::staged, layout, pitch,
            spread_stride(capacity * pitch, wide, pitch, team, wide, bytes)};
  }
  if (runs && operand.row_stride == n && aligned && is_whole(Offset{rows} * n)) {
    layout.width = wide;
    if (layout.dense == 0) layout.dense = dense_apart;
    const int unit = team == 1 || n % wide == 0 ? wide : 1;
    return {Way::flat, layout, n, spread_stride(capacity * n, wide, n, team, unit, bytes)};
  }
  return by_entries(layout, capacity, n, plan);
}

/// The way of the chunks of an operand with `columns` columns. One or two would not gain from a
/// stage.
Passage chunk_passage(const Batch& batch, const Operand& operand, int rows, int columns,
                      const HouseholderPlan& plan) {
  const Layout layout =
      classify(batch, operand, rows, columns, plan.value_bytes(), columns == plan.chunk);
  if (columns <= 2 || is_direct(batch, operand, layout, plan)) return {};
  return by_entries(layout, plan.max_rows, plan.chunk, plan);
}

void add_passages(HouseholderPlan& plan, const HouseholderProblem& problem) {
  const int n = plan.columns;
  const auto tall = [&](const Operand& operand) {
    return passage_of(problem.batch, operand, problem.rows, plan.max_rows, plan);
  };
  plan.a = tall(problem.a);
  const HouseholderForm& form = plan.form;
  const auto chunks = [&](const Operand& operand, bool is_short, int columns) {
    return chunk_passage(problem.batch, operand, is_short ? n : problem.rows, columns, plan);
  };
  plan.b = chunks(problem.b, form.task == HouseholderTask::fit_wide, problem.sides);
  if (form.mode == QrMode::complete) {
    if (problem.rows - n > 2) plan.x = chunks(problem.q, false, problem.rows);
  } else if (form.task != HouseholderTask::condense) {
    plan.x = chunks(problem.x, form.task == HouseholderTask::fit_tall, problem.sides);
  }
  if (form.task != HouseholderTask::qr) return;
  if (form.mode != QrMode::r) plan.q = tall(form.mode == QrMode::raw ? problem.r : problem.q);
  if (form.mode == QrMode::raw || form.seeded != 0) return;
  if (plan.r_place() == Place::registers) {
    plan.r = passage_of(problem.batch, problem.r, n, n, plan);
  } else {
    const StageShape tile = HouseholderMemory(plan, 0).r;
    plan.r = {Way::staged, classify(problem.batch, problem.r, n, n, plan.value_bytes(), true),
              static_cast<int>(tile.row_stride), static_cast<int>(tile.matrix_stride)};
  }
}

int chunk_columns(const HouseholderProblem& problem, const HouseholderPlan& plan) {
  const int passing =
      problem.form.mode == QrMode::complete ? problem.rows - problem.columns : problem.sides;
  const int per_column = std::max(plan.slots(plan.max_rows), 1) * plan.value_bytes() / 4;
  const int most = std::clamp(most_chunk_registers / per_column, 1, widest_chunk);
  return passing <= most ? std::max(passing, 1) : static_cast<int>(std::bit_floor(most * 1U));
}

}  // namespace

int register_slots(int rows, int team) {
  const int slots = divide_up(rows, team);
  return team >= 16 && slots > 8 ? round_up(slots, 2) : slots;
}

bool fits(const HouseholderPlan& plan, const GpuInfo& gpu) {
  return HouseholderMemory(plan, 0).used.shared_bytes <= gpu.shared_bytes_per_block;
}

HouseholderPlan direct_plan(const HouseholderProblem& problem, shoal_dtype dtype,
                            const HouseholderChoice& choice) {
  const int team = choice.team;
  HouseholderPlan plan{};
  plan.route = {team,     std::max(team, warp_size), 1,
                choice.a, choice.unrolling,          static_cast<int>(choice.r_in_workspace)};
  plan.form = problem.form;
  plan.real_bytes = item_bytes(real_dtype(dtype));
  plan.is_complex = is_complex(dtype) ? 1 : 0;
  plan.columns = problem.columns;
  const int m = problem.rows;
  if (choice.a == Place::shared) plan.most_rows = plan.max_rows = row_bound(m);
  if (plan.in_registers()) {
    const int slots = register_slots(m, team);
    plan.max_rows = slots * team;
    const int fewer = register_slots((slots - 1) * team, team) == slots ? slots - 2 : slots - 1;
    // Kernels that know the count are quicker, and these few do.
    const bool exact = m <= most_exact_rows || m == plan.max_rows || m == problem.columns;
    plan.least_rows = exact ? m : std::max(fewer * team, problem.columns) + 1;
    plan.most_rows = exact ? m : plan.max_rows;
  }
  plan.chunk = chunk_columns(problem, plan);
  plan.one_chunk = plan.chunk == problem.sides ? 1 : 0;
  return plan;
}

HouseholderPlan plan_for(const HouseholderProblem& problem, shoal_dtype dtype,
                         const HouseholderChoice& choice, const GpuInfo& gpu) {
  HouseholderPlan direct = direct_plan(problem, dtype, choice);
  if (!direct.in_registers()) {
    if (choice.a == Place::shared)
      direct.route.min_blocks =
          resident_blocks(gpu, direct.route.threads, 48 + 6 * item_bytes(dtype),
                          HouseholderMemory(direct, 0).used.shared_bytes);
    return direct;
  }
  if (int& threads = direct.route.threads; choice.team <= warp_size) {
    // With the batch last, it takes several matrices to fill the 64 bytes that memory moves.
    const int matrices = problem.a.batch_strides[0] == 1 ? 64 / item_bytes(dtype) : 1;
    threads = std::max(choice.threads, std::min(matrices * choice.team, 128));
    while (threads > warp_size && !fits(direct, gpu)) threads /= 2;
  }
  HouseholderPlan plan = direct;
  add_passages(plan, problem);
  if (!fits(plan, gpu)) plan.b = plan.x = {};
  if (!fits(plan, gpu)) plan = direct;
  const int registers = plan.slots(plan.max_rows) *
                        (plan.columns + plan.chunk + plan.form.weighted +
                         (choice.unrolling == Unrolling::columns ? 0 : 1)) *
                        plan.value_bytes() / 4;
  plan.route.min_blocks =
      resident_blocks(gpu, plan.route.threads, registers + (plan.value_bytes() == 4 ? 32 : 40),
                      HouseholderMemory(plan, 0).used.shared_bytes);
  return plan;
}

void householder(const HouseholderProblem& problem, const HouseholderPlan& plan, const Queue& queue,
                 const std::function<void()>& meanwhile) {
  const BlockShape block{plan.route.threads, plan.matrices(),
                         HouseholderMemory(plan, problem.rows).used};
  run(queue, {householder_family, plan}, block, &problem, problem.batch.count, meanwhile);
}

}  // namespace shoal::cuda
