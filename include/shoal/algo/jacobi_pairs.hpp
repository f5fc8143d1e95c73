// Jacobi sweeps for a team that holds the matrix by pairs of columns. In odd-even order a round
// then moves one column of each thread to a neighbour, and needs no reduction unless the rows are
// split too.
#pragma once

#include "shoal/algo/pair_turner.hpp"
#include "shoal/algo/svd_work.hpp"

namespace shoal::inline SHOAL_ISA {

/// One thread's part of some neighbouring pairs of columns of A, and of V below them. In a small
/// team, each thread works out its pair's turn. Otherwise turns are pooled: one thread works out
/// each, from dot products that it gets through shared memory.
template <class Value, class Team, Pairing Pairs, int Columns>
class ColumnPairs {
  using Real = RealOf<Value>;
  static constexpr int held = Pairs.pairs_each;
  static constexpr bool replays = Pairs.replays;
  static constexpr bool pooled = Pairs.pools(Team::size, Team::lanes);
  static constexpr int ring = Pairs.ring(Columns);
  static constexpr int pairs = held * ring;  // made up with zero columns
  static constexpr int near_parts = Team::lanes / ring;
  static constexpr int parts = Pairs.parts(Columns, Team::size, Team::lanes);
  static constexpr int a_slots = (Pairs.max_rows + parts - 1) / parts;
  static constexpr int v_slots = (Columns + parts - 1) / parts;
  static constexpr PairPool pool_at = Pairs.pool(Columns, Team::size);
  static_assert(pairs <= Team::size);

 public:
  /// A sweep can halve a weight once for each column, so they must be settled this often.
  static constexpr int safe_sweeps = LimitsOf<Value>::max_exponent / 2 / (2 * pairs);
  static constexpr bool settles_each_leg = replays || safe_sweeps == 0;
  static constexpr int legs =
      settles_each_leg ? (pairs + Pairs.longest_leg - 1) / Pairs.longest_leg : 1;

  template <class Tile>
  SHOAL_FN ColumnPairs(const Tile& a, const SvdWork<Value>& work, bool vectors)
      : team_(a.team),
        work_(work),
        vectors_(vectors),
        lane_(team_.rank() % Team::lanes),
        place_(lane_ % ring),
        part_(lane_ / ring + team_.rank() / Team::lanes * near_parts),
        turned_(pooled ? team_.serial_rank() : place_) {
    for_columns([&](int c) {
      repeat(Fixed<a_slots>{}, [&](int s) {
        a_[c][s] = exists(c) && row(s) < a.rows ? a.entry(row(s), column(c)) : Value(0);
      });
    });
    if (replays) team_.sync();
    for_columns([&](int c) {
      repeat(Fixed<v_slots>{}, [&](int s) {
        v_entry(c, s) = exists(c) && row(s) == column(c) ? Value(1) : Value(0);
      });
    });
  }

  /// The legs of a sweep bring every two columns together once, which reverses their order.
  SHOAL_FN void run_leg(int leg) {
    if (leg == 0) turner_.start_sweep();
    const auto squares = pair_squares<a_slots>(a_);
    turner_.p.square = squares[0] * turner_.p.weight;
    turner_.q.square = squares[1] * turner_.q.weight;
    leg_length_ = (leg + 1) * pairs / legs - leg * pairs / legs;
    for_rounds([&](int index, auto odd) SHOAL_INLINED { round(index, odd); });
    if (leg == legs - 1) reversed_ = !reversed_;
  }

  SHOAL_FN Real cosine_bound() { return turner_.cosine_bound(team_, Columns); }

  /// If `wanted`, multiplies the weights in.
  SHOAL_FN void settle(bool wanted) {
    if constexpr (replays) replay();
    // V's norm is what the weight stands for, without the rounding that it has gathered.
    const auto squares = vectors_ ? pair_squares<v_slots>(v_registers()) : Array<Real, 2>{};
    const auto factor_of = [&](ColumnSize<Real>& size, Real v_square) {
      const Real root =
          vectors_ ? rsqrt(v_square + Real(safe_square<Real>)) : size.weight * rsqrt(size.weight);
      size.weight = select(wanted, Real(1), size.weight);
      return Value(select(wanted, root, Real(1)));
    };
    const auto factors = share_turns(0, [&] {
      return Turn<Value>{factor_of(turner_.p, squares[0]), factor_of(turner_.q, squares[1])};
    });
    for_columns([&](int c) {
      const Real factor = real(c % 2 == 0 ? factors[c / 2].into_p : factors[c / 2].into_q);
      repeat(Fixed<v_slots>{}, [&](int s) {
        if (vectors_) v_registers()[c][s] = v_registers()[c][s] * factor;
        if (replays) swap_values(a_[c][s], v_entry(c, s));
      });
      repeat(Fixed<a_slots>{}, [&](int s) { a_[c][s] = a_[c][s] * factor; });
    });
  }

