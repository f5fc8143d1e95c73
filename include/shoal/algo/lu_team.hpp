// LU for a TeamSquare. A pivot's row is not swapped, but stays in its slot and idles. Whenever the
// rows that are left would fit in fewer slots, the finished ones go to their place in memory and
// the rest are dealt out again.
#pragma once

#include "shoal/algo/lu_team_watch.hpp"

namespace shoal::inline SHOAL_ISA {

SHOAL_FN int count_bits(unsigned bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

struct Product {
  template <class T>
  SHOAL_FN T operator()(T x, T y) const {
    return x * y;
  }
};

/// Which of N numbers have been taken.
template <int N>
class Taken {
 public:
  SHOAL_FN void take(int number) {
    repeat(Fixed<words>{},
           [&](int w) { bits_[w] |= (words == 1 || number / 32 == w ? 1U : 0U) << number % 32; });
  }

  SHOAL_FN int free_below(int number) const {
    int count = number;
    repeat(Fixed<words>{}, [&](int w) {
      const int place = number - 32 * w;
      if (words == 1 || place > 0)
        count -= count_bits(words > 1 && place >= 32 ? bits_[w] : bits_[w] & ~(~0U << place));
    });
    return count;
  }

 private:
  static constexpr int words = (N + 31) / 32;
  unsigned bits_[words] = {};
};

template <LuGoal Goal, class A>
class TeamLu {
  using Value = typename A::Value;
  using Real = RealOf<Value>;
  static constexpr int n = A::n;
  static constexpr bool weighted = Goal != LuGoal::plain_factors;
  static constexpr bool forms_l = Goal != LuGoal::determinant;
  static constexpr int row_limit = 256;
  static_assert(n < row_limit);
  static_assert(A::first_held == 0 || (A::slots == 1 && A::team_size > A::team_lanes),
                "only what is in registers can be dealt out again, or read from another lane");

 public:
  SHOAL_FN explicit TeamLu(A& a) : a_(a) {}

  SHOAL_FN Verdict<Value> run() {
    TeamWatch<A> watch;
    Real lost_exponent = 0;
    if constexpr (weighted) lost_exponent = watch.take_and_measure(a_);
    if constexpr (!weighted) a_.take_rows();
    repeat(a_.slots,
           [&](int s) { enlist(s, a_.has_row(s), a_.row(s) * (weighted ? 1 : row_limit)); });
    int dealt_at = 0;
    a_.for_stretches([&](int start, auto width) {
      if constexpr (weighted) {
        if (start == dealt_at)
          choose_weighted(start, [&](int s) { return a_.read(s, start, width)[0]; });
      }
      a_.for_steps(width, [&](int step) { eliminate(start, width, step); });
      if (start + width < n && live_slots(start + width) == live_slots(start)) return;
      store_rows(start, start + width, forms_l ? 0 : dealt_at);
      dealt_at = start + width;
      deal_rows(dealt_at);
    });
    Verdict<Value> verdict = read_diagonal();
    if constexpr (weighted) watch.template judge<Goal>(a_, verdict);
    verdict.determinant.exponent += lost_exponent;
    if constexpr (forms_l) a_.team.sync();
    return verdict;
  }

 private:
  /// How many slots are in use once `done` rows are finished.
  SHOAL_FN static int live_slots(int done) { return (n - done + A::team_size - 1) / A::team_size; }

  template <class Body>
  SHOAL_FN void for_live(int done, Body body) const {
    repeat(a_.slots, [&](int s) {
      if (s < live_slots(done)) body(s);
    });
  }

  SHOAL_FN void enlist(int s, bool exists, int label) {
    tickets_[s] = exists ? ~a_.row(s) : n;
    labels_[s] = label;
    if constexpr (weighted) weights_[s] = exists ? a_.row_weights[label] : 0;
  }

  /// Moves each row to memory, from column `first` on: the finished ones to their positions, and
  /// the rest after them. The stretch at `start` is the last that was eliminated.
  SHOAL_FN void store_rows(int start, int done, int first) {
    const auto places = generate(a_.slots, [&](int s) {
      return tickets_[s] >= 0 || done == n ? tickets_[s] : done + taken_.free_below(~tickets_[s]);
    });
    a_.team.sync();
    for_live(start, [&](int s) {
      if (places[s] < n) a_.order[places[s]] = labels_[s];
    });
    a_.for_panels(first, [&](int j, auto width) {
      const auto own = generate(a_.slots, [&](int s) { return a_.read(s, j, width); });
      if (!A::is_held(j)) a_.team.sync();
      for_live(start, [&](int s) {
        if (places[s] < n) write_packet(&a_(places[s], j), own[s]);
      });
    });
    a_.team.sync();
  }

  SHOAL_FN void deal_rows(int done) {
    taken_ = {};
    for_live(done, [&](int s) {
      const int i = min(done + a_.row(s), n - 1);
      enlist(s, (s + 1) * A::team_size <= n - done || done + a_.row(s) < n, a_.order[i]);
      a_.for_panels(forms_l ? 0 : done,
                    [&](int j, auto width) { a_.write(s, j, read_packet(&a_(i, j), width)); });
    });
  }

  /// Finds the next pivot's row, as dealt. Its magnitude is the largest relative to its weight, but
  /// for the last few bits, which make room for the row.
  template <class Entry>
  SHOAL_FN void choose_weighted(int start, Entry entry) {
    constexpr unsigned row_bits = n < 16 ? 15 : (n < 64 ? 63 : row_limit - 1);
    constexpr unsigned middle = 1U << 31U;  // keeps a difference of logarithms far above n
    unsigned key = 0;
    for_live(start, [&](int s) {
      key = larger(key, ((middle + size_of(entry(s)) - weights_[s]) | row_bits) & tickets_[s]);
    });
    chosen_ =
        static_cast<int>(~combined(a_.team, static_cast<int>(key - middle), Maximum{}) & row_bits);
  }

  /// The same for LAPACK's pivot, which it records: the first of the largest, in the order that
  /// swaps would have given.
  template <class Panels>
  SHOAL_FN void choose_plainly(int start, int k, const Panels& own) {
    Real best = 0;
    for_live(start, [&](int s) {
      if (tickets_[s] < 0) best = max(best, magnitude(own[s][0]));
    });
    best = combined(a_.team, best, Maximum{});
    int key = 0x7fffffff;
    for_live(start, [&](int s) {
      if (tickets_[s] < 0 && !(magnitude(own[s][0]) < best))
        key = min(key, labels_[s] / row_limit * row_limit + a_.row(s));
    });
    key = combined(a_.team, key, Minimum{});
    for_live(start, [&](int s) { labels_[s] = labels_[s] / row_limit == k ? key : labels_[s]; });
    if (a_.team.rank() == 0) a_.pivots[k] = key / row_limit;
    chosen_ = key % row_limit;
  }

  /// Gives every thread a row, from the panel at `start` on, as a function of (start, width).
  SHOAL_FN auto share_row(int k, int row, int start) const {
    if constexpr (A::team_size == A::team_lanes) {
      return [this, row, start](int j, auto width) {
        return generate(width, [&](int c) {
          Value x = a_.held[0][j + c];
          for_live(start,
                   [&](int s) { x = select(row >= s * A::team_size, a_.held[s][j + c], x); });
          return a_.team.from_lane(x, row % A::team_size);
        });
      };
    } else {
      Value* const line = a_.line(k);
      for_live(start, [&](int s) {
        if (a_.row(s) != row) return;
        a_.for_panels(start,
                      [&](int j, auto width) { write_packet(line + j, a_.read(s, j, width)); });
      });
      a_.team.sync();
      return [line](int j, auto width) { return read_packet(line + j, width); };
    }
  }

  /// Each step rotates its stretch by a column, so that the steps of one can share their code.
  template <class Width>
  SHOAL_FN void eliminate(int start, Width width, int step) {
    const int k = start + step;
    const auto own = generate(a_.slots, [&](int s) { return a_.read(s, start, width); });
    if constexpr (!weighted) choose_plainly(start, k, own);
    const int chosen = chosen_;
    inversions_ += taken_.free_below(chosen);
    taken_.take(chosen);
    const auto pivot_row = share_row(k, chosen, start);
    auto top = pivot_row(start, width);
    for_range(1, width, [&](int c) { top[c] = select(step + c < width, top[c], Value(0)); });
    const Value inverse = inverse_of_pivot<Goal>(top[0]);

    Array<Value, A::slots.value> l;
    for_live(start, [&](int s) {
      if (tickets_[s] == ~chosen) tickets_[s] = k;
      const bool below = tickets_[s] < 0;
      l[s] = below ? multiplier(own[s][0], top[0], inverse) : Value(0);
      a_.write(s, start, generate(width, [&](int c) {
                 if (c + 1 < width) return fma(-l[s], top[c + 1], own[s][c + 1]);
                 return forms_l && below ? l[s] : own[s][0];
               }));
    });
    a_.for_panels(start + A::stretch, [&](int j, auto count) {
      const auto u = pivot_row(j, count);
      for_live(start, [&](int s) {
        const auto x = a_.read(s, j, count);
        a_.write(s, j, generate(count, [&](int c) { return fma(-l[s], u[c], x[c]); }));
      });
    });
    // Searching here, and not at the start of the next step, lets the update hide the wait.
    if constexpr (weighted) {
      choose_weighted(start, [&](int s) {
        const Value next =
            a_.read(s, start + A::stretch < n ? start + A::stretch : start, Fixed<1>{})[0];
        return select(step + 1 < width, a_.read(s, start, Fixed<1>{})[0], next);
      });
    }
  }

  /// Each group of lanes reads all of it, so that a product has too few mantissas to overflow.
  SHOAL_FN Verdict<Value> read_diagonal() const {
    Verdict<Value> verdict;
    if (inversions_ % 2 != 0 && a_.team.rank() % A::team_lanes == 0)
      verdict.determinant.mantissa = Value(-1);
    Array<int, 1> unsafe{};
    SHOAL_UNROLL
    for (int first = 0; first < n; first += A::team_lanes) {
      const int k = first + a_.team.rank() % A::team_lanes;
      if (k >= n) break;
      const Value pivot = a_(k, k);
      verdict.determinant = verdict.determinant * pivot;
      if (!is_safe(magnitude(pivot))) unsafe[0] = 1;
      if (Goal == LuGoal::solve && a_.team.rank() < A::team_lanes)
        a_.inverses[k] = reciprocal(pivot);
    }
    if constexpr (Goal == LuGoal::determinant) {
      Array<Value, 1> mantissa{{verdict.determinant.mantissa}};
      Array<Real, 1> exponent{{verdict.determinant.exponent}};
      a_.team.combine_in_group(mantissa, Product{});
      a_.team.combine_in_group(exponent, Sum{});
      verdict.determinant = normalized(Extended<Value>{mantissa[0], exponent[0]});
    } else if constexpr (!weighted) {
      a_.team.combine_in_group(unsafe, Maximum{});
      verdict.trusted = unsafe[0] == 0;
    }
    return verdict;
  }

  A& a_;
  // A slot's ticket is the complement of its row as dealt; once that has been a pivot's, its
  // position; and n if it has no row.
  Array<int, A::slots.value> tickets_;
  // With weights, the row of A. Without, row_limit times the place that swaps would have given it.
  Array<int, A::slots.value> labels_;
  Array<int, A::slots.value> weights_;
  Taken<n> taken_;
  int chosen_ = 0;
  int inversions_ = 0;
};

/// As for a SoloSquare. The factors end up in memory.
template <LuGoal Goal, HeldByTeam A>
SHOAL_FN auto factor_lu(A& a) {
  return TeamLu<Goal, A>(a).run();
}

}  // namespace shoal::inline SHOAL_ISA
