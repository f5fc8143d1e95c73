// What the methods of fit_factored.hpp are made of.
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

  /// Adds up each vector's slots by sum = add(sum, v, slot). A long run takes two chains of
  /// additions, which hide each other's latency.
  template <int Slots, class T, class Add>
  SHOAL_FN static void accumulate(Each<T>& sums, Add add) {
    constexpr int half = Slots > 8 ? Slots / 2 : Slots;
    repeat(vectors, [&](int v) {
      repeat(Fixed<half>{}, [&](int i) { sums[v] = add(sums[v], v, i); });
      if constexpr (half < Slots) {
        T rest(0);
        repeat(Fixed<Slots - half>{}, [&](int i) { rest = add(rest, v, half + i); });
        sums[v] = sums[v] + rest;
      }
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

  /// Those of the residuals from row `first` on. A NaN shows even in a row that does not count.
  template <int Slots>
  SHOAL_FN void add_squares(Run<Slots>& run, int first, Each<Real>& sums) const {
    if (design.has_row_factors) {
      const auto factors = port.rows().take(design.row_factors + first);
      repeat(vectors, [&](int v) {
        repeat(Fixed<Slots>{},
               [&](int i) { run[v][i] = run[v][i] * Real(factors[i] < 0 ? 0 : 1); });
      });
    }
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
      const Real exponent =
          Real(2) * (scales[v].undoing_exponent() + Real(design.exponents[design.unknowns]));
      const Real sum = design.has_residual ? squares[v] : Real(0);
      const Real residual = all(abs(exponent) <= Real(reach)) ? sum * Powers::exact_power(exponent)
                                                              : shifted(sum, exponent);
      squares[v] = select(failed[v], not_a_number<Value>(), residual);
    });
    port.finish(squares, failed);
  }
};

}  // namespace factored

}  // namespace shoal::inline SHOAL_ISA
