// Eigenvalues and vectors of a Hermitian matrix by cyclic two-sided Jacobi, for a tile in one
// thread's registers. Its test is relative to the diagonal, so a positive definite matrix that is
// merely badly scaled keeps its small eigenvalues (Demmel and Veselic, 1992).
#pragma once

#include "shoal/algo/jacobi_limits.hpp"
#include "shoal/algo/svd_work.hpp"

namespace shoal::inline SHOAL_ISA {

/// As eigh_tridiagonal. It reads the lower triangle alone.
template <class Tile, class Value>
SHOAL_FN MaskOf<Value> eigh_jacobi(Tile& a, const SvdWork<Value>& work, bool vectors) {
  using Real = RealOf<Value>;
  constexpr int n = decltype(a.columns())::value;
  constexpr int max_sweeps = 50;
  static_assert(Tile::Team::size == 1);

  auto diagonal = generate(Fixed<n>{}, [&](int i) { return real(a(i, i)); });
  auto lower = generate(Fixed<n * n>{}, [&](int k) { return a(k / n, k % n); });
  const auto get = [&](int i, int j) { return i > j ? lower[i * n + j] : conj(lower[j * n + i]); };
  const auto set = [&](int i, int j, Value x) {
    lower[max(i, j) * n + min(i, j)] = i > j ? x : conj(x);
  };
  const auto turns = [&](int p, int q) {
    return is_worth_turning(square(get(p, q)), Real(0.25) * abs(diagonal[p] * diagonal[q]));
  };
  const auto for_pairs = [](auto visit) {
    repeat(Fixed<n>{}, [&](int p) { for_range(p + 1, Fixed<n>{}, [&](int q) { visit(p, q); }); });
  };

  if (vectors) set_identity(a);
  MaskOf<Value> live{false};
  SHOAL_ROLLED
  for (int sweeps = 0;; ++sweeps) {
    live = MaskOf<Value>{false};
    for_pairs([&](int p, int q) { live = live || turns(p, q); });
    if (!any(live) || sweeps == max_sweeps) break;
    for_pairs([&](int p, int q) SHOAL_INLINED {
      const auto rotation = diagonalize_and_swap(get(p, q), turns(p, q), diagonal[p], diagonal[q]);
      swap_values(diagonal[p], diagonal[q]);  // which is free in registers
      set(p, q, Value(0));
      repeat(Fixed<n>{}, [&](int i) {
        if (vectors) {
          rotation(a(i, p), a(i, q));
          swap_values(a(i, p), a(i, q));
        }
        if (i == p || i == q) return;
        Value x = get(i, p);
        Value y = get(i, q);
        rotation(x, y);
        set(i, p, y);
        set(i, q, x);
      });
    });
  }
  repeat(Fixed<n>{}, [&](int i) { work.values[i] = diagonal[i]; });
  return !live;
}

}  // namespace shoal::inline SHOAL_ISA
