#include "ops/arguments.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/overlap.hpp"
#include "cuda/driver.hpp"

namespace shoal::ops {
namespace {

/// Beyond any address space, and small enough that sums of byte offsets cannot overflow.
constexpr std::int64_t max_elements = std::int64_t{1} << 56;
constexpr std::int64_t max_matrix_extent = std::int64_t{1} << 30;

void check_sizes(const Argument& argument) {
  const shoal_array& array = *argument.array;
  __int128 elements = 1;
  __int128 reach = 0;
  for (int d = 0; d < array.ndim; ++d) {
    const __int128 extent = std::max<std::int64_t>(array.shape[d], 1);
    const __int128 stride = array.strides[d];
    elements *= extent;
    reach += (extent - 1) * (stride < 0 ? -stride : stride);
    if (array.shape[d] < 0 || elements > max_elements || reach > max_elements) {
      reject(argument.name, " has shape ", to_text(shape_of(array)), " and strides ",
             to_text({array.strides, array.strides + array.ndim}),
             ", expected sizes that are not negative and span at most 2^56 elements");
    }
  }
}

void check_data(const Argument& argument) {
  const shoal_array& array = *argument.array;
  if (is_empty(array)) return;
  if (array.data == nullptr) reject(argument.name, " has null data, expected an address");
  const bool on_gpu = array.device.kind == SHOAL_CUDA;
  const unsigned alignment = item_bytes(on_gpu ? array.dtype : real_dtype(array.dtype));
  if ((reinterpret_cast<std::uintptr_t>(array.data) & (alignment - 1)) != 0) {
    reject(argument.name, " is at address ", array.data, ", expected a multiple of ", alignment);
  }
  if (on_gpu && !cuda::can_access(array.device.index, array.data)) {
    reject(argument.name, " is at address ", array.data, ", expected memory on ",
           to_text(array.device));
  }
}

void check_same_device(std::span<const Argument> arguments) {
  const Argument& first = arguments.front();
  for (const Argument& argument : arguments) {
    if (argument.array != nullptr && !same_device(argument.array->device, first.array->device)) {
      reject(argument.name, " is on ", to_text(argument.array->device), ", expected ",
             to_text(first.array->device), ", where ", first.name, " is");
    }
  }
}

void check_memory(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (argument.array == nullptr) continue;
    check_data(argument);
    if (argument.written && overlaps_itself(*argument.array)) {
      reject(argument.name, " has strides that reach an element twice, expected distinct elements");
    }
    for (const Argument& earlier : std::span(arguments.data(), &argument)) {
      if (earlier.array != nullptr && (argument.written || earlier.written) &&
          overlap(*argument.array, *earlier.array)) {
        reject(argument.name, " overlaps ", earlier.name, ", expected separate elements");
      }
    }
  }
}

}  // namespace

void check_device_kind(Device device) {
  if (device.kind != SHOAL_CPU && device.kind != SHOAL_CUDA) {
    reject("the device kind is ", device.kind, ", expected SHOAL_CPU or SHOAL_CUDA");
  }
}

void check_descriptor(const Argument& argument) {
  if (argument.array == nullptr) reject(argument.name, " is null, expected an array");
  const int ndim = argument.array->ndim;
  if (ndim < argument.core_rank || ndim > SHOAL_MAX_DIMS) {
    reject(argument.name, " has ", ndim, " dimensions, expected from ", argument.core_rank, " to ",
           SHOAL_MAX_DIMS);
  }
  check_device_kind(argument.array->device);
  check_sizes(argument);
}

void check_floating(const Argument& argument) {
  if (static_cast<unsigned>(argument.array->dtype) > SHOAL_COMPLEX128) {
    reject(argument.name, " has type ", to_text(argument.array->dtype),
           ", expected float32, float64, complex64 or complex128");
  }
}

void check_square(const Argument& argument) {
  if (matrix_extent(argument, 2) != matrix_extent(argument, 1)) {
    reject(argument.name, " has shape ", to_text(shape_of(*argument.array)),
           ", expected square matrices");
  }
}

void check_dtype(const Argument& argument, shoal_dtype expected) {
  if (argument.array->dtype != expected) {
    reject(argument.name, " has type ", to_text(argument.array->dtype), ", expected ",
           to_text(expected));
  }
}

void check_shape(const Argument& argument, Dims batch, std::initializer_list<Dims> cores) {
  const Dims shape = shape_of(*argument.array);
  for (const Dims core : cores) {
    if (shape.size() == batch.size() + core.size() &&
        std::equal(batch.begin(), batch.end(), shape.begin()) &&
        std::equal(core.rbegin(), core.rend(), shape.rbegin())) {
      return;
    }
  }
  std::string expected;
  for (const Dims core : cores) {
    std::vector<std::int64_t> whole(batch.begin(), batch.end());
    whole.insert(whole.end(), core.begin(), core.end());
    if (expected != to_text(whole)) expected += (expected.empty() ? "" : " or ") + to_text(whole);
  }
  reject(argument.name, " has shape ", to_text(shape), ", expected ", expected);
}

