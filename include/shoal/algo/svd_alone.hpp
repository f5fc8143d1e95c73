// The SVD between C arrays that one thread holds.
#pragma once

#include "shoal/algo/svd.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// The sink of shoal::svd. It sorts by selecting, which keeps the arrays in registers.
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
  template <class Tile>
  SHOAL_FN void more_left(Tile& /*block*/, int /*first*/, Real /*bias*/) const {}
};

/// Gives the thin factors to put_u(i, k, x) and put_vh(k, j, x).
template <bool Vectors, class Value, int M, int N, int K, class PutU, class PutVh>
SHOAL_FN Status svd_alone(const Value (&matrix)[M][N], RealOf<Value> (&s)[K], PutU put_u,
                          PutVh put_vh) {
  static_assert(K == (M < N ? M : N), "there is a singular value for each row or each column");
  // A wide matrix is decomposed through its transpose: A^T = L S R^H gives U = conj(R), Vh = L^T.
  constexpr bool wide = M < N;
  constexpr int rows = wide ? N : M;
  Solo team;
  RegisterTile<Value, Solo, rows, K> a(team, rows);
  RegisterTile<Value, Solo, K, K> v(team, K);
  assign(a, [&](int i, int j) { return wide ? matrix[j][i] : matrix[i][j]; });
  const auto put_left = [&](int i, int k, Value x) { wide ? put_vh(k, i, x) : put_u(i, k, x); };
  const auto put_right = [&](int i, int k, Value x) {
    wide ? put_u(i, k, conj(x)) : put_vh(k, i, conj(x));
  };
  SortingSink<Value, K, decltype(put_left), decltype(put_right)> sink{s, put_left, put_right};
  alignas(Value) RealOf<Value> storage[svd_work_reals(K)];
  const SvdWork<Value> work(storage, K);
  const SvdSettings settings{Vectors, false, wide, 0, 0};
  finish_svd(decompose<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, work, settings), a, v, v, work,
             settings, sink);
  return static_cast<Status>(sink.code);
}

}  // namespace shoal::inline SHOAL_ISA
