// Which route the GPU takes for QR and quick least squares. The limits come from bench/shoal_tune
// on an H100.
#include "base/array.hpp"
#include "cuda/householder.hpp"

namespace shoal::cuda {
namespace {

/// How many registers a thread's share of the matrix and one more column should take, and may.
constexpr int usual_registers = 80;
constexpr int most_warp_registers = 144;
constexpr int most_registers = 200;
constexpr int largest_team = 256;
constexpr int most_slots = 24;
/// Roughly, the most multiplications in unrolled code that compiles quickly and stays in the cache.
constexpr int most_unrolled_work = 1400;
constexpr int most_strip_columns = 64;

int registers(int rows, int columns, int team, shoal_dtype dtype) {
  return register_slots(rows, team) * (columns + 1) * item_bytes(dtype) / 4;
}

}  // namespace

HouseholderChoice choose(const HouseholderProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const int m = problem.rows;
  const int n = problem.columns;
  for (int team = 1; team <= largest_team && n > 0; team *= 2) {
    const int slots = register_slots(m, team);
    const int limit = team < 8               ? usual_registers
                      : team < 2 * warp_size ? most_warp_registers
                                             : most_registers;
    if (slots > most_slots || registers(m, n, team, dtype) > limit) continue;
    const int reductions = static_cast<int>(std::bit_width(team - 1U));
    const int work = n * n * (slots * (is_complex(dtype) ? 4 : 1) + reductions) / 2;
    const HouseholderChoice choice{team, Place::registers, team == 1 || work <= most_unrolled_work};
    if (fits(plan_for(problem, dtype, choice, gpu), gpu)) return choice;
  }
  const int team = static_cast<int>(std::clamp(std::bit_floor(m * 1U), 64U, 512U));
  const HouseholderChoice choice{team, Place::shared, false};
  if (m > 0 && fits(plan_for(problem, dtype, choice, gpu), gpu)) return choice;
  return {team, Place::workspace, false};
}

int strip_rows(int rows, int columns, shoal_dtype dtype) {
  if (columns == 0 || columns > most_strip_columns) return 0;
  const int per_row = registers(1, columns, 1, dtype);
  const auto capacity = [&](int team, int limit) { return team * std::min(limit / per_row, 16); };
  // The smallest team whose strips shrink enough, or else the largest.
  int most = capacity(warp_size, most_warp_registers);
  for (int team = 2 * warp_size; team <= largest_team && most < 26 * (columns + 2); team *= 2)
    most = capacity(team, most_registers);
  if (most < 3 * (columns + 2)) return 0;
  return rows > std::max(most, capacity(2 * warp_size, most_registers)) ? most : 0;
}

}  // namespace shoal::cuda
