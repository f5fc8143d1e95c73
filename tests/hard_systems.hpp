// Systems that have a solution, of the kinds that break solvers: each is a well-scaled one, whose
// rows, columns and right-hand sides are then scaled by powers of two.
#pragma once

#include <numbers>
#include <numeric>
#include <string>

#include "support/square_inputs.hpp"

namespace shoal::test {

using support::Matrices;
using support::SquareData;
using support::SquareFunction;
using support::SquareTask;

enum class Pattern {
  // These have a strong diagonal, perhaps in another order of rows.
  dominant,
  diagonal,
  permutation,
  upper,
  lower,
  bidiagonal,
  tridiagonal,
  arrow,
  sparse,
  // These have pivots of any size.
  dense,
  small_first_pivot,
  orthogonal,
  unimodular,  // elimination keeps the entries 0 and +-1, so pivots tie and nothing rounds
  // These are nearly singular.
  ill_conditioned,
  nearly_equal_rows,
  // Pivots double at each step, of the matrix or of its transpose.
  wilkinson,
  inexact_wilkinson,
  transposed_wilkinson,
  count,
};

enum class Scale {
  none,
  mild_rows,
  mild_columns,
  mild_both,
  rows,
  columns,
  both,
  up_then_down,  // so that partial products of the pivots leave the type's range
  large_last_column,
  small_last_column,
  huge,
  tiny,
  huge_sides,
  denormal_sides,
  huge_solution,
  // These round the matrix to 12 bits.
  denormal,
  denormal_row,
  denormal_column,
  count,
};

struct Recipe {
  Pattern pattern;
  Scale scale;

  [[nodiscard]] std::string text() const {
    static constexpr std::array patterns{"dominant",
                                         "diagonal",
                                         "permutation",
                                         "upper",
                                         "lower",
                                         "bidiagonal",
                                         "tridiagonal",
                                         "arrow",
                                         "sparse",
                                         "dense",
                                         "small_first_pivot",
                                         "orthogonal",
                                         "unimodular",
                                         "ill_conditioned",
                                         "nearly_equal_rows",
                                         "wilkinson",
                                         "inexact_wilkinson",
                                         "transposed_wilkinson"};
    static constexpr std::array scales{
        "none",     "mild_rows",    "mild_columns",   "mild_both",         "rows",
        "columns",  "both",         "up_then_down",   "large_last_column", "small_last_column",
        "huge",     "tiny",         "huge_sides",     "denormal_sides",    "huge_solution",
        "denormal", "denormal_row", "denormal_column"};
    return std::string(patterns.at(static_cast<int>(pattern))) + ", scale " +
           scales.at(static_cast<int>(scale));
  }

