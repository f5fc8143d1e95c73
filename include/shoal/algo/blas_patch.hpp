// The three algorithms of BLAS, over the accessors of blas_storage.hpp. Each works on a patch: the
// entries of C in a few rows and a few columns, which it keeps in registers. A team splits the sums
// of one patch, so all its threads must call, and the first one writes.
//
// Entries outside a band or a triangle take no part, so they cannot turn an infinity into NaN.
#pragma once

#include "shoal/algo/blas_storage.hpp"
#include "shoal/core/extended.hpp"
#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

/// The rows of a patch, or its columns. One that is not live repeats another, and is not written.
template <int N>
struct Lines {
  Array<int, N> index;
  Array<bool, N> live;

  SHOAL_FN static Lines from(int first) {
    return {generate(Fixed<N>{}, [&](int k) { return first + k; }), filled(Fixed<N>{}, true)};
  }
};

/// alpha or beta.
template <class Value>
struct Multiplier {
  Value value;
  bool is_zero;
  bool is_real;

  SHOAL_FN explicit Multiplier(Complex<double> number)
      : value(static_cast<ScalarOf<Value>>(number.re)),
        is_zero(number.re == 0 && number.im == 0),
        is_real(number.im == 0) {
    if constexpr (!RealValue<Value>) value.im = static_cast<ScalarOf<Value>>(number.im);
  }

  SHOAL_FN Value operator*(Value x) const {
    return RealValue<Value> || is_real ? x * real(value) : x * value;
  }
};

/// Returns a function that divides by a number of any size. All that is slow is done here, ahead of
/// the chain of steps that wait for each other's quotients.
template <class Value>
SHOAL_FN auto divider_by(Value divisor) {
  using Real = RealOf<Value>;
  Real size(0);
  for_parts(divisor, [&](Real part) { size = max(size, abs(part)); });
  // Below 1, so that a scaled dividend overflows only if the quotient does.
  const Real scale = Exponents<Real>::power(Real(-2) - Exponents<Real>::of(size));
  const Value scaled = divisor * scale;
  const Value inverse = reciprocal(scaled);
  if constexpr (RealValue<Value>) {
    // The correction makes exact quotients exact. A zero or an infinity would turn it to NaN.
    return [=, rough = rough_reciprocal(scaled)](Value dividend) {
      const Value x = dividend * scale;
      const Value guess = x * inverse;
      const Value corrected = fma(fma(-scaled, guess, x), inverse, guess);
      return select(abs(corrected) <= Real(LimitsOf<Value>::largest), corrected, x * rough);
    };
  } else {
    return [=](Value dividend) { return dividend * scale * inverse; };
  }
}

/// Each thread has Unroll terms of each sum in flight.
template <class Value, class Team, int Unroll>
struct Patches {
  Multiplier<Value> alpha;
  Multiplier<Value> beta;

  /// C = alpha A B + beta C. Unless A is plain, the patch has one row. C is not read if beta is 0.
  template <class A, class B, class C, int M, int N>
  SHOAL_STEP void multiply(const A& a, const B& b, const C& c, const Lines<M>& rows,
                           const Lines<N>& columns) const {
    static_assert(A::is_plain || M == 1);
    const Structure& shape = a.shape;
    const int i = rows.index[0];
    int first = 0;
    int last = shape.columns;
    if (!A::is_plain && !(shape.is_mirrored() && shape.storage != Storage::band)) {
      const int either = shape.below + shape.above;
      first = max(i - (shape.is_mirrored() ? either : shape.below), 0);
      last = min(i + (shape.is_mirrored() ? either : shape.above) + 1, last);
    }
    const bool unit = !A::is_plain && shape.unit != 0;
    if (unit && shape.upper != 0) ++first;
    if (unit && shape.upper == 0) --last;
    const auto total = sums(a, b, rows, columns, first, last);
    put(
        c, rows, columns, [](int, int) { return true; },
        [&](int r, int l) {
          const Value& sum = total[r * N + l];
          return alpha * (unit ? sum + b(i, columns.index[l]) : sum);
        });
  }

  /// C = alpha A B + beta C in the stored triangle of C. If `paired`, it also adds the transpose of
  /// alpha A B, or its adjoint if C is Hermitian. may_store(r, l) rules out places in the patch
  /// that are known to lie outside the triangle, whose sums a compiler can then drop.
  template <class A, class B, class C, int M, int N, class MayStore>
  SHOAL_STEP void update(const A& a, const B& b, const C& c, bool paired, const Lines<M>& rows,
                         const Lines<N>& columns, MayStore may_store) const {
    const int depth = a.shape.columns;
    const bool hermitian = c.shape.kind == MatrixKind::hermitian;
    auto total = sums(a, b, rows, columns, 0, depth);
    repeat(Fixed<M * N>{}, [&](int k) { total[k] = alpha * total[k]; });
    if (paired) {
      const auto mirrored = sums(a, b, columns, rows, 0, depth);
      repeat(Fixed<M * N>{}, [&](int k) {
        const Value term = alpha * mirrored[k % N * M + k / N];
        total[k] = total[k] + (hermitian ? conj(term) : term);
      });
    }
    const auto stored = [&](int r, int l) {
      return may_store(r, l) && c.shape.stores(rows.index[r], columns.index[l]);
    };
    put(c, rows, columns, stored, [&](int r, int l) { return total[r * N + l]; });
  }

