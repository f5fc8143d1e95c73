#pragma once

#include <map>
#include <regex>
#include <string>

#include "support/matrices.hpp"

namespace shoal::bench {

/// One thing to time, written as TYPE:MxN followed by any options, such as f32:64x16,hwc,jacobi.
struct Case {
  std::string text;
  shoal_dtype dtype;
  int rows;
  int columns;

  explicit Case(std::string description) : text(std::move(description)) {
    static const std::regex form(
        R"((f32|f64|c64|c128):(\d+)x(\d+)(,(hwc|columns|values|full|jacobi|graded|batch=\d+))*)");
    static const std::map<std::string, shoal_dtype> types{{"f32", SHOAL_FLOAT32},
                                                          {"f64", SHOAL_FLOAT64},
                                                          {"c64", SHOAL_COMPLEX64},
                                                          {"c128", SHOAL_COMPLEX128}};
    std::smatch parts;
    if (!std::regex_match(text, parts, form)) {
      throw std::invalid_argument("'" + text +
                                  "' is not f32|f64|c64|c128:MxN followed by any of "
                                  ",hwc ,columns ,values ,full ,jacobi ,graded ,batch=N");
    }
    dtype = types.at(parts[1]);
    rows = std::stoi(parts[2]);
    columns = std::stoi(parts[3]);
  }

  [[nodiscard]] bool has(const std::string& option) const {
    return text.find("," + option) != std::string::npos;
  }

  [[nodiscard]] shoal_layout layout() const {
    if (has("hwc")) return SHOAL_HWC;
    return has("columns") ? SHOAL_COLUMN_MAJOR : SHOAL_ROW_MAJOR;
  }

  /// The batch that was asked for, or else one of about `elements` entries.
  [[nodiscard]] std::int64_t count(std::int64_t elements) const {
    if (has("batch=")) return std::stoll(text.substr(text.find("batch=") + 6));
    return std::max<std::int64_t>(elements / (std::int64_t{rows} * columns), 1);
  }

  [[nodiscard]] int max_sweeps() const { return has("jacobi") ? 100 : 0; }

  template <class T>
  [[nodiscard]] support::Matrices<T> input(std::int64_t count) const {
    if (!has("graded")) return support::normal_matrices<T>(count, rows, columns, layout());
    const double condition = sizeof(RealType<T>) == 4 ? 1e5 : 1e10;
    return support::graded_matrices<T>(count, rows, columns, condition).in_layout(layout());
  }
};

}  // namespace shoal::bench
