// What rests on the singular values of a matrix as it stands: the values themselves, the rank, the
// condition number and the pseudo-inverse. spectral_fit.hpp adds least squares.
#pragma once

#include "shoal/algo/outer_sums.hpp"
#include "shoal/algo/ports.hpp"
#include "shoal/algo/stack.hpp"
#include "shoal/algo/svd.hpp"
#include "shoal/algo/weights.hpp"

namespace shoal::inline SHOAL_ISA {

/// What a kernel need not know before it compiles.
struct SpectralSettings {
  double cutoff;  // if the form has one
  int sides;
  bool absolute = false;    // the cut-off is not relative to the largest value
  bool own_cutoff = false;  // each item has its own
};

/// The reals in the two parts of a SpectralWork.
SHOAL_FN constexpr int spectral_short_reals(int k, bool is_complex) {
  return (is_complex ? 5 : 4) * whole_panels(k);
}
SHOAL_FN constexpr long long spectral_long_reals(const SpectralForm& form, int m, int k,
                                                 bool is_complex) {
  const long long values = (form.fits() ? m : 0) + (form.reweighs() ? (k + 2LL) * (k | 1) : 0);
  return values * (is_complex ? 2 : 1) + (form.has_row_factors() ? m + m % 2 : 0);
}

/// The vectors that a team shares besides the SVD's, for a matrix whose shorter side is k, and to
/// which the caller gives m rows.
template <class Value>
struct SpectralWork {
  using Real = RealOf<Value>;

  Value* multiples;   // k
  Real* inverses;     // k: of the singular values that count, and zero for the others
  Real* shifts;       // k: see equilibrate
  Real* sizes;        // k
  Value* side;        // m, for a fit: a right-hand side
  Real* row_weights;  // m, in the same memory
  Value* middle;      // if the fit reweighs: k rows with an odd pitch, and two for scratch
  Real* row_factors;  // m

  SHOAL_FN SpectralWork(const SpectralForm& form, Real* short_part, int k, Real* long_part, int m)
      : multiples(reinterpret_cast<Value*>(short_part)),
        inverses(reinterpret_cast<Real*>(multiples + whole_panels(k))),
        shifts(inverses + whole_panels(k)),
        sizes(shifts + whole_panels(k)),
        side(reinterpret_cast<Value*>(long_part)),
        row_weights(long_part),
        middle(side + (form.fits() ? m : 0)),
        row_factors(reinterpret_cast<Real*>(middle + (form.reweighs() ? (k + 2LL) * (k | 1) : 0))) {
  }
};

/// One item's matrix, which is tall in the tile `a`. decompose() must run svd.hpp's function of
/// that name, or another that leaves the same, on `a`, `v` and `values`.
template <class TileA, class TileV, class Form, class Io, class Decompose>
class Spectrum {
 public:
  using Value = typename TileA::Value;
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Index = IndexOf<Value>;
  using Powers = Exponents<Real>;

  TileA& a;
  TileV& v;
  Real* values;
  const SpectralWork<Value>& work;
  Form form;
  const SpectralSettings& settings;
  Io& io;
  Decompose decompose;

  Weighing<Real> weighing;
  Real shift{0};  // the exponent that the matrix alone has lost
  Real largest{0};
  Index status{0};
  Index rank{0};

  SHOAL_FN Spectrum(TileA& tall, TileV& square, Real* diagonal, const SpectralWork<Value>& vectors,
                    Form known, const SpectralSettings& call, Io& ports, Decompose run_svd)
      : a(tall),
        v(square),
        values(diagonal),
        work(vectors),
        form(known),
        settings(call),
        io(ports),
        decompose(run_svd) {}

  /// Those of the caller's matrix.
  [[nodiscard]] SHOAL_FN int rows() const { return form().wide ? int{a.columns()} : a.rows; }

  [[nodiscard]] SHOAL_FN int block_rows() const {
    return stack_block_rows(a.columns(), form().weighted);
  }

  /// Whether singular value j is above the cut-off.
  SHOAL_FN MaskOf<Value> counts(int j) const { return abs(work.inverses[j]) > Real(0); }

  /// Loads the matrix and the roots of its weights, and zeroes the rows that they drop.
  SHOAL_FN void load() {
    io.load(PortTag<Port::a>{}, {a.rows, a.columns()}, a);
    if (form().stacked)
      align_blocks(io, PortTag<Port::a>{}, {a.rows, a.columns()}, block_rows(), a, work.shifts);
    if (!form().weighted) return;
    const auto weight = io.input(PortTag<Port::weights>{}, {rows()});
    const auto for_own = [&](auto visit) { share(a.team, rows(), visit); };
    for_own([&](int i) { work.row_factors[i] = weight(i, 0); });
    weighing = take_roots<Real>(
        a.team, [&](auto visit) { for_own([&](int i) { visit(work.row_factors[i]); }); });
    a.team.sync();
    with_roots([](Value x, Real root) { return select(root > Real(0), x, Value(0)); });
  }

