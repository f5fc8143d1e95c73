// The SVD with its whole contract: scaling, status, order, sign rule and the full basis.
#pragma once

#include "shoal/algo/conventions.hpp"
#include "shoal/algo/qr_first.hpp"
#include "shoal/algo/scaling.hpp"
#include "shoal/algo/svd_bidiagonal.hpp"
#include "shoal/algo/svd_jacobi.hpp"
#include "shoal/core/status.hpp"

namespace shoal::inline SHOAL_ISA {

struct SvdSettings {
  bool vectors;
  bool transposed = false;  // A is the transpose of a wide matrix, so the sign rule applies to U
  int max_sweeps = 0;       // Jacobi only; 0 for the default, which gives NaN if it is reached
  double tolerance = 0;     // Jacobi only; 0 for the default
};

/// Applies the sign rule to `ruled`, and gives `other` the same phases and the signs of the values.
template <class Ruled, class Other, class Value>
SHOAL_FN void fix_signs(Ruled& ruled, Other& other, const SvdWork<Value>& work) {
  ruled.team.sync();
  apply_sign_rule(ruled, [&](int j, Value factor) {
    if (ruled.team.rank() == 0) work.row[j] = factor * phase(work.values[j]);
  });
  ruled.team.sync();
  scale_columns(other, [&](int j) { return work.row[j]; });
}

inline constexpr int default_max_sweeps = 100;

/// A = U diag(work.values) V^H, with the values unsorted and of either sign. Returns whether the
/// iteration converged.
template <SvdMethod Method, Pairing Pairs, class TileA, class TileV, class Value>
SHOAL_FN MaskOf<Value> diagonalize(TileA& a, TileV& v, const SvdWork<Value>& work,
                                   const SvdSettings& settings) {
  if constexpr (Method == SvdMethod::bidiagonal) {
    return svd_bidiagonal(a, v, work, settings.vectors);
  } else {
    return svd_jacobi<Method, Pairs>(
        a, v, work, settings.vectors,
        {settings.max_sweeps > 0 ? settings.max_sweeps : default_max_sweeps,
         static_cast<ScalarOf<Value>>(settings.tolerance), a.rows});
  }
}

/// Stands for a tile that a route does without.
struct NoTile {};

template <class Real>
struct Decomposed {
  Scaling<Real> scaling;
  MaskOf<Real> converged;

  SHOAL_FN IndexOf<Real> status() const {
    const auto code = [](Status of) { return IndexOf<Real>(static_cast<int>(of)); };
    return select(scaling.finite, select(converged, code(Status::ok), code(Status::not_converged)),
                  code(Status::invalid_entries));
  }

  /// What to add to each result: NaN for a failed matrix, and otherwise zero, which clears the
  /// signs of zeros. They are the only trace that idle passes, run for a neighbour's sake, leave.
  SHOAL_FN Real bias(bool keeps_iterate = false) const {
    return select(keeps_iterate ? scaling.finite : scaling.finite && converged, Real(0),
                  not_a_number<Real>());
  }
};

/// Scales A, which is m x n with m >= n, and diagonalizes it. If `r` is an n x n tile, the
/// iteration runs on A's triangular factor there. Only Jacobi by pairs needs Pairs.
template <SvdMethod Method, Pairing Pairs = Pairing{}, class TileA, class TileV, class TileR,
          class Value>
SHOAL_FN Decomposed<RealOf<Value>> decompose(TileA& a, TileV& v, TileR&& r,
                                             const SvdWork<Value>& work,
                                             const SvdSettings& settings) {
  constexpr int exponent =
      Method == SvdMethod::bidiagonal ? bidiagonal_exponent<Value> : jacobi_exponent<Value>;
  const auto scaling = normalize<exponent>(a);
  if constexpr (requires { r.columns(); }) {
    factor_qr(a, r, work.factors, [](const auto&, Value, int) {});
    if (settings.vectors) form_q(a, work.factors);
    constexpr Pairing square{known_value<decltype(r.columns())>, Pairs.pairs_each, Pairs.replays,
                             Pairs.longest_leg};
    const auto converged = diagonalize<Method, square>(r, v, work, settings);
    if (settings.vectors) multiply_rows(a, r, work.row);
    return {scaling, converged};
  } else {
    return {scaling, diagonalize<Method, Pairs>(a, v, work, settings)};
  }
}

/// Finishes the thin A = U S V^H from what `decompose` left. Every thread of the team must call
/// both. Results go to the sink:
///
///   status(code)
///   value(j, rank, s)              from one thread: column j has s, the rank-th largest value
///   values_done()
///   left(tile, bias), right(..)    U and V: add `bias` to each entry and order columns by rank
///   more_left(tile, first, bias)   the columns of the full U from `first` on
///   sync()                         waits until the sink has finished with a tile and the ranks
template <class TileA, class TileV, class Value, class Real, class Sink>
SHOAL_FN void finish_svd(const Decomposed<Real>& decomposed, TileA& a, TileV& v,
                         const SvdWork<Value>& work, const SvdSettings& settings, Sink& sink) {
  const auto& scaling = decomposed.scaling;
  sink.status(decomposed.status());
  const Real bias = decomposed.bias(settings.max_sweeps > 0);

  if (settings.vectors && settings.transposed) fix_signs(a, v, work);
  if (settings.vectors && !settings.transposed) fix_signs(v, a, work);
  share(a.team, a.columns(), [&](int j) { work.values[j] = abs(work.values[j]); });
  a.team.sync();
  share(a.team, a.columns(), [&](int j) {
    sink.value(j, descending_rank(work.values, a.columns(), j),
               scaling.undo(work.values[j]) + bias);
  });
  sink.values_done();
  if (!settings.vectors) return;

  sink.left(a, bias);
  sink.right(v, bias);
}

/// After finish_svd, completes U to a square matrix. `block` (m x any) is work space. If a library
/// has found the whole of U, `known` is that, and otherwise its data is null.
template <class TileA, class Block, class Value, class Real, class Sink>
SHOAL_FN void finish_basis(const Decomposed<Real>& decomposed, TileA& a, Block& block,
                           Strided<const Value> known, const SvdWork<Value>& work,
                           const SvdSettings& settings, Sink& sink) {
  sink.sync();
  if (known.data == nullptr) factor_basis(a, work.factors);
  SHOAL_ROLLED
  for (int first = a.columns(); first < a.rows; first += block.columns()) {
    if (known.data == nullptr) {
      set_identity(block, first);
      apply_reflectors(a, work.factors, block);
    } else {
      assign(block, [&](int i, int j) { return known(i, min(first + j, a.rows - 1)); });
    }
    if (settings.transposed) apply_sign_rule(block, [](int, Value) {});
    sink.more_left(block, first, decomposed.bias(settings.max_sweeps > 0));
  }
}

}  // namespace shoal::inline SHOAL_ISA
