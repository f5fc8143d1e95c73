#include <Eigen/QR>

#include "bench/rectangular_peers.hpp"

namespace shoal::bench {
namespace {

template <class T, int M, int N>
class EigenQrLoop {
 public:
  explicit EigenQrLoop(const Designs<T>& designs) : d_(designs), qr_(d_.m, d_.n) {}

  void operator()() {
    for (int item = 0; item < d_.count; ++item) {
      Eigen::Map<Matrix> a(d_.matrix(item), d_.m, d_.n);
      qr_.compute(a);
      if (d_.sides > 0) {
        solve(d_.side(item));
        continue;
      }
      Eigen::Map<Eigen::Matrix<T, N, N>>(d_.triangle(item), d_.n, d_.n) =
          qr_.matrixQR().template topRows<N>(d_.n).template triangularView<Eigen::Upper>();
      a.setIdentity();
      qr_.householderQ().applyThisOnTheLeft(a, row_);
    }
  }

 private:
  using Matrix = Eigen::Matrix<T, M, N>;

  /// Side by side: Eigen's blocked solve would double the time to compile, and LAPACK has one.
  void solve(T* b) {
    for (int j = 0; j < d_.sides; ++j, b += d_.m) {
      x_ = qr_.solve(Eigen::Map<const Eigen::Matrix<T, M, 1>>(b, d_.m));
      std::copy_n(x_.data(), x_.size(), b);
    }
  }

  Designs<T> d_;
  Eigen::HouseholderQR<Matrix> qr_;
  Eigen::Matrix<T, N, 1> x_;
  Eigen::Matrix<T, 1, N> row_;
};

}  // namespace

/// Each fixed size takes seconds to compile, so only that of the usual cases has one.
template <class T>
std::function<void()> eigen_qr_action(const Designs<T>& designs) {
  if (designs.m == 8 && designs.n == 3) return EigenQrLoop<T, 8, 3>(designs);
  return EigenQrLoop<T, Eigen::Dynamic, Eigen::Dynamic>(designs);
}

template std::function<void()> eigen_qr_action(const Designs<float>&);
template std::function<void()> eigen_qr_action(const Designs<double>&);

}  // namespace shoal::bench
