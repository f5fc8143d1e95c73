#pragma once

#include <sstream>

#include "shoal/error.hpp"

namespace shoal {

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] [[gnu::cold]] void fail(shoal_result code, const Parts&... parts) {
  throw Error(code, concatenate(parts...));
}

template <class... Parts>
[[noreturn]] [[gnu::cold]] void reject(const Parts&... parts) {
  fail(SHOAL_ERROR_INVALID_ARGUMENT, parts...);
}

}  // namespace shoal
