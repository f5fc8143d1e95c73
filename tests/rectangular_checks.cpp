#include "tests/rectangular_checks.hpp"

#include <utility>

#include "base/array.hpp"
#include "tests/hard_fits.hpp"
#include "tests/rectangular_runner.hpp"

namespace shoal::test {
namespace {

using R = FitRecipe;
using Items = std::vector<std::int64_t>;

Items first_items(std::int64_t count) {
  Items items(count);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

template <class Item>
std::vector<Item> leading(std::vector<Item> list, std::size_t most) {
  list.resize(std::min(list.size(), most));
  return list;
}

/// Makes a batch of `count` into one of outer x inner.
void split_batch(shoal_array& array, int outer, int inner) {
  std::copy_backward(array.shape, array.shape + array.ndim, array.shape + array.ndim + 1);
  std::copy_backward(array.strides, array.strides + array.ndim, array.strides + array.ndim + 1);
  ++array.ndim;
  array.shape[0] = outer;
  array.shape[1] = inner;
  array.strides[0] *= inner;
}

template <class T>
class Checks {
 public:
  explicit Checks(RectangularRunner runner) : runner_(std::move(runner)) {}

  void contract() const {
    const Data input = make(hard_);
    const Data result = run(runner_, input);
    accurate(result);
    failures_apart();
    if (is_reproducible()) same_bits(input, result, shuffled(1), runner_.layout);
  }

  void accurate() const { accurate(run(runner_, make(hard_))); }

  void failures_apart() const {
    const std::vector<Fault> list = leading(faults(), hard_.size() / 2);
    // Some that fail, and some of their neighbours, would otherwise take the careful method.
    std::vector<R> recipes(2 * list.size() + 1);
    for (std::size_t item = 2; item < recipes.size(); item += 3) recipes[item] = {R::repeated};
    Data input = make(recipes);
    const Data before = run(runner_, input);
    for (std::size_t k = 0; k < list.size(); ++k) list[k].apply(input, 2 * k + 1);
    const Data after = run(runner_, input);
    // Without a status array, a negative weight may be an error.
    const Data without_status = task_.weighted ? after : run(runner_, input, false);
    for (std::int64_t item = 0; item < input.count(); ++item) {
      EXPECT_TRUE(same_outputs(after, item, without_status, item)) << "item " << item;
      if (item % 2 == 1) {
        EXPECT_TRUE(has_outcome(runner_, after, item, false)) << list[item / 2].name;
      } else {
        EXPECT_TRUE(after.status(item, 0, 0) == SHOAL_STATUS_OK &&
                    same_outputs(before, item, after, item))
            << "item " << item << " has changed";
      }
    }
  }

  void same_bits_elsewhere(shoal_layout layout, int copies) const {
    const Data input = make(hard_);
    same_bits(input, run(runner_, input), shuffled(copies), layout);
  }

  void same_bits_alone() const {
    const Data input = make(hard_);
    const Data first = run(runner_, input);
    for (const std::int64_t item : first_items(input.count()))
      same_bits(input, first, {item}, runner_.layout);
  }

  void lone_problems() const {
    for (const R& recipe : leading(hard_, 6))
      EXPECT_TRUE(has_outcome(runner_, run(runner_, make({recipe})), 0)) << recipe.text();
    const Data sound = make({R{}});
    for (const Fault& fault : leading(faults(), 4)) {
      Data input = sound;
      fault.apply(input, 0);
      EXPECT_TRUE(has_outcome(runner_, run(runner_, input), 0, false)) << fault.name;
    }
  }

  void padding_kept() const {
    const std::vector<R> recipes = leading(hard_, 37);
    const int count = static_cast<int>(recipes.size());
    constexpr int failing = 4;
    Data input = make(recipes);
    input.a.each(failing, [](T& x, int, int) { x = nan; });
    const Data dense = run(runner_, input);
    const auto place = [count](std::int64_t item) { return 2 * (count - 1 - item) + 1; };

    Data padded{{2 * count + 1, m_ + 1, n_ + 1}};
    if (fits_) padded.b = {padded.a.count, m_ + 1, sides_ + 1};
    if (task_.weighted) padded.weights = {padded.a.count, 1, m_ + 1};
    support::each_input(
        [&](auto& to, auto& from) {
          std::ranges::fill(to.entries, nan);
          for (int item = 0; item < from.count; ++item)
            from.each(item, [&](auto x, int i, int j) { to(place(item), i, j) = x; });
        },
        padded, input);
    Arrays arrays(task_, padded, padded.count(), runner_.layout, runner_.device);
    support::each_of(
        [&](shoal_array& array) {
          if (array.shape[0] == 0) return;
          array.data = static_cast<char*>(array.data) +
                       place(0) * array.strides[0] * item_bytes(array.dtype);
          array.shape[0] = count;
          array.strides[0] *= -2;
          for (int d = 1; d < array.ndim; ++d) --array.shape[d];
        },
        arrays.views);
    Data whole = run(runner_, arrays);

    // Moves the outputs out, which leaves only padding.
    Data result = dense;
    support::each_output(
        [&]<class Entry>(Matrices<Entry>& to, Matrices<Entry>& from) {
          for (int item = 0; item < to.count; ++item) {
            to.each(item, [&](Entry& x, int i, int j) {
              x = std::exchange(from(place(item), i, j), support::unwritten);
            });
          }
          EXPECT_EQ(std::ranges::count(from.entries, Entry(support::unwritten)),
                    std::ssize(from.entries));
        },
        result, whole);
    for (int item = 0; item < count; ++item) {
      EXPECT_TRUE(has_outcome(runner_, result, item, item != failing)) << recipes[item].text();
      EXPECT_TRUE(!is_reproducible() || same_outputs(result, item, dense, item))
          << recipes[item].text();
    }
  }

  void empty() const {
    constexpr int count = 5;
    Data input{support::normal_matrices<T>(count, m_, n_)};
    if (fits_) input.b = support::normal_matrices<T>(count, m_, sides_);
    if (task_.weighted) input.weights = {count, 1, m_};
    std::iota(input.weights.entries.begin(), input.weights.entries.end(), 0);
    const Data result = run(runner_, input);
    for (int item = 0; item < count; ++item) EXPECT_TRUE(has_outcome(runner_, result, item));
    run(runner_, Arrays(task_, input, 0, runner_.layout, runner_.device));
  }

  void shared_design(int count) const {
    const Items spoiled{0, count / 2, count - 2};
    for (const R& recipe : leading(hard_, 12)) {
      SCOPED_TRACE(recipe.text());
      // One problem with all the sides. Its masked rows are masked for every item.
      Data whole = make({recipe}, count * sides_);
      Data input{whole.a, {count, m_, sides_}, gather(whole.weights, Items(count))};
      whole.b.each(0, [&](T b, int i, int j) { input.b(j / sides_, i, j % sides_) = b; });
      std::mt19937 engine(1);
      for (Real& weight : input.weights.entries) weight *= static_cast<Real>(engine() % 9) / 8;
      const Data result = run(runner_, input);
      for (const std::int64_t item : spoiled) {
        input.b(item, m_ / 2, sides_ - 1) = nan;
        if (task_.weighted) input.weights(item, 0, m_ / 2) = 1;
      }
      const Data after = run(runner_, input);
      for (int item = 0; item < count; ++item) {
        if (item < 3 || item % (count / 5 + 1) == 0 || item == count - 1) {
          ASSERT_TRUE(has_outcome(runner_, result, item)) << "item " << item;
        }
        ASSERT_TRUE(result.status(item, 0, 0) == SHOAL_STATUS_OK && result.rank(item, 0, 0) >= 0)
            << "item " << item;
        if (std::ranges::count(spoiled, item) > 0) {
          ASSERT_TRUE(has_outcome(runner_, after, item, false)) << "item " << item;
        } else {
          ASSERT_TRUE(after.status(item, 0, 0) == SHOAL_STATUS_OK &&
                      same_outputs(result, item, after, item))
              << "item " << item << " has changed";
        }
      }
    }
    Data input = gather(make({R{}}), Items(count));
    input.a = gather(input.a, {0});
    input.a(0, m_ - 1, 0) = nan;
    const Data result = run(runner_, input);
    for (int item = 0; item < count; ++item)
      ASSERT_TRUE(has_outcome(runner_, result, item, false)) << "item " << item;
  }

  void broadcast(int outer, int inner) const {
    // Of a, b and the weights: 2 to vary along the outer dimension, plus 1 for the inner.
    for (const std::array<int, 3> varies :
         {std::array{2, 1, 1}, {1, 2, 3}, {2, 3, 2}, {0, 3, 0}, {3, 0, 1}}) {
      SCOPED_TRACE(testing::PrintToString(varies));
      broadcast(outer, inner, varies);
    }
  }

  void shared_vector() const {
    Data input = make({{R::dense}, {R::repeated}, {R::dense, R::huge_a}, {R::zero_line}, {}});
    input.b = gather(input.b, {0});
    Arrays arrays(task_, input, input.count(), runner_.layout, runner_.device);
    arrays.views.b = arrays.b.view()[0].column(0).descriptor();
    arrays.views.x = arrays.x.view().column(0).descriptor();
    arrays.views.residuals = arrays.residuals.view().row(0).column(0).descriptor();
    const Data result = run(runner_, arrays);
    for (int item = 0; item < input.count(); ++item)
      EXPECT_TRUE(has_outcome(runner_, result, item)) << "item " << item;
  }

 private:
  using Real = RealType<T>;
  using Limits = std::numeric_limits<Real>;
  using Data = RectangularData<T>;
  using Arrays = RectangularArrays<T>;
  static constexpr Real nan = Limits::quiet_NaN();

  struct Fault {
    const char* name;
    std::function<void(Data&, std::int64_t item)> apply;
  };

  [[nodiscard]] bool is_reproducible() const { return std::max({m_, n_, sides_ / 2}) <= 32; }

  [[nodiscard]] int hard_count() const {
    if (runner_.items > 0) return runner_.items;
    constexpr std::int64_t operations = 1 << 21;
    const std::int64_t each = std::int64_t{m_} * (n_ + sides_) * (std::min(m_, n_) + 4);
    return static_cast<int>(std::max<std::int64_t>(operations / (each + 1), 6));
  }

  [[nodiscard]] Data make(const std::vector<R>& recipes) const { return make(recipes, sides_); }

  [[nodiscard]] Data make(const std::vector<R>& recipes, int sides) const {
    Data data{{0, m_, n_}, {0, m_, sides}, {0, 1, m_}};
    unsigned seed = 1000 * (m_ * 41 + n_);
    const bool assorted = std::ranges::count(recipes, R::assorted, &R::pattern) > 0;
    const Matrices<T> assortment = hard_matrices<T>(m_, n_, assorted ? 1 : 0, seed);
    for (const R& recipe : recipes) {
      const HardFit<T> one(task_, recipe, assortment, sides, ++seed);
      support::each_input(
          [](auto& to, const auto& from) {
            to.count += from.count;
            std::ranges::copy(from.entries, std::back_inserter(to.entries));
          },
          data, one.data());
    }
    if (!fits_) data.b = {0, 0, 0};
    return data;
  }

  [[nodiscard]] Items shuffled(int copies) const {
    Items items = first_items(copies * std::ssize(hard_));
    for (std::int64_t& item : items) item %= std::ssize(hard_);
    std::shuffle(items.begin(), items.end(), std::mt19937(1));
    return items;
  }

  /// Those that matter most come first.
  [[nodiscard]] std::vector<Fault> faults() const {
    constexpr Real infinity = Limits::infinity();
    T imaginary = -infinity;
    if constexpr (support::is_complex<T>) imaginary = {1, nan};
    std::vector<Fault> list;
    const auto add = [&](const char* name, auto Data::*operand, int i, int j, auto value) {
      if (i < 0 || j < 0) return;
      list.push_back(
          {name, [=](Data& data, std::int64_t item) { (data.*operand)(item, i, j) = value; }});
    };
    const int weight_row = task_.weighted ? 0 : -1;
    const int last_side = sides_ - 1;
    add("NaN at the end of A", &Data::a, m_ - 1, n_ - 1, nan);
    add("NaN at the end of b", &Data::b, m_ - 1, last_side, nan);
    add("a negative weight", &Data::weights, weight_row, m_ - 1, Real(-1));
    add("an infinity within b", &Data::b, m_ / 2, std::min(sides_ / 2, last_side), -infinity);
    add("an infinity at the start of A", &Data::a, 0, 0, infinity);
    add("a NaN weight", &Data::weights, weight_row, m_ / 2, nan);
    add("an infinite weight", &Data::weights, weight_row, 0, infinity);
    add("a tiny negative weight", &Data::weights, weight_row, m_ / 3, -Limits::denorm_min());
    add("a last part within A", &Data::a, m_ / 2, n_ / 2, imaginary);
    add("a last part at the start of b", &Data::b, 0, std::min(0, last_side), imaginary);
    add("NaN at the top right of A", &Data::a, 0, n_ - 1, nan);
    add("an infinity at the bottom left of A", &Data::a, m_ - 1, 0, -infinity);
    list.push_back({"NaN beside zeros", [this](Data& data, std::int64_t item) {
                      data.a.each(item, [](T& x, int, int) { x = 0; });
                      (sides_ > 0 ? data.b : data.a)(item, m_ - 1, 0) = nan;
                    }});
    return list;
  }

  void accurate(const Data& result) const {
    for (std::size_t item = 0; item < hard_.size(); ++item)
      EXPECT_TRUE(has_outcome(runner_, result, item))
          << "item " << item << ": " << hard_[item].text();
    if (fits_ && task_.cutoff > 1e-4 && task_.cutoff < 0.25 && !task_.weighted) same_as_gelsd();
    if (task_.function == RectangularFunction::qr) r_overflows();
  }

  /// On singular values that lie on both sides of the cut-off, and well clear of it.
  void same_as_gelsd() const {
    using Double = support::Widened<T, double>;
    const int k = std::min(m_, n_);
    const double weakest = 4 * *task_.cutoff;
    const std::array ranks{k, std::max(k - 1, 1), (k + 1) / 2, 1};
    Data input = make(std::vector<R>(ranks.size()));
    for (int item = 0; item < input.count(); ++item) {
      const auto u = orthonormal_columns<T>(m_, k, 2 * item);
      const auto v = orthonormal_columns<T>(n_, k, 2 * item + 1);
      input.a.each(item, [&](T& x, int i, int j) {
        x = u(0, i, 0) * v(0, j, 0);
        for (int l = 1; l < k; ++l) {
          const double value =
              l < ranks.at(item) ? weakest + (1 - weakest) / (l * l) / 2 : weakest / 16 / l;
          x += u(0, i, l) * v(0, j, l) * static_cast<Real>(value);
        }
      });
    }
    const Data result = run(runner_, input);
    support::LapackQr<Double> lapack(m_, n_, sides_);
    const double error = support::blocked_error_bound(m_, n_) * Limits::epsilon();
    for (int item = 0; item < input.count(); ++item) {
      Matrices<Double> a(1, m_, n_ + 1, SHOAL_COLUMN_MAJOR);  // OpenBLAS reads past the end
      Matrices<Double> x(1, std::max(m_, n_), sides_, SHOAL_COLUMN_MAJOR);
      input.a.each(item, [&](T entry, int i, int j) { a(0, i, j) = entry; });
      input.b.each(item, [&](T entry, int i, int j) { x(0, i, j) = entry; });
      EXPECT_EQ(result.rank(item, 0, 0),
                lapack.gelsd(a.entries.data(), x.entries.data(), *task_.cutoff));
      const support::PreciseOf<T> theirs(n_, sides_, [&](int i, int j) { return x(0, i, j); });
      EXPECT_LE((support::precise(result.x, item) - theirs).norm(),
                error * support::precise(input.b, item).norm() / (weakest * weakest));
      for (int l = 0; l < result.values.columns; ++l)
        EXPECT_NEAR(result.values(item, 0, l), lapack.values()[l], error);
    }
  }

  /// An R that is too large for the type has infinities, and is otherwise that of a smaller copy.
  void r_overflows() const {
    Data input = gather(make({R{}}), {0, 0});
    constexpr int shift = Limits::max_exponent - 1;
    input.a.each(0, [](T& x, int, int) { x *= Real(1.5) / support::largest_part(x); });
    input.a.each(1, [&](T& x, int i, int j) { x = support::times_power(input.a(0, i, j), shift); });
    const Data result = run(runner_, input);
    EXPECT_EQ(result.status(1, 0, 0), SHOAL_STATUS_OK);
    // Only the first row is well determined whatever the condition.
    const long double limit = support::blocked_error_bound(m_, n_) * Limits::epsilon() *
                              support::precise(input.a, 1).norm();
    for (int j = 0; j < n_; ++j) {
      const auto exact = support::times_power(std::complex<long double>(result.r(0, 0, j)), shift);
      EXPECT_LE(support::output_gap(result.r(1, 0, j), exact), limit) << "column " << j;
    }
    EXPECT_TRUE(
        std::ranges::all_of(result.x.entries, [](T x) { return std::isfinite(std::abs(x)); }));
  }

  /// Runs these hard problems again, and expects the same bits.
  void same_bits(const Data& input, const Data& first, const Items& items,
                 shoal_layout layout) const {
    RectangularRunner runner = runner_;
    runner.layout = layout;
    const Data again = run(runner, gather(input, items));
    for (std::int64_t k = 0; k < again.count(); ++k) {
      ASSERT_TRUE(again.status(k, 0, 0) == first.status(items[k], 0, 0) &&
                  same_outputs(again, k, first, items[k]))
          << hard_[items[k]].text() << ", as item " << k << " of " << again.count();
    }
  }

  void broadcast(int outer, int inner, const std::array<int, 3>& varies) const {
    const int count = outer * inner;
    const auto source = [&](int operand, int item) {
      const int along = varies.at(operand);
      return (along / 2 == 1 ? item - item % inner : 0) + (along % 2 == 1 ? item % inner : 0);
    };
    // Items 1 and `inner` are the second along each dimension.
    std::vector<R> recipes(count);
    recipes[1] = recipes[inner] = {R::repeated};
    Data input = make(recipes);
    const int spoiled = source(1, count - 2);
    if (spoiled > 0) input.b(spoiled, 0, 0) = nan;
    // The arrays hold a copy for each item, for the judge. The call sees only the first of each.
    int operand = 0;
    support::each_input(
        [&](auto& batch) {
          Items items = first_items(count);
          for (std::int64_t& item : items) item = source(operand, item);
          batch = gather(batch, items);
          ++operand;
        },
        input);
    Arrays arrays(task_, input, count, runner_.layout, runner_.device);
    support::each_of([&](shoal_array& array) { split_batch(array, outer, inner); }, arrays.views);
    operand = 0;
    support::each_input(
        [&](shoal_array& array) {
          if (varies.at(operand) / 2 == 0) array.shape[0] = 1;
          if (varies.at(operand++) % 2 == 0) array.shape[1] = 1;
        },
        arrays.views);
    const Data result = run(runner_, arrays);
    for (int item = 0; item < count; ++item) {
      ASSERT_TRUE(has_outcome(runner_, result, item, spoiled == 0 || source(1, item) != spoiled))
          << "item " << item;
    }
  }

  RectangularRunner runner_;
  RectangularTask task_ = runner_.task;
  bool fits_ = task_.function == RectangularFunction::lstsq;
  int m_ = runner_.rows;
  int n_ = runner_.columns;
  int sides_ = fits_ ? runner_.sides : 0;
  std::vector<R> hard_ = fit_recipes(task_, hard_count(), m_ * 41 + n_);
};

/// Calls visit(checks), with those of the runner's type.
template <class Visit>
void with_checks(const RectangularRunner& runner, Visit visit) {
  support::with_type(runner.dtype, [&]<class T>(T) { visit(Checks<T>(runner)); });
}

}  // namespace

void expect_contract(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.contract(); });
}

void expect_accurate(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.accurate(); });
}

void expect_failures_apart(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.failures_apart(); });
}

void expect_same_bits_elsewhere(const RectangularRunner& runner, shoal_layout layout, int copies) {
  with_checks(runner, [&](const auto& checks) { checks.same_bits_elsewhere(layout, copies); });
}

void expect_same_bits_alone(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.same_bits_alone(); });
}

void expect_lone_problems(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.lone_problems(); });
}

void expect_padding_kept(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.padding_kept(); });
}

void expect_empty(const RectangularRunner& runner) {
  with_checks(runner, [](const auto& checks) { checks.empty(); });
}

void expect_shared_design(const RectangularRunner& runner, int count) {
  with_checks(runner, [&](const auto& checks) { checks.shared_design(count); });
}

void expect_broadcast(const RectangularRunner& runner, int outer, int inner) {
  with_checks(runner, [&](const auto& checks) { checks.broadcast(outer, inner); });
}

void expect_shared_vector(const RectangularRunner& runner) {
  RectangularRunner with_vector = runner;
  with_vector.sides = 1;
  with_checks(with_vector, [](const auto& checks) { checks.shared_vector(); });
}

}  // namespace shoal::test
