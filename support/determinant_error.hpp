// How far a determinant is from LAPACK's.
#pragma once

#include <numbers>

#include "support/square_arrays.hpp"
#include "support/square_lapack.hpp"

namespace shoal::support {

/// The entry of the matrix that a task which factors `a` takes it for.
template <class T>
T entry_as_read(const SquareTask& task, const Matrices<T>& a, std::int64_t item, int i, int j) {
  return task.reads(i, j) ? a(item, i, j) : conjugate(a(item, j, i));
}

struct Determinant {
  std::complex<long double> sign = 1;
  long double log = 0;
  /// About how much a backward error is magnified. The worst case is the condition number, but a
  /// determinant sums the effects of n^2 unrelated roundings, which leaves 1 / n of it.
  double sensitivity = 1;
};

/// From LAPACK's QR in double precision, since its LU fails where pivots grow. Rows and then
/// columns are scaled first.
template <class T>
Determinant reference_determinant(const SquareTask& task, const Matrices<T>& a, std::int64_t item) {
  using Wide = Widened<T, double>;
  const int n = a.rows;
  Determinant exact;
  if (n == 0) return exact;
  Matrices<Wide> r(1, n, n, SHOAL_COLUMN_MAJOR);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) r(0, i, j) = entry_as_read(task, a, item, i, j);
  }
  std::int64_t exponents = 0;
  for (const bool by_rows : {true, false}) {
    for (int p = 0; p < n; ++p) {
      const auto entry = [&](int q) -> Wide& { return by_rows ? r(0, p, q) : r(0, q, p); };
      double largest = 0;
      for (int q = 0; q < n; ++q) largest = std::max(largest, largest_part(entry(q)));
      const int exponent = largest > 0 ? std::ilogb(largest) : 0;
      for (int q = 0; q < n; ++q) entry(q) = times_power(entry(q), -exponent);
      exponents += exponent;
    }
  }
  std::vector<Wide> tau(n);
  double reciprocal = 0;
  if (lapack::geqrf(n, r.entries.data(), tau.data()) != 0 ||
      lapack::trcon(n, r.entries.data(), &reciprocal) != 0) {
    throw std::runtime_error("LAPACK's QR failed");
  }
  for (int k = 0; k < n; ++k) {
    const std::complex<long double> t = tau[k];
    const long double pivot = std::real(r(0, k, k));
    if (tau[k] != Wide{}) exact.sign *= -t / std::conj(t);  // the reflector's determinant
    if (pivot < 0) exact.sign = -exact.sign;
    exact.log += std::log(std::abs(pivot));
  }
  exact.log += exponents * std::numbers::ln2_v<long double>;
  exact.sensitivity = 1 + 1 / (reciprocal * n);
  return exact;
}

/// The relative error of a result over its sensitivity, beyond the rounding of the output.
template <class T>
long double determinant_error(const SquareData<T>& data, std::int64_t item,
                              const Determinant& exact) {
  using Limits = std::numeric_limits<RealType<T>>;
  if (data.log.count > 0) {
    const std::complex<long double> sign = data.x(item, 0, 0);
    const long double gap =
        std::abs(data.log(item, 0, 0) - exact.log) - 2 * Limits::epsilon() * std::abs(exact.log);
    return (std::max(gap, 0.0L) + std::abs(sign - exact.sign)) / exact.sensitivity;
  }
  constexpr long double far_out_of_range = 2000;
  const long double size = std::exp(std::clamp(exact.log, -far_out_of_range, far_out_of_range));
  return output_gap(data.x(item, 0, 0), exact.sign * size) / size / exact.sensitivity;
}

}  // namespace shoal::support
