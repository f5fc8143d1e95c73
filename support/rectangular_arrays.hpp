// The operands of the functions in <shoal/rectangular.hpp>, on the host and on a device.
#pragma once

#include <array>
#include <shoal/rectangular.hpp>

#include "support/tiled.hpp"

namespace shoal::support {

enum class RectangularFunction { lstsq, qr, pinv, matrix_rank, cond };
/// In the order of RectangularFunction.
inline constexpr std::array rectangular_names{"lstsq", "qr", "pinv", "matrix_rank", "cond"};

/// In the order of QrMode.
enum class QrForm { r, reduced, complete, raw };

/// A function and its options.
struct RectangularTask {
  using enum RectangularFunction;

  RectangularFunction function;
  QrForm form = QrForm::reduced;
  bool weighted = false;
  bool has_values = false;
  /// rcond or rtol, or tol if `absolute`.
  std::optional<double> cutoff = std::nullopt;
  bool absolute = false;

  [[nodiscard]] bool forms_q() const { return form == QrForm::reduced || form == QrForm::complete; }
  [[nodiscard]] bool has_rank() const { return function == lstsq || function == matrix_rank; }
};

/// Operands that a task has no use for hold no matrices, and an input that the batch shares holds
/// one.
template <class T, template <class> class Batch>
struct RectangularOperands {
  Batch<T> a;
  Batch<T> b{0, 0, 0};
  Batch<RealType<T>> weights{0, 0, 0};  // 1 x m
  Batch<T> x{0, 0, 0};                  // the solution, the pseudo-inverse, Q, or tau as a row
  Batch<T> r{0, 0, 0};
  Batch<RealType<T>> residuals{0, 0, 0};  // 1 x sides
  Batch<RealType<T>> values{0, 0, 0};     // 1 x k, or the condition number
  Batch<std::int32_t> rank{0, 0, 0};
  Batch<std::int32_t> status{0, 0, 0};

  [[nodiscard]] std::int64_t count() const { return std::max({a.count, b.count, weights.count}); }
};

template <class T>
using RectangularData = RectangularOperands<T, Matrices>;

/// Calls visit(sets.a...), and so on for each input of these RectangularOperands.
template <class Visit>
void each_input(Visit visit, auto&&... sets) {
  visit(sets.a...);
  visit(sets.b...);
  visit(sets.weights...);
}

template <class Visit>
void each_output(Visit visit, auto&&... sets) {
  visit(sets.x...);
  visit(sets.r...);
  visit(sets.residuals...);
  visit(sets.values...);
  visit(sets.rank...);
  visit(sets.status...);
}

template <class Visit>
void each_of(Visit visit, auto&&... sets) {
  each_input(visit, sets...);
  each_output(visit, sets...);
}

/// The calls of a task, on descriptors that tests may change to get other shapes and strides.
struct RectangularViews {
  shoal_array a, b, weights, x, r, residuals, values, rank, status;

  [[nodiscard]] detail::FitCall fit(const RectangularTask& task, bool with_status = false) const {
    return {.a = &a,
            .b = &b,
            .weights = task.weighted ? &weights : nullptr,
            .x = &x,
            .residuals = &residuals,
            .rank = &rank,
            .values = task.has_values ? &values : nullptr,
            .status = with_status ? &status : nullptr,
            .rcond = task.cutoff};
  }

  [[nodiscard]] detail::QrCall qr(const RectangularTask& task, bool with_status = false) const {
    return {.a = &a,
            .q = task.forms_q() ? &x : nullptr,
            .r = &r,
            .tau = task.form == QrForm::raw ? &x : nullptr,
            .status = with_status ? &status : nullptr,
            .raw = task.form == QrForm::raw};
  }

