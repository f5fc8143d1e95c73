#include "bench/cuda_libraries.hpp"
#include "bench/svd_peers.hpp"

namespace shoal::bench {
namespace {

cusolverEigMode_t job(const Case& what) {
  return what.has("values") ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR;
}

/// cuSOLVER returns V by columns, which is the conjugate of Vh by rows.
template <class T>
Timing finish(const char* name, const Case& what, double seconds, support::SvdArrays<T>& arrays) {
  arrays.fetch();
  arrays.vh.matrices.layout = SHOAL_ROW_MAJOR;
  if constexpr (support::is_complex<T>) {
    for (T& x : arrays.vh.matrices.entries) x = std::conj(x);
  }
  return {name, seconds / static_cast<double>(arrays.a.matrices.count),
          sampled_error(what, arrays)};
}

template <class T>
Timing time_gesvdj(const Case& what, int count) {
  const int m = what.rows;
  const int n = what.columns;
  auto arrays = column_major_arrays<T>(what, count, gpu(), true);
  const Buffer<T> a(gpu(), arrays.a.buffer.size());  // it is overwritten
  const Buffer<int> info(gpu(), count);
  gesvdjInfo_t settings = nullptr;
  check(cusolverDnCreateGesvdjInfo(&settings));
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), job(what), m, n, native(a), m, arrays.s.buffer.data(),
                   native(arrays.u.buffer), m, native(arrays.vh.buffer), n, rest..., settings,
                   count));
  };
  int size = 0;
  call(for_type<T>(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
                   cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize),
       &size);
  const Buffer<T> work(gpu(), size);
  const auto solver = for_type<T>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched,
                                  cusolverDnCgesvdjBatched, cusolverDnZgesvdjBatched);
  const double seconds = seconds_on(
      gpu(), [&] { call(solver, native(work), size, info.data()); },
      [&] { queue_copy(gpu(), a.data(), arrays.a.buffer.data(), a.size() * sizeof(T)); });
  cusolverDnDestroyGesvdjInfo(settings);
  return finish("gesvdjBatched", what, seconds, arrays);
}

template <class T>
Timing time_gesvda(const Case& what, int count) {
  const int m = what.rows;
  const int n = what.columns;
  const long long tall = static_cast<long long>(m) * n;
  auto arrays = column_major_arrays<T>(what, count, gpu(), false);
  const Buffer<int> info(gpu(), count);
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), job(what), n, m, n, native(arrays.a.buffer), m, tall,
                   arrays.s.buffer.data(), n, native(arrays.u.buffer), m, tall,
                   native(arrays.vh.buffer), n, n * n, rest..., count));
  };
  int size = 0;
  call(for_type<T>(
           cusolverDnSgesvdaStridedBatched_bufferSize, cusolverDnDgesvdaStridedBatched_bufferSize,
           cusolverDnCgesvdaStridedBatched_bufferSize, cusolverDnZgesvdaStridedBatched_bufferSize),
       &size);
  const Buffer<T> work(gpu(), size);
  const auto solver = for_type<T>(cusolverDnSgesvdaStridedBatched, cusolverDnDgesvdaStridedBatched,
                                  cusolverDnCgesvdaStridedBatched, cusolverDnZgesvdaStridedBatched);
  const double seconds =
      seconds_on(gpu(), [&] { call(solver, native(work), size, info.data(), nullptr); });
  return finish("gesvdaStridedBatched", what, seconds, arrays);
}

}  // namespace

std::vector<Timing> cusolver_svd(const Case& what, std::int64_t count) {
  constexpr int largest_for_gesvdj = 32;
  std::vector<Timing> timings;
  support::with_type(what.dtype, [&]<class T>(T) {
    if (std::max(what.rows, what.columns) <= largest_for_gesvdj) {
      timings.push_back(time_gesvdj<T>(what, static_cast<int>(count)));
    }
    if (what.rows >= what.columns && !what.has("full")) {
      timings.push_back(time_gesvda<T>(what, static_cast<int>(count)));
    }
  });
  return timings;
}

}  // namespace shoal::bench
