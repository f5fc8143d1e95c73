// How a team runs a QR iteration. It is serial, so one thread runs it, and the team applies its
// rotations.
#pragma once

#include "shoal/algo/svd_work.hpp"

namespace shoal::inline SHOAL_ISA {

/// Sets the rotations in [first, last) to the identity.
template <class Value>
SHOAL_FN void clear_rotations(const SvdWork<Value>& work, int first, int last) {
  const Rotation<RealOf<Value>> identity{1, 0};
  SHOAL_ROLLED
  for (int j = first; j < last; ++j) work.record(j, identity, identity);
}

/// Diagonalizes work.values and work.couplings, and returns whether that converged. With `vectors`,
/// apply(span) follows each sweep. If Padded, the rotations outside the span are identities.
template <class Iteration, bool Padded, class Team, class Value, class Apply>
SHOAL_FN MaskOf<Value> iterate_qr(Team& team, int n, const SvdWork<Value>& work, bool vectors,
                                  Apply apply) {
  using Real = RealOf<Value>;
  team.sync_crew();
  const SvdWork<Value> client = work.of_team(team.client());
  Iteration qr(client.values, client.couplings);
  if (team.has_client()) qr.start(n);
  const auto record = [&](int j, auto... rotations) {
    if (vectors) client.record(j, rotations...);
  };
  Span span{0, whole_panels(n)};
  while (true) {
    if (team.has_client()) {
      const Span stale = span;
      span = qr.sweep(record);
      if (Padded && vectors) {
        clear_rotations(client, stale.first, min(stale.last, span.first));
        clear_rotations(client, max(stale.first, span.last), stale.last);
      }
      *client.span = span;
    }
    const bool busy = team.has_client() && span.first < span.last;
    if (!(vectors ? team.any_in_crew(busy) : busy)) break;
    if (!vectors) continue;
    apply(*work.span);
    team.sync_crew();
  }
  if (team.has_client()) client.couplings[0] = select(qr.converged(), Real(0), Real(1));
  team.sync_crew();
  return work.couplings[0] == Real(0);
}

}  // namespace shoal::inline SHOAL_ISA
