// Solving with the triangular factor R of a QR factorisation, whose diagonal is real, and proving
// that it has full rank.
#pragma once

#include "shoal/algo/panel_parts.hpp"

namespace shoal::inline SHOAL_ISA {

/// As for_steps, but these steps are so short that they are worth unrolling in memory too.
template <bool Backwards, class TileR, class Body>
SHOAL_FN void for_short_steps(const TileR& r, Body body) {
  constexpr int n = known_value<decltype(r.columns())>;
  if constexpr (n > 0 && n <= 32) {
    repeat(Fixed<n>{}, [&](int done) { body(Backwards ? n - 1 - done : done); });
  } else {
    for_steps<Backwards>(r, body);
  }
}

/// 1 / R[k][k], in the thread that holds row k.
template <class TileR, class Column>
SHOAL_FN auto own_inverse(const TileR& r, const Column& column, int k) {
  RealOf<typename TileR::Value> diagonal(1);
  for_slots_between(r, k, k, [&](int slot) { diagonal = real(column[slot]); });
  return reciprocal(diagonal);
}

/// Step k of B <- R^-1 B on a panel, given R's column k, in which entry(x) stands for each entry x
/// above the diagonal. Every thread gets row k of the result.
template <class TileR, class Column, class TileB, class Width, class Entry>
SHOAL_FN auto substitute_row(const TileR& r, const Column& column, int k,
                             RealOf<typename TileB::Value> inverse, TileB& b, int start,
                             Width width, Entry entry) {
  using Value = typename TileB::Value;
  auto x = filled(width, Value(0));
  for_slots_between(r, k, k, [&](int slot) {
    const auto row = b.read(slot, start, width);
    repeat(width, [&](int c) { x[c] = row[c] * inverse; });
  });
  b.team.broadcast(x, k % TileR::Team::size);
  for_slots_between(r, 0, k, [&](int slot) {
    const Value factor = -entry(column[slot]);
    update(b, slot, start, width, [&](Value y, int c) {
      return select(row_of(r, slot) == k, x[c], fma(factor, x[c], y));
    });
  });
  return x;
}

/// B <- R^-1 B in the first n rows.
template <class TileR, class TileB>
SHOAL_STEP void solve_upper(TileR& r, TileB& b) {
  for_short_steps<true>(r, [&](int k) {
    const auto column = r.column(k);
    const auto inverse = own_inverse(r, column, k);
    for_panels(b, 0, [&](int start, auto width) {
      substitute_row(r, column, k, inverse, b, start, width, [](auto x) { return x; });
    });
  });
}

/// B <- R^-H B in the first n rows.
template <class TileR, class TileB>
SHOAL_STEP void solve_adjoint(TileR& r, TileB& b) {
  using Value = typename TileB::Value;
  for_short_steps<false>(r, [&](int k) {
    const auto column = r.column(k);
    const auto inverse = own_inverse(r, column, k);
    for_panels(b, 0, [&](int start, auto width) {
      auto sums = filled(width, Value(0));
      for_slots_between(r, 0, k, [&](int slot) {
        const Value factor = select(row_of(r, slot) == k, Value(1), -conj(column[slot]));
        const auto row = b.read(slot, start, width);
        repeat(width, [&](int c) { sums[c] = fma(factor, row[c], sums[c]); });
      });
      b.team.combine(sums, Sum{});
      for_slots_between(r, k, k, [&](int slot) {
        update(b, slot, start, width,
               [&](Value y, int c) { return select(row_of(r, slot) == k, sums[c] * inverse, y); });
      });
    });
  });
}

/// Calls note(k, squares) with a bound on the squared norm of each row k of R^-1, from one solve
/// with R's comparison matrix (Higham, Accuracy and Stability of Numerical Algorithms, 8.3). It
/// can be loose by a factor that grows exponentially with n. Overwrites the first column of `b`.
template <class TileR, class TileB, class Note>
SHOAL_STEP void bound_inverse(TileR& r, TileB& b, Note note) {
  using Value = typename TileB::Value;
  for_slots_between(r, 0, r.rows - 1,
                    [&](int slot) { b.write(slot, 0, filled(Fixed<1>{}, Value(1))); });
  for_short_steps<true>(r, [&](int k) {
    const auto column = r.column(k);
    const auto z = substitute_row(r, column, k, abs(own_inverse(r, column, k)), b, 0, Fixed<1>{},
                                  [](Value x) { return Value(-magnitude(x)); });
    note(k, square(real(z[0])));
  });
}

/// Calls note(k, squares) for each row k of R^-1 A, where A is upper triangular. Overwrites A.
template <class TileR, class TileA, class Note>
SHOAL_FN void measure_solution(TileR& r, TileA& a, Note note) {
  using Value = typename TileA::Value;
  const auto step = [&](int done) {
    const int k = r.columns() - 1 - done;
    const auto column = r.column(k);
    const auto inverse = own_inverse(r, column, k);
    RealOf<Value> squares(0);
    for_panels(a, k, [&](int start, auto width) {
      const auto x =
          substitute_row(r, column, k, inverse, a, start, width, [](Value y) { return y; });
      repeat(width, [&](int c) { squares = add_square(squares, x[c]); });
    });
    note(k, squares);
  };
  // This is seldom run, so its code should be short. But a lone thread's vectors are in registers.
  if constexpr (TileR::Team::size == 1) {
    for_steps(r, step);
  } else {
    repeat(int{r.columns()}, step);
  }
}

/// With this many columns the bound seldom suffices. Each row is divided only as it is read.
template <class TileR, SharedByPanels TileA, class Note>
SHOAL_FN void measure_solution(TileR& r, TileA& a, Note note) {
  using Value = typename TileA::Value;
  const int n = a.columns();
  const auto solved = [&](int k, int start, auto width) {
    const auto x = a.read_row(k, start, width);
    const auto inverse = reciprocal(real(r.entry(k, k)));
    return generate(width, [&](int c) { return x[c] * inverse; });
  };
  repeat(n, [&](int done) {
    const int k = n - 1 - done;
    a.team.sync();
    for_panel_parts(a, k, [&](auto part) {
      if (!part.exists()) return;
      const auto x = solved(k, part.start, part.width);
      part.for_rows(
          0, k, [&](int i) { return -r.entry(i, k); },
          [&](int i, const auto& y, Value weight) {
            a.write_row(i, part.start,
                        generate(part.width, [&](int c) { return fma(weight, x[c], y[c]); }));
          });
    });
  });
  a.team.sync();
  share(a.team, n, [&](int k) {
    RealOf<Value> squares(0);
    for_panels(a, k, [&](int start, auto width) {
      const auto x = solved(k, start, width);
      repeat(width, [&](int c) { squares = add_square(squares, x[c]); });
    });
    a.entry(k, 0) = Value(squares);
  });
  a.team.sync();
  repeat(n, [&](int k) { note(k, real(a.entry(k, 0))); });
}

/// As bound_inverse, with the norms themselves, at n / 3 times the cost. Overwrites `a`, which has
/// n columns.
template <class TileR, class TileA, class Note>
SHOAL_STEP void measure_inverse(TileR& r, TileA& a, Note note) {
  using Value = typename TileA::Value;
  for_slots_between(r, 0, r.rows - 1, [&](int slot) {
    for_range(0, a.columns(), [&](int j) { a(slot, j) = Value(row_of(r, slot) == j ? 1 : 0); });
  });
  measure_solution(r, a, note);
}

}  // namespace shoal::inline SHOAL_ISA
