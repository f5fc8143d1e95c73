// What the C functions share.
#pragma once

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

}  // namespace shoal::ops
