// The checks and the batch handling that every operation shares.
#pragma once

#include <array>
#include <optional>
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
void check_square(const Argument& argument);
void check_dtype(const Argument& argument, shoal_dtype expected);

/// Rejects a shape that is not the batch followed by one of the given cores.
void check_shape(const Argument& argument, Dims batch, std::initializer_list<Dims> cores);

/// Rejects a descriptor that is malformed, or not of this type and one of these shapes.
void check_output(const Argument& output, shoal_dtype dtype, Dims batch,
                  std::initializer_list<Dims> cores);

/// Rejects an input that is malformed, not of this type, or not a vector of this length or a matrix
/// of this many rows. With `is_side`, it is a right-hand side, and could have been either.
void check_input(const Argument& input, shoal_dtype dtype, int rows, bool is_side);

/// Rejects arrays that are not on the first one's device. Unless `prepare_only`, also rejects null,
/// misaligned and misplaced data, and outputs that overlap anything.
void check_placement(std::span<const Argument> arguments, bool prepare_only);

/// Rejects a tolerance that is negative or NaN.
void check_cutoff(const char* name, std::optional<double> cutoff);

/// As in NumPy 2, a right-hand side is a vector only when it has one dimension.
inline int side_rank(const shoal_array* b) { return b != nullptr && b->ndim <= 1 ? 1 : 2; }

/// The size of a matrix dimension, which back ends hold in an int.
int matrix_extent(const Argument& argument, int from_end);

inline Operand transpose_if(bool condition, const Operand& operand) {
  return condition ? transposed(operand) : operand;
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
/// over `most_dimensions` remain after merging.
class Slabs {
 public:
  /// Outputs have the batch's shape, and inputs one that broadcasts to it: they get strides of zero
  /// where they repeat. An empty batch has no slabs.
  Slabs(std::span<const Argument> arguments, Dims batch, int most_dimensions = max_batch_rank);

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
