// A kernel of your own that takes determinants of 6 x 6 matrices as it makes them. Here each is the
// Jacobian of a robot arm with six joints, whose determinant is zero where the arm loses a freedom.
// This file compiles under nvcc, NVRTC and a plain C++ compiler.
#pragma once

#include <shoal/device.hpp>

/// A joint turns about an axis through a point.
struct Joint {
  double axis[3];
  double point[3];
};

/// Column j is the velocity of the hand, at the origin, and its spin when joint j turns.
SHOAL_FN double manipulability(const Joint* joints) {
  double jacobian[6][6];
  SHOAL_UNROLL
  for (int j = 0; j < 6; ++j) {
    const Joint& joint = joints[j];
    SHOAL_UNROLL
    for (int i = 0; i < 3; ++i) {
      const int next = (i + 1) % 3;
      const int last = (i + 2) % 3;
      jacobian[i][j] = joint.point[next] * joint.axis[last] - joint.point[last] * joint.axis[next];
      jacobian[i + 3][j] = joint.axis[i];
    }
  }
  return shoal::device::det(jacobian);
}

#ifdef __CUDACC__
extern "C" __global__ void manipulabilities(const Joint* joints, double* results, int arms) {
  const int arm = blockIdx.x * blockDim.x + threadIdx.x;
  if (arm < arms) results[arm] = manipulability(joints + 6LL * arm);
}
#endif
