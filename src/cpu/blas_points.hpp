// One matrix of up to 4 x 4 times a dense list of vectors, with all of it in registers.
#pragma once

#include <array>

#include "base/blas_problem.hpp"
#include "cpu/group.hpp"
#include "cpu/tuning.hpp"
#include "shoal/algo/blas_patch.hpp"

namespace shoal::inline SHOAL_ISA {

template <class T, int Rows, int Depth>
[[gnu::flatten]] Offset transform_points_of_size(const BlasProblem& given, Offset first,
                                                 Offset last) {
  using Value = Pack<T, 1>;
  constexpr int lanes = Value::lanes;
  constexpr int ahead = 2048 / sizeof(T);
  const BlasProblem problem = given;  // which no store can alias
  const Strided<const T> matrix{static_cast<const T*>(problem.a.data), problem.a.row_stride,
                                problem.a.column_stride};
  auto a =
      generate(Fixed<Rows * Depth>{}, [&](int k) { return Value(matrix(k / Depth, k % Depth)); });
  const Patches<Value, Solo, Depth> patches{Multiplier<Value>(problem.alpha),
                                            Multiplier<Value>(problem.beta)};
  const auto access = [](auto& array, int rows, int columns) {
    return Accessor<Value, int, true>(Structure::plain(rows, columns), array.items, columns, 1);
  };
  // The last group overlaps the one before, if that does no harm.
  const bool reads_c = problem.reads_c();
  const Offset end = reads_c || last - first < lanes ? last - (last - first) % lanes : last;
  for (; first < end; first += lanes) {
    const Offset start = std::min(first, last - lanes);
    const Group<Value> group(problem.batch, start, start + lanes);
    repeat(Fixed<Depth>{}, [&](int k) {
      __builtin_prefetch(static_cast<T*>(problem.b.data) + start * Depth + k * lanes + ahead);
    });
    repeat(Fixed<Rows>{}, [&](int k) {
      __builtin_prefetch(static_cast<T*>(problem.c.data) + start * Rows + k * lanes + ahead);
    });
    auto x = filled(Fixed<Depth>{}, Value(0));
    auto y = filled(Fixed<Rows>{}, Value(0));
    group.template move_packed<true, Depth>(problem.b, x.items);
    if (reads_c) group.template move_packed<true, Rows>(problem.c, y.items);
    patches.multiply(access(a, Rows, Depth), access(x, Depth, 1), access(y, Rows, 1),
                     Lines<Rows>::from(0), Lines<1>::from(0));
    group.template move_packed<false, Rows>(problem.c, y.items);
  }
  return end;
}

/// Does as many of the items [first, last) as it can, and returns the first that is left.
template <class T>
Offset transform_points(const BlasProblem& problem, Offset first, Offset last) {
  constexpr int sizes = cpu::tuning::largest_fixed_size - 1;  // from 2 on
  const BlasForm& form = problem.form;
  const auto is_list = [](const Operand& operand, int length) {
    return length >= 2 && length < 2 + sizes && operand.row_stride == 1 &&
           operand.batch_strides[0] == length;
  };
  if (!form.is_plain() || form.columns() != 1 || problem.batch.rank > 1 ||
      !problem.shares(problem.a) || !is_list(problem.b, form.depth()) ||
      !is_list(problem.c, form.rows())) {
    return first;
  }
  static constexpr auto by_size = []<int... K>(std::integer_sequence<int, K...>) {
    return std::array{&transform_points_of_size<T, K / sizes + 2, K % sizes + 2>...};
  }
  (std::make_integer_sequence<int, sizes * sizes>{});
  return by_size.at((form.rows() - 2) * sizes + form.depth() - 2)(problem, first, last);
}

}  // namespace shoal::inline SHOAL_ISA