  /// Makes the matrix a multiple of the weighted one.
  SHOAL_FN void apply_weights() {
    if (form().stacked) {
      shift = work.shifts[0];
      repeat(a.columns(), [&](int j) { shift = max(shift, work.shifts[j]); });
      scale_columns(a, [&](int j) { return Powers::power(work.shifts[j] - shift); });
    }
    if (!form().weighted) return;
    const auto scaling = normalize<LimitsOf<Value>::max_exponent / 2>(a);
    weighing.valid = weighing.valid && scaling.finite;
    shift = shift + Powers::of(scaling.unit) + Powers::of(Real(scaling.inverse_target));
    with_roots([](Value x, Real root) { return x * root; });
  }

  /// Leaves singular values, of either sign, of which the largest is about 1 or more, or zero.
  SHOAL_FN void diagonalize() {
    const Decomposed<Real> decomposed = decompose();
    status = unless_invalid<Real>(weighing.valid, decomposed.status());
    shift = shift + Powers::of(decomposed.scaling.unit);
    a.team.sync();
    share(a.team, a.columns(),
          [&](int j) { values[j] = values[j] * Real(decomposed.scaling.inverse_target); });
    a.team.sync();
    repeat(a.columns(), [&](int j) { largest = max(largest, abs(values[j])); });
  }

  /// Sets the rank and the inverses.
  SHOAL_FN void truncate() {
    Real cutoff(form().has_cutoff ? static_cast<Scalar>(settings.cutoff)
                                  : rank_tolerance<Scalar>(a.columns()));
    if (settings.own_cutoff) cutoff = io.input(PortTag<Port::cutoff>{}, {1})(0, 0);
    status = unless_invalid<Real>(cutoff == cutoff, status);  // NOLINT(misc-redundant-expression)
    // Smaller values have no correct digit, and their inverses could overflow.
    constexpr auto least = power_of_two<Scalar>(-LimitsOf<Value>::max_exponent * 11 / 32);
    cutoff = settings.absolute ? shifted(cutoff, -shift) : cutoff * largest;
    if (form().needs_vectors()) cutoff = max(cutoff, largest * Real(least));
    repeat(a.columns(),
           [&](int j) { rank = rank + select(abs(values[j]) > cutoff, Index(1), Index(0)); });
    share(a.team, a.columns(), [&](int j) {
      work.inverses[j] = select(abs(values[j]) > cutoff, reciprocal(values[j]), Real(0));
    });
    a.team.sync();
  }

  SHOAL_FN void store_values() {
    if (settings.sides > 0 && a.columns() > 0) {  // they go with a fit, which may have failed
      const Real x = real(io.input(PortTag<Port::x>{}, {1})(0, 0));
      status = unless_invalid<Real>(x == x, status);  // NOLINT(misc-redundant-expression)
    }
    share(a.team, a.columns(), [&](int j) { values[j] = abs(values[j]); });
    a.team.sync();
    auto* const places = reinterpret_cast<Index*>(work.sizes);
    share(a.team, a.columns(), [&](int j) { places[j] = descending_rank(values, a.columns(), j); });
    a.team.sync();
    put_vector(io, PortTag<Port::values>{}, {a.columns()}, a.team, [&](int place) {
      Real value(0);
      repeat(a.columns(),
             [&](int j) { value = select(places[j] == Index(place), values[j], value); });
      return shifted(value, shift + weighing.shift);
    });
  }

  SHOAL_FN void store_condition() {
    Real smallest = largest;
    repeat(a.columns(), [&](int j) { smallest = min(smallest, abs(values[j])); });
    const Real infinity(2 * Real(LimitsOf<Value>::largest));
    const auto regular = smallest >= Real(LimitsOf<Value>::smallest_normal);
    const Real inverse = reciprocal(select(regular, smallest, Real(1)));
    const Real ratio = largest * inverse;
    const Real corrected = fma(fma(-ratio, smallest, largest), inverse, ratio);
    put_vector(io, PortTag<Port::values>{}, {1}, a.team,
               [&](int) { return select(regular && ratio < infinity, corrected, infinity); });
  }

  /// V S^+ U^H.
  SHOAL_FN void store_inverse() {
    io.output(PortTag<Port::x>{}, {a.columns(), a.rows}, [&](auto put) {
      outer_sums(
          a, v, [&](int k) { return work.inverses[k]; }, work.multiples, false,
          [&](int i, int j, Value sum) {
            put(j, i, biased(rounded(Extended<Value>{conj(sum), -shift}), Real(0)));
          });
    });
  }

  /// Runs any task but fit and factors.
  SHOAL_FN void run() {
    load();
    apply_weights();
    diagonalize();
    if (form().task == SpectralTask::values) {
      store_values();
    } else if (form().task == SpectralTask::cond) {
      store_condition();
    } else {
      truncate();
      if (form().task == SpectralTask::pinv) store_inverse();
    }
    io.finish(status, rank);
  }

 private:
  template <class Change>
  SHOAL_FN void with_roots(Change change) {
    for_strips(a, [&](int slot, int start, auto width) {
      update(a, slot, start, width, [&](Value x, int c) {
        const int i = form().wide ? start + c : min(row_of(a, slot), a.rows - 1);
        return change(x, work.row_factors[i]);
      });
    });
  }
};

}  // namespace shoal::inline SHOAL_ISA
