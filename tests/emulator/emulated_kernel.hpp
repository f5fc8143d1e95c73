#pragma once

#include <vector>

#include "cuda/kernels/staging.hpp"
#include "tests/emulator/emulator.hpp"

namespace shoal::test {

/// Runs a kernel's Block (see cuda/jit.hpp) over `count` items, `span` to a block, on memory that
/// starts as NaN.
template <class Block, class Plan, class Problem>
void emulate_kernel(const Plan& plan, const cuda::Allocator& used, const Problem& problem,
                    Offset count, int span) {
  const Offset blocks = (count + span - 1) / span;
  constexpr char not_a_number = -1;
  std::vector<char> workspace(blocks * used.workspace_bytes, not_a_number);
  for (unsigned block = 0; block < blocks; ++block) {
    std::vector<char> shared(used.shared_bytes, not_a_number);
    emulate_block(block, plan.route.threads, [&] {
      Block(problem, 0, {shared.data(), workspace.data()}).run();
    });
  }
}

template <class Block, class Plan, class Problem>
void emulate_kernel(const Plan& plan, const cuda::Allocator& used, const Problem& problem) {
  emulate_kernel<Block>(plan, used, problem, problem.batch.count, plan.matrices());
}

}  // namespace shoal::test
