// Runs GPU kernels on the host, with a fiber for each thread of a block.
#pragma once

#include <functional>

namespace shoal::test {

/// Calls `thread` for each thread of one block. It may use cuda/kernels/intrinsics.hpp. A fiber
/// runs until it must wait, forwards or backwards by the block's parity, so a missing barrier
/// shows.
void emulate_block(unsigned block, int threads, const std::function<void()>& thread);

}  // namespace shoal::test
