// The contract of the SVD, eigh and polar as checks, for any way of running them.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "support/lapack.hpp"
#include "support/svd_error.hpp"
#include "support/svd_routes.hpp"
#include "tests/hard_matrices.hpp"

namespace shoal::test {

using support::Factors;
using support::Matrices;

/// Where the arrays are, what runs on them, and with which options.
struct Runner {
  Device device;
  ops::SvdBackEnd back_end;
  bool vectors = true;
  bool full = false;
  int max_sweeps = 0;
  double tol = 0;
  Factors factors = Factors::svd;

  template <class T>
  [[nodiscard]] Matrices<T> hard_input(int m, int n, int rounds) const {
    return is_hermitian(factors) ? hard_hermitian<T>(n, rounds) : hard_matrices<T>(m, n, rounds);
  }
};

template <class T>
struct Outcome : support::SvdArrays<T> {
  std::vector<std::int32_t> status;

  Outcome(const Runner& runner, const Matrices<T>& input)
      : support::SvdArrays<T>(input, runner.device, runner.full, runner.factors) {
    const Buffer<std::int32_t> codes(runner.device, std::vector<std::int32_t>(input.count, -1));
    const auto codes_view = row_major(codes.data(), {input.count}, runner.device);
    detail::SvdCall call = this->call(runner.vectors);
    call.status = &codes_view.descriptor();
    call.max_sweeps = runner.max_sweeps;
    call.tol = runner.tol;
    support::decompose(runner.factors, call, runner.back_end);
    this->fetch();
    status = codes.to_host();
  }

