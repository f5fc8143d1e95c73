// Jacobi sweeps for a team that holds the matrix by pairs of columns. In odd-even order a round
// then moves one column of each thread to a neighbour, and needs no reduction unless the rows are
// split too. Rotations leave out their cosine (Gentleman's fast Givens), which halves their cost.
#pragma once

#include "shoal/algo/jacobi_limits.hpp"
#include "shoal/algo/svd_work.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// One thread's part of some neighbouring pairs of columns of A, and of V below them.
template <class Value, class Team, Pairing Pairs, int Columns>
class ColumnPairs {
  using Real = RealOf<Value>;
  static constexpr int held = Pairs.pairs_each;
  static constexpr bool replays = Pairs.replays;
  static constexpr int ring = Pairs.ring(Columns);
  static constexpr int pairs = held * ring;  // made up with zero columns
  static constexpr int near_parts = Team::lanes / ring;
  static constexpr int parts = Pairs.parts(Columns, Team::size, Team::lanes);
  static constexpr int a_slots = (Pairs.max_rows + parts - 1) / parts;
  static constexpr int v_slots = (Columns + parts - 1) / parts;

 public:
  /// A sweep can halve a weight once for each column, so they must be settled this often.
  static constexpr int safe_sweeps = LimitsOf<Value>::max_exponent / 2 / (2 * pairs);
  static constexpr bool settles_each_leg = replays || safe_sweeps == 0;
  static constexpr int legs =
      settles_each_leg ? (pairs + Pairing::longest_leg - 1) / Pairing::longest_leg : 1;

  template <class Tile>
  SHOAL_FN ColumnPairs(const Tile& a, const SvdWork<Value>& work, bool vectors)
      : team_(a.team),
        work_(work),
        vectors_(vectors),
        lane_(team_.rank() % Team::lanes),
        place_(lane_ % ring),
        part_(lane_ / ring + team_.rank() / Team::lanes * near_parts) {
    for_columns([&](Column& x, int c) {
      repeat(Fixed<a_slots>{}, [&](int s) {
        x.a[s] = exists(c) && row(s) < a.rows ? a.entry(row(s), column(c)) : Value(0);
      });
    });
    if (replays) team_.sync();
    for_columns([&](Column&, int c) {
      repeat(Fixed<v_slots>{}, [&](int s) {
        v_entry(c, s) = exists(c) && row(s) == column(c) ? Value(1) : Value(0);
      });
    });
  }

  /// The legs of a sweep bring every two columns together once, which reverses their order.
  SHOAL_FN void run_leg(int leg) {
    const auto squares = dots<2 * held>([&](int c) -> auto& { return columns_[c].a; });
    for_columns([&](Column& x, int c) { x.square = real(squares[c]) * x.weight; });
    if (leg == 0) {
      cosine_log_ = -rough_log(Real(1));
      turn_log_ = 0;
    }
    leg_length_ = (leg + 1) * pairs / legs - leg * pairs / legs;
    for_rounds([&](int index, auto odd) SHOAL_INLINED { round(index, odd); });
    if (leg == legs - 1) reversed_ = !reversed_;
  }

  /// After a sweep, the square of a cosine that no two columns exceed, but for rounding.
  SHOAL_FN Real cosine_bound() {
    Array<int, 2> worst{{min(cosine_log_, 0) + rough_log(Real(1)), turn_log_}};
    team_.combine(worst, Maximum{});
    const Real cosine_square = rough_exp<Real>(worst[0]) * Real(1.25);  // for the logarithms' error
    // A cosine that was cleared comes back as products of a turn and another cosine, and the error
    // of the tangent leaves a part of it.
    const Real turn_square = max(rough_exp<Real>(worst[1]), cosine_square);
    constexpr Real leftover = power_of_two<Real>(sizeof(Real) == 4 ? -18 : -36);
    return cosine_square *
           min(Real(1), fma(turn_square, Real(Columns * Columns), leftover * leftover));
  }

  /// If `wanted`, multiplies the weights in.
  SHOAL_FN void settle(bool wanted) {
    if constexpr (replays) replay();
    auto factors = generate(Fixed<2 * held>{},
                            [&](int c) { return columns_[c].weight * rsqrt(columns_[c].weight); });
    if (vectors_) {
      // V's norm is what the weight stands for, without the rounding that it has gathered.
      const auto squares = dots<2 * held, v_slots>([&](int c) -> auto& { return v_part(c); });
      for_columns(
          [&](Column&, int c) { factors[c] = rsqrt(real(squares[c]) + Real(safe_square<Real>)); });
    }
    for_columns([&](Column& x, int c) {
      const Real factor = select(wanted, factors[c], Real(1));
      x.weight = select(wanted, Real(1), x.weight);
      repeat(Fixed<v_slots>{}, [&](int s) {
        if (vectors_) v_part(c)[s] = v_part(c)[s] * factor;
        if (replays) swap_values(x.a[s], v_entry(c, s));
      });
      repeat(Fixed<a_slots>{}, [&](int s) { x.a[s] = x.a[s] * factor; });
    });
  }

