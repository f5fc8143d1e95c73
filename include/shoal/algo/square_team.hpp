// A square matrix whose rows are dealt out to a team of several threads. Every thread must call
// each function that takes one.
#pragma once

#include "shoal/algo/square_guard.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// Rows hold whole panels, so three entries move as four.
template <int N>
inline constexpr int packet_length = N < 3 ? N : whole_panels(N);

template <int N, class T>
SHOAL_FN Array<T, N> read_packet(const T* from, Fixed<N> width) {
  const auto packet = *reinterpret_cast<const Packet<T, packet_length<N>>*>(from);
  return generate(width, [&](int c) { return packet.items[c]; });
}

template <int N, class T>
SHOAL_FN void write_packet(T* to, const Array<T, N>& values) {
  Packet<T, packet_length<N>> packet{};
  repeat(Fixed<N>{}, [&](int c) { packet.items[c] = values[c]; });
  *reinterpret_cast<decltype(packet)*>(to) = packet;
}

/// An N x N matrix in memory that the team shares, which a factorisation replaces with its factors.
/// Slot s of thread t is row s * Team::size + t. It is worked on in registers from column FirstHeld
/// on: the columns before, which are finished soonest, stay in memory. Rows and vectors hold whole
/// panels, and are aligned to 16 bytes. Each Sharing steps of a factorisation (1, 4 or 8) run the
/// same code.
template <class ValueType, class Team, int N, int FirstHeld, int Sharing>
struct TeamSquare {
  using Value = ValueType;
  static constexpr int n = N;
  static constexpr int team_size = Team::size;
  static constexpr int team_lanes = Team::lanes;
  static constexpr int first_held = FirstHeld;
  static constexpr int stretch = whole_panels(Sharing);
  static_assert(FirstHeld % stretch == 0 && FirstHeld < N);
  static constexpr Fixed<(N + Team::size - 1) / Team::size> slots{};

  Team& team;
  Value* entries;
  int pitch;
  Value* lines;           // two vectors, which steps use in turn to pass a row or a column round
  Value* inverses;        // of the diagonal; for solves only
  RealOf<Value>* scales;  // see balance.hpp
  int* order;             // the row of A that each row of P A is
  int* pivots;
  int* row_weights;  // see lu_team_watch.hpp
  int* column_sizes;
  Value held[slots.value][N - FirstHeld];

  SHOAL_FN Value& operator()(int i, int j) const { return entries[i * pitch + j]; }
  SHOAL_FN Value* line(int step) const { return lines + step % 2 * whole_panels(N); }
  SHOAL_FN static bool is_held(int column) { return FirstHeld == 0 || column >= FirstHeld; }
  SHOAL_FN int row(int slot) const { return slot * Team::size + team.rank(); }
  SHOAL_FN bool has_row(int slot) const { return (slot + 1) * Team::size <= N || row(slot) < N; }

  /// Calls body(start, width) for the panels from column `from` on.
  template <class Body>
  SHOAL_FN static void for_panels(int from, Body body) {
    for_chunks<4>(from, Fixed<N>{}, body);
  }

  /// The same for an algorithm's outer loop, with a stretch of columns in place of a panel. It is
  /// too long for a compiler to unroll by itself.
  template <int Start = 0, class Body>
  SHOAL_FN static void for_stretches(Body body) {
    if constexpr (Start < N) {
      body(Start, Fixed<(N - Start < stretch ? N - Start : stretch)>{});
      for_stretches<Start + stretch>(body);
    }
  }

  /// Calls body(step) for each column of a stretch.
  template <int Width, class Body>
  SHOAL_FN static void for_steps(Fixed<Width> width, Body body) {
    if constexpr (Sharing == 1) {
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
    if (is_held(start))
      return generate(width, [&](int c) { return held[slot][start - FirstHeld + c]; });
    return has_row(slot) ? read_stored(slot, start, width) : filled(width, Value(0));
  }

  template <int Width>
  SHOAL_FN void write(int slot, int start, const Array<Value, Width>& values) {
    if (is_held(start)) {
      repeat(Fixed<Width>{}, [&](int c) { held[slot][start - FirstHeld + c] = values[c]; });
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
    for_panels(FirstHeld, [&](int start, auto width) {
      repeat(slots, [&](int slot) { write(slot, start, read_stored(slot, start, width)); });
    });
  }
};

template <class A>
concept HeldByTeam = requires {
  A::first_held;
};

}  // namespace shoal::inline SHOAL_ISA
