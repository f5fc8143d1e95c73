#include <iostream>

#include "bench/bench.hpp"
#include "bench/square_case.hpp"
#include "bench/square_peers.hpp"
#include "support/timing.hpp"

namespace shoal::bench {
namespace {

template <class T>
std::function<void()> lapack_action(const Systems<T>& s) {
  namespace lapack = support::lapack;
  constexpr int block_size = 64;
  return [s, work = std::vector<T>(s.n * block_size)]() mutable {
    const SquareFunction function = s.task.function;
    for (int item = 0; item < s.count; ++item) {
      T* a = s.matrix(s.a, item);
      T* x = s.side(s.x, item);
      if (function == SquareFunction::cholesky) {
        lapack::potrf(s.n, a);
      } else if (!s.task.substitutes()) {
        lapack::getrf(s.n, a, s.swaps(item));
      }
      if (function == SquareFunction::inv) lapack::getri(s.n, a, s.swaps(item), work);
      if (function == SquareFunction::solve || function == SquareFunction::lu_solve)
        lapack::getrs(s.n, s.sides, a, s.swaps(item), x);
      if (function == SquareFunction::cho_solve) lapack::potrs(s.n, s.sides, a, x);
      if (function == SquareFunction::solve_triangular) lapack::trtrs(s.n, s.sides, a, x);
    }
  };
}

template <class T>
std::vector<Peer<T>> peers(const SquareCase<T>& square, [[maybe_unused]] std::int64_t count,
                           Device device) {
  using enum Style;
  if (device.kind == SHOAL_CUDA) {
#ifdef SHOAL_BENCH_CUDA
    return cuda_peers<T>(square.task, square.n, square.sides, square.shared ? 1 : count);
#endif
  }
  const std::int64_t most = square.items_in(cpu_batch_entries<T>);
  std::vector<Peer<T>> found{{"LAPACK", in_place, most, lapack_action<T>}};
  if constexpr (!support::is_complex<T>)
    found.push_back({"Eigen", separate, most, eigen_action<T>});
  return found;
}

template <class T>
Timing time_peer(const Peer<T>& peer, const SquareCase<T>& square, support::SquareData<T> input,
                 std::int64_t count, Device device) {
  using enum Style;
  const int n = square.n;
  SquareTask task = square.task;
  if (peer.style != separate && task.is_determinant())
    task = {task.positive_definite ? SquareFunction::cholesky : SquareFunction::lu_factor};
  const int first_pivot = peer.style == separate ? 0 : 1;
  for (std::int32_t& pivot : input.pivots.entries) pivot += first_pivot;
  const support::SquareArrays<T> arrays(task, input, count, SHOAL_COLUMN_MAJOR, device);

  // A peer's `a` is a copy wherever it may be overwritten, since the error is measured against it.
  const bool copies_a =
      peer.style == inverts || (peer.style == in_place && task.function == SquareFunction::solve);
  const bool x_is_a = peer.style == in_place && !task.takes_sides();
  const Buffer<T> a(device, copies_a ? arrays.a.buffer.size() : 0);
  const Buffer<int> pivots(device, task.has_pivots() ? 0 : arrays.a.count * n);
  support::Matrices<T> identity(peer.style == inverts ? 1 : 0, n, n);
  for (int i = 0; i < n * identity.count; ++i) identity(0, i, i) = 1;
  const support::Tiled<T> identities(identity, identity.count * count, SHOAL_COLUMN_MAJOR, device);
  const Buffer<T>& start =
      (x_is_a ? arrays.a : (peer.style == inverts ? identities : arrays.b)).buffer;
  const std::function<void()> reset = [&] {
    queue_copy(device, a.data(), arrays.a.buffer.data(), a.size() * sizeof(T));
    queue_copy(device, arrays.x.buffer.data(), start.data(), start.size() * sizeof(T));
  };

  const auto action = peer.prepare(
      {.task = task,
       .count = static_cast<int>(arrays.a.count),
       .n = n,
       .sides = task.takes_sides() ? static_cast<int>(square.sides * count / arrays.a.count) : n,
       .a = (copies_a ? a : (x_is_a ? arrays.x : arrays.a).buffer).data(),
       .b = arrays.b.buffer.data(),
       .pivots = (task.has_pivots() ? arrays.pivots.buffer : pivots).data(),
       .x = arrays.x.buffer.data(),
       .log = arrays.log.buffer.data()});
  const double seconds = seconds_on(device, action, peer.style == separate ? nullptr : reset);
  return {peer.name, seconds / static_cast<double>(count), sampled_error(arrays, first_pivot)};
}

template <class T>
Result measure_type(const SquareCase<T>& square, Device device, bool with_peers) {
  const std::int64_t count = square.count(device);
  const support::SquareData<T> input = square.inputs(count);
  const support::SquareArrays<T> arrays(square.task, input, count, square.what.layout(), device);
  const auto call = [what = arrays.call()] { detail::square(what); };
  const double first_call = support::wall_seconds(call);
  const double seconds = seconds_on(device, call);
  Result result{{"shoal", seconds / static_cast<double>(count), sampled_error(arrays)},
                {},
                first_call,
                count,
                arrays.bytes(),
                support::error_bound(square.n, square.n)};
  if (!with_peers) return result;
  for (const Peer<T>& peer : peers(square, count, device)) {
    try {
      const std::int64_t capped =
          std::min({count, peer.largest_batch, square.items_in(gpu_peer_entries)});
      result.peers.push_back(time_peer(peer, square, input, capped, device));
    } catch (const std::exception& error) {  // a peer that refuses a case need not end the table
      std::cerr << square.what.text << ": " << peer.name << ": " << error.what() << "\n";
    }
  }
  return result;
}

}  // namespace

Operation square_operation(const std::string& name) {
  const SquareFunction function = square_function(name);
  const auto measure = [function](const Case& what, Device device, bool with_peers) {
    Result result{};
    support::with_type(what.dtype, [&]<class T>(T) {
      result = measure_type(SquareCase<T>(function, what), device, with_peers);
    });
    return result;
  };
  return {measure,
          function == SquareFunction::cholesky
              ? real_cases({"3x3", "8x8", "16x16", "32x32"})
              : real_cases({"3x3", "4x4", "6x6", "8x8", "16x16", "32x32"}),
          real_cases({"3x3", "6x6", "8x8", "16x16", "32x32", "64x64"})};
}

}  // namespace shoal::bench
