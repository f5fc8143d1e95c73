// Dense linear algebra in long double, whose range also holds any product of a few doubles.
#pragma once

#include <numeric>

#include "support/lapack.hpp"

namespace shoal::support {

using Long = long double;
using Longs = std::vector<Long>;

/// A column-major matrix. W is Long or its complex type.
template <class W>
struct Precise {
  int rows;
  int columns;
  std::vector<W> entries;

  Precise(int m, int n) : rows(m), columns(n), entries(static_cast<std::size_t>(m) * n) {}

  template <class Entry>
  Precise(int m, int n, Entry entry) : Precise(m, n) {
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) (*this)(i, j) = entry(i, j);
    }
  }

  W& operator()(int i, int j) { return entries[static_cast<std::size_t>(j) * rows + i]; }
  const W& operator()(int i, int j) const {
    return entries[static_cast<std::size_t>(j) * rows + i];
  }

  [[nodiscard]] Precise adjoint() const {
    return {columns, rows, [&](int i, int j) { return conjugate((*this)(j, i)); }};
  }

  [[nodiscard]] Precise column(int j) const {
    return {rows, 1, [&](int i, int) { return (*this)(i, j); }};
  }

  /// diag(left) A diag(right), where an empty vector stands for ones.
  [[nodiscard]] Precise scaled(const Longs& left, const Longs& right = {}) const {
    return {rows, columns, [&](int i, int j) {
              return (*this)(i, j) *
                     ((left.empty() ? 1 : left[i]) * (right.empty() ? 1 : right[j]));
            }};
  }

  /// Frobenius's.
  [[nodiscard]] Long norm() const {
    Long square = 0;
    for (const W& x : entries) square += std::norm(x);
    return std::sqrt(square);
  }

  [[nodiscard]] Longs column_norms() const {
    Longs norms(columns);
    for (int j = 0; j < columns; ++j) norms[j] = column(j).norm();
    return norms;
  }

  Precise operator*(const Precise& other) const {
    return {rows, other.columns, [&](int i, int j) {
              W sum = 0;
              for (int l = 0; l < columns; ++l) sum += (*this)(i, l) * other(l, j);
              return sum;
            }};
  }

  Precise operator-(const Precise& other) const {
    return {rows, columns, [&](int i, int j) { return (*this)(i, j) - other(i, j); }};
  }
};

template <class T>
using PreciseOf = Precise<Widened<T, Long>>;

/// One item of a batch, or the matrix that the batch shares.
template <class T>
PreciseOf<T> precise(const Matrices<T>& a, std::int64_t item) {
  item %= a.count;
  return {a.rows, a.columns, [&](int i, int j) { return a(item, i, j); }};
}

inline Longs reciprocals(Longs numbers) {
  for (Long& x : numbers) x = 1 / x;
  return numbers;
}

/// Householder QR of a matrix that is not wide. It pivots on the largest entry, which keeps each
/// row's error small beside that row (Powell and Reid), so it suits any weights.
template <class W>
class PreciseQr {
 public:
  explicit PreciseQr(Precise<W> a)
      : h_(std::move(a)), row_of_(h_.rows), column_of_(h_.columns), diagonal_(h_.columns) {
    std::iota(row_of_.begin(), row_of_.end(), 0);
    std::iota(column_of_.begin(), column_of_.end(), 0);
    for (int k = 0; k < h_.columns; ++k) {
      pivot(k);
      Long square = 0;
      for (int i = k; i < h_.rows; ++i) square += std::norm(h_(i, k));
      if (square == 0) break;
      const Long head = std::abs(h_(k, k));
      diagonal_[k] = -h_(k, k) / head * std::sqrt(square);
      h_(k, k) -= diagonal_[k];
      const Long scale = 1 / std::sqrt(square + head * std::sqrt(square));
      for (int i = k; i < h_.rows; ++i) h_(i, k) *= scale;
      for (int j = k + 1; j < h_.columns; ++j) reflect(k, &h_(0, j));
    }
  }

  /// R, with its columns in their first order.
  [[nodiscard]] Precise<W> r() const {
    Precise<W> r(h_.columns, h_.columns);
    for (int j = 0; j < h_.columns; ++j) {
      for (int i = 0; i <= j; ++i) r(i, column_of_[j]) = i == j ? diagonal_[j] : h_(i, j);
    }
    return r;
  }