  /// If `wanted`, writes the settled columns back in their first order, and their squared norms to
  /// work.values.
  template <class TileA, class TileV>
  SHOAL_FN void store(bool wanted, const TileA& a, const TileV& v) {
    const auto squares = dots<2 * held>([&](int c) -> auto& { return columns_[c].a; });
    for_columns([&](Column&, int c) {
      repeat(Fixed<v_slots>{}, [&](int s) {
        if (wanted && exists(c) && vectors_ && row(s) < Columns)
          v.entry(row(s), column(c)) = v_entry(c, s);
      });
    });
    if (replays) team_.sync();
    for_columns([&](Column& x, int c) {
      if (!wanted || !exists(c)) return;
      repeat(Fixed<a_slots>{}, [&](int s) {
        if (row(s) < a.rows) a.entry(row(s), column(c)) = x.a[s];
      });
      if (part_ == 0) work_.values[column(c)] = real(squares[c]);
    });
  }

 private:
  /// It stands for the column that is sqrt(weight) times its entries.
  struct Column {
    Array<Value, a_slots> a;
    Array<Value, replays ? 1 : v_slots> v;
    Real weight = 1;
    Real square = 0;  // the squared norm of that column of A
  };

  /// The multiple of each column of a pair that is added to the other.
  struct alignas(2 * sizeof(Value) < 16 ? 2 * sizeof(Value) : 16) Turn {
    Value into_p;
    Value into_q;
  };

  SHOAL_FN bool is_holder() const { return Team::lanes % ring == 0 || lane_ < near_parts * ring; }
  SHOAL_FN int row(int slot) const { return slot * parts + part_; }

  /// Which of the matrix's columns is this thread's c-th, between sweeps.
  SHOAL_FN int column(int c) const {
    const int position = 2 * held * place_ + c;
    return reversed_ ? 2 * pairs - 1 - position : position;
  }
  SHOAL_FN bool exists(int c) const { return is_holder() && column(c) < Columns; }

  /// After odd rounds, the last thread's last pair is the two ends, which are no neighbours.
  SHOAL_FN bool rests(int pair, bool odd) const {
    return odd && pair == held - 1 && place_ == ring - 1;
  }

  /// Where V stays, and the registers in which it is worked on.
  SHOAL_FN Value& v_entry(int c, int slot) {
    if constexpr (replays) {
      return work_.parked[(c * v_slots + slot) * Team::size + team_.rank()];
    } else {
      return columns_[c].v[slot];
    }
  }
  SHOAL_FN auto& v_part(int c) {
    if constexpr (replays) {
      return columns_[c].a;
    } else {
      return columns_[c].v;
    }
  }

  SHOAL_FN Turn& logged(int round, int pair) const {
    return reinterpret_cast<Turn*>(work_.turns)[(round * held + pair) * ring + place_];
  }

  template <class Body>
  SHOAL_FN void for_columns(Body body) {
    repeat(Fixed<2 * held>{}, [&](int c) { body(columns_[c], c); });
  }

  /// Calls body(index, odd) for each round of the leg.
  template <class Body>
  SHOAL_FN void for_rounds(Body body) {
    SHOAL_ROLLED
    for (int i = 0; i < leg_length_; ++i) {
      body(2 * i, Fixed<0>{});
      body(2 * i + 1, Fixed<1>{});
    }
  }

