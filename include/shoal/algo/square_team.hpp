// LU and Cholesky for a matrix whose rows are dealt out to a team of several threads. Rows never
// move: each keeps its position in the pivot order, and the pivot's row is passed round through
// memory. Every thread must make each call.
#pragma once

#include "shoal/algo/square_guard.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

template <int N, class T>
SHOAL_FN Array<T, N> read_packet(const T* from, Fixed<N> width) {
  const auto packet = *reinterpret_cast<const Packet<T, N == 3 ? 4 : N>*>(from);
  return generate(width, [&](int c) { return packet.items[c]; });
}

template <int N, class T>
SHOAL_FN void write_packet(T* to, const Array<T, N>& values) {
  Packet<T, N == 3 ? 4 : N> packet{};
  repeat(Fixed<N>{}, [&](int c) { packet.items[c] = values[c]; });
  *reinterpret_cast<decltype(packet)*>(to) = packet;
}

/// An N x N matrix in memory that the team shares, which a factorisation replaces with its factors.
/// Slot s of thread t is row s * Team::size + t, and is worked on in registers if InRegisters. Rows
/// and vectors hold whole panels, and are aligned to 16 bytes.
template <class ValueType, class Team, int N, bool InRegisters, bool Unrolled>
struct TeamSquare {
  using Value = ValueType;
  static constexpr int n = N;
  static constexpr int team_size = Team::size;
  static constexpr int team_lanes = Team::lanes;
  static constexpr bool in_registers = InRegisters;
  static constexpr Fixed<(N + Team::size - 1) / Team::size> slots{};

  Team& team;
  Value* entries;
  int pitch;
  Value* lines;     // two vectors, which steps use in turn to pass a row or a column round
  int* integers;    // the sizes of A's columns, and then the row of A that each row of P A is
  Value* inverses;  // of the diagonal; for solves only
  int* pivots;
  Value held[slots.value][InRegisters ? N : 1];

  SHOAL_FN Value& operator()(int i, int j) const { return entries[i * pitch + j]; }
  SHOAL_FN Value* line(int step) const { return lines + step % 2 * whole_panels(N); }
  SHOAL_FN int row(int slot) const { return slot * Team::size + team.rank(); }
  SHOAL_FN bool has_row(int slot) const { return (slot + 1) * Team::size <= N || row(slot) < N; }

  /// Calls body(start, width) for the panels from column `from` on.
  template <class Body>
  SHOAL_FN static void for_panels(int from, Body body) {
    if constexpr (InRegisters) {
      for_chunks<4>(from, Fixed<N>{}, body);
    } else {
      for_chunks<4>(from, Rolled<N>{}, body);
    }
  }

  /// Calls body(step) for each column of a panel.
  template <int Width, class Body>
  SHOAL_FN static void for_steps(Fixed<Width> width, Body body) {
    if constexpr (Unrolled) {
      repeat(width, body);
    } else {
      repeat(Width, body);
    }
  }

  /// A slot past the last row repeats that row.
  template <class Width>
  SHOAL_FN auto read_stored(int slot, int start, Width width) const {
    return read_packet(&(*this)(has_row(slot) ? row(slot) : N - 1, start), width);
  }

  template <class Width>
  SHOAL_FN auto read(int slot, int start, Width width) const {
    if constexpr (InRegisters) {
      return generate(width, [&](int c) { return held[slot][start + c]; });
    } else {
      return has_row(slot) ? read_stored(slot, start, width) : filled(width, Value(0));
    }
  }

  template <int Width>
  SHOAL_FN void write(int slot, int start, const Array<Value, Width>& values) {
    if constexpr (InRegisters) {
      repeat(Fixed<Width>{}, [&](int c) { held[slot][start + c] = values[c]; });
    } else if (has_row(slot)) {
      write_packet(&(*this)(row(slot), start), values);
    }
  }

  /// Calls body(slot, start, width) for each panel of each slot.
  template <class Body>
  SHOAL_FN void for_strips(Body body) const {
    for_panels(0, [&](int start, auto width) {
      repeat(slots, [&](int slot) { body(slot, start, width); });
    });
  }

