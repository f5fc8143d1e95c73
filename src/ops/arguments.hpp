// The checks and the batch handling that every operation shares.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "base/array.hpp"
#include "base/batch.hpp"

namespace shoal::ops {

/// One array of a call. Its last `core_rank` dimensions are the matrix, vector or scalar.
struct Argument {
  const char* name;
  const shoal_array* array;  // null if an optional argument is absent
  int core_rank;
  bool written;
};

/// Rejects a null or malformed descriptor, or one with fewer dimensions than its core rank.
void check_descriptor(const Argument& argument);
void check_device_kind(Device device);
void check_floating(const Argument& argument);
void check_dtype(const Argument& argument, shoal_dtype expected);

/// Rejects a shape that is not the batch followed by one of the given cores.
void check_shape(const Argument& argument, Dims batch, std::initializer_list<Dims> cores);

/// Rejects a descriptor that is malformed, or not of this type and one of these shapes.
void check_output(const Argument& output, shoal_dtype dtype, Dims batch,
                  std::initializer_list<Dims> cores);

/// Rejects arrays that are not on the first one's device.
void check_same_device(std::span<const Argument> arguments);

/// Rejects null, misaligned and misplaced data, and outputs that overlap anything.
void check_memory(std::span<const Argument> arguments);

/// The size of a matrix dimension, which back ends hold in an int.
int matrix_extent(const Argument& argument, int from_end);

inline Operand transpose_if(bool condition, Operand operand) {
  if (condition) std::swap(operand.row_stride, operand.column_stride);
  return operand;
}

/// The batch to which those of a call's inputs broadcast, by NumPy's rule.
class Broadcast {
 public:
  /// Rejects an input that does not fit those before it. Their descriptors have been checked.
  explicit Broadcast(std::span<const Argument> arguments);

  [[nodiscard]] Dims shape() const { return std::span(extents_).last(rank_); }

 private:
  void include(const Argument& input);

  std::array<std::int64_t, SHOAL_MAX_DIMS> extents_;  // filled from the end
  std::size_t rank_ = 0;
};

/// Cuts the batch of a call into slabs that a back end can address. There is more than one only if
/// over max_batch_rank dimensions remain after merging.
class Slabs {
 public:
  /// The batch is not empty. Outputs have its shape, and inputs one that broadcasts to it: they
  /// get strides of zero where they repeat.
  Slabs(std::span<const Argument> arguments, Dims batch);

  [[nodiscard]] Offset count() const { return slab_count_; }
  [[nodiscard]] const Batch& batch() const { return batch_; }
  [[nodiscard]] Operand operand(const Argument& argument, Offset slab) const;

 private:
  struct Dimension {
    Offset extent;
    int source;  // the caller's dimension whose stride it has
  };

  [[nodiscard]] Offset stride(const Argument& argument, int source) const;

  int source_rank_;
  std::array<Dimension, SHOAL_MAX_DIMS> dimensions_;
  int rank_ = 0;
  Batch batch_{1, 1, {1}};
  Offset slab_count_ = 1;
};

}  // namespace shoal::ops
