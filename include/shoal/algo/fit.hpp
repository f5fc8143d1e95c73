// The quick method for least squares: Householder QR, and a proof that the matrix has full rank.
// Without the proof an item gets rank_in_doubt, for spectral_fit.hpp to redo.
#pragma once

#include "shoal/algo/qr.hpp"
#include "shoal/algo/triangle.hpp"
#include "shoal/algo/weights.hpp"

namespace shoal::inline SHOAL_ISA {

/// H is a Householder, and Roots holds a real number for each of its slots.
template <class H, class Roots, class Form, class Io>
class QuickFit {
  using Value = typename H::Value;
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Mask = MaskOf<Value>;
  using Powers = Exponents<Real>;

 public:
  SHOAL_FN QuickFit(const H& householder, Roots& roots, Form form,
                    const HouseholderSettings& settings, Io& io)
      : h_(householder), roots_(roots), form_(form), settings_(settings), io_(io) {}

  /// x = R^-1 Q^H b
  SHOAL_FN void fit_tall() {
    for_reduced_chunks([&](int first, const Window& top) {
      solve_upper(h_.r, h_.b);
      copy_out(io_, PortTag<Port::x>{}, top, h_.b, [&](Value x, int i, int c) {
        const Real shift = h_.b_shifts[c] - h_.shifts[i];
        return form_().stacked != 0 ? shifted(x, shift) : rounded(Extended<Value>{x, shift});
      });
      with_tail_squares(PortTag<Port::residuals>{}, {top.columns, 1, first},
                        [&](auto put, int c, Real sum) {
                          put(c, 0, shifted(sum, Real(2) * (h_.b_shifts[c] + weighing_.shift)));
                        });
    });
    finish(Mask(true));
  }

  /// With the factors of A^H, x = Q R^-H b. Weights do not matter at full rank.
  SHOAL_FN void fit_wide() {
    auto& b = h_.b;
    const int m = h_.a.columns();
    io_.load(PortTag<Port::a>{}, {h_.a.rows, m}, h_.a);
    transform(h_.a, [](Value x) { return conj(x); });
    // Whether all rows count, and their weights can be ignored.
    Mask complete(form_().weighted == 0 || form_().has_rcond == 0);
    if (form_().weighted != 0) {
      const auto weight = io_.input(PortTag<Port::weights>{}, {m});
      repeat(m, [&](int i) {
        complete =
            complete && weight(i, 0) > Real(0) && weight(i, 0) <= Real(Limits<Scalar>::largest);
      });
    }
    finite_ = equilibrate<H::exponent>(h_.a, h_.shifts);
    h_.factor();
    h_.for_chunks_of(settings_.sides, [&](int first) {
      io_.load(PortTag<Port::b>{}, chunk_for(b, m, first, settings_.sides), b);
      scale_like_rows();
      solve_adjoint(h_.r, b);
      h_.apply();
      const Window chunk = chunk_for(b, b.rows, first, settings_.sides);
      copy_out(io_, PortTag<Port::x>{}, chunk, b,
               [&](Value x, int, int c) { return shifted(x, h_.b_shifts[c]); });
      put_vector(io_, PortTag<Port::residuals>{}, {chunk.columns, 1, first}, b.team,
                 [](int) { return Real(0); });
    });
    finish(complete);
  }

  /// Replaces a strip of rows with a block (see stack.hpp) that has the same sum of squares for
  /// every x. The extra row of a weighted strip is too light to count. If the strip is stiff, it
  /// tells the next fit so, and how large the columns were before weighting.
  SHOAL_FN void condense() {
    const int n = h_.a.columns();
    const bool weighted = form_().weighted != 0;
    const int below = stack_block_rows(n, weighted) - n;
    auto& team = h_.a.team;
    const auto to_heaviest = [&](auto x) {  // whose weight the block's rows get
      return weighted ? x * reciprocal(max(weighing_.top, Real(0.5))) : x;
    };
    const auto in_triangle = [&](Value x, int, int) { return to_heaviest(x); };
    const auto put_below = [&](auto put, int j, Real residual, Real size, Real shift) {
      put(0, j, Value(to_heaviest(residual)));
      if (weighted) put(1, j, Value(size));
      put(below - 1, j, Value(shift));
    };
    for_reduced_chunks([&](int first, const Window& top) {
      copy_out(io_, PortTag<Port::x>{}, top, h_.b, in_triangle);
      with_tail_squares(PortTag<Port::x>{}, {below, top.columns, n, first},
                        [&](auto put, int c, Real sum) {
                          put_below(put, c, square_root(sum), Real(0), h_.b_shifts[c]);
                        });
    });
    copy_out(io_, PortTag<Port::r>{}, {n, n}, h_.r, in_triangle);
    io_.output(PortTag<Port::r>{}, {below, n, n}, [&](auto put) {
      constexpr auto size = power_of_two<Scalar>(H::exponent);
      share(team, h_.a.columns(),
            [&](int j) { put_below(put, j, Real(0), Real(size), h_.shifts[j]); });
    });
    if (weighted) {
      const Real alarm =
          select(weighing_.is_stiff(), Real(Limits<Scalar>::smallest_normal), Real(0));
      put_vector(io_, PortTag<Port::new_weights>{}, {n + below}, team, [&](int i) {
        return i <= n ? weighing_.heaviest : (i == n + 1 ? alarm : Real(0));
      });
    }
    io_.finish(unless_invalid<Real>(finite_ && weighing_.valid), IndexOf<Value>(n));
  }

