// Runs all the patches of a BLAS problem on one thread, for any lane value and accessors.
#pragma once

#include "base/blas_problem.hpp"
#include "shoal/algo/blas_patch.hpp"

namespace shoal::inline SHOAL_ISA {

/// Patches have up to Height rows and Width columns. Accessors go by value, so that no store can
/// alias them.
template <class Value, int Height, int Width, class Team = Solo>
class Sweep {
 public:
  explicit Sweep(const BlasProblem& problem)
      : patches_{Multiplier<Value>(problem.alpha), Multiplier<Value>(problem.beta)} {}

  template <class A, class B, class C>
  void multiply(const A a, const B b, const C c) const {
    for_lines<Width>(0, c.shape.columns, [&](const auto& columns) {
      for_lines<Height>(0, c.shape.rows,
                        [&](const auto& rows) { patches_.multiply(a, b, c, rows, columns); });
    });
  }

  /// For any A, in an order that lets a triangular product overwrite B.
  template <class A, class B, class C>
  void multiply_by_rows(const A a, const B b, const C c) const {
    const int rows = c.shape.rows;
    repeat(c.shape.columns, [&](int j) {
      repeat(rows, [&](int step) {
        const int i = a.shape.upper != 0 ? step : rows - 1 - step;
        patches_.multiply(a, b, c, Lines<1>::from(i), Lines<1>::from(j));
      });
    });
  }

  template <class A, class B, class C>
  void update(const A a, const B b, const C c, bool paired) const {
    const bool upper = c.shape.upper != 0;
    const int n = c.shape.rows;
    repeat(n, [&](int i) {
      for_lines<Width>(upper ? i : 0, upper ? n : i + 1, [&](const auto& columns) {
        patches_.update(a, b, c, paired, Lines<1>::from(i), columns, [](int, int) { return true; });
      });
    });
  }

  /// Rows is 1 if A may be a band.
  template <int Rows, class A, class X>
  void solve(const A a, const X x) const {
    for_lines<Width>(0, x.shape.columns,
                     [&](const auto& columns) { patches_.template solve<Rows>(a, x, columns); });
  }

 private:
  template <int Most, class Body>
  static void for_lines(int first, int last, Body body) {
    if constexpr (Most > 4) {
      for (; first + Most <= last; first += Most) body(Lines<Most>::from(first));
    }
    for_chunks<(Most > 4 ? 4 : Most)>(
        first, last, [&]<int N>(int start, Fixed<N>) { body(Lines<N>::from(start)); });
  }

  Patches<Value, Team, 1> patches_;
};

}  // namespace shoal::inline SHOAL_ISA
