// What the typed functions share, in restating their arguments as a call on descriptors.
#pragma once

#include <optional>

#include "shoal/view.hpp"

namespace shoal {

/// Whether an operation is with the matrix, its transpose or its conjugate transpose.
enum class Transpose : int { none, transpose, adjoint };

namespace detail {

/// An input of type T, const or not.
template <class Input, class T>
concept InputOf = std::same_as<std::remove_const_t<Input>, T>;

template <class T>
const shoal_array* descriptor_of(const std::optional<View<T>>& view) {
  return view ? &view->descriptor() : nullptr;
}

/// The call, with the options that every function takes.
template <class Call, class Options>
Call with_options(Call call, const Options& options) {
  call.status = descriptor_of(options.status);
  call.stream = options.stream;
  call.prepare_only = options.prepare_only;
  return call;
}

}  // namespace detail
}  // namespace shoal
