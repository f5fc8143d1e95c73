// Runs a function of square matrices through a chosen back end, and compares what it wrote.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "ops/square.hpp"
#include "support/square_error.hpp"
#include "tests/hard_systems.hpp"

namespace shoal::test {

/// Where the arrays are, what runs on them, and the call.
struct SquareRunner {
  Device device;
  ops::SquareBackEnd back_end;
  SquareTask task;
  int n;
  int sides = 1;  // for a task that takes them
  shoal_layout layout = SHOAL_ROW_MAJOR;
  /// How many hard systems to try, if that is over the 40 or so that cover each kind once.
  int systems = 0;

  [[nodiscard]] int sides_taken() const { return task.takes_sides() ? sides : 0; }
  [[nodiscard]] double bound() const { return support::error_bound(n, n); }

  template <class T>
  [[nodiscard]] SquareData<T> ordinary(std::int64_t matrices, std::int64_t count) const {
    return support::square_inputs(task, support::ordinary_matrices<T>(task, matrices, n), count,
                                  sides);
  }

  template <class T>
  [[nodiscard]] HardSystems<T> hard() const {
    return {task, n, sides_taken(), recipes(task, n, systems)};
  }

  /// Puts NaN wherever the task must not look.
  template <class T>
  [[nodiscard]] SquareData<T> poisoned(SquareData<T> data) const {
    for (std::int64_t item = 0; item < data.a.count; ++item) {
      data.a.each(item, [&](T& x, int i, int j) {
        if (!task.reads(i, j)) x = std::numeric_limits<RealType<T>>::quiet_NaN();
      });
    }
    return data;
  }

  /// Expects the inputs to keep their bits.
  template <class T>
  [[nodiscard]] SquareData<T> run(const support::SquareArrays<T>& arrays,
                                  bool with_status = true) const {
    const SquareData<T> before = arrays.fetch();
    ops::square(arrays.call(with_status), back_end);
    SquareData<T> after = arrays.fetch();
    const auto kept = [](const auto& x, const auto& y) {
      return x.entries.empty() || std::memcmp(x.entries.data(), y.entries.data(),
                                              x.entries.size() * sizeof(x.entries[0])) == 0;
    };
    EXPECT_TRUE(kept(before.a, after.a) && kept(before.b, after.b) &&
                (!task.substitutes() || kept(before.pivots, after.pivots)))
        << "an input was written";
    return after;
  }

  template <class T>
  [[nodiscard]] SquareData<T> run(const SquareData<T>& input, bool with_status = true) const {
    return run(support::SquareArrays<T>(task, input, input.count(), layout, device), with_status);
  }
};

/// Calls visit(operand) with a pointer to each member of SquareData.
template <class T, class Visit>
void each_operand(Visit visit) {
  using Data = SquareData<T>;
  std::apply([&](auto... operands) { (visit(operands), ...); },
             std::tuple{&Data::a, &Data::b, &Data::pivots, &Data::x, &Data::log, &Data::status});
}

/// A batch of these items.
template <class T>
SquareData<T> gather(const SquareData<T>& data, const std::vector<std::int64_t>& items) {
  SquareData<T> chosen{{0, 0, 0}};
  each_operand<T>([&](auto operand) {
    const auto& from = data.*operand;
    auto& to = chosen.*operand;
    if (from.count == 0) return;
    to = {std::ssize(items), from.rows, from.columns};
    for (std::int64_t k = 0; k < to.count; ++k) copy_matrix(to, k, from, items[k] % from.count);
  });
  return chosen;
}

/// Every floating-point number that was computed for one item.
template <class T>
std::vector<RealType<T>> outputs_of(const SquareData<T>& data, std::int64_t item) {
  std::vector<RealType<T>> all;
  if (data.log.count > 0) all.push_back(data.log(item, 0, 0));
  for (int i = 0; i < data.x.rows; ++i) {
    for (int j = 0; j < data.x.columns; ++j) {
      all.push_back(std::real(data.x(item, i, j)));
      if (support::is_complex<T>) all.push_back(std::imag(data.x(item, i, j)));
    }
  }
  return all;
}

template <class T>
std::vector<int> pivots_of(const SquareData<T>& data, std::int64_t item) {
  std::vector<int> all(data.pivots.count > item ? data.pivots.columns : 0);
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = data.pivots(item, 0, k);
  return all;
}

/// Whether two items have the same bits in their outputs, the status aside. NaN equals NaN.
template <class T>
bool same_outputs(const SquareData<T>& x, std::int64_t p, const SquareData<T>& y, std::int64_t q) {
  return pivots_of(x, p) == pivots_of(y, q) &&
         std::ranges::equal(outputs_of(x, p), outputs_of(y, q), [](auto u, auto v) {
           return std::isnan(u) ? std::isnan(v) : u == v && std::signbit(u) == std::signbit(v);
         });
}

/// Whether an item has this status, and with it NaN or a result within the error bound.
template <class T>
testing::AssertionResult has_outcome(const SquareRunner& runner, const SquareData<T>& result,
                                     std::int64_t item, int status = SHOAL_STATUS_OK) {
  if (result.status(item, 0, 0) != status)
    return testing::AssertionFailure()
           << "status " << result.status(item, 0, 0) << ", not " << status;
  if (status == SHOAL_STATUS_OK) {
    const double error = support::square_error(runner.task, result, item, 1 + runner.n / 48);
    if (error <= runner.bound()) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "an error of " << error << " eps, over " << runner.bound();
  }
  if (!std::ranges::all_of(outputs_of(result, item), [](auto x) { return std::isnan(x); }))
    return testing::AssertionFailure() << "an output is not NaN";
  for (int k = 0; k < runner.n && runner.task.function == SquareFunction::lu_factor; ++k) {
    if (result.pivots(item, 0, k) != k) return testing::AssertionFailure() << "a row is swapped";
  }
  return testing::AssertionSuccess();
}

}  // namespace shoal::test
