#include "tests/emulator/emulator.hpp"

#include <ucontext.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include "cuda/kernels/intrinsics.hpp"

namespace shoal {
namespace {

using cuda::warp_size;
constexpr std::size_t stack_bytes = 256 << 10;

struct Barrier {
  int arrived = 0;
  unsigned passed = 0;
  /// What each thread brought, for this pass and the last, which slower threads may still read.
  std::array<std::vector<double>, 2> values;

  explicit Barrier(int threads)
      : values{std::vector<double>(threads), std::vector<double>(threads)} {}
};

struct Fiber {
  ucontext_t context{};
  std::unique_ptr<char[]> stack{new char[stack_bytes]};
  const Barrier* waits_at = nullptr;
  unsigned waits_past = 0;
  bool finished = false;
};

struct Block {
  unsigned index;
  const std::function<void()>& body;
  std::vector<Fiber> fibers;
  Barrier whole;
  std::vector<Barrier> warps;
  unsigned current = 0;
  bool assumptions_hold = true;
  ucontext_t scheduler{};
};

Block* running = nullptr;

/// Waits for the barrier's other threads, and returns what all brought.
const std::vector<double>& meet(Barrier& barrier, double value) {
  std::vector<double>& values = barrier.values.at(barrier.passed % 2);
  values[running->current % values.size()] = value;
  Fiber& fiber = running->fibers[running->current];
  fiber.waits_at = &barrier;
  fiber.waits_past = barrier.passed;
  if (++barrier.arrived == static_cast<int>(values.size())) {
    barrier.arrived = 0;
    ++barrier.passed;
  }
  swapcontext(&fiber.context, &running->scheduler);
  return values;
}

Barrier& own_warp() { return running->warps[running->current / warp_size]; }

bool any_brought(Barrier& barrier, bool vote) {
  const std::vector<double>& votes = meet(barrier, vote ? 1 : 0);
  return std::find(votes.begin(), votes.end(), 1) != votes.end();
}

void run_fiber() {
  running->body();
  running->fibers[running->current].finished = true;
}

}  // namespace

unsigned cuda::thread_index() { return running->current; }
unsigned cuda::block_index() { return running->index; }
void cuda::sync_warp() { meet(own_warp(), 0); }
void cuda::sync_block() { meet(running->whole, 0); }
bool cuda::any_in_warp(bool vote) { return any_brought(own_warp(), vote); }
bool cuda::any_in_block(bool vote) { return any_brought(running->whole, vote); }
void cuda::assume(bool fact) { running->assumptions_hold &= fact; }

void cuda::end_thread() {
  running->fibers[running->current].finished = true;
  setcontext(&running->scheduler);
}

double cuda::exchange(double value, int distance) {
  const unsigned lane = (running->current ^ distance) % warp_size;
  return meet(own_warp(), value)[lane];
}
float cuda::exchange(float value, int distance) {
  return static_cast<float>(exchange(double{value}, distance));
}
int cuda::exchange(int value, int distance) {
  return static_cast<int>(exchange(static_cast<double>(value), distance));
}

void test::emulate_block(unsigned block, int threads, const std::function<void()>& thread) {
  Block state{block, thread, std::vector<Fiber>(threads), Barrier(threads),
              std::vector<Barrier>(threads / warp_size, Barrier(warp_size))};
  running = &state;
  for (Fiber& fiber : state.fibers) {
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack.get(), 0, stack_bytes};
    fiber.context.uc_link = &state.scheduler;
    makecontext(&fiber.context, run_fiber, 0);
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (int turn = 0; turn < threads; ++turn) {
      state.current = block % 2 == 0 ? turn : threads - 1 - turn;
      Fiber& fiber = state.fibers[state.current];
      if (fiber.finished ||
          (fiber.waits_at != nullptr && fiber.waits_at->passed == fiber.waits_past))
        continue;
      swapcontext(&state.scheduler, &fiber.context);
      moved = true;
    }
  }
  running = nullptr;
  if (!state.assumptions_hold) throw std::logic_error("the kernel assumed something false");
  for (const Fiber& fiber : state.fibers) {
    if (!fiber.finished)
      throw std::logic_error("the threads of a block wait at different barriers");
  }
}

}  // namespace shoal
