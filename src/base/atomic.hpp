#pragma once

#include "shoal/core/config.hpp"

namespace shoal::inline SHOAL_ISA {

/// For a number that other threads, of a CPU or a GPU, may be raising too.
SHOAL_FN void raise_to(int* number, int least) {
#ifdef __CUDA_ARCH__
  atomicMax(number, least);
#else
  int seen = __atomic_load_n(number, __ATOMIC_RELAXED);
  while (seen < least && !__atomic_compare_exchange_n(number, &seen, least, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

/// For a number that other threads may be setting to the same value.
SHOAL_FN void publish(int* number, int value) {
#ifdef __CUDA_ARCH__
  *number = value;
#else
  __atomic_store_n(number, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace shoal::inline SHOAL_ISA