 private:
  /// Factors A, and calls body(first, window on the first n rows) with each chunk of Q^H b.
  template <class Body>
  SHOAL_FN void for_reduced_chunks(Body body) {
    auto& a = h_.a;
    const bool weighted = form_().weighted != 0;
    const auto load_chunk = [&](int first) {
      load_columns(io_, PortTag<Port::b>{}, chunk_for(h_.b, a.rows, first, settings_.sides), form_,
                   a.columns(), h_.b, h_.b_shifts);
    };
    // All that is needed first is asked for before anything waits.
    if (settings_.sides > 0) load_chunk(0);
    if (weighted) {
      const auto weight = io_.input(PortTag<Port::weights>{}, {a.rows});
      for_slots(a, 0, [&](int slot) {
        roots_[slot] = row_of(a, slot) < a.rows ? weight(row_of(a, slot), 0) : Real(0);
      });
    }
    load_columns(io_, PortTag<Port::a>{}, {a.rows, a.columns()}, form_, a.columns(), a, h_.shifts);
    if (weighted) {
      weighing_ = take_roots<Real>(
          a.team, [&](auto visit) { for_slots(a, 0, [&](int slot) { visit(roots_[slot]); }); });
    }
    finite_ = equilibrate<H::exponent>(a, h_.shifts, form_().stacked != 0, weighted, roots_);
    const auto weigh_chunk = [&] {
      finite_ =
          equilibrate<H::exponent>(h_.b, h_.b_shifts, form_().stacked != 0, weighted, roots_) &&
          finite_;
    };
    if (settings_.sides > 0) weigh_chunk();
    h_.factor(settings_.sides > 0);
    h_.for_chunks_of(settings_.sides, [&](int first) {
      if (first > 0) {
        load_chunk(first);
        weigh_chunk();
        h_.apply_adjoint();
      }
      body(first, chunk_for(h_.b, a.columns(), first, settings_.sides));
    });
  }

  /// Fills a window through put_side(put, c, sum), given the sum of squares below row n of each
  /// column c of the chunk.
  template <class P, class PutSide>
  SHOAL_FN void with_tail_squares(P port, const Window& window, PutSide put_side) {
    auto& b = h_.b;
    const int n = h_.a.columns();
    const int sides = P::is_real ? window.rows : window.columns;
    io_.output(port, window, [&](auto put) {
      for_panels(b, 0, [&](int start, auto width) {
        const auto sums = column_sums<Real>(b, n, width, [&](auto& sum, int slot) {
          const auto x = b.read(slot, start, width);
          repeat(width, [&](int c) {
            sum[c] = select(row_of(b, slot) < n, sum[c], add_square(sum[c], x[c]));
          });
        });
        repeat(width, [&](int c) {
          if (b.team.rank() == 0 && start + c < sides) put_side(put, start + c, sums[c]);
        });
      });
    });
  }

  /// Scales the chunk's rows as those of a wide A were, and each of its columns into range.
  SHOAL_FN void scale_like_rows() {
    auto& b = h_.b;
    const int m = h_.a.columns();
    const auto for_own = [&](int c, auto visit) {
      for_slots_between(h_.r, 0, m - 1, [&](int slot) {
        if (row_of(b, slot) < m) visit(b(slot, c), h_.shifts[row_of(b, slot)]);
      });
    };
    b.team.sync();
    for_range(0, b.columns(), [&](int c) {
      enum { top, unscaled };
      auto most = filled(Fixed<2>{}, Real(-4 * Powers::bias));
      for_own(c, [&](Value x, Real shift) {
        for_parts(x, [&](Real part) {
          const Real exponent = Powers::of(binade(part));
          most[top] = select(part == Real(0), most[top], max(most[top], exponent - shift));
          most[unscaled] = max(most[unscaled], exponent);
        });
      });
      b.team.combine(most, Maximum{});
      finite_ = finite_ && most[unscaled] <= Real(Powers::bias);
      const Real own_shift = most[top] - Real(H::exponent);
      if (b.team.rank() == 0) h_.b_shifts[c] = own_shift;
      for_own(c, [&](Value& x, Real shift) { x = shifted(x, -shift - own_shift); });
    });
    b.team.sync();
  }

