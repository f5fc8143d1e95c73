#pragma once

#include <algorithm>

#include "support/matrices.hpp"

namespace shoal::support {

/// What outputs hold until they are written. It is not NaN, which a failure must write.
inline constexpr int unwritten = -77;

/// Fills an array on a device with copies of a pattern that is on the host.
template <class T>
void repeat_into(Device device, T* to, std::int64_t size, const T* pattern, std::int64_t period) {
  detail::copy(device, to, pattern, std::min(period, size) * sizeof(T));
  for (std::int64_t done = period; done < size; done *= 2)
    detail::copy(device, to + done, to, std::min(done, size - done) * sizeof(T));
}

/// A batch on a device that may be far longer than the host has time to make or to read: it is
/// filled by repeating a short one, and fetched in parts.
template <class T>
struct Tiled {
  std::int64_t count;
  int rows;
  int columns;
  shoal_layout layout;
  Device device;
  Buffer<T> buffer;

  Tiled(std::int64_t matrices, int m, int n, shoal_layout order = SHOAL_ROW_MAJOR,
        Device place = host)
      : count(matrices),
        rows(m),
        columns(n),
        layout(order),
        device(place),
        buffer(place, matrices * m * n) {}

  Tiled(const Matrices<T>& pattern, std::int64_t matrices, shoal_layout order, Device place)
      : Tiled(matrices, pattern.rows, pattern.columns, order, place) {
    const Matrices<T> source = pattern.in_layout(layout);
    const auto [planes, width] = runs(pattern.count);
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      repeat_into(device, buffer.data() + plane * count * width, count * width,
                  source.entries.data() + plane * pattern.count * width, pattern.count * width);
    }
  }

  [[nodiscard]] View<T> view() const {
    return {buffer.data(), {count, rows, columns}, layout, device};
  }

  /// One matrix, unless the batch is last.
  [[nodiscard]] T* at(std::int64_t item) const { return buffer.data() + item * rows * columns; }

  void fill(T value) const { repeat_into(device, buffer.data(), buffer.size(), &value, 1); }

  [[nodiscard]] Matrices<T> fetch(std::int64_t first, std::int64_t matrices) const {
    Matrices<T> part(matrices, rows, columns, layout);
    const auto [planes, width] = runs(matrices);
    for (std::int64_t plane = 0; plane < planes; ++plane) {
      copy(part.entries.data() + plane * matrices * width,
           buffer.data() + (plane * count + first) * width, matrices * width);
    }
    return part;
  }

  [[nodiscard]] Matrices<T> fetch() const { return fetch(0, count); }

 private:
  /// How many runs of memory these consecutive matrices lie in, and the entries of one in each.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> runs(std::int64_t matrices) const {
    const std::int64_t entries = std::int64_t{rows} * columns;
    if (layout == SHOAL_HWC && matrices != count) return {entries, 1};
    return {1, entries};
  }

  void copy(T* to, const T* from, std::int64_t size) const {
    detail::copy(device, to, from, size * sizeof(T));
  }
};

}  // namespace shoal::support
