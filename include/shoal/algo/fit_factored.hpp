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

#include "shoal/algo/scaling.hpp"
#include "shoal/algo/tasks.hpp"
#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

/// A run of entries, dealt out to the threads of a team `Width` at a time.
template <int TeamSize, int Slots, int Width>
struct Deal {
  static constexpr int slots = Slots;
  static constexpr int width = Width;
  static constexpr int length = TeamSize * Slots;
  static_assert(Slots % Width == 0);

  int member;

  SHOAL_FN int index(int slot) const {
    return (slot / Width * TeamSize + member) * Width + slot % Width;
  }

  /// This thread's share of a run that is aligned to a Packet.
  template <class T>
  SHOAL_FN Array<T, Slots> take(const T* run) const {
    Array<T, Slots> own;
    const auto* const packets = reinterpret_cast<const Packet<T, Width>*>(run) + member;
    repeat(Fixed<Slots / Width>{}, [&](int k) {
      const auto packet = packets[k * TeamSize];
      repeat(Fixed<Width>{}, [&](int w) { own[k * Width + w] = packet.items[w]; });
    });
    return own;
  }
};

/// A thread's share of a run of each of its vectors.
template <class Value, int Vectors, int Slots>
using Strip = Array<Array<Value, Slots>, Vectors>;

/// DesignFactors in memory, padded with zeros to whole runs.
template <class Entry>
struct FactoredDesign {
  const Entry* left;
  const Entry* right;
  const Entry* middle;  // only with row factors
  long long pitch;      // between the columns of each
  bool has_row_factors;
  const ScalarOf<Entry>* row_factors;
  const ScalarOf<Entry>* exponents;
  int rows;
  int unknowns;
  bool has_residual;  // it is wanted, and the rank is below the rows

  SHOAL_FN int columns() const { return min(rows, unknowns); }
};

namespace factored {

/// Takes the largest entry of t to 2^target.
template <class Real>
struct Scale {
  using Powers = Exponents<Real>;
  /// Leaves room for a sum of 2^30 squares.
  static constexpr ScalarOf<Real> target = fit_side_exponent<Real> - 9;

  Real size;  // the exponent of that entry

  // Two factors, because their product may be out of range. The first does all the raising that it
  // can, and joins the row factors, whose product with b could otherwise underflow.
  SHOAL_FN Real rise() const { return Powers::clamped(max(Real(target) - size, Real(0))); }
  SHOAL_FN Real before() const { return Powers::exact_power(rise()); }
  SHOAL_FN Real after() const { return Powers::exact_power(Real(target) - size - rise()); }
  SHOAL_FN Real undoing_exponent() const { return size - Real(target); }
};

template <class Value, class Entry>
SHOAL_FN Value broadcast(const Entry& x) {
  if constexpr (RealValue<Value>) {
    return Value(x);
  } else {
    return Value(RealOf<Value>(x.re), RealOf<Value>(x.im));
  }
}

/// Moves into `total` what it can hold of `recent`, which keeps the rounding error (Kahan, 1965).
template <class Value>
SHOAL_FN void carry(Value& total, Value& recent) {
  const Value sum = total + recent;
  recent = recent + (total + -sum);
  total = sum;
}

/// The steps that both methods are made of.
template <class Port, class Entry>
struct Steps {
  using Value = typename Port::Value;
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Powers = Exponents<Real>;
  static constexpr Scalar reach = Powers::bias - 1;  // of an exponent whose power is normal
  static constexpr Fixed<Port::vectors> vectors{};
  template <class T>
  using Each = Array<T, Port::vectors>;
  template <int Slots>
  using Run = Strip<Value, Port::vectors, Slots>;

  Port& port;
  const FactoredDesign<Entry>& design;

  template <int Slots>
  SHOAL_FN static void clear(Run<Slots>& run) {
    repeat(vectors, [&](int v) { repeat(Fixed<Slots>{}, [&](int i) { run[v][i] = Value(0); }); });
  }

  /// Raises `largest` to key(x) for each part x of t.
  template <int Slots, class Size, class Key>
  SHOAL_FN void measure(const Run<Slots>& b, int first, Each<Size>& largest, Key key) const {
    const auto raise = [&](auto entry) {
      repeat(vectors, [&](int v) {
        repeat(Fixed<Slots>{}, [&](int i) {
          for_parts(entry(b[v][i], i), [&](Real x) { largest[v] = max(largest[v], key(x)); });
        });
      });
    };
    if (!design.has_row_factors) return raise([](const Value& x, int) { return x; });
    const auto factors = port.rows().take(design.row_factors + first);
    raise([&](const Value& x, int i) { return factors[i] == 0 ? Value(0) : x * Real(factors[i]); });
  }

