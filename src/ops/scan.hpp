// Searches of checked arrays on the host, at the speed of memory.
#pragma once

#include <optional>
#include <vector>

#include "base/array.hpp"

namespace shoal::ops {

/// Whether any of the int32 entries has one of the bits.
bool has_bits(const shoal_array& array, std::int32_t bits);

struct Entry {
  std::vector<std::int64_t> index;
  double value;
};

/// The first real entry below zero, in row-major order.
std::optional<Entry> first_negative(const shoal_array& array);

}  // namespace shoal::ops
