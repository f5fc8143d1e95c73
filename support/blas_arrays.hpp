// The arrays of a BLAS call, of any type and layout, for the tests and the benchmark. All memory
// that holds no stored entry is poisoned: with NaN in an input, and with a mark in the target.
#pragma once

#include <cstring>

#include "src/base/array.hpp"
#include "support/tiled.hpp"

namespace shoal::support {

enum class BlasLayout {
  rows,
  columns,
  batch_last,
  padded_rows,  // with gaps between lines and items, and not aligned to 16 bytes
  padded_columns,
  scattered,  // with gaps between entries, and backwards
};

/// A batch of two-dimensional arrays on a device. It repeats a pattern of `period` items, which
/// divides its count.
class BlasArray {
 public:
  using Number = std::complex<double>;

  /// A vector has one row.
  BlasArray(shoal_dtype dtype, BlasLayout layout, std::int64_t period, int rows, int columns,
            bool is_vector)
      : dtype_(dtype),
        layout_(layout),
        period_(period),
        rows_(rows),
        columns_(columns),
        is_vector_(is_vector),
        pattern_(places(period).size * bytes_) {}

  void fill(Number poison) {
    for (std::size_t k = 0; k < pattern_.size() / bytes_; ++k) write(k, poison);
  }
  void set(std::int64_t item, int i, int j, Number x) { write(index(item, i, j), x); }

  [[nodiscard]] Number get(std::int64_t item, int i, int j) const {
    Number x;
    with_type(dtype_, [&]<class T>(T) {
      x = reinterpret_cast<const T*>(pattern_.data())[index(item % period_, i, j)];
    });
    return x;
  }

  /// Makes `count` items on a device, or puts back those that it made.
  void upload(Device device, std::int64_t count) {
    const Places at = places(count);
    if (!buffer_) buffer_ = std::make_shared<Buffer<char>>(device, at.size * bytes_);
    device_ = device;
    count_ = count;
    for_planes([&](std::int64_t ours, std::int64_t theirs, std::int64_t width) {
      repeat_into(device, buffer_->data() + theirs, count * width, pattern_.data() + ours,
                  period_ * width);
    });
  }

  /// The first period, or the last, as it now is on the device.
  [[nodiscard]] BlasArray fetch(bool last) const {
    BlasArray copy = *this;
    for_planes([&](std::int64_t ours, std::int64_t theirs, std::int64_t width) {
      detail::copy(device_, copy.pattern_.data() + ours,
                   buffer_->data() + theirs + (last ? count_ - period_ : 0) * width,
                   period_ * width);
    });
    return copy;
  }

  [[nodiscard]] shoal_array descriptor() const {
    const Places at = places(count_);
    const char* const data = buffer_->data() + at.origin * bytes_;
    using List = std::vector<std::int64_t>;
    return is_vector_ ? detail::strided(data, dtype_, device_, List{count_, columns_},
                                        List{at.item, at.column})
                      : detail::strided(data, dtype_, device_, List{count_, rows_, columns_},
                                        List{at.item, at.row, at.column});
  }

  [[nodiscard]] bool has_bits_of(const BlasArray& other) const {
    return pattern_ == other.pattern_;
  }
  [[nodiscard]] std::int64_t byte_of(std::int64_t item, int i, int j) const {
    return index(item, i, j) * bytes_;
  }

 private:
  struct Places {
    std::int64_t item;
    std::int64_t row;
    std::int64_t column;
    std::int64_t origin = 0;
    std::int64_t size = 0;
  };

  [[nodiscard]] Places places(std::int64_t count) const {
    const std::int64_t m = rows_;
    const std::int64_t n = columns_;
    switch (layout_) {
      case BlasLayout::rows:
        return {m * n, n, 1, 0, count * m * n};
      case BlasLayout::columns:
        return {m * n, 1, m, 0, count * m * n};
      case BlasLayout::batch_last:
        return {1, n * count, count, 0, count * m * n};
      case BlasLayout::padded_rows:
        return {m * (n + 1) + 2, n + 1, 1, 1, count * (m * (n + 1) + 2)};
      case BlasLayout::padded_columns:
        if (!is_vector_) return {(m + 1) * n + 2, 1, m + 1, 1, count * ((m + 1) * n + 2)};
        return {n + 2, 1, 1, 1, count * (n + 2)};
      default:
        return {-2 * m * n - 1, -2 * n, -2, count * (2 * m * n + 1) - 1, count * (2 * m * n + 1)};
    }
  }

  [[nodiscard]] std::int64_t index(std::int64_t item, int i, int j) const {
    return own_.origin + item * own_.item + i * own_.row + j * own_.column;
  }

  void write(std::size_t index, Number x) {
    with_type(dtype_, [&]<class T>(T) {
      T& entry = reinterpret_cast<T*>(pattern_.data())[index];
      if constexpr (is_complex<T>) {
        entry = T(x);
      } else {
        entry = static_cast<T>(x.real());
      }
    });
  }

  /// Calls visit(start in the pattern, start on the device, bytes of an item) on each run of items.
  template <class Visit>
  void for_planes(Visit visit) const {
    const std::int64_t whole = std::ssize(pattern_) / period_;
    if (layout_ != BlasLayout::batch_last || count_ == period_) return visit(0, 0, whole);
    for (std::int64_t plane = 0; plane < whole; plane += bytes_)
      visit(plane * period_, plane * count_, bytes_);
  }

  shoal_dtype dtype_;
  int bytes_ = item_bytes(dtype_);
  BlasLayout layout_;
  std::int64_t period_;
  int rows_;
  int columns_;
  bool is_vector_;
  Places own_ = places(period_);
  std::vector<char> pattern_;
  std::shared_ptr<Buffer<char>> buffer_;
  Device device_ = host;
  std::int64_t count_ = 0;
};

}  // namespace shoal::support
