// Every operation on a square matrix, for the input that the quick methods cannot be trusted with.
// It scales by matching.hpp, pivots completely, and substitutes and refines in numbers that cannot
// overflow. It also decides the status of whatever fails; invalid entries come first.
#pragma once

#include "shoal/algo/lu_careful.hpp"
#include "shoal/algo/square_guard.hpp"

namespace shoal::inline SHOAL_ISA {

/// The operands of one matrix, as in SquareForm.
template <class Value>
struct SquareItem {
  int sides;
  Strided<const Value> a;
  Strided<const Value> b;
  Strided<Value> x;
  RealOf<Value>* log;
  Strided<int> pivots;  // one row
};

/// The size of the vectors that a CarefulSquare needs beside its matrix.
SHOAL_FN constexpr long long careful_vector_bytes(int n, int value_bytes) {
  return n * (4LL * value_bytes + 6 * 4);
}

/// The memory of a CarefulSquare of fixed size.
template <class Value, int N>
struct CarefulStorage {
  Value matrix[N * N];
  Value vectors[careful_vector_bytes(N, sizeof(Value)) / sizeof(Value) + 1];
};

/// Whose factors a CarefulSquare's memory holds, for items that share a matrix.
struct CarefulMemo {
  const void* matrix = nullptr;
  Status status = Status::ok;
};

/// Every thread of the team makes the same calls.
template <class Value, class Team>
class CarefulSquare {
  using Real = RealOf<Value>;
  using Item = SquareItem<Value>;

 public:
  /// The team shares `matrix`, of n x n values, and `vectors`, aligned as a value.
  SHOAL_FN CarefulSquare(Team& team, int n, void* matrix, void* vectors, CarefulMemo memo = {})
      : team_(team),
        n_(n),
        lu_{static_cast<Value*>(matrix), n, 1},
        side_(static_cast<Extended<Value>*>(vectors)),
        memo_(memo) {}

  SHOAL_FN CarefulMemo memo() const { return memo_; }

  /// Fills the item's outputs, with NaN if it fails. A solution that is `sound` is otherwise left.
  SHOAL_FN Status run(const SquareForm& form, const Item& item, bool sound = false) {
    team_.sync();
    if (form.op != SquareOp::solve || item.a.data != memo_.matrix)
      memo_ = {item.a.data, factor(form, item)};
    team_.sync();
    Status status = memo_.status;
    if (form.takes_sides() && !is_finite(item.sides, [&](int i, int j) { return item.b(i, j); })) {
      status = Status::invalid_entries;
    }
    if (form.is_determinant()) return store_determinant(form, item, status);

    const int columns = form.takes_sides() ? item.sides : n_;
    if (status != Status::ok) {
      const Value not_number = biased(Value(0), not_a_number<Value>());
      share_entries(team_, 0, n_, columns, [&](int i, int j) { item.x(i, j) = not_number; });
      if (form.op == SquareOp::lu_factor) share(team_, n_, [&](int k) { item.pivots(0, k) = k; });
    } else if (form.op == SquareOp::cholesky || form.op == SquareOp::lu_factor) {
      share_entries(team_, 0, n_, n_, [&](int i, int j) {
        item.x(i, j) = form.hermitian != 0
                           ? cholesky_entry(i, j)
                           : times_power(lu_(i, j), i <= j ? column_exponents()[j] : 0);
      });
    } else if (!sound) {
      repeat(columns, [&](int j) { solve(form, item, j); });
    }
    return status;
  }

 private:
  // Entry (i, j) of L U is A(rows[i], columns[j]), over 2 to the exponents of that row and column.
  SHOAL_FN int* integers(int which) const {
    return reinterpret_cast<int*>(side_ + 2 * n_) + which * n_;
  }
  SHOAL_FN int* row_exponents() const { return integers(0); }
  SHOAL_FN int* column_exponents() const { return integers(1); }
  SHOAL_FN int* rows() const { return integers(2); }
  SHOAL_FN int* columns() const { return integers(3); }

  /// The entry as the form sees it.
  SHOAL_FN static Value entry(const SquareForm& form, Strided<const Value> a, int i, int j) {
    const bool mirrored = form.hermitian != 0 && i < j;
    if (!mirrored && !form.reads(i, j)) return Value(0);
    const Value x = mirrored ? a(j, i) : a(i, j);
    if (form.hermitian != 0 && form.op != SquareOp::substitute && i == j) return Value(real(x));
    return mirrored != (form.conjugate != 0) ? conj(x) : x;
  }

