// What the kernels for rectangular matrices can be asked to do, and the limits that they share.
#pragma once

#include "shoal/core/lane.hpp"

namespace shoal {

/// See qr.hpp.
enum class QrMode : int {
  r,         // r is k x n
  reduced,   // q is m x k, and r is k x n
  complete,  // q is m x m, and r is m x n
  raw,       // r is m x n and holds what LAPACK's geqrf leaves, and tau is 1 x k
};

// Algorithms take a form as a function that returns it. Where that is a constant, the compiler
// drops the code of other forms before it unrolls any loop, and not after it has failed to.
template <auto Form>
struct KnownForm {
  SHOAL_FN constexpr auto operator()() const {
    constexpr auto copy = Form;  // NVRTC would load the parameter itself from memory
    return copy;
  }
};

enum class HouseholderTask : int { qr, fit_tall, fit_wide, condense };

/// What a Householder kernel does. The rest of the call is in its sizes.
struct HouseholderForm {
  HouseholderTask task;
  QrMode mode = QrMode::r;
  int seeded = 0;  // the reduced Q is multiplied by a triangular matrix, and R is not stored
  int weighted = 0;
  int has_rcond = 0;
  int stacked = 0;  // see stack.hpp
};

/// The rank of an item that has failed.
inline constexpr int rank_of_failure = -1;
/// A quick method leaves this in the rank of an item that the careful method must redo.
inline constexpr int rank_in_doubt = -2;

/// See spectral.hpp.
enum class SpectralTask : int { values, rank, cond, pinv, fit, factors };

/// What a kernel that rests on singular values does.
struct SpectralForm {
  SpectralTask task;
  bool wide = false;  // the tile holds the transpose of the caller's matrix
  bool weighted = false;
  bool has_cutoff = false;  // or else the default rule of least squares applies
  bool stacked = false;

  [[nodiscard]] SHOAL_FN constexpr bool fits() const {
    return task == SpectralTask::fit || task == SpectralTask::factors;
  }
  [[nodiscard]] SHOAL_FN constexpr bool needs_vectors() const {
    return fits() || task == SpectralTask::pinv;
  }
  /// Whether a fit has a middle factor.
  [[nodiscard]] SHOAL_FN constexpr bool reweighs() const {
    return fits() && !has_cutoff && has_row_factors();
  }
  [[nodiscard]] SHOAL_FN constexpr bool has_row_factors() const {
    return weighted || (fits() && wide);
  }
};

inline namespace SHOAL_ISA {

/// Relative to the largest, the singular values at or below this are rounding error.
template <class Scalar>
SHOAL_FN constexpr Scalar rank_tolerance(int shorter_side) {
  return Limits<Scalar>::epsilon * (8 + 2 * static_cast<Scalar>(shorter_side));
}

/// The default cut-off of pinv and matrix_rank, relative to the largest singular value.
template <class Scalar>
SHOAL_FN constexpr double default_rtol(int rows, int columns) {
  const double by_length = double{Limits<Scalar>::epsilon} * (rows > columns ? rows : columns);
  const auto by_rounding = rank_tolerance<Scalar>(rows < columns ? rows : columns);
  return by_length > by_rounding ? by_length : by_rounding;
}

/// The size to scale the largest entry of a right-hand side to, for the factors of a design.
template <class Value>
inline constexpr int fit_side_exponent = LimitsOf<Value>::max_exponent * 7 / 16;

/// A fit is stiff if the roots of its positive weights differ by more than this factor. Householder
/// QR may then lose the light rows, so it is trusted only while the inverse of R, with the columns
/// scaled as they were before weighting, is below `stiff_growth`.
template <class Scalar>
inline constexpr Scalar stiff_spread = sizeof(Scalar) == 4 ? 32 : 256;
template <class Scalar>
inline constexpr Scalar stiff_growth = sizeof(Scalar) == 4 ? 0x1p11 : 0x1p16;

}  // namespace SHOAL_ISA
}  // namespace shoal
