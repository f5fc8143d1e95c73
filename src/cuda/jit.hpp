// Turns a plan into a loaded kernel, and runs it over a batch.
#pragma once

#include <array>
#include <bit>
#include <functional>

#include "cuda/driver.hpp"
#include "cuda/kernels/plan.hpp"

namespace shoal::cuda {

/// Names the code of an operation's kernels. `header` defines the types `plan` and `problem`, and a
/// class template block<plan> with a constructor (problem, first item, BlockMemory) and run().
struct KernelFamily {
  const char* name;
  const char* header;
  const char* plan;
  const char* problem;
  const char* block;
};

/// One kernel of a family.
struct KernelId {
  const KernelFamily* family;
  std::array<int, 64> words{};
  int word_count;

  template <class Plan>
  KernelId(const KernelFamily& kind, const Plan& plan)
      : family(&kind), word_count(sizeof plan / sizeof(int)) {
    static_assert(std::has_unique_object_representations_v<Plan> && sizeof plan <= sizeof words);
    const auto own = std::bit_cast<std::array<int, sizeof plan / sizeof(int)>>(plan);
    std::copy(own.begin(), own.end(), words.begin());
  }

  auto operator<=>(const KernelId&) const = default;
};

std::string kernel_source(const KernelId& id);

/// The kernel's CUBIN, from the disk cache or else from NVRTC.
std::string kernel_binary(const KernelId& id, int architecture);

struct BlockShape {
  int threads;
  int matrices;
  Allocator memory;
};

/// Queues the kernel on `count` items. A workspace serves as many blocks as can run at once. If the
/// kernel has yet to be loaded, another thread runs `meanwhile`, to prepare the one that follows.
void run(const Queue& queue, const KernelId& id, const BlockShape& block, const void* problem,
         Offset count, const std::function<void()>& meanwhile = nullptr);

/// Queues so many blocks from item `first` on, with a workspace that has room for them all.
void run_blocks(const Queue& queue, const KernelId& id, const BlockShape& block,
                const void* problem, Offset first, int blocks, void* workspace);

/// How many blocks fit on a multiprocessor without spilling, up to the 32 warps and 16
/// blocks that every GPU has room for.
int resident_blocks(const GpuInfo& gpu, int threads, Offset registers, Offset shared_bytes);

/// The layout class of an operand with the given matrix shape. If not `may_be_dense`, it is a class
/// that takes any strides.
Layout classify(const Batch& batch, const Operand& operand, int rows, int columns, int item_bytes,
                bool may_be_dense);

}  // namespace shoal::cuda
