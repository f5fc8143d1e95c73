#pragma once

#include "base/svd_problem.hpp"
#include "cpu/group.hpp"
#include "shoal/core/tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// Stores the results of one group's SvdTask (see shoal/algo/svd.hpp and polar.hpp). Columns is an
/// extent.
template <class Value, class Columns>
struct SvdSink {
  using Real = RealOf<Value>;
  using Index = IndexOf<Value>;

  const SvdProblem& problem;
  const Group<Real>& group;
  Columns columns;
  Value* scratch;  // room for the largest tile
  Real* values;
  Index* ranks;

  void status(Index code) const {
    if (problem.status.data != nullptr) group.store_integers(problem.status, code);
  }

  void value(int j, Index rank, Real s) const {
    ranks[j] = rank;
    values[j] = s;
  }

  void values_done() const {
    const Image<Real> image(reinterpret_cast<Real*>(scratch), problem.values, 1, columns);
    sort_columns(
        image, Fixed<1>{}, [&](int, int j) { return values[j]; }, [](Real s) { return s; });
    group.store(problem.values, image);
  }

  template <class Tile>
  void left(Tile& u, Real bias) const {
    store_sorted(problem.left, u, finisher(problem.conjugate_left, bias));
  }

  template <class Tile>
  void right(Tile& v, Real bias) const {
    store_sorted(problem.right, v, finisher(problem.conjugate_right, bias));
  }

  template <class Tile>
  void more_left(Tile& block, int first, Real bias) const {
    const int width = min(block.columns(), problem.rows - first);
    Operand part = problem.left;
    part.data = static_cast<char*>(part.data) +
                first * part.column_stride * Offset(sizeof(Value) / lanes_of<Real>);
    const Image<Value> image(scratch, part, problem.rows, width);
    const auto finish = finisher(problem.conjugate_left, bias);
    for_entries(block, [&](const Value& x, int i, int j) {
      if (j < width) image(i, j) = finish(x);
    });
    group.store(part, image);
  }

  static void sync() {}

  template <class Fill>
  void isometry(Fill fill) const {
    output(problem.left, is_fixed<Columns> ? columns : problem.rows, columns, fill);
  }

  template <class Fill>
  void stretch(Fill fill) const {
    const int size = is_fixed<Columns> ? columns : problem.right_size();
    if (problem.right.data != nullptr) output(problem.right, size, size, fill);
  }

 private:
  template <class Fill>
  void output(const Operand& operand, int rows, int width, Fill fill) const {
    const Image<Value> image(scratch, operand, rows, width);
    fill([image](int i, int j, const Value& x) { image(i, j) = x; });
    group.store(operand, image);
  }

  static auto finisher(bool conjugate, Real bias) {
    return [=](Value x) { return biased(conjugate ? conj(x) : x, bias); };
  }

  template <class Tile, class Finish>
  void store_sorted(const Operand& operand, Tile& tile, Finish finish) const {
    const Image<Value> image(scratch, operand, tile.slots(), columns);
    sort_columns(
        image, tile.slots(), [&](int i, int j) { return tile(i, j); }, finish);
    group.store(operand, image);
  }

  /// Each lane has its own order, so a column of the image blends the columns that some lane puts
  /// there. They are few, as iterations leave the values nearly sorted.
  template <class Entry, class Rows, class Read, class Finish>
  void sort_columns(const Image<Entry>& image, Rows rows, Read read, Finish finish) const {
    repeat(columns, [&](int place) {
      const auto moves_here = [&](int j) { return ranks[j] == Index(place); };
      if constexpr (is_fixed<Columns>) {
        repeat(rows, [&](int i) {
          Entry x = read(i, 0);
          repeat(columns, [&](int j) { x = j > 0 ? select(moves_here(j), read(i, j), x) : x; });
          image(i, place) = finish(x);
        });
      } else {
        Array<int, lanes_of<Real>> sources{};
        int count = 0;
        for (int j = 0; j < columns && count < lanes_of<Real>; ++j) {
          sources[count] = j;
          count += any(moves_here(j)) ? 1 : 0;
        }
        for_chunks<4>(0, rows, [&](int first, auto height) {
          Array<Entry, decltype(height)::value> x;
          repeat(height, [&](int i) { x[i] = read(first + i, sources[0]); });
          for (int k = 1; k < count; ++k) {
            const auto mask = moves_here(sources[k]);
            repeat(height, [&](int i) { x[i] = select(mask, read(first + i, sources[k]), x[i]); });
          }
          repeat(height, [&](int i) { image(first + i, place) = finish(x[i]); });
        });
      }
    });
  }
};

}  // namespace shoal::inline SHOAL_ISA
