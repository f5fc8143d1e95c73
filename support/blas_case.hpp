// A BLAS call on generated data, and its error against plain sums in long double.
#pragma once

#include <functional>

#include "src/base/blas_routines.hpp"
#include "support/blas_arrays.hpp"

namespace shoal::support {

/// Sizes are as in BLAS. k is a band's width, or the length of the sums at level 3.
struct BlasCase {
  BlasRoutine routine;
  shoal_dtype dtype;
  int m;
  int n;
  int k = 0;
  BlasOptions options = {};
  std::int64_t count = 1;
  std::array<BlasLayout, 3> layouts = {};  // of a, x and y
  std::array<bool, 3> shared = {};         // inputs with one item for the whole batch
  /// Triangles are so near the identity that a call can be repeated many times.
  bool repeatable = false;
};

class BlasArrays {
  using Exact = std::complex<long double>;

 public:
  /// The count is a multiple of `period`, or else less.
  BlasArrays(const BlasCase& what, Device device, std::int64_t period = 1 << 30)
      : case_(what), device_(device), period_(std::min(period, what.count)) {
    const BlasOptions& options = what.options;
    const bool turned = options.transpose != Transpose::none;
    const bool general = traits_.kind == MatrixKind::general;
    const int n = what.n;
    const int m = general || traits_.family == BlasFamily::trsm ? what.m : n;
    const auto plain = [](int rows, int columns, bool flip = false) {
      return flip ? Shape{columns, rows} : Shape{rows, columns};
    };
    const auto special = [&](int rows, int columns) {
      return Shape{rows, columns, traits_.kind, traits_.storage};
    };
    if (traits_.family == BlasFamily::trsm) {
      shapes_ = {special(options.right ? n : m, options.right ? n : m), plain(m, n), {}};
    } else if (traits_.is_level_3()) {
      shapes_ = {plain(m, what.k, turned), plain(what.k, n, options.transpose_b != Transpose::none),
                 special(m, n)};
    } else {
      const bool x_has_m = traits_.writes_a() || (turned && general);
      shapes_ = {special(m, n), plain(x_has_m ? m : n, 1), plain(x_has_m ? n : m, 1)};
    }
    for (int which = 0; which < 3; ++which) make(which);
  }

  /// Puts back the target.
  void reset() { arrays_.at(target_).upload(device_, case_.count); }

  [[nodiscard]] detail::BlasCall call() const {
    return {case_.routine, descriptors_.data(), &descriptors_[1], &descriptors_[2], case_.options};
  }

  /// The worst in the first period and the last, in eps of the sum of the terms' magnitudes. It
  /// is infinite if anything but a stored entry of the target has changed. Of a large target, only
  /// about `most` entries an item are looked at.
  [[nodiscard]] double error(std::int64_t most = 1 << 30) const {
    long double worst = 0;
    for (const bool last : {false, true}) {
      if (last && period_ == case_.count) break;
      const BlasArray result = arrays_.at(target_).fetch(last);
      BlasArray rest = result;
      const Shape& shape = shapes_.at(target_);
      const std::int64_t step = std::int64_t{shape.rows} * shape.columns / most | 1;
      std::int64_t seen = 0;
      for_stored(target_, [&](std::int64_t item, int i, int j, int row, int column) {
        if (seen++ % step == 0) worst = worse(worst, error_at(result, item, i, j));
        rest.set(item, row, column, arrays_.at(target_).get(item, row, column));
      });
      for (int which = 0; which < 3; ++which) {
        if (!(which == target_ ? rest : arrays_.at(which).fetch(last))
                 .has_bits_of(arrays_.at(which)))
          return std::numeric_limits<double>::infinity();
      }
    }
    return static_cast<double>(worst / (case_.dtype % 2 == 0 ? 0x1p-23 : 0x1p-52));
  }

  /// Rounding errors grow with the root of the length of a sum.
  [[nodiscard]] double error_bound() const {
    return 4 + std::sqrt(std::max({case_.m, case_.n, case_.k}));
  }

  /// What the call must read and write, in whole sectors of 32 bytes.
  [[nodiscard]] std::size_t bytes() const {
    double total = 0;
    for (int which = 0; which < 3; ++which) {
      std::vector<bool> touched;
      for_stored(which, [&](std::int64_t item, int, int, int row, int column) {
        const std::size_t sector = arrays_.at(which).byte_of(item, row, column) / 32;
        if (sector >= touched.size()) touched.resize(2 * sector + 1);
        touched[sector] = true;
      });
      const double repeats = is_shared(which) ? 1 : 1.0 * case_.count / period_;
      const double dense = 1.0 * shapes_.at(which).rows * shapes_.at(which).columns *
                           periods(which) * item_bytes(case_.dtype);
      total += std::min(32.0 * std::count(touched.begin(), touched.end(), true), dense) * repeats *
               (which == target_ && reads_target() ? 2 : 1);
    }
    return static_cast<std::size_t>(total);
  }

