#pragma once

#include <stdexcept>
#include <string>

#include "shoal/shoal.h"

namespace shoal {

/// What shoal throws. A matrix that fails is no error: it gets a Status.
class SHOAL_API Error : public std::runtime_error {
 public:
  Error(shoal_result code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] shoal_result code() const noexcept { return code_; }

 private:
  shoal_result code_;
};

}  // namespace shoal
