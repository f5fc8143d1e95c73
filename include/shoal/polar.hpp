// The polar decomposition, and nearest rotations.
#pragma once

#include <optional>

#include "shoal/call.hpp"

namespace shoal {

struct PolarOptions {
  /// U is the nearest rotation, even where the nearest orthogonal matrix is a reflection. P then
  /// has a negative eigenvalue. The matrices must be real and square.
  bool proper = false;
  /// Receives each matrix's Status. It has the batch's shape.
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernel, but runs nothing. Data may be null.
  bool prepare_only = false;
};

namespace detail {
struct PolarCall {
  const shoal_array* a = nullptr;
  const shoal_array* u = nullptr;
  const shoal_array* p = nullptr;  // null for U alone
  bool proper = false;
  const shoal_array* status = nullptr;
  Stream stream = nullptr;
  bool prepare_only = false;
};

SHOAL_API void polar(const PolarCall& call);
}  // namespace detail

/// A = U P for each m x n matrix of `a`, at any rank.
///
/// `u` is (..., m, n): the nearest matrix with orthonormal columns, or rows if m < n. `p` is
/// (..., n, n), Hermitian and positive semidefinite. Outputs may share no element with `a` or each
/// other. The work runs where the data is. A matrix with a NaN or an infinity gets NaN outputs and
/// Status::invalid_entries.
template <class T>
void polar(const View<T>& a, const View<std::remove_const_t<T>>& u,
           const View<std::remove_const_t<T>>& p, const PolarOptions& options = {}) {
  detail::polar(detail::with_options(
      detail::PolarCall{&a.descriptor(), &u.descriptor(), &p.descriptor(), options.proper},
      options));
}

/// U alone.
template <class T>
void polar(const View<T>& a, const View<std::remove_const_t<T>>& u,
           const PolarOptions& options = {}) {
  detail::polar(detail::with_options(
      detail::PolarCall{&a.descriptor(), &u.descriptor(), nullptr, options.proper}, options));
}

}  // namespace shoal
