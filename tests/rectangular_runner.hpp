// Runs a function of rectangular matrices through a chosen back end, and compares what it wrote.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "support/rectangular_error.hpp"
#include "tests/rectangular_checks.hpp"

namespace shoal::test {

using support::RectangularArrays;
using support::RectangularData;

/// Expects the inputs to keep their bits.
template <class T>
RectangularData<T> run(const RectangularRunner& runner, const RectangularArrays<T>& arrays,
                       bool with_status = true) {
  const RectangularTask& task = runner.task;
  const RectangularData<T> before = arrays.fetch();
  if (task.function == RectangularFunction::lstsq) {
    ops::fit(arrays.views.fit(task, with_status), runner.back_end.fit);
  } else if (task.function == RectangularFunction::qr) {
    ops::qr(arrays.views.qr(task, with_status), runner.back_end.qr);
  } else {
    ops::spectral(arrays.views.spectral(task, with_status), runner.back_end.spectral);
  }
  RectangularData<T> after = arrays.fetch();
  support::each_input(
      [](const auto& x, const auto& y) {
        EXPECT_TRUE(x.entries.empty() || std::memcmp(x.entries.data(), y.entries.data(),
                                                     x.entries.size() * sizeof(x.entries[0])) == 0)
            << "an input was written";
      },
      before, after);
  return after;
}

template <class T>
RectangularData<T> run(const RectangularRunner& runner, const RectangularData<T>& input,
                       bool with_status = true) {
  return run(runner,
             RectangularArrays<T>(runner.task, input, input.count(), runner.layout, runner.device),
             with_status);
}

/// A batch of these items of one operand.
template <class Entry>
support::Matrices<Entry> gather(const support::Matrices<Entry>& from,
                                const std::vector<std::int64_t>& items) {
  support::Matrices<Entry> to(from.count > 0 ? std::ssize(items) : 0, from.rows, from.columns);
  for (std::int64_t k = 0; k < to.count; ++k)
    to.each(k, [&](Entry& x, int i, int j) { x = from(items[k], i, j); });
  return to;
}

template <class T>
RectangularData<T> gather(const RectangularData<T>& data, const std::vector<std::int64_t>& items) {
  RectangularData<T> chosen{{0, 0, 0}};
  support::each_input([&](auto& to, const auto& from) { to = gather(from, items); }, chosen, data);
  return chosen;
}

/// Every floating-point number that was computed for one item.
template <class T>
std::vector<RealType<T>> numbers_of(const RectangularData<T>& data, std::int64_t item) {
  std::vector<RealType<T>> all;
  support::each_output(
      [&]<class Entry>(const support::Matrices<Entry>& output) {
        if (std::is_integral_v<Entry> || output.count == 0) return;
        for (int i = 0; i < output.rows; ++i) {
          for (int j = 0; j < output.columns; ++j) {
            all.push_back(std::real(output(item, i, j)));
            if (support::is_complex<Entry>) all.push_back(std::imag(output(item, i, j)));
          }
        }
      },
      data);
  return all;
}

/// Whether two items have the same bits in their outputs, the status aside. NaN equals NaN.
template <class T>
bool same_outputs(const RectangularData<T>& x, std::int64_t p, const RectangularData<T>& y,
                  std::int64_t q) {
  return (x.rank.count == 0 || x.rank(p, 0, 0) == y.rank(q, 0, 0)) &&
         std::ranges::equal(numbers_of(x, p), numbers_of(y, q), [](auto u, auto v) {
           return std::isnan(u) ? std::isnan(v) : u == v && std::signbit(u) == std::signbit(v);
         });
}

/// Whether an item has succeeded within the error bound, or if it is not `valid`, has failed.
template <class T>
testing::AssertionResult has_outcome(const RectangularRunner& runner,
                                     const RectangularData<T>& result, std::int64_t item,
                                     bool valid = true) {
  const int status = result.status(item, 0, 0);
  if (status != (valid ? SHOAL_STATUS_OK : SHOAL_STATUS_INVALID_ENTRIES))
    return testing::AssertionFailure() << "status " << status;
  const std::vector<RealType<T>> numbers = numbers_of(result, item);
  const auto nans = std::ranges::count_if(numbers, [](auto x) { return std::isnan(x); });
  if (nans != (valid ? 0 : std::ssize(numbers)))
    return testing::AssertionFailure() << nans << " of " << numbers.size() << " outputs are NaN";
  if (!valid) {
    if (result.rank.count == 0 || result.rank(item, 0, 0) == rank_of_failure)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "rank " << result.rank(item, 0, 0);
  }
  // The step divides the last index, so that both ends are looked at.
  const int last =
      (runner.task.function == RectangularFunction::qr ? result.r : result.x).columns - 1;
  int step = std::max(last / (runner.task.function == RectangularFunction::qr ? 40 : 12), 1);
  while (last % step != 0) ++step;
  const auto error = support::RectangularJudge<T>(runner.task, result, item, step).error();
  const double bound = support::blocked_error_bound(runner.rows, runner.columns);
  if (error.size <= bound) return testing::AssertionSuccess();
  return testing::AssertionFailure() << error.of << ": " << error.size << " eps, over " << bound;
}

}  // namespace shoal::test