  /// x(c)^H y(c) for each of Count values of c, over the first Slots of all the parts.
  template <int Count, int Slots = a_slots, class X, class Y>
  SHOAL_FN Array<Value, Count> dots(X x, Y y) {
    constexpr int chains = Slots >= 16 * held ? 4 : 2;
    auto totals = generate(Fixed<Count>{}, [&](int c) {
      auto sums = filled(Fixed<chains>{}, Value(0));
      repeat(Fixed<Slots>{},
             [&](int s) { sums[s % chains] = fma(conj(x(c)[s]), y(c)[s], sums[s % chains]); });
      Value sum = sums[0] + sums[1];
      if constexpr (chains == 4) sum = sum + (sums[2] + sums[3]);
      if constexpr (Team::lanes % ring == 0) {
        SHOAL_UNROLL
        for (int d = ring; d < Team::lanes; d *= 2) sum = sum + team_.from_lane(sum, lane_ ^ d);
      } else if constexpr (near_parts > 1) {
        const auto all = generate(Fixed<near_parts>{},
                                  [&](int k) { return team_.from_lane(sum, place_ + k * ring); });
        sum = all[0];
        repeat(Fixed<near_parts - 1>{}, [&](int k) { sum = sum + all[k + 1]; });
      }
      return sum;
    });
    team_.sum_across_lanes(totals);
    return totals;
  }

  template <int Count, int Slots = a_slots, class X>
  SHOAL_FN Array<Value, Count> dots(X x) {
    return dots<Count, Slots>(x, x);
  }

  /// The turn that makes p and q orthogonal, unless they `rest`. Updates their squares and weights.
  SHOAL_FN Turn find_turn(Value stored_dot, Column& p, Column& q, bool rest) {
    const Value p_share = stored_dot * p.weight;
    const Value q_share = conj(stored_dot) * q.weight;
    const Real dot_square = real(p_share * q_share);
    const Real product = p.square * q.square;
    const bool turns = !rest && is_holder() && is_worth_turning(dot_square, product);

    // Any tangent gives an orthogonal map, so an estimate only leaves a little for the next sweep.
    const Real half_gap = Real(0.5) * (q.square - p.square);
    const Real squares = fma(half_gap, half_gap, dot_square);
    const Real inverse_root = rough_rsqrt(squares);
    Real inverse = rough_reciprocal(fma(squares, inverse_root, abs(half_gap)));
    if constexpr (sizeof(Real) == 8) {  // a Newton step on dot^2 x^2 + |gap| x = 1
      const Real excess =
          fma(inverse, fma(dot_square, inverse, abs(q.square - p.square)), Real(-1));
      inverse = fma(excess, Real(-0.5) * inverse_root, inverse);
    }
    const Real tangent_per_dot =
        select(turns, select(half_gap < Real(0), -inverse, inverse), Real(0));
    const Real transfer = dot_square * tangent_per_dot;
    const Real tangent_square = transfer * tangent_per_dot;
    const Real shrink = reciprocal(Real(1) + tangent_square);

    turn_log_ = max(turn_log_, rough_log(tangent_square));
    // A null column may still grow, or turn one that is not null, unless it is far smaller yet.
    constexpr Real inert = jacobi_null_square<Real> * Limits<Real>::epsilon * Limits<Real>::epsilon;
    if (turns && min(rough_log(p.square), rough_log(q.square)) > rough_log(inert)) {
      cosine_log_ = max(cosine_log_, rough_log(dot_square) - rough_log(product));
    }
    p.square = p.square - transfer;
    q.square = q.square + transfer;
    p.weight = p.weight * shrink;
    q.weight = q.weight * shrink;
    return {-(q_share * tangent_per_dot), p_share * tangent_per_dot};
  }

  /// Each pair keeps one of its columns as q, and takes as p what its neighbour sends: the next
  /// pair in an even round, and the one before in an odd one. item(c) is something of column c, and
  /// send(pair, p, q) sets q and returns what is sent.
  template <class Item, class Send>
  SHOAL_FN void pass_on(bool odd, Item item, Send send) {
    const auto sent =
        generate(Fixed<held>{}, [&](int k) { return send(k, item(2 * k), item(2 * k + 1)); });
    const int first = lane_ - place_;
    const int neighbour = odd ? (place_ == 0 ? first + ring - 1 : lane_ - 1)
                              : (place_ == ring - 1 ? first : lane_ + 1);
    repeat(Fixed<held>{}, [&](int k) {
      const auto x = sent[(k + (odd ? held - 1 : 1)) % held];
      const bool crosses = k == (odd ? 0 : held - 1);
      item(2 * k) = crosses ? team_.from_lane(x, is_holder() ? neighbour : lane_) : x;
    });
  }

  /// Turns and swaps the first Slots of each pair of part(c), and passes them on.
  template <int Slots, class Part>
  SHOAL_FN void apply(const Array<Turn, held>& turns, bool odd, Part part) {
    repeat(Fixed<Slots>{}, [&](int s) {
      pass_on(
          odd, [&](int c) -> Value& { return part(c)[s]; },
          [&](int k, Value x, Value& y) {
            // Resting is done with coefficients, and with a select only where that is free: GPUs
            // have no conditional fma for doubles.
            const bool rest = rests(k, odd);
            const Real crossing = select(rest, Real(0), Real(1));
            const Value sent = fma(x, select(rest, Value(1), turns[k].into_q), y * crossing);
            y = sizeof(Real) == 4 ? select(rest, y, fma(y, turns[k].into_p, x))
                                  : fma(y, select(rest, Value(1), turns[k].into_p), x * crossing);
            return sent;
          });
    });
  }

