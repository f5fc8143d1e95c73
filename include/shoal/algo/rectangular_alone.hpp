// QR, least squares and what rests on singular values, between C arrays that one thread holds.
#pragma once

#include "shoal/algo/fit.hpp"
#include "shoal/algo/spectral_fit.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::inline SHOAL_ISA {

template <class T>
inline constexpr int extent_of = 0;
template <class T, int N>
inline constexpr int extent_of<T[N]> = N;

/// One item, and its io (see ports.hpp). It works on copies, so that outputs may replace inputs. A
/// is M x N. B has Sides columns, and X has XColumns.
template <class Value, int M, int N, int Sides = 1, int XColumns = Sides>
struct RectangularAlone {
  using Real = RealOf<Value>;
  static constexpr bool wide = M < N;
  static constexpr int shorter = wide ? M : N;
  static constexpr int longer = wide ? N : M;

  Value a[M][N];
  Value b[M][Sides];
  Real weights[M];
  Value x[N][XColumns];
  Value q[M][shorter];
  Value r[shorter][N];
  Real reals[Sides];  // the residuals, or the condition number
  Status status;
  int rank;

  template <QrMode Mode>
  SHOAL_FN void factor() {
    constexpr int rest = N - shorter;
    Io<Job::qr> io{*this};
    with_householder<M, (rest > 0 ? rest : 1)>([&](const auto& h) {
      qr(h, KnownForm<HouseholderForm{HouseholderTask::qr, Mode}>(), {rest, 0}, io);
    });
  }

  /// A negative rcond stands for the default rule.
  template <bool Weighted>
  SHOAL_FN void fit(double rcond) {
    constexpr auto task = wide ? HouseholderTask::fit_wide : HouseholderTask::fit_tall;
    const auto form = [rcond] { return HouseholderForm{task, QrMode::r, 0, Weighted, rcond >= 0}; };
    Io<Job::fit> io{*this};
    Array<Real, M> roots;
    with_householder<longer, Sides>([&](const auto& h) {
      run_householder<task>(h, roots, form, {Sides, rcond}, io);
    });
    if (rank != rank_in_doubt) return;
    RectangularAlone copy =
        *this;  // only this has its address taken, so the rest stays in registers
    redo<Weighted>(copy, rcond);
    *this = copy;
  }

  template <SpectralTask Task, bool Weighted = false>
  SHOAL_FN void run_spectral(double cutoff) {
    constexpr bool turned = wide && Task == SpectralTask::fit;
    constexpr SpectralForm known{Task, turned, Weighted};
    const auto form = [cutoff] { return SpectralForm{Task, turned, Weighted, cutoff >= 0}; };
    const SpectralSettings settings{cutoff, known.fits() ? Sides : 0};
    Solo team;
    RegisterTile<Value, Solo, longer, shorter> tall(team, longer);
    RegisterTile<Value, Solo, shorter, shorter> v(team, shorter);
    constexpr bool is_complex = !RealValue<Value>;
    alignas(Value) Real storage[svd_work_reals(shorter)];
    alignas(Value) Real short_part[spectral_short_reals(shorter, is_complex)];
    alignas(Value) Real long_part[spectral_long_reals(known, M, shorter, is_complex) + 1];
    const SvdWork<Value> svd_work(storage, shorter);
    const SpectralWork<Value> work(form(), short_part, shorter, long_part, M);
    Io<Task == SpectralTask::pinv ? Job::pinv : Job::fit> io{*this};
    Spectrum spectrum(tall, v, svd_work.values, work, form, settings, io, [&] {
      return decompose<SvdMethod::jacobi_by_rows>(tall, v, NoTile{}, svd_work,
                                                  {form().needs_vectors()});
    });
    if constexpr (!known.fits()) {
      spectrum.run();
    } else if constexpr (wide) {
      fit_by_spectrum(spectrum, v, tall);
    } else {
      fit_by_spectrum(spectrum, tall, v);
    }
  }

