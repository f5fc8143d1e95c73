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

/// Adds 1 to a number that other threads may be adding to, and returns what it was.
SHOAL_FN int take_ticket(int* number) {
#ifdef __CUDA_ARCH__
  return atomicAdd(number, 1);
#else
  return __atomic_fetch_add(number, 1, __ATOMIC_RELAXED);
#endif
}

}  // namespace shoal::inline SHOAL_ISA
