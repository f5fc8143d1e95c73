// The polar decomposition A = Q P from an SVD that is still in its tiles: Q = U V^H is the nearest
// matrix with orthonormal columns, and P = V S V^H (Higham, Functions of Matrices, 8.1).
#pragma once

#include "shoal/algo/cofactors.hpp"
#include "shoal/algo/outer_sums.hpp"
#include "shoal/algo/svd.hpp"

namespace shoal::inline SHOAL_ISA {

/// The determinant, 1 or -1, of a real orthogonal tile. It may change the tile by rounding errors.
template <class Tile, class Real>
SHOAL_STEP Real orientation(Tile& q, const SvdWork<Real>& work) {
  constexpr int n = known_value<decltype(q.columns())>;
  if constexpr ((n == 2 || n == 3) && Tile::Team::size == 1) {
    const auto entries = generate(Fixed<n * n>{}, [&](int k) { return q(k / n, k % n); });
    Real determinant;
    by_cofactors<n, false>(entries.items, &determinant);
    return phase(determinant);
  } else {
    // Q is a product of reflectors and signs, from which it can be formed again.
    Real determinant(1);
    q.team.sync();
    for_steps(q, [&](int k) {
      const Reflector<Real> reflector = eliminate_column(q, k);
      const Real sign = phase(reflector.beta);
      determinant = determinant * select(reflector.factor == Real(0), sign, -sign);
      if (q.team.rank() != 0) return;
      work.factors[k] = reflector.factor;
      work.row[k] = sign;
    });
    q.team.sync();
    form_q(q, work.factors);
    scale_columns(q, [&](int j) { return work.row[j]; });
    return determinant;
  }
}

/// Sets work.couplings to the signs that U's columns take in Q, and work.values to the eigenvalues
/// of P. If `proper`, the least of them changes sign where Q would be a reflection (Umeyama, 1991).
/// Returns whether A is zero.
template <class TileA, class TileV, class Value>
SHOAL_FN MaskOf<Value> choose_signs(TileA& a, TileV& v, const SvdWork<Value>& work, bool proper) {
  using Real = RealOf<Value>;
  using Index = IndexOf<Value>;
  Real determinant(1);
  if constexpr (RealValue<Value>) {
    if (proper) determinant = orientation(a, work);
    if (proper) determinant = determinant * orientation(v, work);
  }
  a.team.sync();
  Real largest(0);
  Real least(LimitsOf<Value>::largest);
  Index weakest(0);
  repeat(a.columns(), [&](int j) {
    const Real size = abs(work.values[j]);
    largest = max(largest, size);
    if (!proper) return;
    determinant = determinant * phase(work.values[j]);
    weakest = select(size <= least, Index(j), weakest);
    least = min(least, size);
  });
  a.team.sync();
  share(a.team, a.columns(), [&](int j) {
    const Real flip = select(weakest == Index(j), determinant, Real(1));
    work.couplings[j] = phase(work.values[j]) * flip;
    work.values[j] = abs(work.values[j]) * flip;
  });
  a.team.sync();
  return largest == Real(0);
}

/// Finishes A = Q P from what `decompose` left, or if settings.transposed, A = P Q. The sink has
///
///   status(code)
///   isometry(fill), stretch(fill)   each calls fill(put), and put(i, j, x) sets an entry of Q or P
template <class TileA, class TileV, class Value, class Real, class Sink>
SHOAL_FN void finish_polar(const Decomposed<Real>& decomposed, TileA& a, TileV& v,
                           const SvdWork<Value>& work, const SvdSettings& settings, bool proper,
                           Sink& sink) {
  sink.status(decomposed.status());
  const Real bias = decomposed.bias();
  // Every Q is as near to zero as any other, and the identity surprises least.
  const auto is_zero = choose_signs(a, v, work, proper);
  sink.isometry([&](auto put) SHOAL_INLINED {
    const auto put_entry = [&](int i, int j, Value x) {
      put(i, j, biased(select(is_zero, Value(i == j ? 1 : 0), x), bias));
    };
    const auto sign = [&](int k) { return work.couplings[k]; };
    // Neighbouring threads should put neighbouring entries of a row, if that keeps them all busy.
    if constexpr (InMemory<TileA> && TileA::Team::size > 1) {
      if (a.rows < 2 * a.columns()) {
        return outer_sums(v, a, sign, work.row, false,
                          [&](int j, int i, Value x) { put_entry(i, j, conj(x)); });
      }
    }
    outer_sums(a, v, sign, work.row, false, put_entry);
  });

  sink.stretch([&](auto put) SHOAL_INLINED {
    const auto of = [&](auto& vectors) SHOAL_INLINED {
      outer_sums(
          vectors, vectors, [&](int k) { return work.values[k]; }, work.row, true,
          [&](int i, int j, Value sum) {
            const Value x = decomposed.scaling.undo(i == j ? Value(real(sum)) : sum);
            put(i, j, biased(x, bias));
            if (i != j) put(j, i, biased(conj(x), bias));
          });
    };
    settings.transposed ? of(a) : of(v);
  });
}

}  // namespace shoal::inline SHOAL_ISA
