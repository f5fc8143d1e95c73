// LU, Cholesky and substitution for a matrix that one thread holds, or a pack of them. Rows move by
// conditional swaps: a run-time index would differ between lanes, and would send registers to
// memory.
#pragma once

#include "shoal/algo/balance.hpp"

namespace shoal::inline SHOAL_ISA {

/// How many rows or columns to work on at once. Unrolled loops gain nothing from more than one.
template <class Extent>
inline constexpr int solo_panel = is_fixed<Extent> ? 1 : 4;

/// An n x n matrix, row by row, and vectors of n for its factorisation. Functions take it by value,
/// so that their stores cannot alias its pointers.
template <class Value, class Extent>
struct SoloSquare {
  using Real = RealOf<Value>;

  Extent n;
  Extent pitch;
  Value* entries;
  Value* inverses;  // of the diagonal
  IndexOf<Value>* pivots;
  Real* row_weights;  // the reciprocals of the sizes of A's rows
  Real* column_weights;
  Real* scales;           // see balance.hpp
  MaskOf<Value>* chosen;  // whether each row is the pivot's

  SHOAL_FN Value& operator()(int i, int j) const { return entries[i * pitch + j]; }
};

/// The memory of a SoloSquare of fixed size.
template <class Value, int N>
struct SoloStorage {
  Value entries[N * N];
  Value inverses[N];
  IndexOf<Value> pivots[N];
  RealOf<Value> row_weights[N];
  RealOf<Value> column_weights[N];
  RealOf<Value> scales[N];
  MaskOf<Value> chosen[N];

