// What the C functions share.
#pragma once

#include "base/array.hpp"
#include "base/error.hpp"

namespace shoal::ops {

/// Stores the message of the exception being handled for shoal_last_error, and returns its code.
shoal_result record_exception() noexcept;

template <class Action>
shoal_result guarded(Action action) noexcept {
  try {
    action();
    return SHOAL_SUCCESS;
  } catch (...) {
    return record_exception();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) reject(name, " is null, expected a valid pointer");
  return *pointer;
}

inline bool is_upper(shoal_triangle triangle) {
  if (static_cast<unsigned>(triangle) > SHOAL_UPPER)
    reject("triangle is ", triangle, ", expected SHOAL_LOWER or SHOAL_UPPER");
  return triangle == SHOAL_UPPER;
}

/// Gives the call to `run`, with what every C function passes in a form of its own: a stream that
/// may be SHOAL_PREPARE_ONLY, and a status that is null or has an entry for each item of the batch.
/// `batch_of_call` checks the inputs, and returns a Broadcast.
template <class Call, class BatchOfCall>
void submit(void (*run)(const Call&), Call call, Stream stream, int32_t* status,
            BatchOfCall batch_of_call) {
  call.prepare_only = stream == SHOAL_PREPARE_ONLY;
  call.stream = call.prepare_only ? nullptr : stream;
  shoal_array codes;
  if (status != nullptr) {
    const auto batch = batch_of_call(call);
    codes = detail::packed(status, SHOAL_INT32, call.a->device, batch.shape(), SHOAL_ROW_MAJOR);
    call.status = &codes;
  }
  run(call);
}

}  // namespace shoal::ops
