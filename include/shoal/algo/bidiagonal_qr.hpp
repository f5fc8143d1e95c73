// The implicitly shifted QR iteration on a real upper bidiagonal matrix (Golub and Kahan, 1965).
#pragma once

#include "shoal/algo/qr_blocks.hpp"

namespace shoal::inline SHOAL_ISA {

/// One thread's iteration. Singular values are accurate relative to the largest one.
template <class Real>
class BidiagonalQr {
  using Mask = MaskOf<Real>;
  using Position = typename QrBlocks<Real>::Position;

 public:
  SHOAL_FN BidiagonalQr(Real* d, Real* e) : blocks_(d, e) {}

  SHOAL_FN void start(int n) {
    inverse_norm_ = reciprocal(blocks_.start(n));
    least_diagonal_ = blocks_.negligible * Real(1.0 / 64);
    Real* const d = blocks_.d;
    SHOAL_ROLLED
    for (int i = 0; i < n; ++i) {
      const Mask blocking = abs(blocks_.e[i]) > blocks_.negligible && abs(d[i]) < least_diagonal_;
      d[i] = select(blocking, least_diagonal_, d[i]);
    }
  }

  /// Runs one sweep and hands record(j, left, right) its rotations. The span is empty once d holds
  /// the singular values, up to sign.
  template <class Record>
  SHOAL_STEP Span sweep(Record record) {
    if (!blocks_.advance()) return {0, 0};
    const auto block = blocks_.block();
    Real* const d = blocks_.d;
    Real* const e = blocks_.e;

    Real diagonal = block.top.read(d);
    Real coupling = block.top.read(e);
    Real f = shifted_square(diagonal, block.bottom);
    Real g = fma(diagonal * inverse_norm_, coupling, Real(trace));
    SHOAL_ROLLED
    for (int j = block.top.first; j < block.bottom.last; ++j) {
      const Mask active = block.turns(j);
      const Real next_diagonal = d[j + 1];
      const Real next_coupling = e[j + 1];

      Real right_length;
      const Rotation<Real> right = givens(f, g, right_length);
      Real pivot = diagonal;
      Real upper = coupling;
      right(pivot, upper);
      Real lower = right.c * next_diagonal;

      Real left_length;
      const Rotation<Real> left =
          givens(pivot, fma(right.s, next_diagonal, Real(trace)), left_length);
      left(upper, lower);
      f = select(active, upper, f);
      g = select(active, fma(left.s, next_coupling, Real(trace)), g);
      diagonal = select(active, lower, diagonal);
      coupling = select(active, left.c * next_coupling, coupling);

      record(j, left.or_identity(active), right.or_identity(active));
      d[j] = select(active, max(left_length, least_diagonal_), d[j]);
      blocks_.couple(block, j, right_length);
    }
    block.bottom.write(d, block.live, diagonal);
    block.bottom.write(e - 1, block.live, f);
    return block.span();
  }

  SHOAL_FN Mask converged() const { return blocks_.converged(); }

 private:
  /// Added to each bulge, so that a rotation never has only zeros to go by. With the matrix scaled
  /// as svd_bidiagonal asks, it is below eps^3 of the norm.
  static constexpr auto trace =
      power_of_two<ScalarOf<Real>>(-LimitsOf<Real>::max_exponent * 7 / 16);

  /// (diagonal^2 - shift) / norm, with Wilkinson's shift from the trailing 2 x 2 of B B^T.
  /// Differences of squares are factored, so that close singular values keep their gap.
  SHOAL_FN Real shifted_square(Real diagonal, const Position& bottom) const {
    const Real last = bottom.read(blocks_.d);
    const Real before = bottom.read(blocks_.d - 1);
    const Real coupling = bottom.read(blocks_.e - 1) * inverse_norm_;
    const auto above_last = [&](Real x) { return (x - last) * inverse_norm_ * (x + last); };
    const Real gap = Real(0.5) * fma(coupling, coupling, above_last(before) * inverse_norm_);
    const Real off = coupling * last;
    const Real scaled_off = off * inverse_norm_;
    const Real squares = fma(gap, gap, fma(scaled_off, scaled_off, Real(safe_square<Real>)));
    const Real denominator = fma(phase(gap) * squares, rsqrt(squares), gap);
    return fma(off * scaled_off, reciprocal(denominator), above_last(diagonal));
  }

  QrBlocks<Real> blocks_;
  Real inverse_norm_{0};
  // A zero on the diagonal would stop the bulge, so smaller entries are raised to this, which is
  // far below the rounding error already made.
  Real least_diagonal_{0};
};

}  // namespace shoal::inline SHOAL_ISA
