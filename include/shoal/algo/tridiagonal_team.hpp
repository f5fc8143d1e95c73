// The QR iteration of tridiagonal_qr.hpp for a whole team. There each step waits for the last one's
// square root. Here only a recurrence of products is serial, and each thread then finishes its own
// rows (after Sameh and Kuck, "A parallel QR algorithm for symmetric tridiagonal matrices", 1977).
#pragma once

#include "shoal/algo/svd_work.hpp"
#include "shoal/algo/tridiagonal_qr.hpp"
#include "shoal/core/extended.hpp"

namespace shoal::inline SHOAL_ISA {

/// For a matrix with N columns in work.values and work.couplings. Each lane is one matrix.
template <class Team, class Value, int N>
class TeamTridiagonalQr {
  using Real = RealOf<Value>;
  static constexpr Fixed<(whole_panels(N) + Team::size - 1) / Team::size> slots{};

 public:
  SHOAL_FN TeamTridiagonalQr(Team& team, const SvdWork<Value>& work)
      : team_(team), work_(work), blocks_(work.values, work.couplings) {}

  /// As iterate_qr, with identities outside each span.
  template <class Apply>
  SHOAL_FN bool run(bool vectors, Apply apply) {
    team_.sync();
    unit_ = binade(blocks_.start(N));
    SHOAL_ROLLED
    for (bool live = blocks_.advance(); team_.any(live); live = live && blocks_.advance()) {
      const auto block = blocks_.block();
      const Span span = live ? block.span() : Span{0, 0};
      const Real shift = live ? wilkinson_shift(blocks_.d, blocks_.e, block.bottom) : 0;
      find_pivots(span, shift);
      finish_rows(span, shift, live);
      if (vectors) apply(span);
    }
    return blocks_.converged();
  }

 private:
  SHOAL_FN int row(int slot) const { return slot * Team::size + team_.rank(); }

  /// Leaves each pivot of the sweep, for the thread that has its row, as unit_ times a numerator
  /// over the root of a denominator. Every thread runs the recurrence, which saves a barrier.
  SHOAL_FN void find_pivots(Span span, Real shift) const {
    // A step can shrink the denominator by eps^2.
    constexpr int period = sizeof(Real) == 4 ? 2 : 4;
    constexpr Fixed<4> steps{};
    const Real inverse_unit = Exponents<Real>::crude_reciprocal(unit_);
    const Real offset = -shift * inverse_unit;
    Real before(1);
    Real numerator = fma(blocks_.d[span.first], inverse_unit, offset);
    Real denominator(1);
    SHOAL_ROLLED
    for (int first = span.first; first <= span.last; first += steps) {
      // What is read past the block has no effect.
      const auto below = generate(steps, [&](int k) { return blocks_.d[first + k + 1]; });
      const auto couplings =
          generate(steps, [&](int k) { return blocks_.e[min(first + k, N - 1)]; });
      const int own = (team_.rank() - first) & (Team::size - 1);
      const int keeps = first + own <= span.last ? own : steps;
      repeat(steps, [&](int k) {
        if (k == keeps) work_.right.set(first + k, {numerator, denominator});
        const Real coupling_square = square(couplings[k] * inverse_unit);
        const Real next =
            fma(numerator, fma(below[k], inverse_unit, offset), -(coupling_square * before));
        denominator = fma(coupling_square, denominator, numerator * numerator);
        before = numerator;
        numerator = next;
        if (k % period != period - 1) return;
        const Real scale = Exponents<Real>::crude_inverse_root(denominator);
        before = before * scale;
        numerator = numerator * scale;
        denominator = denominator * (scale * scale);
      });
    }
  }

  /// Sets the rotations from the pivots, and then the new matrix from both.
  SHOAL_FN void finish_rows(Span span, Real shift, bool live) {
    const auto is_swept = [&](int j) { return live && span.first <= j && j <= span.last; };
    auto lengths = filled(slots, Real(0));
    auto below = lengths;
    repeat(slots, [&](int s) {
      const int j = row(s);
      Rotation<Real> rotation{1, 0};
      if (is_swept(j)) {
        const Real pivot = lengths[s] = work_.right[j].c * rsqrt(work_.right[j].s) * unit_;
        work_.right.pairs[2 * j] = pivot;
        below[s] = blocks_.d[j + 1];
        if (j < span.last) rotation = givens(pivot, blocks_.e[j], lengths[s]);
      }
      if (j < whole_panels(N)) work_.left.set(j, rotation);
    });
    team_.sync();

    int split = 0;
    repeat(slots, [&](int s) {
      const int j = row(s);
      if (!is_swept(j)) return;
      const Rotation<Real> previous = j > span.first ? work_.left[j - 1] : Rotation<Real>{1, 0};
      const Real rest =
          j < span.last ? fma(-work_.left[j].c, work_.right[j + 1].c, below[s]) : shift;
      blocks_.d[j] = fma(previous.c, work_.right[j].c, rest);
      if (j == span.first) return;
      const Real coupling = blocks_.e[j - 1] = previous.s * lengths[s];
      if (j < span.last && abs(coupling) <= blocks_.negligible) split = j;
    });
    blocks_.split_at(combined(team_, split, Maximum{}));
    if (Team::size == Team::lanes) team_.sync();  // a block has just done so
  }

  Team& team_;
  const SvdWork<Value>& work_;
  QrBlocks<Real> blocks_;
  Real unit_ = 1;  // a power of two near the norm
};

}  // namespace shoal::inline SHOAL_ISA
