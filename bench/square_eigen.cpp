#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "bench/square_peers.hpp"

namespace shoal::bench {
namespace {

using support::SquareFunction;

template <class T, int N>
class EigenLoops {
 public:
  explicit EigenLoops(const Systems<T>& systems)
      : s_(systems), lu_(s_.n), llt_(s_.n), swaps_(s_.n) {}

  void operator()() {
    using enum SquareFunction;
    switch (s_.task.function) {
      case det:
      case slogdet:
        return determinants();
      case inv:
        return each([&](auto a, int item) {
          if constexpr (is_fixed) {
            result(item) = a.inverse();
          } else {
            result(item) = lu_.compute(a).inverse();
          }
        });
      case cholesky:
        return each([&](auto a, int item) { result(item) = llt_.compute(a).matrixL(); });
      case lu_factor:
        return each([&](auto a, int item) {
          // PartialPivLU calls this, but does not show the swaps.
          auto lu = result(item) = a;
          int count = 0;
          Eigen::internal::partial_lu_inplace(lu, swaps_, count);
          std::copy_n(swaps_.indices().data(), lu.rows(), s_.swaps(item));
        });
      case solve:
        return each([&](auto a, int item) {
          lu_.compute(a);
          each_side(item, [&](auto b, auto x) { x = lu_.solve(b); });
        });
      default:
        return each([&](auto a, int item) {
          each_side(item, [&](auto b, auto x) { substitute(a, item, x = b); });
        });
    }
  }

 private:
  static constexpr bool is_fixed = N != Eigen::Dynamic;
  using Matrix = Eigen::Matrix<T, N, N>;
  using Input = Eigen::Map<const Matrix>;

  template <class Action>
  void each(Action action) {
    for (int item = 0; item < s_.count; ++item)
      action(Input(s_.matrix(s_.a, item), s_.n, s_.n), item);
  }

  Eigen::Map<Matrix> result(int item) { return {s_.matrix(s_.x, item), s_.n, s_.n}; }

  /// Eigen unrolls solves for a vector of fixed size, and blocks them for a large matrix.
  template <class Action>
  void each_side(int item, Action action) {
    using Vector = Eigen::Map<Eigen::Matrix<T, N, 1>>;
    T* b = s_.side(s_.b, item);
    T* x = s_.side(s_.x, item);
    if constexpr (!is_fixed) {
      using Sides = Eigen::Map<Matrix>;
      if (s_.sides > 1) return action(Sides(b, s_.n, s_.sides), Sides(x, s_.n, s_.sides));
    }
    for (int j = 0; j < s_.sides; ++j, b += s_.n, x += s_.n)
      action(Vector(b, s_.n), Vector(x, s_.n));
  }

  template <class Sides>
  void substitute(const Input& a, int item, Sides& x) {
    if (s_.task.function == SquareFunction::lu_solve) {
      for (int k = 0; k < x.rows(); ++k) x.row(k).swap(x.row(s_.swaps(item)[k]));
      a.template triangularView<Eigen::UnitLower>().solveInPlace(x);
      return a.template triangularView<Eigen::Upper>().solveInPlace(x);
    }
    a.template triangularView<Eigen::Lower>().solveInPlace(x);
    if (s_.task.function == SquareFunction::cho_solve)
      a.adjoint().template triangularView<Eigen::Upper>().solveInPlace(x);
  }

  void determinants() {
    const bool definite = s_.task.positive_definite;
    const bool logarithm = s_.task.function == SquareFunction::slogdet;
    if (is_fixed && !definite && !logarithm)
      return each([&](auto a, int item) { s_.x[item] = a.determinant(); });
    each([&](auto a, int item) {
      const Matrix& factors = definite ? llt_.compute(a).matrixLLT() : lu_.compute(a).matrixLU();
      if (!definite && !logarithm) {
        s_.x[item] = lu_.determinant();
        return;
      }
      T product = definite ? 1 : lu_.permutationP().determinant();
      RealType<T> log = 0;
      for (int k = 0; k < factors.rows(); ++k) {
        const T pivot = definite ? factors(k, k) * factors(k, k) : factors(k, k);
        product *= logarithm ? pivot / std::abs(pivot) : pivot;
        if (logarithm) log += std::log(std::abs(pivot));
      }
      s_.x[item] = product;
      if (logarithm) s_.log[item] = log;
    });
  }

  Systems<T> s_;
  Eigen::PartialPivLU<Matrix> lu_;
  Eigen::LLT<Matrix> llt_;
  Eigen::Transpositions<N> swaps_;
};

}  // namespace

/// Each fixed size takes seconds to compile, so only those of the usual cases have one.
template <class T>
std::function<void()> eigen_action(const Systems<T>& systems) {
  if (systems.n == 3) return EigenLoops<T, 3>(systems);
  if (systems.n == 4) return EigenLoops<T, 4>(systems);
  if (systems.n == 6) return EigenLoops<T, 6>(systems);
  if (systems.n == 8) return EigenLoops<T, 8>(systems);
  return EigenLoops<T, Eigen::Dynamic>(systems);
}

template std::function<void()> eigen_action(const Systems<float>&);
template std::function<void()> eigen_action(const Systems<double>&);

}  // namespace shoal::bench
