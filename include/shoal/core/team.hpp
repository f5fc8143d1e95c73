// A team is the set of threads that hold one matrix (or one pack of matrices) between them.
//
//   size, rank()        how many threads there are, and which one this is
//   sync()              orders the team's accesses to the memory that it shares
//   combine(items, op)  reduces each item over the team; every thread gets the same bits
//   broadcast(items, rank)  gives every thread the items of that one
//   any(mask)           syncs, and says whether the mask is true in some lane of some thread
//
// A team of several threads is made of groups that can read each other's registers:
//
//   lanes                    the threads in a group
//   from_lane(value, lane)   the value that the group's thread `lane` passes
//   combine_in_group         as combine, over the group, or over each <Lanes> of its threads
//   serial_rank()            a numbering whose first threads should do what few of them must
//
// Serial work would leave most of a team idle, so the teams of a crew pool theirs: neighbouring
// threads each do it for one team, their client.
//
//   has_client()        whether this thread does such work
//   client()            the client's index, less that of this thread's own team
//   sync_crew(), any_in_crew(mask)
//
// Every thread must reach each of these calls. Teams that run in lockstep share the answer of
// `any`, as the lanes of a pack do, so work done under it must not change a matrix that had no need
// of it.
#pragma once

#include "shoal/core/complex.hpp"
#include "shoal/core/loops.hpp"

namespace shoal::inline SHOAL_ISA {

/// The team of one thread.
struct Solo {
  static constexpr int size = 1;
  SHOAL_FN static int rank() { return 0; }
  SHOAL_FN static void sync() {}

  template <class T, int N, class Op>
  SHOAL_FN static void combine(Array<T, N>& /*items*/, Op /*op*/) {}

  template <class T, int N>
  SHOAL_FN static void broadcast(Array<T, N>& /*items*/, int /*rank*/) {}

  template <class Mask>
  SHOAL_FN static bool any(Mask mask) {
    using shoal::any;
    return any(mask);
  }

  SHOAL_FN static bool has_client() { return true; }
  SHOAL_FN static int client() { return 0; }
  SHOAL_FN static void sync_crew() {}
  SHOAL_FN static bool any_in_crew(bool mask) { return mask; }
};

struct Sum {
  template <class T>
  SHOAL_FN T operator()(T x, T y) const {
    return x + y;
  }
};

struct Maximum {
  template <class T>
  SHOAL_FN T operator()(T x, T y) const {
    return max(x, y);
  }
};

struct Minimum {
  template <class T>
  SHOAL_FN T operator()(T x, T y) const {
    return min(x, y);
  }
};

template <class Team, class T, class Op>
SHOAL_FN T combined(Team& team, T value, Op op) {
  Array<T, 1> items{{value}};
  team.combine(items, op);
  return items[0];
}

/// Shares [0, count) among the team's threads.
template <class Team, class Extent, class Body>
SHOAL_FN void share(Team& team, Extent count, Body body) {
  if constexpr (Team::size == 1) {
    repeat(count, body);
  } else {
    SHOAL_ROLLED
    for (int i = team.rank(); i < count; i += Team::size) body(i);
  }
}

}  // namespace shoal::inline SHOAL_ISA