  SHOAL_FN void take_rows() {
    if constexpr (InRegisters) {
      for_strips([&](int slot, int start, auto width) {
        write(slot, start, read_stored(slot, start, width));
      });
    }
  }
};

template <class A>
concept HeldByTeam = requires {
  A::in_registers;
};

/// The rough_log of an entry's magnitude. NaN is above every number.
template <class Value>
SHOAL_FN int size_of(Value x) {
  if constexpr (RealValue<Value>) {
    return rough_log(x) & 0x7fffffff;
  } else {
    return size_of(magnitude(x));
  }
}

/// Chooses weighted pivots, and gathers what a LuWatch needs, in integer logarithms.
template <class A>
class TeamPivoting {
  using Value = typename A::Value;
  using Real = RealOf<Value>;
  static constexpr int lowest = -0x7fffffff - 1;

 public:
  /// Measures the matrix, and syncs.
  SHOAL_FN explicit TeamPivoting(A& a) : a_(a), weights_(filled(a.slots, 0)) {
    a.for_strips([&](int s, int start, auto width) {
      const auto x = a.read(s, start, width);
      repeat(width, [&](int c) { weights_[s] = max(weights_[s], size_of(x[c])); });
    });
    repeat(a.slots, [&](int s) {
      greatest_row_ = max(greatest_row_, weights_[s]);
      if (a.has_row(s)) least_row_ = min(least_row_, weights_[s]);
    });
    constexpr Fixed<(A::slots >= 3 ? 4 : A::slots.value)> width;
    share(a.team, (a.n + width - 1) / width, [&](int group) {
      auto sizes = filled(width, 0);
      SHOAL_UNROLL
      for (int i = 0; i < A::n; ++i) {
        const auto x = read_packet(&a(i, group * width), width);
        repeat(width, [&](int c) { sizes[c] = max(sizes[c], size_of(x[c])); });
      }
      write_packet(a.integers + group * width, sizes);
      repeat(width, [&](int c) {
        if (group * width + c < a.n) least_column_ = min(least_column_, sizes[c]);
      });
    });
    greatest_row_ = combined(a.team, greatest_row_, Maximum{});
    const int equal = max(greatest_row_ - log_of(equal_row_ratio), 0);
    repeat(a.slots, [&](int s) { weights_[s] = min(weights_[s], equal); });
    a.team.sync();
  }

  /// The position of step k's pivot, among the slots at positions from k on. All slots count
  /// towards the growth.
  template <class Entry, class Positions>
  SHOAL_FN int choose(int k, Entry entry, const Positions& positions) {
    constexpr int low_bits = A::n <= 16 ? 15 : (A::n <= 64 ? 63 : 255);
    static_assert(A::n <= 256);
    column_ = a_.integers[k];
    int key = lowest;
    int largest = 0;
    repeat(a_.slots, [&](int s) {
      const int size = size_of(entry(s));
      largest = max(largest, size);
      growth_ = max(growth_, size - weights_[s]);
      if (positions[s] >= k) key = max(key, ((size - weights_[s]) | low_bits) ^ positions[s]);
    });
    growth_ = max(growth_, largest - column_);
    key_ = combined(a_.team, key, Maximum{});
    return ~key_ & low_bits;
  }

  SHOAL_FN void take(Value pivot) {
    weakest_ = min(weakest_, max(key_, size_of(pivot) - column_));
    last_pivot_ = magnitude(pivot);
  }

  SHOAL_FN LuWatch<Real> watch() const {
    Array<int, 3> greatest{{-least_row_, -least_column_, growth_}};
    a_.team.combine(greatest, Maximum{});
    const auto ratio = [](int log) {
      const int most = log_of(safe_size<Real>);
      return rough_exp<Real>(max(min(log, most), -most) + rough_log(Real(1)));
    };
    return {rough_exp<Real>(-greatest[0]), rough_exp<Real>(greatest_row_),
            rough_exp<Real>(-greatest[1]), ratio(greatest[2]),
            ratio(weakest_),               last_pivot_};
  }

 private:
  SHOAL_FN static int log_of(Real ratio) { return rough_log(ratio) - rough_log(Real(1)); }

