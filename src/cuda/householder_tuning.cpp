// Which route the GPU takes for QR and quick least squares. The limits come from bench/shoal_tune
// on an H100.
#include "base/array.hpp"
#include "cuda/householder.hpp"

namespace shoal::cuda {
namespace {

/// How many registers a thread's share of the matrix and one more column may take. The smallest
/// such team spends least on sums: 1.6 ns against 1.8 for a 32 x 16 float32 fit.
constexpr int most_solo_registers = 160;
constexpr int most_warp_registers = 144;
constexpr int most_warp_registers_by_panels = 152;  // 11 ns against 16 for a 24 x 24 float64 QR
constexpr int most_registers = 200;
/// Nearly square matrices leave many lanes of a larger team idle: 95 ns against 134 for a 48 x 48
/// float64 fit. Only teams of eight lose by it, with 25 ns against 22 for a 33 x 33 float32 QR.
constexpr int most_square_registers = 208;
constexpr int least_square_columns = 25;
constexpr int largest_team = 256;
/// But with more rows than this, twice the warps hide more latency: 0.82 ns against 0.86 at 64 x 7.
constexpr int most_solo_slots = 24;
constexpr int most_warp_slots = 15;
/// Roughly, the most multiplications in unrolled code that stays in the instruction cache: at
/// 128 x 32 it takes 48 ns, against 28 by panels. Beyond so many columns, panels compile too
/// slowly.
constexpr int most_unrolled_work = 1500;
constexpr int most_columns_by_panels = 64;
constexpr int most_strip_columns = 64;
constexpr int most_strip_registers = 128;
/// There are few stacks, so their time is that of one thread's code, which this keeps short.
constexpr int most_stack_slots = 3;

int registers(int rows, int columns, int team, shoal_dtype dtype) {
  return register_slots(rows, team) * (columns + 1) * item_bytes(dtype) / 4;
}

Unrolling unrolling(int slots, int columns, int team, shoal_dtype dtype) {
  const int shuffles = static_cast<int>(std::bit_width(team - 1U));
  const int work = columns * columns * (slots * (is_complex(dtype) ? 4 : 1) + shuffles) / 2;
  return team == 1 || work <= most_unrolled_work ? Unrolling::columns : Unrolling::panels;
}

int register_limit(const HouseholderChoice& choice, int rows, int columns) {
  if (choice.team == 1) return most_solo_registers;
  if (choice.team > warp_size) return most_registers;
  if (columns >= least_square_columns && rows < 2 * columns && choice.team != 8)
    return most_square_registers;
  return choice.unrolling == Unrolling::panels ? most_warp_registers_by_panels
                                               : most_warp_registers;
}

}  // namespace

HouseholderChoice choose(const HouseholderProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const int m = problem.rows;
  const int n = problem.columns;
  const int more_sides = std::clamp(problem.sides, 1, 4) - 1;
  for (int team = 1; team <= largest_team && n > 0 && n <= most_columns_by_panels; team *= 2) {
    const int slots = register_slots(m, team);
    HouseholderChoice choice{team, Place::registers, unrolling(slots, n, team, dtype)};
    const int limit = register_limit(choice, m, n);
    if (slots > (team > 1 && team < warp_size ? most_warp_slots : most_solo_slots) ||
        registers(m, n + (team < warp_size ? more_sides : 0), team, dtype) > limit) {
      continue;
    }
    if (problem.stacked && slots > most_stack_slots && team < largest_team) continue;
    // Warps that start together fetch long code together: 44 ns against 54 for a 128 x 32 QR.
    if (choice.unrolling == Unrolling::panels && team == warp_size) choice.threads = 4 * warp_size;
    if (fits(direct_plan(problem, dtype, choice), gpu)) return choice;
  }
  const int team = static_cast<int>(std::clamp(std::bit_floor(m * 1U), 64U, 512U));
  HouseholderChoice choice{n >= warp_size ? static_cast<int>(std::bit_floor(2U * n)) : team,
                           Place::shared, Unrolling::none};
  // Without R, more matrices share a multiprocessor: 0.76 us against 1.1 for a 96 x 96 float32 QR.
  choice.r_in_workspace =
      (n > most_columns_by_panels && problem.batch.count > 4 * gpu.multiprocessors) ||
      !fits(direct_plan(problem, dtype, choice), gpu);
  if (m > 0 && fits(direct_plan(problem, dtype, choice), gpu)) return choice;
  return {team, Place::workspace, Unrolling::none};
}

int strip_rows(int rows, int columns, bool stacked, shoal_dtype dtype) {
  if (columns == 0 || columns > most_strip_columns) return 0;
  const int per_row = registers(1, columns, 1, dtype);
  const auto capacity = [&](int team, int limit, int slots) {
    const int fitting = std::min(limit / per_row, slots);
    return team * (register_slots(fitting * team, team) > fitting ? fitting - 1 : fitting);
  };
  // The smallest team whose strips shrink enough, or else the largest.
  int most = capacity(warp_size, most_strip_registers, 16);
  for (int team = 2 * warp_size; team <= largest_team && most < 26 * (columns + 3); team *= 2)
    most = capacity(team, most_registers, 16);
  if (most < 3 * (columns + 3)) return 0;
  const int whole = stacked ? capacity(largest_team, most_strip_registers, 12)
                            : capacity(2 * warp_size, most_registers, 16);
  return rows > std::max(most, whole) ? most : 0;
}

}  // namespace shoal::cuda