  SHOAL_FN SoloSquare<Value, Fixed<N>> square() {
    return {{}, {}, entries, inverses, pivots, row_weights, column_weights, scales, chosen};
  }
};

template <class Mask, class T>
SHOAL_FN void swap_if(Mask mask, T& x, T& y) {
  const T old = x;
  x = select(mask, y, x);
  y = select(mask, old, y);
}

/// Sets the weights, and returns the watch over an elimination that has yet to start.
template <class Value, class Extent, class Real = RealOf<Value>>
SHOAL_STEP LuWatch<Real> weigh(SoloSquare<Value, Extent> a) {
  LuWatch<Real> watch{};
  repeat(a.n, [&](int i) {
    Real row = magnitude(a(i, 0));
    repeat(a.n, [&](int j) {
      const Real size = magnitude(a(i, j));
      if (!is_fixed<Extent> || j > 0) row = rough_max(row, size);
      a.column_weights[j] = i == 0 ? size : rough_max(a.column_weights[j], size);
    });
    a.row_weights[i] = row;
    watch.least_row = i == 0 ? row : rough_min(watch.least_row, row);
    watch.greatest_row = i == 0 ? row : rough_max(watch.greatest_row, row);
  });
  const Real equal = watch.greatest_row * Real(ScalarOf<Value>(1) / equal_row_ratio);
  repeat(a.n, [&](int i) {
    const Real column = a.column_weights[i];
    watch.least_column = i == 0 ? column : rough_min(watch.least_column, column);
    a.column_weights[i] = Exponents<Real>::crude_reciprocal(column);
    a.row_weights[i] = Exponents<Real>::crude_reciprocal(rough_min(a.row_weights[i], equal));
  });
  watch.growth = Real(0);
  watch.weakest = Real(1);
  return watch;
}

template <class Value, class Real>
SHOAL_RARE Real balance_in_memory(Value* entries, int n, Real* scales, MaskOf<Real> wanted,
                                  Real greatest_row) {
  Solo team;
  const auto a = [=](int i, int j) -> Value& { return entries[i * n + j]; };
  return balance(team, a, n, scales, wanted, greatest_row);
}

/// A large matrix in registers is balanced in a copy. Inline, that code would make the rest spill.
template <class Value, class Extent, class Real>
SHOAL_FN Real balance_alone(SoloSquare<Value, Extent> a, MaskOf<Real> wanted, Real greatest_row) {
  constexpr int size = known_value<Extent>;
  if constexpr (size <= 4) {
    Solo team;
    return balance(team, a, a.n, a.scales, wanted, greatest_row);
  } else {
    Array<Value, size * size> copy;
    Array<Real, size> scales;
    repeat(a.n, [&](int i) { repeat(a.n, [&](int j) { copy[i * size + j] = a(i, j); }); });
    const Real exponent = balance_in_memory(copy.items, size, scales.items, wanted, greatest_row);
    repeat(a.n, [&](int i) {
      a.scales[i] = scales[i];
      repeat(a.n, [&](int j) { a(i, j) = copy[i * size + j]; });
    });
    return exponent;
  }
}

/// The row, from k on, whose entry in column k is largest.
template <bool Weighted, class Value, class Extent, class Index = IndexOf<Value>>
SHOAL_FN Index find_pivot(SoloSquare<Value, Extent> a, int k) {
  const auto size = [&](int i) {
    return Weighted ? magnitude(a(i, k)) * a.row_weights[i] : magnitude(a(i, k));
  };
  auto best = size(k);
  Index row(k);
  for_range(k + 1, a.n, [&](int i) {
    row = select(size(i) > best, Index(i), row);
    best = max(size(i), best);
  });
  return row;
}

/// Swaps row k with the chosen one, in `width` columns x(i, c).
template <class Value, class Extent, class Columns, class Width>
SHOAL_FN void swap_rows(SoloSquare<Value, Extent> a, int k, Columns x, Width width) {
  auto held = generate(width, [&](int c) { return x(k, c); });
  for_range(k + 1, a.n, [&](int i) {
    const auto chosen = a.chosen[i];
    repeat(width, [&](int c) { swap_if(chosen, held[c], x(i, c)); });
  });
  repeat(width, [&](int c) { x(k, c) = held[c]; });
}

template <class Value, class Extent, class Index>
SHOAL_FN void choose_row(SoloSquare<Value, Extent> a, int k, Index row) {
  for_range(k + 1, a.n, [&](int i) { a.chosen[i] = row == Index(i); });
}

/// Step k's swap and elimination in a panel of later columns, with one store for each entry.
/// Returns the panel of U's row k.
template <class Value, class Extent, class Width, class Multiplier>
SHOAL_FN auto eliminate_panel(SoloSquare<Value, Extent> a, int k, int j, Width width,
                              Multiplier l) {
  const auto old = generate(width, [&](int c) { return a(k, j + c); });
  auto u = old;
  for_range(k + 1, a.n, [&](int i) {
    const auto chosen = a.chosen[i];
    repeat(width, [&](int c) { u[c] = select(chosen, a(i, j + c), u[c]); });
  });
  repeat(width, [&](int c) { a(k, j + c) = u[c]; });
  for_range(k + 1, a.n, [&](int i) {
    const auto chosen = a.chosen[i];
    const Value weight = -l(i);
    repeat(width,
           [&](int c) { a(i, j + c) = fma(weight, u[c], select(chosen, old[c], a(i, j + c))); });
  });
  return u;
}

/// P A = L U in place, by partial pivoting (Golub and Van Loan, Matrix Computations, 3.4), with
/// the pivots weighted unless the goal is plain factors. n is at least 1.
template <LuGoal Goal, class Value, class Extent>
SHOAL_STEP Verdict<Value> factor_lu(SoloSquare<Value, Extent> a) {
  using Real = RealOf<Value>;
  constexpr bool weighted = Goal != LuGoal::plain_factors;
  constexpr bool forms_l = Goal != LuGoal::determinant;
  Verdict<Value> verdict;
  LuWatch<Real> watch{};
  if constexpr (weighted) {
    if constexpr (forms_l) repeat(a.n, [&](int i) { a.scales[i] = Real(1); });
    watch = weigh(a);
    if (const auto wanted = wants_balance(watch.least_row, watch.greatest_row); any(wanted))
        [[unlikely]] {
      verdict.determinant.exponent = balance_alone(a, wanted, watch.greatest_row);
      watch = weigh(a);
    }
  }
  const auto relative = [&](Value x, int i, int j) {
    return magnitude(x) * rough_max(a.row_weights[i], a.column_weights[j]);
  };
  const auto watch_growth = [&](Value x, int i, int j) {
    if (weighted && i > 0) watch.growth = rough_max(watch.growth, relative(x, i, j));
  };

  repeat(a.n, [&](int k) {
    const auto row = find_pivot<weighted>(a, k);
    choose_row(a, k, row);
    const auto swap_panel = [&](int j, auto width) {
      swap_rows(
          a, k, [&](int i, int c) -> Value& { return a(i, j + c); }, width);
    };
    swap_panel(k, Fixed<1>{});
    if constexpr (weighted)
      swap_rows(
          a, k, [&](int i, int) -> Real& { return a.row_weights[i]; }, Fixed<1>{});
    if constexpr (forms_l) {
      for_chunks<solo_panel<Extent>>(a.n - k, a.n,
                                     [&](int j, auto width) { swap_panel(j - (a.n - k), width); });
    }
    const Value pivot = a(k, k);
    const Value inverse = inverse_of_pivot<Goal>(pivot);
    if constexpr (forms_l) {
      a.pivots[k] = row;
      a.inverses[k] = inverse;
    } else {
      const Value factor = k + 1 == a.n ? pivot : select(row == IndexOf<Value>(k), pivot, -pivot);
      verdict.determinant = verdict.determinant * factor;
    }
    if constexpr (weighted) {
      watch.weakest = rough_min(watch.weakest, relative(pivot, k, k));
      watch.last_pivot = magnitude(pivot);
      watch_growth(pivot, k, k);
    } else {
      verdict.trusted = verdict.trusted && is_safe(magnitude(pivot));
    }

    const auto l = [&](int i) -> Value& { return forms_l ? a(i, k) : a.inverses[i]; };
    for_range(k + 1, a.n, [&](int i) { l(i) = multiplier(a(i, k), pivot, inverse); });
    for_chunks<solo_panel<Extent>>(k + 1, a.n, [&](int j, auto width) {
      const auto u = eliminate_panel(a, k, j, width, l);
      repeat(width, [&](int c) { watch_growth(u[c], k, j + c); });
    });
  });

  if constexpr (weighted) {
    const auto least_entry = [&] {
      Real least = watch.greatest_row + Real(1);
      repeat(a.n, [&](int i) {
        repeat(a.n, [&](int j) {
          const Real size = magnitude(a(i, j));
          least = select(size == Real(0), least, min(least, size));
        });
      });
      return least;
    };
    watch.template judge<Goal>(
        a.n, [](MaskOf<Value> mask) { return any(mask); }, least_entry, verdict);
  }
  return verdict;
}

/// A = L L^H in the lower triangle, column by column. The upper one is neither read nor written.
template <class Value, class Extent>
SHOAL_STEP Verdict<Value> factor_cholesky(SoloSquare<Value, Extent> a) {
  Verdict<Value> verdict;
  repeat(a.n, [&](int j) {
    RealOf<Value> pivot;
    RealOf<Value> inverse_root;
    for_chunks<solo_panel<Extent>>(j, a.n, [&](int i, auto count) {
      auto sums = generate(count, [&](int r) { return a(i + r, j); });
      for_range(a.n - j, a.n, [&](int step) {
        const int k = step - (a.n - j);
        const Value weight = -conj(a(j, k));
        repeat(count, [&](int r) { sums[r] = fma(a(i + r, k), weight, sums[r]); });
      });
      if (i == j) {
        pivot = real(sums[0]);
        inverse_root = verdict.take_positive_pivot(pivot);
      }
      repeat(count, [&](int r) { a(i + r, j) = sums[r] * inverse_root; });
    });
    a(j, j) = Value(root_from_inverse(pivot, inverse_root));
  });
  return verdict;
}

/// Makes the matrix the factor that users get: zero above the diagonal, or all NaN.
template <class Value, class Extent>
SHOAL_STEP void complete_cholesky(SoloSquare<Value, Extent> a, const Verdict<Value>& verdict) {
  repeat(a.n, [&](int i) { for_range(i + 1, a.n, [&](int j) { a(i, j) = Value(0); }); });
  if (!any(verdict.indefinite)) return;
  const Value failed = biased(Value(0), not_a_number<Value>());
  repeat(a.n, [&](int i) {
    repeat(a.n, [&](int j) { a(i, j) = select(verdict.indefinite, failed, a(i, j)); });
  });
}

/// Readies the caller's factors and pivots for `substitute`.
template <class Value, class Extent>
SHOAL_STEP Verdict<Value> adopt_factors(SoloSquare<Value, Extent> a, const SquareForm& form) {
  using Index = IndexOf<Value>;
  Verdict<Value> verdict;
  repeat(a.n, [&](int i) {
    if (!RealValue<Value> && form.conjugate != 0)
      repeat(a.n, [&](int j) { a(i, j) = conj(a(i, j)); });
    if (form.divides()) {
      verdict.trusted = verdict.trusted && is_safe(magnitude(a(i, i)));
      a.inverses[i] = reciprocal(a(i, i));
    }
    if (form.swaps != Swaps::none)
      verdict.trusted = verdict.trusted && a.pivots[i] >= Index(i) && a.pivots[i] < Index(a.n);
  });
  return verdict;
}

/// Applies the factorisation's row swaps to `width` columns x(i, c), in order or in reverse.
template <class Value, class Extent, class Columns, class Width>
SHOAL_STEP void apply_swaps(SoloSquare<Value, Extent> a, Columns x, Width width, bool reverse) {
  repeat(a.n, [&](int step) {
    const int k = reverse ? a.n - 1 - step : step;
    choose_row(a, k, a.pivots[k]);
    swap_rows(a, k, x, width);
  });
}

/// Solves with one triangle, or if Adjoint with the adjoint of the other.
template <bool Upper, bool Adjoint, class Value, class Extent, class Columns, class Width>
SHOAL_STEP void solve_triangle(SoloSquare<Value, Extent> a, Columns x, Width width, Triangle use) {
  const auto in_order = [&](int step) { return Upper ? a.n - 1 - step : step; };
  repeat(a.n, [&](int step) {
    const int i = in_order(step);
    auto sums = generate(width, [&](int c) { return x(i, c); });
    for_range(a.n - step, a.n, [&](int earlier) {
      const int k = in_order(earlier - (a.n - step));
      const Value weight = Adjoint ? -conj(a(k, i)) : -a(i, k);
      repeat(width, [&](int c) { sums[c] = fma(weight, x(k, c), sums[c]); });
    });
    if (use == Triangle::stored_diagonal) {
      const Value inverse = Adjoint ? conj(a.inverses[i]) : a.inverses[i];
      repeat(width, [&](int c) { sums[c] = sums[c] * inverse; });
    }
    repeat(width, [&](int c) { x(i, c) = sums[c]; });
  });
}

/// Replaces `width` right-hand sides x(i, c) with their solutions. For an inverse, they are columns
/// of P, already swapped, and their scales are left out.
template <class Value, class Extent, class Columns, class Width>
SHOAL_STEP void substitute(SoloSquare<Value, Extent> a, const SquareForm& form, Trust<Value>& trust,
                           Columns x, Width width) {
  using Real = RealOf<Value>;
  const auto sums = [&] {
    auto sum = generate(width, [&](int c) { return magnitude(x(0, c)); });
    for_range(1, a.n,
              [&](int i) { repeat(width, [&](int c) { sum[c] = sum[c] + magnitude(x(i, c)); }); });
    return sum;
  };
  const auto scale = [&] {
    repeat(a.n, [&](int i) { repeat(width, [&](int c) { x(i, c) = x(i, c) * a.scales[i]; }); });
  };
  const bool inverts = form.op == SquareOp::inv;
  auto before = inverts ? filled(width, Real(1)) : sums();
  if (form.op == SquareOp::solve) {
    scale();
    const auto scaled = sums();
    repeat(width, [&](int c) { before[c] = sum_after_scaling(before[c], scaled[c]); });
  }
  if (form.swaps == Swaps::before && !inverts) apply_swaps(a, x, width, false);
  if (form.lower != Triangle::absent) solve_triangle<false, false>(a, x, width, form.lower);
  if (form.hermitian != 0) {
    solve_triangle<true, true>(a, x, width, form.upper);
  } else if (form.upper != Triangle::absent) {
    solve_triangle<true, false>(a, x, width, form.upper);
  }
  if (form.swaps == Swaps::after) apply_swaps(a, x, width, true);
  const auto after = sums();
  if (form.op != SquareOp::substitute) scale();
  repeat(width, [&](int c) { trust.take_solution(before[c], after[c]); });
}

/// Gives each column j of the inverse to take(j, x), where x(i) is its entry i. `scratch` holds n
/// times solo_panel values.
template <class Value, class Extent, class Take>
SHOAL_STEP void invert(SoloSquare<Value, Extent> a, Trust<Value>& trust, Value* scratch,
                       Take take) {
  using Real = RealOf<Value>;
  Real* const sources = a.row_weights;  // the row of A that each row of P A is
  repeat(a.n, [&](int i) { sources[i] = Real(i); });
  apply_swaps(
      a, [sources](int i, int) -> Real& { return sources[i]; }, Fixed<1>{}, false);
  for_chunks<solo_panel<Extent>>(0, a.n, [&](int j, auto width) {
    const auto x = [scratch, width](int i, int c) -> Value& { return scratch[i * width + c]; };
    repeat(a.n, [&](int i) {
      repeat(width,
             [&](int c) { x(i, c) = Value(select(sources[i] == Real(j + c), Real(1), Real(0))); });
    });
    substitute(a, {SquareOp::inv}, trust, x, width);
    repeat(width, [&](int c) { take(j + c, [&](int i) { return x(i, c) * a.scales[j + c]; }); });
  });
}

}  // namespace shoal::inline SHOAL_ISA
