// Eigenvalues and eigenvectors of real symmetric and complex Hermitian matrices.
#pragma once

#include <optional>

#include "shoal/call.hpp"

namespace shoal {

struct EighOptions {
  /// Read the upper triangle, and not the lower. The imaginary part of the diagonal is never read.
  bool upper = false;
  /// Receives each matrix's Status. It has the batch's shape.
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernel, but runs nothing. Data may be null.
  bool prepare_only = false;
};

namespace detail {
struct EighCall {
  const shoal_array* a = nullptr;
  const shoal_array* w = nullptr;
  const shoal_array* v = nullptr;  // null for the values alone
  bool upper = false;
  const shoal_array* status = nullptr;
  Stream stream = nullptr;
  bool prepare_only = false;
};

SHOAL_API void eigh(const EighCall& call);
}  // namespace detail

/// A = V diag(W) V^H for each n x n matrix of `a`.
///
/// `w` is (..., n) and ascending, and column j of `v`, which is (..., n, n), goes with w[j].
/// Outputs may share no element with `a` or each other. The work runs where the data is.
///
/// Residual and orthogonality are within (32 + 2 n) eps, however close the eigenvalues are. A
/// matrix with a NaN or an infinity gets NaN outputs and Status::invalid_entries.
template <class T>
void eigh(const View<T>& a, const View<RealType<T>>& w, const View<std::remove_const_t<T>>& v,
          const EighOptions& options = {}) {
  detail::eigh(detail::with_options(
      detail::EighCall{&a.descriptor(), &w.descriptor(), &v.descriptor(), options.upper}, options));
}

/// The eigenvalues alone.
template <class T>
void eigvalsh(const View<T>& a, const View<RealType<T>>& w, const EighOptions& options = {}) {
  detail::eigh(detail::with_options(
      detail::EighCall{&a.descriptor(), &w.descriptor(), nullptr, options.upper}, options));
}

}  // namespace shoal