  [[nodiscard]] detail::SpectralCall spectral(const RectangularTask& task,
                                              bool with_status = false) const {
    using enum detail::SpectralFunction;
    detail::SpectralCall call{.function = pinv, .a = &a, .result = &x};
    if (task.function == RectangularFunction::cond) call = {cond, &a, &values};
    if (task.function == RectangularFunction::matrix_rank) call = {matrix_rank, &a, &rank};
    if (with_status) call.status = &status;
    (task.absolute ? call.tol : call.rtol) = task.cutoff;
    return call;
  }
};

template <class T>
struct RectangularArrays : RectangularOperands<T, Tiled> {
  RectangularTask task;
  RectangularViews views{};

  /// The inputs that are not shared are repeated, or cut, to `count` matrices.
  RectangularArrays(const RectangularTask& what, const RectangularData<T>& input,
                    std::int64_t count, shoal_layout layout, Device device)
      : RectangularOperands<T, Tiled>{{0, 0, 0}}, task(what) {
    each_input(
        [&](auto& to, const auto& from) {
          to = {from, from.count == input.count() ? count : from.count, layout, device};
        },
        *this, input);
    allocate_outputs(count, layout, device);
    each_of([](shoal_array& view, const auto& operand) { view = operand.view().descriptor(); },
            views, *this);
    const auto drop_row = [](shoal_array& view) { view = detail::indexed(view, -2, 0); };
    const auto drop_matrix = [&](shoal_array& view) {
      drop_row(view);
      view = detail::indexed(view, -1, 0);
    };
    if (task.weighted) drop_row(views.weights);
    if (task.function == RectangularFunction::qr && task.form == QrForm::raw) drop_row(views.x);
    if (task.function == RectangularFunction::lstsq) drop_row(views.residuals);
    if (task.has_values) drop_row(views.values);
    if (task.function == RectangularFunction::cond) drop_matrix(views.values);
    if (task.has_rank()) drop_matrix(views.rank);
    drop_matrix(views.status);
    clear();
  }

  /// Forgets the results, so that a later call cannot pass for right by writing nothing.
  void clear() const {
    each_output([](const auto& output) { output.fill(unwritten); }, *this);
  }

  /// Calls the public function, without a status.
  void run() const {
    if (task.function == RectangularFunction::lstsq) return detail::fit(views.fit(task));
    if (task.function == RectangularFunction::qr) return detail::qr(views.qr(task));
    detail::spectral(views.spectral(task));
  }

  /// The inputs and outputs of `count` items.
  [[nodiscard]] RectangularData<T> fetch(std::int64_t first, std::int64_t count) const {
    RectangularData<T> data{{0, 0, 0}};
    each_of(
        [&](auto& to, const auto& from) {
          to = from.count == this->status.count ? from.fetch(first, count) : from.fetch();
        },
        data, *this);
    return data;
  }

  [[nodiscard]] RectangularData<T> fetch() const { return fetch(0, this->status.count); }

  /// What a call without a status must read and write.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    each_of([&]<class Entry>(
                const Tiled<Entry>& operand) { total += operand.buffer.size() * sizeof(Entry); },
            *this);
    return total - this->status.buffer.size() * sizeof(std::int32_t);
  }

 private:
  void allocate_outputs(std::int64_t count, shoal_layout layout, Device device) {
    using enum RectangularFunction;
    const auto allocate = [&](auto& output, int rows, int columns) {
      output = {count, rows, columns, layout, device};
    };
    const int m = this->a.rows;
    const int n = this->a.columns;
    const int k = std::min(m, n);
    if (task.function == qr) {
      const int kept = task.form == QrForm::r || task.form == QrForm::reduced ? k : m;
      allocate(this->r, kept, n);
      if (task.forms_q()) allocate(this->x, m, kept);
      if (task.form == QrForm::raw) allocate(this->x, 1, k);
    } else if (task.function == lstsq) {
      allocate(this->x, n, this->b.columns);
      allocate(this->residuals, 1, this->b.columns);
    }
    if (task.function == pinv) allocate(this->x, n, m);
    if (task.function == cond) allocate(this->values, 1, 1);
    if (task.has_values) allocate(this->values, 1, k);
    if (task.has_rank()) allocate(this->rank, 1, 1);
    allocate(this->status, 1, 1);
  }
};

}  // namespace shoal::support
