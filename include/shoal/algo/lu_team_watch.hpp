// Measures a TeamSquare before its LU factorisation, and judges the factors after it. Sizes are
// rough_logs, on which comparing and dividing take one instruction in either precision.
#pragma once

#include "shoal/algo/balance.hpp"
#include "shoal/algo/square_team.hpp"

namespace shoal::inline SHOAL_ISA {

/// The rough_log of an entry's magnitude. NaN is above every number.
template <class Value>
SHOAL_FN int size_of(Value x) {
  return rough_log(RealValue<Value> ? real(x) : magnitude(x)) & 0x7fffffff;
}

SHOAL_FN unsigned larger(unsigned x, unsigned y) { return x > y ? x : y; }

/// The greatest size_of some entries. A maximum for each sign is cheaper than clearing the signs.
struct GreatestSize {
  int positive = 0;
  unsigned negative = 0;

  template <class Value>
  SHOAL_FN void take(Value x) {
    const int bits = rough_log(RealValue<Value> ? real(x) : magnitude(x));
    positive = max(positive, bits);
    negative = larger(negative, bits);
  }

  SHOAL_FN int size() const { return max(positive, static_cast<int>(negative & 0x7fffffffU)); }
};

template <class A>
class TeamWatch {
  using Value = typename A::Value;
  using Real = RealOf<Value>;

 public:
  /// Balances the matrix if need be, takes its rows, fills the row weights and column sizes, and
  /// syncs. Returns the exponent that the determinant has lost.
  SHOAL_FN Real take_and_measure(A& a) {
    share(a.team, A::n, [&](int i) { a.scales[i] = 1; });
    Real exponent = 0;
    Array<int, A::slots.value> rows;
    SHOAL_ROLLED
    for (bool balanced = false;; balanced = true) {
      a.take_rows();
      rows = measure_rows(a);
      const Real greatest = rough_exp<Real>(greatest_row_);
      const bool wanted = wants_balance(rough_exp<Real>(least_row_), greatest);
      if (balanced || !a.team.any(wanted)) break;
      exponent = balance(a.team, a, int{A::n}, a.scales, wanted, greatest);
    }
    const int equal = max(greatest_row_ - log_of(equal_row_ratio), 0);
    repeat(a.slots, [&](int s) {
      if (a.has_row(s)) a.row_weights[a.row(s)] = min(rows[s], equal);
    });
    measure_columns(a);
    a.team.sync();
    return exponent;
  }

  /// Decides whether the factors in memory can be trusted.
  template <LuGoal Goal>
  SHOAL_FN void judge(A& a, Verdict<Value>& verdict) const {
    int growth = 0;
    int weakest = 0;
    repeat(a.slots, [&](int s) {
      if (!a.has_row(s)) return;
      const int i = a.row(s);
      const int weight = a.row_weights[a.order[i]];
      weakest = min(weakest, size_of(a(i, i)) - min(weight, a.column_sizes[i]));
      a.for_panels(s * A::team_size, [&](int start, auto width) {
        const auto u = a.read_stored(s, start, width);
        const auto columns = read_packet(a.column_sizes + start, width);
        repeat(width, [&](int c) {
          if (start + c >= (s + 1) * A::team_size || start + c >= i)
            growth = max(growth, size_of(u[c]) - min(weight, columns[c]));
        });
      });
    });
    const LuWatch<Real> watch{rough_exp<Real>(least_row_),
                              rough_exp<Real>(greatest_row_),
                              rough_exp<Real>(combined(a.team, least_column_, Minimum{})),
                              ratio(combined(a.team, growth, Maximum{})),
                              ratio(combined(a.team, weakest, Minimum{})),
                              magnitude(a(A::n - 1, A::n - 1))};
    watch.template judge<Goal>(
        A::n, [&](bool mask) { return a.team.any(mask); }, [&] { return least_entry(a); }, verdict);
  }

 private:
  SHOAL_FN static int log_of(Real ratio) { return rough_log(ratio) - rough_log(Real(1)); }

  SHOAL_FN static Real ratio(int log) {
    const int most = log_of(safe_size<Real>);
    return rough_exp<Real>(max(min(log, most), -most) + rough_log(Real(1)));
  }

  SHOAL_FN auto measure_rows(A& a) {
    Array<GreatestSize, A::slots.value> rows{};
    a.for_strips([&](int s, int start, auto width) {
      const auto x = a.read(s, start, width);
      repeat(width, [&](int c) { rows[s].take(x[c]); });
    });
    // Not one maximum for both: CUDA 13.0 can lose the sign of a negated integer in a maximum.
    int greatest = 0;
    int least = 0x7fffffff;
    repeat(a.slots, [&](int s) {
      greatest = max(greatest, rows[s].size());
      if (a.has_row(s)) least = min(least, rows[s].size());
    });
    greatest_row_ = combined(a.team, greatest, Maximum{});
    least_row_ = combined(a.team, least, Minimum{});
    return generate(a.slots, [&](int s) { return rows[s].size(); });
  }

  SHOAL_FN void measure_columns(A& a) {
    constexpr Fixed<(A::slots >= 3 ? 4 : A::slots.value)> width;
    share(a.team, (A::n + width - 1) / width, [&](int group) {
      Array<GreatestSize, width.value> columns{};
      SHOAL_UNROLL
      for (int i = 0; i < A::n; ++i) {
        const auto x = read_packet(&a(i, group * width), width);
        repeat(width, [&](int c) { columns[c].take(x[c]); });
      }
      const auto sizes = generate(width, [&](int c) { return columns[c].size(); });
      write_packet(a.column_sizes + group * width, sizes);
      repeat(width, [&](int c) {
        if (A::n % width == 0 || group * width + c < A::n)
          least_column_ = min(least_column_, sizes[c]);
      });
    });
  }

  SHOAL_FN static Real least_entry(A& a) {
    int least = 0x7fffffff;
    share(a.team, A::n, [&](int j) {
      repeat(A::n, [&](int i) {
        if (magnitude(a(i, j)) != 0) least = min(least, size_of(a(i, j)));
      });
    });
    return rough_exp<Real>(combined(a.team, least, Minimum{}));
  }

  int least_row_ = 0x7fffffff;
  int greatest_row_ = 0;
  int least_column_ = 0x7fffffff;
};

}  // namespace shoal::inline SHOAL_ISA
