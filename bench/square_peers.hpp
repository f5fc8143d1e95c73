#pragma once

#include <functional>
#include <string>

#include "support/square_arrays.hpp"

namespace shoal::bench {

/// Dense column-major systems. A matrix that a batch shares is one system with many sides. Of the
/// task's options, only positive_definite is ever set.
template <class T>
struct Systems {
  support::SquareTask task;
  int count;
  int n;
  int sides;
  T* a;
  T* b;
  int* pivots;
  T* x;
  RealType<T>* log;

  [[nodiscard]] T* matrix(T* batch, std::int64_t item) const { return batch + item * n * n; }
  [[nodiscard]] T* side(T* batch, std::int64_t item) const { return batch + item * n * sides; }
  [[nodiscard]] int* swaps(std::int64_t item) const { return pivots + item * n; }
};

/// How a peer takes its operands. All but the first follow LAPACK: pivots count from 1, and for a
/// determinant they only factor. What they overwrite is restored before each run.
enum class Style {
  separate,  // reads `a` and `b`, and writes `x`
  in_place,  // `x` starts as `b`, or if there is none, is `a` itself
  inverts,   // may overwrite `a`; `x` starts as the identity
};

template <class T>
struct Peer {
  std::string name;
  Style style;
  std::int64_t largest_batch;
  /// Allocates the workspace, and returns the action to time.
  std::function<std::function<void()>(const Systems<T>&)> prepare;
};

/// What cuBLAS and cuSOLVER have for the task. `matrices` is 1 if the batch shares one.
template <class T>
std::vector<Peer<T>> cuda_peers(const support::SquareTask& task, int n, int sides,
                                std::int64_t matrices);

/// For the real types.
template <class T>
std::function<void()> eigen_action(const Systems<T>& systems);

}  // namespace shoal::bench