  /// If `wanted`, writes the settled columns back in their first order, and their squared norms to
  /// work.values.
  template <class TileA, class TileV>
  SHOAL_FN void store(bool wanted, const TileA& a, const TileV& v) {
    const auto squares = pair_squares<a_slots>(a_);
    repeat(Fixed<2>{}, [&](int side) {
      const int j = column_at(2 * (turned_ % ring * held + turned_ / ring) + side);
      if (wanted && (pooled ? turned_ < pairs : part_ == 0) && j < Columns)
        work_.values[j] = squares[side];
    });
    for_columns([&](int c) {
      repeat(Fixed<v_slots>{}, [&](int s) {
        if (wanted && exists(c) && vectors_ && row(s) < Columns)
          v.entry(row(s), column(c)) = v_entry(c, s);
      });
    });
    if (replays) team_.sync();
    for_columns([&](int c) {
      repeat(Fixed<a_slots>{}, [&](int s) {
        if (wanted && exists(c) && row(s) < a.rows) a.entry(row(s), column(c)) = a_[c][s];
      });
    });
  }

 private:
  SHOAL_FN bool is_holder() const { return Team::lanes % ring == 0 || lane_ < near_parts * ring; }
  SHOAL_FN int row(int slot) const { return slot * parts + part_; }

  /// Which of the matrix's columns is at a position, or is this thread's c-th, between sweeps.
  SHOAL_FN int column_at(int position) const {
    return reversed_ ? 2 * pairs - 1 - position : position;
  }
  SHOAL_FN int column(int c) const { return column_at(2 * held * place_ + c); }
  SHOAL_FN bool exists(int c) const { return is_holder() && column(c) < Columns; }

  /// Where V stays, and the registers in which it is worked on.
  SHOAL_FN Value& v_entry(int c, int slot) {
    if constexpr (replays) {
      return work_.parked[(c * v_slots + slot) * Team::size + team_.rank()];
    } else {
      return v_[c][slot];
    }
  }
  SHOAL_FN auto& v_registers() {
    if constexpr (replays) {
      return a_;
    } else {
      return v_;
    }
  }

  /// In the pool, the k-th pair of the threads at a place in the ring is number k * ring + place.
  SHOAL_FN Turn<Value>& pooled_turn(int round, int pair) const {
    return reinterpret_cast<Turn<Value>*>(work_.pool)[(replays ? round * pairs : 0) + pair];
  }
  SHOAL_FN ColumnSize<Real>& pooled_size(int pair) const {
    constexpr int start = pool_at.sizes;
    return reinterpret_cast<ColumnSize<Real>*>(work_.pool + start)[pair];
  }
  SHOAL_FN Value& pooled_dot(int k, int rank) const {
    constexpr int start = pool_at.dots;
    return work_.pool[start + k * (Team::size + ring) + rank];
  }