  template <class Entry>
  SHOAL_FN bool is_finite(int columns, Entry entry_at) {
    Real poison = 0;  // x * 0 is NaN unless x is finite
    share_entries(team_, 0, n_, columns,
                  [&](int i, int j) { poison += magnitude(entry_at(i, j) * Real(0)); });
    return !team_.any(poison != 0);
  }

  SHOAL_FN Status factor(const SquareForm& form, const Item& item) {
    const auto a = [&](int i, int j) { return entry(form, item.a, i, j); };
    const auto exponent = [&](int i, int j) {
      return static_cast<int>(extended(a(i, j)).exponent);
    };
    if (!is_finite(n_, a)) return Status::invalid_entries;
    if (form.op == SquareOp::substitute) return adopt(form, item);

    Pivoting pivoting = form.hermitian != 0 ? Pivoting::none : Pivoting::complete;
    if (form.op == SquareOp::lu_factor) pivoting = Pivoting::partial;
    if (pivoting == Pivoting::complete && !match(team_, n_, exponent,
                                                 {row_exponents(), column_exponents(), rows(),
                                                  columns(), integers(4), integers(5)})) {
      return Status::singular;
    }
    share(team_, n_, [&](int i) {
      columns()[i] = i;
      if (pivoting == Pivoting::complete) return;
      rows()[i] = i;
      row_exponents()[i] = column_exponents()[i] = form.hermitian != 0 ? exponent(i, i) / 2 : 0;
      if (pivoting != Pivoting::partial) return;
      // Room to grow, so that an overflow shows as an infinity in U and spoils nothing else.
      const int highest = Exponents<Real>::bias - min(n_ + 2, Exponents<Real>::bias / 2);
      repeat(n_, [&](int row) {
        column_exponents()[i] = max(column_exponents()[i], exponent(row, i) - highest);
      });
    });
    team_.sync();
    share_entries(team_, 0, n_, n_, [&](int i, int j) {
      lu_(i, j) = times_power(a(rows()[i], j), -row_exponents()[rows()[i]] - column_exponents()[j]);
    });
    team_.sync();
    const bool complete = eliminate(team_, lu_, n_, pivoting, [&](int k, int row, int column) {
      swap_values(rows()[k], rows()[row]);
      swap_values(columns()[k], columns()[column]);
      if (form.op == SquareOp::lu_factor) item.pivots(0, k) = row;
    });
    if (!complete) return form.hermitian != 0 ? Status::not_positive_definite : Status::singular;
    if (form.op != SquareOp::solve && form.op != SquareOp::inv) return Status::ok;
    // The largest entries are between 1 and 2.
    const Real least = Real(1.5) * LimitsOf<Value>::epsilon * static_cast<Real>(n_);
    return for_any([&](int k) { return magnitude(lu_(k, k)) < least; }) ? Status::singular
                                                                        : Status::ok;
  }

  /// Shares out test(k) for each k below n, and syncs.
  template <class Test>
  SHOAL_FN bool for_any(Test test) {
    bool found = false;
    share(team_, n_, [&](int k) { found = test(k) || found; });
    return team_.any(found);
  }

  SHOAL_FN Status adopt(const SquareForm& form, const Item& item) {
    share(team_, n_, [&](int i) {
      rows()[i] = columns()[i] = i;
      row_exponents()[i] = column_exponents()[i] = 0;
    });
    if (form.swaps != Swaps::none) {
      if (for_any([&](int k) { return item.pivots(0, k) < k || item.pivots(0, k) >= n_; }))
        return Status::invalid_entries;
      int* const order = form.swaps == Swaps::before ? rows() : columns();
      if (team_.rank() == 0)
        repeat(n_, [&](int k) { swap_values(order[k], order[item.pivots(0, k)]); });
    }
    return form.divides() && for_any([&](int k) { return magnitude(item.a(k, k)) == 0; })
               ? Status::singular
               : Status::ok;
  }

  SHOAL_FN Status store_determinant(const SquareForm& form, const Item& item, Status status) {
    Verdict<Value> verdict;
    if (status == Status::ok) {
      int inversions = 0;
      share_entries(team_, 0, n_, n_, [&](int i, int j) {
        inversions ^= i < j && (rows()[i] > rows()[j]) != (columns()[i] > columns()[j]) ? 1 : 0;
      });
      if (combined(team_, inversions, Sum{}) % 2 != 0) verdict.determinant.mantissa = Value(-1);
      repeat(n_, [&](int k) {
        const auto pivot =
            extended(lu_(k, k), static_cast<Real>(row_exponents()[k] + column_exponents()[k]));
        verdict.determinant.exponent += pivot.exponent;
        verdict.determinant = verdict.determinant * pivot.mantissa;
      });
    } else if (status == Status::singular) {
      verdict.determinant.mantissa = Value(0);
      status = Status::ok;
    }
    verdict.indefinite = status != Status::ok;
    if (team_.rank() == 0) {
      item.x(0, 0) = form.op == SquareOp::det ? verdict.value() : verdict.sign();
      if (form.op == SquareOp::slogdet) *item.log = verdict.log();
    }
    return status;
  }

