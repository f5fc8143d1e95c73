// Householder reflectors H = I - factor w w^H (Golub and Van Loan, Matrix Computations, 5.1). The
// vector w is not normalised: it is the vector to be reduced, with a new first entry.
#pragma once

#include "shoal/algo/panel_parts.hpp"

namespace shoal::inline SHOAL_ISA {

template <class Value>
struct Reflector {
  Value head;  // the first entry of w
  Value factor;
  RealOf<Value> beta;
};

/// The reflector with H^H (alpha, tail) = (beta, 0) and beta real, given |tail|^2. It is the
/// identity if the vector already has that form, but for parts too small to square.
template <class Value>
SHOAL_FN Reflector<Value> make_reflector(Value alpha, RealOf<Value> tail_squares) {
  using Real = RealOf<Value>;
  const Real rest = add_imaginary_square(tail_squares, alpha);
  const Real squares = fma(real(alpha), real(alpha), rest);
  const auto needed = rest > Real(safe_square<Value>);
  const Real minus_inverse_beta = phase(real(alpha)) * rsqrt(squares);
  const Real minus_beta = squares * minus_inverse_beta;
  const Value head = alpha + Value(minus_beta);
  return {select(needed, head, Value(0)),
          select(needed, reciprocal(conj(head)) * minus_inverse_beta, Value(0)),
          select(needed, -minus_beta, real(alpha))};
}

/// A <- (I - factor w w^H) A in the columns from `first_column` on. w, given by slot, is zero above
/// `first_row`.
template <class Tile, class Column, class Value>
SHOAL_STEP void reflect_columns(Tile& a, const Column& w, Value factor, int first_row,
                                int first_column) {
  for_panels(a, first_column, [&](int start, auto width) {
    auto dots = panel_dots(a, w, first_row, start, width);
    repeat(width,
           [&](int c) { dots[c] = dots[c] * select(start + c < first_column, Value(0), factor); });
    for_slots(a, first_row, [&](int slot) {
      const Value weight = -w[slot];
      update(a, slot, start, width, [&](Value x, int c) { return fma(weight, dots[c], x); });
    });
  });
}

/// The same for the columns after k, where w is zero above row k. It may replace column k.
template <class Tile, class Column, class Value>
SHOAL_FN void reflect_later_columns(Tile& a, const Column& w, Value factor, int k) {
  if constexpr (SharedByPanels<Tile>) {
    a.set_column(k, w);
    a.team.sync();
    const auto w_at = [&](int i) { return a.entry(i, k); };
    for_panel_parts(a, k + 1, [&](auto part) {
      auto dots = filled(part.width, Value(0));
      part.for_rows(k, a.rows, w_at, [&](int, const auto& x, Value weight) {
        repeat(part.width, [&](int c) { dots[c] = fma(conj(weight), x[c], dots[c]); });
      });
      a.team.template combine_in_group<lanes_of_panel>(dots, Sum{});
      repeat(part.width, [&](int c) { dots[c] = dots[c] * factor; });
      // Bit 0 is for the whole panel. The panel of w, which other lanes are reading, has a bit for
      // each later column. Comparisons in their place would compile to divergent branches.
      const unsigned stores = part.start > k ? 1U : ~1U << static_cast<unsigned>(k % part.width);
      part.for_rows(k, a.rows, w_at, [&](int i, const auto& x, Value weight) {
        const auto y = generate(part.width, [&](int c) { return fma(-weight, dots[c], x[c]); });
        if ((stores & 1U) != 0) a.write_row(i, part.start, y);
        for_range(1, part.width, [&](int c) {
          if ((stores >> c & 1U) != 0) a.entry(i, part.start + c) = y[c];
        });
      });
    });
    a.team.sync();
  } else {
    reflect_columns(a, w, factor, k, k + 1);
  }
}

/// The products with w of a group of rows. w is zero before `first_column`.
template <class Tile, class Count, class Value>
SHOAL_FN auto row_dots(const Tile& a, int slot, Count count, const Value* w, int first_column) {
  auto dots = filled(count, Value(0));
  for_panels(a, first_column, [&](int start, auto width) {
    repeat(count, [&](int g) {
      const auto x = a.read(slot + g, start, width);
      repeat(width, [&](int c) { dots[g] = fma(x[c], w[start + c], dots[g]); });
    });
  });
  return dots;
}

/// A <- A (I - factor w w^H) in the rows from `first_row` on, and perhaps in earlier ones. w is
/// zero before `first_column`.
template <class Tile, class Value>
SHOAL_STEP void reflect_rows(Tile& a, const Value* w, Value factor, int first_row,
                             int first_column) {
  for_groups(a, first_row, [&](int slot, auto count) {
    auto dots = row_dots(a, slot, count, w, first_column);
    repeat(count, [&](int g) { dots[g] = -(dots[g] * factor); });
    for_panels(a, first_column, [&](int start, auto width) {
      const auto weights = generate(width, [&](int c) { return conj(w[start + c]); });
      repeat(count, [&](int g) {
        update(a, slot + g, start, width,
               [&](Value x, int c) { return fma(dots[g], weights[c], x); });
      });
    });
  });
}

/// Gives every thread row k's entry of a column, which is given by slot.
template <class Tile, class Column>
SHOAL_FN auto entry_of_row(Tile& a, const Column& column, int k) {
  auto entry = filled(Fixed<1>{}, typename Tile::Value(0));
  for_slots_between(a, k, k, [&](int slot) { entry[0] = column[slot]; });
  a.team.broadcast(entry, k % Tile::Team::size);
  return entry[0];
}

/// Step k of a QR factorisation: applies to the later columns the reflector that zeroes column k
/// below the diagonal, and replaces that whole column with the reflector's w. Before that it calls
/// along(w, factor), with the factor that it has applied.
template <class Tile, class Along>
SHOAL_FN auto eliminate_column(Tile& a, int k, Along along) {
  using Value = typename Tile::Value;
  using Real = RealOf<Value>;
  auto w = a.column(k);
  const Value alpha = entry_of_row(a, w, k);
  const Real tail = column_sums<Real>(a, k, Fixed<1>{}, [&](auto& sum, int slot) {
    sum[0] = select(row_of(a, slot) > k, add_square(sum[0], w[slot]), sum[0]);
  })[0];
  Reflector<Value> reflector = make_reflector(alpha, tail);
  for_slots_between(a, 0, k, [&](int slot) {
    const int i = row_of(a, slot);
    w[slot] = select(i > k, w[slot], select(i == k, reflector.head, Value(0)));
  });
  reflect_later_columns(a, w, conj(reflector.factor), k);
  along(w, conj(reflector.factor));
  a.set_column(k, w);
  return reflector;
}

template <class Tile>
SHOAL_FN auto eliminate_column(Tile& a, int k) {
  return eliminate_column(a, k, [](const auto&, auto) {});
}

/// B <- Q B, where Q is the product of the reflectors that eliminate_column left in `a`.
template <class Tile, class Value, class Block>
SHOAL_FN void apply_reflectors(Tile& a, const Value* factors, Block& b) {
  for_steps_back(a, [&](int k) { reflect_columns(b, a.column(k), factors[k], k, 0); });
}

/// Replaces the vectors that eliminate_column left in `a` with the leading columns of the product
/// of their reflectors.
template <class Tile, class Value>
SHOAL_FN void form_q(Tile& a, const Value* factors) {
  for_steps_back(a, [&](int k) {
    const Value factor = factors[k];
    auto w = a.column(k);
    reflect_later_columns(a, w, factor, k);
    const Value weight = -(factor * conj(entry_of_row(a, w, k)));
    for_slots(a, k, [&](int slot) {
      w[slot] = fma(w[slot], weight, row_of(a, slot) == k ? Value(1) : Value(0));
    });
    a.set_column(k, w);
  });
}

}  // namespace shoal::inline SHOAL_ISA
