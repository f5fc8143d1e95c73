// Householder QR with its whole contract, and the parts of it that least squares builds on.
#pragma once

#include "shoal/algo/ports.hpp"
#include "shoal/algo/qr_first.hpp"
#include "shoal/algo/scaling.hpp"
#include "shoal/algo/stack.hpp"
#include "shoal/algo/tasks.hpp"

namespace shoal::inline SHOAL_ISA {

/// The size to scale each column's largest entry to. Squares of 2^30 such entries can be summed,
/// and what is too small to square is far below rounding error.
template <class Value>
inline constexpr int householder_exponent = LimitsOf<Value>::max_exponent / 4;

/// The reals that a team shares, for n columns and chunks of `chunk` more.
SHOAL_FN constexpr int householder_work_reals(int n, int chunk, bool is_complex) {
  return (is_complex ? 4 : 3) * whole_panels(n) + whole_panels(chunk);
}

/// An m x n matrix with m >= n, on its way to Q R, and further columns that pass by in chunks.
template <class TileA, class TileR, class TileB>
struct Householder {
  using Value = typename TileA::Value;
  using Real = RealOf<Value>;
  static constexpr int exponent = householder_exponent<Value>;

  TileA& a;  // A, and then the reflectors' vectors
  TileR& r;  // n x n; in memory unless `a` is unrolled
  TileB& b;  // m x chunk, with the slots of `a`
  Value* factors;
  Real* shifts;  // see equilibrate
  Real* squares;
  Real* b_shifts;

  SHOAL_FN Householder(TileA& matrix, TileR& triangle, TileB& chunk, Real* work)
      : a(matrix),
        r(triangle),
        b(chunk),
        factors(reinterpret_cast<Value*>(work)),
        shifts(reinterpret_cast<Real*>(factors + whole_panels(a.columns()))),
        squares(shifts + whole_panels(a.columns())),
        b_shifts(squares + whole_panels(a.columns())) {}

  /// With `b_too`, B <- Q^H B as well, which costs no time of its own where latency rules.
  SHOAL_FN void factor(bool b_too = false) const {
    factor_qr(a, r, factors, [&](const auto& w, Value factor, int k) {
      if (b_too) reflect_columns(b, w, factor, k, 0);
    });
  }

  /// B <- Q^H B
  SHOAL_STEP void apply_adjoint() const {
    for_steps(a, [&](int k) { reflect_columns(b, a.column(k), conj(factors[k]), k, 0); });
  }

  /// B <- Q B
  SHOAL_STEP void apply() const { apply_reflectors(a, factors, b); }

