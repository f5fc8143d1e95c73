#pragma once

namespace shoal {

/// What happened to one matrix. Status arrays hold these as 32-bit integers.
enum class Status : int {
  ok = 0,
  singular = 1,
  not_positive_definite = 2,
  not_converged = 3,
  invalid_entries = 4,
};

}  // namespace shoal
