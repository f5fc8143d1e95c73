// The contract of the functions in <shoal/square.hpp> as checks, for any way of running them.
// Each takes the type as its template argument, and needs n > 0.
#pragma once

#include <utility>

#include "base/array.hpp"
#include "tests/square_accuracy.hpp"
#include "tests/square_faults.hpp"

namespace shoal::test {

inline constexpr int largest_reproducible = 32;

template <class T>
void expect_accurate(const SquareRunner& runner) {
  const HardSystems<T> systems = runner.hard<T>();
  const SquareData<T> result = runner.run(runner.poisoned(systems.scaled));
  for (int item = 0; item < result.count(); ++item) expect_right(runner, systems, result, item);
}

/// Spoils every other item, and expects the rest to keep their bits, with a status array or none.
template <class T>
void expect_failures_apart(const SquareRunner& runner) {
  std::vector<Fault<T>> faults = matrix_faults<T>(runner.task, runner.n);
  std::ranges::copy(invalid_faults<T>(runner.task, runner.n, runner.sides_taken()),
                    std::back_inserter(faults));
  const std::int64_t count = 2 * std::ssize(faults) + 1;
  SquareData<T> input = runner.ordinary<T>(count, count);
  const SquareData<T> before = runner.run(input);
  for (std::int64_t item = 1; item < count; item += 2) faults[item / 2].apply(input, item);
  input = runner.poisoned(std::move(input));
  const SquareData<T> after = runner.run(input);
  const SquareData<T> without_status = runner.run(input, false);

  for (std::int64_t item = 0; item < count; ++item) {
    EXPECT_TRUE(same_outputs(after, item, without_status, item)) << "item " << item;
    if (item % 2 == 0) {
      EXPECT_TRUE(after.status(item, 0, 0) == SHOAL_STATUS_OK &&
                  same_outputs(before, item, after, item))
          << "item " << item << " has changed";
    } else if (const Fault<T>& fault = faults[item / 2]; fault.status != SHOAL_STATUS_OK) {
      EXPECT_TRUE(has_outcome(runner, after, item, fault.status)) << fault.name;
    } else {
      const auto zero_log = -std::numeric_limits<RealType<T>>::infinity();
      EXPECT_TRUE(after.status(item, 0, 0) == SHOAL_STATUS_OK && after.x(item, 0, 0) == T{} &&
                  (after.log.count == 0 || after.log(item, 0, 0) == zero_log))
          << fault.name << " gives " << after.x(item, 0, 0);
    }
  }
}

/// Runs these items of a result again, and expects the same bits.
template <class T>
void expect_same_bits(const SquareRunner& runner, const HardSystems<T>& systems,
                      const SquareData<T>& first, const std::vector<std::int64_t>& items) {
  const SquareData<T> again = runner.run(gather(systems.scaled, items));
  for (std::int64_t k = 0; k < again.count(); ++k) {
    ASSERT_TRUE(again.status(k, 0, 0) == first.status(items[k], 0, 0) &&
                same_outputs(again, k, first, items[k]))
        << systems.recipes[items[k]].text() << ", as item " << k << " of " << again.count();
  }
}

/// Shuffles `copies` of each hard system into a batch of this layout.
template <class T>
void expect_same_bits_elsewhere(SquareRunner runner, shoal_layout layout, int copies = 1) {
  const HardSystems<T> systems = runner.hard<T>();
  const SquareData<T> first = runner.run(systems.scaled);
  std::vector<std::int64_t> items(copies * first.count());
  for (std::int64_t k = 0; k < std::ssize(items); ++k) items[k] = k % first.count();
  std::shuffle(items.begin(), items.end(), std::mt19937(1));
  runner.layout = layout;
  expect_same_bits(runner, systems, first, items);
}

template <class T>
void expect_same_bits_alone(const SquareRunner& runner) {
  const HardSystems<T> systems = runner.hard<T>();
  const SquareData<T> first = runner.run(systems.scaled);
  for (std::int64_t item = 0; item < first.count(); ++item)
    expect_same_bits(runner, systems, first, {item});
}

/// All that can be checked with one kernel: every call is on dense arrays of the runner's shape and
/// layout, with a matrix for each of some tens of items.
template <class T>
void expect_contract(const SquareRunner& runner) {
  expect_accurate<T>(runner);
  expect_failures_apart<T>(runner);
  if (runner.n <= largest_reproducible) expect_same_bits_elsewhere<T>(runner, runner.layout);
}

/// One matrix, which a back end may spread over many threads if it has many right-hand sides.
template <class T>
void expect_lone_system(const SquareRunner& runner) {
  const SquareData<T> input = runner.ordinary<T>(1, 1);
  EXPECT_TRUE(has_outcome(runner, runner.run(input), 0));
  std::vector<Fault<T>> faults{
      invalid_entry<T>(runner.task.takes_sides(), runner.n - 1,
                       runner.task.takes_sides() ? runner.sides * 2 / 3 : runner.n - 1,
                       std::numeric_limits<RealType<T>>::quiet_NaN())};
  const auto others = matrix_faults<T>(runner.task, runner.n);
  if (!others.empty() && others.back().status != SHOAL_STATUS_OK) faults.push_back(others.back());
  for (const Fault<T>& fault : faults) {
    SquareData<T> spoiled = input;
    fault.apply(spoiled, 0);
    EXPECT_TRUE(has_outcome(runner, runner.run(spoiled), 0, fault.status)) << fault.name;
  }
}

/// One matrix for `count` items, for a task that takes sides.
template <class T>
void expect_shared_matrix(const SquareRunner& runner, int count) {
  const int n = runner.n;
  const int sides = runner.sides;
  const auto nan =
      invalid_entry<T>(true, n / 2, sides - 1, std::numeric_limits<RealType<T>>::quiet_NaN());
  const auto is_spoiled = [count](int item) {
    return item == 0 || item == count / 2 || item == count - 2;
  };
  const auto run_spoiled = [&](SquareData<T> input) {
    for (int item = 0; item < count; ++item) {
      if (is_spoiled(item)) nan.apply(input, item);
    }
    return runner.run(input);
  };
  for (const Recipe recipe : {Recipe{Pattern::dense, Scale::none},
                              {Pattern::dense, Scale::both},
                              {Pattern::dense, Scale::denormal_sides},
                              {Pattern::dominant, Scale::denormal},
                              {Pattern::inexact_wilkinson, Scale::none}}) {
    if (!recipe.suits(runner.task, n)) continue;
    SCOPED_TRACE(recipe.text());
    // It is made and judged as one system with all the right-hand sides.
    const HardSystems<T> system(runner.task, n, count * sides, {recipe});
    SquareData<T> whole = runner.poisoned(system.scaled);
    SquareData<T> input{whole.a, {count, n, sides}, whole.pivots};
    whole.b.each(0, [&](T b, int i, int j) { input.b(j / sides, i, j % sides) = b; });
    const SquareData<T> result = runner.run(input);
    whole.x = whole.b;
    whole.x.each(0, [&](T& x, int i, int j) { x = result.x(j / sides, i, j % sides); });
    whole.status = {1, 1, 1};
    expect_right(runner, system, whole, 0);

    const SquareData<T> spoiled = run_spoiled(input);
    for (int item = 0; item < count; ++item) {
      ASSERT_EQ(result.status(item, 0, 0), SHOAL_STATUS_OK) << "item " << item;
      ASSERT_TRUE(is_spoiled(item)
                      ? has_outcome(runner, spoiled, item, nan.status)
                      : testing::AssertionResult(spoiled.status(item, 0, 0) == SHOAL_STATUS_OK &&
                                                 same_outputs(result, item, spoiled, item)))
          << "item " << item;
    }
  }
  const auto singular = matrix_faults<T>(runner.task, n);
  for (const auto& faults : {singular, invalid_faults<T>(runner.task, n, 0)}) {
    if (faults.empty()) continue;
    SquareData<T> input = runner.ordinary<T>(1, count);
    faults.back().apply(input, 0);
    const SquareData<T> result = run_spoiled(input);
    for (int item = 0; item < count; ++item) {
      ASSERT_TRUE(
          has_outcome(runner, result, item, is_spoiled(item) ? nan.status : faults.back().status))
          << faults.back().name << ", item " << item;
    }
  }
}

/// Each of a few matrices with each of `count` right-hand sides, for a task that takes sides. The
/// batches are (matrices, 1) and (count), or if not `matrices_first`, (matrices) and (count, 1).
template <class T>
void expect_broadcast(const SquareRunner& runner, int matrices, int count, bool matrices_first) {
  SquareData<T> input = runner.ordinary<T>(matrices, count);
  const auto singular = matrix_faults<T>(runner.task, runner.n);
  if (!singular.empty()) singular.back().apply(input, 1);
  const auto infinity = invalid_entry<T>(true, 0, 0, std::numeric_limits<RealType<T>>::infinity());
  infinity.apply(input, count / 3);

  support::SquareArrays<T> arrays(runner.task, input, matrices * count, runner.layout,
                                  runner.device);
  const auto split = [](shoal_array& array, int outer, int inner) {
    std::copy_backward(array.shape, array.shape + array.ndim, array.shape + array.ndim + 1);
    std::copy_backward(array.strides, array.strides + array.ndim, array.strides + array.ndim + 1);
    ++array.ndim;
    array.shape[0] = outer;
    array.shape[1] = inner;
    array.strides[0] *= inner;
  };
  auto& [a, b, pivots, x, log, status] = arrays.views;
  b.shape[0] = count;
  if (matrices_first) {
    for (shoal_array* factors : {&a, &pivots}) split(*factors, matrices, 1);
  } else {
    split(b, count, 1);
  }
  for (shoal_array* output : {&x, &status})
    split(*output, matrices_first ? matrices : count, matrices_first ? count : matrices);
  SquareData<T> result = runner.run(arrays);

  std::vector<std::int64_t> matrix_of(matrices * count);
  std::vector<std::int64_t> sides_of(matrices * count);
  for (int item = 0; item < matrices * count; ++item) {
    matrix_of[item] = matrices_first ? item / count : item % matrices;
    sides_of[item] = matrices_first ? item % count : item / matrices;
  }
  SquareData<T> factors = gather(SquareData<T>{input.a, {0, 0, 0}, input.pivots}, matrix_of);
  result.a = std::move(factors.a);
  result.pivots = std::move(factors.pivots);
  result.b = gather(SquareData<T>{{0, 0, 0}, input.b}, sides_of).b;
  for (int item = 0; item < matrices * count; ++item) {
    int wanted =
        matrix_of[item] == 1 && !singular.empty() ? SHOAL_STATUS_SINGULAR : SHOAL_STATUS_OK;
    if (sides_of[item] == count / 3) wanted = infinity.status;
    ASSERT_TRUE(has_outcome(runner, result, item, wanted)) << "item " << item;
  }
}

/// One vector for a batch of matrices, for a task that takes sides.
template <class T>
void expect_shared_vector(SquareRunner runner, int count) {
  runner.sides = 1;
  support::SquareArrays<T> arrays(runner.task, runner.ordinary<T>(count, 1), count, runner.layout,
                                  runner.device);
  arrays.views.b = arrays.b.view()[0].column(0).descriptor();
  arrays.views.x = arrays.x.view().column(0).descriptor();
  const SquareData<T> result = runner.run(arrays);
  for (int item = 0; item < count; ++item)
    ASSERT_TRUE(has_outcome(runner, result, item)) << "item " << item;
}

/// Every other matrix of larger arrays, backwards, and without their last row and column. One item
/// is badly scaled and one fails, since other code may write those.
template <class T>
void expect_padding_kept(const SquareRunner& runner, int count) {
  std::vector<Recipe> list(count, {Pattern::dense, Scale::none});
  list[0].scale = Scale::columns;
  const HardSystems<T> systems(runner.task, runner.n, runner.sides_taken(), list);
  SquareData<T> input = systems.scaled;
  const Fault<T> fault = invalid_faults<T>(runner.task, runner.n, runner.sides_taken()).back();
  fault.apply(input, 1);
  const SquareData<T> dense = runner.run(input);
  const auto place = [count](std::int64_t item) { return 2 * (count - 1 - item) + 1; };

  SquareData<T> padded{{0, 0, 0}};
  each_operand<T>([&]<class Entry>(Matrices<Entry> SquareData<T>::*operand) {
    Matrices<Entry>& from = input.*operand;
    Matrices<Entry>& to = padded.*operand;
    if (from.count == 0) return;
    to = {2 * count + 1, std::is_integral_v<Entry> ? 1 : from.rows + 1, from.columns + 1};
    std::ranges::fill(to.entries, std::numeric_limits<RealType<Entry>>::quiet_NaN());
    for (int item = 0; item < count; ++item)
      from.each(item, [&](Entry x, int i, int j) { to(place(item), i, j) = x; });
  });
  support::SquareArrays<T> arrays(runner.task, padded, padded.count(), runner.layout,
                                  runner.device);
  auto& [a, b, pivots, x, log, status] = arrays.views;
  for (shoal_array* array : {&a, &b, &pivots, &x, &log, &status}) {
    if (array->shape[0] == 0) continue;
    array->data =
        static_cast<char*>(array->data) + place(0) * array->strides[0] * item_bytes(array->dtype);
    array->shape[0] = count;
    array->strides[0] *= -2;
    for (int d = 1; d < array->ndim; ++d) --array->shape[d];
  }
  SquareData<T> whole = runner.run(arrays);

  // Moves the operands out, which leaves only padding.
  SquareData<T> result = dense;
  each_operand<T>([&](auto operand) {
    for (int item = 0; item < (result.*operand).count; ++item) {
      (result.*operand).each(item, [&](auto& entry, int i, int j) {
        entry = std::exchange((whole.*operand)(place(item), i, j), support::unwritten);
      });
    }
  });
  const auto is_unwritten = [](const auto& output) {
    return std::ranges::all_of(
        output.entries, [](auto entry) { return entry == decltype(entry)(support::unwritten); });
  };
  EXPECT_TRUE(is_unwritten(whole.x) && is_unwritten(whole.log) && is_unwritten(whole.status) &&
              (runner.task.substitutes() || is_unwritten(whole.pivots)));
  for (int item = 0; item < count; ++item) {
    if (item == 1) {
      EXPECT_TRUE(has_outcome(runner, result, item, fault.status));
    } else {
      expect_right(runner, systems, result, item);
    }
    EXPECT_TRUE(runner.n > largest_reproducible || same_outputs(result, item, dense, item))
        << "item " << item;
  }
}

}  // namespace shoal::test
