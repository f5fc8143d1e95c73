// What a case means for svd, eigh and polar, to the benchmark and the tuner.
#pragma once

#include "bench/case.hpp"
#include "support/lapack.hpp"
#include "support/svd_error.hpp"
#include "support/tiled.hpp"

namespace shoal::bench {

using support::Factors;

inline constexpr std::int64_t gpu_svd_entries = 1 << 23;

inline Factors factors_of(const std::string& function, const Case& what) {
  if (function == "eigh") return Factors::eigh;
  if (function == "polar") return what.has("proper") ? Factors::rotation : Factors::polar;
  return what.has("hermitian") ? Factors::hermitian_svd : Factors::svd;
}

/// The arrays of a batch that repeats a shorter one.
template <class T>
class SvdBatch {
 public:
  SvdBatch(const Case& what, Factors factors, std::int64_t count, shoal_layout layout,
           Device device, bool full)
      : SvdBatch(distinct_inputs(what, factors, count), what, factors, count, layout, device,
                 full) {}

  /// It refers to these arrays.
  [[nodiscard]] detail::SvdCall call() const {
    return {.a = &descriptors_[0],
            .u = vectors_ ? &descriptors_[1] : nullptr,
            .s = &descriptors_[2],
            .v = vectors_ ? &descriptors_[3] : nullptr,
            .max_sweeps = max_sweeps_};
  }

  [[nodiscard]] std::size_t bytes() const {
    const std::size_t vectors =
        u.buffer.size() + (factors_ == Factors::eigh ? 0 : vh.buffer.size());
    return (a.buffer.size() + (vectors_ ? vectors : 0)) * sizeof(T) +
           (is_polar(factors_) ? 0 : s.buffer.size() * sizeof(RealType<T>));
  }

  /// That of the last few results. Values alone are compared with LAPACK's. With `v_by_columns`,
  /// `vh` holds V.
  double sampled_error(bool v_by_columns = false) {
    if (effort == Effort::brief) return 0;
    const auto fetch = [&](auto& to, const auto& from) {
      to.matrices = from.fetch(from.count - to.matrices.count, to.matrices.count);
    };
    fetch(sample_.a, a);
    fetch(sample_.u, u);
    fetch(sample_.s, s);
    fetch(sample_.vh, vh);
    if (v_by_columns) {
      sample_.vh.matrices.layout = SHOAL_ROW_MAJOR;
      for (T& x : sample_.vh.matrices.entries) x = support::conjugate(x);
    }
    sample_.complete();
    if (vectors_ || is_polar(factors_)) return support::svd_error(sample_).worst();
    return support::values_error(sample_.a.matrices, sample_.s.matrices, 1,
                                 factors_ == Factors::eigh);
  }

 private:
  support::SvdArrays<T> sample_;

 public:
  support::Tiled<T> a;
  support::Tiled<T> u;
  support::Tiled<RealType<T>> s;
  support::Tiled<T> vh;

 private:
  static std::int64_t items_in(const Case& what, std::int64_t entries, std::int64_t most) {
    return std::clamp<std::int64_t>(entries / what.rows / what.columns, 1, most);
  }

  static support::Matrices<T> distinct_inputs(const Case& what, Factors factors,
                                              std::int64_t count) {
    const auto input = what.input<T>(items_in(what, distinct_entries(1 << 21), count));
    if (is_hermitian(factors) && what.rows != what.columns)
      throw std::invalid_argument("'" + what.text + "' is not square");
    return is_hermitian(factors) ? support::mirrored(input) : input;
  }

  SvdBatch(const support::Matrices<T>& input, const Case& what, Factors factors, std::int64_t count,
           shoal_layout layout, Device device, bool full)
      : sample_({items_in(what, 1 << 14, count), what.rows, what.columns}, host, full, factors),
        a(input, count, layout, device),
        u(count, what.rows, sample_.u.matrices.columns, layout, device),
        s(count, 1, sample_.s.matrices.columns, layout, device),
        vh(count, sample_.vh.matrices.rows, what.columns, layout, device),
        factors_(factors),
        vectors_(!what.has("values")),
        max_sweeps_(what.max_sweeps()),
        descriptors_{a.view().descriptor(), u.view().descriptor(), s.view().descriptor(),
                     vh.view().descriptor()} {}

  Factors factors_;
  bool vectors_;
  int max_sweeps_;
  std::array<shoal_array, 4> descriptors_;
};

}  // namespace shoal::bench
