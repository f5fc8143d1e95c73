#include "ops/scan.hpp"

#include <atomic>
#include <cstdlib>
#include <numeric>

#include "cpu/driver.hpp"
#include "ops/arguments.hpp"

namespace shoal::ops {
namespace {

/// What a thread reads at a time. A shorter array is not worth the driver's overhead.
constexpr int run_length = 4096;

/// The same entries without repeats, with the smallest strides last.
shoal_array in_memory_order(const shoal_array& array) {
  std::array<int, SHOAL_MAX_DIMS> dimensions;
  const auto order = std::span(dimensions).first(array.ndim);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](int x, int y) { return std::abs(array.strides[x]) > std::abs(array.strides[y]); });
  shoal_array sorted;
  sorted.data = array.data;
  sorted.dtype = array.dtype;
  sorted.ndim = 0;
  for (const int d : order) {
    if (array.strides[d] == 0) break;
    sorted.shape[sorted.ndim] = array.shape[d];
    sorted.strides[sorted.ndim++] = array.strides[d];
  }
  return sorted;
}

/// Looks for an entry of one slab that `mark` does not map to zero.
template <class T, class Mark>
struct Search {
  const Batch& batch;
  Operand entries;
  Mark mark;
  mutable std::atomic<bool> found = false;

  /// Without a branch, so that it vectorises.
  [[nodiscard]] bool has_mark(const T* line, Offset count, Offset stride) const {
    T marks = 0;
    if (stride == 1) {
#pragma omp simd reduction(+ : marks)
      for (Offset i = 0; i < count; ++i) marks += mark(line[i]);
    } else {
      for (Offset i = 0; i < count; ++i) marks += mark(line[i * stride]);
    }
    return marks != 0;
  }

  static void run(const void* problem, Offset first, Offset last, void* /*scratch*/) {
    const auto& search = *static_cast<const Search*>(problem);
    const Offset length = search.batch.extents[0];
    while (first < last) {
      const Offset count = std::min({last - first, length - first % length, Offset{run_length}});
      const T* line =
          static_cast<T*>(search.entries.data) + matrix_offset(search.batch, search.entries, first);
      if (search.has_mark(line, count, search.entries.batch_strides[0])) search.found = true;
      first += count;
    }
  }
};

/// `mark` gives 1 or 0, as a T.
template <class T, class Mark>
bool any_marked(const shoal_array& array, Mark mark) {
  if (is_empty(array)) return false;
  const shoal_array sorted = in_memory_order(array);
  const std::array arguments{Argument{"", &sorted, 0, false}};
  const Slabs slabs(arguments, shape_of(sorted));
  const Offset count = slabs.batch().count;
  for (Offset slab = 0; slab < slabs.count(); ++slab) {
    const Search<T, Mark> search{slabs.batch(), slabs.operand(arguments[0], slab), mark};
    if (count <= run_length) {
      search.run(&search, 0, count, nullptr);
    } else {
      cpu::run({search.run, run_length, run_length, 0}, &search, count);
    }
    if (search.found) return true;
  }
  return false;
}

template <class T>
bool has_negative(const shoal_array& array) {
  return any_marked<T>(array, [](T entry) { return entry < 0 ? T{1} : T{0}; });
}

bool has_negative(const shoal_array& array) {
  return array.dtype == SHOAL_FLOAT32 ? has_negative<float>(array) : has_negative<double>(array);
}

}  // namespace

bool has_bits(const shoal_array& array, std::int32_t bits) {
  return any_marked<std::int32_t>(array,
                                  [bits](std::int32_t entry) { return (entry & bits) != 0; });
}

std::optional<Entry> first_negative(const shoal_array& array) {
  if (!has_negative(array)) return std::nullopt;
  Entry entry{std::vector<std::int64_t>(array.ndim), 0};
  shoal_array part = array;
  for (std::int64_t& index : entry.index) {
    while (!has_negative(detail::indexed(part, 0, index))) ++index;
    part = detail::indexed(part, 0, index);
  }
  entry.value = array.dtype == SHOAL_FLOAT32 ? *static_cast<float*>(part.data)
                                             : *static_cast<double*>(part.data);
  return entry;
}

}  // namespace shoal::ops
