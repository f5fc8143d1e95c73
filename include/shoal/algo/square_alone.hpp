// An operation on a square matrix, between C arrays that one thread holds.
#pragma once

#include "shoal/algo/square_careful.hpp"
#include "shoal/algo/square_solo.hpp"

namespace shoal::inline SHOAL_ISA {

template <SquareForm Form>
class SquareAlone {
 public:
  /// The operands are those of a SquareItem. A row of b or x is an array, or a lone value.
  template <class Value, int N, class BRow, class XRow, int XRows, class Pivot = int>
  SHOAL_FN static Status run(const Value (&matrix)[N][N], const BRow (&b)[N], XRow (&x)[XRows],
                             RealOf<Value>* log = nullptr, Pivot* pivots = nullptr) {
    constexpr SquareForm form = Form;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a row may be a lone value
    constexpr Fixed<sizeof(XRow) / sizeof(Value)> sides;
    SoloStorage<Value, N> storage;
    const auto a = storage.square();
    each(a.n, a.n, [&](int i, int j) { a(i, j) = matrix[i][j]; });
    if constexpr (form.takes_pivots()) repeat(a.n, [&](int k) { a.pivots[k] = pivots[k]; });
    const Verdict<Value> verdict = factor<Form>(a);

    // Results are written last, so that they may replace the inputs.
    Results<Value, N, sides.value> results;
    const auto result = [&](int i, int c) -> Value& { return results.x[i * sides + c]; };
    Trust trust(verdict);
    if constexpr (form.is_determinant()) {
      result(0, 0) = form.op == SquareOp::det ? verdict.value() : verdict.sign();
      if constexpr (form.op == SquareOp::slogdet) results.log = verdict.log();
    } else if constexpr (form.op == SquareOp::inv) {
      Value scratch[N];
      invert(a, trust, scratch,
             [&](int j, auto column) { repeat(a.n, [&](int i) { result(i, j) = column(i); }); });
    } else if constexpr (form.takes_sides()) {
      each(a.n, sides, [&](int i, int c) { result(i, c) = at(b[i], c); });
      substitute(a, form, trust, result, sides);
    } else {
      if constexpr (form.op == SquareOp::cholesky) complete_cholesky(a, verdict);
      if constexpr (form.op == SquareOp::lu_factor)
        repeat(a.n, [&](int k) { results.pivots[k] = a.pivots[k]; });
      each(a.n, a.n, [&](int i, int j) { result(i, j) = a(i, j); });
    }
    auto status = static_cast<Status>(verdict.status());

    if (!trust.trusted) {
      // Only copies have their address taken, so that the rest can stay in registers.
      Copies<Value, N, sides.value> copies;
      each(a.n, a.n, [&](int i, int j) { copies.a[i * N + j] = matrix[i][j]; });
      if constexpr (form.takes_sides())
        each(a.n, sides, [&](int i, int c) { copies.b[i * sides + c] = at(b[i], c); });
      if constexpr (form.takes_pivots())
        repeat(a.n, [&](int k) { copies.results.pivots[k] = pivots[k]; });
      status = redo(copies);
      results = copies.results;
    }
    each(Fixed<XRows>{}, sides, [&](int i, int c) { at(x[i], c) = result(i, c); });
    if constexpr (form.op == SquareOp::slogdet) *log = results.log;
    if constexpr (form.op == SquareOp::lu_factor)
      repeat(a.n, [&](int k) { pivots[k] = results.pivots[k]; });
    return status;
  }

 private:
  template <class Value, int N, int Sides>
  struct Results {
    Value x[N * Sides];
    RealOf<Value> log;
    int pivots[N];
  };

  template <class Value, int N, int Sides>
  struct Copies {
    Value a[N * N];
    Value b[Form.takes_sides() ? N * Sides : 1];
    Results<Value, N, Sides> results;
  };

  template <class Value, int N, int Sides>
  SHOAL_RARE static Status redo(Copies<Value, N, Sides>& copies) {
    constexpr SquareForm form = Form;
    CarefulStorage<Value, N> storage;
    Solo team;
    return CarefulSquare<Value, Solo>(team, N, storage.matrix, storage.vectors)
        .run(form, {Sides,
                    {copies.a, N, 1},
                    {copies.b, Sides, 1},
                    {copies.results.x, Sides, 1},
                    &copies.results.log,
                    {copies.results.pivots, 0, 1}});
  }

  template <class Rows, class Columns, class Body>
  SHOAL_FN static void each(Rows rows, Columns columns, Body body) {
    repeat(rows, [&](int i) { repeat(columns, [&](int j) { body(i, j); }); });
  }

  template <class Value>
  SHOAL_FN static Value& at(Value& row, int /*column*/) {
    return row;
  }
  template <class Value, int Count>
  SHOAL_FN static Value& at(Value (&row)[Count], int column) {
    return row[column];
  }
};

}  // namespace shoal::inline SHOAL_ISA
