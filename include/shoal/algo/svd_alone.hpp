// The SVD, the eigendecomposition and the polar decomposition between C arrays that one thread
// holds.
#pragma once

#include "shoal/algo/eigh.hpp"
#include "shoal/algo/polar.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// The sink of finish_svd and finish_eigh. It sorts by selecting, which keeps the arrays in
/// registers.
template <class Value, int K, class PutLeft, class PutRight>
struct SortingSink {
  using Real = RealOf<Value>;

  Real (&sorted)[K];
  PutLeft put_left;
  PutRight put_right;
  int code = 0;
  Array<int, K> ranks{};
  Array<Real, K> values{};

  template <class Item>
  SHOAL_FN auto of_rank(int rank, Item item) const {
    auto found = item(0);
    for_range(1, Fixed<K>{}, [&](int j) { found = select(ranks[j] == rank, item(j), found); });
    return found;
  }

  template <class Tile, class Put>
  SHOAL_FN void give(Tile& tile, Real bias, Put put) const {
    assign(tile, [&](int i, int j) { return biased(tile(i, j), bias); });
    for_entries(tile, [&](Value, int i, int k) {
      put(i, k, of_rank(k, [&](int j) { return tile(i, j); }));
    });
  }

  SHOAL_FN void status(int status) { code = status; }
  SHOAL_FN void value(int j, int rank, Real s) {
    ranks[j] = rank;
    values[j] = s;
  }
  SHOAL_FN void values_done() {
    repeat(Fixed<K>{}, [&](int k) { sorted[k] = of_rank(k, [&](int j) { return values[j]; }); });
  }
  template <class Tile>
  SHOAL_FN void left(Tile& tile, Real bias) const {
    give(tile, bias, put_left);
  }
  template <class Tile>
  SHOAL_FN void right(Tile& tile, Real bias) const {
    give(tile, bias, put_right);
  }
  SHOAL_FN static void sync() {}
};

/// The sink of finish_polar.
template <class PutIsometry, class PutStretch>
struct PolarSink {
  PutIsometry put_isometry;
  PutStretch put_stretch;
  int code = 0;

  SHOAL_FN void status(int status) { code = status; }
  template <class Fill>
  SHOAL_FN void isometry(Fill fill) const {
    fill(put_isometry);
  }
  template <class Fill>
  SHOAL_FN void stretch(Fill fill) const {
    fill(put_stretch);
  }
};

/// Calls finish(decomposed, a, v, work, settings) on the SVD of the matrix, or of its transpose if
/// it is wide.
template <bool Vectors, class Value, int M, int N, class Finish>
SHOAL_FN void decompose_alone(const Value (&matrix)[M][N], Finish finish) {
  constexpr bool wide = M < N;
  constexpr int excess = wide ? N - M : 0;
  constexpr int rows = M + excess;
  constexpr int k = N - excess;
  Solo team;
  RegisterTile<Value, Solo, rows, k> a(team, rows);
  RegisterTile<Value, Solo, k, k> v(team, k);
  assign(a, [&](int i, int j) { return wide ? matrix[j][i] : matrix[i][j]; });
  alignas(Value) RealOf<Value> storage[svd_work_reals(k)];
  const SvdWork<Value> work(storage, k);
  const SvdSettings settings{Vectors, wide};
  finish(decompose<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, work, settings), a, v, work,
         settings);
}

/// Gives the thin factors to put_u(i, k, x) and put_vh(k, j, x).
template <bool Vectors, class Value, int M, int N, int K, class PutU, class PutVh>
SHOAL_FN Status svd_alone(const Value (&matrix)[M][N], RealOf<Value> (&s)[K], PutU put_u,
                          PutVh put_vh) {
  static_assert(K == (M < N ? M : N), "there is a singular value for each row or each column");
  // A^T = L S R^H gives U = conj(R), Vh = L^T.
  constexpr bool wide = M < N;
  const auto put_left = [&](int i, int k, Value x) { wide ? put_vh(k, i, x) : put_u(i, k, x); };
  const auto put_right = [&](int i, int k, Value x) {
    wide ? put_u(i, k, conj(x)) : put_vh(k, i, conj(x));
  };
  SortingSink<Value, K, decltype(put_left), decltype(put_right)> sink{s, put_left, put_right};
  decompose_alone<Vectors>(matrix,
                           [&](auto&&... parts) SHOAL_INLINED { finish_svd(parts..., sink); });
  return static_cast<Status>(sink.code);
}

template <bool Proper, class Value, int M, int N>
SHOAL_FN Status polar_alone(const Value (&matrix)[M][N], Value (&u)[M][N], Value (&p)[N][N]) {
  // A^T = P^T U^T.
  const auto put_u = [&](int i, int j, Value x) { (M < N ? u[j][i] : u[i][j]) = x; };
  const auto put_p = [&](int i, int j, Value x) { (M < N ? p[j][i] : p[i][j]) = x; };
  PolarSink<decltype(put_u), decltype(put_p)> sink{put_u, put_p};
  decompose_alone<true>(
      matrix, [&](auto&&... parts) SHOAL_INLINED { finish_polar(parts..., Proper, sink); });
  return static_cast<Status>(sink.code);
}

/// From the lower triangle. Gives the eigenvectors to put_v(i, k, x).
template <bool Vectors, class Value, int N, class PutV>
SHOAL_FN Status eigh_alone(const Value (&matrix)[N][N], RealOf<Value> (&w)[N], PutV put_v) {
  Solo team;
  RegisterTile<Value, Solo, N, N> a(team, N);
  const auto entry = [&](int i, int j) { return matrix[i][j]; };
  assign(a, [&](int i, int j) { return hermitian_entry(entry, i, j); });
  alignas(Value) RealOf<Value> storage[svd_work_reals(N)];
  const SvdWork<Value> work(storage, N);
  SortingSink<Value, N, PutV, PutV> sink{w, put_v, put_v};
  finish_eigh(decompose_hermitian<SvdMethod::two_sided_jacobi>(a, work, Vectors), a, work, Vectors,
              false, sink);
  return static_cast<Status>(sink.code);
}

}  // namespace shoal::inline SHOAL_ISA
