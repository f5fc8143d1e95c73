// The parts of CUDA's driver API that shoal uses. Everything runs in a device's primary context,
// which the CUDA runtime and array libraries use too.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace shoal::cuda {

struct GpuInfo {
  std::string name;
  int architecture;  // 90 for compute capability 9.0
  int multiprocessors;
  int shared_bytes_per_block;
  int shared_bytes_per_multiprocessor;
};

/// Where a call is queued.
struct Queue {
  int device;
  void* stream;
  bool prepare_only;
};

/// Throws SHOAL_ERROR_NO_DEVICE if there is no driver or no such GPU.
const GpuInfo& gpu_info(int device);

/// 13000 for a driver of CUDA 13.0, and 0 if there is none.
int driver_version();

/// Makes a device current for a while, and then restores the caller's context.
class Current {
 public:
  explicit Current(int device);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  bool pushed_;
};

bool can_access(int device, const void* address);
void* allocate(int device, std::size_t bytes);
void release(int device, void* data) noexcept;
void copy(int device, void* to, const void* from, std::size_t bytes);
void synchronize(int device, void* stream);

/// A loaded kernel. It stays loaded, since queued work and graphs may refer to it at any time.
struct Function {
  void* handle = nullptr;
  int threads = 0;
  int shared_bytes = 0;
};

Function load_function(int device, const std::string& cubin, const char* name, int threads,
                       int shared_bytes);
void launch(const Queue& queue, const Function& function, unsigned blocks,
            std::span<void*> arguments);

/// Queues the zeroing of memory.
void clear(const Queue& queue, void* data, std::size_t bytes);

/// Copies to the host what the queue's work leaves, and so waits for that.
void fetch(const Queue& queue, void* to, const void* from, std::size_t bytes);

/// Whether the queue's work goes into a graph.
bool is_capturing(const Queue& queue);

/// Memory that is allocated and freed in the order of a stream, so that neither waits.
class Workspace {
 public:
  Workspace(const Queue& queue, std::size_t bytes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] void* data() const { return data_; }

 private:
  Queue queue_;
  void* data_ = nullptr;
};

}  // namespace shoal::cuda
