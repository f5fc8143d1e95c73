// Runs determinant_kernel.hpp in a host loop. Compiled as CUDA (nvcc -std=c++20 -x cu -Iinclude),
// it runs the kernel too, if there is a GPU.
#include "determinant_kernel.hpp"

#include <cmath>
#include <cstdio>
#include <vector>

namespace {

/// Three joints meet in a wrist at the origin, and three lie `reach` away. The Jacobian is block
/// triangular, with the determinant reach^3 times the sine of the angle in the wrist.
void add_arm(std::vector<Joint>& joints, double reach, double bend) {
  joints.insert(joints.end(), {{{0, 0, 1}, {0, reach, 0}},
                               {{1, 0, 0}, {0, 0, reach}},
                               {{0, 1, 0}, {reach, 0, 0}},
                               {{1, 0, 0}, {}},
                               {{0, 1, 0}, {}},
                               {{std::cos(bend), 0, std::sin(bend)}, {}}});
}

bool report(const char* place, const double* results, const std::vector<double>& exact) {
  int wrong = 0;
  for (std::size_t arm = 0; arm < exact.size(); ++arm)
    wrong += std::abs(results[arm] - exact[arm]) <= 1e-14 * std::abs(exact[arm]) ? 0 : 1;
  std::printf("%zu determinants on the %s, %d wrong\n", exact.size(), place, wrong);
  return wrong == 0;
}

}  // namespace

int main() {
  constexpr int arms = 100000;
  std::vector<Joint> joints;
  std::vector<double> exact(arms);
  std::vector<double> results(arms);
  for (int arm = 0; arm < arms; ++arm) {
    const double reach = 0.5 + arm % 7;
    const double bend = 0.001 * (arm % 1000);
    add_arm(joints, reach, bend);
    exact[arm] = reach * reach * reach * std::sin(bend);
    results[arm] = manipulability(&joints[6 * arm]);
  }
  bool right = report("host", results.data(), exact);

#ifdef __CUDACC__
  Joint* shared_joints = nullptr;
  double* shared_results = nullptr;
  if (cudaMallocManaged(&shared_joints, joints.size() * sizeof(Joint)) == cudaSuccess &&
      cudaMallocManaged(&shared_results, arms * sizeof(double)) == cudaSuccess) {
    std::copy(joints.begin(), joints.end(), shared_joints);
    manipulabilities<<<(arms + 127) / 128, 128>>>(shared_joints, shared_results, arms);
    right = cudaDeviceSynchronize() == cudaSuccess && report("GPU", shared_results, exact) && right;
  } else {
    std::puts("The kernel was skipped: there is no GPU");
  }
#endif
  return right ? 0 : 1;
}
