// Determinants, factorisations and solves of n x n matrices.
//
// The batches of the inputs broadcast against each other, and outputs have the batch that results.
// Outputs may share no element with an input or each other. The work runs where the data is; on a
// GPU it is only queued. A matrix that fails gets a Status and NaN in all its outputs.
#pragma once

#include <optional>

#include "shoal/call.hpp"

namespace shoal {

/// Each operation takes the options that its comment names and the last three, and rejects others.
struct SquareOptions {
  bool positive_definite = false;
  /// Which triangle is read. Nothing in the other one has any effect.
  bool upper = false;
  bool unit_diagonal = false;
  Transpose transpose = Transpose::none;
  /// Receives each matrix's Status. It has the batch's shape.
  std::optional<View<std::int32_t>> status = std::nullopt;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernel, but runs nothing. Data may be null.
  bool prepare_only = false;
};

namespace detail {
enum class SquareFunction : int {
  det,
  slogdet,
  solve,
  inv,
  cholesky,
  lu_factor,
  lu_solve,
  cho_solve,
  solve_triangular,
};

struct SquareCall {
  SquareFunction function;
  const shoal_array* a = nullptr;
  const shoal_array* b = nullptr;
  const shoal_array* x = nullptr;  // the first output
  const shoal_array* log = nullptr;
  const shoal_array* pivots = nullptr;
  const shoal_array* status = nullptr;
  bool positive_definite = false;
  bool upper = false;
  bool unit_diagonal = false;
  Transpose transpose = Transpose::none;
  Stream stream = nullptr;
  bool prepare_only = false;
};

SHOAL_API void square(const SquareCall& call);

inline void square(SquareCall call, const SquareOptions& options) {
  call.positive_definite = options.positive_definite;
  call.upper = options.upper;
  call.unit_diagonal = options.unit_diagonal;
  call.transpose = options.transpose;
  square(with_options(call, options));
}
}  // namespace detail

/// The determinant, by pivoted LU; `result` has the batch's shape. It overflows or underflows only
/// if the result does, and an exactly zero pivot gives 0 with Status::ok. With `positive_definite`
/// it comes from the Cholesky factor, and then takes `upper` and may fail as `cholesky` does.
template <class T, detail::InputOf<T> A>
void det(const View<A>& a, const View<T>& result, const SquareOptions& options = {}) {
  detail::square(
      {.function = detail::SquareFunction::det, .a = &a.descriptor(), .x = &result.descriptor()},
      options);
}

/// The same as sign * exp(log). A zero determinant has sign 0 and log -infinity.
template <class T, detail::InputOf<T> A>
void slogdet(const View<A>& a, const View<T>& sign, const View<RealType<T>>& log,
             const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::slogdet,
                  .a = &a.descriptor(),
                  .x = &sign.descriptor(),
                  .log = &log.descriptor()},
                 options);
}

/// Solves A X = B. `b` and `x` are (..., n, k); if `b` has just one dimension, they are (n) and
/// (..., n). Status::singular means a pivot below n eps once rows and columns are scaled alike.
template <class T, detail::InputOf<T> A, detail::InputOf<T> B>
void solve(const View<A>& a, const View<B>& b, const View<T>& x,
           const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::solve,
                  .a = &a.descriptor(),
                  .b = &b.descriptor(),
                  .x = &x.descriptor()},
                 options);
}

/// The inverse. It fails where `solve` does.
template <class T, detail::InputOf<T> A>
void inv(const View<A>& a, const View<T>& inverse, const SquareOptions& options = {}) {
  detail::square(
      {.function = detail::SquareFunction::inv, .a = &a.descriptor(), .x = &inverse.descriptor()},
      options);
}

/// A = L L^H from the lower triangle, or with `upper`, A = U^H U from the upper one. The factor's
/// other triangle is zero. A pivot that is not positive gives Status::not_positive_definite.
template <class T, detail::InputOf<T> A>
void cholesky(const View<A>& a, const View<T>& factor, const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::cholesky,
                  .a = &a.descriptor(),
                  .x = &factor.descriptor()},
                 options);
}

/// P A = L U by plain partial pivoting, as LAPACK stores it, but with `pivots` (..., n) counting
/// from 0. Only a zero pivot gives Status::singular; a matrix that fails gets pivots 0, 1, 2...
template <class T, detail::InputOf<T> A>
void lu_factor(const View<A>& a, const View<T>& lu, const View<std::int32_t>& pivots,
               const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::lu_factor,
                  .a = &a.descriptor(),
                  .x = &lu.descriptor(),
                  .pivots = &pivots.descriptor()},
                 options);
}

/// As `solve`, from the results of `lu_factor`. It takes `transpose`.
template <class T, detail::InputOf<T> A, detail::InputOf<std::int32_t> P, detail::InputOf<T> B>
void lu_solve(const View<A>& lu, const View<P>& pivots, const View<B>& b, const View<T>& x,
              const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::lu_solve,
                  .a = &lu.descriptor(),
                  .b = &b.descriptor(),
                  .x = &x.descriptor(),
                  .pivots = &pivots.descriptor()},
                 options);
}

/// As `solve`, from the result of `cholesky` with the same `upper`.
template <class T, detail::InputOf<T> A, detail::InputOf<T> B>
void cho_solve(const View<A>& factor, const View<B>& b, const View<T>& x,
               const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::cho_solve,
                  .a = &factor.descriptor(),
                  .b = &b.descriptor(),
                  .x = &x.descriptor()},
                 options);
}

/// As `solve`, for one triangle of `a`. It takes `upper`, `unit_diagonal` and `transpose`. Only a
/// zero on the diagonal gives Status::singular.
template <class T, detail::InputOf<T> A, detail::InputOf<T> B>
void solve_triangular(const View<A>& a, const View<B>& b, const View<T>& x,
                      const SquareOptions& options = {}) {
  detail::square({.function = detail::SquareFunction::solve_triangular,
                  .a = &a.descriptor(),
                  .b = &b.descriptor(),
                  .x = &x.descriptor()},
                 options);
}

}  // namespace shoal