  template <class Body>
  SHOAL_FN static void for_columns(Body body) {
    repeat(Fixed<2 * held>{}, body);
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

  template <int Count, class Term>
  SHOAL_FN static Value sum_of(Term add) {
    constexpr int chains = Count >= 16 * held ? 4 : 2;
    auto sums = filled(Fixed<chains>{}, Value(0));
    repeat(Fixed<Count>{}, [&](int s) { sums[s % chains] = add(sums[s % chains], s); });
    if constexpr (chains == 4) return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return sums[0] + sums[1];
  }

  /// Starts on x^H y for each pair, where x and y are its columns `first` and `second`, over the
  /// first Slots of all the parts. Returns a function that gives that of the turner's pair.
  template <int Slots, class Part>
  SHOAL_FN auto start_dots(const Part& part, int first, int second) {
    const auto own = generate(Fixed<held>{}, [&](int k) {
      return sum_of<Slots>([&](Value sum, int s) {
        return fma(conj(part[2 * k + first][s]), part[2 * k + second][s], sum);
      });
    });
    if constexpr (pooled) {
      repeat(Fixed<held>{}, [&](int k) { pooled_dot(k, team_.rank()) = own[k]; });
      team_.sync();
      return [this] {
        const Value* const terms = &pooled_dot(turned_ / ring, turned_ % ring);
        return sum_of<parts>([&](Value sum, int i) {
          const Value term = terms[i / near_parts * Team::lanes + i % near_parts * ring];
          return i < 2 ? term : sum + term;
        });
      };
    } else {
      return [total = sum_in_warp(own[0])] { return total; };
    }
  }

  SHOAL_FN Value sum_in_warp(Value sum) {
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
  }

  /// Those of the turner's two columns.
  template <int Slots, class Part>
  SHOAL_FN Array<Real, 2> pair_squares(const Part& part) {
    return generate(Fixed<2>{}, [&](int side) SHOAL_INLINED {
      const auto total = start_dots<Slots>(part, side, side);
      const Real squares = turned_ < pairs ? real(total()) : Real(1);
      if (pooled) team_.sync();
      return squares;
    });
  }

  SHOAL_FN Array<Turn<Value>, held> own_turns(int round) const {
    return generate(Fixed<held>{}, [&](int k) { return pooled_turn(round, k * ring + place_); });
  }

  /// Calls find() in each turner, and returns what it gives for each of this thread's pairs.
  template <class Find>
  SHOAL_FN Array<Turn<Value>, held> share_turns(int round, Find find) {
    if constexpr (pooled) {
      if (turned_ < pairs) pooled_turn(round, turned_) = find();
      team_.sync();
      return own_turns(round);
    } else {
      return {{find()}};
    }
  }

  /// After a turn, each pair keeps one column as q, and takes as p what a neighbour sends: the next
  /// pair in an even round, and the one before in an odd one. This is the lane that sends here.
  SHOAL_FN int sender(bool odd) const {
    const int step = odd ? (place_ == 0 ? ring - 1 : -1) : (place_ == ring - 1 ? 1 - ring : 1);
    return is_holder() ? lane_ + step : lane_;
  }

  /// Turns the first Slots of each pair, and passes them on.
  template <int Slots, class Part>
  SHOAL_FN void apply(const Array<Turn<Value>, held>& turns, bool odd, Part& part) {
    repeat(Fixed<Slots>{}, [&](int s) {
      const auto sent = generate(Fixed<held>{}, [&](int k) {
        // In odd rounds the last pair is the two ends, which are no neighbours. It rests by its
        // coefficients, and by a select only where that is free: GPUs have none for doubles.
        const bool rest = odd && k == held - 1 && place_ == ring - 1;
        const Real crossing = select(rest, Real(0), Real(1));
        const Value x = part[2 * k][s];
        const Value y = part[2 * k + 1][s];
        part[2 * k + 1][s] = sizeof(Real) == 4
                                 ? select(rest, y, fma(y, turns[k].into_p, x))
                                 : fma(y, select(rest, Value(1), turns[k].into_p), x * crossing);
        return fma(x, select(rest, Value(1), turns[k].into_q), y * crossing);
      });
      repeat(Fixed<held>{}, [&](int k) {
        const Value x = sent[(k + (odd ? held - 1 : 1)) % held];
        part[2 * k][s] = k == (odd ? 0 : held - 1) ? team_.from_lane(x, sender(odd)) : x;
      });
    });
  }

  SHOAL_FN void round(int index, bool odd) {
    const auto dot = start_dots<a_slots>(a_, 0, 1);
    const auto turns = share_turns(index, [&]() SHOAL_INLINED {
      const bool rest = odd && turned_ == pairs - 1;
      const Turn<Value> turn = turner_.find_turn(dot(), rest || (!pooled && !is_holder()));
      if (!rest) swap_values(turner_.p, turner_.q);
      if constexpr (pooled) pooled_size(turned_) = turner_.p;
      return turn;
    });
    apply<a_slots>(turns, odd, a_);
    if constexpr (!replays) {
      if (vectors_) apply<v_slots>(turns, odd, v_);
    }
    if constexpr (pooled) {
      const int from = (turned_ % ring * held + turned_ / ring + (odd ? pairs - 1 : 1)) % pairs;
      turner_.p = pooled_size(from % held * ring + from / held);
    } else {
      turner_.p = {team_.from_lane(turner_.p.square, sender(odd)),
                   team_.from_lane(turner_.p.weight, sender(odd))};
    }
  }

  /// Exchanges A and V, and repeats the leg on V.
  SHOAL_FN void replay() {
    for_columns([&](int c) {
      repeat(Fixed<v_slots>{}, [&](int s) { swap_values(a_[c][s], v_entry(c, s)); });
    });
    for_rounds([&](int index, auto odd)
                   SHOAL_INLINED { apply<v_slots>(own_turns(index), odd, a_); });
  }

  Team& team_;
  const SvdWork<Value>& work_;
  bool vectors_;
  int lane_;
  int place_;  // in the ring
  int part_;
  int turned_;  // the pair that this thread works out, if there is such a pair
  bool reversed_ = false;
  int leg_length_ = 0;                        // in pairs of rounds
  Array<Array<Value, a_slots>, 2 * held> a_;  // p and q of each pair
  Array<Array<Value, replays ? 1 : v_slots>, 2 * held> v_;
  PairTurner<Value> turner_;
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
