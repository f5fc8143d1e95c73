// Typed views of memory that the caller owns.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

#include "shoal/runtime.hpp"

namespace shoal {

template <class T>
using RealType = decltype(std::abs(std::remove_const_t<T>{}));

template <class Range>
concept IntegerRange = std::integral<typename Range::value_type>;

/// A shape or its strides: a braced list of integers of any type, or a range of them.
struct Extents {
  struct Item {
    std::int64_t value;
    // NOLINTNEXTLINE(google-explicit-constructor)
    Item(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}
  };

  std::vector<std::int64_t> values;

  Extents(std::initializer_list<Item> list) {
    values.reserve(list.size());
    for (const Item& item : list) values.push_back(item.value);
  }

  template <IntegerRange Range>
  // NOLINTNEXTLINE(google-explicit-constructor)
  Extents(const Range& range) : values(range.begin(), range.end()) {}
};

namespace detail {
template <class T>
consteval shoal_dtype dtype_of() {
  if (std::is_same_v<T, float>) return SHOAL_FLOAT32;
  if (std::is_same_v<T, double>) return SHOAL_FLOAT64;
  if (std::is_same_v<T, std::complex<float>>) return SHOAL_COMPLEX64;
  if (std::is_same_v<T, std::complex<double>>) return SHOAL_COMPLEX128;
  if (std::is_same_v<T, std::int32_t>) return SHOAL_INT32;
  throw "shoal takes float, double, their std::complex, and int32_t for a status";
}

SHOAL_API shoal_array strided(const void* data, shoal_dtype dtype, Device device,
                              std::span<const std::int64_t> shape,
                              std::span<const std::int64_t> strides);
SHOAL_API shoal_array packed(const void* data, shoal_dtype dtype, Device device,
                             std::span<const std::int64_t> shape, shoal_layout layout);
/// Fixes one index and drops its dimension. A negative dimension counts from the end.
SHOAL_API shoal_array indexed(const shoal_array& array, int dimension, std::int64_t index);
SHOAL_API shoal_array transposed(const shoal_array& array);
}  // namespace detail

/// A strided array. Matrices are the last two dimensions and vectors the last one; those before are
/// the batch. Strides count elements, and may be negative or, in an input, zero.
template <class T>
class View {
 public:
  static constexpr shoal_dtype dtype = detail::dtype_of<std::remove_const_t<T>>();

  View(T* data, const Extents& shape, const Extents& strides, Device device = host)
      : array_(detail::strided(data, dtype, device, shape.values, strides.values)) {}
  View(T* data, const Extents& shape, shoal_layout layout, Device device = host)
      : array_(detail::packed(data, dtype, device, shape.values, layout)) {}

  /// A view that may write converts to one that only reads.
  template <class Mutable>
  requires std::same_as<const Mutable, T>
  // NOLINTNEXTLINE(google-explicit-constructor)
  View(const View<Mutable>& other) : array_(other.descriptor()) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(array_.data); }
  [[nodiscard]] Device device() const { return array_.device; }
  [[nodiscard]] std::span<const std::int64_t> shape() const {
    return {array_.shape, array_.shape + array_.ndim};
  }
  [[nodiscard]] std::span<const std::int64_t> strides() const {
    return {array_.strides, array_.strides + array_.ndim};
  }
  [[nodiscard]] const shoal_array& descriptor() const { return array_; }

  /// One item of the first dimension.
  View operator[](std::int64_t i) const { return View(detail::indexed(array_, 0, i)); }
  /// One row, or one column, of every matrix.
  [[nodiscard]] View row(std::int64_t i) const { return View(detail::indexed(array_, -2, i)); }
  [[nodiscard]] View column(std::int64_t j) const { return View(detail::indexed(array_, -1, j)); }
  [[nodiscard]] View transposed() const { return View(detail::transposed(array_)); }

 private:
  explicit View(const shoal_array& array) : array_(array) {}

  shoal_array array_;
};

/// Densely packed, with the last index varying fastest.
template <class T>
View<T> row_major(T* data, const Extents& shape, Device device = host) {
  return {data, shape, SHOAL_ROW_MAJOR, device};
}

/// Densely packed, matrix after matrix, each column by column.
template <class T>
View<T> column_major(T* data, const Extents& shape, Device device = host) {
  return {data, shape, SHOAL_COLUMN_MAJOR, device};
}

/// Densely packed, with the first index varying fastest: shape {C, H, W} views HWC data.
template <class T>
View<T> batch_last(T* data, const Extents& shape, Device device = host) {
  return {data, shape, SHOAL_HWC, device};
}

}  // namespace shoal
