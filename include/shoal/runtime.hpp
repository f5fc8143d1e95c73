// Devices, threads and memory.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "shoal/error.hpp"

namespace shoal {

using Device = shoal_device;
/// A cudaStream_t or CUstream. Null is CUDA's default stream. The CPU ignores it.
using Stream = shoal_stream;

inline constexpr Device host{SHOAL_CPU, 0};
constexpr Device gpu(int index = 0) { return {SHOAL_CUDA, index}; }

/// Throws, saying what is missing and how to get it, unless shoal can run on the device.
SHOAL_API void check_device(Device device);
/// The first GPU if shoal can run on it, and otherwise the host.
SHOAL_API Device best_device();
/// The GPU's name, or the CPU's instruction set and thread count.
SHOAL_API std::string describe(Device device);
/// Waits for the work queued on the stream.
SHOAL_API void synchronize(Device device, Stream stream = nullptr);

/// Limits the CPU threads of later calls. 0 restores the default: SHOAL_NUM_THREADS, or else
/// OpenMP's.
SHOAL_API void set_num_threads(int count);
SHOAL_API int get_num_threads();

namespace detail {
SHOAL_API void* allocate(Device device, std::size_t count, std::size_t item_bytes);
SHOAL_API void release(Device device, void* data) noexcept;
SHOAL_API void copy(Device device, void* to, const void* from, std::size_t bytes);
}  // namespace detail

/// Memory on a device, for programs that do not otherwise use CUDA. Copies are ordered with the
/// default stream.
template <class T>
class Buffer {
 public:
  Buffer(Device device, std::size_t size)
      // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
      : data_(static_cast<T*>(detail::allocate(device, size, sizeof(T))), Release{device}),
        size_(size) {}

  Buffer(Device device, std::span<const T> values) : Buffer(device, values.size()) {
    detail::copy(device, data(), values.data(), values.size_bytes());
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size_);
    detail::copy(data_.get_deleter().device, values.data(), data(), size_ * sizeof(T));
    return values;
  }

 private:
  struct Release {
    Device device;
    void operator()(T* data) const { detail::release(device, data); }
  };

  std::unique_ptr<T, Release> data_;
  std::size_t size_;
};

}  // namespace shoal
