#pragma once

namespace shoal {

/// x / y, rounded up. Neither is negative.
template <class Integer>
constexpr Integer divide_up(Integer x, long long y) {
  return static_cast<Integer>((x + y - 1) / y);
}

/// x, rounded up to a multiple of `unit`.
template <class Integer>
constexpr Integer round_up(Integer x, long long unit) {
  return static_cast<Integer>(divide_up(x, unit) * unit);
}

}  // namespace shoal