  /// Sums over the rows of R^-1, whose roots bound the condition numbers that matter.
  struct Conditions {
    Real scaled{0};    // with columns of unit norm
    Real plain{0};     // with the columns as they were scaled before weighting
    Real unscaled{0};  // with the caller's columns, over the largest of their scales
    Real norm{0};      // the same for R itself
  };

  /// Overwrites the tiles. `complete` says whether the factors are those of the whole problem.
  SHOAL_FN void finish(Mask complete) {
    const int n = h_.a.columns();
    Real top(-4 * Powers::bias);
    if (form_().has_rcond != 0)
      repeat(h_.a.columns(), [&](int k) { top = max(top, h_.shifts[k]); });
    const auto proves = [&](auto column_squares, auto with_inverse) {
      Conditions sums;
      with_inverse([&](int k, Real squares) {
        sums.scaled = fma(squares, column_squares(k), sums.scaled);
        sums.plain = sums.plain + squares;
        if (form_().has_rcond == 0) return;
        const Real gap = Real(2) * (top - h_.shifts[k]);
        sums.unscaled = sums.unscaled + shifted(squares, gap);
        sums.norm = sums.norm + shifted(column_squares(k), -gap);
      });
      return is_proof(sums);
    };
    const Mask valid = finite_ && weighing_.valid;
    constexpr auto most_square = power_of_two<Scalar>(2 * H::exponent + (RealValue<Value> ? 2 : 3));
    Mask proven = proves([&](int) { return Real(most_square * static_cast<Scalar>(h_.a.rows)); },
                         [&](auto note) { bound_inverse(h_.r, h_.b, note); });
    if (h_.a.team.any(valid && !proven)) {
      measure_columns(h_.r, h_.squares);
      proven = proves([&](int k) { return h_.squares[k]; },
                      [&](auto note) { measure_inverse(h_.r, h_.a, note); }) ||
               proven;
    }
    using Index = IndexOf<Value>;
    io_.finish(unless_invalid<Real>(valid || !complete),
               select(proven && complete, Index(n), Index(rank_in_doubt)));
  }

  SHOAL_FN Mask is_proof(const Conditions& sums) const {
    const int n = h_.a.columns();
    const Scalar tolerance = 2 * rank_tolerance<Scalar>(n);
    Mask proof = sums.scaled * Real(tolerance * tolerance * static_cast<Scalar>(n)) < Real(1);
    const auto rcond = static_cast<Scalar>(settings_.rcond);
    if (form_().has_rcond != 0 && rcond > 0)
      proof = proof && sums.unscaled * Real(rcond) * sums.norm * Real(rcond) < Real(0.25);
    if (form_().weighted != 0) {
      constexpr Scalar growth = stiff_growth<Scalar> * stiff_growth<Scalar>;
      constexpr Scalar limit = growth * power_of_two<Scalar>(-2 * H::exponent);
      // Beside weights as light as this, the last row of a condensed strip would count.
      constexpr Scalar lightest = safe_square<Scalar> * growth;
      proof = proof && (!weighing_.is_stiff() ||
                        (sums.plain < Real(limit) && weighing_.heaviest > Real(lightest)));
    }
    return proof;
  }

  const H& h_;
  Roots& roots_;
  Form form_;
  const HouseholderSettings& settings_;
  Io& io_;
  Weighing<Real> weighing_;
  Mask finite_{true};
};

/// Runs the form's task, which is Task, on one item.
template <HouseholderTask Task, class H, class Roots, class Form, class Io>
SHOAL_FN void run_householder(const H& h, Roots& roots, Form form,
                              const HouseholderSettings& settings, Io& io) {
  if constexpr (Task == HouseholderTask::qr) {
    qr(h, form, settings, io);
  } else {
    QuickFit<H, Roots, Form, Io> fit(h, roots, form, settings, io);
    if constexpr (Task == HouseholderTask::fit_tall) fit.fit_tall();
    if constexpr (Task == HouseholderTask::fit_wide) fit.fit_wide();
    if constexpr (Task == HouseholderTask::condense) fit.condense();
  }
}

}  // namespace shoal::inline SHOAL_ISA
