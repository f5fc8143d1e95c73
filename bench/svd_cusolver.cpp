// The peers on a GPU: the batched routines, and where they have none that is accurate, a loop.
#include "bench/cuda_libraries.hpp"
#include "bench/svd_peers.hpp"

namespace shoal::bench {
namespace {

/// One routine's arrays.
template <class T>
struct Trial {
  static constexpr cudaDataType type = support::is_complex<T>
                                           ? (sizeof(T) == 8 ? CUDA_C_32F : CUDA_C_64F)
                                           : (sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F);
  static constexpr cudaDataType real = sizeof(RealType<T>) == 4 ? CUDA_R_32F : CUDA_R_64F;

  int m;
  int n;
  int count;
  bool full;
  cusolverEigMode_t job;
  SvdBatch<T> batch;
  Buffer<T> copy{gpu(), batch.a.buffer.size()};
  Buffer<int> info{gpu(), static_cast<std::size_t>(count)};
  Native<T>* u = native(batch.u.buffer);
  RealType<T>* s = batch.s.buffer.data();
  Native<T>* v = native(batch.vh.buffer);
  Native<T>* a;  // which is overwritten

  Trial(const Case& what, Factors factors, std::int64_t matrices, bool full_form = false)
      : m(what.rows),
        n(what.columns),
        count(static_cast<int>(matrices)),
        full(full_form),
        job(what.has("values") ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR),
        batch(what, factors, count, SHOAL_COLUMN_MAJOR, gpu(), full),
        a(factors == Factors::eigh ? u : native(copy)) {}

  Timing time(const char* name, const std::function<void()>& action, bool gives_v = true) {
    const double seconds = seconds_on(gpu(), action, [&] {
      queue_copy(gpu(), a, batch.a.buffer.data(), copy.size() * sizeof(T));
    });
    return {name, seconds / count, batch.sampled_error(gives_v)};
  }

  /// For a routine that counts its workspace in entries. call(function, rest...) passes the rest.
  template <class Call, class Sizer, class Solver, class... More>
  Timing time_typed(const char* name, Call call, Sizer sizer, Solver solver, More... more) {
    int size = 0;
    call(sizer, &size);
    const Buffer<T> work(gpu(), size);
    return time(name, [&] { call(solver, native(work), size, info.data(), more...); });
  }

  /// For one that counts it in bytes, on the device and on the host.
  template <class Call, class Sizer, class Solver, class... More>
  Timing time_generic(const char* name, bool gives_v, Call call, Sizer sizer, Solver solver,
                      More... more) {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(sizer, &device_bytes, &host_bytes);
    const Buffer<char> on_device(gpu(), device_bytes);
    std::vector<char> on_host(host_bytes);
    const auto action = [&] {
      call(solver, on_device.data(), device_bytes, on_host.data(), host_bytes, info.data(),
           more...);
    };
    return time(name, action, gives_v);
  }
};

template <class Settings>
Settings created(cusolverStatus_t (*create)(Settings*)) {
  static Settings settings = nullptr;
  if (settings == nullptr) check(create(&settings));
  return settings;
}

#define SHOAL_TYPED(real, complex)                                                   \
  for_type<T>(cusolverDnS##real##_bufferSize, cusolverDnD##real##_bufferSize,        \
              cusolverDnC##complex##_bufferSize, cusolverDnZ##complex##_bufferSize), \
      for_type<T>(cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex,        \
                  cusolverDnZ##complex)

template <class T>
Timing gesvdj_batched(Trial<T> t) {
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), t.job, t.m, t.n, t.a, t.m, t.s, t.u, t.m, t.v, t.n, rest...,
                   created(cusolverDnCreateGesvdjInfo), t.count));
  };
  return t.time_typed("gesvdjBatched", call, SHOAL_TYPED(gesvdjBatched, gesvdjBatched));
}

template <class T>
Timing gesvda(Trial<T> t) {
  const long long tall = static_cast<long long>(t.m) * t.n;
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), t.job, t.n, t.m, t.n, t.a, t.m, tall, t.s, t.n, t.u, t.m, tall, t.v,
                   t.n, t.n * t.n, rest..., t.count));
  };
  return t.time_typed("gesvdaStridedBatched", call,
                      SHOAL_TYPED(gesvdaStridedBatched, gesvdaStridedBatched), nullptr);
}

