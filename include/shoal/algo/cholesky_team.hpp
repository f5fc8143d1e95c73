#pragma once

#include "shoal/algo/square_team.hpp"

namespace shoal::inline SHOAL_ISA {

/// A = L L^H, by updating the rest of the lower triangle with each column in turn. The upper one
/// has no effect.
template <HeldByTeam A>
SHOAL_FN auto factor_cholesky(A& a) {
  using Value = typename A::Value;
  Verdict<Value> verdict;
  a.take_rows();
  // Whether a slot reaches column j, which is known before the kernel runs.
  const auto reaches = [](int s, int j) { return j < (s + 1) * A::team_size; };
  a.for_stretches([&](int start, auto width) {
    a.for_steps(width, [&](int step) {
      const int k = start + step;
      const auto in_column_k = [&](const auto& panel) {
        Value x = panel[0];
        for_range(1, width, [&](int c) { x = select(c == step, panel[c], x); });
        return x;
      };
      Value* const line = a.line(k);
      const auto own = generate(a.slots, [&](int s) { return a.read(s, start, width); });
      repeat(a.slots, [&](int s) {
        if (reaches(s, start) && a.has_row(s)) line[a.row(s)] = in_column_k(own[s]);
      });
      a.team.sync();

      const auto top = read_packet(line + start, width);
      const auto pivot = real(in_column_k(top));
      const auto inverse_root = verdict.take_positive_pivot(pivot);
      const auto weights = generate(a.slots, [&](int s) {
        const Value l = in_column_k(own[s]) * inverse_root;
        const Value weight = -(l * inverse_root);
        const Value entry = a.row(s) == k ? Value(root_from_inverse(pivot, inverse_root)) : l;
        const auto updated = [&](int c) {
          return c > step ? fma(weight, conj(top[c]), own[s][c]) : (c == step ? entry : own[s][c]);
        };
        if (reaches(s, start)) a.write(s, start, generate(width, updated));
        return weight;
      });
      a.for_panels(start + A::stretch, [&](int j, auto count) {
        const auto column = read_packet(line + j, count);
        repeat(a.slots, [&](int s) {
          if (!reaches(s, j)) return;
          const auto x = a.read(s, j, count);
          a.write(s, j,
                  generate(count, [&](int c) { return fma(weights[s], conj(column[c]), x[c]); }));
        });
      });
    });
  });
  return verdict;
}

/// Leaves in memory the factor that users get: zero above the diagonal, or all NaN.
template <HeldByTeam A, class Value>
SHOAL_FN void complete_cholesky(A& a, const Verdict<Value>& verdict) {
  const auto bias = verdict.bias();
  a.for_strips([&](int s, int start, auto width) {
    const auto x = a.read(s, start, width);
    const auto entry = [&](int c) {
      const int j = start + c;
      return biased(j < (s + 1) * A::team_size && j <= a.row(s) ? x[c] : Value(0), bias);
    };
    if (a.has_row(s)) write_packet(&a(a.row(s), start), generate(width, entry));
  });
}

}  // namespace shoal::inline SHOAL_ISA
