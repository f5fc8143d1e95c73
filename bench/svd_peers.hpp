#pragma once

#include "bench/bench.hpp"
#include "bench/svd_case.hpp"

namespace shoal::bench {

/// Each times what a library has for the case, in the layout that the library prefers. The factors
/// are svd or eigh.
std::vector<Timing> eigen_peers(const Case& what, Factors factors, std::int64_t count);
std::vector<Timing> cusolver_peers(const Case& what, Factors factors, std::int64_t count);

/// Times decompose(a, u, s, vh) on each matrix of column-major arrays on the host.
template <class T, class Decompose>
Timing time_loop(const char* name, const Case& what, Factors factors, std::int64_t count,
                 Decompose decompose) {
  SvdBatch<T> batch(what, factors, count, SHOAL_COLUMN_MAJOR, host, what.has("full"));
  const double seconds = seconds_on(host, [&] {
    for (std::int64_t item = 0; item < count; ++item)
      decompose(batch.a.at(item), batch.u.at(item), batch.s.at(item), batch.vh.at(item));
  });
  return {name, seconds / static_cast<double>(count), batch.sampled_error()};
}

}  // namespace shoal::bench
