// Problems of the kinds that break least squares. A line is a column, or a row if the matrix is
// wide: the things whose units must not matter.
#pragma once

#include "support/precise.hpp"
#include "support/rectangular_arrays.hpp"
#include "support/rectangular_lapack.hpp"
#include "tests/hard_matrices.hpp"

namespace shoal::test {

using support::Matrices;
using support::RectangularData;

struct FitRecipe {
  enum Pattern {
    dense,
    graded,    // of condition eps^-1/3
    repeated,  // two equal lines
    zero_line,
    dependent,   // a line is a rounded combination of two others
    low_rank,    // a product, of half the rank
    dummy_trap,  // an intercept beside an indicator of each group
    polynomial,
    kahan,         // the diagonal of R hides a small singular value
    turned_kahan,  // the same times an orthonormal matrix
    assorted,      // one of hard_matrices
  };
  enum Scale {
    plain,
    huge,  // A and b
    denormal,
    huge_a,
    tiny_a,
    huge_b,
    denormal_b,
    x_overflows,
    x_underflows,
    mixed_sides,
    mild_units,    // of the columns, which leave the least norm well determined
    wide_units,    // of the lines
    utmost_units,  // from denormal to near overflow
  };
  enum Weights {
    uniform,
    ones,
    masks,  // over NaN
    all_zero,
    few_left,  // fewer rows than columns
    all_huge,
    all_denormal,
    heavy_row,
    heavy_rows,
    pinning_row,  // a heavy row that has one entry
    needed_row,   // a light row that alone has an entry in some column
    inverse_variance,
    gaussian,
  };

  Pattern pattern = dense;
  Scale scale = plain;
  Weights weights = uniform;
  /// The ratio of the weights as a power of ten, or for `assorted` the Kind.
  int detail = 30;
  /// Where the odd rows are, from 0 for the first to 1 for the last.
  double place = 1;

