// Facts about array descriptors.
#pragma once

#include <algorithm>
#include <ostream>

#include "shoal/view.hpp"

namespace shoal {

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

inline Extents shape_of(const shoal_array& array) {
  return {array.shape, array.shape + array.ndim};
}

inline bool is_empty(const shoal_array& array) {
  return std::any_of(array.shape, array.shape + array.ndim, [](auto size) { return size == 0; });
}

constexpr bool same_device(Device x, Device y) {
  return x.kind == y.kind && (x.kind == SHOAL_CPU || x.index == y.index);
}

std::string to_text(shoal_dtype dtype);
std::string to_text(Device device);
std::string to_text(Extents extents);

}  // namespace shoal
