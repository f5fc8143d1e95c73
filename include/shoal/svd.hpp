// The singular value decomposition.
#pragma once

#include <optional>

#include "shoal/call.hpp"

namespace shoal {

struct SvdOptions {
  /// Setting either of these two selects one-sided Jacobi. It stops after max_sweeps, or once each
  /// pair of columns has a dot product below tol times their norms.
  int max_sweeps = 0;
  double tol = 0;
  /// Receives each matrix's Status. It has the batch's shape.
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernel, but runs nothing. Data may be null.
  bool prepare_only = false;
  /// A promise that the matrices are Hermitian, which makes the call about twice as fast. Unless
  /// Jacobi is selected, only the lower triangle is read.
  bool hermitian = false;
};

namespace detail {
struct SvdCall {
  const shoal_array* a = nullptr;
  const shoal_array* u = nullptr;  // null, with v, for the values alone
  const shoal_array* s = nullptr;
  const shoal_array* v = nullptr;
  const shoal_array* status = nullptr;
  bool v_is_adjoint = true;
  int max_sweeps = 0;
  double tol = 0;
  Stream stream = nullptr;
  bool prepare_only = false;
  bool hermitian = false;
};

SHOAL_API void svd(const SvdCall& call);

inline void svd(const shoal_array& a, const shoal_array* u, const shoal_array& s,
                const shoal_array* vh, const SvdOptions& options) {
  svd({&a, u, &s, vh, descriptor_of(options.status), true, options.max_sweeps, options.tol,
       options.stream, options.prepare_only, options.hermitian});
}
}  // namespace detail

/// A = U diag(S) Vh for each m x n matrix of `a`, with k = min(m, n).
///
/// `s` is (..., k) and descending. `u` is (..., m, k) and `vh` (..., k, n) for the thin form, or
/// (..., m, m) and (..., n, n) for the full one. Outputs may share no element with `a` or each
/// other. The work runs where the data is; on a GPU it is only queued.
///
/// Residual and orthogonality are within (32 + 2 max(m, n)) eps at any rank. A matrix with a NaN or
/// an infinity gets NaN outputs and Status::invalid_entries.
template <class T>
void svd(const View<T>& a, const View<std::remove_const_t<T>>& u, const View<RealType<T>>& s,
         const View<std::remove_const_t<T>>& vh, const SvdOptions& options = {}) {
  detail::svd(a.descriptor(), &u.descriptor(), s.descriptor(), &vh.descriptor(), options);
}

/// The singular values alone.
template <class T>
void svdvals(const View<T>& a, const View<RealType<T>>& s, const SvdOptions& options = {}) {
  detail::svd(a.descriptor(), nullptr, s.descriptor(), nullptr, options);
}

}  // namespace shoal
