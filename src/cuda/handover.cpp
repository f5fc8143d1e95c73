#include "cuda/handover.hpp"

#include <vector>

#include "cuda/solver.hpp"
#include "vendor/route.hpp"

namespace shoal::cuda {
namespace {

/// This leaves room for cuSOLVER's own workspace.
constexpr vendor::Budget budget{.bytes = 512 << 20, .matrices = 1 << 14, .panel_bytes = 0};

}  // namespace

void run_with_library(const Queue& queue, const KernelId& id, const BlockShape& block,
                      const SvdPlan& plan, const HandoverJob& job) {
  const auto dtype = static_cast<shoal_dtype>(2 * plan.is_complex + plan.real_bytes / 8);
  Solver solver(queue, dtype, Batching::fastest);
  if (queue.prepare_only) return run(queue, id, block, job.launch, 0);

  const bool hermitian = is_hermitian(plan.task);
  const Offset m = job.rows;
  const Offset n = plan.columns;
  const Offset two_sided = plan.vectors != 0 && !hermitian ? 1 : 0;
  Handover& handover = job.handover;
  handover.left_columns = static_cast<int>(two_sided * (plan.block_columns > 0 ? m : n));
  const Offset matrix_bytes = m * n * item_bytes(dtype);
  const Offset left_bytes = m * handover.left_columns * item_bytes(dtype);
  const Offset right_bytes = two_sided * n * n * item_bytes(dtype);
  const Offset value_bytes = n * plan.real_bytes;
  char* tiles = nullptr;
  const auto place = [&](Offset matrices, void* workspace) {
    vendor::Placement room{workspace, matrices};
    room.take(tiles, block.memory.workspace_bytes);
    room.take(handover.matrices, matrix_bytes);
    room.take(handover.lefts, left_bytes);
    room.take(handover.values, value_bytes);
    room.take(handover.rights, right_bytes);
    room.take(handover.wanted, 1);
    room.take(handover.infos, 1);
    return room.used;
  };
  const Offset chunk = budget.chunk(job.count, place(1, nullptr));
  const Workspace workspace(queue, place(chunk, nullptr));
  place(chunk, workspace.data());

  for (Offset first = 0; first < job.count; first += chunk) {
    const auto count = static_cast<int>(std::min(chunk, job.count - first));
    std::vector<int> wanted(count, 1);
    clear(queue, handover.wanted, count * sizeof(int));
    handover.returning = false;
    run_blocks(queue, id, block, job.launch, first, count, tiles);
    if (job.sparse) fetch(queue, wanted.data(), handover.wanted, count * sizeof(int));
    if (std::ranges::count(wanted, 1) == 0) continue;
    for (int item = 0; item < count; ++item) {
      if (wanted[item] == 0) continue;
      char* const matrix = handover.matrices + item * matrix_bytes;
      char* const values = handover.values + item * value_bytes;
      if (hermitian) {
        solver.syevd(n, matrix, values, plan.vectors != 0, handover.infos + item);
      } else {
        solver.gesvd(m, n, matrix, values, handover.lefts + item * left_bytes,
                     handover.left_columns, handover.rights + item * right_bytes,
                     handover.infos + item);
      }
    }
    handover.returning = true;
    run_blocks(queue, id, block, job.launch, first, count, tiles);
  }
}

}  // namespace shoal::cuda