  [[nodiscard]] std::string text() const {
    static constexpr std::array patterns{"dense",     "graded",       "repeated",   "zero_line",
                                         "dependent", "low_rank",     "dummy_trap", "polynomial",
                                         "kahan",     "turned_kahan", "assorted"};
    static constexpr std::array scales{"plain",        "huge",        "denormal",   "huge_a",
                                       "tiny_a",       "huge_b",      "denormal_b", "x_overflows",
                                       "x_underflows", "mixed_sides", "mild_units", "wide_units",
                                       "utmost_units"};
    static constexpr std::array weightings{
        "uniform",      "ones",      "masks",      "all_zero",    "few_left",   "all_huge",
        "all_denormal", "heavy_row", "heavy_rows", "pinning_row", "needed_row", "inverse_variance",
        "gaussian"};
    return std::string(patterns.at(pattern)) + ", " + scales.at(scale) + ", " +
           weightings.at(weights) + ", " + std::to_string(detail) + ", " + std::to_string(place);
  }
};

/// The first few are those that matter most where there is no time for all. Others follow in an
/// order that depends on the seed.
inline std::vector<FitRecipe> fit_recipes(const support::RectangularTask& task, int most,
                                          unsigned seed) {
  using R = FitRecipe;
  std::vector<R> list{
      {R::dummy_trap}, {R::dense, R::utmost_units}, {R::dependent, R::mild_units}, {R::polynomial},
      {R::dense},      {R::repeated, R::huge}};
  if (task.weighted) {
    list.insert(list.begin() + 1, {{R::dense, R::plain, R::heavy_rows},
                                   {R::dense, R::plain, R::pinning_row, 30, 0.6},
                                   {R::dense, R::wide_units, R::masks},
                                   {R::dense, R::plain, R::inverse_variance},
                                   {R::dense, R::plain, R::gaussian, 30, 0.7}});
  }
  constexpr int leading = 6;
  for (int pattern = R::graded; pattern < R::assorted; ++pattern) {
    for (const R::Scale scale : {R::plain, R::wide_units})
      list.push_back({R::Pattern(pattern), scale});
  }
  for (int scale = R::huge; scale <= R::wide_units; ++scale) {
    list.push_back({R::dense, R::Scale(scale)});
    if (scale != R::huge && scale != R::wide_units) list.push_back({R::repeated, R::Scale(scale)});
  }
  list.push_back({R::low_rank, R::mild_units});
  // These are made all at once, so they are left out where only a few would be used.
  constexpr int kinds = static_cast<int>(Kind::count);
  for (int kind = 0; kind < kinds && most > kinds; ++kind)
    list.push_back({R::assorted, R::plain, R::ones, kind});
  if (task.weighted) {
    for (int weights = R::ones; weights <= R::gaussian; ++weights) {
      list.push_back({R::dense, R::plain, R::Weights(weights), 30, 0});
      list.push_back(
          {weights % 2 == 0 ? R::repeated : R::dense, R::mild_units, R::Weights(weights)});
    }
    for (const int ratio : {3, 5, 8, 12, 20}) {
      list.push_back({R::dense, R::plain, R::heavy_row, ratio, ratio / 20.0});
      list.push_back({R::dense, R::wide_units, R::pinning_row, ratio, 1 - ratio / 20.0});
    }
    list.push_back({R::dense, R::huge, R::all_huge});
    list.push_back({R::dense, R::denormal, R::all_denormal});
    list.push_back({R::dense, R::huge, R::heavy_row});
  }
  std::shuffle(list.begin() + leading, list.end(), std::mt19937(seed));
  list.resize(std::min<std::size_t>(list.size(), most));
  return list;
}

/// m x k, for m >= k.
template <class T>
Matrices<T> orthonormal_columns(int m, int k, unsigned seed) {
  Matrices<T> q = support::normal_matrices<T>(1, m, k, SHOAL_COLUMN_MAJOR, seed);
  std::vector<T> tau(k);
  support::LapackQr<T> lapack(m, k);
  lapack.geqrf(q.entries.data(), tau.data());
  lapack.orgqr(q.entries.data(), tau.data());
  return q;
}

/// Makes one problem that is not empty.
template <class T>
class HardFit {
 public:
  /// `assortment` has the shape, and for an assorted recipe, one round of hard_matrices.
  HardFit(const support::RectangularTask& task, const FitRecipe& recipe,
          const Matrices<T>& assortment, int sides, unsigned seed)
      : recipe_(recipe),
        seed_(seed),
        m_(assortment.rows),
        n_(assortment.columns),
        data_{support::normal_matrices<T>(1, m_, n_, SHOAL_ROW_MAJOR, seed),
              support::normal_matrices<T>(1, m_, sides, SHOAL_ROW_MAJOR, ~seed)} {
    // An R that overflows could not be checked.
    if (task.function == support::RectangularFunction::qr) top_ -= 2 + std::ilogb(m_) / 2;
    apply_pattern(assortment);
    // Half of the sides are nearly in the range, where the solution is far better determined.
    for (int side = static_cast<int>(seed % 2); side < std::min(sides, 8); side += 2) {
      for (int i = 0; i < m_; ++i) {
        T sum = data_.b(0, i, side) * Limits::epsilon();
        for (int j = 0; j < n_; ++j)
          sum += data_.a(0, i, j) / static_cast<Real>(1 + (j + side) % 3);
        data_.b(0, i, side) = sum;
      }
    }
    if (task.weighted) apply_weights();
    apply_scale();
    if (task.weighted) hide_masked_rows();
  }

  [[nodiscard]] const RectangularData<T>& data() const { return data_; }

 private:
  using Real = RealType<T>;
  using Limits = std::numeric_limits<Real>;
  using R = FitRecipe;

  int draw(int count) { return static_cast<int>(engine_() % count); }

  /// Entry i of a line.
  T& at(int i, int line) { return m_ < n_ ? data_.a(0, line, i) : data_.a(0, i, line); }

  template <class Entry>
  void fill(Entry entry) {
    for (int i = 0; i < length_; ++i) {
      for (int line = 0; line < lines_; ++line) at(i, line) = entry(i, line);
    }
  }

