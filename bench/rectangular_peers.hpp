#pragma once

#include <functional>
#include <string>

#include "support/rectangular_arrays.hpp"

namespace shoal::bench {

/// Dense column-major problems, with any weights already applied. A matrix that a batch shares is
/// one problem with many sides. A peer may overwrite `a` and `b`.
template <class T>
struct Designs {
  int count;
  int m;
  int n;
  int sides;  // 0 for QR
  T* a;
  T* b;    // max(m, n) rows; the solution goes to the first n
  T* tau;  // min(m, n)
  T* r;    // min(m, n) x n, and zero to begin with
  int* rank;

  [[nodiscard]] int shorter() const { return std::min(m, n); }
  [[nodiscard]] int longer() const { return std::max(m, n); }
  [[nodiscard]] T* matrix(std::int64_t item) const { return a + item * m * n; }
  [[nodiscard]] T* side(std::int64_t item) const { return b + item * longer() * sides; }
  [[nodiscard]] T* factors(std::int64_t item) const { return tau + item * shorter(); }
  [[nodiscard]] T* triangle(std::int64_t item) const { return r + item * shorter() * n; }
};

template <class T>
struct RectangularPeer {
  std::string name;
  std::int64_t largest_batch;
  /// Allocates the workspace, and returns the action to time.
  std::function<std::function<void()>(const Designs<T>&)> prepare;
  /// For QR: whether it writes `r` and replaces `a` by the reduced Q, or only does as geqrf does.
  bool forms_q = false;
};

/// What cuBLAS and cuSOLVER have for lstsq or qr. `matrices` is 1 if the batch shares one.
template <class T>
std::vector<RectangularPeer<T>> cuda_qr_peers(const support::RectangularTask& task, int m, int n,
                                              std::int64_t matrices);

/// For the real types, and matrices that are not wide. Without sides, it forms Q.
template <class T>
std::function<void()> eigen_qr_action(const Designs<T>& designs);

}  // namespace shoal::bench
