// The shifted QR iteration on a real symmetric tridiagonal matrix, with the recurrence of Ortega
// and Kaiser (1963), which needs no bulge and keeps the trace.
#pragma once

#include "shoal/algo/qr_blocks.hpp"

namespace shoal::inline SHOAL_ISA {

/// The eigenvalue of a block's trailing 2 x 2 that is nearer to its last entry.
template <class Real, class Position>
SHOAL_FN Real wilkinson_shift(const Real* d, const Real* e, const Position& bottom) {
  const Real last = bottom.read(d);
  const Real gap = Real(0.5) * (bottom.read(d - 1) - last);
  const Real coupling_square = square(bottom.read(e - 1));
  const Real squares = fma(gap, gap, coupling_square + Real(safe_square<Real>));
  const Real denominator = fma(phase(gap) * squares, rsqrt(squares), gap);
  return fma(-coupling_square, reciprocal(denominator), last);
}

/// One thread's iteration. Eigenvalues are accurate relative to the largest one.
template <class Real>
class TridiagonalQr {
  using Mask = MaskOf<Real>;

 public:
  SHOAL_FN TridiagonalQr(Real* d, Real* e) : blocks_(d, e) {}

  SHOAL_FN void start(int n) { blocks_.start(n); }

  /// Runs one sweep and hands record(j, rotation) its rotations. The span is empty once d holds the
  /// eigenvalues. It reads d[n], to no effect.
  template <class Record>
  SHOAL_STEP Span sweep(Record record) {
    if (!blocks_.advance()) return {0, 0};
    const auto block = blocks_.block();
    Real* const d = blocks_.d;
    Real* const e = blocks_.e;

    const Real shift = wilkinson_shift(d, e, block.bottom);
    Real pivot = block.top.read(d) - shift;
    Real shifted_diagonal = pivot;
    Rotation<Real> previous{1, 0};
    // Each step waits for the last, so its entries are loaded a step ahead.
    Real coupling = e[block.top.first];
    Real below = d[block.top.first + 1];
    SHOAL_ROLLED
    for (int j = block.top.first; j < block.bottom.last; ++j) {
      const Mask active = block.turns(j);
      const Real next_coupling = e[j + 1];
      const Real next_below = d[j + 2];

      // As little as possible stands between one pivot and the next.
      const Real coupling_square = coupling * coupling;
      const Real squares = fma(pivot, pivot, coupling_square);
      const Real scale = rsqrt(squares);
      const Real next_pivot = fma(pivot, below - shift, -(coupling_square * previous.c)) * scale;
      const Rotation<Real> rotation = scaled_rotation(pivot, coupling, squares, scale);
      const Real next_diagonal = rotation.c * next_pivot;
      record(j, rotation.or_identity(active));
      d[j] = select(active, shifted_diagonal + (below - next_diagonal), d[j]);
      blocks_.couple(block, j, previous.s * (squares * scale));

      pivot = select(active, next_pivot, pivot);
      shifted_diagonal = select(active, next_diagonal, shifted_diagonal);
      previous = {select(active, rotation.c, previous.c), select(active, rotation.s, previous.s)};
      coupling = next_coupling;
      below = next_below;
    }
    block.bottom.write(d, block.live, shifted_diagonal + shift);
    block.bottom.write(e - 1, block.live, previous.s * pivot);
    return block.span();
  }

  SHOAL_FN Mask converged() const { return blocks_.converged(); }

 private:
  QrBlocks<Real> blocks_;
};

}  // namespace shoal::inline SHOAL_ISA
