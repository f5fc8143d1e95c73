// The arrays of an SVD, an eigendecomposition or a polar decomposition, and calls on them.
#pragma once

#include "support/matrices.hpp"

namespace shoal::support {

/// Eigenvectors go in `u`, and the P of a polar decomposition in `vh`.
enum class Factors { svd, hermitian_svd, eigh, polar, rotation };

constexpr bool is_hermitian(Factors factors) {
  return factors == Factors::hermitian_svd || factors == Factors::eigh;
}
constexpr bool is_polar(Factors factors) { return factors >= Factors::polar; }

/// Calls run(call) with the SVD's call restated for these factors.
template <class Run>
void restate(Factors factors, detail::SvdCall call, Run run) {
  call.hermitian = factors == Factors::hermitian_svd;
  if (factors == Factors::eigh) {
    run(detail::EighCall{call.a, call.s, call.u, false, call.status});
  } else if (is_polar(factors)) {
    run(detail::PolarCall{call.a, call.u, call.v, factors == Factors::rotation, call.status});
  } else {
    run(call);
  }
}

/// The overloads of several functions, as one.
template <class... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

inline void decompose(Factors factors, const detail::SvdCall& call) {
  restate(factors, call,
          Overloaded{[](const detail::SvdCall& own) { detail::svd(own); },
                     [](const detail::EighCall& own) { detail::eigh(own); },
                     [](const detail::PolarCall& own) { detail::polar(own); }});
}

/// The Hermitian matrices that have the lower triangles of these.
template <class T>
Matrices<T> mirrored(Matrices<T> a) {
  for (std::int64_t item = 0; item < a.count; ++item) {
    a.each(item, [&](T& x, int i, int j) {
      if (i <= j) x = i == j ? T(std::real(x)) : conjugate(a(item, j, i));
    });
  }
  return a;
}

template <class T>
struct SvdArrays {
  Factors factors;
  Resident<T> a;
  Resident<T> u;
  Resident<RealType<T>> s;
  Resident<T> vh;

  SvdArrays(const Matrices<T>& input, Device device, bool full = false, Factors kind = Factors::svd)
      : SvdArrays(input, device, full, kind,
                  is_polar(kind) ? input.columns : std::min(input.rows, input.columns)) {}

  [[nodiscard]] detail::SvdCall call(bool vectors = true) const {
    return {&a.view.descriptor(), vectors ? &u.view.descriptor() : nullptr, &s.view.descriptor(),
            vectors ? &vh.view.descriptor() : nullptr};
  }

  void fetch() {
    u.fetch();
    s.fetch();
    vh.fetch();
    complete();
  }

  /// Fills in what the decomposition lacks, so that A = u diag(s) vh.
  void complete() {
    if (is_polar(factors)) std::fill(s.matrices.entries.begin(), s.matrices.entries.end(), 1);
    for (std::int64_t item = 0; factors == Factors::eigh && item < u.matrices.count; ++item)
      vh.matrices.each(item, [&](T& x, int i, int j) { x = conjugate(u.matrices(item, j, i)); });
  }

 private:
  SvdArrays(const Matrices<T>& input, Device device, bool full, Factors kind, int k)
      : factors(kind),
        a(input, device),
        u({input.count, input.rows, full ? input.rows : k, input.layout}, device),
        s({input.count, 1, k, input.layout}, device),
        vh({input.count, full ? input.columns : k, input.columns, input.layout}, device) {}
};

}  // namespace shoal::support
