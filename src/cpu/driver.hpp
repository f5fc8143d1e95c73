// Runs a kernel over a batch: picks the instruction set, and spreads the batch over threads.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include "base/batch.hpp"

namespace shoal::cpu {

enum class Isa { baseline, avx2, avx512 };

const char* name(Isa isa);
bool is_supported(Isa isa);

/// The best instruction set that the processor has, unless SHOAL_ISA names a lesser one.
Isa active_isa();

int thread_limit();
/// 0 restores the default.
void set_thread_limit(int count);
/// The limit, or the number of processors if that is less.
int usable_threads();
/// Those that a kernel may let a library use: all of them if it runs alone, and else one.
int threads_for_library();

/// Calls pick(std::integral_constant<Isa, isa>), for code that is compiled once per instruction
/// set.
template <class Pick>
auto with_isa([[maybe_unused]] Isa isa, Pick pick) {
#ifdef __x86_64__
  if (isa == Isa::avx512) return pick(std::integral_constant<Isa, Isa::avx512>{});
  if (isa == Isa::avx2) return pick(std::integral_constant<Isa, Isa::avx2>{});
#endif
  return pick(std::integral_constant<Isa, Isa::baseline>{});
}

inline constexpr std::size_t scratch_alignment = 64;

using ScratchMemory = std::unique_ptr<char, void (*)(void*)>;
ScratchMemory allocate_scratch(std::size_t bytes);

struct Kernel {
  /// Handles the items [first, last) of the problem's batch.
  void (*run)(const void* problem, Offset first, Offset last, void* scratch);
  int lanes;                  // the items that it handles at once
  double operations;          // roughly, the vector instructions that those take
  std::size_t scratch_bytes;  // for each thread
};

void run(const Kernel& kernel, const void* problem, Offset count);

/// Calls body(line, from, to) on the parts of [first, last), where each line has `length` items.
template <class Body>
void for_lines(Offset first, Offset last, Offset length, Body body) {
  for (Offset line = first / length; line * length < last; ++line) {
    const Offset start = line * length;
    body(line, first > start ? first - start : 0, last - start < length ? last - start : length);
  }
}

/// On threads that end with the call. OpenMP's start sooner, but then spin for milliseconds, which
/// starves those of a library that runs next.
void run_transiently(const Kernel& kernel, const void* problem, Offset count);

}  // namespace shoal::cpu