  /// X = alpha A^-1 X in these columns, for a triangular A, by substitution M rows at a time. M is
  /// 1 if A is a band.
  template <int M, class A, class X, int N>
  SHOAL_STEP void solve(const A& a, const X& x, const Lines<N>& columns) const {
    const Structure& shape = a.shape;
    const int n = shape.rows;
    const bool upwards = shape.upper != 0;
    SHOAL_ROLLED
    for (int done = 0; done < n; done += M) {
      Lines<M> rows;
      repeat(Fixed<M>{}, [&](int r) {
        rows.live[r] = r == 0 || n % M == 0 || done + r < n;
        const int step = rows.live[r] ? done + r : done;
        rows.index[r] = upwards ? n - 1 - step : step;
      });
      const int known =
          shape.storage == Storage::band ? min(done, shape.below + shape.above) : done;
      const int first = upwards ? n - done : done - known;
      auto found = sums(a, x, rows, columns, first, first + known);
      repeat(Fixed<M>{}, [&](int r) {
        if (!rows.live[r]) return;
        const int i = rows.index[r];
        const auto each = [&](auto change) {
          repeat(Fixed<N>{}, [&](int l) { found[r * N + l] = change(found[r * N + l], l); });
        };
        each([&](Value sum, int l) { return alpha * x(i, columns.index[l]) + -sum; });
        repeat(Fixed<M>{}, [&](int q) {
          if (q >= r) return;
          const Value factor = -a(i, rows.index[q]);
          each([&](Value rest, int l) { return fma(factor, found[q * N + l], rest); });
        });
        if (shape.unit == 0) each([by = divider_by(a(i, i))](Value rest, int) { return by(rest); });
      });
      Team::sync();
      for_live(rows, columns,
               [&](int r, int l) { x.at(rows.index[r], columns.index[l]) = found[r * N + l]; });
      Team::sync();
    }
  }

 private:
  /// The patch of A B, row by row, with the terms in [first, last).
  template <class A, class B, int M, int N>
  SHOAL_FN static Array<Value, M * N> sums(const A& a, const B& b, const Lines<M>& rows,
                                           const Lines<N>& columns, int first, int last) {
    auto total = filled(Fixed<M * N>{}, Value(0));
    const auto add = [&](int k) SHOAL_INLINED {
      const auto right = generate(Fixed<N>{}, [&](int l) { return b(k, columns.index[l]); });
      repeat(Fixed<M>{}, [&](int r) {
        const Value left = a(rows.index[r], k);
        repeat(Fixed<N>{},
               [&](int l) { total[r * N + l] = fma(left, right[l], total[r * N + l]); });
      });
    };
    constexpr int step = Team::size;
    int k = first;
    SHOAL_ROLLED
    for (; k + Unroll * step <= last; k += Unroll * step)
      repeat(Fixed<Unroll>{}, [&](int u) { add(k + u * step + Team::rank()); });
    repeat(Fixed<(step > 1 ? Unroll : Unroll - 1)>{}, [&](int u) {
      if (k + u * step + Team::rank() < last) add(k + u * step + Team::rank());
    });
    Team::combine(total, Sum{});
    return total;
  }

  template <int M, int N, class Visit>
  SHOAL_FN static void for_live(const Lines<M>& rows, const Lines<N>& columns, Visit visit) {
    if (Team::rank() != 0) return;
    repeat(Fixed<M>{}, [&](int r) {
      repeat(Fixed<N>{}, [&](int l) {
        if (rows.live[r] && columns.live[l]) visit(r, l);
      });
    });
  }

  /// Sets the wanted entries to term(r, l) + beta C. It reads them all before it writes any, which
  /// lets a compiler join neighbouring accesses.
  template <class C, int M, int N, class Wanted, class Term>
  SHOAL_FN void put(const C& c, const Lines<M>& rows, const Lines<N>& columns, Wanted wanted,
                    Term term) const {
    const auto for_wanted = [&](auto visit) {
      for_live(rows, columns, [&](int r, int l) {
        if (wanted(r, l)) visit(r * N + l, rows.index[r], columns.index[l]);
      });
    };
    auto result = generate(Fixed<M * N>{}, [&](int k) { return term(k / N, k % N); });
    if (!beta.is_zero)
      for_wanted([&](int k, int i, int j) { result[k] = result[k] + beta * c.at(i, j); });
    const bool hermitian = !C::is_plain && c.shape.kind == MatrixKind::hermitian;
    for_wanted([&](int k, int i, int j) {
      c.at(i, j) = hermitian && i == j ? Value(real(result[k])) : result[k];
    });
  }
};

}  // namespace shoal::inline SHOAL_ISA