  template <class Right>
  void fill_product(const Matrices<T>& left, Right right) {
    fill([&](int i, int line) {
      support::Widened<T, double> sum = 0;
      for (int l = 0; l < left.columns; ++l) sum += left(0, i, l) * right(l, line);
      return T(sum);
    });
  }

  void apply_pattern(const Matrices<T>& assortment) {
    const int odd = draw(lines_);
    const auto after = [&](int steps) { return (odd + steps) % lines_; };
    const double sine = std::pow(Limits::epsilon(), (1 + draw(2)) / (4.0 * lines_));
    const auto kahan = [&](int i, int j) {
      return static_cast<Real>(
          i > j ? 0 : std::pow(sine, i) * (i == j ? 1 : -std::sqrt(1 - sine * sine)));
    };
    switch (recipe_.pattern) {
      case R::graded:
        data_.a = support::graded_matrices<T>(1, m_, n_, std::cbrt(1 / Limits::epsilon()));
        return;
      case R::repeated:
        return fill([&](int i, int line) { return at(i, line == odd ? after(1) : line); });
      case R::zero_line:
        return fill([&](int i, int line) { return line == odd ? 0 : at(i, line); });
      case R::dependent:
        return fill([&](int i, int line) {
          return line == odd ? at(i, after(1)) / Real(3) - at(i, after(lines_ - 1)) : at(i, line);
        });
      case R::low_rank: {
        const int rank = (lines_ + 1) / 2;
        const auto right = support::normal_matrices<T>(1, rank, lines_, SHOAL_ROW_MAJOR, seed_ + 1);
        return fill_product(support::normal_matrices<T>(1, length_, rank, SHOAL_ROW_MAJOR, seed_),
                            [&](int l, int line) { return right(0, l, line); });
      }
      case R::dummy_trap:
        // The groups come in runs, so that the rounding errors of a plain sum do not cancel.
        return fill([&](int i, int line) {
          return Real(line == 0 || line == 1 + std::int64_t{i} * (lines_ - 1) / length_ ? 1 : 0);
        });
      case R::polynomial:
        return fill([&](int i, int line) {
          return line == 0 ? T(1) : at(i, line - 1) * (static_cast<Real>(i + 1) / length_);
        });
      case R::kahan:
        return fill(kahan);
      case R::turned_kahan: {
        const support::Precise<Real> triangle(lines_, lines_, kahan);
        return fill_product(orthonormal_columns<T>(length_, lines_, seed_), triangle);
      }
      case R::assorted:
        return data_.a.each(0, [&](T& x, int i, int j) { x = assortment(recipe_.detail, i, j); });
      default:
        return;
    }
  }

  void apply_weights() {
    data_.weights = {1, 1, m_};
    std::vector<Real>& w = data_.weights.entries;
    std::uniform_real_distribution<Real> mild(0.25, 1);
    for (Real& weight : w) weight = mild(engine_);
    const auto ratio = static_cast<Real>(std::pow(10.0, recipe_.detail));
    const int odd = static_cast<int>(recipe_.place * (m_ - 1));
    const int column = draw(n_);
    for (int i = 0; i < m_; ++i) {
      switch (recipe_.weights) {
        case R::ones:
          w[i] = 1;
          break;
        case R::masks:
          if (i == odd || draw(4) == 0) w[i] = i % 2 == 0 ? Real(0) : -Real(0);
          break;
        case R::all_zero:
          w[i] = 0;
          break;
        case R::few_left:
          if (std::abs(i - odd) >= lines_ / 2) w[i] = 0;
          break;
        case R::all_huge:
          w[i] *= Limits::max();
          break;
        case R::all_denormal:
          w[i] *= Limits::denorm_min() * 1024;
          break;
        case R::heavy_row:
          if (i == odd) w[i] *= ratio;
          break;
        case R::heavy_rows:
          if (i == odd || i == m_ / 2 || (i == m_ / 3 && n_ > 3)) w[i] *= ratio;
          break;
        case R::pinning_row:
          if (i == odd) w[i] *= ratio;
          for (int j = 0; j < n_ && i == odd; ++j) data_.a(0, i, j) = j == column ? 1 : 0;
          break;
        case R::needed_row:
          if (i == odd) w[i] /= ratio;
          data_.a(0, i, column) = i == odd ? 1 : 0;
          break;
        case R::inverse_variance: {
          const int exponent = i == odd ? 24 : draw(25) - 24;
          scale_row(i, exponent);
          w[i] = std::ldexp(w[i], -2 * exponent);
          break;
        }
        case R::gaussian:
          w[i] = static_cast<Real>(std::exp(-40 * std::pow((i - odd) / (lines_ + 1.0), 2)));
          break;
        default:
          break;
      }
    }
  }

