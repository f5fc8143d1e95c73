// The SVD's contract as checks, for any way of running it.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "ops/svd.hpp"
#include "support/lapack.hpp"
#include "support/svd_error.hpp"
#include "tests/hard_matrices.hpp"

namespace shoal::test {

using support::Matrices;

/// Where the arrays are, what runs on them, and with which options.
struct Runner {
  Device device;
  ops::SvdBackEnd back_end;
  bool vectors = true;
  bool full = false;
  int max_sweeps = 0;
  double tol = 0;
};

template <class T>
struct Outcome : support::SvdArrays<T> {
  std::vector<std::int32_t> status;

  Outcome(const Runner& runner, const Matrices<T>& input)
      : support::SvdArrays<T>(input, runner.device, runner.full) {
    const Buffer<std::int32_t> codes(runner.device, std::vector<std::int32_t>(input.count, -1));
    const auto codes_view = row_major(codes.data(), {input.count}, runner.device);
    detail::SvdCall call = this->call(runner.vectors);
    call.status = &codes_view.descriptor();
    call.max_sweeps = runner.max_sweeps;
    call.tol = runner.tol;
    ops::svd(call, runner.back_end);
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
    append(this->s.matrices);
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

template <class T>
void expect_accurate(const Runner& runner, const Matrices<T>& a) {
  const Outcome<T> result(runner, a);
  const double bound = support::error_bound(a.rows, a.columns);
  const auto& s = result.s.matrices;
  EXPECT_EQ(result.status, std::vector<std::int32_t>(a.count, 0));
  EXPECT_LE(support::values_error(a, s), bound);
  for (std::int64_t item = 0; item < a.count; ++item) {
    for (int j = 0; j < s.columns; ++j) {
      ASSERT_GE(s(item, 0, j), j + 1 < s.columns ? s(item, 0, j + 1) : 0) << "matrix " << item;
    }
  }
  if (!runner.vectors) return;
  const support::SvdError error = support::svd_error(result);
  EXPECT_LE(error.residual, bound);
  EXPECT_LE(error.orthogonality, bound);
  expect_sign_rule(result.vh.matrices);
}

/// Spoils two matrices and reverses the batch, and expects all others to keep their bits.
template <class T>
void expect_independent(const Runner& runner, const Matrices<T>& a, shoal_layout other_layout) {
  using Real = RealType<T>;
  const Outcome<T> before(runner, a);
  const std::int64_t last = a.count - 1;
  Matrices<T> changed(a.count, a.rows, a.columns, other_layout);
  for (std::int64_t item = 0; item <= last; ++item) {
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < a.columns; ++j) changed(last - item, i, j) = a(item, i, j);
    }
  }
  changed(1, a.rows - 1, 0) = std::numeric_limits<Real>::quiet_NaN();
  reinterpret_cast<Real*>(&changed(4, 0, a.columns - 1))[support::is_complex<T>] =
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