  /// Copies an input, whose rows may be lone values.
  template <class From, class To>
  SHOAL_FN static void take(const From& from, To& to) {
    for_pairs(from, to, [](const auto& entry, auto& copy) { copy = entry; });
  }

  /// The same for an output, which is NaN if the item has failed.
  template <class From, class To>
  SHOAL_FN void give(const From& from, To& to) const {
    for_pairs(from, to, [&]<class T>(const T& entry, T& copy) {
      copy = status == Status::ok ? entry : biased(T(0), not_a_number<T>());
    });
  }

 private:
  /// Visits matching entries of two arrays, where an array of one entry matches a lone value.
  template <class From, class To, class Visit>
  SHOAL_FN static void for_pairs(const From& from, To& to, Visit visit) {
    if constexpr (extent_of < From >> 0 && extent_of < To >> 0) {
      static_assert(extent_of<From> == extent_of<To>, "the array has the wrong size");
      repeat(Fixed<extent_of<To>>{}, [&](int i) { for_pairs(from[i], to[i], visit); });
    } else if constexpr (extent_of<From> > 0) {
      visit(from[0], to);
    } else if constexpr (extent_of<To> > 0) {
      visit(from, to[0]);
    } else {
      visit(from, to);
    }
  }

  enum class Job { qr, fit, pinv };

  template <Job For>
  struct Io {
    RectangularAlone& item;
    Value unused{0};

    template <Port P>
    SHOAL_FN auto& at(PortTag<P> /*port*/, int i, int j) {
      constexpr bool turned = wide && For != Job::qr;
      if constexpr (P == Port::a) {
        return turned ? item.a[j][i] : item.a[i][j];
      } else if constexpr (P == Port::b) {
        return For == Job::qr ? item.a[i][shorter + j] : item.b[i][j];
      } else if constexpr (P == Port::x) {
        if (For == Job::qr) return item.r[i][shorter + j];
        return For == Job::pinv && wide ? item.x[j][i] : item.x[i][j];
      } else if constexpr (P == Port::q || P == Port::r) {
        return P == Port::q ? item.q[i][j] : item.r[i][j];
      } else if constexpr (PortTag<P>::is_real) {
        return P == Port::weights ? item.weights[i] : item.reals[i];
      } else {
        return unused;
      }
    }

    template <class P>
    SHOAL_FN auto input(P port, const Window& window) {
      return [ =, this ](int i, int j) -> auto& {
        return at(port, window.first_row + i, window.first_column + j);
      };
    }

    template <class P, class Fill>
    SHOAL_FN void output(P port, const Window& window, Fill fill) {
      fill([&](int i, int j, EntryOf<P, Value> entry) { input(port, window)(i, j) = entry; });
    }

    template <class P, class Tile>
    SHOAL_FN void load(P port, const Window& window, Tile& tile) {
      copy_in(*this, port, window, tile);
    }

    template <class P, class Tile>
    SHOAL_FN void store(P port, const Window& window, Tile& tile) {
      copy_out(*this, port, window, tile);
    }

    SHOAL_FN void finish(int code, int found_rank) const {
      item.status = static_cast<Status>(code);
      item.rank = code != 0 ? rank_of_failure : found_rank;
    }
  };

  template <int Rows, int Chunk, class Body>
  SHOAL_FN static void with_householder(Body body) {
    Solo team;
    RegisterTile<Value, Solo, Rows, shorter> matrix(team, Rows);
    RegisterTile<Value, Solo, shorter, shorter> triangle(team, shorter);
    RegisterTile<Value, Solo, Rows, Chunk> chunk(team, Rows);
    alignas(Value) Real work[householder_work_reals(shorter, Chunk, !RealValue<Value>)];
    body(Householder(matrix, triangle, chunk, work));
  }

  template <bool Weighted>
  SHOAL_RARE static void redo(RectangularAlone& item, double rcond) {
    item.template run_spectral<SpectralTask::fit, Weighted>(rcond);
  }
};

}  // namespace shoal::inline SHOAL_ISA
