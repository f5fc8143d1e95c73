#include "cuda/jit.hpp"

#include <algorithm>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <numeric>

#include "base/error.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/embedded.hpp"
#include "cuda/kernels/intrinsics.hpp"
#include "cuda/nvrtc.hpp"

namespace shoal::cuda {
namespace {

constexpr Offset max_grid_blocks = (Offset{1} << 31) - 1;
constexpr Offset workspace_budget = Offset{1} << 30;
constexpr Offset cheap_workspace = Offset{32} << 20;  // a memory pool takes this much at a time

struct Loaded {
  std::mutex loading;  // held while this kernel compiles, which leaves the others free
  Function function;
};

Function find_function(int device, const KernelId& id, const BlockShape& block,
                       const std::function<void()>& meanwhile) {
  static std::mutex lookup;
  static auto& kernels =
      *new std::map<std::pair<int, KernelId>, Loaded>;  // other threads may outlive statics
  std::unique_lock looking(lookup);
  Loaded& loaded = kernels[{device, id}];
  looking.unlock();

  const std::lock_guard loading(loaded.loading);
  if (loaded.function.handle == nullptr) {
    // Any error of that thread comes again when its kernel is needed.
    const auto other = meanwhile ? std::async(std::launch::async, meanwhile) : std::future<void>();
    loaded.function =
        load_function(device, kernel_binary(id, gpu_info(device).architecture), id.family->name,
                      block.threads, static_cast<int>(block.memory.shared_bytes));
  }
  return loaded.function;
}

}  // namespace

std::string kernel_source(const KernelId& id) {
  const KernelFamily& family = *id.family;
  std::string words;
  for (int i = 0; i < id.word_count; ++i) words += concatenate(id.words.at(i), ",");
  return concatenate(
      "#include \"", family.header, "\"\n", "using namespace shoal;\n",
      "using namespace shoal::cuda;\n", "constexpr Array<int, ", id.word_count, "> words{{", words,
      "}};\n", "constexpr auto plan = __builtin_bit_cast(", family.plan, ", words);\n",
      "extern \"C\" __global__ void __launch_bounds__(plan.route.threads, plan.route.min_blocks)\n",
      family.name, "(const __grid_constant__ ", family.problem,
      " problem, Offset first, char* workspace) {\n",
      "  extern __shared__ __align__(16) char shared[];\n", "  ", family.block,
      "<plan>(problem, first, {shared, workspace}).run();\n", "}\n");
}

std::string kernel_binary(const KernelId& id, int architecture) {
  const std::string source = kernel_source(id);
  std::string key = concatenate(source, embedded_digest, " ", nvrtc_version());
  for (const std::string& option : compile_options(architecture)) key += " " + option;
  const DiskCache cache(DiskCache::default_folder());
  if (auto found = cache.find(key)) return *std::move(found);
  std::string cubin = compile(source, architecture);
  cache.store(key, cubin);
  return cubin;
}

void run(const Queue& queue, const KernelId& id, const BlockShape& block, const void* problem,
         Offset count, const std::function<void()>& meanwhile) {
  const Function function = find_function(queue.device, id, block, meanwhile);
  if (queue.prepare_only) return;

  const auto blocks_for = [&](Offset items) {
    return (items + block.matrices - 1) / block.matrices;
  };
  Offset most_blocks = std::min(blocks_for(count), max_grid_blocks);
  if (const Offset bytes = block.memory.workspace_bytes; bytes > 0) {
    const Offset resident = Offset{gpu_info(queue.device).multiprocessors} * 4;
    most_blocks = std::min(most_blocks, std::max(resident, cheap_workspace / bytes));
    most_blocks = std::clamp<Offset>(workspace_budget / bytes, 1, most_blocks);
  }
  const Workspace workspace(queue, most_blocks * block.memory.workspace_bytes);
  void* workspace_data = workspace.data();
  for (Offset first = 0; first < count; first += most_blocks * block.matrices) {
    std::array<void*, 3> arguments{const_cast<void*>(problem), &first, &workspace_data};
    launch(queue, function, std::min(most_blocks, blocks_for(count - first)), arguments);
  }
}

void run_blocks(const Queue& queue, const KernelId& id, const BlockShape& block,
                const void* problem, Offset first, int blocks, void* workspace) {
  std::array<void*, 3> arguments{const_cast<void*>(problem), &first, &workspace};
  launch(queue, find_function(queue.device, id, block, nullptr), blocks, arguments);
}

int resident_blocks(const GpuInfo& gpu, int threads, Offset registers, Offset shared_bytes) {
  constexpr int registers_per_scheduler = 16384;
  constexpr int schedulers = 4;
  constexpr int reserved_shared_bytes = 1024;  // for each block
  const Offset per_warp = (registers + 7) / 8 * 8 * warp_size;
  const Offset warps = std::min<Offset>(schedulers * (registers_per_scheduler / per_warp), 32);
  const Offset by_shared =
      gpu.shared_bytes_per_multiprocessor / (shared_bytes + reserved_shared_bytes);
  return static_cast<int>(
      std::clamp<Offset>(std::min(warps * warp_size / threads, by_shared), 1, 16));
}

Layout classify(const Batch& batch, const Operand& operand, int rows, int columns, int item_bytes,
                bool may_be_dense) {
  const auto is = [](Offset stride, Offset wanted, Offset extent) {
    return extent <= 1 || stride == wanted;
  };
  const auto dense = [&](Order order, int line) {
    // Width is all or nothing for the address, so that slices of an array do not multiply kernels.
    const bool aligned = reinterpret_cast<std::uintptr_t>(operand.data) % 16 == 0;
    return Layout{order, 1, aligned ? std::gcd(line, 16 / item_bytes) : 1};
  };
  if (may_be_dense && batch.rank == 1 &&
      is(operand.batch_strides[0], Offset{rows} * columns, batch.count)) {
    if (is(operand.column_stride, 1, columns) && is(operand.row_stride, columns, rows))
      return dense(Order::rows, columns);
    if (is(operand.row_stride, 1, rows) && is(operand.column_stride, rows, columns))
      return dense(Order::columns, rows);
  }
  const auto distance = [](Offset stride, Offset extent) {
    return extent <= 1 || stride == 0 ? std::numeric_limits<Offset>::max() : std::abs(stride);
  };
  const Offset down = distance(operand.row_stride, rows);
  const Offset across = distance(operand.column_stride, columns);
  if (distance(operand.batch_strides[0], batch.count) < std::min(down, across))
    return {Order::batch, 0, 1};
  return {down < across ? Order::columns : Order::rows, 0, 1};
}

}  // namespace shoal::cuda
