// Shared libraries that are opened on first use, so that one binary runs with or without them.
#pragma once

#include <dlfcn.h>

#include "base/error.hpp"

namespace shoal::cuda {

/// A function of an open library. It converts to the pointer type that it initialises.
struct Symbol {
  void* library;
  const char* name;
  const char* remedy;  // what to do if the library lacks it

  template <class Function>
  operator Function*() const {  // NOLINT(google-explicit-constructor)
    void* const address = dlsym(library, name);
    if (address == nullptr) fail(SHOAL_ERROR_NO_DEVICE, name, " is missing. ", remedy);
    return reinterpret_cast<Function*>(address);
  }
};

}  // namespace shoal::cuda