 private:
  struct Shape {
    int rows = 0;
    int columns = 0;
    MatrixKind kind = MatrixKind::general;
    Storage storage = Storage::full;
  };

  [[nodiscard]] bool is_shared(int which) const {
    return which != target_ && case_.shared.at(which);
  }
  [[nodiscard]] std::int64_t periods(int which) const { return is_shared(which) ? 1 : period_; }
  [[nodiscard]] bool is_vector(int which) const { return which > 0 && !traits_.is_level_3(); }
  [[nodiscard]] bool reads_target() const { return target_ < 2 || case_.options.beta != 0.0; }

  /// The diagonals that are stored, below and above the main one.
  [[nodiscard]] std::pair<int, int> reach(const Shape& shape) const {
    const BlasOptions& options = case_.options;
    const bool band = shape.storage == Storage::band;
    if (shape.kind == MatrixKind::general)
      return band ? std::pair<int, int>(options.kl, options.ku)
                  : std::pair(shape.rows, shape.columns);
    const int width = band ? case_.k : shape.rows;
    return options.upper ? std::pair(0, width) : std::pair(width, 0);
  }

  [[nodiscard]] bool is_unit(const Shape& shape) const {
    return shape.kind == MatrixKind::triangular && case_.options.unit_diagonal;
  }

  /// Where an entry that is stored lies in its array.
  [[nodiscard]] std::pair<int, int> place(int which, int i, int j) const {
    const Shape& shape = shapes_.at(which);
    if (is_vector(which)) return {0, i};
    if (shape.storage == Storage::band) return {reach(shape).second + i - j, j};
    if (shape.storage == Storage::full) return {i, j};
    return {0,
            case_.options.upper ? j * (j + 1) / 2 + i : j * shape.rows - j * (j - 1) / 2 + i - j};
  }

  void for_stored(int which,
                  const std::function<void(std::int64_t, int, int, int, int)>& visit) const {
    const Shape& shape = shapes_.at(which);
    const auto [below, above] = reach(shape);
    for (std::int64_t item = 0; item < periods(which); ++item) {
      for (int i = 0; i < shape.rows; ++i) {
        for (int j = std::max(i - below, 0); j < std::min(i + above + 1, shape.columns); ++j) {
          const auto [row, column] = place(which, i, j);
          if (i != j || !is_unit(shape)) visit(item, i, j, row, column);
        }
      }
    }
  }

  void make(int which) {
    Shape& shape = shapes_.at(which);
    if ((which == 1 && !traits_.has_x()) || (which == 2 && !traits_.has_y())) shape = {};
    const bool packed = shape.storage == Storage::packed;
    const bool flat = packed || is_vector(which);
    const auto [below, above] = reach(shape);
    const int rows = shape.storage == Storage::band ? below + above + 1 : shape.rows;
    const int length = packed ? rows * (rows + 1) / 2 : rows;
    BlasArray& array = arrays_.emplace_back(case_.dtype, case_.layouts.at(which), periods(which),
                                            flat ? 1 : rows, flat ? length : shape.columns, flat);
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    array.fill(which == target_ ? BlasArray::Number(unwritten) : BlasArray::Number(nan, nan));
    std::minstd_rand engine(which + 1);
    const auto draw = [&] { return static_cast<double>(engine()) * 0x1p-30 - 1; };
    const int diagonals = std::min(below + above, rows + shape.columns) + 1;
    const double spread = case_.repeatable ? 1e-9 : 1 / std::sqrt(diagonals);
    const bool ignored = which == target_ ? !reads_target() : case_.options.alpha == 0.0;
    for_stored(which, [&](std::int64_t item, int i, int j, int row, int column) {
      BlasArray::Number x{draw(), draw()};
      if (shape.kind == MatrixKind::triangular) {
        x = i == j ? x * spread + (x.real() < 0 ? -1.0 : 1.0) : x * spread;
      }
      if (shape.kind == MatrixKind::hermitian && i == j && which != target_) x.imag(nan);
      array.set(item, row, column, ignored ? BlasArray::Number(nan, nan) : x);
    });
    array.upload(device_, is_shared(which) ? 1 : case_.count);
    descriptors_.at(which) = array.descriptor();
  }

