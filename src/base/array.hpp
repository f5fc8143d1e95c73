// Facts about array descriptors.
#pragma once

#include <algorithm>

#include "shoal/view.hpp"

namespace shoal {

/// Sizes or strides that it does not own. A braced list lasts only as long as the call it is in.
struct Dims : std::span<const std::int64_t> {
  using span::span;                    // NOLINT(modernize-use-equals-default)
  Dims(span values) : span(values) {}  // NOLINT(google-explicit-constructor)
  Dims(std::initializer_list<std::int64_t> list) : span(list.begin(), list.size()) {}
};

constexpr bool is_complex(shoal_dtype dtype) {
  return dtype == SHOAL_COMPLEX64 || dtype == SHOAL_COMPLEX128;
}

constexpr shoal_dtype real_dtype(shoal_dtype dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == SHOAL_COMPLEX64 ? SHOAL_FLOAT32 : SHOAL_FLOAT64;
}

constexpr int item_bytes(shoal_dtype dtype) {
  return (real_dtype(dtype) == SHOAL_FLOAT64 ? 8 : 4) * (is_complex(dtype) ? 2 : 1);
}

inline Dims shape_of(const shoal_array& array) { return {array.shape, array.shape + array.ndim}; }

/// The dimensions before the matrix. The array has at least two.
inline Dims batch_of(const shoal_array& array) { return shape_of(array).first(array.ndim - 2); }

inline bool is_empty(const shoal_array& array) {
  return std::any_of(array.shape, array.shape + array.ndim, [](auto size) { return size == 0; });
}

constexpr bool same_device(Device x, Device y) {
  return x.kind == y.kind && (x.kind == SHOAL_CPU || x.index == y.index);
}

std::string to_text(shoal_dtype dtype);
std::string to_text(Device device);
std::string to_text(Dims extents);

}  // namespace shoal
