#include "shoal/runtime.hpp"

#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "cpu/driver.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"
#include "ops/arguments.hpp"

namespace shoal {
namespace {

bool is_gpu(Device device) {
  ops::check_device_kind(device);
  return device.kind == SHOAL_CUDA;
}

}  // namespace

void check_device(Device device) {
  if (!is_gpu(device)) return;
  cuda::gpu_info(device.index);
  cuda::nvrtc_version();
}

Device best_device() {
  try {
    check_device(gpu());
    return gpu();
  } catch (const Error& error) {
    if (error.code() != SHOAL_ERROR_NO_DEVICE) throw;
    return host;
  }
}

std::string describe(Device device) {
  if (is_gpu(device)) return cuda::gpu_info(device.index).name;
  const int threads = cpu::thread_limit();
  return concatenate("CPU (", cpu::name(cpu::active_isa()), ", ", threads,
                     threads == 1 ? " thread)" : " threads)");
}

void synchronize(Device device, Stream stream) {
  if (is_gpu(device)) cuda::synchronize(device.index, stream);
}

void set_num_threads(int count) {
  if (count < 0)
    reject("the thread count is ", count, ", expected at least 1, or 0 for the default");
  cpu::set_thread_limit(count);
}

int get_num_threads() { return cpu::thread_limit(); }

namespace detail {

void* allocate(Device device, std::size_t count, std::size_t item_bytes) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, item_bytes, &bytes)) {
    reject("the size is ", count, " items of ", item_bytes, " bytes, expected under 2^64 bytes");
  }
  bytes = std::max<std::size_t>(bytes, 1);
  if (is_gpu(device)) return cuda::allocate(device.index, bytes);
  void* data = std::malloc(bytes);
  if (data == nullptr) fail(SHOAL_ERROR_OUT_OF_MEMORY, "cannot allocate ", bytes, " bytes");
  return data;
}

void release(Device device, void* data) noexcept {
  if (device.kind == SHOAL_CUDA) {
    cuda::release(device.index, data);
  } else {
    std::free(data);
  }
}

void copy(Device device, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (to == nullptr || from == nullptr) {
    reject(to == nullptr ? "to" : "from", " is null, expected an address");
  }
  if (is_gpu(device)) {
    cuda::copy(device.index, to, from, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace detail
}  // namespace shoal