  /// Every number that was computed for one matrix.
  [[nodiscard]] std::vector<RealType<T>> numbers(std::int64_t item, bool vectors) const {
    std::vector<RealType<T>> all;
    const auto append = [&]<class Entry>(const Matrices<Entry>& batch) {
      for (int i = 0; i < batch.rows * batch.columns; ++i) {
        const Entry x = batch(item, i / batch.columns, i % batch.columns);
        all.push_back(std::real(x));
        if (support::is_complex<Entry>) all.push_back(std::imag(x));
      }
    };
    if (!is_polar(this->factors)) append(this->s.matrices);
    if (vectors) {
      append(this->u.matrices);
      append(this->vh.matrices);
    }
    return all;
  }
};

template <class Real>
bool same_bits(const std::vector<Real>& x, const std::vector<Real>& y) {
  return x.size() == y.size() && std::memcmp(x.data(), y.data(), x.size() * sizeof(Real)) == 0;
}

template <class T>
void expect_sign_rule(const Matrices<T>& vh) {
  const double slack = 2 * std::sqrt(std::numeric_limits<RealType<T>>::epsilon());
  for (std::int64_t item = 0; item < vh.count; ++item) {
    for (int i = 0; i < vh.rows; ++i) {
      double largest = 0;
      for (int j = 0; j < vh.columns; ++j)
        largest = std::max<double>(largest, std::abs(vh(item, i, j)));
      bool leads = false;
      for (int j = 0; j < vh.columns && !leads; ++j) {
        const T x = vh(item, i, j);
        leads = std::imag(x) == 0 && std::real(x) >= largest * (1 - slack);
        if (std::abs(x) >= largest * (1 - slack / 4)) break;  // no later entry may lead
      }
      ASSERT_TRUE(leads) << "matrix " << item << ", vector " << i;
    }
  }
}

/// The sign of the determinant of a real matrix, in which rounding has no say.
template <class T>
int orientation(const Matrices<T>& a, std::int64_t item) {
  Matrices<double> lu(1, a.rows, a.rows, SHOAL_COLUMN_MAJOR);
  lu.each(0, [&](double& x, int i, int j) { x = std::real(a(item, i, j)); });
  std::vector<int> pivots(a.rows);
  LAPACKE_dgetrf(LAPACK_COL_MAJOR, a.rows, a.rows, lu.entries.data(), a.rows, pivots.data());
  int sign = 1;
  for (int i = 0; i < a.rows; ++i) sign *= (lu(0, i, i) < 0) != (pivots[i] != i + 1) ? -1 : 1;
  return sign;
}

/// P is Hermitian, with A's singular values as its eigenvalues, which makes U the nearest. For a
/// rotation, the least of them may be negative.
template <class T>
void expect_nearest(const Outcome<T>& result, double bound) {
  const Matrices<T>& p = result.vh.matrices;
  const int n = p.rows;
  ASSERT_EQ(p.entries, support::mirrored(p).entries);
  for (std::int64_t item = 0; item < p.count; ++item) {
    std::vector<double> exact = support::reference_values(result.a.matrices, item);
    exact.resize(n);
    std::vector<double> found = support::reference_eigenvalues(p, item);
    if (result.factors == Factors::rotation) {
      ASSERT_EQ(orientation(result.u.matrices, item), 1) << "matrix " << item;
      found[0] = std::abs(found[0]);
    }
    const double slack = bound * std::numeric_limits<RealType<T>>::epsilon() * exact[0];
    for (int j = 0; j < n; ++j) ASSERT_NEAR(found[j], exact[n - 1 - j], slack) << "matrix " << item;
  }
}

template <class T>
void expect_accurate(const Runner& runner, const Matrices<T>& a) {
  const Outcome<T> result(runner, a);
  const double bound = support::error_bound(a.rows, a.columns);
  EXPECT_EQ(result.status, std::vector<std::int32_t>(a.count, 0));
  if (runner.vectors) {
    const support::SvdError error = support::svd_error(result);
    ASSERT_LE(error.residual, bound);
    ASSERT_LE(error.orthogonality, bound);
  }
  if (is_polar(runner.factors)) return expect_nearest(result, bound);

  const auto& s = result.s.matrices;
  const bool ascends = runner.factors == Factors::eigh;
  EXPECT_LE(support::values_error(a, s, 1, ascends), bound);
  for (std::int64_t item = 0; item < a.count; ++item) {
    for (int j = 0; j < s.columns; ++j) {
      const auto less =
          ascends ? s(item, 0, std::max(j - 1, 0)) : (j + 1 < s.columns ? s(item, 0, j + 1) : 0);
      ASSERT_GE(s(item, 0, j), less) << "matrix " << item;
    }
  }
  if (runner.vectors) expect_sign_rule(result.vh.matrices);
}

/// Spoils two matrices, and all that should not be read, and reverses the batch. Expects all other
/// matrices to keep their bits.
template <class T>
void expect_independent(const Runner& runner, const Matrices<T>& a, shoal_layout other_layout) {
  using Real = RealType<T>;
  const Outcome<T> before(runner, a);
  const std::int64_t last = a.count - 1;
  Matrices<T> changed(a.count, a.rows, a.columns, other_layout);
  const bool hermitian = is_hermitian(runner.factors);
  constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
  const auto last_part = [](T& x) -> Real& {
    return reinterpret_cast<Real*>(&x)[support::is_complex<T>];
  };
  for (std::int64_t item = 0; item <= last; ++item) {
    changed.each(last - item, [&](T& x, int i, int j) {
      x = a(item, i, j);
      if (hermitian && (i < j || (i == j && support::is_complex<T>))) last_part(x) = nan;
    });
  }
  changed(1, a.rows - 1, 0) = nan;
  last_part(hermitian ? changed(4, 1, 0) : changed(4, 0, a.columns - 1)) =
      -std::numeric_limits<Real>::infinity();
  const Outcome<T> after(runner, changed);

  for (std::int64_t item = 0; item <= last; ++item) {
    const bool spoiled = item == 1 || item == 4;
    const auto numbers = after.numbers(item, runner.vectors);
    ASSERT_EQ(after.status[item], spoiled ? SHOAL_STATUS_INVALID_ENTRIES : SHOAL_STATUS_OK)
        << "matrix " << item;
    if (spoiled) {
      ASSERT_TRUE(
          std::all_of(numbers.begin(), numbers.end(), [](Real x) { return std::isnan(x); }));
    } else {
      ASSERT_TRUE(same_bits(numbers, before.numbers(last - item, runner.vectors)))
          << "matrix " << last - item;
    }
  }
}

}  // namespace shoal::test
