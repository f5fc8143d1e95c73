// The operands of the functions in <shoal/square.hpp>, on the host and on a device.
#pragma once

#include <array>

#include "support/tiled.hpp"

namespace shoal::support {

using detail::SquareFunction;

/// In the order of SquareFunction.
inline constexpr std::array square_names{"det",      "slogdet",   "solve",
                                         "inv",      "cholesky",  "lu_factor",
                                         "lu_solve", "cho_solve", "solve_triangular"};

/// A function and its options.
struct SquareTask {
  using enum SquareFunction;

  SquareFunction function;
  bool positive_definite = false;
  bool upper = false;
  bool unit_diagonal = false;
  Transpose transpose = Transpose::none;

  [[nodiscard]] bool is_determinant() const { return function == det || function == slogdet; }
  /// Whether `a` is positive definite, and not factored yet.
  [[nodiscard]] bool is_hermitian() const { return function == cholesky || positive_definite; }
  /// Whether `a` holds factors.
  [[nodiscard]] bool substitutes() const {
    return function == lu_solve || function == cho_solve || function == solve_triangular;
  }
  [[nodiscard]] bool takes_sides() const { return function == solve || substitutes(); }
  [[nodiscard]] bool has_pivots() const { return function == lu_factor || function == lu_solve; }

  /// Whether entry (i, j) of `a` has a bearing on the result.
  [[nodiscard]] bool reads(int i, int j) const {
    if (i == j) return !unit_diagonal;
    if (!is_hermitian() && function != cho_solve && function != solve_triangular) return true;
    return upper == (i < j);
  }
};

/// Operands that a task has no use for hold no matrices, and one that the batch shares holds one.
template <class T>
struct SquareData {
  Matrices<T> a;
  Matrices<T> b{0, 0, 0};
  Matrices<std::int32_t> pivots{0, 0, 0};  // 1 x n
  Matrices<T> x{0, 0, 0};                  // the first output
  Matrices<RealType<T>> log{0, 0, 0};
  Matrices<std::int32_t> status{0, 0, 0};

  [[nodiscard]] std::int64_t count() const { return std::max(a.count, b.count); }
};

template <class T>
struct SquareArrays {
  SquareTask task;
  Tiled<T> a;
  Tiled<T> b;
  Tiled<std::int32_t> pivots;
  Tiled<T> x;
  Tiled<RealType<T>> log;
  Tiled<std::int32_t> status;
  /// What call() passes. Tests change these to get other shapes and strides.
  struct {
    shoal_array a, b, pivots, x, log, status;
  } views;

  /// The inputs that are not shared are repeated, or cut, to `count` matrices.
  SquareArrays(const SquareTask& what, const SquareData<T>& input, std::int64_t count,
               shoal_layout layout, Device device)
      : task(what),
        a(input.a, extent(input, input.a, count), layout, device),
        b(input.b, extent(input, input.b, count), layout, device),
        pivots(task.function == SquareFunction::lu_factor
                   ? Tiled<std::int32_t>(count, 1, a.rows, layout, device)
                   : Tiled(input.pivots, extent(input, input.pivots, count), layout, device)),
        x(count, task.is_determinant() ? 1 : a.rows,
          task.is_determinant() ? 1 : (task.takes_sides() ? b.columns : a.rows), layout, device),
        log(task.function == SquareFunction::slogdet ? count : 0, 1, 1, layout, device),
        status(count, 1, 1, layout, device),
        views{a.view().descriptor(),
              b.view().descriptor(),
              (task.has_pivots() ? pivots.view().row(0) : pivots.view()).descriptor(),
              task.is_determinant() ? scalars(x) : x.view().descriptor(),
              scalars(log),
              scalars(status)} {
    clear();
  }

  /// Forgets the results, so that a later call cannot pass for right by writing nothing.
  void clear() const {
    x.fill(unwritten);
    log.fill(unwritten);
    status.fill(unwritten);
    if (task.function == SquareFunction::lu_factor) pivots.fill(unwritten);
  }

  [[nodiscard]] detail::SquareCall call(bool with_status = false) const {
    return {.function = task.function,
            .a = &views.a,
            .b = task.takes_sides() ? &views.b : nullptr,
            .x = &views.x,
            .log = task.function == SquareFunction::slogdet ? &views.log : nullptr,
            .pivots = task.has_pivots() ? &views.pivots : nullptr,
            .status = with_status ? &views.status : nullptr,
            .positive_definite = task.positive_definite,
            .upper = task.upper,
            .unit_diagonal = task.unit_diagonal,
            .transpose = task.transpose};
  }

  /// The inputs and outputs of `count` items.
  [[nodiscard]] SquareData<T> fetch(std::int64_t first, std::int64_t count) const {
    const auto part = [&](const auto& operand) {
      return operand.count == x.count ? operand.fetch(first, count) : operand.fetch();
    };
    return {part(a), part(b), part(pivots), part(x), part(log), part(status)};
  }

  [[nodiscard]] SquareData<T> fetch() const { return fetch(0, x.count); }

  /// What a call without a status must read and write.
  [[nodiscard]] std::size_t bytes() const {
    return (a.buffer.size() + b.buffer.size() + x.buffer.size()) * sizeof(T) +
           log.buffer.size() * sizeof(RealType<T>) + pivots.buffer.size() * sizeof(std::int32_t);
  }

 private:
  static std::int64_t extent(const SquareData<T>& input, const auto& operand, std::int64_t count) {
    return operand.count == input.count() ? count : operand.count;
  }

  static shoal_array scalars(const auto& operand) {
    return operand.view().row(0).column(0).descriptor();
  }
};

}  // namespace shoal::support
