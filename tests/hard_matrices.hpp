// Matrices of the kinds that break SVDs and eigensolvers.
#pragma once

#include <numbers>

#include "shoal/algo/jacobi_limits.hpp"
#include "support/svd_arrays.hpp"

namespace shoal::test {

enum class Kind {
  normal,
  rank_one,
  zero_column,
  zero_row,
  graded_columns,
  graded_rows,
  ill_conditioned,
  huge,
  tiny,
  identity,
  zero,
  ones,
  small_integers,
  sparse,
  near_identity,
  equal_values,
  bidiagonal,
  wild_exponents,
  count,
};

/// `rounds` matrices of each kind, in turn.
template <class T>
support::Matrices<T> hard_matrices(int m, int n, int rounds, unsigned seed = 1) {
  using Real = RealType<T>;
  using Limits = std::numeric_limits<Real>;
  constexpr int kinds = static_cast<int>(Kind::count);
  const auto g = support::normal_matrices<T>(kinds * rounds, m, n, SHOAL_ROW_MAJOR, seed);
  const auto graded =
      support::graded_matrices<T>(rounds, m, n, 1 / std::pow(Limits::epsilon(), 1.5));
  std::mt19937 engine(seed);
  const auto draw = [&](int count) { return static_cast<int>(engine() % count); };
  const auto decay = [](int i, int size) {
    return static_cast<Real>(std::pow(1e-14, i / std::max(size - 1.0, 1.0)));
  };

  const auto entry = [&](int item, int i, int j) -> T {
    const T x = g(item, i, j);
    const T identity = i == j ? 1 : 0;
    switch (static_cast<Kind>(item % kinds)) {
      case Kind::rank_one:
        return g(item, i, 0) * g(item, 0, j);
      case Kind::zero_column:
        return j == item % n ? 0 : x;
      case Kind::zero_row:
        return i == item % m ? 0 : x;
      case Kind::graded_columns:
        return x * decay(item / kinds % 2 == 0 ? j : n - 1 - j, n);
      case Kind::graded_rows:
        return x * decay(item / kinds % 2 == 0 ? i : m - 1 - i, m);
      case Kind::ill_conditioned:
        return graded(item / kinds, i, j);
      case Kind::huge:
        return x * (Limits::max() / static_cast<Real>(16 * (m + n)));
      case Kind::tiny:
        return x * (Limits::min() * 64);
      case Kind::identity:
        return identity;
      case Kind::zero:
        return 0;
      case Kind::ones:
        return 1;
      case Kind::small_integers:
        return static_cast<Real>(draw(3) - 1);
      case Kind::sparse:
        return draw(std::min(m, n) + 1) == 0 ? x : 0;
      case Kind::near_identity:
        return identity + x * std::ldexp(Limits::epsilon(), item / kinds % 12);
      case Kind::equal_values:  // a cosine transform
        return static_cast<Real>(
            std::cos(std::numbers::pi * (i + 0.5) * (j + 0.5) / std::max(m, n)));
      case Kind::bidiagonal:
        return (j == i && draw(4) > 0) || j == i + 1
                   ? x * std::ldexp(Real(1), -draw(2) * draw(Limits::digits + 8))
                   : 0;
      case Kind::wild_exponents:
        return x * std::ldexp(
                       Real(1),
                       i + j == 0 ? 0 : draw(Limits::max_exponent * 3 / 2) - Limits::max_exponent);
      default:
        return x;
    }
  };
  support::Matrices<T> a(g.count, m, n);
  for (int item = 0; item < a.count; ++item) {
    for (int i = 0; i < m; ++i) {
      for (int j = 0; j < n; ++j) a(item, i, j) = entry(item, i, j);
    }
  }
  return a;
}

/// The same kinds made Hermitian, and then as many of each of these: eigenvalues that are repeated
/// and opposite; covariances of low rank, at any scale; Wilkinson's close pairs; a zero diagonal.
template <class T>
support::Matrices<T> hard_hermitian(int n, int rounds) {
  using Real = RealType<T>;
  constexpr int more_kinds = 4;
  support::Matrices<T> a = hard_matrices<T>(n, n, rounds);
  const std::int64_t first = a.count;
  const auto g = support::normal_matrices<T>(more_kinds * rounds, n, n, SHOAL_ROW_MAJOR, 5);
  a.count += g.count;
  a.entries.resize(a.count * n * n);
  for (int item = 0; item < g.count; ++item) {
    const int round = item / more_kinds;
    const auto gram = [&](int i, int j, int rank) {
      T sum = 0;
      for (int k = 0; k < rank; ++k) sum += g(item, i, k) * support::conjugate(g(item, j, k));
      return sum;
    };
    Real length = 0;
    for (int i = 0; i < n; ++i) length += std::norm(g(item, i, 0));
    a.each(first + item, [&](T& x, int i, int j) {
      const Real band = i == j + 1 ? 1 : 0;
      const int range = std::numeric_limits<Real>::max_exponent - 28;
      if (item % more_kinds == 0) x = Real(i == j ? 1 : 0) - gram(i, j, 1) * (2 / length);
      if (item % more_kinds == 1)
        x = support::times_power(gram(i, j, 1 + (n / 2 + round) % n), (round % 3 - 1) * range);
      if (item % more_kinds == 2) x = i == j ? Real(std::abs(n / 2 - i)) : band;
      if (item % more_kinds == 3) x = round % 2 == 0 ? band : Real(i + j == n - 1 ? 1 : 0);
    });
  }
  return support::mirrored(a);
}

/// A lone 1 beside a block of small integers at the scale where Jacobi starts to take columns for
/// zero. About one in fifty has columns on both sides of that threshold to the last.
template <class T>
support::Matrices<T> nearly_null_matrices(int count, int m, int n) {
  using Real = RealType<T>;
  const Real threshold = std::ldexp(std::sqrt(jacobi_null_square<Real>), -jacobi_exponent<Real>);
  std::mt19937 engine(1);
  support::Matrices<T> a(count, m, n);
  for (int item = 0; item < count; ++item) {
    a(item, 0, 0) = 1;
    for (int i = 1; i < std::min(m, 4); ++i) {
      for (int j = 1; j < std::min(n, 4); ++j)
        a(item, i, j) = threshold / 4 * (static_cast<Real>(engine() % 9) - 4);
    }
  }
  return a;
}

}  // namespace shoal::test
