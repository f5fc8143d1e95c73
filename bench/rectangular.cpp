#include <iostream>

#include "bench/bench.hpp"
#include "bench/rectangular_case.hpp"
#include "bench/rectangular_peers.hpp"
#include "support/timing.hpp"

namespace shoal::bench {
namespace {

using support::Matrices;
using support::RectangularArrays;
using support::RectangularData;
using support::Tiled;

/// A peer that calls step(lapack, designs, item) on each item.
template <class T, class Step>
RectangularPeer<T> lapack_peer(const char* name, std::int64_t most, Step step,
                               bool forms_q = false) {
  return {name, most,
          [step](const Designs<T>& d) {
            return [step, d, lapack = support::LapackQr<T>(d.m, d.n, d.sides)]() mutable {
              for (int item = 0; item < d.count; ++item) step(lapack, d, item);
            };
          },
          forms_q};
}

template <class T>
std::vector<RectangularPeer<T>> cpu_peers(const RectangularCase<T>& subject) {
  using Lapack = support::LapackQr<T>;
  const RectangularTask& task = subject.task;
  const std::int64_t most = subject.items_in(cpu_batch_entries<T>);
  std::vector<RectangularPeer<T>> peers;
  if (subject.fits && (subject.what.has("deficient") || task.cutoff || task.has_values)) {
    const auto rcond = static_cast<RealType<T>>(
        task.cutoff.value_or(rank_tolerance<RealType<T>>(std::min(subject.m, subject.n))));
    const auto add = [&](const char* name, auto solver) {
      peers.push_back(lapack_peer<T>(name, most, [=](Lapack& lapack, const Designs<T>& d, int i) {
        d.rank[i] = (lapack.*solver)(d.matrix(i), d.side(i), rcond);
      }));
    };
    add("LAPACK gelsd", &Lapack::gelsd);
    if (!task.has_values) add("LAPACK gelsy", &Lapack::gelsy);
    return peers;
  }
  if (subject.fits) {
    peers.push_back(lapack_peer<T>(
        "LAPACK gels", most,
        [](Lapack& lapack, const Designs<T>& d, int i) { lapack.gels(d.matrix(i), d.side(i)); }));
  } else {
    const bool forms_q = task.forms_q();
    const auto step = [forms_q](Lapack& lapack, const Designs<T>& d, int i) {
      lapack.geqrf(d.matrix(i), d.factors(i));
      if (!forms_q) return;
      for (int j = 0; j < d.n; ++j)
        std::copy_n(d.matrix(i) + j * d.m, d.shorter(), d.triangle(i) + j * d.shorter());
      lapack.orgqr(d.matrix(i), d.factors(i));
    };
    peers.push_back(
        lapack_peer<T>(forms_q ? "LAPACK geqrf+orgqr" : "LAPACK geqrf", most, step, forms_q));
  }
  if constexpr (!support::is_complex<T>) {
    if (subject.m >= subject.n && task.forms_q())
      peers.push_back({"Eigen", most, eigen_qr_action<T>, !subject.fits});
  }
  return peers;
}

/// Peers take no weights, so each item gets its own weighted copy, which is not timed.
template <class T>
RectangularData<T> with_weights_applied(const RectangularData<T>& input, std::int64_t count) {
  count = std::min(count, input.count());
  const auto weighted = [&](const Matrices<T>& from) {
    Matrices<T> to(count, from.rows, from.columns);
    for (std::int64_t item = 0; item < count; ++item) {
      to.each(item, [&](T& x, int i, int j) {
        x = from(item % from.count, i, j) * std::sqrt(input.weights(item, 0, i));
      });
    }
    return to;
  };
  return {weighted(input.a), weighted(input.b)};
}

/// The leading part of each matrix, padded with zeros. With `upper`, that of its upper triangle.
template <class T>
Matrices<T> reshaped(const Matrices<T>& from, int rows, int columns, bool upper = false) {
  Matrices<T> to(from.count, rows, columns, SHOAL_COLUMN_MAJOR);
  for (std::int64_t item = 0; item < to.count; ++item) {
    to.each(item, [&](T& x, int i, int j) {
      if (i < from.rows && (!upper || i <= j)) x = from(item, i, j);
    });
  }
  return to;
}

template <class T>
Timing time_peer(const RectangularPeer<T>& peer, const RectangularCase<T>& subject,
                 const RectangularData<T>& input, std::int64_t count, Device device) {
  const int m = subject.m;
  const int n = subject.n;
  const int k = std::min(m, n);
  const RectangularTask task{.function = subject.task.function,
                             .form = peer.forms_q ? QrForm::reduced : QrForm::raw,
                             .cutoff = subject.task.cutoff};
  const auto tiled = [&]<class Entry>(const Matrices<Entry>& pattern, std::int64_t matrices) {
    return Tiled<Entry>(pattern, matrices, SHOAL_COLUMN_MAJOR, device);
  };
  const std::int64_t matrices = input.a.count < input.count() ? 1 : count;
  const Matrices<T> sides = reshaped(input.b, std::max(m, n), subject.sides);
  const std::array start{tiled(input.a, matrices), tiled(sides, subject.fits ? count : 0)};
  const std::array work{tiled(input.a, matrices), tiled(sides, start[1].count)};
  const Tiled<T> tau = tiled(Matrices<T>(1, 1, k), matrices);
  const Tiled<T> r = tiled(Matrices<T>(1, k, n), peer.forms_q ? count : 0);
  const Tiled<std::int32_t> rank(matrices, 1, 1, SHOAL_COLUMN_MAJOR, device);
  rank.fill(k);
  const auto action = peer.prepare({.count = static_cast<int>(matrices),
                                    .m = m,
                                    .n = n,
                                    .sides = static_cast<int>(subject.sides * count / matrices),
                                    .a = work[0].buffer.data(),
                                    .b = work[1].buffer.data(),
                                    .tau = tau.buffer.data(),
                                    .r = r.buffer.data(),
                                    .rank = rank.buffer.data()});
  const double seconds = seconds_on(device, action, [&] {
    for (const int i : {0, 1}) {
      queue_copy(device, work[i].buffer.data(), start[i].buffer.data(),
                 start[i].buffer.size() * sizeof(T));
    }
  });

  // The first items, as shoal would have returned them.
  const std::int64_t sample = std::min(count, subject.items_in(1 << 12));
  RectangularArrays<T> arrays(task, input, sample, SHOAL_COLUMN_MAJOR, host);
  const auto place = [&]<class Entry>(Tiled<Entry>& to, const Tiled<Entry>& from, bool upper) {
    const auto part = from.fetch(0, std::min(sample, from.count));
    to = {reshaped(part, to.rows, to.columns, upper), sample, SHOAL_COLUMN_MAJOR, host};
  };
  if (subject.fits) {
    place(arrays.x, work[1], false);
    place(arrays.rank, rank, false);
    arrays.residuals = {0, 0, 0};
  } else {
    place(arrays.x, peer.forms_q ? work[0] : tau, false);
    place(arrays.r, peer.forms_q ? r : work[0], peer.forms_q);
  }
  return {peer.name, seconds / static_cast<double>(count), sampled_error(arrays)};
}

template <class T>
std::vector<Timing> time_peers(const RectangularCase<T>& subject, RectangularData<T> input,
                               std::int64_t count, Device device) {
  const RectangularTask& task = subject.task;
  if (!subject.fits && task.function != RectangularFunction::qr) {
    // These peers only decompose.
    const bool vectors = task.function == RectangularFunction::pinv;
    return svd_peers(Case(subject.what.text + (vectors ? "" : ",values")), device, count);
  }
  RectangularCase<T> theirs = subject;
  theirs.shared = subject.shared && !task.weighted;
  count = std::min(count, theirs.items_in(gpu_peer_entries));
  if (task.weighted) input = with_weights_applied(input, theirs.items_in(1 << 21));
  std::vector<RectangularPeer<T>> peers = cpu_peers(theirs);
#ifdef SHOAL_BENCH_CUDA
  if (device.kind == SHOAL_CUDA)
    peers = cuda_qr_peers<T>(task, subject.m, subject.n, theirs.shared ? 1 : count);
#endif
  std::vector<Timing> timings;
  for (const RectangularPeer<T>& peer : peers) {
    try {
      timings.push_back(
          time_peer(peer, theirs, input, std::min(count, peer.largest_batch), device));
    } catch (const std::exception& error) {  // a peer that refuses a case need not end the table
      std::cerr << subject.what.text << ": " << peer.name << ": " << error.what() << "\n";
    }
  }
  return timings;
}

template <class T>
Result measure_type(const RectangularCase<T>& subject, Device device, bool with_peers) {
  const std::int64_t count = subject.count(device);
  const RectangularData<T> input = subject.inputs(count);
  const RectangularArrays<T> arrays(subject.task, input, count, subject.what.layout(), device);
  const auto call = [&] { arrays.run(); };
  const double first_call = support::wall_seconds(call);
  const double seconds = seconds_on(device, call);
  return {{"shoal", seconds / static_cast<double>(count), sampled_error(arrays)},
          with_peers ? time_peers(subject, input, count, device) : std::vector<Timing>{},
          first_call,
          count,
          arrays.bytes(),
          support::blocked_error_bound(subject.m, subject.n)};
}

}  // namespace

Operation rectangular_operation(const std::string& name) {
  const RectangularFunction function = rectangular_function(name);
  const auto measure = [function](const Case& what, Device device, bool with_peers) {
    Result result{};
    support::with_type(what.dtype, [&]<class T>(T) {
      result = measure_type(RectangularCase<T>(function, what), device, with_peers);
    });
    return result;
  };
  if (function == RectangularFunction::qr) {
    return {measure, real_cases({"8x3", "16x8", "32x16", "64x7", "32x32"}),
            real_cases({"8x3", "16x8", "32x16", "64x7", "128x32", "32x32"})};
  }
  return {measure, real_cases({"8x3", "16x8", "32x16", "64x7"}),
          real_cases({"8x3", "16x8", "32x16", "64x7", "128x32"})};
}

}  // namespace shoal::bench
