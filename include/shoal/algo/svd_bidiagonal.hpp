// The SVD by Householder bidiagonalisation and QR iteration (Golub and Reinsch, 1970). U and V are
// products of reflectors and rotations, so they are orthonormal at any rank.
#pragma once

#include "shoal/algo/bidiagonal_qr.hpp"
#include "shoal/algo/householder.hpp"
#include "shoal/algo/qr_iteration.hpp"

namespace shoal::inline SHOAL_ISA {

/// The size to scale the largest entry to. The bulge can be as small as eps^3 of the norm and must
/// survive squaring, so the matrix sits high in the range.
template <class Value>
inline constexpr int bidiagonal_exponent = LimitsOf<Value>::max_exponent * 5 / 16;

/// Publishes the reflector that zeroes row k beyond the superdiagonal: its vector in work.row, its
/// factor in work.factors[k + 1], and the superdiagonal entry in work.couplings[k].
template <class Tile, class Value>
SHOAL_STEP void publish_row_reflector(Tile& a, int k, const SvdWork<Value>& work) {
  using Real = RealOf<Value>;
  constexpr int team_size = Tile::Team::size;
  if (a.team.rank() != k % team_size) return;
  Real tail(0);
  for_panels(a, k + 1, [&](int start, auto width) {
    const auto x = a.read_any(k / team_size, start, width);
    repeat(width, [&](int c) {
      work.row[start + c] = select(start + c > k, conj(x[c]), Value(0));
      tail = select(start + c > k + 1, add_square(tail, x[c]), tail);
    });
  });
  work.row[k] = Value(0);  // for a tile whose panels start earlier than this one's
  const Reflector<Value> reflector = make_reflector(work.row[k + 1], tail);
  work.row[k + 1] = reflector.head;
  work.factors[k + 1] = reflector.factor;
  work.couplings[k] = reflector.beta;
}

/// A = Q B V^H with B real and upper bidiagonal, left in work.values and work.couplings. With
/// `vectors`, Q replaces A and V is set.
template <class TileA, class TileV, class Value>
SHOAL_FN void bidiagonalize(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors) {
  const int n = a.columns();
  if (vectors) set_identity(v);
  for_steps(a, [&](int k) {
    const Reflector<Value> reflector = eliminate_column(a, k);
    a.team.sync();
    if (a.team.rank() == 0) {
      work.values[k] = reflector.beta;
      work.factors[k] = reflector.factor;
      if (k + 1 == n) work.couplings[k] = RealOf<Value>(0);
    }
    if (k + 1 == n) return;
    if (RealValue<Value> && k + 2 == n) {  // a single real entry needs no reflector
      const auto last = a.column(n - 1);
      for_slots(a, k, [&](int slot) {
        if (row_of(a, slot) == k) work.couplings[k] = real(last[slot]);
      });
      return;
    }
    publish_row_reflector(a, k, work);
    a.team.sync();
    const Value factor = work.factors[k + 1];
    reflect_rows(a, work.row, factor, k + 1, k + 1);
    if (vectors) reflect_rows(v, work.row, factor, 1, k + 1);
  });
  a.team.sync();
  if (vectors) form_q(a, work.factors);
}

/// A = U diag(work.values) V^H, with the values unsorted and of either sign. With `vectors`, U
/// replaces A and V is set. Returns whether the iteration converged.
template <class TileA, class TileV, class Value>
SHOAL_FN MaskOf<Value> svd_bidiagonal(TileA& a, TileV& v, const SvdWork<Value>& work,
                                      bool vectors) {
  bidiagonalize(a, v, work, vectors);
  return iterate_qr < BidiagonalQr<RealOf<Value>>,
         TileA::pads_sweeps ||
             TileV::pads_sweeps > (a.team, a.columns(), work, vectors, [&](Span span) {
               a.sweep(span.first, span.last, work.left);
               v.sweep(span.first, span.last, work.right);
             });
}

}  // namespace shoal::inline SHOAL_ISA
