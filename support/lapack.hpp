// LAPACK's drivers for singular values and eigenvalues over the four types, as a reference and a
// peer.
#pragma once

#include <array>
#include <complex>

#define lapack_complex_float std::complex<float>    // NOLINT(readability-identifier-naming)
#define lapack_complex_double std::complex<double>  // NOLINT(readability-identifier-naming)
#include <lapacke.h>

#include "support/matrices.hpp"

namespace shoal::support {

/// Picks the function for T from those for float, double and their complex types.
template <class T, class... Functions>
auto for_type(Functions... functions) {
  return std::get<View<T>::dtype>(std::tuple{functions...});
}

/// Decomposes column-major m x n matrices one at a time, with workspace that is allocated once.
template <class T>
class LapackSvd {
 public:
  enum class Driver { gesvd, gesdd };

  LapackSvd(Driver driver, int m, int n, bool vectors, bool full = false)
      : driver_(driver),
        job_(vectors ? (full ? 'A' : 'S') : 'N'),
        m_(m),
        n_(n),
        vh_rows_(full ? n : std::min(m, n)),
        copy_(static_cast<std::size_t>(m) * n),
        work_(1),
        real_work_(static_cast<std::size_t>(std::min(m, n)) * (7 * std::max(m, n) + 7)),
        integer_work_(8 * static_cast<std::size_t>(std::min(m, n))) {
    call(nullptr, nullptr, nullptr, -1);
    work_.resize(static_cast<std::size_t>(std::real(work_[0])));
  }

  void operator()(const T* a, T* u, RealType<T>* s, T* vh) {
    std::copy_n(a, copy_.size(), copy_.begin());
    call(u, s, vh, static_cast<int>(work_.size()));
  }

 private:
  void call(T* u, RealType<T>* s, T* vh, int work_size) {
    const auto run = [&](auto... real_work) {
      if (driver_ == Driver::gesvd) {
        return for_type<T>(LAPACKE_sgesvd_work, LAPACKE_dgesvd_work, LAPACKE_cgesvd_work,
                           LAPACKE_zgesvd_work)(LAPACK_COL_MAJOR, job_, job_, m_, n_, copy_.data(),
                                                m_, s, u, m_, vh, vh_rows_, work_.data(), work_size,
                                                real_work...);
      }
      return for_type<T>(LAPACKE_sgesdd_work, LAPACKE_dgesdd_work, LAPACKE_cgesdd_work,
                         LAPACKE_zgesdd_work)(LAPACK_COL_MAJOR, job_, m_, n_, copy_.data(), m_, s,
                                              u, m_, vh, vh_rows_, work_.data(), work_size,
                                              real_work..., integer_work_.data());
    };
    int info = 0;
    if constexpr (is_complex<T>) {
      info = run(real_work_.data());
    } else {
      info = run();
    }
    if (info != 0) throw std::runtime_error("LAPACK's SVD failed with " + std::to_string(info));
  }

  Driver driver_;
  char job_;
  int m_;
  int n_;
  int vh_rows_;
  std::vector<T> copy_;
  std::vector<T> work_;
  std::vector<RealType<T>> real_work_;
  std::vector<int> integer_work_;
};

/// Likewise for the lower triangles of n x n Hermitian matrices, by divide and conquer or by QR.
template <class T>
class LapackEigh {
 public:
  LapackEigh(bool divides, int n, bool vectors)
      : divides_(divides),
        job_(vectors ? 'V' : 'N'),
        n_(n),
        work_(2 * std::size_t{1} * n * n + 70 * n + 1),
        real_work_(work_.size()),
        integer_work_(5 * n + 3) {}