  A& a_;
  Array<int, A::slots.value> weights_;
  int least_row_ = 0x7fffffff;
  int greatest_row_ = 0;
  int least_column_ = 0x7fffffff;
  int growth_ = 0;
  int weakest_ = 0;
  int key_ = 0;
  int column_ = 0;
  Real last_pivot_ = 0;
};

/// Chooses LAPACK's pivots: the first of the largest.
template <class A>
struct PlainPivoting {
  A& a;

  template <class Entry, class Positions>
  SHOAL_FN int choose(int k, Entry entry, const Positions& positions) const {
    RealOf<typename A::Value> best = 0;
    repeat(a.slots, [&](int s) {
      if (positions[s] >= k) best = max(best, magnitude(entry(s)));
    });
    best = combined(a.team, best, Maximum{});
    int first = a.n - 1;
    repeat(a.slots, [&](int s) {
      if (positions[s] >= k && !(magnitude(entry(s)) < best)) first = min(first, positions[s]);
    });
    return combined(a.team, first, Minimum{});
  }
};

/// Leaves the rows in memory in the order of their positions, and syncs.
template <HeldByTeam A, class Positions>
SHOAL_FN void store_in_pivot_order(A& a, const Positions& positions) {
  a.team.sync();
  repeat(a.slots, [&](int s) {
    if (a.has_row(s)) a.integers[positions[s]] = a.row(s);
  });
  if constexpr (A::in_registers) {
    a.for_strips([&](int s, int start, auto width) {
      if (a.has_row(s)) write_packet(&a(positions[s], start), a.read(s, start, width));
    });
  } else {
    share(a.team, a.n, [&](int j) {
      repeat(a.n, [&](int k) { swap_values(a(k, j), a(a.pivots[k], j)); });
    });
  }
  a.team.sync();
}

/// The least magnitude but zero in the team's rows.
template <HeldByTeam A, class Real = RealOf<typename A::Value>>
SHOAL_FN Real least_entry(A& a) {
  unsigned below = 0x7fffffffU;  // zero wraps round to the top
  a.for_strips([&](int s, int start, auto width) {
    const auto x = a.read(s, start, width);
    repeat(width, [&](int c) {
      const unsigned own = magnitude(x[c]) == 0 ? ~0U : static_cast<unsigned>(size_of(x[c]));
      below = own < below ? own : below;
    });
  });
  return rough_exp<Real>(combined(a.team, static_cast<int>(below), Minimum{}));
}

/// As for a SoloSquare. Unless the goal is a determinant, the factors end up in memory.
template <LuGoal Goal, HeldByTeam A>
SHOAL_FN auto factor_lu(A& a) {
  using Value = typename A::Value;
  constexpr bool weighted = Goal != LuGoal::plain_factors;
  constexpr bool forms_l = Goal != LuGoal::determinant;
  Verdict<Value> verdict;
  a.take_rows();
  auto positions = generate(a.slots, [&](int s) { return a.has_row(s) ? a.row(s) : -1; });
  auto pivoting = [&] {
    if constexpr (weighted) {
      return TeamPivoting<A>(a);
    } else {
      return PlainPivoting<A>{a};
    }
  }();

  // Each step rotates its panel by a column, so that the steps of a panel can share their code.
  a.for_panels(0, [&](int start, auto width) {
    a.for_steps(width, [&](int step) {
      const int k = start + step;
      const auto own = generate(a.slots, [&](int s) { return a.read(s, start, width); });
      const int chosen = pivoting.choose(
          k, [&](int s) { return own[s][0]; }, positions);
      Value* const line = a.line(k);
      repeat(a.slots, [&](int s) {
        if (positions[s] == chosen) {
          a.for_panels(start, [&](int j, auto count) { write_packet(line + j, a.read(s, j, count)); });
        }
        positions[s] = positions[s] == chosen ? k : (positions[s] == k ? chosen : positions[s]);
      });
      a.team.sync();

      const auto top = read_packet(line + start, width);
      const Value pivot = top[0];
      const Value inverse = inverse_of_pivot<Goal>(pivot);
      if constexpr (weighted) pivoting.take(pivot);
      if constexpr (!weighted) verdict.trusted = verdict.trusted && is_safe(magnitude(pivot));
      if constexpr (!forms_l) verdict.determinant = verdict.determinant * (chosen == k ? pivot : -pivot);
      if (forms_l && a.team.rank() == 0) {
        if (Goal == LuGoal::solve) a.inverses[k] = inverse;
        if (!weighted || !A::in_registers) a.pivots[k] = chosen;
      }
      const auto weights = generate(a.slots, [&](int s) {
        const bool below = positions[s] > k;
        const Value l = below ? multiplier(own[s][0], pivot, inverse) : Value(0);
        a.write(s, start, generate(width, [&](int c) {
                  if (c + 1 == width) return forms_l && below ? l : own[s][0];
                  return step + c + 1 < width ? fma(-l, top[c + 1], own[s][c + 1]) : own[s][c + 1];
                }));
        return -l;
      });
      a.for_panels(start + 4, [&](int j, auto count) {
        const auto u = read_packet(line + j, count);
        repeat(a.slots, [&](int s) {
          if (!A::in_registers && positions[s] <= k) return;
          const auto x = a.read(s, j, count);
          a.write(s, j, generate(count, [&](int c) { return fma(weights[s], u[c], x[c]); }));
        });
      });
    });
  });

  if constexpr (weighted) {
    verdict.trusted = pivoting.watch().template trusts<Goal>(
        a.n, [&](bool mask) { return a.team.any(mask); }, [&] { return least_entry(a); });
  }
  if constexpr (forms_l) store_in_pivot_order(a, positions);
  return verdict;
}

