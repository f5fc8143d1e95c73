// QR, least squares, and what rests on the singular values of m x n matrices of any shape and rank.
// Throughout, k = min(m, n).
//
// The batches of the inputs broadcast against each other, and outputs have the batch that results.
// Outputs may share no element with an input or each other. The work runs where the data is; on a
// GPU it is only queued. A matrix that fails gets a Status, NaN in its outputs, and rank -1.
#pragma once

#include <optional>

#include "shoal/call.hpp"

namespace shoal {

struct QrOptions {
  /// Receives each matrix's Status. It has the batch's shape.
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernels, but runs nothing. Data may be null.
  bool prepare_only = false;
};

/// Real is float or double. The last three are as in QrOptions.
template <class Real>
struct LstsqOptions {
  /// Singular values up to rcond times the largest count as zero. By default the rank is judged
  /// after scaling the columns to a like size, or the rows if the matrix is wide.
  std::optional<double> rcond = std::nullopt;
  /// (..., m). The fit minimises the sum of w |r|^2, and a zero weight drops its row.
  std::optional<View<const Real>> weights = std::nullopt;
  /// Receives that sum for each right-hand side: (..., sides), or (...) if `b` is a vector.
  std::optional<View<Real>> residuals = std::nullopt;
  /// Receives those of the weighted matrix, (..., k), at the price of an SVD.
  std::optional<View<Real>> singular_values = std::nullopt;
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  bool prepare_only = false;
};

/// Singular values up to a cut-off count as zero. At most one of the first two may be set.
struct RankOptions {
  /// The cut-off over the largest singular value. By default it is max(m, n, 8 + 2 k) eps.
  std::optional<double> rtol = std::nullopt;
  /// The cut-off itself.
  std::optional<double> tol = std::nullopt;
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  bool prepare_only = false;
};

namespace detail {
struct QrCall {
  const shoal_array* a = nullptr;
  const shoal_array* q = nullptr;  // null for R alone, and if raw
  const shoal_array* r = nullptr;  // h, if raw
  const shoal_array* tau = nullptr;
  const shoal_array* status = nullptr;
  bool raw = false;
  Stream stream = nullptr;
  bool prepare_only = false;
};

struct FitCall {
  const shoal_array* a = nullptr;
  const shoal_array* b = nullptr;
  const shoal_array* weights = nullptr;
  const shoal_array* x = nullptr;
  const shoal_array* residuals = nullptr;
  const shoal_array* rank = nullptr;
  const shoal_array* values = nullptr;
  const shoal_array* status = nullptr;
  std::optional<double> rcond = std::nullopt;
  Stream stream = nullptr;
  bool prepare_only = false;
};

enum class SpectralFunction : int { pinv, matrix_rank, cond };

struct SpectralCall {
  SpectralFunction function;
  const shoal_array* a = nullptr;
  const shoal_array* result = nullptr;
  const shoal_array* status = nullptr;
  std::optional<double> rtol = std::nullopt;
  std::optional<double> tol = std::nullopt;
  /// Real, and broadcast with the batch: each item's own value of `tol` if that is set, and
  /// otherwise of `rtol`.
  const shoal_array* cutoffs = nullptr;
  Stream stream = nullptr;
  bool prepare_only = false;
};

SHOAL_API void qr(const QrCall& call);
SHOAL_API void fit(const FitCall& call);
SHOAL_API void spectral(const SpectralCall& call);
}  // namespace detail

/// A = Q R by Householder reflections, without pivoting. The shapes choose the mode: `q` is
/// (..., m, k) and `r` (..., k, n), or `q` is (..., m, m) and `r` (..., m, n).
template <class T, detail::InputOf<T> A>
void qr(const View<A>& a, const View<T>& q, const View<T>& r, const QrOptions& options = {}) {
  detail::qr(detail::with_options(
      detail::QrCall{.a = &a.descriptor(), .q = &q.descriptor(), .r = &r.descriptor()}, options));
}

/// R alone, which is (..., k, n).
template <class T, detail::InputOf<T> A>
void qr(const View<A>& a, const View<T>& r, const QrOptions& options = {}) {
  detail::qr(
      detail::with_options(detail::QrCall{.a = &a.descriptor(), .r = &r.descriptor()}, options));
}

/// As LAPACK's geqrf: `h` is (..., m, n), with R on and above the diagonal and the reflectors below
/// it, and `tau` (..., k) has their factors.
template <class T, detail::InputOf<T> A>
void qr_raw(const View<A>& a, const View<T>& h, const View<T>& tau, const QrOptions& options = {}) {
  detail::qr(detail::with_options(
      detail::QrCall{
          .a = &a.descriptor(), .r = &h.descriptor(), .tau = &tau.descriptor(), .raw = true},
      options));
}

/// The X of least norm among those that minimise |B - A X|, and the rank of A, which has the
/// batch's shape. `b` is (..., m, sides) and `x` (..., n, sides); if `b` has just one dimension,
/// they are (m) and (..., n). A negative weight gives Status::invalid_entries, but on the CPU
/// without a status array it throws.
template <class T, detail::InputOf<T> A, detail::InputOf<T> B>
void lstsq(const View<A>& a, const View<B>& b, const View<T>& x, const View<std::int32_t>& rank,
           const LstsqOptions<RealType<T>>& options = {}) {
  detail::fit(
      detail::with_options(detail::FitCall{.a = &a.descriptor(),
                                           .b = &b.descriptor(),
                                           .weights = detail::descriptor_of(options.weights),
                                           .x = &x.descriptor(),
                                           .residuals = detail::descriptor_of(options.residuals),
                                           .rank = &rank.descriptor(),
                                           .values = detail::descriptor_of(options.singular_values),
                                           .rcond = options.rcond},
                           options));
}

/// The Moore-Penrose pseudo-inverse, which is (..., n, m).
template <class T, detail::InputOf<T> A>
void pinv(const View<A>& a, const View<T>& inverse, const RankOptions& options = {}) {
  detail::spectral(
      detail::with_options(detail::SpectralCall{.function = detail::SpectralFunction::pinv,
                                                .a = &a.descriptor(),
                                                .result = &inverse.descriptor(),
                                                .rtol = options.rtol,
                                                .tol = options.tol},
                           options));
}

/// The number of singular values above the cut-off. `rank` has the batch's shape.
template <class A>
void matrix_rank(const View<A>& a, const View<std::int32_t>& rank,
                 const RankOptions& options = {}) {
  detail::spectral(
      detail::with_options(detail::SpectralCall{.function = detail::SpectralFunction::matrix_rank,
                                                .a = &a.descriptor(),
                                                .result = &rank.descriptor(),
                                                .rtol = options.rtol,
                                                .tol = options.tol},
                           options));
}

/// The largest singular value over the smallest, or infinity if that is zero. `result` has the
/// batch's shape.
template <class A>
void cond(const View<A>& a, const View<RealType<A>>& result, const QrOptions& options = {}) {
  detail::spectral(
      detail::with_options(detail::SpectralCall{.function = detail::SpectralFunction::cond,
                                                .a = &a.descriptor(),
                                                .result = &result.descriptor()},
                           options));
}

}  // namespace shoal
