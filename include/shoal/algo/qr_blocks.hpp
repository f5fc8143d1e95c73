// What the QR iterations on bidiagonal and on tridiagonal matrices share: deflation, and the block
// that each lane sweeps next.
#pragma once

#include "shoal/algo/rotation.hpp"

namespace shoal::inline SHOAL_ISA {

/// The diagonal d[0, n) and the entries beside it, e[0, n), where e[n - 1] is zero. Each lane works
/// on its own last unreduced block, so its result does not depend on the other lanes.
template <class Real>
class QrBlocks {
  using Index = IndexOf<Real>;
  using Mask = MaskOf<Real>;

 public:
  SHOAL_FN QrBlocks(Real* diagonal, Real* couplings) : d(diagonal), e(couplings) {}

  SHOAL_FN Mask converged() const { return !gave_up_; }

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

  /// The rows of each lane's block.
  struct Block {
    Mask live;
    Position top;
    Position bottom;

    /// Whether the lane rotates the pair (j, j + 1), for a j that some lane does.
    SHOAL_FN Mask turns(int j) const {
      return Mask(lanes_of<Real> == 1) ||
             (live && top.index <= Index(j) && Index(j) < bottom.index);
    }

    /// Whether it has also rotated the pair before.
    SHOAL_FN Mask is_inside(int j) const { return turns(j) && top.index < Index(j); }

    SHOAL_FN Span span() const { return {top.first, bottom.last}; }
  };

  /// Returns the largest magnitude.
  SHOAL_FN Real start(int n) {
    Real norm(safe_square<Real>);
    SHOAL_ROLLED
    for (int i = 0; i < n; ++i) norm = max(norm, max(abs(d[i]), abs(e[i])));
    negligible = norm * Real(LimitsOf<Real>::epsilon);
    top_ = bottom_ = Index(n - 1);
    sweeps_left_ = max_sweeps_per_value * n;
    return norm;
  }

  /// Deflates, and says whether any lane has a block left.
  SHOAL_FN bool advance() {
    find_block();
    stalled_ = stalled_ + Real(1);
    return any(bottom_ > Index(0));
  }

  SHOAL_FN Block block() const {
    // Finished lanes must not widen the span.
    const Mask live = bottom_ > Index(0);
    const int last = highest(bottom_);
    return {live, Position(select(live, top_, Index(last - 1))),
            Position(select(live, bottom_, Index(last)))};
  }

  /// Sets e[j - 1] during a sweep. If it is negligible, the next sweep starts at j.
  SHOAL_FN void couple(const Block& block, int j, Real coupling) {
    const Mask inside = block.is_inside(j);
    if (j > block.top.first)
      e[j - 1] = lanes_of<Real> == 1 ? coupling : select(inside, coupling, e[j - 1]);
    top_ = select(inside && abs(coupling) <= negligible, Index(j), top_);
  }

  /// The next sweep starts no higher than this row.
  SHOAL_FN void split_at(Index row) { top_ = max(top_, row); }

  Real* d;
  Real* e;
  Real negligible{0};

 private:
  /// On average. A long graded matrix may take some n sweeps for its first value, since a small
  /// shift is lost against the large entries.
  static constexpr int max_sweeps_per_value = 30;

  /// Moves [top_, bottom_] to the last block whose couplings are not negligible.
  SHOAL_FN void find_block() {
    SHOAL_ROLLED
    for (int i = highest(bottom_); i > 0; --i) {
      // Between equal values, rounding can hold an entry just above the threshold.
      const Real threshold = negligible * min(max(Real(1), stalled_ - Real(3)), Real(24));
      const Mask deflates = bottom_ == Index(i) && abs(e[i - 1]) <= threshold;
      bottom_ = select(deflates, Index(i - 1), bottom_);
      stalled_ = select(deflates, Real(0), stalled_);
      if (all(bottom_ >= Index(i) || bottom_ == Index(0))) break;
    }
    if (sweeps_left_-- == 0) {
      gave_up_ = bottom_ > Index(0);
      bottom_ = Index(0);
    }

    // A sweep keeps top_ up to date, so the search is needed only when a block is finished.
    if (!any(top_ >= bottom_ && bottom_ > Index(0))) return;
    top_ = Index(0);
    const int last = highest(bottom_);
    SHOAL_ROLLED
    for (int i = 1; i < last; ++i) {
      top_ = select(Index(i) < bottom_ && abs(e[i - 1]) <= negligible, Index(i), top_);
    }
  }

  Index top_{0};
  Index bottom_{0};
  Real stalled_{0};  // sweeps since the last deflation
  int sweeps_left_ = 0;
  Mask gave_up_{false};
};

}  // namespace shoal::inline SHOAL_ISA