  /// Calls body(first) for each chunk of `count` columns.
  template <class Body>
  SHOAL_FN void for_chunks_of(int count, Body body) const {
    SHOAL_ROLLED
    for (int first = 0; first < count; first += b.columns()) body(first);
  }
};

/// The sizes of a call that are not those of its tiles.
struct HouseholderSettings {
  int sides;     // the columns of B
  double rcond;  // if the form has one
};

/// Loads a tile of a problem with so many columns, which is to be equilibrated next.
template <class Io, class P, class Form, class Tile, class Real>
SHOAL_FN void load_columns(Io& io, P port, const Window& window, Form form, int columns, Tile& tile,
                           Real* shifts) {
  io.load(port, window, tile);
  if (form().stacked != 0)
    align_blocks(io, port, window, stack_block_rows(columns, form().weighted != 0), tile, shifts);
}

/// Multiplies each column j by 2^shifts[j]. Only those of a stack may be too far out for one
/// factor.
template <class Tile, class Real>
SHOAL_FN void undo_shifts(Tile& tile, const Real* shifts, bool stacked) {
  using Powers = Exponents<Real>;
  if (stacked)
    scale_columns(tile,
                  [&](int j) { return Powers::power(shifts[j] - Powers::clamped(shifts[j])); });
  scale_columns(tile, [&](int j) { return Powers::power(shifts[j]); });
}

/// Stores R and the reflectors as LAPACK does, with vectors that begin with an implied 1.
template <class H, class Io>
SHOAL_FN void store_raw(const H& h, Io& io) {
  using Value = typename H::Value;
  using Real = RealOf<Value>;
  auto& a = h.a;
  io.output(PortTag<Port::tau>{}, {a.columns()}, [&](auto put) {
    for_steps(a, [&](int k) {
      auto w = a.column(k);
      const Value head = entry_of_row(a, w, k);
      const Value inverse = select(square(head) > Real(0), reciprocal(head), Value(0));
      if (a.team.rank() == 0) put(k, 0, h.factors[k] * square(head));
      for_slots(a, k, [&](int slot) { w[slot] = w[slot] * inverse; });
      for_slots_between(a, 0, k, [&](int slot) {
        if (row_of(a, slot) <= k) w[slot] = h.r(slot, k);
      });
      a.set_column(k, w);
    });
  });
  io.store(PortTag<Port::r>{}, {a.rows, a.columns()}, a);
}

/// A <- A S, where S is upper triangular.
template <class Tile, class Get>
SHOAL_FN void multiply_by_triangle(Tile& a, Get s) {
  for_steps_back(a, [&](int j) {
    auto column = a.column(j);
    const auto diagonal = s(j, j);
    for_slots(a, 0, [&](int slot) { column[slot] = column[slot] * diagonal; });
    for_range(0, a.columns(), [&](int k) {
      if (k >= j) return;
      const auto factor = s(k, j);
      for_slots(a, 0, [&](int slot) { column[slot] = fma(a(slot, k), factor, column[slot]); });
    });
    a.set_column(j, column);
  });
}

/// [A B] = Q [R X], where B is the columns by which a wide matrix exceeds a square.
/// Q is orthonormal at any rank, and each column is rebuilt to within rounding of its own size.
template <class H, class Form, class Io>
SHOAL_FN void qr(const H& h, Form form, const HouseholderSettings& settings, Io& io) {
  using Value = typename H::Value;
  const int rest = settings.sides;
  const int m = h.a.rows;
  const int n = h.a.columns();
  load_columns(io, PortTag<Port::a>{}, {m, n}, form, n, h.a, h.shifts);
  auto finite = equilibrate<H::exponent>(h.a, h.shifts, form().stacked != 0);
  h.factor();
  h.for_chunks_of(rest, [&](int first) {
    const Window chunk = chunk_for(h.b, m, first, rest);
    io.load(PortTag<Port::b>{}, chunk, h.b);
    finite = equilibrate<H::exponent>(h.b, h.b_shifts) && finite;
    h.apply_adjoint();
    undo_shifts(h.b, h.b_shifts, false);
    io.store(PortTag<Port::x>{}, chunk, h.b);
  });

  if (form().seeded == 0) undo_shifts(h.r, h.shifts, form().stacked != 0);
  if (form().mode == QrMode::raw) {
    store_raw(h, io);
  } else if (form().seeded == 0) {
    io.store(PortTag<Port::r>{}, {n, n}, h.r);
  }
  if (form().mode == QrMode::complete) {
    h.for_chunks_of(m - n, [&](int first) {
      set_identity(h.b, n + first);
      h.apply();
      copy_out(io, PortTag<Port::q>{}, chunk_for(h.b, m, n + first, m), h.b);
    });
    io.output(PortTag<Port::r>{}, {m - n, n, n}, [&](auto put) {
      share(h.a.team, m - n, [&](int i) { repeat(n, [&](int j) { put(i, j, Value(0)); }); });
    });
  }
  if (form().mode == QrMode::reduced || form().mode == QrMode::complete) {
    form_q(h.a, h.factors);
    if (form().seeded != 0) multiply_by_triangle(h.a, io.input(PortTag<Port::seed>{}, {n, n}));
    io.store(PortTag<Port::q>{}, {m, n}, h.a);
  }
  io.finish(unless_invalid<RealOf<Value>>(finite), IndexOf<Value>(n));
}

}  // namespace shoal::inline SHOAL_ISA