  /// The adjoint of the pseudo-inverse, at full rank.
  [[nodiscard]] Precise<W> inverse_adjoint() const {
    Precise<W> result(h_.rows, h_.columns);
    for (int j = 0; j < h_.columns; ++j) {
      std::vector<W> y(h_.rows);
      y[j] = 1;
      for (int i = j; i < h_.columns; ++i) {
        for (int l = j; l < i; ++l) y[i] -= conjugate(h_(l, i)) * y[l];
        y[i] /= conjugate(diagonal_[i]);
      }
      expand(std::move(y), &result(0, column_of_[j]));
    }
    return result;
  }

  /// The part of a vector that is outside the range.
  [[nodiscard]] Precise<W> residual(const Precise<W>& b) const {
    std::vector<W> y(h_.rows);
    for (int i = 0; i < h_.rows; ++i) y[i] = b(row_of_[i], 0);
    for (int k = 0; k < h_.columns; ++k) {
      reflect(k, y.data());
      y[k] = 0;
    }
    Precise<W> result(h_.rows, 1);
    expand(std::move(y), result.entries.data());
    return result;
  }

 private:
  void pivot(int k) {
    int row = k;
    int column = k;
    Long largest = 0;
    for (int j = k; j < h_.columns; ++j) {
      for (int i = k; i < h_.rows; ++i) {
        if (const Long size = std::norm(h_(i, j)); size > largest) {
          largest = size;
          row = i;
          column = j;
        }
      }
    }
    for (int j = 0; j < h_.columns; ++j) std::swap(h_(k, j), h_(row, j));
    for (int i = 0; i < h_.rows; ++i) std::swap(h_(i, k), h_(i, column));
    std::swap(row_of_[k], row_of_[row]);
    std::swap(column_of_[k], column_of_[column]);
  }

  void reflect(int k, W* y) const {
    const W* v = &h_(0, k);
    W dot = 0;
    for (int i = k; i < h_.rows; ++i) dot += conjugate(v[i]) * y[i];
    for (int i = k; i < h_.rows; ++i) y[i] -= v[i] * dot;
  }

  /// Writes Q y, with the rows in their first order.
  void expand(std::vector<W> y, W* result) const {
    for (int k = h_.columns - 1; k >= 0; --k) reflect(k, y.data());
    for (int i = 0; i < h_.rows; ++i) result[row_of_[i]] = y[i];
  }

  Precise<W> h_;  // R above the diagonal, and from it down, reflectors of length sqrt(2)
  std::vector<int> row_of_;
  std::vector<int> column_of_;
  std::vector<W> diagonal_;
};

/// The singular values, and a basis of the space that each leading set of right vectors spans.
/// LAPACK finds them in double precision from R, so their error does not grow with the longer side.
template <class W>
struct PreciseSvd {
  Longs values;
  Precise<W> right{0, 0};

  explicit PreciseSvd(const Precise<W>& a) {
    using Double = Widened<W, double>;
    const bool wide = a.rows < a.columns;
    const int k = std::min(a.rows, a.columns);
    if (k == 0) return;
    const Precise<W> r = PreciseQr<W>(wide ? a.adjoint() : a).r();
    const Long size = r.norm() > 0 ? r.norm() : 1;
    // OpenBLAS's complex gemv reads one stride past the end of a row, so there is a spare column.
    std::vector<Double> square(r.entries.size() + k);
    std::ranges::transform(r.entries, square.begin(), [&](W x) { return Double(x / size); });
    // Jacobi's, since the other drivers take values within 100 eps of each other for equal.
    std::vector<Double> v(square.size());
    std::vector<Double> u(square.size());
    std::vector<double> found(k);
    std::array<double, 7> scale{};
    std::array<int, 3> counts{};
    for_type<Double>(nullptr, LAPACKE_dgejsv, nullptr, LAPACKE_zgejsv)(
        LAPACK_COL_MAJOR, 'F', 'U', 'V', 'R', 'N', 'N', k, k, square.data(), k, found.data(),
        u.data(), k, v.data(), k, scale.data(), counts.data());
    for (const double value : found) values.push_back(size * value * scale[0] / scale[1]);
    right = {k, k, [&](int i, int j) { return W(v[j * k + i]); }};
    if (wide) right = a.adjoint() * right;
  }

  [[nodiscard]] Long largest() const { return values.empty() ? 0 : values[0]; }

  [[nodiscard]] int count_above(Long cutoff) const {
    return static_cast<int>(
        std::ranges::count_if(values, [&](Long x) { return x > std::max<Long>(cutoff, 0); }));
  }
};

}  // namespace shoal::support
