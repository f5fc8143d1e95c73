#pragma once

#include "bench/bench.hpp"
#include "support/lapack.hpp"
#include "support/svd_error.hpp"

namespace shoal::bench {

/// Each times what a library has for the case, in the layout that the library prefers.
std::vector<Timing> eigen_svd(const Case& what, std::int64_t count);
std::vector<Timing> cusolver_svd(const Case& what, std::int64_t count);

template <class T>
support::SvdArrays<T> column_major_arrays(const Case& what, std::int64_t count, Device device,
                                          bool full) {
  return {what.input<T>(count).in_layout(SHOAL_COLUMN_MAJOR), device, full};
}

/// The error of a sample of the fetched results. Values alone are compared with LAPACK's.
template <class T>
double sampled_error(const Case& what, const support::SvdArrays<T>& arrays) {
  const auto& a = arrays.a.matrices;
  const std::int64_t step = a.count * a.rows * a.columns / 50000 + 1;
  return what.has("values") ? support::values_error(a, arrays.s.matrices, step)
                            : support::svd_error(arrays, step).worst();
}

/// Times decompose(a, u, s, vh) on each matrix of column-major arrays on the host.
template <class T, class Decompose>
Timing time_loop(const char* name, const Case& what, std::int64_t count, Decompose decompose) {
  auto arrays = column_major_arrays<T>(what, count, host, what.has("full"));
  const auto matrix = [](auto& batch, std::int64_t item) {
    return batch.buffer.data() + item * batch.matrices.rows * batch.matrices.columns;
  };
  const double seconds = seconds_on(host, [&] {
    for (std::int64_t item = 0; item < count; ++item) {
      decompose(matrix(arrays.a, item), matrix(arrays.u, item), matrix(arrays.s, item),
                matrix(arrays.vh, item));
    }
  });
  arrays.fetch();
  return {name, seconds / static_cast<double>(count), sampled_error(what, arrays)};
}

}  // namespace shoal::bench
