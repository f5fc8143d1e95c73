// Shared libraries that are opened on first use, so that one binary runs with or without them.
#pragma once

#include <dlfcn.h>

#include "base/error.hpp"

namespace shoal::cuda {

/// Opens a library of CUDA 13 or 12, no newer than the driver, from the loader's path or a toolkit.
/// Throws SHOAL_ERROR_NO_DEVICE, with the remedy, if there is none.
void* open_toolkit_library(const char* title, const char* file_in_13, const char* file_in_12,
                           const char* remedy);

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
