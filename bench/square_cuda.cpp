// The peers on a GPU: the batched routines, and for a few large matrices, a loop over the others.
#include "bench/cuda_libraries.hpp"
#include "bench/square_peers.hpp"

namespace shoal::bench {
namespace {

using support::SquareFunction;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

template <class T>
class Batched {
 public:
  explicit Batched(const Systems<T>& systems)
      : s_(systems),
        a_(addresses(s_.a, s_.count, std::int64_t{s_.n} * s_.n)),
        x_(addresses(s_.x, s_.count, std::int64_t{s_.n} * s_.sides)),
        info_(gpu(), s_.count) {}

  void getrf() const {
    check(for_type<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched,
                      cublasZgetrfBatched)(cublas(), s_.n, a_.data(), s_.n, s_.pivots, info_.data(),
                                           s_.count));
  }

  void getrs() const {
    int info = 0;  // this routine's is on the host
    check(for_type<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched,
                      cublasZgetrsBatched)(cublas(), CUBLAS_OP_N, s_.n, s_.sides, a_.data(), s_.n,
                                           s_.pivots, x_.data(), s_.n, &info, s_.count));
  }

  void getri() const {
    check(for_type<T>(cublasSgetriBatched, cublasDgetriBatched, cublasCgetriBatched,
                      cublasZgetriBatched)(cublas(), s_.n, a_.data(), s_.n, s_.pivots, x_.data(),
                                           s_.n, info_.data(), s_.count));
  }

  void matinv() const {
    check(for_type<T>(cublasSmatinvBatched, cublasDmatinvBatched, cublasCmatinvBatched,
                      cublasZmatinvBatched)(cublas(), s_.n, a_.data(), s_.n, x_.data(), s_.n,
                                            info_.data(), s_.count));
  }

  void potrf() const {
    check(for_type<T>(cusolverDnSpotrfBatched, cusolverDnDpotrfBatched, cusolverDnCpotrfBatched,
                      cusolverDnZpotrfBatched)(cusolver(), lower, s_.n, a_.data(), s_.n,
                                               info_.data(), s_.count));
  }

  void potrs() const {
    check(for_type<T>(cusolverDnSpotrsBatched, cusolverDnDpotrsBatched, cusolverDnCpotrsBatched,
                      cusolverDnZpotrsBatched)(cusolver(), lower, s_.n, s_.sides, a_.data(), s_.n,
                                               x_.data(), s_.n, info_.data(), s_.count));
  }

  void trsm() const { triangular_solve(CUBLAS_OP_N); }
  void trsm_adjoint() const { triangular_solve(CUBLAS_OP_C); }

 private:
  void triangular_solve(cublasOperation_t operation) const {
    alignas(Native<T>) T one = 1;
    check(for_type<T>(cublasStrsmBatched, cublasDtrsmBatched, cublasCtrsmBatched,
                      cublasZtrsmBatched)(cublas(), CUBLAS_SIDE_LEFT, lower, operation,
                                          CUBLAS_DIAG_NON_UNIT, s_.n, s_.sides, native(&one),
                                          a_.data(), s_.n, x_.data(), s_.n, s_.count));
  }

  Systems<T> s_;
  Buffer<Native<T>*> a_;
  Buffer<Native<T>*> x_;
  Buffer<int> info_;
};

template <class T>
class OneByOne {
 public:
  explicit OneByOne(const Systems<T>& systems)
      : s_(systems), work_(gpu(), work_size()), info_(gpu(), 1) {}

  void getrf() const {
    each([&](auto* a, auto* /*x*/, int* pivots) {
      return for_type<T>(cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf)(
          cusolver(), s_.n, s_.n, a, s_.n, native(work_), pivots, info_.data());
    });
  }

  void getrs() const {
    each([&](auto* a, auto* x, int* pivots) {
      return for_type<T>(cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs, cusolverDnZgetrs)(
          cusolver(), CUBLAS_OP_N, s_.n, s_.sides, a, s_.n, pivots, x, s_.n, info_.data());
    });
  }

  void potrf() const {
    each([&](auto* a, auto* /*x*/, int* /*pivots*/) {
      return for_type<T>(cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf)(
          cusolver(), lower, s_.n, a, s_.n, native(work_), static_cast<int>(work_.size()),
          info_.data());
    });
  }

  void potrs() const {
    each([&](auto* a, auto* x, int* /*pivots*/) {
      return for_type<T>(cusolverDnSpotrs, cusolverDnDpotrs, cusolverDnCpotrs, cusolverDnZpotrs)(
          cusolver(), lower, s_.n, s_.sides, a, s_.n, x, s_.n, info_.data());
    });
  }

