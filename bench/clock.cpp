#include <cstring>

#include "bench/bench.hpp"
#include "support/timing.hpp"

#ifdef SHOAL_BENCH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace shoal::bench {
namespace {

constexpr double budget = 0.1;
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
  sample();
  while (!reset && sample() < shortest_sample) repeats *= 2;
  return support::median_seconds(budget, sample) / repeats;
}

double copy_seconds(Device device, std::size_t bytes) {
  const std::vector<char> values(bytes / 2, 1);
  const Buffer<char> from(device, values);
  const Buffer<char> to(device, values);
  return seconds_on(device, [&] {
    if (device.kind == SHOAL_CUDA) return gpu_copy(to.data(), from.data(), from.size());
    std::memcpy(to.data(), from.data(), from.size());
  });
}

}  // namespace shoal::bench
