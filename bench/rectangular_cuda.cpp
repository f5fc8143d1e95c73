// The peers for QR and least squares on a GPU: the batched routines, and for a few large matrices,
// a loop over the others. None of them finds the rank, or fits a wide matrix.
#include <cuda_runtime_api.h>

#include "bench/cuda_libraries.hpp"
#include "bench/rectangular_peers.hpp"

namespace shoal::bench {
namespace {

using Task = support::RectangularTask;

template <class T>
class BatchedQr {
 public:
  explicit BatchedQr(const Designs<T>& designs)
      : d_(designs),
        a_(addresses(d_.a, d_.count, std::int64_t{d_.m} * d_.n)),
        b_(addresses(d_.b, d_.count, std::int64_t{d_.m} * d_.sides)),
        tau_(addresses(d_.tau, d_.count, d_.shorter())),
        info_(gpu(), d_.count) {}

  void geqrf() const {
    int info = 0;
    check(for_type<T>(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched,
                      cublasZgeqrfBatched)(cublas(), d_.m, d_.n, a_.data(), d_.m, tau_.data(),
                                           &info, d_.count));
  }

  void gels() const {
    int info = 0;
    check(for_type<T>(cublasSgelsBatched, cublasDgelsBatched, cublasCgelsBatched,
                      cublasZgelsBatched)(cublas(), CUBLAS_OP_N, d_.m, d_.n, d_.sides, a_.data(),
                                          d_.m, b_.data(), d_.m, &info, info_.data(), d_.count));
  }

 private:
  Designs<T> d_;
  Buffer<Native<T>*> a_;
  Buffer<Native<T>*> b_;
  Buffer<Native<T>*> tau_;
  Buffer<int> info_;
};

template <class T>
class QrOneByOne {
 public:
  explicit QrOneByOne(const Designs<T>& designs)
      : d_(designs), work_(gpu(), work_size()), info_(gpu(), 1) {}

  void geqrf() const {
    for (int item = 0; item < d_.count; ++item) factor(item);
  }

  void orgqr() const {
    const int k = d_.shorter();
    for (int item = 0; item < d_.count; ++item) {
      factor(item);
      // The reflectors below the diagonal come too, and are cleared when the error is measured.
      cudaMemcpy2DAsync(d_.triangle(item), k * sizeof(T), d_.matrix(item), d_.m * sizeof(T),
                        k * sizeof(T), d_.n, cudaMemcpyDeviceToDevice);
      check(for_type<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr)(
          cusolver(), d_.m, k, k, native(d_.matrix(item)), d_.m, native(d_.factors(item)),
          native(work_), static_cast<int>(work_.size()), info_.data()));
    }
  }

  void solve() const {
    alignas(Native<T>) T one = 1;
    for (int item = 0; item < d_.count; ++item) {
      factor(item);
      auto* a = native(d_.matrix(item));
      auto* b = native(d_.side(item));
      check(for_type<T>(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr)(
          cusolver(), CUBLAS_SIDE_LEFT, adjoint, d_.m, d_.sides, d_.n, a, d_.m,
          native(d_.factors(item)), b, d_.m, native(work_), static_cast<int>(work_.size()),
          info_.data()));
      check(for_type<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
          cublas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
          d_.n, d_.sides, native(&one), a, d_.m, b, d_.m));
    }
  }

 private:
  static constexpr cublasOperation_t adjoint = support::is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;

  void factor(int item) const {
    check(for_type<T>(cusolverDnSgeqrf, cusolverDnDgeqrf, cusolverDnCgeqrf, cusolverDnZgeqrf)(
        cusolver(), d_.m, d_.n, native(d_.matrix(item)), d_.m, native(d_.factors(item)),
        native(work_), static_cast<int>(work_.size()), info_.data()));
  }

  [[nodiscard]] int work_size() const {
    const int k = d_.shorter();
    int to_factor = 0;
    int to_follow = 0;
    check(for_type<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize,
                      cusolverDnCgeqrf_bufferSize, cusolverDnZgeqrf_bufferSize)(
        cusolver(), d_.m, d_.n, native(d_.a), d_.m, &to_factor));
    if (d_.sides > 0) {
      check(for_type<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize,
                        cusolverDnCunmqr_bufferSize, cusolverDnZunmqr_bufferSize)(
          cusolver(), CUBLAS_SIDE_LEFT, adjoint, d_.m, d_.sides, k, native(d_.a), d_.m,
          native(d_.tau), native(d_.b), d_.m, &to_follow));
    } else {
      check(for_type<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                        cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize)(
          cusolver(), d_.m, k, k, native(d_.a), d_.m, native(d_.tau), &to_follow));
    }
    return std::max(to_factor, to_follow);
  }

  Designs<T> d_;
  Buffer<T> work_;
  Buffer<int> info_;
};

/// A peer that calls this member of one of the classes above.
template <class T, class Library>
RectangularPeer<T> peer(const char* name, std::int64_t largest_batch,
                        void (Library::*member)() const, bool forms_q = false) {
  return {name, largest_batch,
          [=](const Designs<T>& designs) {
            return [=, library = std::make_shared<Library>(designs)] { (*library.*member)(); };
          },
          forms_q};
}

}  // namespace

template <class T>
std::vector<RectangularPeer<T>> cuda_qr_peers(const Task& task, int m, int n,
                                              std::int64_t matrices) {
  using B = BatchedQr<T>;
  using L = QrOneByOne<T>;
  constexpr std::int64_t few = 16;
  constexpr std::int64_t most = 1 << 20;
  const bool fits = task.function == support::RectangularFunction::lstsq;
  std::vector<RectangularPeer<T>> peers;
  if (fits && m < n) return peers;
  // Each kind is left out where it has no chance, and would take seconds to show it.
  const std::int64_t operations = std::int64_t{m} * n * std::min(m, n);
  if (matrices > 1 && (operations <= 1 << 24 || matrices > few)) {
    peers.push_back(fits ? peer<T>("gelsBatched", most, &B::gels)
                         : peer<T>("geqrfBatched", most, &B::geqrf));
  }
  if (matrices > few && std::int64_t{m} * n <= 1 << 13) return peers;
  if (fits) {
    peers.push_back(peer<T>("geqrf+ormqr+trsm", matrices == 1 ? 4 * most : few, &L::solve));
  } else if (task.forms_q()) {
    peers.push_back(peer<T>("geqrf+orgqr", few, &L::orgqr, true));
  } else {
    peers.push_back(peer<T>("geqrf", few, &L::geqrf));
  }
  return peers;
}

template std::vector<RectangularPeer<float>> cuda_qr_peers(const Task&, int, int, std::int64_t);
template std::vector<RectangularPeer<double>> cuda_qr_peers(const Task&, int, int, std::int64_t);
template std::vector<RectangularPeer<std::complex<float>>> cuda_qr_peers(const Task&, int, int,
                                                                         std::int64_t);
template std::vector<RectangularPeer<std::complex<double>>> cuda_qr_peers(const Task&, int, int,
                                                                          std::int64_t);

}  // namespace shoal::bench
