// All that kernels use of CUDA. Without a CUDA compiler these are only declared, and the tests
// define them to run kernels on the host.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal::cuda {

inline constexpr int warp_size = 32;

#ifdef __CUDACC__
SHOAL_FN unsigned thread_index() { return threadIdx.x; }
SHOAL_FN unsigned block_index() { return blockIdx.x; }
SHOAL_FN void sync_warp() { __syncwarp(); }
SHOAL_FN void sync_block() { __syncthreads(); }
SHOAL_FN bool any_in_warp(bool vote) { return __any_sync(~0U, vote) != 0; }
SHOAL_FN bool any_in_block(bool vote) { return __syncthreads_or(vote) != 0; }

/// The value that the lane at (own lane) ^ distance passes.
template <class T>
SHOAL_FN T exchange(T value, int distance) {
  return __shfl_xor_sync(~0U, value, distance);
}

SHOAL_FN void assume(bool fact) { __builtin_assume(fact); }
SHOAL_FN void end_thread() { asm volatile("exit;" ::: "memory"); }

#if __CUDA_ARCH__ >= 800
#define SHOAL_SINCE_AMPERE
#endif
#else
unsigned thread_index();
unsigned block_index();
void sync_warp();
void sync_block();
bool any_in_warp(bool vote);
bool any_in_block(bool vote);
int exchange(int value, int distance);
float exchange(float value, int distance);
double exchange(double value, int distance);
void assume(bool fact);
void end_thread();
#endif

/// Starts to copy an object from global to shared memory, or unless it is wanted, to zero it.
template <class T>
SHOAL_FN void start_copy(T* to, const T* from, bool wanted) {
#ifdef SHOAL_SINCE_AMPERE
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  const int bytes = wanted ? sizeof(T) : 0;
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from),
                 "r"(bytes));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(address), "l"(from),
                 "r"(bytes), "n"(sizeof(T)));
  }
#else
  *to = wanted ? *from : T{};
#endif
}

/// Stores to global memory with one instruction. NVRTC may split a plain assignment into words.
template <class T>
SHOAL_FN void store_whole(T* to, const T& value) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 16) {
    const auto words = __builtin_bit_cast(uint4, value);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words.x), "r"(words.y),
                 "r"(words.z), "r"(words.w));
    return;
  } else if constexpr (sizeof(T) == 8) {
    const auto words = __builtin_bit_cast(uint2, value);
    asm volatile("st.global.v2.b32 [%0], {%1, %2};" ::"l"(to), "r"(words.x), "r"(words.y));
    return;
  }
#endif
  *to = value;
}

/// Asks for the 128 bytes around an address in global memory to be brought into the L2 cache.
SHOAL_FN void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDACC__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Waits for the copies that this thread started.
SHOAL_FN void finish_copies() {
#ifdef SHOAL_SINCE_AMPERE
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace shoal::cuda
