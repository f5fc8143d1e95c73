// The C functions that belong to no operation.
#include "ops/c_api.hpp"

#include <array>
#include <cstdio>
#include <new>

#include "ops/arguments.hpp"

namespace {

// Fixed in size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error{};

shoal_result record(shoal_result code, const char* message) {
  static_cast<void>(std::snprintf(last_error.data(), last_error.size(), "%s", message));
  return code;
}

}  // namespace

shoal_result shoal::ops::record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return record(SHOAL_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return record(SHOAL_ERROR_INTERNAL, error.what());
  }
}

using shoal::ops::guarded;

const char* shoal_last_error() { return last_error.data(); }

const char* shoal_version() { return SHOAL_VERSION; }

shoal_array shoal_packed(const void* data, shoal_dtype dtype, shoal_device device,
                         shoal_layout layout, int32_t ndim, const int64_t* shape) {
  shoal_array array{};
  array.ndim = -1;  // if the arguments are bad, whatever takes the array rejects it
  guarded([&] {
    if (ndim < 0) shoal::reject("ndim is ", ndim, ", expected from 0 to ", SHOAL_MAX_DIMS);
    if (ndim > 0) shoal::ops::required(shape, "shape");
    array = shoal::detail::packed(data, dtype, device, {shape, shape + ndim}, layout);
  });
  return array;
}

shoal_array shoal_matrices(const void* data, shoal_dtype dtype, shoal_device device,
                           shoal_layout layout, int64_t count, int64_t rows, int64_t columns) {
  const std::array shape{count, rows, columns};
  return shoal_packed(data, dtype, device, layout, shape.size(), shape.data());
}

shoal_result shoal_check_device(shoal_device device) {
  return guarded([&] { shoal::check_device(device); });
}

shoal_result shoal_set_num_threads(int32_t count) {
  return guarded([&] { shoal::set_num_threads(count); });
}

int32_t shoal_get_num_threads() {
  int32_t count = 0;
  guarded([&] { count = shoal::get_num_threads(); });
  return count;
}

shoal_result shoal_malloc(shoal_device device, size_t bytes, void** data) {
  return guarded([&] {
    void*& result = shoal::ops::required(data, "data");
    result = shoal::detail::allocate(device, bytes, 1);
  });
}

shoal_result shoal_free(shoal_device device, void* data) {
  return guarded([&] {
    shoal::ops::check_device_kind(device);
    shoal::detail::release(device, data);
  });
}

shoal_result shoal_memcpy(shoal_device device, void* to, const void* from, size_t bytes) {
  return guarded([&] { shoal::detail::copy(device, to, from, bytes); });
}

shoal_result shoal_synchronize(shoal_device device, shoal_stream stream) {
  if (stream == SHOAL_PREPARE_ONLY) return shoal_check_device(device);  // nothing is queued on it
  return guarded([&] { shoal::synchronize(device, stream); });
}