  SHOAL_FN void round(int index, bool odd) {
    const auto stored = dots<held>(
        [&](int k) -> auto& { return columns_[2 * k].a; },
        [&](int k) -> auto& { return columns_[2 * k + 1].a; });
    const auto turns = generate(Fixed<held>{}, [&](int k) {
      const Turn turn = find_turn(stored[k], columns_[2 * k], columns_[2 * k + 1], rests(k, odd));
      if (replays && team_.rank() < ring) logged(index, k) = turn;
      return turn;
    });
    apply<a_slots>(
        turns, odd, [&](int c) -> auto& { return columns_[c].a; });
    if (vectors_ && !replays)
      apply<v_slots>(
          turns, odd, [&](int c) -> auto& { return v_part(c); });
    const auto swap = [&](int k, Real p, Real& q) {
      const Real sent = select(rests(k, odd), p, q);
      q = select(rests(k, odd), q, p);
      return sent;
    };
    pass_on(
        odd, [&](int c) -> Real& { return columns_[c].square; }, swap);
    pass_on(
        odd, [&](int c) -> Real& { return columns_[c].weight; }, swap);
  }

  /// Exchanges A and V, and repeats the leg on V.
  SHOAL_FN void replay() {
    for_columns([&](Column& x, int c) {
      repeat(Fixed<v_slots>{}, [&](int s) { swap_values(x.a[s], v_entry(c, s)); });
    });
    team_.sync();
    for_rounds([&](int index, auto odd) SHOAL_INLINED {
      apply<v_slots>(
          generate(Fixed<held>{}, [&](int k) { return logged(index, k); }),
          odd, [&](int c) -> auto& { return v_part(c); });
    });
  }

  Team& team_;
  const SvdWork<Value>& work_;
  bool vectors_;
  int lane_;
  int place_;  // in the ring
  int part_;
  bool reversed_ = false;
  Array<Column, 2 * held> columns_;  // p and q of each pair
  int leg_length_ = 0;               // in pairs of rounds
  int cosine_log_ = 0;  // of the largest squared cosine of this sweep, less the log of 1
  int turn_log_ = 0;    // of the largest squared tangent
};

/// The iteration of svd_jacobi, for tiles in memory whose columns are known. Each lane is one
/// matrix. To replay, it needs vectors, and a team that no other runs in lockstep with.
template <Pairing Pairs, class TileA, class TileV, class Value>
SHOAL_FN bool jacobi_by_pairs(TileA& a, TileV& v, const SvdWork<Value>& work, bool vectors,
                              const JacobiLimits<RealOf<Value>>& limits) {
  using Held = ColumnPairs<Value, typename TileA::Team, Pairs, decltype(a.columns())::value>;
  constexpr int period =
      Held::settles_each_leg ? 1 : (Held::safe_sweeps < 4 ? Held::safe_sweeps : 4);
  if (vectors) set_identity(v);  // for the slots that hold no row
  a.team.sync();
  Held pairs(a, work, vectors);
  bool live = true;
  bool converged = false;
  SHOAL_ROLLED
  for (int legs = 0; a.team.any(live); ++legs) {
    const int leg = legs % Held::legs;
    const int sweeps = legs / Held::legs + 1;
    pairs.run_leg(leg);
    const bool ends = leg == Held::legs - 1;
    const bool orthogonal = ends && pairs.cosine_bound() <= limits.squared_tolerance(sweeps);
    const bool finishes = live && ends && (orthogonal || sweeps == limits.max_sweeps);
    const bool settles = finishes || sweeps % period == 0;
    if (a.team.any(settles)) pairs.settle(settles);
    if (a.team.any(finishes)) pairs.store(finishes, a, v);
    if (finishes) {  // the team then sweeps on with the rest of its warp, to no effect
      converged = orthogonal;
      live = false;
    }
  }
  // V has been parked over A's padding and its slots that hold no row.
  if (Pairs.replays) assign(a, [&](int i, int j) { return i < a.rows ? a.entry(i, j) : Value(0); });
  return converged;
}

}  // namespace shoal::inline SHOAL_ISA
