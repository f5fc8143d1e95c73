#pragma once

#include <map>
#include <regex>
#include <string>

#include "support/matrices.hpp"

namespace shoal::bench {

/// A sweep has thousands of cases, so it checks them side by side and then times them briefly.
enum class Effort { full, check, brief };
inline Effort effort = Effort::full;

/// How many entries of input are distinct, if that many are with full effort.
inline std::int64_t distinct_entries(std::int64_t most) {
  return effort == Effort::full ? most : std::min<std::int64_t>(most, 1 << 16);
}

/// A thread's share of the usual batch on a CPU: 1 MiB.
template <class T>
inline constexpr std::int64_t cpu_batch_entries = (1 << 20) / sizeof(T);

template <class T>
inline constexpr double graded_condition = sizeof(RealType<T>) == 4 ? 1e5 : 1e10;

/// Scales each row by a power of two between eps and 1 / eps; if `symmetric`, each row and column
/// by the root of one.
template <class T>
void scale_rows(support::Matrices<T>& a, bool symmetric = false) {
  const int most = std::numeric_limits<RealType<T>>::digits / (symmetric ? 2 : 1);
  std::mt19937 engine(1);
  for (std::int64_t item = 0; item < a.count; ++item) {
    for (int i = 0; i < a.rows; ++i) {
      const auto factor =
          std::ldexp(RealType<T>(1), static_cast<int>(engine() % (2 * most + 1)) - most);
      for (int j = 0; j < a.columns; ++j) {
        a(item, i, j) *= factor;
        if (symmetric) a(item, j, i) *= factor;
      }
    }
  }
}

/// One thing to time, written as TYPE:MxN followed by any options, such as f32:64x16,hwc,jacobi.
/// For BLAS and for the tuner, the name of a function and a slash come first.
struct Case {
  std::string text;
  std::string function;
  shoal_dtype dtype;
  int rows;
  int columns;

  explicit Case(std::string description) : text(std::move(description)) {
    static const std::regex form(
        R"((?:(\w+)/)?(f32|f64|c64|c128):(\d+)x(\d+)(,(hwc|columns|graded|scaled|batch=[1-9]\d*|)"
        R"(deficient|weights|rcond|raw|triangle|upper|trans|beta|right|k=\d+|)"
        R"(values|full|jacobi|hermitian|proper|accurate|definite|shared|sides=[1-9]\d*))*)");
    static const std::map<std::string, shoal_dtype> types{{"f32", SHOAL_FLOAT32},
                                                          {"f64", SHOAL_FLOAT64},
                                                          {"c64", SHOAL_COMPLEX64},
                                                          {"c128", SHOAL_COMPLEX128}};
    std::smatch parts;
    if (!std::regex_match(text, parts, form)) {
      throw std::invalid_argument(
          "'" + text +
          "' is not f32|f64|c64|c128:MxN followed by any of "
          ",hwc ,columns ,graded ,scaled ,batch=N; for svd ,values ,full "
          ",jacobi ,hermitian ,deficient ,accurate; for eigh ,values; for polar ,proper; for "
          "determinants ,definite; for solves ,shared ,sides=K; "
          "for lstsq those two and ,weights ,values ,rcond ,deficient; for qr ,full ,raw "
          ",triangle; for BLAS ,upper ,trans ,beta ,shared ,right ,k=K");
    }
    function = parts[1];
    dtype = types.at(parts[2]);
    rows = std::stoi(parts[3]);
    columns = std::stoi(parts[4]);
  }

  [[nodiscard]] bool has(const std::string& option) const {
    return text.find("," + option) != std::string::npos;
  }

  /// The value of an option that is written NAME=N.
  [[nodiscard]] std::int64_t number(const std::string& name, std::int64_t otherwise) const {
    const std::size_t place = text.find("," + name + "=");
    return place == std::string::npos ? otherwise
                                      : std::stoll(text.substr(place + name.size() + 2));
  }

  [[nodiscard]] shoal_layout layout() const {
    if (has("hwc")) return SHOAL_HWC;
    return has("columns") ? SHOAL_COLUMN_MAJOR : SHOAL_ROW_MAJOR;
  }

  /// The batch that was asked for, or else one of about `elements` entries.
  [[nodiscard]] std::int64_t count(std::int64_t elements) const {
    return number("batch", std::max<std::int64_t>(elements / (std::int64_t{rows} * columns), 1));
  }

  [[nodiscard]] int max_sweeps() const { return has("jacobi") ? 100 : 0; }

  template <class T>
  [[nodiscard]] support::Matrices<T> input(std::int64_t count) const {
    auto a = has("graded") ? support::graded_matrices<T>(count, rows, columns, graded_condition<T>)
                                 .in_layout(layout())
                           : support::normal_matrices<T>(count, rows, columns, layout());
    if (has("scaled")) scale_rows(a);
    for (std::int64_t item = 0; item < count && has("deficient"); ++item)
      support::repeat_first(a, item);
    return a;
  }
};

}  // namespace shoal::bench
