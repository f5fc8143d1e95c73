// What a case means for the functions in <shoal/rectangular.hpp>, to the benchmark and the tuner.
//
//   any     ,deficient repeats a column, or a row if wide; ,graded is ill conditioned
//   lstsq   ,sides=K; ,weights for each fit; ,shared for one design; ,values; ,rcond gives one
//   qr      ,full for the complete Q; ,triangle for R alone; ,raw
#pragma once

#include <set>

#include "bench/case.hpp"
#include "support/rectangular_error.hpp"

namespace shoal::bench {

using support::QrForm;
using support::RectangularFunction;
using support::RectangularTask;

inline RectangularFunction rectangular_function(const std::string& name) {
  const auto* found = std::ranges::find(support::rectangular_names, name);
  if (found == support::rectangular_names.end())
    throw std::invalid_argument("'" + name + "' is no function of rectangular matrices");
  return static_cast<RectangularFunction>(found - support::rectangular_names.begin());
}

template <class T>
struct RectangularCase {
  Case what;
  RectangularTask task;
  int m = what.rows;
  int n = what.columns;
  bool fits = task.function == RectangularFunction::lstsq;
  int sides = fits ? static_cast<int>(what.number("sides", 1)) : 0;
  bool shared = what.has("shared");

  RectangularCase(RectangularFunction function, Case description)
      : what(std::move(description)),
        task{.function = function,
             .weighted = what.has("weights"),
             .has_values = what.has("values")} {
    if (what.has("triangle")) task.form = QrForm::r;
    if (what.has("full")) task.form = QrForm::complete;
    if (what.has("raw")) task.form = QrForm::raw;
    if (what.has("rcond")) task.cutoff = std::sqrt(std::numeric_limits<RealType<T>>::epsilon());
    const auto refuse = [&](const char* why) {
      throw std::invalid_argument("'" + what.text + "': " + why);
    };
    if (m == 0 || n == 0) refuse("the matrix is empty");
    if (!fits && (shared || what.has("sides=") || task.weighted || task.has_values || task.cutoff))
      refuse("only lstsq takes shared, sides=K, weights, values and rcond");
    if (function != RectangularFunction::qr && task.form != QrForm::reduced)
      refuse("only qr takes full, triangle and raw");
  }

  /// The items whose largest operand has about this many entries in all.
  [[nodiscard]] std::int64_t items_in(std::int64_t entries) const {
    const int q_columns = task.form == QrForm::complete ? m : 0;
    const std::int64_t each = std::max(std::int64_t{m} * std::max(shared ? 0 : n, q_columns),
                                       std::int64_t{std::max(m, n)} * sides);
    return std::max<std::int64_t>(entries / each, 1);
  }

  /// The batch that was asked for, or else the usual one on the device.
  [[nodiscard]] std::int64_t count(Device device) const {
    const bool by_svd = !fits && task.function != RectangularFunction::qr;
    return what.number("batch",
                       device.kind == SHOAL_CUDA
                           ? std::min<std::int64_t>(items_in(by_svd ? 1 << 23 : 1 << 26), 1 << 22)
                           : items_in(cpu_batch_entries<T> * get_num_threads()));
  }

  /// Distinct inputs to repeat over `count` items, as for a SquareCase. A tenth of the weights are
  /// zero.
  [[nodiscard]] support::RectangularData<T> inputs(std::int64_t count) const {
    count =
        std::min(count, std::clamp<std::int64_t>(items_in(distinct_entries(1 << 21)), 2, 1 << 15));
    support::RectangularData<T> data{what.input<T>(shared ? 1 : count)};
    if (fits) data.b = support::normal_matrices<T>(count, m, sides, SHOAL_ROW_MAJOR, 77);
    if (task.weighted) data.weights = {count, 1, m};
    std::mt19937 engine(1);
    std::uniform_real_distribution<RealType<T>> uniform;
    for (auto& weight : data.weights.entries) weight = engine() % 10 == 0 ? 0 : uniform(engine);
    return data;
  }

  [[nodiscard]] support::RectangularArrays<T> arrays(std::int64_t count, Device device) const {
    return {task, inputs(count), count, what.layout(), device};
  }
};

/// The worst error, in eps, of some items at each end of the batch.
template <class T>
double sampled_error(const support::RectangularArrays<T>& arrays) {
  if (effort == Effort::brief) return 0;
  constexpr int columns = 8;
  constexpr std::int64_t operations = 1 << 16;
  constexpr std::int64_t most_for_reference = 1 << 21;
  const int m = arrays.a.rows;
  const int n = arrays.a.columns;
  const std::int64_t cost = std::int64_t{m} * n * std::min(m, n);
  const std::int64_t count = arrays.status.count;
  const std::int64_t each =
      std::clamp<std::int64_t>(operations / std::max(cost, std::int64_t{m} * arrays.b.columns), 1,
                               std::min<std::int64_t>(count, 64));
  const int step = std::max(std::max(arrays.x.columns, arrays.r.columns) / columns, 1);
  const bool roughly =
      arrays.task.function == RectangularFunction::lstsq && cost > most_for_reference;
  double worst = 0;
  for (const std::int64_t first : std::set<std::int64_t>{0, count - each}) {
    const support::RectangularData<T> sample = arrays.fetch(first, each);
    for (std::int64_t item = 0; item < each; ++item) {
      support::RectangularJudge<T> judge(arrays.task, sample, item, step);
      worst = std::max(worst, (roughly ? judge.backward_error() : judge.error()).size);
    }
  }
  return worst;
}

}  // namespace shoal::bench
