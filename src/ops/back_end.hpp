#pragma once

#include "cpu/driver.hpp"
#include "cuda/driver.hpp"
#include "shoal/runtime.hpp"

namespace shoal::ops {

/// The function that runs a checked call's problems on the device of its matrix.
template <class Problem, void (*on_cpu)(const Problem&, shoal_dtype, cpu::Isa),
          void (*on_gpu)(const Problem&, shoal_dtype, const cuda::Queue&), class Call>
auto own_back_end(const Call& call) {
  return [&call](const Problem& problem) {
    const Device device = call.a->device;
    if (device.kind == SHOAL_CUDA) {
      on_gpu(problem, call.a->dtype, {device.index, call.stream, call.prepare_only});
    } else if (!call.prepare_only) {
      on_cpu(problem, call.a->dtype, cpu::active_isa());
    }
  };
}

}  // namespace shoal::ops
