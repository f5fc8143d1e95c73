// How far an SVD, or a decomposition like it, is from exact, measured in extended precision.
#pragma once

#include "support/svd_arrays.hpp"

namespace shoal::support {

/// In units of the type's epsilon. NaN counts as infinity.
struct SvdError {
  double residual = 0;       // |A - U S Vh| / |A|, in the Frobenius norm
  double orthogonality = 0;  // the largest entry of U^H U - I and of Vh Vh^H - I

  [[nodiscard]] double worst() const { return std::max(residual, orthogonality); }
};

/// The worst error of every `step`-th matrix. The results must have been fetched.
template <class T>
SvdError svd_error(const SvdArrays<T>& svd, std::int64_t step = 1) {
  using Wide = Widened<T, long double>;
  const auto& a = svd.a.matrices;
  const auto& u = svd.u.matrices;
  const auto& s = svd.s.matrices;
  const auto& vh = svd.vh.matrices;
  const auto raise = [](double& worst, long double error) {
    const auto in_eps = static_cast<double>(error / std::numeric_limits<RealType<T>>::epsilon());
    worst = std::isnan(in_eps) ? std::numeric_limits<double>::infinity() : std::max(worst, in_eps);
  };
  SvdError worst;
  const auto measure_gram = [&](int vectors, int length, auto entry) {
    for (int p = 0; p < vectors; ++p) {
      for (int q = 0; q <= p; ++q) {
        std::complex<long double> dot = p == q ? -1 : 0;
        for (int i = 0; i < length; ++i) dot += std::conj(Wide(entry(p, i))) * Wide(entry(q, i));
        raise(worst.orthogonality, std::sqrt(std::norm(dot)));
      }
    }
  };
  for (std::int64_t item = 0; item < a.count; item += step) {
    long double difference = 0;
    long double size = 0;
    for (int i = 0; i < a.rows; ++i) {
      for (int j = 0; j < a.columns; ++j) {
        Wide rest = a(item, i, j);
        size += std::norm(rest);
        for (int k = 0; k < s.columns; ++k) {
          rest -=
              Wide(u(item, i, k)) * static_cast<long double>(s(item, 0, k)) * Wide(vh(item, k, j));
        }
        difference += std::norm(rest);
      }
    }
    raise(worst.residual, difference == 0 ? 0 : std::sqrt(difference / size));
    if (u.columns <= u.rows) {
      measure_gram(u.columns, u.rows, [&](int p, int i) { return u(item, i, p); });
    } else {
      measure_gram(u.rows, u.columns, [&](int p, int j) { return u(item, p, j); });
    }
    if (!is_polar(svd.factors))
      measure_gram(vh.rows, vh.columns, [&](int p, int j) { return vh(item, p, j); });
  }
  return worst;
}

}  // namespace shoal::support
