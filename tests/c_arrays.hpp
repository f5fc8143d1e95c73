// Small arrays for tests of the C functions.
#pragma once

#include "tests/devices.hpp"

namespace shoal::test {

using Complex = std::complex<double>;
using Codes = std::vector<std::int32_t>;
using Entries = std::vector<Complex>;

inline constexpr double unread = std::numeric_limits<double>::quiet_NaN();

/// Entries on a device, and their descriptor.
template <class T>
struct Array {
  Buffer<T> buffer;
  shoal_array array;

  Array(Device device, const std::vector<std::int64_t>& shape, const std::vector<T>& entries)
      : buffer(device, entries),
        array(shoal_packed(buffer.data(), View<T>::dtype, device, SHOAL_ROW_MAJOR, shape.size(),
                           shape.data())) {}
};

inline void expect_success(shoal_result result) {
  EXPECT_EQ(result, SHOAL_SUCCESS) << shoal_last_error();
}

inline void expect_rejected(shoal_result result, const std::string& text) {
  EXPECT_EQ(result, SHOAL_ERROR_INVALID_ARGUMENT);
  EXPECT_NE(std::string(shoal_last_error()).find(text), std::string::npos) << shoal_last_error();
}

inline void expect_entries(const Array<Complex>& found, const Entries& expected) {
  const Entries entries = found.buffer.to_host();
  ASSERT_EQ(entries.size(), expected.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    EXPECT_LE(std::abs(entries[i] - expected[i]), 1e-13) << i << ": " << entries[i];
  }
}

}  // namespace shoal::test
