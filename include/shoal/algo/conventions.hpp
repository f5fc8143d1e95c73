// The conventions that make a decomposition unique: the order of values and the sign of vectors.
#pragma once

#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// The place of values[j] in a stable descending order. The values must not be NaN.
template <class Real, class Extent>
SHOAL_STEP IndexOf<Real> descending_rank(const Real* values, Extent count, int j) {
  using Index = IndexOf<Real>;
  const Real own = values[j];
  Index rank(0);
  for_chunks<4>(0, count, [&](int start, auto width) {
    repeat(width, [&](int c) {
      const int i = start + c;
      const Index if_equal = select(values[i] == own, Index(i < j ? 1 : 0), Index(0));
      rank = rank + select(values[i] > own, Index(1), if_equal);
    });
  });
  return rank;
}

/// The sign rule: multiplies each unit column by the phase that makes its leading entry real and
/// positive, and calls note(j, phase). The leading entry is the first whose magnitude is within a
/// relative sqrt(eps) of the largest, so that rounding does not decide between equal entries.
template <class Tile, class Note>
SHOAL_STEP void apply_sign_rule(Tile& v, Note note) {
  using Value = typename Tile::Value;
  using Real = RealOf<Value>;
  using Index = IndexOf<Value>;
  constexpr auto nearly = 1 - LimitsOf<Value>::root_epsilon;

  for_panels(v, 0, [&](int start, auto width) {
    const auto for_panel = [&](auto visit) {
      for_slots(v, 0, [&](int slot) {
        const auto x = v.read(slot, start, width);
        repeat(width, [&](int c) { visit(x[c], Index(row_of(v, slot)), c); });
      });
    };
    auto largest = filled(width, Real(0));
    for_panel([&](Value x, Index, int c) { largest[c] = max(largest[c], square(x)); });
    v.team.combine(largest, Maximum{});

    auto leader = filled(width, Index(v.rows));
    auto entry = filled(width, Value(0));
    for_panel([&](Value x, Index i, int c) {
      const auto leads = i < leader[c] && square(x) >= largest[c] * Real(nearly * nearly);
      leader[c] = select(leads, i, leader[c]);
      entry[c] = select(leads, x, entry[c]);
    });
    if constexpr (Tile::Team::size > 1) {
      const auto own = leader;
      v.team.combine(leader, Minimum{});
      repeat(width, [&](int c) { entry[c] = select(own[c] == leader[c], entry[c], Value(0)); });
      v.team.combine(entry, Sum{});
    }

    repeat(width, [&](int c) {
      entry[c] = conj(phase(entry[c]));
      note(start + c, entry[c]);
    });
    for_slots(v, 0, [&](int slot) {
      update(v, slot, start, width, [&](Value x, int c) {
        x = x * entry[c];
        if constexpr (!RealValue<Value>)
          x.im = select(Index(row_of(v, slot)) == leader[c], Real(0), x.im);
        return x;
      });
    });
  });
}

}  // namespace shoal::inline SHOAL_ISA