  /// Whether the contract promises the task an accurate result.
  [[nodiscard]] bool suits(const SquareTask& task, int n) const {
    using enum Scale;
    const bool for_sides = scale == huge_sides || scale == denormal_sides || scale == huge_solution;
    if (for_sides && !task.takes_sides()) return false;
    const bool grows = pattern >= Pattern::wilkinson;
    const bool nearly_singular = pattern >= Pattern::ill_conditioned && !grows;
    if (nearly_singular && scale >= denormal) return false;
    if (support::needs_definite(task)) return !grows;
    if (!task.has_pivots()) return true;
    // Plain partial pivoting has to store its factors, so they must be in range.
    if (grows) return task.function == SquareFunction::lu_factor && scale == none && n <= 100;
    if (scale >= denormal && pattern >= Pattern::dense) return false;
    return task.function == SquareFunction::lu_solve ||
           (scale != rows && scale != both && scale != up_then_down && scale != denormal_row);
  }
};

/// Every pattern and every scale that suits the task, and then other pairs of them, up to `most`.
inline std::vector<Recipe> recipes(const SquareTask& task, int n, std::size_t most) {
  std::vector<Recipe> chosen;
  std::vector<Recipe> others;
  for (int p = 0; p < static_cast<int>(Pattern::count); ++p) {
    for (int s = 0; s < static_cast<int>(Scale::count); ++s) {
      const Recipe recipe{static_cast<Pattern>(p), static_cast<Scale>(s)};
      const auto [pattern, scale] = recipe;
      const bool essential =
          scale == Scale::none ||
          pattern == (scale >= Scale::denormal ? Pattern::dominant : Pattern::dense) ||
          (pattern == Pattern::inexact_wilkinson &&
           (scale == Scale::rows || scale == Scale::small_last_column));
      if (recipe.suits(task, n)) (essential ? chosen : others).push_back(recipe);
    }
  }
  std::shuffle(others.begin(), others.end(), std::mt19937(n));
  others.resize(std::min(others.size(), most - std::min(most, chosen.size())));
  chosen.insert(chosen.end(), others.begin(), others.end());
  return chosen;
}

/// Scales one matrix so that its largest part is in [1, 2).
template <class T>
void normalise(Matrices<T>& a, std::int64_t item) {
  RealType<T> largest = 0;
  a.each(item, [&](T x, int, int) { largest = std::max(largest, support::largest_part(x)); });
  const auto factor = std::ldexp(RealType<T>(1), largest > 0 ? -std::ilogb(largest) : 0);
  a.each(item, [&](T& x, int, int) { x *= factor; });
}

template <class T>
Matrices<T> patterned_matrix(Pattern pattern, const SquareTask& task, int n, unsigned seed) {
  using enum Pattern;
  using Real = RealType<T>;
  constexpr Real eps = std::numeric_limits<Real>::epsilon();
  const bool definite = support::needs_definite(task);
  if (pattern == dense) return support::ordinary_matrices<T>(task, 1, n, seed);
  if (pattern == ill_conditioned) {
    // No pivot is under the least singular value over sqrt(n), so none is under 8 n eps.
    const double condition = std::max(1 / (8 * std::pow(n, 1.5) * eps), 1.0);
    return support::conditioned_matrices<T>(1, n, condition, definite, seed);
  }
  std::mt19937 engine(seed);
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), engine);
  const int last = n - 1;
  const auto entry = [&](T x, int i, int j) -> T {
    const T direction = x / std::abs(x);
    const auto strong = [&](bool present, int in_a_row, int place) -> T {
      if (j == place) return direction + x / Real(4);
      return present ? direction * Real(0.75) / static_cast<Real>(in_a_row) : 0;
    };
    const auto growing = [&](int row, int column) -> T {
      if (column == last) return Real(1) + direction / Real(4);
      return row == column ? 1 : (row > column ? std::abs(x) / (8 + std::abs(x)) / 8 - 1 : 0);
    };
    switch (pattern) {
      case diagonal:
        return strong(false, 1, i);
      case permutation:
        return strong(false, 1, order[i]);
      case upper:
        return strong(j > i, last - i, i);
      case lower:
        return strong(j < i, i, i);
      case bidiagonal:
        return strong(j == (seed % 2 == 0 ? i + 1 : i - 1), 1, i);
      case tridiagonal:
        return strong(std::abs(i - j) == 1, 2, i);
      case arrow:
        return strong(i == 0 || j == 0, i == 0 ? last : 1, i);
      case sparse:
        return strong(engine() % n < 2, 4, order[i]);
      case small_first_pivot:
        return i + j == 0 && n > 1 ? x * eps : x;
      case orthogonal:
        return static_cast<Real>(std::cos(std::numbers::pi * (i + 0.5) * (j + 0.5) / n));
      case unimodular:  // each row is a run of equal entries
        return j <= order[i] && j >= order[i] - i % 4 ? Real(i % 3 == 0 ? -1 : 1) : 0;
      case nearly_equal_rows: {
        const Real gap = task.function == SquareFunction::lu_factor ? eps : 8 * n * eps;
        return Real(i == j || i + j == 1) + (i == 1 && j == 1 ? gap : 0);
      }
      case wilkinson:
        return i == j || j == last ? 1 : (i > j ? -1 : 0);
      case inexact_wilkinson:
        return growing(i, j);
      case transposed_wilkinson:
        return growing(j, i);
      default:
        return strong(true, last, i);
    }
  };
  Matrices<T> a = support::normal_matrices<T>(1, n, n, SHOAL_ROW_MAJOR, seed);
  a.each(0, [&](T& x, int i, int j) { x = entry(x, i, j); });
  if (!definite || pattern == nearly_equal_rows) return a;
  a.each(0, [&](T& x, int i, int j) { x = i < j ? support::conjugate(a(0, j, i)) : x; });
  for (int i = 0; i < n; ++i) {
    Real sum = 1;
    for (int j = 0; j < n; ++j) sum += std::abs(a(0, i, j));
    a(0, i, i) = sum;
  }
  return a;
}

/// The matrix M of a system becomes 2^all R M C, and its right-hand sides R B S, where the diagonal
/// matrices R, C and S have these exponents.
struct Exponents {
  int all = 0;
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<int> sides;

  /// For an entry of the array `a`, which may hold factors of M.
  [[nodiscard]] int of_a(const SquareTask& task, int i, int j) const {
    if (task.function == SquareFunction::cho_solve) return all / 2 + rows[task.upper ? j : i];
    if (task.function == SquareFunction::lu_solve) return i <= j ? all + rows[j] + columns[j] : 0;
    return all + (task.transpose == Transpose::none ? rows[i] + columns[j] : rows[j] + columns[i]);
  }

  /// For an entry of a solution or an inverse.
  [[nodiscard]] int of_x(const SquareTask& task, int i, int j) const {
    return (task.takes_sides() ? sides[j] : -rows[j]) - all - columns[i];
  }

  [[nodiscard]] int of_determinant() const {
    return all * static_cast<int>(rows.size()) + std::reduce(rows.begin(), rows.end()) +
           std::reduce(columns.begin(), columns.end());
  }

