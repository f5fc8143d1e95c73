#pragma once

namespace shoal {

/// x / y, rounded up. Neither is negative.
template <class Integer>
constexpr Integer divide_up(Integer x, long long y) {
  return static_cast<Integer>((x + y - 1) / y);
}

}  // namespace shoal
