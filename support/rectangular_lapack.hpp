// LAPACK's QR and least squares over the four types, as a reference and a peer.
#pragma once

#include "support/lapack.hpp"

namespace shoal::support {

/// For dense column-major m x n matrices that are not empty, with workspace that is allocated once.
/// Right-hand sides have max(m, n) rows, and are replaced by the solutions.
template <class T>
class LapackQr {
 public:
  using Real = RealType<T>;

  LapackQr(int m, int n, int sides = 0)
      : m_(m),
        n_(n),
        k_(std::min(m, n)),
        longer_(std::max(m, n)),
        sides_(sides),
        values_(k_),
        pivots_(n) {
    constexpr std::size_t block = 64;
    constexpr std::size_t fixed = 8192;  // for the triangular factors of blocks
    // More than any routine here asks for; gelsd may factor a wide matrix in its workspace.
    const std::size_t k = k_;
    work_.resize(fixed + block * (n + sides + 4 * k) + k * (k + sides) + longer_);
    real_work_.resize(is_complex<T> ? 2 * work_.size() : 0);
    integer_work_.resize(block * k);
  }

  void geqrf(T* a, T* tau) {
    check(for_type<T>(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work,
                      LAPACKE_zgeqrf_work)(LAPACK_COL_MAJOR, m_, n_, a, m_, tau, work_.data(),
                                           work_size()));
  }

  /// Replaces the reflectors by the first min(m, n) columns of Q.
  void orgqr(T* a, const T* tau) {
    check(for_type<T>(LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, LAPACKE_cungqr_work,
                      LAPACKE_zungqr_work)(LAPACK_COL_MAJOR, m_, k_, k_, a, m_, tau, work_.data(),
                                           work_size()));
  }

  /// Takes the rank to be full, and gives up at an exact zero on the diagonal of R.
  void gels(T* a, T* b) {
    for_type<T>(LAPACKE_sgels_work, LAPACKE_dgels_work, LAPACKE_cgels_work, LAPACKE_zgels_work)(
        LAPACK_COL_MAJOR, 'N', m_, n_, sides_, a, m_, b, longer_, work_.data(), work_size());
  }

  /// By a complete orthogonal decomposition. Returns the rank.
  int gelsy(T* a, T* b, Real rcond) {
    std::ranges::fill(pivots_, 0);
    int rank = 0;
    with_real_work([&](auto... real_work) {
      return for_type<T>(LAPACKE_sgelsy_work, LAPACKE_dgelsy_work, LAPACKE_cgelsy_work,
                         LAPACKE_zgelsy_work)(LAPACK_COL_MAJOR, m_, n_, sides_, a, m_, b, longer_,
                                              pivots_.data(), rcond, &rank, work_.data(),
                                              work_size(), real_work...);
    });
    return rank;
  }

  /// By an SVD. Returns the rank.
  int gelsd(T* a, T* b, Real rcond) {
    int rank = 0;
    with_real_work([&](auto... real_work) {
      return for_type<T>(LAPACKE_sgelsd_work, LAPACKE_dgelsd_work, LAPACKE_cgelsd_work,
                         LAPACKE_zgelsd_work)(LAPACK_COL_MAJOR, m_, n_, sides_, a, m_, b, longer_,
                                              values_.data(), rcond, &rank, work_.data(),
                                              work_size(), real_work..., integer_work_.data());
    });
    return rank;
  }

  /// Those that gelsd last found.
  [[nodiscard]] const std::vector<Real>& values() const { return values_; }

 private:
  static void check(int info) {
    if (info != 0) throw std::runtime_error("LAPACK failed with " + std::to_string(info));
  }

  template <class Call>
  void with_real_work(Call call) {
    if constexpr (is_complex<T>) {
      check(call(real_work_.data()));
    } else {
      check(call());
    }
  }

  [[nodiscard]] int work_size() const { return static_cast<int>(work_.size()); }

  int m_;
  int n_;
  int k_;
  int longer_;
  int sides_;
  std::vector<Real> values_;
  std::vector<int> pivots_;
  std::vector<T> work_;
  std::vector<Real> real_work_;
  std::vector<int> integer_work_;
};

}  // namespace shoal::support