/// A = L L^H, by updating the rest of the lower triangle with each column in turn. The upper one
/// has no effect.
template <HeldByTeam A>
SHOAL_FN auto factor_cholesky(A& a) {
  using Value = typename A::Value;
  Verdict<Value> verdict;
  a.take_rows();
  // Whether a slot reaches column j. For registers, it is known before the kernel runs.
  const auto reaches = [&](int s, int j) {
    return j <= (A::in_registers ? (s + 1) * A::team_size - 1 : a.row(s));
  };
  a.for_panels(0, [&](int start, auto width) {
    repeat(width, [&](int step) {
      const int k = start + step;
      Value* const line = a.line(k);
      auto own = generate(a.slots, [&](int s) { return a.read(s, start, width); });
      repeat(a.slots, [&](int s) {
        if (reaches(s, k) && a.has_row(s)) line[a.row(s)] = own[s][step];
      });
      a.team.sync();

      const auto top = read_packet(line + start, width);
      const auto pivot = real(top[step]);
      const auto inverse_root = verdict.take_positive_pivot(pivot);
      const auto weights = generate(a.slots, [&](int s) {
        const Value l = own[s][step] * inverse_root;
        const Value weight = -(l * inverse_root);
        own[s][step] = a.row(s) == k ? Value(root_from_inverse(pivot, inverse_root)) : l;
        for_range(step + 1, width, [&](int c) { own[s][c] = fma(weight, conj(top[c]), own[s][c]); });
        if (reaches(s, k)) a.write(s, start, own[s]);
        return weight;
      });
      a.for_panels(start + 4, [&](int j, auto count) {
        const auto column = read_packet(line + j, count);
        repeat(a.slots, [&](int s) {
          if (!reaches(s, j)) return;
          const auto x = a.read(s, j, count);
          a.write(s, j,
                  generate(count, [&](int c) { return fma(weights[s], conj(column[c]), x[c]); }));
        });
      });
    });
  });
  return verdict;
}

/// Leaves in memory the factor that users get: zero above the diagonal, or all NaN.
template <HeldByTeam A, class Value>
SHOAL_FN void complete_cholesky(A& a, const Verdict<Value>& verdict) {
  const auto bias = verdict.bias();
  a.for_strips([&](int s, int start, auto width) {
    const auto x = a.read(s, start, width);
    const auto entry = [&](int c) {
      const int j = start + c;
      return biased(j < (s + 1) * A::team_size && j <= a.row(s) ? x[c] : Value(0), bias);
    };
    if (a.has_row(s)) write_packet(&a(a.row(s), start), generate(width, entry));
  });
}

}  // namespace shoal::inline SHOAL_ISA
