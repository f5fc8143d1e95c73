// What a case means for the functions in <shoal/square.hpp>, to the benchmark and to the tuner.
#pragma once

#include <set>

#include "bench/case.hpp"
#include "support/square_error.hpp"
#include "support/square_inputs.hpp"

namespace shoal::bench {

using support::SquareFunction;
using support::SquareTask;

inline SquareFunction square_function(const std::string& name) {
  const auto* found = std::ranges::find(support::square_names, name);
  if (found == support::square_names.end())
    throw std::invalid_argument("'" + name + "' is no function of square matrices");
  return static_cast<SquareFunction>(found - support::square_names.begin());
}

template <class T>
struct SquareCase {
  Case what;
  SquareTask task;
  int n = what.rows;
  int sides = task.takes_sides() ? static_cast<int>(what.number("sides", 1)) : 0;
  bool shared = what.has("shared");

  SquareCase(SquareFunction function, Case description)
      : what(std::move(description)), task{function, what.has("definite")} {
    if (n != what.columns || n == 0)
      throw std::invalid_argument("'" + what.text + "' is not square, or is empty");
    if (!task.takes_sides() && (shared || what.has("sides=")))
      throw std::invalid_argument("'" + what.text + "': only solves take shared and sides=K");
    if (task.positive_definite && !task.is_determinant())
      throw std::invalid_argument("'" + what.text + "': only determinants take definite");
    for (const std::string option : {"deficient", "weights", "rcond", "raw", "triangle"}) {
      if (what.has(option))
        throw std::invalid_argument("'" + what.text + "': square functions take no " + option);
    }
  }

  /// The items whose larger operand has about this many entries in all.
  [[nodiscard]] std::int64_t items_in(std::int64_t entries) const {
    return std::max<std::int64_t>(entries / n / std::max(shared ? 1 : n, sides), 1);
  }

  /// The batch that was asked for, or else the usual one on the device.
  [[nodiscard]] std::int64_t count(Device device) const {
    return what.number("batch", device.kind == SHOAL_CUDA
                                    ? std::min<std::int64_t>(items_in(1 << 26), 1 << 22)
                                    : items_in(cpu_batch_entries<T> * get_num_threads()));
  }

  /// Distinct inputs to repeat over `count` items: enough that a branch which few matrices take is
  /// taken at its true rate, and no more, since a GPU waits while they are made.
  [[nodiscard]] support::SquareData<T> inputs(std::int64_t count) const {
    count = std::min(count, std::clamp<std::int64_t>(items_in(distinct_entries(1 << 22)), 2,
                                                     n <= 8 ? 1 << 16 : 1 << 12));
    const std::int64_t matrices = shared ? 1 : count;
    const bool definite = support::needs_definite(task);
    auto a = what.has("graded")
                 ? support::conditioned_matrices<T>(matrices, n, graded_condition<T>, definite)
                 : support::ordinary_matrices<T>(task, matrices, n);
    if (what.has("scaled")) scale_rows(a, definite);
    return support::square_inputs(task, std::move(a), count, sides);
  }

  [[nodiscard]] support::SquareArrays<T> arrays(std::int64_t count, Device device) const {
    return {task, inputs(count), count, what.layout(), device};
  }
};

/// The worst error, in eps, of some items at each end of the batch. `first_pivot` is what the
/// pivots count from.
template <class T>
double sampled_error(const support::SquareArrays<T>& arrays, int first_pivot = 0) {
  if (effort == Effort::brief) return 0;
  constexpr int columns = 8;
  constexpr std::int64_t entries = 1 << 13;
  const std::int64_t count = arrays.x.count;
  const std::int64_t each = std::clamp<std::int64_t>(
      entries / arrays.a.rows / std::max(arrays.a.rows, arrays.x.columns), 1, count);
  double worst = 0;
  for (const std::int64_t first : std::set<std::int64_t>{0, count - each}) {
    support::SquareData<T> sample = arrays.fetch(first, each);
    for (std::int32_t& pivot : sample.pivots.entries) pivot -= first_pivot;
    for (std::int64_t item = 0; item < each; ++item) {
      worst = std::max(worst, support::square_error(arrays.task, sample, item,
                                                    std::max(arrays.x.columns / columns, 1)));
    }
  }
  return worst;
}

}  // namespace shoal::bench
