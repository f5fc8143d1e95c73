// Which route the GPU takes for square matrices. The table comes from bench/shoal_tune on an H100.
#include "base/array.hpp"
#include "base/integers.hpp"
#include "cuda/square.hpp"

namespace shoal::cuda {
namespace {

// How many registers the matrix may take. A lone thread needs no shuffles: 0.28 ns against 0.31 for
// a 12 x 12 float32 determinant.
constexpr int most_solo_registers = 162;
constexpr int most_team_registers = 144;
// It pays to go further before leaving the warp: 36 ns against 50 for a 65 x 65 float32 solve.
constexpr int most_registers = 196;
/// Cholesky even leaves this many columns in memory: 48 ns against 78 at 65 x 65 float64.
constexpr int most_columns_left_by_warp = 28;
/// So many are worth leaving there to keep to the registers with which a scheduler holds three
/// warps and not two: 94 ns against 130 for a 65 x 65 float64 solve.
constexpr int most_columns_left_for_warps = 16;
constexpr int registers_of_three_warps = 168;
constexpr int least_team = 4;
/// Beyond this, the code of an unrolled factorisation outgrows the instruction cache.
constexpr int largest_unrolled_lu = 16;
constexpr int largest_unrolled_inverse = 12;
constexpr int largest_unrolled_cholesky = 32;
constexpr int largest_unrolled_real_cholesky = 48;  // by a whole warp
/// Beyond this, eight steps of LU share their code and not four, which halves the time to compile.
constexpr int largest_lu_by_fours = 64;
constexpr int largest_size = 192;
constexpr int most_inverse_registers = 200;
constexpr int most_chunk_registers = 64;
constexpr int widest_chunk = 16;

int chunk_registers(int n, int columns, shoal_dtype dtype, int team) {
  const int lanes = std::min(team, warp_size);
  return divide_up(n, lanes) * divide_up(columns, team / lanes) * item_bytes(dtype) / 4;
}

/// How many columns of x a team finds at once.
int chunk_columns(const SquareProblem& problem, shoal_dtype dtype, int team) {
  const int n = problem.n;
  const bool inverts = problem.form.op == SquareOp::inv;
  if (inverts && chunk_registers(n, n, dtype, team) <= most_inverse_registers) return n;
  const int per_group =
      std::clamp(most_chunk_registers / chunk_registers(n, 1, dtype, team), 1, widest_chunk);
  const int most = static_cast<int>(std::bit_floor(per_group * 1U)) * divide_up(team, warp_size);
  return std::clamp(inverts ? n : problem.sides, 1, most);
}

int block_threads(const SquareProblem& problem, shoal_dtype dtype, int team) {
  if (team == 1) return 128;
  if (team > warp_size) return team;
  // With the batch last, it takes several matrices to fill the 64 bytes that memory moves.
  const int matrices = problem.a.batch_strides[0] == 1 ? 64 / item_bytes(dtype) : 1;
  return std::clamp(matrices * team, warp_size, 128);
}

/// What a thread needs besides its share of the matrix.
int spare_registers(shoal_dtype dtype) { return item_bytes(dtype) == 4 ? 48 : 64; }

int steps_sharing_code(const SquareProblem& problem, shoal_dtype dtype) {
  const int n = problem.n;
  if (problem.form.hermitian != 0)
    return n <= (is_complex(dtype) ? largest_unrolled_cholesky : largest_unrolled_real_cholesky)
               ? 1
               : 4;
  if (n <= (problem.form.op == SquareOp::inv ? largest_unrolled_inverse : largest_unrolled_lu))
    return 1;
  return n <= largest_lu_by_fours ? 4 : 8;
}

/// For a team that may leave columns in memory.
SquareChoice leaving_columns(const SquareProblem& problem, shoal_dtype dtype, SquareChoice choice) {
  const SquareChoice lean =
      within_registers(problem, dtype, choice, registers_of_three_warps - spare_registers(dtype));
  const bool gains = choice.team % (2 * warp_size) != 0 && problem.n > largest_lu_by_fours &&
                     lean.first_held <= most_columns_left_for_warps;
  return gains ? lean : within_registers(problem, dtype, choice, most_registers);
}

SquareChoice own_choice(const SquareProblem& problem, shoal_dtype dtype) {
  const int n = problem.n;
  const auto size = static_cast<unsigned>(n);
  if (n * n * item_bytes(dtype) / 4 <= most_solo_registers) return {1, 1};
  if (problem.form.op == SquareOp::substitute)  // which leaves its matrix in shared memory
    return {std::min(static_cast<int>(std::bit_ceil(size)) / 2, warp_size), 4};
  const bool by_cholesky = problem.form.hermitian != 0;
  const int sharing = steps_sharing_code(problem, dtype);
  const auto registers = [&](int team) {
    return matrix_registers(problem, dtype, {team, sharing});
  };
  for (int team = least_team; team < warp_size && !(by_cholesky && n > largest_unrolled_cholesky);
       team *= 2) {
    // Twice the warps hide more latency, if no lane idles: 3.8 ns against 4.1 for a 32 x 32 solve.
    const bool halves = n % (2 * team) == 0 && team < warp_size / 2 && registers(team) > 100 &&
                        problem.form.op != SquareOp::inv;
    if (registers(team) <= most_team_registers && !halves) return {team, sharing};
  }
  if (by_cholesky) {
    const SquareChoice choice = leaving_columns(problem, dtype, {warp_size, sharing});
    if (choice.first_held <= most_columns_left_by_warp) return choice;
    if (registers(2 * warp_size) <= most_registers) return {2 * warp_size, sharing};
  } else if (registers(warp_size) <= most_registers) {
    return {warp_size, sharing};
  }
  return leaving_columns(problem, dtype, {round_up(n, warp_size), sharing});
}

}  // namespace

int matrix_registers(const SquareProblem& problem, shoal_dtype dtype, const SquareChoice& choice) {
  const int n = problem.n;
  const bool triangle = problem.form.hermitian != 0 && !problem.form.takes_sides();
  int values = 0;
  for (int rows = choice.team; rows < n + choice.team; rows += choice.team)
    values += std::max((triangle ? std::min(rows, n) : n) - choice.first_held, 0);
  return values * item_bytes(dtype) / 4;
}

SquareChoice within_registers(const SquareProblem& problem, shoal_dtype dtype, SquareChoice choice,
                              int registers) {
  while (matrix_registers(problem, dtype, choice) > registers)
    choice.first_held += whole_panels(choice.sharing);
  return choice;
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
  plan.route = {choice.team, block_threads(problem, dtype, choice.team), 1, choice.sharing,
                choice.first_held};
  plan.form = form;
  plan.real_bytes = item_bytes(real_dtype(dtype));
  plan.is_complex = static_cast<int>(is_complex(dtype));
  plan.n = n;
  plan.chunk = form.takes_sides() || form.op == SquareOp::inv
                   ? chunk_columns(problem, dtype, choice.team)
                   : n;
  const int shared = problem.longest_sharing();
  plan.passes =
      static_cast<int>(problem.shares_matrix_along(shared) && problem.batch.extents[shared] > 1);
  plan.one_chunk = static_cast<int>(plan.chunk == columns);
  // The largest matrices leave little room for a chunk.
  while (choice.team > 2 * warp_size && !plan.x_replaces_a() &&
         plan.chunk > choice.team / warp_size && !fits(plan, gpu)) {
    plan.chunk /= 2;
    plan.one_chunk = 0;
  }
  plan.a_layout = layout(problem.a, n, true);
  plan.b_layout = plan.x_layout = {Order::rows, 1, 1};
  if (form.takes_sides()) plan.b_layout = layout(problem.b, columns, plan.one_chunk != 0);
  if (!form.is_determinant()) plan.x_layout = layout(problem.x, columns, plan.one_chunk != 0);

  int& threads = plan.route.threads;
  const auto crowds = [&] {
    return SquareMemory(plan).used.shared_bytes > gpu.shared_bytes_per_block / 8;
  };
  while (threads > std::max(choice.team, warp_size) &&
         (choice.team == 1 ? crowds() : !fits(plan, gpu)))
    threads /= 2;
  int held = form.op != SquareOp::substitute || choice.team == 1
                 ? matrix_registers(problem, dtype, choice)
                 : 32;
  if (form.op == SquareOp::inv)
    held = std::max(held, chunk_registers(n, plan.chunk, dtype, choice.team));
  plan.route.min_blocks = resident_blocks(gpu, threads, held + spare_registers(dtype),
                                          SquareMemory(plan).used.shared_bytes);
  return plan;
}

std::optional<SquareChoice> choose(const SquareProblem& problem, shoal_dtype dtype,
                                   const GpuInfo& gpu) {
  const int n = problem.n;
  if (n == 0 || n > largest_size) return std::nullopt;
  const SquareChoice choice = own_choice(problem, dtype);
  if (!fits(plan_for(problem, dtype, choice, gpu), gpu)) return std::nullopt;
  return choice;
}

}  // namespace shoal::cuda
