// The kernels that run the passes around cuBLAS and cuSOLVER. They serve every size and layout.
#pragma once

#include "cuda/kernels/staging.hpp"
#include "cuda/kernels/teams.hpp"
#include "cuda/kernels/vendor_plan.hpp"
#include "vendor/passes/fit_passes.hpp"
#include "vendor/passes/qr_passes.hpp"
#include "vendor/passes/square_passes.hpp"

namespace shoal::cuda {

template <VendorPlan Plan, class Work>
class PassBlock {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;

 public:
  SHOAL_FN PassBlock(const Work& work, Offset first, BlockMemory memory)
      : work_(work), first_(first), memory_(memory) {}

  SHOAL_FN void run() const {
    auto team = make_team<Plan.team(), Plan.route.threads, sizeof(Value)>(memory_.shared);
    const Offset task =
        first_ + Offset{block_index()} * Plan.tasks() + thread_index() / Plan.team();
    if (task >= work_.tasks.count) return;
    if constexpr (Plan.redoes != 0) {
      vendor::redo_doubtful<Value>(team, work_, task);
    } else {
      vendor::run_task<Value>(team, work_, task);
    }
  }

 private:
  const Work& work_;
  Offset first_;
  BlockMemory memory_;
};

template <VendorPlan Plan, class Work>
SHOAL_FN PassBlock<Plan, Work> vendor_block(const Work& work, Offset first, BlockMemory memory) {
  return {work, first, memory};
}

}  // namespace shoal::cuda