  void trsm() const {
    alignas(Native<T>) T one = 1;
    each([&](auto* a, auto* x, int* /*pivots*/) {
      return for_type<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
          cublas(), CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, s_.n, s_.sides,
          native(&one), a, s_.n, x, s_.n);
    });
  }

 private:
  template <class Call>
  void each(Call call) const {
    for (int item = 0; item < s_.count; ++item)
      check(call(native(s_.matrix(s_.a, item)), native(s_.side(s_.x, item)), s_.swaps(item)));
  }

  [[nodiscard]] int work_size() const {
    int for_lu = 0;
    int for_cholesky = 0;
    check(for_type<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize,
                      cusolverDnCgetrf_bufferSize, cusolverDnZgetrf_bufferSize)(
        cusolver(), s_.n, s_.n, native(s_.a), s_.n, &for_lu));
    check(for_type<T>(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize,
                      cusolverDnCpotrf_bufferSize, cusolverDnZpotrf_bufferSize)(
        cusolver(), lower, s_.n, native(s_.a), s_.n, &for_cholesky));
    return std::max(for_lu, for_cholesky);
  }

  Systems<T> s_;
  Buffer<T> work_;
  Buffer<int> info_;
};

/// A peer that calls these members of one of the classes above, in turn.
template <class T, class Library, class... Later>
Peer<T> peer(const char* name, Style style, std::int64_t largest_batch,
             void (Library::*first)() const, Later... later) {
  return {name, style, largest_batch, [=](const Systems<T>& systems) {
            return [=, library = std::make_shared<Library>(systems)] {
              for (const auto step : {first, later...}) (*library.*step)();
            };
          }};
}

template <class T>
std::vector<Peer<T>> batched_peers(const support::SquareTask& task, int n, int sides) {
  using enum Style;
  using B = Batched<T>;
  constexpr std::int64_t most = 1 << 20;
  constexpr std::int64_t most_for_potrs = 65535;  // which fits any dimension of a grid
  constexpr int largest_for_matinv = 32;
  if (task.is_hermitian()) return {peer<T>("potrfBatched", in_place, most, &B::potrf)};
  std::vector<Peer<T>> peers;
  switch (task.function) {
    case SquareFunction::solve:
      return {peer<T>("getrf+getrsBatched", in_place, most, &B::getrf, &B::getrs)};
    case SquareFunction::inv:
      if (n <= largest_for_matinv)
        peers.push_back(peer<T>("matinvBatched", inverts, most, &B::matinv));
      peers.push_back(peer<T>("getrf+getriBatched", inverts, most, &B::getrf, &B::getri));
      peers.push_back(peer<T>("getrf+getrsBatched", inverts, most, &B::getrf, &B::getrs));
      return peers;
    case SquareFunction::lu_solve:
      return {peer<T>("getrsBatched", in_place, most, &B::getrs)};
    case SquareFunction::cho_solve:
      if (sides == 1) peers.push_back(peer<T>("potrsBatched", in_place, most_for_potrs, &B::potrs));
      peers.push_back(peer<T>("trsmBatched twice", in_place, most, &B::trsm, &B::trsm_adjoint));
      return peers;
    case SquareFunction::solve_triangular:
      return {peer<T>("trsmBatched", in_place, most, &B::trsm)};
    default:
      return {peer<T>("getrfBatched", in_place, most, &B::getrf)};
  }
}

template <class T>
Peer<T> looping_peer(const support::SquareTask& task, std::int64_t most) {
  using enum Style;
  using L = OneByOne<T>;
  if (task.is_hermitian()) return peer<T>("potrf", in_place, most, &L::potrf);
  switch (task.function) {
    case SquareFunction::solve:
    case SquareFunction::inv:
      return peer<T>("getrf+getrs", task.takes_sides() ? in_place : inverts, most, &L::getrf,
                     &L::getrs);
    case SquareFunction::lu_solve:
      return peer<T>("getrs", in_place, most, &L::getrs);
    case SquareFunction::cho_solve:
      return peer<T>("potrs", in_place, most, &L::potrs);
    case SquareFunction::solve_triangular:
      return peer<T>("trsm", in_place, most, &L::trsm);
    default:
      return peer<T>("getrf", in_place, most, &L::getrf);
  }
}

}  // namespace

template <class T>
std::vector<Peer<T>> cuda_peers(const support::SquareTask& task, int n, int sides,
                                std::int64_t matrices) {
  // Each kind is left out where it has no chance, and would take seconds to show it.
  constexpr std::int64_t few = 16;
  std::vector<Peer<T>> peers;
  if (matrices > 1 && (n <= 512 || matrices > few)) peers = batched_peers<T>(task, n, sides);
  if (matrices <= few || n > 128)
    peers.push_back(looping_peer<T>(task, matrices == 1 ? 1 << 22 : few));
  return peers;
}

template std::vector<Peer<float>> cuda_peers(const support::SquareTask&, int, int, std::int64_t);
template std::vector<Peer<double>> cuda_peers(const support::SquareTask&, int, int, std::int64_t);
template std::vector<Peer<std::complex<float>>> cuda_peers(const support::SquareTask&, int, int,
                                                           std::int64_t);
template std::vector<Peer<std::complex<double>>> cuda_peers(const support::SquareTask&, int, int,
                                                            std::int64_t);

}  // namespace shoal::bench