template <class T>
Timing gesvdj(Trial<T> t) {
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), t.job, t.full ? 0 : 1, t.m, t.n, t.a, t.m, t.s, t.u, t.m, t.v, t.n,
                   rest..., created(cusolverDnCreateGesvdjInfo)));
  };
  return t.time_typed("gesvdj", call, SHOAL_TYPED(gesvdj, gesvdj));
}

template <class T>
Timing gesvd(Trial<T> t) {
  const signed char job = t.job == CUSOLVER_EIG_MODE_NOVECTOR ? 'N' : (t.full ? 'A' : 'S');
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), created(cusolverDnCreateParams), job, job, t.m, t.n, t.type, t.a,
                   t.m, t.real, t.s, t.type, t.u, t.m, t.type, t.v, t.n, t.type, rest...));
  };
  return t.time_generic("gesvd", false, call, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd);
}

template <class T>
Timing gesvdp(Trial<T> t) {
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), created(cusolverDnCreateParams), t.job, t.full ? 0 : 1, t.m, t.n,
                   t.type, t.a, t.m, t.real, t.s, t.type, t.u, t.m, t.type, t.v, t.n, t.type,
                   rest...));
  };
  double perturbation = 0;
  return t.time_generic("gesvdp", true, call, cusolverDnXgesvdp_bufferSize, cusolverDnXgesvdp,
                        &perturbation);
}

template <class T>
Timing syevj_batched(Trial<T> t) {
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), t.job, CUBLAS_FILL_MODE_LOWER, t.n, t.a, t.n, t.s, rest...,
                   created(cusolverDnCreateSyevjInfo), t.count));
  };
  return t.time_typed("syevjBatched", call, SHOAL_TYPED(syevjBatched, heevjBatched));
}

/// With `count`, it is the batched one.
template <class T, class Sizer, class Solver, class... Count>
Timing syev(const char* name, Trial<T> t, Sizer sizer, Solver solver, Count... count) {
  const auto call = [&](auto function, auto... rest) {
    check(function(cusolver(), created(cusolverDnCreateParams), t.job, CUBLAS_FILL_MODE_LOWER, t.n,
                   t.type, t.a, t.n, t.real, t.s, t.type, rest..., count...));
  };
  return t.time_generic(name, false, call, sizer, solver);
}

template <class T>
std::vector<Timing> peers(const Case& what, Factors factors, std::int64_t count) {
  constexpr int largest_for_jacobi = 32;
  const bool small = std::max(what.rows, what.columns) <= largest_for_jacobi;
  const bool tall = what.rows >= what.columns;
  const bool full = what.has("full");
  std::vector<Timing> timings;
  if (factors == Factors::eigh) {
    if (small) timings.push_back(syevj_batched<T>({what, factors, count}));
    timings.push_back(syev<T>("XsyevBatched", {what, factors, count},
                              cusolverDnXsyevBatched_bufferSize, cusolverDnXsyevBatched, count));
    if (count == 1) {
      timings.push_back(
          syev<T>("syevd", {what, factors, 1}, cusolverDnXsyevd_bufferSize, cusolverDnXsyevd));
    }
    return timings;
  }
  if (small) timings.push_back(gesvdj_batched<T>({what, factors, count, true}));
  const bool approximates = tall && !full && !what.has("accurate");
  if (approximates) timings.push_back(gesvda<T>({what, factors, count}));
  if (small || (approximates && count > 1)) return timings;
  // These wait for the GPU, so a loop takes as long for each matrix as one call.
  if (tall) timings.push_back(gesvd<T>({what, factors, 1, full}));
  if (what.has("accurate")) return timings;
  timings.push_back(gesvdj<T>({what, factors, 1, full}));
  if (tall) timings.push_back(gesvdp<T>({what, factors, 1, full}));
  return timings;
}

}  // namespace

std::vector<Timing> cusolver_peers(const Case& what, Factors factors, std::int64_t count) {
  std::vector<Timing> timings;
  support::with_type(what.dtype, [&]<class T>(T) { timings = peers<T>(what, factors, count); });
  return timings;
}

}  // namespace shoal::bench
