#include "cuda/shared_design.hpp"

#include <bit>

#include "base/array.hpp"
#include "base/integers.hpp"
#include "cuda/rectangular.hpp"
#include "cuda/vendor.hpp"

namespace shoal::cuda {
namespace {

// Measured on an H100, for shapes from 8 x 3 to 20000 x 5.

/// The registers for vectors and a column of the factors: what a thread should take before its
/// team grows, what a second vector may raise that to, and the most there is room for.
constexpr int registers_for_one = 112;
constexpr int registers_for_two = 128;
constexpr int most_registers = 200;
/// Those that it needs besides.
constexpr int other_registers = 40;
/// Blocks for each that is resident. Fewer end unevenly, and more spend their time starting.
constexpr int waves = 6;
/// Vectors up to this length arrive a tenth sooner an entry at a time than 16 bytes at a time.
constexpr int narrow_rows = 8;
/// Those of the matrices that a multiprocessor factors side by side.
constexpr Offset matrix_registers_per_multiprocessor = 32768;

/// Rounded up to three significant bits, so that like shapes share a kernel.
int bucket(int size) {
  const int unit = std::max<int>(std::bit_floor<unsigned>(size) / 4, 1);
  return divide_up(size, unit) * unit;
}

SharedDesignPlan roomiest_plan(const FitProblem& problem, shoal_dtype dtype,
                               const SharedDesignGeometry& geometry, VectorOrder order) {
  return {.route = geometry,
          .real_bytes = item_bytes(real_dtype(dtype)),
          .is_complex = is_complex(dtype),
          .has_row_factors = problem.weighted || problem.is_wide(),
          .one_dimension = 0,
          .order = order,
          .wide = 0,
          .staged_unknowns = geometry.held != 0 && geometry.team < 8 ? problem.columns : 0,
          .max_columns = bucket(problem.shorter())};
}

/// The most that any layout takes.
Offset shared_bytes(const FitProblem& problem, shoal_dtype dtype,
                    const SharedDesignGeometry& geometry) {
  const auto bytes = [&](VectorOrder order) {
    return SharedDesignMemory(roomiest_plan(problem, dtype, geometry, order)).used.shared_bytes;
  };
  return std::max(bytes(VectorOrder::rows), bytes(VectorOrder::vectors));
}

Offset data_registers(const SharedDesignGeometry& geometry, shoal_dtype dtype) {
  const Offset slots = Offset{geometry.row_slots} + geometry.unknown_slots;
  return (slots * geometry.vectors + geometry.row_slots) * item_bytes(dtype) / 4;
}

/// The smallest team that holds its vectors, or else a warp that streams them.
SharedDesignGeometry choose_team(const FitProblem& problem, shoal_dtype dtype) {
  const int packet = 16 / item_bytes(dtype);
  const auto held = [&](int team, int vectors) {
    const int row_slots = divide_up(problem.rows, team * packet) * packet;
    int unknown_slots = divide_up(problem.columns, team);
    if (unknown_slots > 2) unknown_slots = divide_up(unknown_slots, packet) * packet;
    return SharedDesignGeometry{128, 1, team, vectors, row_slots, unknown_slots, 1, 1};
  };
  const auto takes = [&](int team, int vectors) {
    return data_registers(held(team, vectors), dtype);
  };
  int team = 1;
  while (team < warp_size && takes(team, 1) > registers_for_one) team *= 2;
  if (takes(team, 1) > most_registers)
    return {64, 1, warp_size, 4, 8 * packet, problem.columns > warp_size ? packet : 1, 0, 0};
  // The larger the team, the dearer its loads of the factors, which a second vector shares.
  const int budget = team == 1 ? 0 : (team < 16 ? registers_for_two : most_registers);
  return held(team, takes(team, 2) <= budget ? 2 : 1);
}

routes::SharingCosts sharing_costs(const FitProblem& problem, shoal_dtype dtype,
                                   const GpuInfo& gpu) {
  const double registers = problem.rows * (item_bytes(dtype) / 4.0) * problem.columns;
  const auto matrices =
      static_cast<Offset>(matrix_registers_per_multiprocessor / std::max(registers, 32.0)) + 1;
  // 20000 x 5 breaks even at 5500 items, and longer designs should do the same.
  const double handicap = 1 + std::min(problem.longer() / 2000.0, 10.0);
  // The vendor's route also factors once, and sooner: 500 x 100 takes 1.5 ms and not 5.5. But if it
  // doubts the rank, each item takes an SVD, so it is left those of which one SVD is too slow.
  const Offset k = problem.shorter();
  const bool has_rival = (k > 128 || problem.batch.count == problem.designs()) &&
                         vendor_suits(problem.rows, problem.columns, dtype);
  return {gpu.multiprocessors * matrices, has_rival ? k * k * 7 : warp_size, handicap};
}

void run_pass(SharedDesignPass pass, const SharedDesignProblem& problem, shoal_dtype dtype,
              const SharedDesignGeometry& geometry, const Queue& queue) {
  const auto launch_on_lines = [&](const KernelId& id, const BlockShape& block, int tile,
                                   int blocks_per_multiprocessor) {
    const Offset wanted = gpu_info(queue.device).multiprocessors * blocks_per_multiprocessor;
    const Offset tiles = divide_up(problem.vectors.count, tile);
    const Offset turns = divide_up(tiles, divide_up(wanted, problem.lines.count));
    const SharedDesignWork work{problem, pass, divide_up(tiles, turns)};
    run(queue, id, block, &work, problem.lines.count * work.blocks_per_line);
  };
  if (pass == SharedDesignPass::solve) {
    const SharedDesignPlan plan = plan_for(problem, dtype, geometry);
    launch_on_lines({shared_design_family, plan},
                    {geometry.threads, 1, SharedDesignMemory(plan).used}, geometry.tile(),
                    waves * geometry.min_blocks);
  } else {
    const SidesPlan plan{{256, 1}, item_bytes(real_dtype(dtype)), is_complex(dtype)};
    launch_on_lines({sides_family, plan}, {plan.route.threads, 1, {}}, plan.route.threads, 4);
  }
}

}  // namespace

std::optional<SharedDesignGeometry> choose_geometry(const FitProblem& problem, shoal_dtype dtype,
                                                    const GpuInfo& gpu) {
  SharedDesignGeometry geometry = choose_team(problem, dtype);
  const Offset vectors = problem.batch.count / problem.designs() * problem.sides;
  while (geometry.threads > warp_size && geometry.tile() >= 2 * vectors) geometry.threads /= 2;
  const auto fits = [&] {
    return shared_bytes(problem, dtype, geometry) <= gpu.shared_bytes_per_block;
  };
  if (!fits()) geometry.copies_factors = 0;
  while (!fits() && geometry.threads > warp_size) geometry.threads /= 2;
  if (!fits()) return std::nullopt;
  geometry.min_blocks =
      resident_blocks(gpu, geometry.threads, data_registers(geometry, dtype) + other_registers,
                      shared_bytes(problem, dtype, geometry));
  return geometry;
}

SharedDesignPlan plan_for(const SharedDesignProblem& problem, shoal_dtype dtype,
                          const SharedDesignGeometry& geometry) {
  FitProblem shape{};
  shape.rows = problem.rows;
  shape.columns = problem.columns;
  const Operand& b = problem.b.first_line;
  const Operand& x = problem.x.first_line;
  const bool by_vectors =
      classify(problem.vectors, b, problem.rows, 1, item_bytes(dtype), false).order == Order::batch;
  SharedDesignPlan plan =
      roomiest_plan(shape, dtype, geometry, by_vectors ? VectorOrder::vectors : VectorOrder::rows);
  plan.has_row_factors = problem.has_row_factors;
  plan.one_dimension = problem.vectors.rank == 1;
  const auto is_dense = [&](const Operand& operand, int length) {
    return plan.one_dimension != 0 && operand.row_stride == 1 && operand.batch_strides[0] == length;
  };
  if (!is_dense(x, problem.columns)) plan.staged_unknowns = 0;
  if (geometry.held != 0 && geometry.copies_factors == 0) plan.max_columns = 0;

  const auto is_whole = [&](Offset entries) { return entries % plan.packet() == 0; };
  const auto are_whole = [&](const Offset* strides, int count) {
    return std::all_of(strides, strides + count, is_whole);
  };
  const bool aligned = reinterpret_cast<std::uintptr_t>(b.data) % 16 == 0 &&
                       are_whole(problem.b.lines.batch_strides, problem.lines.rank) &&
                       are_whole(b.batch_strides + 1, problem.vectors.rank - 1);
  if (!aligned) return plan;
  if (by_vectors) {
    plan.wide = b.batch_strides[0] == 1 && is_whole(b.row_stride) &&
                is_whole(problem.vectors.extents[0]) && is_whole(geometry.tile());
  } else if (b.row_stride == 1 && is_whole(problem.rows) && is_whole(b.batch_strides[0])) {
    plan.wide = problem.rows > narrow_rows;
  } else if (geometry.held != 0 && is_dense(b, problem.rows) && is_whole(geometry.tile())) {
    plan.order = VectorOrder::flat;
    plan.wide = 1;
  }
  return plan;
}

void fit_shared_design(const FitProblem& problem, shoal_dtype dtype,
                       const SharedDesignGeometry& geometry, const Queue& queue) {
  const routes::SharedDesignRoute route(problem, dtype, streaming_of(geometry));
  const Workspace workspace(queue, queue.prepare_only ? 0 : route.workspace_bytes());
  // Kernels are chosen by which addresses are null or aligned, so preparing them needs a stand-in.
  alignas(16) char unused = 0;
  route.run({[&](void* data, std::size_t bytes) {
               if (!queue.prepare_only) clear(queue, data, bytes);
             },
             [&](const SpectralProblem& designs) { spectral(designs, dtype, queue); },
             [&](SharedDesignPass pass, const SharedDesignProblem& vectors) {
               run_pass(pass, vectors, dtype, geometry, queue);
             }},
            queue.prepare_only ? &unused : workspace.data());
}

bool fit_shared_design(const FitProblem& problem, shoal_dtype dtype, const Queue& queue) {
  if (!routes::has_entries(problem)) return false;
  const GpuInfo& gpu = gpu_info(queue.device);
  if (!routes::sharing_pays(problem, dtype, sharing_costs(problem, dtype, gpu))) return false;
  const auto geometry = choose_geometry(problem, dtype, gpu);
  if (geometry) fit_shared_design(problem, dtype, *geometry, queue);
  return geometry.has_value();
}

}  // namespace shoal::cuda
