// Eigenvalues and vectors of a Hermitian matrix by Householder tridiagonalisation and QR iteration
// (Golub and Van Loan, Matrix Computations, 8.3). V is a product of reflectors and rotations, so it
// is orthonormal however close the eigenvalues are.
#pragma once

#include "shoal/algo/householder.hpp"
#include "shoal/algo/qr_iteration.hpp"
#include "shoal/algo/tridiagonal_team.hpp"

namespace shoal::inline SHOAL_ISA {

/// A <- H^H A H in the rows and columns after k, where H = I - factor w w^H. The team shares w,
/// which is zero up to k, and `q`, whose entries after k are overwritten.
template <class Tile, class Value>
SHOAL_STEP void reflect_both_sides(Tile& a, const Value* w, Value factor, int k, Value* q) {
  using Real = RealOf<Value>;
  const auto trails = [&](int slot) { return row_of(a, slot) > k && row_of(a, slot) < a.rows; };
  Real energy(0);
  for_groups(a, k + 1, [&](int slot, auto count) {
    const auto dots = row_dots(a, slot, count, w, k + 1);
    repeat(count, [&](int g) {
      if (!trails(slot + g)) return;
      const int i = row_of(a, slot + g);
      q[i] = dots[g] * factor;
      energy = energy + real(conj(w[i]) * dots[g]);
    });
  });
  // The factor is as large as w is small, squared, so it cannot be squared in turn.
  const Value correction = factor * (combined(a.team, energy, Sum{}) * Real(-0.5));
  for_slots(a, k + 1, [&](int slot) {
    const int i = row_of(a, slot);
    if (trails(slot)) q[i] = fma(w[i] * conj(factor), correction, q[i]);
  });
  a.team.sync();

  for_groups(a, k + 1, [&](int slot, auto count) {
    const auto own = [&](const Value* vector) {
      return generate(
          count, [&](int g) { return trails(slot + g) ? -vector[row_of(a, slot + g)] : Value(0); });
    };
    const auto own_w = own(w);
    const auto own_q = own(q);
    for_panels(a, k + 1, [&](int start, auto width) {
      const auto ws = generate(width, [&](int c) { return conj(w[start + c]); });
      const auto qs = generate(
          width, [&](int c) { return select(start + c > k, conj(q[start + c]), Value(0)); });
      repeat(count, [&](int g) {
        update(a, slot + g, start, width,
               [&](Value x, int c) { return fma(own_w[g], qs[c], fma(own_q[g], ws[c], x)); });
      });
    });
  });
}

/// A = Q T Q^H with T real, left in work.values and work.couplings. With `vectors`, Q replaces A.
template <class Tile, class Value>
SHOAL_FN void tridiagonalize(Tile& a, const SvdWork<Value>& work, bool vectors) {
  using Real = RealOf<Value>;
  const int n = a.columns();
  // Each reflector waits in work.row for a step, and then takes the next column, as form_q expects.
  share(a.team, a.columns(), [&](int i) { work.row[i] = Value(0); });
  Value waiting_factor(0);
  for_steps(a, [&](int k) {
    auto x = a.column(k);
    const Real tail = column_sums<Real>(a, k, Fixed<1>{}, [&](auto& sum, int slot) {
      sum[0] = select(row_of(a, slot) > k + 1, add_square(sum[0], x[slot]), sum[0]);
    })[0];
    const Value alpha = k + 1 < n ? entry_of_row(a, x, k + 1) : Value(0);
    // A single real entry needs no reflector.
    const bool reflects = k + (RealValue<Value> ? 2 : 1) < n;
    const Reflector<Value> reflector =
        reflects ? make_reflector(alpha, tail) : Reflector<Value>{Value(0), Value(0), real(alpha)};
    a.team.sync();
    for_slots(a, 0, [&](int slot) {
      const int i = row_of(a, slot);
      if (i >= n) return;
      if (i == k) {
        work.values[k] = real(x[slot]);
        work.couplings[k] = reflector.beta;
        work.factors[k] = waiting_factor;
      }
      const Value own = select(i > k + 1, x[slot], select(i > k, reflector.head, Value(0)));
      x[slot] = work.row[i];
      work.row[i] = own;
    });
    a.set_column(k, x);
    waiting_factor = reflector.factor;
    a.team.sync();
    if (reflects) reflect_both_sides(a, work.row, reflector.factor, k, work.factors);
  });
  if (vectors) form_q(a, work.factors);
}

/// A = V diag(work.values) V^H, with the values unsorted. With `vectors`, V replaces A. Returns
/// whether the iteration converged.
template <class Tile, class Value>
SHOAL_FN MaskOf<Value> eigh_tridiagonal(Tile& a, const SvdWork<Value>& work, bool vectors) {
  tridiagonalize(a, work, vectors);
  using Team = typename Tile::Team;
  const auto apply = [&](Span span) SHOAL_INLINED { a.sweep(span.first, span.last, work.left); };
  // Each thread must have few rows, since it keeps them in registers.
  constexpr int n = known_value<decltype(a.columns())>;
  if constexpr (Team::size >= 8 && n > 0 && n <= 8 * Team::size) {
    return TeamTridiagonalQr<Team, Value, n>(a.team, work).run(vectors, apply);
  } else {
    return iterate_qr<TridiagonalQr<RealOf<Value>>, Tile::pads_sweeps>(a.team, a.columns(), work,
                                                                       vectors, apply);
  }
}

}  // namespace shoal::inline SHOAL_ISA
