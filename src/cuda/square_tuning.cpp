// Which route the GPU takes for square matrices. The table comes from bench/shoal_tune on an H100.
#include "base/array.hpp"
#include "cuda/square.hpp"

namespace shoal::cuda {
namespace {

constexpr int most_solo_registers = 128;
constexpr int most_team_registers = 128;
constexpr int largest_size = 128;
constexpr int most_chunk_registers = 64;
constexpr int widest_chunk = 16;

int divide_up(int x, int y) { return (x + y - 1) / y; }

/// How many columns of x a team finds at once.
int chunk_columns(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice) {
  const int n = problem.n;
  if (problem.form.op == SquareOp::inv && choice.a == Place::registers) return n;
  const int lanes = std::min(choice.team, warp_size);
  const int per_column = divide_up(n, lanes) * item_bytes(dtype) / 4;
  const int per_group = std::clamp(most_chunk_registers / per_column, 1, widest_chunk);
  const int most = static_cast<int>(std::bit_floor(per_group * 1U)) * (choice.team / lanes);
  return std::clamp(problem.form.op == SquareOp::inv ? n : problem.sides, 1, most);
}

int block_threads(const SquareProblem& problem, shoal_dtype dtype, int team) {
  if (team == 1) return 128;
  if (team > warp_size) return team;
  // With the batch last, it takes several matrices to fill a 32-byte sector.
  const int matrices = problem.a.batch_strides[0] == 1 ? 32 / item_bytes(dtype) : 1;
  return std::clamp(matrices * team, warp_size, 128);
}

}  // namespace

int matrix_registers(const SquareProblem& problem, shoal_dtype dtype, int team) {
  const int n = problem.n;
  const bool triangle = problem.form.hermitian != 0 && !problem.form.takes_sides();
  int values = 0;
  for (int rows = team; rows < n + team; rows += team) values += triangle ? std::min(rows, n) : n;
  return values * item_bytes(dtype) / 4;
}

bool fits(const SquarePlan& plan, const GpuInfo& gpu) {
  return SquareMemory(plan).used.shared_bytes <= gpu.shared_bytes_per_block;
}

SquarePlan plan_for(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice,
                    const GpuInfo& gpu) {
  const SquareForm& form = problem.form;
  const int n = problem.n;
  const int columns = form.takes_sides() ? problem.sides : n;
  const auto layout = [&](const Operand& operand, int width, bool whole) {
    return classify(problem.batch, operand, n, width, item_bytes(dtype), whole);
  };
  SquarePlan plan{};
  plan.route = {choice.team, block_threads(problem, dtype, choice.team), 1, choice.a,
                static_cast<int>(choice.unrolled)};
  plan.form = form;
  plan.real_bytes = item_bytes(real_dtype(dtype));
  plan.is_complex = static_cast<int>(is_complex(dtype));
  plan.n = n;
  plan.chunk = form.takes_sides() || form.op == SquareOp::inv ? chunk_columns(problem, dtype, choice) : n;
  plan.one_chunk = static_cast<int>(plan.chunk == columns);
  const int shared = problem.longest_sharing();
  plan.passes = static_cast<int>(problem.shares_matrix_along(shared) && problem.batch.extents[shared] > 1);
  plan.a_layout = layout(problem.a, n, true);
  plan.b_layout = plan.x_layout = {Order::rows, 1, 1};
  if (form.takes_sides()) plan.b_layout = layout(problem.b, columns, plan.one_chunk != 0);
  if (!form.is_determinant()) plan.x_layout = layout(problem.x, columns, plan.one_chunk != 0);

  int& threads = plan.route.threads;
  const auto crowds = [&] {
    return SquareMemory(plan).used.shared_bytes > gpu.shared_bytes_per_block / 8;
  };
  while (threads > std::max(choice.team, warp_size) && (choice.team == 1 ? crowds() : !fits(plan, gpu)))
    threads /= 2;
  const int held = choice.a == Place::registers ? matrix_registers(problem, dtype, choice.team) : 32;
  plan.route.min_blocks =
      resident_blocks(gpu, threads, held + (item_bytes(dtype) == 4 ? 48 : 64) + (std::getenv("SPARE") ? std::atoi(std::getenv("SPARE")) : 0), SquareMemory(plan).used.shared_bytes);
  return plan;
}

std::optional<SquareChoice> choose(const SquareProblem& problem, shoal_dtype dtype,
                                   const GpuInfo& gpu) {
  const int n = problem.n;
  if (n == 0 || n > largest_size) return std::nullopt;
  const auto if_fits = [&](SquareChoice choice) {
    return fits(plan_for(problem, dtype, choice, gpu), gpu) ? std::optional(choice) : std::nullopt;
  };
  if (n * n * item_bytes(dtype) / 4 <= most_solo_registers) return if_fits({1, Place::registers, true});
  int team = 2;
  for (; team < 2 * n; team *= 2) {
    if (matrix_registers(problem, dtype, team) <= most_team_registers)
      return if_fits({team, Place::registers, n <= 16});
  }
  return if_fits({team / 2, Place::shared, false});
}

}  // namespace shoal::cuda
