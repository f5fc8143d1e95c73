// Least squares for many right-hand sides, from the factors of the design that they share. Each
// lane holds a different vector b, and the factors are broadcast to all:
//
//   t = row_factors * b,   c = left^H t,   x = right (middle c),   residual = |t - left c|^2
//
// each up to powers of two. A vector with a NaN or an infinity in a live row gets NaN throughout.
//
// The back end supplies a port to the vectors of one team, whose threads all call together:
//
//   Value, vectors              the lane value, and how many of them share each load of a factor
//   rows(), unknowns()          a Deal for the entries of b, and one for those of x
//   team                        size, rank(), sync(), combine and any, as in core/team.hpp
//   load(first)                 the Strip of b from that row on, with zeros past the end
//   store(first, strip)         the same for x, which drops what is past the end
//   finish(residuals, failed)   takes an Array of each, from every thread
#pragma once

#include "shoal/algo/fit_factored_steps.hpp"

namespace shoal::inline SHOAL_ISA {

/// For vectors that one run covers, so that they stay in registers. Each column of the factors is
/// read once and removed from t at once, as in modified Gram-Schmidt.
template <class Port, class Entry>
SHOAL_STEP void fit_held(Port& port, const FactoredDesign<Entry>& design) {
  using Steps = factored::Steps<Port, Entry>;
  using Value = typename Steps::Value;
  using Real = typename Steps::Real;
  const Steps steps{port, design};

  auto t = port.load(0);
  auto largest = filled(Steps::vectors, size_key(Real(0)));
  steps.measure(t, 0, largest, [](Real x) { return size_key(x); });
  port.team.combine(largest, Maximum{});
  const auto scales = generate(Steps::vectors, [&](int v) {
    return factored::Scale<Real>{exponent_of_key<Real>(largest[v])};
  });
  steps.weigh(t, 0, scales);

  constexpr Fixed<decltype(port.unknowns())::slots> slots;
  typename Steps::template Run<slots> x;
  const auto add_to_x = [&](const Entry* factor, int l, const auto& multiples) {
    Steps::template add_multiple<false>(port.unknowns().take(factor + l * design.pitch), multiples,
                                        x);
  };
  Steps::clear(x);
  repeat(design.columns(), [&](int l) {
    const auto column = port.rows().take(design.left + l * design.pitch);
    auto c = filled(Steps::vectors, Value(0));
    Steps::add_products(column, t, c);
    port.team.combine(c, Sum{});
    Steps::template add_multiple<true>(column, c, t);
    add_to_x(design.has_row_factors ? design.middle : design.right, l, c);
  });
  auto squares = filled(Steps::vectors, Real(0));
  steps.add_squares(t, 0, squares);
  port.team.combine(squares, Sum{});
  const auto failed = Steps::failures(squares);

  if (design.has_row_factors) {
    const auto y = x;
    Steps::clear(x);
    repeat(design.columns(), [&](int l) {
      auto entry = filled(Steps::vectors, Value(0));  // y[l], which one thread has
      repeat(slots, [&](int j) {
        const MaskOf<Value> has(port.unknowns().index(j) == l);
        repeat(Steps::vectors, [&](int v) { entry[v] = select(has, y[v][j], entry[v]); });
      });
      port.team.combine(entry, Sum{});
      add_to_x(design.right, l, entry);
    });
  }
  steps.store(0, x, scales, failed);
  steps.finish(squares, scales, failed);
}

/// For vectors of any length, which are read a run at a time: once for c, and again for the
/// residual. They are first taken as they are, and read once more if that proves unsafe. `sums` is
/// shared by the team, and has room for twice the design's columns.
template <class Port, class Entry, class Sums>
SHOAL_STEP void fit_streamed(Port& port, const FactoredDesign<Entry>& design, Sums* sums) {
  using Steps = factored::Steps<Port, Entry>;
  using Value = typename Steps::Value;
  using Real = typename Steps::Real;
  using Scale = factored::Scale<Real>;
  constexpr int run = decltype(port.rows())::length;
  constexpr int block = 16 * run;  // the rows of a plain sum
  constexpr auto least_safe = power_of_two<ScalarOf<Real>>(-LimitsOf<Real>::max_exponent / 8);
  constexpr auto most_safe = power_of_two<ScalarOf<Real>>(Scale::target);
  const Steps steps{port, design};
  auto& team = port.team;
  const int k = design.columns();
  Sums* const c = sums;
  Sums* const earlier = sums + k;
  const auto for_sums = [&](auto body) {
    share(team, k, [&](int l) { repeat(Steps::vectors, [&](int v) { body(l, v); }); });
  };

  auto scales = filled(Steps::vectors, Scale{Real(Scale::target)});
  bool scaled = false;
  team.sync();
  for (;; scaled = true) {
    // Light rows need the whole range, so with row factors the first reading only measures.
    const bool projects = scaled || !design.has_row_factors;
    auto largest = filled(Steps::vectors, Real(0));
    for_sums([&](int l, int v) { c[l][v] = Value(0); });
    for (int first = 0; first < design.rows; first += run) {
      if (first == block) for_sums([&](int l, int v) { earlier[l][v] = Value(0); });
      if (first % block == 0 && first > 0)
        for_sums([&](int l, int v) { factored::carry(earlier[l][v], c[l][v]); });
      auto t = port.load(first);
      if (scaled) {
        steps.weigh(t, first, scales);
      } else {  // a NaN may or may not show, but zero differs from denormal
        steps.measure(t, first, largest, [](Real x) { return abs(x); });
      }
      repeat(projects ? k : 0, [&](int l) {
        const bool owns = l % team.size == team.rank();
        auto sum = generate(Steps::vectors, [&](int v) { return owns ? c[l][v] : Value(0); });
        Steps::add_products(port.rows().take(design.left + l * design.pitch + first), t, sum);
        team.combine(sum, Sum{});
        if (owns) repeat(Steps::vectors, [&](int v) { c[l][v] = sum[v]; });
      });
    }
    if (scaled) break;
    team.combine(largest, Maximum{});
    MaskOf<Real> again(!projects);
    repeat(Steps::vectors, [&](int v) {
      const Real x = largest[v];
      const auto unsafe = MaskOf<Real>(!projects) || (x > Real(0) && x < Real(least_safe)) ||
                          (x > Real(most_safe) && x <= Real(LimitsOf<Real>::largest));
      scales[v].size = select(unsafe, Exponents<Real>::of(x), scales[v].size);
      again = again || unsafe;
    });
    if (!team.any(again)) break;
  }
  if (design.rows > block) for_sums([&](int l, int v) { c[l][v] = c[l][v] + earlier[l][v]; });
  team.sync();
  const auto failed = Steps::failures(c[0]);

  Sums* const y = design.has_row_factors ? earlier : c;
  if (design.has_row_factors) {
    for_sums([&](int i, int v) {
      Value sum(0);
      repeat(k, [&](int l) {
        sum = fma(factored::broadcast<Value>(design.middle[i + l * design.pitch]), c[l][v], sum);
      });
      y[i][v] = sum;
    });
    team.sync();
  }
  for (int first = 0; first < design.unknowns; first += decltype(port.unknowns())::length) {
    typename Steps::template Run<decltype(port.unknowns())::slots> x;
    Steps::clear(x);
    repeat(k, [&](int l) {
      const auto column = port.unknowns().take(design.right + l * design.pitch + first);
      Steps::template add_multiple<false>(column, y[l], x);
    });
    steps.store(first, x, scales, failed);
  }

  auto squares = filled(Steps::vectors, Real(0));
  auto earlier_squares = squares;
  for (int first = 0; first < design.rows && design.has_residual; first += run) {
    if (first % block == 0 && first > 0)
      repeat(Steps::vectors, [&](int v) { factored::carry(earlier_squares[v], squares[v]); });
    auto t = port.load(first);
    if (scaled) steps.weigh(t, first, scales);
    repeat(k, [&](int l) {
      const auto column = port.rows().take(design.left + l * design.pitch + first);
      Steps::template add_multiple<true>(column, c[l], t);
    });
    steps.add_squares(t, first, squares);
  }
  repeat(Steps::vectors, [&](int v) { squares[v] = squares[v] + earlier_squares[v]; });
  team.combine(squares, Sum{});
  steps.finish(squares, scales, failed);
}

}  // namespace shoal::inline SHOAL_ISA
