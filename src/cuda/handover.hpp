// The host's side of a Handover (see kernels/svd_plan.hpp): the route for large decompositions.
#pragma once

#include "cuda/jit.hpp"
#include "cuda/kernels/svd_plan.hpp"

namespace shoal::cuda {

/// What a kernel that hands over its matrices is launched with.
struct HandoverJob {
  const void* launch;
  Handover& handover;  // within it
  Offset count;
  int rows;
  bool sparse;  // only some of the items will need a decomposition
};

/// Takes chunks of the batch through the kernel, cuSOLVER and the kernel again. A block takes an
/// item.
void run_with_library(const Queue& queue, const KernelId& id, const BlockShape& block,
                      const SvdPlan& plan, const HandoverJob& job);

}  // namespace shoal::cuda
