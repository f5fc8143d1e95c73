// Which route the GPU takes for each shape. The table comes from bench/shoal_tune on an H100.
#include <cmath>

#include "base/array.hpp"
#include "cuda/svd.hpp"

namespace shoal::cuda {
namespace {

using enum Place;

constexpr unsigned f32 = 1U << SHOAL_FLOAT32;
constexpr unsigned f64 = 1U << SHOAL_FLOAT64;
constexpr unsigned c64 = 1U << SHOAL_COMPLEX64;
constexpr unsigned c128 = 1U << SHOAL_COMPLEX128;
constexpr unsigned all_types = f32 | f64 | c64 | c128;

constexpr SvdChoice jacobi_unrolled{SvdMethod::jacobi_by_rows, 1, registers, registers, true};
constexpr SvdChoice jacobi_pairs{SvdMethod::jacobi_by_pairs, 2, shared, shared, false};
constexpr SvdChoice tall_pairs{SvdMethod::jacobi_by_pairs, 2, registers, shared, true, true};
constexpr SvdChoice qr_unrolled{SvdMethod::bidiagonal, 1, registers, registers, true};
constexpr SvdChoice qr_split{SvdMethod::bidiagonal, 2, shared, registers, false};
constexpr SvdChoice eigh_jacobi{SvdMethod::two_sided_jacobi, 1, registers, registers, true};
constexpr SvdChoice eigh_unrolled{SvdMethod::tridiagonal, 1, registers, registers, true};
constexpr SvdChoice eigh_rolled{SvdMethod::tridiagonal, 2, registers, registers, false};

constexpr SvdChoice eigh_shared(int team) {
  return {SvdMethod::tridiagonal, team, shared, shared, false};
}
constexpr SvdChoice pooled(int pairs_each) {
  return {SvdMethod::jacobi_by_pairs, 8, shared, shared, false, false, pairs_each};
}
constexpr SvdChoice replayed(int pairs_each) {
  return {SvdMethod::jacobi_by_pairs, 64, shared, workspace, false, false, pairs_each, true};
}
constexpr SvdChoice tall_replayed(int pairs_each) {
  return {SvdMethod::jacobi_by_pairs, 64, workspace, workspace, false, true, pairs_each, true};
}

/// Squarish is with vectors and fewer than 2 n rows; tall is with at least 4 n.
enum class Only { any, squarish, tall };

/// The first rule that applies is taken, with the smallest team that keeps to its registers.
struct Rule {
  unsigned types;
  int least_columns;
  int most_columns;
  Only only;
  SvdChoice choice;
  int most_registers;  // for a thread's tiles
  int largest_team;
};

// clang-format off
constexpr Rule rules[] = {
    // Jacobi wins on the smallest matrices: 0.056 ns against 0.080 at 3 x 3 float32.
    {f32,        1,  4, Only::any,      jacobi_unrolled, 100,   1},
    {f64,        1,  6, Only::any,      jacobi_unrolled, 144,   1},
    {c64 | c128, 1,  3, Only::any,      jacobi_unrolled, 100,   1},
    {c128,       4,  4, Only::any,      jacobi_unrolled, 128,   1},
    {all_types,  1,  4, Only::any,      jacobi_unrolled,  64, 512},
    // Then QR, until unrolling it takes too long to compile: 2.1 ns against 3.2 at 10 x 10 float32.
    {f64 | c128, 8,  8, Only::squarish, jacobi_pairs,    128,   4},
    {f32 | f64,  1, 10, Only::any,      qr_unrolled,     200,   1},
    {f32 | f64,  1, 10, Only::squarish, qr_unrolled,     200,   2},
    // Tall matrices iterate on their triangular factor: 7.9 ns against 11 at 128 x 8 float32.
    {f32,        5, 16, Only::tall,     tall_pairs,      112,  32},
    {f32 | f64,  5, 10, Only::tall,     tall_pairs,      150,  64},
    {f32 | f64,  1, 10, Only::any,      qr_unrolled,     144, 256},
    {c64 | c128, 1,  8, Only::any,      qr_unrolled,     144, 256},
    {all_types,  1,  7, Only::any,      jacobi_unrolled, 144, 256},  // if Jacobi was asked for
    // Pairs lose on small complex squares (19 ns against 22 at 16 x 16 complex64), and where no
    // number of them to a thread fills the lanes.
    {c64,        9,  36, Only::squarish, qr_split,       200,  64},
    {c128,       9,  28, Only::squarish, qr_split,       200,  64},
    {f32,       19,  20, Only::squarish, qr_split,       200,   4},
    {f32,       25,  28, Only::any,      jacobi_pairs,    96,  32},
    // Elsewhere that number is the one that idles fewest: 229 ns against 330 at 48 x 48 float32.
    {all_types, 11,  12, Only::any,      pooled(3),      144, 256},
    {all_types, 13,  16, Only::any,      pooled(2),      144, 256},
    {all_types, 17,  18, Only::any,      pooled(3),      144, 256},
    {all_types, 21,  24, Only::any,      pooled(3),      144, 256},
    {all_types, 33,  36, Only::any,      pooled(3),      144, 256},
    {all_types, 41,  48, Only::any,      pooled(3),      144, 256},
    {f32,       37,  64, Only::any,      pooled(4),      144, 256},
    {all_types, 19,  64, Only::any,      pooled(2),      144, 256},
    {all_types,  3,  64, Only::any,      jacobi_pairs,   160, 256},
    // Replaying pays once a multiprocessor would hold one matrix: 2.9 us against 3.8 at 80 x 80
    // float64.
    {f32 | f64, 65,  72, Only::any,      pooled(6),      200, 128},
    {all_types, 65,  80, Only::any,      pooled(4),      144, 128},
    {all_types, 49,  80, Only::any,      replayed(4),    144, 256},
    {all_types, 65,  96, Only::any,      pooled(3),      144, 256},
    {all_types, 65,  96, Only::any,      replayed(3),    144, 256},
    {all_types, 81, 128, Only::any,      replayed(4),    144, 256},
    {all_types, 65, 192, Only::any,      replayed(3),    160, 256},
    {all_types, 49, 256, Only::any,      pooled(4),      160, 256},
    {all_types, 65, 128, Only::any,      tall_replayed(4), 160, 256},
};

constexpr Rule hermitian_rules[] = {
    {f32 | f64,  1,   5, Only::any, eigh_jacobi,      200,   1},
    {c64 | c128, 1,   3, Only::any, eigh_jacobi,      200,   1},
    {f32 | f64,  1,  14, Only::any, eigh_unrolled,    144,   8},
    {c64 | c128, 1,  10, Only::any, eigh_unrolled,    144,   8},
    {f32,        1,  40, Only::any, eigh_rolled,      200,   8},
    {f64 | c64,  1,  33, Only::any, eigh_rolled,      200,  16},
    {c128,       1,  16, Only::any, eigh_rolled,      128,   8},
    {f32,        1,  64, Only::any, eigh_shared(16),    0,  16},
    {f64 | c64,  1,  48, Only::any, eigh_shared(16),    0,  16},
    {f32,        1,  96, Only::any, eigh_shared(32),    0,  32},
    {f64 | c64,  1,  80, Only::any, eigh_shared(32),    0,  32},
    {c128,       1,  48, Only::any, eigh_shared(32),    0,  32},
    {f32 | f64 | c64, 1, 112, Only::any, eigh_shared(64),    0,  64},
    {c128,       1,  64, Only::any, eigh_shared(64),    0,  64},
    {all_types,  1, 128, Only::any, eigh_shared(128),   0, 128},
    {all_types,  1, 256, Only::any, eigh_shared(256),   0, 256},
};
// clang-format on

bool applies(const Rule& rule, const SvdProblem& problem, shoal_dtype dtype) {
  const int n = problem.columns;
  return (rule.types >> dtype & 1U) != 0 && rule.least_columns <= n && n <= rule.most_columns &&
         (rule.only != Only::squarish || (problem.rows < 2 * n && problem.vectors)) &&
         (rule.only != Only::tall || problem.rows >= 4 * n) &&
         (problem.vectors || !rule.choice.replays) &&
         !(problem.asks_for_jacobi() && rule.choice.method == SvdMethod::bidiagonal);
}

int block_team(const SvdProblem& problem, shoal_dtype dtype) {
  const unsigned largest = problem.columns * item_bytes(dtype) <= 64 ? 1024 : 512;
  const unsigned rows = std::min<unsigned>(problem.rows, largest);
  return static_cast<int>(std::clamp(std::bit_floor(rows + rows / 2), 32U, largest));
}

/// What holds any matrix: a block, with each tile in shared memory for as long as it fits.
SvdPlan block_plan(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  SvdMethod method = problem.asks_for_jacobi() ? SvdMethod::jacobi_by_rows : SvdMethod::bidiagonal;
  if (is_hermitian(problem.task)) method = SvdMethod::tridiagonal;
  const int n = problem.columns;
  const int team = block_team(problem, dtype);
  // In the workspace, time goes by the passes over A, and iterating on R halves them.
  const bool tall = n >= 2 && n <= 64 && problem.rows >= 4 * n;
  SvdPlan plan{};
  for (const SvdRoute& route : {
           SvdRoute{method, team, team, 1, shared, shared, shared, 0},
           SvdRoute{tall ? SvdMethod::jacobi_by_pairs : method, team, team, 1, workspace, shared,
                    shared, 0, static_cast<int>(tall)},
           SvdRoute{method, team, team, 1, workspace, workspace, shared, 0},
           SvdRoute{method, team, team, 1, workspace, workspace, workspace, 0},
       }) {
    if (is_hermitian(problem.task) && route.v != route.a) continue;  // V replaces A
    plan = make_plan(problem, dtype, route);
    if (fits(plan, problem, gpu) && (problem.rows > 0 || route.a == workspace)) break;
  }
  return plan;
}

/// The threads of a block. They do not change the arithmetic, so they may depend on the layout.
int block_threads(const SvdProblem& problem, shoal_dtype dtype, const SvdChoice& choice) {
  int matrices = 1;
  // Large teams gain from pooling their QR iterations in one warp.
  if (choice.method == SvdMethod::bidiagonal && choice.team >= 8) matrices = 8;
  // With the batch last, it takes several matrices to fill a 32-byte sector.
  if (problem.a.batch_strides[0] == 1) matrices = std::max(matrices, 32 / item_bytes(dtype));
  if (choice.team > warp_size || choice.replays) return choice.team;
  return std::clamp(matrices * choice.team, warp_size, 128);
}

}  // namespace

bool fits(const SvdPlan& plan, const SvdProblem& problem, const GpuInfo& gpu) {
  return SvdMemory(plan, problem.rows).used.shared_bytes <= gpu.shared_bytes_per_block;
}

Offset tile_registers(const SvdProblem& problem, shoal_dtype dtype, const SvdChoice& choice) {
  const int n = problem.columns;
  const auto share = [](Offset rows, int parts) { return (rows + parts - 1) / parts; };
  const int a_rows = row_bound(problem.rows);
  const int v_rows = problem.vectors && !is_hermitian(problem.task) && !choice.replays ? n : 0;
  const int words = item_bytes(dtype) / 4;
  Offset held = choice.a == registers ? share(a_rows, choice.team) * n : 0;
  if (choice.v == registers) held += share(v_rows, choice.team) * n;
  if (choice.method == SvdMethod::jacobi_by_pairs) {
    const Pairing pairing{0, choice.pairs_each};
    const int parts = pairing.parts(n, choice.team, std::min(choice.team, warp_size));
    if (parts == 0 || choice.pairs_each * pairing.ring(n) > choice.team)
      return std::numeric_limits<int>::max();
    held +=
        2 * choice.pairs_each * (share(choice.qr_first ? n : a_rows, parts) + share(v_rows, parts));
  }
  return held * words;
}

SvdPlan plan_for(const SvdProblem& problem, shoal_dtype dtype, const SvdChoice& choice,
                 const GpuInfo& gpu) {
  // With all loops unrolled, the work vectors of a lone thread can stay in registers too.
  const bool jacobi =
      choice.method == SvdMethod::jacobi_by_rows || choice.method == SvdMethod::two_sided_jacobi;
  if (jacobi && choice.team == 1 && choice.unrolled) {
    return make_plan(problem, dtype, {choice.method, 1, 64, 1, choice.a, choice.v, registers, 1});
  }
  SvdPlan plan = make_plan(
      problem, dtype,
      {choice.method, choice.team, block_threads(problem, dtype, choice), 1, choice.a, choice.v,
       shared, static_cast<int>(choice.unrolled), static_cast<int>(choice.qr_first),
       choice.pairs_each, static_cast<int>(choice.replays)});
  int& threads = plan.route.threads;
  // A smaller block may leave less shared memory unused.
  const auto resident = [&](int block) {
    SvdPlan trial = plan;
    trial.route.threads = block;
    const Offset bytes = SvdMemory(trial, problem.rows).used.shared_bytes;
    return fits(trial, problem, gpu) ? block * resident_blocks(gpu, block, 1, bytes) : 0;
  };
  const int least_threads = std::max(choice.team, warp_size);
  while (threads > least_threads && 6 * resident(threads) <= 5 * resident(least_threads))
    threads /= 2;

  // Ask for as many blocks as fit without spilling.
  const int spare = dtype == SHOAL_FLOAT32 && choice.unrolled ? (choice.qr_first ? 56 : 40) : 64;
  plan.route.min_blocks =
      resident_blocks(gpu, threads, tile_registers(problem, dtype, choice) + spare,
                      SvdMemory(plan, problem.rows).used.shared_bytes);
  return plan;
}

SvdPlan library_plan(const SvdProblem& problem, shoal_dtype dtype) {
  const int team = block_team(problem, dtype);
  const Place work = problem.columns <= 256 ? shared : workspace;
  return make_plan(problem, dtype,
                   {SvdMethod::library, team, team, 1, workspace, workspace, work, 0});
}

bool library_wins(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const double n = problem.columns;
  if (n <= 64 || problem.asks_for_jacobi()) return false;
  const SvdRoute own = choose_plan(problem, dtype, gpu).route;
  const auto at_once =
      static_cast<double>(std::min<Offset>(problem.batch.count, gpu.multiprocessors));
  if (own.method == SvdMethod::jacobi_by_pairs && problem.rows < 4 * n) return false;
  // In nanoseconds. We give each matrix a multiprocessor, and cuSOLVER takes them in turn.
  const double entries = problem.rows * n;
  const double ours = n * n * (0.75 * problem.rows + 130) * std::sqrt(item_bytes(dtype) / 3.0);
  if (is_hermitian(problem.task))
    return (own.a == workspace || n > 128) && 1.2e4 * n * at_once < 0.4 * ours;
  const double theirs = 1e6 + 8e4 * n + entries * (3 + n / 100);
  return theirs * at_once < ours;
}

SvdPlan choose_plan(const SvdProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  using Rules = std::span<const Rule>;
  for (const Rule& rule : is_hermitian(problem.task) ? Rules(hermitian_rules) : Rules(rules)) {
    if (!applies(rule, problem, dtype)) continue;
    for (SvdChoice choice = rule.choice; choice.team <= rule.largest_team; choice.team *= 2) {
      if (tile_registers(problem, dtype, choice) > rule.most_registers) continue;
      const SvdPlan plan = plan_for(problem, dtype, choice, gpu);
      if (fits(plan, problem, gpu)) return plan;
    }
  }
  return block_plan(problem, dtype, gpu);
}

}  // namespace shoal::cuda
