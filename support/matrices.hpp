// Batches on the host, for the tests, the benchmark and the demo.
#pragma once

#include <random>
#include <shoal/shoal.hpp>
#include <vector>

#include "support/numbers.hpp"

namespace shoal::support {

/// A densely packed batch that owns its entries.
template <class T>
struct Matrices {
  std::int64_t count;
  int rows;
  int columns;
  shoal_layout layout;
  std::vector<T> entries;

  Matrices(std::int64_t matrices, int m, int n, shoal_layout order = SHOAL_ROW_MAJOR)
      : count(matrices), rows(m), columns(n), layout(order), entries(matrices * m * n) {}

  T& operator()(std::int64_t item, int i, int j) { return entries[index(item, i, j)]; }
  const T& operator()(std::int64_t item, int i, int j) const { return entries[index(item, i, j)]; }

  /// A view of the same shape and layout over `data`.
  template <class Entry>
  View<Entry> view(Entry* data, Device device) const {
    return {data, {count, rows, columns}, layout, device};
  }
  View<T> view() { return view(entries.data(), host); }

  /// Calls visit(entry, i, j) on each entry of one matrix.
  template <class Visit>
  void each(std::int64_t item, Visit visit) {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) visit((*this)(item, i, j), i, j);
    }
  }

  [[nodiscard]] Matrices in_layout(shoal_layout order) const {
    if (order == layout) return *this;
    Matrices copy(count, rows, columns, order);
    for (std::int64_t item = 0; item < count; ++item) {
      for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < columns; ++j) copy(item, i, j) = (*this)(item, i, j);
      }
    }
    return copy;
  }

 private:
  [[nodiscard]] std::size_t index(std::int64_t item, std::int64_t i, std::int64_t j) const {
    if (layout == SHOAL_HWC) return (i * columns + j) * count + item;
    return item * rows * columns + (layout == SHOAL_ROW_MAJOR ? i * columns + j : j * rows + i);
  }
};

template <class T>
Matrices<T> normal_matrices(std::int64_t count, int m, int n, shoal_layout layout = SHOAL_ROW_MAJOR,
                            unsigned seed = 1) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<RealType<T>> normal;
  Matrices<T> a(count, m, n, layout);
  for (T& x : a.entries) {
    if constexpr (is_complex<T>) {
      x = T{normal(engine), normal(engine)};
    } else {
      x = normal(engine);
    }
  }
  return a;
}

/// G diag(s) H, where G and H are normal and s falls evenly from 1 to 1 / condition on a log scale.
template <class T>
Matrices<T> graded_matrices(std::int64_t count, int m, int n, double condition) {
  const int k = std::min(m, n);
  const auto left = normal_matrices<T>(count, m, k, SHOAL_ROW_MAJOR, 2);
  const auto right = normal_matrices<T>(count, k, n, SHOAL_ROW_MAJOR, 3);
  Matrices<T> a(count, m, n);
  for (int l = 0; l < k; ++l) {
    const auto value = static_cast<RealType<T>>(std::pow(condition, -l / std::max(k - 1.0, 1.0)));
    for (std::int64_t item = 0; item < count; ++item) {
      for (int i = 0; i < m; ++i) {
        const T weight = left(item, i, l) * value;
        for (int j = 0; j < n; ++j) a(item, i, j) += weight * right(item, l, j);
      }
    }
  }
  return a;
}

/// Lowers the rank of a matrix: its last column, or its last row if it is wide, repeats the first.
template <class T>
void repeat_first(Matrices<T>& a, std::int64_t item) {
  const bool wide = a.rows < a.columns;
  a.each(item, [&](T& x, int i, int j) {
    if (wide ? i == a.rows - 1 : j == a.columns - 1) x = wide ? a(item, 0, j) : a(item, i, 0);
  });
}

/// A batch and its copy on a device.
template <class T>
struct Resident {
  Matrices<T> matrices;
  Buffer<T> buffer;
  View<T> view;

  Resident(Matrices<T> batch, Device device)
      : matrices(std::move(batch)),
        buffer(device, matrices.entries),
        view(matrices.view(buffer.data(), device)) {}

  const Matrices<T>& fetch() {
    matrices.entries = buffer.to_host();
    return matrices;
  }
};

/// Calls action(T{}) with the type that the code stands for.
template <class Action>
void with_type(shoal_dtype dtype, Action action) {
  if (dtype == SHOAL_FLOAT32) action(float{});
  if (dtype == SHOAL_FLOAT64) action(double{});
  if (dtype == SHOAL_COMPLEX64) action(std::complex<float>{});
  if (dtype == SHOAL_COMPLEX128) action(std::complex<double>{});
}

}  // namespace shoal::support
