// The implicitly shifted QR iteration on a real upper bidiagonal matrix (Golub and Kahan, 1965).
#pragma once

#include "shoal/algo/rotation.hpp"

namespace shoal::inline SHOAL_ISA {

/// One thread's iteration on the diagonal d[0, n) and superdiagonal e[0, n), where e[n - 1] is
/// zero. Each lane works on its own last unreduced block, so its result does not depend on the
/// other lanes. Singular values are accurate relative to the largest one.
template <class Real>
class BidiagonalQr {
  using Index = IndexOf<Real>;
  using Mask = MaskOf<Real>;

 public:
  SHOAL_FN BidiagonalQr(Real* d, Real* e) : d_(d), e_(e) {}

  SHOAL_FN void start(int n) {
    Real norm(safe_square<Real>);
    SHOAL_ROLLED
    for (int i = 0; i < n; ++i) norm = max(norm, max(abs(d_[i]), abs(e_[i])));
    inverse_norm_ = reciprocal(norm);
    negligible_ = norm * Real(LimitsOf<Real>::epsilon);
    least_diagonal_ = negligible_ * Real(1.0 / 64);
    SHOAL_ROLLED
    for (int i = 0; i < n; ++i) {
      const Mask blocking = abs(e_[i]) > negligible_ && abs(d_[i]) < least_diagonal_;
      d_[i] = select(blocking, least_diagonal_, d_[i]);
    }
    top_ = bottom_ = Index(n - 1);
  }

  /// Runs one sweep and hands record(j, left, right) its rotations. The span is empty once d holds
  /// the singular values, up to sign.
  template <class Record>
  SHOAL_STEP Span sweep(Record record) {
    find_block();
    const Mask live = bottom_ > Index(0);
    if (!any(live)) return {0, 0};
    // Finished lanes must not widen the span.
    const int last = highest(bottom_);
    const Position top(select(live, top_, Index(last - 1)));
    const Position bottom(select(live, bottom_, Index(last)));

    Real diagonal = top.read(d_);
    Real coupling = top.read(e_);
    Real f = shifted_square(diagonal, bottom);
    Real g = fma(diagonal * inverse_norm_, coupling, Real(trace));
    SHOAL_ROLLED
    for (int j = top.first; j < last; ++j) {
      const Mask active =
          Mask(lanes_of<Real> == 1) || (live && top.index <= Index(j) && Index(j) < bottom.index);
      const Real next_diagonal = d_[j + 1];
      const Real next_coupling = e_[j + 1];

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
      d_[j] = select(active, max(left_length, least_diagonal_), d_[j]);
      if (j > top.first) {
        const Mask inside = Mask(lanes_of<Real> == 1) || (active && top.index < Index(j));
        e_[j - 1] = select(inside, right_length, e_[j - 1]);
        top_ = select(inside && right_length <= negligible_, Index(j), top_);
      }
    }
    bottom.write(d_, live, diagonal);
    bottom.write(e_ - 1, live, f);
    stalled_ = stalled_ + Real(1);
    return {top.first, last};
  }

  SHOAL_FN Mask converged() const { return !gave_up_; }

 private:
  static constexpr int max_sweeps_per_value = 30;
  /// Added to each bulge, so that a rotation never has only zeros to go by. With the matrix scaled
  /// as svd_bidiagonal asks, it is below eps^3 of the norm.
  static constexpr auto trace =
      power_of_two<ScalarOf<Real>>(-LimitsOf<Real>::max_exponent * 7 / 16);

  /// An index that differs from lane to lane.
  struct Position {
    Index index;
    int first;
    int last;

    SHOAL_FN explicit Position(Index at) : index(at), first(lowest(at)), last(highest(at)) {}

    SHOAL_FN Real read(const Real* vector) const {
      Real x = vector[first];
      for (int i = first + 1; i <= last; ++i) x = select(index == Index(i), vector[i], x);
      return x;
    }

    SHOAL_FN void write(Real* vector, Mask wanted, Real x) const {
      for (int i = first; i <= last; ++i) {
        vector[i] = select(wanted && index == Index(i), x, vector[i]);
      }
    }
  };

  /// Moves [top_, bottom_] to the last block whose superdiagonal has no negligible entry.
  SHOAL_FN void find_block() {
    SHOAL_ROLLED
    for (int i = highest(bottom_); i > 0; --i) {
      // Between equal singular values, rounding can hold an entry just above the threshold.
      const Real threshold = negligible_ * max(Real(1), stalled_ - Real(3));
      const Mask deflates = bottom_ == Index(i) && abs(e_[i - 1]) <= threshold;
      bottom_ = select(deflates, Index(i - 1), bottom_);
      stalled_ = select(deflates, Real(0), stalled_);
      if (all(bottom_ >= Index(i) || bottom_ == Index(0))) break;
    }
    const Mask stuck = bottom_ > Index(0) && stalled_ >= Real(max_sweeps_per_value);
    gave_up_ = gave_up_ || stuck;
    bottom_ = select(stuck, Index(0), bottom_);

    // A sweep keeps top_ up to date, so the search is needed only when a block is finished.
    if (!any(top_ >= bottom_ && bottom_ > Index(0))) return;
    top_ = Index(0);
    const int last = highest(bottom_);
    SHOAL_ROLLED
    for (int i = 1; i < last; ++i) {
      top_ = select(Index(i) < bottom_ && abs(e_[i - 1]) <= negligible_, Index(i), top_);
    }
  }

  /// (diagonal^2 - shift) / norm, with Wilkinson's shift from the trailing 2 x 2 of B B^T.
  /// Differences of squares are factored, so that close singular values keep their gap.
  SHOAL_FN Real shifted_square(Real diagonal, const Position& bottom) const {
    const Real last = bottom.read(d_);
    const Real before = bottom.read(d_ - 1);
    const Real coupling = bottom.read(e_ - 1) * inverse_norm_;
    const auto above_last = [&](Real x) { return (x - last) * inverse_norm_ * (x + last); };
    const Real gap = Real(0.5) * fma(coupling, coupling, above_last(before) * inverse_norm_);
    const Real off = coupling * last;
    const Real scaled_off = off * inverse_norm_;
    const Real squares = fma(gap, gap, fma(scaled_off, scaled_off, Real(safe_square<Real>)));
    const Real denominator = fma(phase(gap) * squares, rsqrt(squares), gap);
    return fma(off * scaled_off, reciprocal(denominator), above_last(diagonal));
  }

  Real* d_;
  Real* e_;
  Real inverse_norm_{0};
  Real negligible_{0};
  // A zero on the diagonal would stop the bulge, so smaller entries are raised to this, which is
  // far below the rounding error already made.
  Real least_diagonal_{0};
  Index top_{0};
  Index bottom_{0};
  Real stalled_{0};  // sweeps since the last deflation
  Mask gave_up_{false};
};

}  // namespace shoal::inline SHOAL_ISA
