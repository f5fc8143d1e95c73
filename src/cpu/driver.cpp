#include "cpu/driver.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <thread>
#include <vector>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace shoal::cpu {
namespace {

/// Vector instructions in the smallest task worth waking a thread for: about 10 microseconds.
constexpr double task_operations = 5e4;
/// Enough tasks to even out uneven threads, and few enough that they rarely meet at the queue.
constexpr Offset tasks_per_thread = 32;

std::atomic<int> chosen_thread_limit{0};

Isa choose_isa() {
  const char* const wanted = std::getenv("SHOAL_ISA");
  bool allowed = wanted == nullptr || *wanted == '\0';
  for (const Isa isa : {Isa::avx512, Isa::avx2, Isa::baseline}) {
    allowed = allowed || std::string_view(wanted) == name(isa);
    if (allowed && is_supported(isa)) return isa;
  }
  reject("SHOAL_ISA is '", wanted, "', expected baseline, avx2 or avx512");
}

int environment_thread_limit() {
  const char* const value = std::getenv("SHOAL_NUM_THREADS");
  const std::string_view text = value == nullptr ? "" : value;
  int count = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), count).ptr;
  if (!text.empty() && (end != text.end() || count < 1)) {
    reject("SHOAL_NUM_THREADS is '", text, "', expected a positive integer");
  }
  return count;
}

/// A forked child has none of the pool's threads, and would wait for them forever. Retiring the
/// pool first makes both processes start a new one when they need it.
void survive_fork() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

/// threads_for(tasks) says how many threads so many of the smallest tasks are worth, and
/// start(threads, work) calls work(thread) on each and waits for them.
template <class ThreadsFor, class Start>
void spread(const Kernel& kernel, const void* problem, Offset count, ThreadsFor threads_for,
            Start start) {
  const Offset groups = divide_up(count, kernel.lanes);
  const auto least_groups = static_cast<Offset>(task_operations / kernel.operations) + 1;
  const int threads =
      static_cast<int>(std::clamp<Offset>(threads_for(groups / least_groups), 1, usable_threads()));

  // Allocated here, because nothing may throw inside the threads. A spare line between their shares
  // keeps one thread's prefetches out of the next one's.
  const std::size_t share = (kernel.scratch_bytes / scratch_alignment + 4) * scratch_alignment;
  if (threads == 1 && kernel.scratch_bytes == 0) return kernel.run(problem, 0, count, nullptr);
  const ScratchMemory scratch = allocate_scratch(share * threads);
  if (threads == 1) return kernel.run(problem, 0, count, scratch.get());

  const Offset task = std::max(least_groups, groups / (threads * tasks_per_thread)) * kernel.lanes;
  std::atomic<Offset> next{0};
  start(threads, [&](int thread) {
    for (Offset first = next.fetch_add(task); first < count; first = next.fetch_add(task))
      kernel.run(problem, first, std::min(first + task, count), scratch.get() + share * thread);
  });
}

}  // namespace

const char* name(Isa isa) {
  if (isa == Isa::baseline) return "baseline";
  return isa == Isa::avx2 ? "avx2" : "avx512";
}

bool is_supported(Isa isa) {
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (isa == Isa::avx2) return avx2;
  if (isa == Isa::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512bw");
  }
#endif
  return isa == Isa::baseline;
}

Isa active_isa() {
  static const Isa isa = choose_isa();
  return isa;
}

int thread_limit() {
  if (const int chosen = chosen_thread_limit; chosen > 0) return chosen;
  static const int from_environment = environment_thread_limit();
  return from_environment > 0 ? from_environment : omp_get_max_threads();
}

void set_thread_limit(int count) { chosen_thread_limit = count; }

int usable_threads() {
  static const int processors = omp_get_num_procs();
  return std::min(thread_limit(), processors);
}

int threads_for_library() { return omp_in_parallel() != 0 ? 1 : usable_threads(); }

ScratchMemory allocate_scratch(std::size_t bytes) {
  // Huge pages spare a large matrix thousands of faults.
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t unit = bytes >= 2 * huge_page ? huge_page : scratch_alignment;
  const std::size_t whole = (bytes / unit + 1) * unit;
  ScratchMemory scratch(static_cast<char*>(std::aligned_alloc(unit, whole)), &std::free);
  if (!scratch) fail(SHOAL_ERROR_OUT_OF_MEMORY, "cannot allocate ", bytes, " bytes of scratch");
  if (unit == huge_page) madvise(scratch.get(), whole, MADV_HUGEPAGE);
  return scratch;
}

void run(const Kernel& kernel, const void* problem, Offset count) {
  spread(kernel, problem, count, std::identity{}, [](int threads, const auto& work) {
    survive_fork();
#pragma omp parallel num_threads(threads)
    work(omp_get_thread_num());
  });
}

void run_transiently(const Kernel& kernel, const void* problem, Offset count) {
  // They start one after another, and each start takes about as long as a task.
  const auto threads_for = [](Offset tasks) { return static_cast<Offset>(std::sqrt(tasks)); };
  spread(kernel, problem, count, threads_for, [](int threads, const auto& work) {
    std::vector<std::jthread> others;
    for (int thread = 1; thread < threads; ++thread) others.emplace_back(work, thread);
    work(0);
  });
}

}  // namespace shoal::cpu