  /// Keeps what the task's `a` can express.
  void fit(const SquareTask& task) {
    const bool symmetric = task.is_hermitian() || task.function == SquareFunction::cho_solve;
    if (symmetric) all -= all % 2;
    if (task.unit_diagonal) all = 0;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const int half = (rows[k] + columns[k]) / 2;
      if (symmetric || task.unit_diagonal) {
        rows[k] = half;
        columns[k] = symmetric ? half : -half;
      } else if (task.function == SquareFunction::lu_solve) {
        (task.transpose == Transpose::none ? rows : columns)[k] = 0;
      }
    }
  }
};

template <class Real>
Exponents exponents_of(Scale scale, const SquareTask& task, int n, int sides, unsigned seed) {
  using enum Scale;
  using Limits = std::numeric_limits<Real>;
  constexpr int largest = Limits::max_exponent - 1;
  constexpr int wide = largest - 20;
  constexpr int mild = Limits::digits / 2;
  constexpr int least = Limits::min_exponent - Limits::digits + 12;
  std::mt19937 engine(seed);
  // Pairs cancel, which keeps a determinant in range.
  const auto draw = [&](int most) {
    std::vector<int> drawn(n);
    for (int k = 0; k + 1 < n; k += 2) {
      drawn[k] = static_cast<int>(engine() % (most + 1));
      drawn[k + 1] = -drawn[k];
    }
    std::shuffle(drawn.begin(), drawn.end(), engine);
    return drawn;
  };
  Exponents e{0, std::vector<int>(n), std::vector<int>(n), std::vector<int>(sides)};
  const auto uniform = [&](int of_matrix, int of_sides) {
    e.all = of_matrix;
    e.sides.assign(sides, of_sides);
  };
  const int range = scale <= mild_both ? mild : (scale == both ? wide / 2 : wide);
  const bool in_both = scale == mild_both || scale == both;
  if (in_both || scale == mild_rows || scale == rows) e.rows = draw(range);
  if (in_both || scale == mild_columns || scale == columns) e.columns = draw(range);
  for (int k = 0; scale == up_then_down && k < n; ++k) e.rows[k] = 2 * k < n ? wide : -wide;
  if (scale == large_last_column) e.columns.back() = 3 * Limits::digits;
  if (scale == small_last_column) e.columns.back() = -std::min(n + mild, wide);
  // A U that is stored needs room to grow.
  if (scale == huge) uniform(task.has_pivots() ? wide : largest, wide);
  if (scale == tiny) uniform(Limits::min_exponent + 4, -wide);
  if (scale == huge_solution) uniform(-wide, wide);
  if (scale == denormal) uniform(least, least);
  if (scale == denormal_row) e.rows[seed % n] = least;
  if (scale == denormal_column) {
    e.columns[seed % n] = least;
    uniform(0, -2 * Limits::digits);
  }
  // Nothing about the matrix or the other sides gives these two away, and the solution is normal.
  if (scale == huge_sides || scale == denormal_sides) {
    uniform(scale == huge_sides ? 20 : -20, 0);
    if (sides > 0) e.sides.back() = scale == huge_sides ? largest : least;
  }
  e.fit(task);
  return e;
}

template <class T>
void copy_matrix(Matrices<T>& to, std::int64_t place, const Matrices<T>& from, std::int64_t item) {
  to.each(place, [&](T& x, int i, int j) { x = from(item, i, j); });
}

template <class T>
struct HardSystems {
  std::vector<Recipe> recipes;
  std::vector<Exponents> exponents;
  SquareData<T> base;  // exactly the same systems, well scaled
  SquareData<T> scaled;

  HardSystems(const SquareTask& task, int n, int sides, std::vector<Recipe> list)
      : recipes(std::move(list)), base(well_scaled(task, n, sides)), scaled(base) {
    const auto scale = [](T& entry, T& base_entry, int exponent) {
      if (exponent == 0) return;
      entry = support::times_power(base_entry, exponent);
      base_entry = support::times_power(entry, -exponent);
    };
    for (int item = 0; item < base.count(); ++item) {
      const Exponents& e = exponents.emplace_back(
          exponents_of<RealType<T>>(recipes[item].scale, task, n, sides, seed(n, item)));
      scaled.a.each(item, [&](T& x, int i, int j) {
        if (task.reads(i, j)) scale(x, base.a(item, i, j), e.of_a(task, i, j));
      });
      scaled.b.each(
          item, [&](T& x, int i, int j) { scale(x, base.b(item, i, j), e.rows[i] + e.sides[j]); });
    }
  }

 private:
  static unsigned seed(int n, int item) { return 1001 * n + item; }

  [[nodiscard]] SquareData<T> well_scaled(const SquareTask& task, int n, int sides) const {
    const int count = static_cast<int>(recipes.size());
    Matrices<T> a(count, n, n);
    for (int item = 0; item < count; ++item) {
      copy_matrix(a, item, patterned_matrix<T>(recipes[item].pattern, task, n, seed(n, item)), 0);
      normalise(a, item);
    }
    SquareData<T> data = support::square_inputs(task, std::move(a), count, sides);
    for (int item = 0; item < data.b.count; ++item) normalise(data.b, item);
    return data;
  }
};

}  // namespace shoal::test