void check_output(const Argument& output, shoal_dtype dtype, Dims batch,
                  std::initializer_list<Dims> cores) {
  check_descriptor(output);
  check_dtype(output, dtype);
  check_shape(output, batch, cores);
}

void check_input(const Argument& input, shoal_dtype dtype, int rows, bool is_side) {
  check_descriptor(input);
  check_dtype(input, dtype);
  if (matrix_extent(input, input.core_rank) != rows) {
    reject(input.name, " has shape ", to_text(shape_of(*input.array)), ", expected ",
           is_side ? concatenate("(", rows, ",) or (..., ", rows, ", k)")
                   : concatenate("(..., ", rows, ")"));
  }
}

void check_placement(std::span<const Argument> arguments, bool prepare_only) {
  check_same_device(arguments);
  if (!prepare_only) check_memory(arguments);
}

void check_cutoff(const char* name, std::optional<double> cutoff) {
  if (cutoff && !(*cutoff >= 0)) {
    reject(name, " is ", *cutoff, ", expected a number that is not negative");
  }
}

int matrix_extent(const Argument& argument, int from_end) {
  const std::int64_t extent = argument.array->shape[argument.array->ndim - from_end];
  if (extent > max_matrix_extent) {
    reject(argument.name, " has shape ", to_text(shape_of(*argument.array)),
           ", expected at most 2^30 rows and columns");
  }
  return static_cast<int>(extent);
}

Broadcast::Broadcast(std::span<const Argument> arguments) {
  for (const Argument& argument : arguments) {
    if (argument.array != nullptr && !argument.written) include(argument);
  }
}

void Broadcast::include(const Argument& input) {
  const Dims own = shape_of(*input.array).first(input.array->ndim - input.core_rank);
  const auto fit = [](std::int64_t x, std::int64_t y) { return x == y || x == 1 || y == 1; };
  if (!std::equal(own.rbegin(), own.rbegin() + std::min(own.size(), rank_), extents_.rbegin(),
                  fit)) {
    reject(input.name, " has shape ", to_text(shape_of(*input.array)),
           ", expected a batch that broadcasts with ", to_text(shape()));
  }
  for (std::size_t d = 0; d < own.size(); ++d) {
    if (d >= rank_ || own.rbegin()[d] != 1) extents_.rbegin()[d] = own.rbegin()[d];
  }
  rank_ = std::max(rank_, own.size());
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): dimensions_ is filled up to rank_
Slabs::Slabs(std::span<const Argument> arguments, Dims batch, int most_dimensions)
    : source_rank_(static_cast<int>(batch.size())) {
  if (std::find(batch.begin(), batch.end(), 0) != batch.end()) {
    slab_count_ = 0;
    return;
  }
  for (int d = static_cast<int>(batch.size()) - 1; d >= 0; --d) {
    if (batch[d] == 1) continue;
    const auto continues = [&](const Argument& argument) {
      const Dimension& inner = dimensions_[rank_ - 1];
      return argument.array == nullptr ||
             stride(argument, d) == stride(argument, inner.source) * inner.extent;
    };
    if (rank_ > 0 && std::all_of(arguments.begin(), arguments.end(), continues)) {
      dimensions_[rank_ - 1].extent *= batch[d];
    } else {
      dimensions_[rank_++] = {batch[d], d};
    }
  }
  batch_.rank = std::clamp(rank_, 1, most_dimensions);
  for (int d = 0; d < rank_; ++d) {
    if (d < batch_.rank) batch_.extents[d] = dimensions_[d].extent;
    (d < batch_.rank ? batch_.count : slab_count_) *= dimensions_[d].extent;
  }
}

Offset Slabs::stride(const Argument& argument, int source) const {
  const shoal_array& array = *argument.array;
  if (argument.written) return array.strides[source];
  const int own = source - source_rank_ + array.ndim - argument.core_rank;
  return own < 0 || array.shape[own] == 1 ? 0 : array.strides[own];
}

Operand Slabs::operand(const Argument& argument, Offset slab) const {
  Operand operand{};
  if (argument.array == nullptr) return operand;
  const shoal_array& array = *argument.array;
  if (argument.core_rank >= 1) operand.column_stride = array.strides[array.ndim - 1];
  if (argument.core_rank >= 2) operand.row_stride = array.strides[array.ndim - 2];
  Offset offset = 0;
  for (int d = 0; d < rank_; ++d) {
    const auto [extent, source] = dimensions_[d];
    if (d < batch_.rank) {
      operand.batch_strides[d] = stride(argument, source);
    } else {
      offset += slab % extent * stride(argument, source);
      slab /= extent;
    }
  }
  if (array.data != nullptr) {
    operand.data = static_cast<char*>(array.data) + offset * item_bytes(array.dtype);
  }
  return operand;
}

}  // namespace shoal::ops