  void hide_masked_rows() {
    if (recipe_.weights == R::gaussian) return;
    const auto hide = [&](T& x, int i, int j) {
      if (data_.weights(0, 0, i) == 0)
        x = (i + j) % 3 == 0 ? Limits::infinity() : Limits::quiet_NaN();
    };
    data_.a.each(0, hide);
    data_.b.each(0, hide);
  }

  void scale_row(int row, int exponent) {
    for (Matrices<T>* operand : {&data_.a, &data_.b}) {
      for (int j = 0; j < operand->columns; ++j)
        (*operand)(0, row, j) = support::times_power((*operand)(0, row, j), exponent);
    }
  }

  /// Brings the largest entry to just below 2^exponent.
  static void scale_to(Matrices<T>& operand, int exponent) {
    Real largest = 0;
    for (const T x : operand.entries) largest = std::max(largest, support::largest_part(x));
    if (largest == 0) return;
    for (T& x : operand.entries) x = support::times_power(x, exponent - 1 - std::ilogb(largest));
  }

  /// Two lines get the ends of the range. The rows of a wide matrix take those of b with them.
  void apply_units(bool of_rows, int lowest, int highest) {
    std::vector<int> exponents(of_rows ? m_ : n_);
    for (int& exponent : exponents) exponent = lowest + draw(highest - lowest + 1);
    exponents.front() = lowest;
    exponents.back() = highest;
    std::shuffle(exponents.begin(), exponents.end(), engine_);
    scale_to(data_.a, 0);
    scale_to(data_.b, 0);
    for (int i = 0; i < m_ && of_rows; ++i) scale_row(i, exponents[i]);
    if (!of_rows)
      data_.a.each(0, [&](T& x, int, int j) { x = support::times_power(x, exponents[j]); });
  }

  void apply_scale() {
    constexpr int bottom = Limits::min_exponent - Limits::digits / 3;
    constexpr int far = Limits::max_exponent * 3 / 4;
    const auto scale = [&](int of_a, int of_b) {
      scale_to(data_.a, of_a);
      scale_to(data_.b, of_b);
    };
    switch (recipe_.scale) {
      case R::huge:
        return scale(top_, top_);
      case R::denormal:
        return scale(bottom, bottom);
      case R::huge_a:
        return scale(far, 0);
      case R::tiny_a:
        return scale(-far, 0);
      case R::huge_b:
        return scale(Limits::digits, top_);
      case R::denormal_b:
        return scale(-far, bottom);
      case R::x_overflows:
        return scale(-far, far);
      case R::x_underflows:
        return scale(far, bottom + far);
      case R::mixed_sides:
        return data_.b.each(0, [&](T& x, int, int side) {
          x = support::times_power(x, std::array{-far, far, 0}.at(side % 3));
        });
      case R::mild_units:
        return apply_units(false, -Limits::digits / 8, Limits::digits / 8);
      case R::wide_units:
        return apply_units(m_ < n_, -far / 2, far / 2);
      case R::utmost_units:
        return apply_units(m_ < n_, bottom, top_);
      default:
        return;
    }
  }

  FitRecipe recipe_;
  unsigned seed_;
  int m_;
  int n_;
  int top_ = Limits::max_exponent;
  RectangularData<T> data_;
  int lines_ = std::min(m_, n_);
  int length_ = std::max(m_, n_);
  std::mt19937 engine_{seed_};
};

}  // namespace shoal::test