  /// Turns b into t, scaled.
  template <int Slots>
  SHOAL_FN void weigh(Run<Slots>& b, int first, const Each<Scale<Real>>& scales) const {
    const auto change = [&](auto entry) {
      repeat(vectors, [&](int v) {
        const Real before = scales[v].before();
        const Real after = scales[v].after();
        repeat(Fixed<Slots>{}, [&](int i) { b[v][i] = entry(b[v][i], i, before) * after; });
      });
    };
    if (!design.has_row_factors)
      return change([](const Value& x, int, Real before) { return x * before; });
    const auto factors = port.rows().take(design.row_factors + first);
    change([&](const Value& x, int i, Real before) {
      return factors[i] == 0 ? Value(0) : x * (before * Real(factors[i]));
    });
  }

  /// Adds up each vector's slots by sum = add(sum, v, slot). A long run takes several chains of
  /// additions, which hide each other's latency.
  template <int Slots, class T, class Add>
  SHOAL_FN static void accumulate(Each<T>& sums, Add add) {
    constexpr int chains = Slots <= 8 ? 1 : (Port::vectors == 1 && Slots * sizeof(T) > 128 ? 4 : 2);
    repeat(vectors, [&](int v) {
      auto parts = generate(Fixed<chains>{}, [&](int k) { return k == 0 ? sums[v] : T(0); });
      repeat(Fixed<Slots>{}, [&](int i) { parts[i % chains] = add(parts[i % chains], v, i); });
      if constexpr (chains == 4) parts = {{parts[0] + parts[2], parts[1] + parts[3]}};
      sums[v] = chains == 1 ? parts[0] : parts[0] + parts[1 % chains];
    });
  }

  /// sums += column^H t, in this thread.
  template <int Slots>
  SHOAL_FN static void add_products(const Array<Entry, Slots>& column, const Run<Slots>& t,
                                    Each<Value>& sums) {
    accumulate<Slots>(sums, [&](const Value& sum, int v, int i) {
      return fma(conj(broadcast<Value>(column[i])), t[v][i], sum);
    });
  }

  /// run += column * c, or with Subtract, run -= column * c.
  template <bool Subtract, int Slots>
  SHOAL_FN static void add_multiple(const Array<Entry, Slots>& column, const Each<Value>& c,
                                    Run<Slots>& run) {
    repeat(vectors, [&](int v) {
      const Value multiple = Subtract ? -c[v] : c[v];
      repeat(Fixed<Slots>{},
             [&](int i) { run[v][i] = fma(broadcast<Value>(column[i]), multiple, run[v][i]); });
    });
  }

  template <int Slots>
  SHOAL_FN static void add_squares(const Run<Slots>& run, Each<Real>& sums) {
    accumulate<Slots>(sums,
                      [&](const Real& sum, int v, int i) { return add_square(sum, run[v][i]); });
  }

  /// Which vectors fail, given a sum in which each entry of t had a part.
  template <class T>
  SHOAL_FN static auto failures(const Each<T>& sums) {
    return generate(vectors,
                    [&](int v) { return !(magnitude(sums[v]) < Real(LimitsOf<Value>::largest)); });
  }

  template <int Slots>
  SHOAL_FN void store(int first, Run<Slots>& x, const Each<Scale<Real>>& scales,
                      const Each<MaskOf<Value>>& failed) const {
    const auto exponents = port.unknowns().take(design.exponents + first);
    Scalar farthest = 0;
    repeat(Fixed<Slots>{}, [&](int j) { farthest = max(farthest, abs(exponents[j])); });
    repeat(vectors, [&](int v) {
      const Real shift = scales[v].undoing_exponent();
      if (all(abs(shift) <= Real(reach - farthest) && !failed[v])) {
        repeat(Fixed<Slots>{},
               [&](int j) { x[v][j] = x[v][j] * Powers::exact_power(shift + Real(exponents[j])); });
        return;
      }
      const Real poison = select(failed[v], not_a_number<Value>(), Real(1));
      repeat(Fixed<Slots>{},
             [&](int j) { x[v][j] = shifted(x[v][j] * poison, shift + Real(exponents[j])); });
    });
    port.store(first, x);
  }

  SHOAL_FN void finish(Each<Real> squares, const Each<Scale<Real>>& scales,
                       const Each<MaskOf<Value>>& failed) const {
    repeat(vectors, [&](int v) {
      const Real half = scales[v].undoing_exponent() + Real(design.exponents[design.unknowns]);
      const Real sum = design.has_residual ? squares[v] : Real(0);
      const Real residual = all(abs(half) <= Real(reach))
                                ? sum * Powers::exact_power(half) * Powers::exact_power(half)
                                : shifted(sum, half + half);
      squares[v] = select(failed[v], not_a_number<Value>(), residual);
    });
    port.finish(squares, failed);
  }
};

}  // namespace factored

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
  Steps::add_squares(t, squares);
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
    Steps::add_squares(t, squares);
  }
  repeat(Steps::vectors, [&](int v) { squares[v] = squares[v] + earlier_squares[v]; });
  team.combine(squares, Sum{});
  steps.finish(squares, scales, failed);
}

}  // namespace shoal::inline SHOAL_ISA