  /// Of the matrix that an array stands for.
  [[nodiscard]] Exact entry(const BlasArray& array, int which, std::int64_t item, int i, int j,
                            Transpose how = Transpose::none) const {
    if (how != Transpose::none) std::swap(i, j);
    const Shape& shape = shapes_.at(which);
    const auto [below, above] = reach(shape);
    const bool hermitian = shape.kind == MatrixKind::hermitian;
    const bool mirrored = shape.kind >= MatrixKind::symmetric && (i > j) == case_.options.upper;
    if (mirrored) std::swap(i, j);
    if (i - j > below || j - i > above) return 0;
    if (i == j && is_unit(shape)) return 1;
    const auto [row, column] = place(which, i, j);
    const Exact x = array.get(item, row, column);
    if (hermitian && i == j) return x.real();
    return (hermitian && mirrored) != (how == Transpose::adjoint) ? std::conj(x) : x;
  }

  [[nodiscard]] long double error_at(const BlasArray& result, std::int64_t item, int i,
                                     int j) const {
    const BlasOptions& options = case_.options;
    const BlasFamily family = traits_.family;
    const auto given = [&](int which, int row, int column, Transpose how = Transpose::none) {
      return entry(arrays_[which], which, item, row, column, how);
    };
    const auto found = [&](int row, int column) {
      return entry(result, target_, item, row, column);
    };
    const Exact alpha = traits_.writes_x() && !traits_.is_level_3() ? 1 : options.alpha;
    const Transpose how =
        shapes_[0].kind >= MatrixKind::symmetric ? Transpose::none : options.transpose;
    const int depth = how == Transpose::none ? shapes_[0].columns : shapes_[0].rows;
    const auto [below, above] = reach(shapes_[0]);
    const int band = shapes_[0].storage == Storage::band ? below + above : depth + i;
    Exact gap = 0;
    long double size = 0;
    const auto add = [&](Exact term) {
      gap += term;
      size += std::abs(term.real()) + std::abs(term.imag());
    };
    const auto add_sum = [&](const auto& term) {
      for (int l = std::max(i - band, 0); l < std::min(i + band + 1, depth) && alpha != 0.0L; ++l)
        add(term(l));
    };
    if (family == BlasFamily::triangular_solve || family == BlasFamily::trsm) {
      add(alpha == 0.0L ? found(i, j) : -alpha * given(1, i, j));
      const bool right = family == BlasFamily::trsm && options.right;
      add_sum([&](int l) {
        return right ? found(i, l) * given(0, l, j, how) : given(0, i, l, how) * found(l, j);
      });
      return gap == 0.0L ? 0 : std::abs(gap) / size;
    }
    const auto [row, column] = place(target_, i, j);
    const bool untouched = traits_.writes_a() && alpha == 0.0L;
    add(untouched ? -found(i, j) : -Exact(result.get(item, row, column)));
    if (traits_.writes_a()) {
      const bool adjoint =
          traits_.kind == MatrixKind::hermitian || case_.routine == BlasRoutine::gerc;
      const auto other = [&](Exact x) { return adjoint ? std::conj(x) : x; };
      const int second = family == BlasFamily::rank_one ? 1 : 2;
      add(given(0, i, j));
      if (!untouched) add(alpha * given(1, i, 0) * other(given(second, j, 0)));
      if (!untouched && family == BlasFamily::rank_two)
        add(other(alpha * given(1, j, 0)) * given(2, i, 0));
    } else {
      if (target_ == 2 && reads_target()) add(Exact(options.beta) * given(2, i, j));
      add_sum([&](int l) {
        const Exact right =
            family == BlasFamily::syrk
                ? given(0, j, l, how)
                : given(1, l, j, traits_.is_level_3() ? options.transpose_b : Transpose::none);
        return alpha * given(0, i, l, how) * right;
      });
    }
    return gap == 0.0L ? 0 : std::abs(gap) / size;
  }

  BlasCase case_;
  Device device_;
  std::int64_t period_;
  const BlasTraits& traits_ = traits_of(case_.routine);
  int target_ = traits_.writes_a() ? 0 : (traits_.writes_x() ? 1 : 2);
  std::array<Shape, 3> shapes_;
  std::vector<BlasArray> arrays_;
  std::array<shoal_array, 3> descriptors_{};
};

}  // namespace shoal::support
