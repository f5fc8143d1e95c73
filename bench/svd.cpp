#include "bench/svd_peers.hpp"
#include "support/timing.hpp"

namespace shoal::bench {
namespace {

/// Peers take up to a thousand times as long, so they get a shorter batch that still fills them.
constexpr std::int64_t gpu_peer_count = 1 << 15;
constexpr std::int64_t cpu_peer_elements = 1 << 15;

/// Those of a polar decomposition only take the SVD.
template <class T>
std::vector<Timing> peers(const Case& what, Factors ours, Device device, std::int64_t count) {
  const Factors factors = is_hermitian(ours) ? Factors::eigh : Factors::svd;
  if (device.kind == SHOAL_CUDA) {
#ifdef SHOAL_BENCH_CUDA
    return cusolver_peers(what, factors, std::min(count, gpu_peer_count));
#endif
  }
  count = std::clamp<std::int64_t>(cpu_peer_elements / what.rows / what.columns, 1, count);
  std::vector<Timing> timings = eigen_peers(what, factors, count);
  const bool vectors = !what.has("values");
  const auto add = [&](const char* name, auto driver) {
    timings.push_back(time_loop<T>(name, what, factors, count, driver));
  };
  if (factors == Factors::eigh) {
    add("LAPACK syev", support::LapackEigh<T>(false, what.rows, vectors));
    add("LAPACK syevd", support::LapackEigh<T>(true, what.rows, vectors));
  } else {
    using Lapack = support::LapackSvd<T>;
    for (const auto& [name, driver] : {std::pair{"LAPACK gesvd", Lapack::Driver::gesvd},
                                       {"LAPACK gesdd", Lapack::Driver::gesdd}})
      add(name, Lapack(driver, what.rows, what.columns, vectors, what.has("full")));
  }
  return timings;
}

template <class T>
Result measure_type(const Case& what, Factors factors, Device device, bool with_peers) {
  const std::int64_t count = what.count(
      device.kind == SHOAL_CUDA ? gpu_svd_entries : cpu_batch_entries<T> * get_num_threads());
  SvdBatch<T> batch(what, factors, count, what.layout(), device, what.has("full"));
  const auto call = [&] { support::decompose(factors, batch.call()); };
  const double first_call = support::wall_seconds(call);
  const double seconds = seconds_on(device, call);
  return {{"shoal", seconds / static_cast<double>(count), batch.sampled_error()},
          with_peers ? peers<T>(what, factors, device, count) : std::vector<Timing>{},
          first_call,
          count,
          batch.bytes(),
          support::error_bound(what.rows, what.columns)};
}

}  // namespace

std::vector<Timing> svd_peers(const Case& what, Device device, std::int64_t count) {
  count = std::min(count, what.count(gpu_svd_entries));
  std::vector<Timing> timings;
  support::with_type(what.dtype,
                     [&]<class T>(T) { timings = peers<T>(what, Factors::svd, device, count); });
  return timings;
}

Operation svd_operation(const std::string& name) {
  const auto measure = [name](const Case& what, Device device, bool with_peers) {
    Result result{};
    support::with_type(what.dtype, [&]<class T>(T) {
      result = measure_type<T>(what, factors_of(name, what), device, with_peers);
    });
    return result;
  };
  if (name == "svd") {
    return {measure, real_cases({"2x2", "3x3", "4x4", "8x8", "16x16", "32x32", "64x16"}),
            real_cases({"2x2", "3x3", "4x4", "6x6", "8x8", "16x16", "32x32", "64x64", "128x128",
                        "32x16", "64x16", "128x8"})};
  }
  return {measure, real_cases({"2x2", "3x3", "4x4", "8x8", "16x16", "32x32"}),
          real_cases({"2x2", "3x3", "4x4", "6x6", "8x8", "16x16", "32x32", "64x64", "128x128"})};
}

}  // namespace shoal::bench
