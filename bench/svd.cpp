#include "bench/svd_peers.hpp"
#include "support/timing.hpp"

namespace shoal::bench {
namespace {

constexpr std::int64_t gpu_batch_elements = 1 << 23;
/// Peers take up to a thousand times as long, so they get a shorter batch that still fills them.
constexpr std::int64_t gpu_peer_count = 1 << 15;
constexpr std::int64_t cpu_peer_elements = 1 << 15;

template <class T>
std::vector<Timing> peers(const Case& what, Device device, std::int64_t count) {
  if (device.kind == SHOAL_CUDA) {
#ifdef SHOAL_BENCH_CUDA
    return cusolver_svd(what, std::min(count, gpu_peer_count));
#endif
  }
  count = std::min(count, what.count(cpu_peer_elements));
  std::vector<Timing> timings = eigen_svd(what, count);
  using Lapack = support::LapackSvd<T>;
  for (const auto& [name, driver] : {std::pair{"LAPACK gesvd", Lapack::Driver::gesvd},
                                     {"LAPACK gesdd", Lapack::Driver::gesdd}}) {
    timings.push_back(time_loop<T>(
        name, what, count,
        Lapack(driver, what.rows, what.columns, !what.has("values"), what.has("full"))));
  }
  return timings;
}

template <class T>
Result measure_type(const Case& what, Device device, bool with_peers) {
  const bool vectors = !what.has("values");
  const std::int64_t count = what.count(
      device.kind == SHOAL_CUDA ? gpu_batch_elements : cpu_batch_entries<T> * get_num_threads());
  support::SvdArrays<T> arrays(what.input<T>(count), device, what.has("full"));
  const SvdOptions options{.max_sweeps = what.max_sweeps()};
  const auto call = [&] {
    if (vectors) return svd(arrays.a.view, arrays.u.view, arrays.s.view, arrays.vh.view, options);
    svdvals(arrays.a.view, arrays.s.view, options);
  };
  const double first_call = support::wall_seconds(call);
  const double seconds = seconds_on(device, call);
  arrays.fetch();
  const std::size_t entries =
      arrays.a.buffer.size() + (vectors ? arrays.u.buffer.size() + arrays.vh.buffer.size() : 0);
  return {{"shoal", seconds / static_cast<double>(count), sampled_error(what, arrays)},
          with_peers ? peers<T>(what, device, count) : std::vector<Timing>{},
          first_call,
          count,
          entries * sizeof(T) + arrays.s.buffer.size() * sizeof(RealType<T>),
          support::error_bound(what.rows, what.columns)};
}

Result measure(const Case& what, Device device, bool with_peers) {
  Result result{};
  support::with_type(what.dtype,
                     [&]<class T>(T) { result = measure_type<T>(what, device, with_peers); });
  return result;
}

}  // namespace

std::vector<Timing> svd_peers(const Case& what, Device device, std::int64_t count) {
  count = std::min(count, what.count(gpu_batch_elements));
  std::vector<Timing> timings;
  support::with_type(what.dtype, [&]<class T>(T) { timings = peers<T>(what, device, count); });
  return timings;
}

Operation svd_operation() {
  return {measure, real_cases({"2x2", "3x3", "4x4", "8x8", "16x16", "32x32", "64x16"}),
          real_cases({"2x2", "3x3", "4x4", "6x6", "8x8", "16x16", "32x32", "64x64", "32x16",
                      "64x16", "128x8"})};
}

}  // namespace shoal::bench