  void operator()(const T* a, T* v, RealType<T>* w, T* /*unused*/ = nullptr) {
    std::copy_n(a, std::size_t{1} * n_ * n_, v);
    const auto size = static_cast<int>(work_.size());
    const auto call = [&](auto driver, auto... more_work) {
      if (driver(LAPACK_COL_MAJOR, job_, 'L', n_, v, n_, w, work_.data(), size, more_work...) != 0)
        throw std::runtime_error("LAPACK's eigenvalues failed");
    };
    const auto by_qr =
        for_type<T>(LAPACKE_ssyev_work, LAPACKE_dsyev_work, LAPACKE_cheev_work, LAPACKE_zheev_work);
    const auto dividing = for_type<T>(LAPACKE_ssyevd_work, LAPACKE_dsyevd_work, LAPACKE_cheevd_work,
                                      LAPACKE_zheevd_work);
    const auto integers = static_cast<int>(integer_work_.size());
    if constexpr (is_complex<T>) {
      divides_ ? call(dividing, real_work_.data(), size, integer_work_.data(), integers)
               : call(by_qr, real_work_.data());
    } else {
      divides_ ? call(dividing, integer_work_.data(), integers) : call(by_qr);
    }
  }

 private:
  bool divides_;
  char job_;
  int n_;
  std::vector<T> work_;
  std::vector<RealType<T>> real_work_;
  std::vector<int> integer_work_;
};

/// LAPACK's eigenvalues of one Hermitian matrix, in double precision.
template <class T>
std::vector<double> reference_eigenvalues(const Matrices<T>& a, std::int64_t item) {
  using Wide = Widened<T, double>;
  Matrices<Wide> copy(2, a.rows, a.rows, SHOAL_COLUMN_MAJOR);
  copy.each(0, [&](Wide& x, int i, int j) { x = a(item, i, j); });
  std::vector<double> values(a.rows);
  LapackEigh<Wide>(false, a.rows, false)(&copy(0, 0, 0), &copy(1, 0, 0), values.data());
  return values;
}

/// LAPACK's singular values of one matrix, in double precision. They come from its Jacobi driver,
/// since the others take values within 100 eps of each other for equal.
template <class T>
std::vector<double> reference_values(const Matrices<T>& a, std::int64_t item) {
  using Wide = Widened<T, double>;
  const int m = std::max(a.rows, a.columns);
  const int n = std::min(a.rows, a.columns);
  Matrices<Wide> tall(1, m, n, SHOAL_COLUMN_MAJOR);
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) tall(0, i, j) = m == a.rows ? a(item, i, j) : a(item, j, i);
  }
  std::vector<double> values(n);
  std::array<double, 7> scale{};
  std::array<int, 3> counts{};
  const int info = for_type<Wide>(nullptr, LAPACKE_dgejsv, nullptr, LAPACKE_zgejsv)(
      LAPACK_COL_MAJOR, 'F', 'N', 'N', 'R', 'N', 'N', m, n, tall.entries.data(), m, values.data(),
      nullptr, m, nullptr, n, scale.data(), counts.data());
  if (info != 0) throw std::runtime_error("LAPACK's gejsv failed with " + std::to_string(info));
  for (double& value : values) value *= scale[0] / scale[1];
  return values;
}

/// How far the singular values of every `step`-th matrix, or its eigenvalues, are from LAPACK's,
/// relative to the largest and in units of the type's epsilon. NaN counts as infinity.
template <class T>
double values_error(const Matrices<T>& a, const Matrices<RealType<T>>& s, std::int64_t step = 1,
                    bool eigenvalues = false) {
  double worst = 0;
  for (std::int64_t item = 0; item < a.count; item += step) {
    const auto exact = eigenvalues ? reference_eigenvalues(a, item) : reference_values(a, item);
    const double largest = std::max(std::abs(exact.front()), std::abs(exact.back()));
    for (int j = 0; j < s.columns; ++j) {
      const double gap = std::abs(s(item, 0, j) - exact[j]);
      if (std::isnan(gap)) return std::numeric_limits<double>::infinity();
      if (gap > 0) worst = std::max(worst, gap / largest);
    }
  }
  return worst / std::numeric_limits<RealType<T>>::epsilon();
}

}  // namespace shoal::support