  SHOAL_FN Value cholesky_entry(int i, int j) const {
    if (i < j) return Value(0);
    const Extended<Real> pivot = extended(real(lu_(j, j)));
    const int half = static_cast<int>(pivot.exponent) / 2;
    const Real near_one = times_power(real(lu_(j, j)), -2 * half);
    const Real root = root_from_inverse(near_one, rsqrt(near_one));
    return times_power(i == j ? Value(root) : lu_(i, j) * root, half + row_exponents()[i]);
  }

  /// Finds column `side` of x. Refining it until each equation holds to its own rounding error
  /// makes it independent of the scaling (Skeel, "Iterative refinement implies numerical stability
  /// for Gaussian elimination", 1980).
  SHOAL_FN void solve(const SquareForm& form, const Item& item, int side) {
    constexpr int most_rounds = 8;
    Extended<Value>* const x = side_ + n_;
    const Extended<Value> zero = extended(Value(0));
    team_.sync();
    share(team_, n_, [&](int i) { x[i] = zero; });
    SHOAL_ROLLED
    for (int round = 0; round < (form.op == SquareOp::substitute ? 1 : most_rounds); ++round) {
      const bool unsettled = for_any([&](int i) {
        const int row = rows()[i];
        Extended<Value> rest =
            extended(form.op == SquareOp::inv ? Value(row == side ? 1 : 0) : item.b(row, side));
        Real largest_term = rest.exponent;
        repeat(round == 0 ? 0 : n_, [&](int j) {
          const Extended<Value> a = extended(item.a(row, j));
          largest_term = max(largest_term, a.exponent + x[j].exponent);
          rest = minus_product(rest, a, x[j]);
        });
        const int roundings = 4 + n_ / 2;
        // What is only rounding error would drown the smaller equations.
        const bool settled =
            magnitude(rest.mantissa) * Exponents<Real>::power(rest.exponent - largest_term) <=
            LimitsOf<Value>::epsilon * static_cast<Real>(roundings);
        rest.exponent -= static_cast<Real>(row_exponents()[row]);
        side_[i] = settled ? zero : rest;
        return !settled;
      });
      if (!unsettled) break;
      substitute(form, item);
      share(team_, n_, [&](int i) {
        const int j = columns()[i];
        x[j] =
            minus_product(x[j], side_[i], {Value(-1), static_cast<Real>(-column_exponents()[j])});
      });
      team_.sync();
    }
    share(team_, n_, [&](int i) { item.x(i, side) = rounded(x[i]); });
  }

  /// Solves with the triangles, in side_.
  SHOAL_FN void substitute(const SquareForm& form, const Item& item) {
    const auto factor_at = [&](int i, int j) {
      return extended(form.op == SquareOp::substitute ? entry(form, item.a, i, j) : lu_(i, j));
    };
    repeat(2, [&](int upper) {
      const Triangle use = upper != 0 ? form.upper : form.lower;
      if (use == Triangle::absent) return;
      repeat(n_, [&](int step) {
        const int k = upper != 0 ? n_ - 1 - step : step;
        team_.sync();
        Extended<Value> x = side_[k];
        if (use == Triangle::stored_diagonal) {
          const Extended<Value> pivot = factor_at(k, k);
          const bool adjoint = form.hermitian != 0 && upper != 0;
          x = x / Extended<Value>{adjoint ? conj(pivot.mantissa) : pivot.mantissa, pivot.exponent};
        }
        team_.sync();
        share(team_, n_ - step, [&](int offset) {
          const int i = upper != 0 ? k - offset : k + offset;
          side_[i] = i == k ? x : minus_product(side_[i], factor_at(i, k), x);
        });
      });
    });
    team_.sync();
  }

  Team& team_;
  int n_;
  Strided<Value> lu_;
  Extended<Value>* side_;  // n entries of a right-hand side, and then n of its solution
  CarefulMemo memo_;
};

}  // namespace shoal::inline SHOAL_ISA
