#include <cstring>

#include "bench/bench.hpp"
#include "support/tiled.hpp"
#include "support/timing.hpp"

#ifdef SHOAL_BENCH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace shoal::bench {
namespace {

/// A GPU's times vary less, and it costs more to hold.
constexpr double cpu_budget = 0.1;
constexpr double gpu_budget = 0.02;
/// Short actions are repeated back to back for this long, so that the clock's cost drops out.
constexpr double shortest_sample = 5e-4;

#ifdef SHOAL_BENCH_CUDA
template <class Action>
double gpu_seconds(Action action) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  action();
  cudaEventRecord(stop);
  synchronize(gpu());
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  return milliseconds * 1e-3;
}

void gpu_copy(void* to, const void* from, std::size_t bytes) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice);
}
#else
[[noreturn]] void need_toolkit() {
  throw std::runtime_error("the GPU benchmark needs a build with the CUDA toolkit");
}

template <class Action>
double gpu_seconds(Action /*action*/) {
  need_toolkit();
}

void gpu_copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { need_toolkit(); }
#endif

}  // namespace

double seconds_on(Device device, const std::function<void()>& action,
                  const std::function<void()>& reset) {
  int repeats = 1;
  const auto sample = [&] {
    if (reset) reset();
    const auto repeated = [&] {
      for (int i = 0; i < repeats; ++i) action();
    };
    return device.kind == SHOAL_CUDA ? gpu_seconds(repeated) : support::wall_seconds(repeated);
  };
  const double first = sample();
  if (effort == Effort::check) return first;
  if (effort == Effort::brief) {
    const double second = sample();
    if (second > 4 * shortest_sample) return std::min(first, second);
    if (!reset) repeats = 1 + static_cast<int>(shortest_sample / 4 / second);
    return support::median_seconds(0, sample) / repeats;
  }
  while (!reset && sample() < shortest_sample) repeats *= 2;
  const double budget = device.kind == SHOAL_CUDA ? gpu_budget : cpu_budget;
  return support::median_seconds(budget, sample) / repeats;
}

void queue_copy(Device device, void* to, const void* from, std::size_t bytes) {
  if (device.kind == SHOAL_CUDA) return gpu_copy(to, from, bytes);
  std::memcpy(to, from, bytes);
}

double copy_seconds(Device device, std::size_t bytes) {
  const support::Tiled<char> from(static_cast<std::int64_t>(bytes / 2), 1, 1, SHOAL_ROW_MAJOR,
                                  device);
  from.fill(1);
  const Buffer<char> to(device, bytes / 2);
  return seconds_on(device, [&] { queue_copy(device, to.data(), from.buffer.data(), to.size()); });
}

}  // namespace shoal::bench
