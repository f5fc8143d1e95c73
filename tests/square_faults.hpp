// Ways to spoil one item of a batch of ordinary systems, and the status that each must give.
#pragma once

#include <functional>

#include "tests/hard_systems.hpp"

namespace shoal::test {

template <class T>
struct Fault {
  std::string name;
  /// Where it is SHOAL_STATUS_OK, the task is a determinant, and that is exactly zero.
  int status;
  std::function<void(SquareData<T>&, std::int64_t item)> apply;
};

/// A fault that replaces each entry x of `a` by entry(x, i, j).
template <class T, class Entry>
Fault<T> rewriting(const std::string& name, int status, Entry entry) {
  return {name, status, [entry](SquareData<T>& data, std::int64_t item) {
            data.a.each(item, [&](T& x, int i, int j) { x = entry(x, i, j); });
          }};
}

template <class T>
std::vector<Fault<T>> indefinite_faults(int n) {
  constexpr int status = SHOAL_STATUS_NOT_POSITIVE_DEFINITE;
  std::vector<Fault<T>> faults{rewriting<T>("zero", status, [](T, int, int) { return T{}; })};
  for (const int k : {0, n / 2, n - 1}) {
    const std::string place = " " + std::to_string(k);
    faults.push_back(rewriting<T>("negative diagonal" + place, status,
                                  [k](T x, int i, int j) { return i == k && j == k ? -x : x; }));
    faults.push_back(rewriting<T>("zero row and column" + place, status,
                                  [k](T x, int i, int j) { return i == k || j == k ? T{} : x; }));
  }
  if (n < 2) return faults;
  faults.push_back(rewriting<T>("ones", status, [](T, int, int) { return T{1}; }));
  // The second overflows in the factor, which is no fault of the entries.
  for (const auto corner : {RealType<T>{2}, std::numeric_limits<RealType<T>>::max()}) {
    faults.push_back(rewriting<T>("large corners", status, [=](T x, int i, int j) {
      return std::abs(i - j) == n - 1 ? T{corner} : x;
    }));
  }
  return faults;
}

template <class T>
std::vector<Fault<T>> singular_faults(const SquareTask& task, int n) {
  using Real = RealType<T>;
  const int status = task.is_determinant() ? SHOAL_STATUS_OK : SHOAL_STATUS_SINGULAR;
  std::vector<Fault<T>> faults;
  if (task.unit_diagonal) return faults;
  const auto add = [&](const std::string& name, auto entry) {
    faults.push_back(rewriting<T>(name, status, entry));
  };
  add("zero", [](T, int, int) { return T{}; });
  for (const int k : {0, n / 2, n - 1}) {
    const std::string place = " " + std::to_string(k);
    if (task.substitutes()) {
      add("zero pivot" + place, [k](T x, int i, int j) { return i == k && j == k ? T{} : x; });
    } else {
      add("zero row" + place, [k](T x, int i, int) { return i == k ? T{} : x; });
      add("zero column" + place, [k](T x, int, int j) { return j == k ? T{} : x; });
    }
  }
  if (task.substitutes() || n < 2) return faults;
  add("ones", [](T, int, int) { return T{1}; });
  if (task.function == SquareFunction::lu_factor) return faults;
  for (const int k : {0, n - 2}) {
    if (task.is_determinant() && support::is_complex<T>) break;
    faults.push_back({"last row equal to row " + std::to_string(k), status,
                      [=](SquareData<T>& data, std::int64_t item) {
                        for (int j = 0; j < n; ++j) data.a(item, n - 1, j) = data.a(item, k, j);
                      }});
  }
  if (!task.is_determinant()) {
    add("rows an eps apart", [](T, int i, int j) {
      return T(i == j || i + j == 1) +
             (i == 1 && j == 1 ? std::numeric_limits<Real>::epsilon() : 0);
    });
    if (n > 2) add("1, 2, 3...", [n](T, int i, int j) { return T(i * n + j + 1); });
  }
  // No scaling makes them regular.
  for (std::size_t k = 0, unscaled = faults.size(); k < unscaled; ++k) {
    faults.push_back({faults[k].name + ", scaled", status,
                      [=, first = faults[k].apply](SquareData<T>& data, std::int64_t item) {
                        first(data, item);
                        const Exponents e = exponents_of<Real>(Scale::both, task, n, 0, k);
                        data.a.each(item, [&](T& x, int i, int j) {
                          x = support::times_power(x, e.of_a(task, i, j));
                        });
                      }});
  }
  return faults;
}

/// A fault that puts `value` in the real or imaginary part of an entry of `a` or `b`.
template <class T>
Fault<T> invalid_entry(bool in_b, int i, int j, RealType<T> value, bool imaginary = false) {
  return {std::to_string(value) + (imaginary ? " i in " : " in ") + (in_b ? "b(" : "a(") +
              std::to_string(i) + ", " + std::to_string(j) + ")",
          SHOAL_STATUS_INVALID_ENTRIES, [=](SquareData<T>& data, std::int64_t item) {
            reinterpret_cast<RealType<T>*>(&(in_b ? data.b : data.a)(item, i, j))[imaginary] =
                value;
          }};
}

template <class T>
std::vector<Fault<T>> invalid_faults(const SquareTask& task, int n, int sides) {
  using Limits = std::numeric_limits<RealType<T>>;
  std::vector<Fault<T>> faults;
  const bool real_diagonal = task.is_hermitian() || task.function == SquareFunction::cho_solve;
  // Every index of a small matrix, and both ends and the middle of a larger one.
  const auto tried = [](int k, int size) {
    return size <= 4 || k == 0 || k == size / 2 || k == size - 1;
  };
  unsigned turn = 0;
  for (const bool in_b : {false, true}) {
    const int columns = in_b ? sides : n;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < columns; ++j) {
        if (!tried(i, n) || !tried(j, columns) || !(in_b || task.reads(i, j))) continue;
        const bool has_imaginary = support::is_complex<T> && (in_b || i != j || !real_diagonal);
        ++turn;
        const auto infinity = turn % 3 == 0 ? -Limits::infinity() : Limits::infinity();
        faults.push_back(
            invalid_entry<T>(in_b, i, j, Limits::quiet_NaN(), has_imaginary && turn % 2 == 0));
        faults.push_back(invalid_entry<T>(in_b, i, j, infinity, has_imaginary && turn % 2 == 1));
      }
    }
  }
  // Neither another failure nor zeros, which a solver may skip, hide an invalid entry.
  for (std::size_t k = 1, plain = faults.size(); k < plain; k += plain / 4 + 1) {
    for (const int diagonal : {0, 1}) {
      faults.push_back({faults[k].name + ", in " + std::to_string(diagonal) + " I x = 0",
                        SHOAL_STATUS_INVALID_ENTRIES,
                        [=, last = faults[k].apply](SquareData<T>& data, std::int64_t item) {
                          data.a.each(item, [&](T& x, int i, int j) { x = i == j ? diagonal : 0; });
                          data.b.each(item, [](T& x, int, int) { x = 0; });
                          last(data, item);
                        }});
    }
  }
  if (task.function != SquareFunction::lu_solve) return faults;
  using Index = std::numeric_limits<std::int32_t>;
  for (const int k : {0, n - 1}) {
    for (const int pivot : {k - 1, n, Index::max(), Index::min()}) {
      faults.push_back({"pivot " + std::to_string(k) + " is " + std::to_string(pivot),
                        SHOAL_STATUS_INVALID_ENTRIES, [=](SquareData<T>& data, std::int64_t item) {
                          data.pivots(item, 0, k) = pivot;
                        }});
    }
  }
  return faults;
}

/// Those that leave a matrix without the factors that the task needs.
template <class T>
std::vector<Fault<T>> matrix_faults(const SquareTask& task, int n) {
  return task.is_hermitian() ? indefinite_faults<T>(n) : singular_faults<T>(task, n);
}

}  // namespace shoal::test
