// Decomposes a million generated matrices, and checks every one.
#include <cstdio>
#include <iostream>

#include "support/svd_error.hpp"
#include "support/timing.hpp"

int main() try {
  using namespace shoal;
  constexpr int count = 1000000;
  const Device device = best_device();
  support::SvdArrays<float> arrays(support::normal_matrices<float>(count, 3, 3), device);
  const double seconds = support::median_seconds(0.1, [&] {
    return support::wall_seconds([&] {
      svd(arrays.a.view, arrays.u.view, arrays.s.view, arrays.vh.view);
      synchronize(device);
    });
  });
  arrays.fetch();
  const support::SvdError error = support::svd_error(arrays);

  std::printf("SVD of %d float32 matrices of 3 x 3\n", count);
  std::printf("ran on:         %s\n", describe(device).c_str());
  std::printf("rate:           %.0f million matrices a second\n", count / seconds / 1e6);
  std::printf("worst residual: %.1e (%.1f eps; the promise is %.0f)\n",
              error.residual * std::numeric_limits<float>::epsilon(), error.residual,
              support::error_bound(3, 3));
  return error.worst() <= support::error_bound(3, 3) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
