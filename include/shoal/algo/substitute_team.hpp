// Substitution with the factors in a TeamSquare's memory. The lanes of a group share the rows of
// some right-hand sides, and the groups of a team share the sides.
#pragma once

#include "shoal/algo/balance.hpp"
#include "shoal/algo/square_team.hpp"

namespace shoal::inline SHOAL_ISA {

/// Readies the caller's factors and pivots for `substitute`, and syncs.
template <HeldByTeam A>
SHOAL_FN auto adopt_factors(A& a, const SquareForm& form) {
  using Value = typename A::Value;
  int doubtful = 0;
  share(a.team, a.n, [&](int i) {
    if (form.conjugate != 0 || form.hermitian != 0) {
      repeat(form.hermitian != 0 ? i + 1 : a.n, [&](int j) {
        const Value x = form.conjugate != 0 ? conj(a(i, j)) : a(i, j);
        if (form.hermitian != 0) a(j, i) = conj(x);
        a(i, j) = x;
      });
    }
    if (form.divides()) {
      if (!is_safe(magnitude(a(i, i)))) doubtful = 1;
      a.inverses[i] = reciprocal(a(i, i));
    }
    if (form.swaps != Swaps::none) {
      if (a.pivots[i] < i || a.pivots[i] >= a.n) doubtful = 1;
      a.order[i] = i;
    }
  });
  Verdict<Value> verdict;
  verdict.trusted = combined(a.team, doubtful, Maximum{}) == 0;
  a.team.sync();
  if (form.swaps != Swaps::none) {
    if (verdict.trusted && a.team.rank() == 0)
      repeat(a.n, [&](int k) { swap_values(a.order[k], a.order[a.pivots[k]]); });
    a.team.sync();
  }
  return verdict;
}

/// One lane's rows of Width right-hand sides.
template <class A, int Width>
struct LaneSides {
  using Value = typename A::Value;
  using Real = RealOf<Value>;
  static constexpr int lanes = A::team_lanes;
  static constexpr Fixed<(A::n + lanes - 1) / lanes> slots{};
  static constexpr Fixed<Width> width{};

  A& a;
  Value x[slots.value][Width];

  SHOAL_FN int row(int slot) const { return slot * lanes + a.team.rank() % lanes; }
  SHOAL_FN bool has_row(int slot) const { return (slot + 1) * lanes <= A::n || row(slot) < A::n; }
  SHOAL_FN int nearest_row(int slot) const { return has_row(slot) ? row(slot) : A::n - 1; }

  /// Of each side's magnitudes.
  SHOAL_FN Array<Real, Width> sums() const {
    auto total = filled(width, Real(0));
    repeat(slots, [&](int s) {
      if (has_row(s)) repeat(width, [&](int c) { total[c] += magnitude(x[s][c]); });
    });
    a.team.combine_in_group(total, Sum{});
    return total;
  }

  /// Takes each solved entry out of the rows that are left. An entry is divided by the diagonal on
  /// its way to the other lanes, and in its own lane at the end.
  template <bool Upper>
  SHOAL_FN void solve_triangle(Triangle use, bool conjugate_diagonal) {
    // Many sides pay for a load at each step, and need their code to be short.
    constexpr Fixed<(Width >= 16 ? 1 : (lanes < 4 ? lanes : 4))> panel;
    const auto in_order = [](int step, int count) { return Upper ? count - 1 - step : step; };
    const auto divided = [&](Value y, Value inverse) {
      if (use != Triangle::stored_diagonal) return y;
      return y * (conjugate_diagonal ? conj(inverse) : inverse);
    };
    repeat(slots, [&](int slot_step) {
      const int owner = in_order(slot_step, slots);
      const int panels = (min(lanes, A::n - owner * lanes) + panel - 1) / panel;
      repeat(panels, [&](int panel_step) {
        const int start = owner * lanes + in_order(panel_step, panels) * panel;
        const auto inverses = read_packet(a.inverses + start, panel);
        const auto factors =
            generate(slots, [&](int s) { return read_packet(&a(nearest_row(s), start), panel); });
        repeat(panel, [&](int step) {
          const int j = in_order(step, panel);
          const int k = start + j;
          if (A::n % panel != 0 && k >= A::n) return;
          const Value own =
              (Upper ? row(owner) < k : row(owner) > k) ? factors[owner][j] : Value(0);
          repeat(width, [&](int c) {
            const Value solved = divided(a.team.from_lane(x[owner][c], k % lanes), inverses[j]);
            repeat(slots, [&](int s) {
              if (Upper ? s > owner : s < owner) return;
              x[s][c] = fma(-(s == owner ? own : factors[s][j]), solved, x[s][c]);
            });
          });
        });
      });
    });
    repeat(slots, [&](int s) {
      const Value inverse = a.inverses[nearest_row(s)];
      repeat(width, [&](int c) { x[s][c] = divided(x[s][c], inverse); });
    });
  }
};

/// Solves for Width right-hand sides b(i, c), syncs, and gives the solutions to put(i, c, x).
/// The trust takes those that this thread had a part in. The sides of an inverse are
/// columns of the identity, and their scales are left out.
template <HeldByTeam A, class Value, int Width, class Get, class Put>
SHOAL_FN void substitute(A& a, const SquareForm& form, Trust<Value>& trust, Fixed<Width> /*width*/,
                         Get b, Put put) {
  using Real = RealOf<Value>;
  constexpr int groups = A::team_size / A::team_lanes;
  LaneSides<A, (Width + groups - 1) / groups> own{a, {}};
  const int first = groups == 1 ? 0 : a.team.rank() / A::team_lanes * own.width;
  const auto for_own = [&](Swaps swapped, auto visit) {
    repeat(own.slots, [&](int s) {
      if (!own.has_row(s)) return;
      const int i = form.swaps == swapped ? a.order[own.row(s)] : own.row(s);
      repeat(own.width, [&](int c) {
        if (Width % groups == 0 || first + c < Width) visit(i, first + c, own.x[s][c]);
      });
    });
  };

  if (first < Width) {
    for_own(Swaps::before, [&](int i, int c, Value& x) { x = b(i, c); });
    const bool inverts = form.op == SquareOp::inv;
    auto before = inverts ? filled(own.width, Real(1)) : own.sums();
    if (form.op == SquareOp::solve) {
      for_own(Swaps::before, [&](int i, int, Value& x) { x = x * a.scales[i]; });
      const auto scaled = own.sums();
      repeat(own.width, [&](int c) { before[c] = sum_after_scaling(before[c], scaled[c]); });
    }
    if (form.lower != Triangle::absent) own.template solve_triangle<false>(form.lower, false);
    if (form.upper != Triangle::absent)
      own.template solve_triangle<true>(form.upper, form.hermitian != 0);
    if (inverts) {  // its sides are alike, so each lane judges its own share of the whole
      Real sum = 0;
      for_own(Swaps::after, [&](int, int, Value x) { sum += magnitude(x); });
      // A share may be all zeros, which is no underflow.
      trust.take_solution(Real(own.width) / A::team_lanes, sum + 1 / safe_size<Real>);
    } else {
      const auto after = own.sums();
      repeat(own.width, [&](int c) { trust.take_solution(before[c], after[c]); });
    }
  }
  a.team.sync();
  for_own(Swaps::after, [&](int i, int c, Value x) {
    put(i, c, form.op == SquareOp::substitute ? x : x * a.scales[i]);
  });
}

}  // namespace shoal::inline SHOAL_ISA
