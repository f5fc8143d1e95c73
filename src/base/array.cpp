#include "base/array.hpp"

#include <array>
#include <utility>

#include "base/error.hpp"

namespace shoal {

std::string to_text(shoal_dtype dtype) {
  constexpr std::array names{"float32", "float64", "complex64", "complex128", "int32"};
  const auto code = static_cast<unsigned>(dtype);
  return code < names.size() ? names.at(code) : concatenate("unknown (", code, ")");
}

std::string to_text(Device device) {
  return device.kind == SHOAL_CPU ? "cpu" : concatenate("cuda:", device.index);
}

std::string to_text(Dims extents) {
  std::string text;
  for (const std::int64_t extent : extents) text += concatenate(text.empty() ? "" : ", ", extent);
  return concatenate("(", text, extents.size() == 1 ? ",)" : ")");
}

namespace detail {

shoal_array strided(const void* data, shoal_dtype dtype, Device device,
                    std::span<const std::int64_t> shape, std::span<const std::int64_t> strides) {
  if (shape.size() > SHOAL_MAX_DIMS) {
    reject("shape has ", shape.size(), " dimensions, expected at most ", SHOAL_MAX_DIMS);
  }
  if (strides.size() != shape.size()) {
    reject("strides are ", to_text(strides), ", expected one for each of shape ", to_text(shape));
  }
  shoal_array array{const_cast<void*>(data), dtype, device, static_cast<int>(shape.size()), {}, {}};
  std::copy(shape.begin(), shape.end(), array.shape);
  std::copy(strides.begin(), strides.end(), array.strides);
  return array;
}

shoal_array packed(const void* data, shoal_dtype dtype, Device device,
                   std::span<const std::int64_t> shape, shoal_layout layout) {
  if (static_cast<unsigned>(layout) > SHOAL_HWC) {
    reject("layout is ", layout, ", expected SHOAL_ROW_MAJOR, SHOAL_COLUMN_MAJOR or SHOAL_HWC");
  }
  shoal_array array = strided(data, dtype, device, shape, shape);
  std::int64_t stride = 1;
  const auto place = [&](int d) {
    array.strides[d] = stride;
    if (array.shape[d] < 0 || __builtin_mul_overflow(stride, array.shape[d], &stride)) {
      reject("shape is ", to_text(shape), ", expected sizes that are not negative and whose ",
             "product fits in 64 bits");
    }
  };
  int first = 0;
  int last = array.ndim - 1;
  if (layout == SHOAL_HWC && array.ndim > 0) place(first++);
  if (layout == SHOAL_COLUMN_MAJOR && array.ndim > 1) {
    place(last - 1);
    place(last);
    last -= 2;
  }
  for (; last >= first; --last) place(last);
  return array;
}

shoal_array indexed(const shoal_array& array, int dimension, std::int64_t index) {
  const int d = dimension < 0 ? array.ndim + dimension : dimension;
  if (d < 0 || d >= array.ndim || index < 0 || index >= array.shape[d]) {
    reject("index ", index, " in dimension ", dimension, " is outside shape ",
           to_text(shape_of(array)));
  }
  shoal_array result = array;
  result.data = static_cast<char*>(array.data) + index * array.strides[d] * item_bytes(array.dtype);
  std::copy(array.shape + d + 1, array.shape + array.ndim, result.shape + d);
  std::copy(array.strides + d + 1, array.strides + array.ndim, result.strides + d);
  --result.ndim;
  return result;
}

shoal_array transposed(const shoal_array& array) {
  if (array.ndim < 2) reject("shape is ", to_text(shape_of(array)), ", expected a matrix");
  shoal_array result = array;
  std::swap(result.shape[array.ndim - 1], result.shape[array.ndim - 2]);
  std::swap(result.strides[array.ndim - 1], result.strides[array.ndim - 2]);
  return result;
}

}  // namespace detail
}  // namespace shoal
