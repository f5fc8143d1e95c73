// Runs a test of the SVD, eigh or polar for a type and a shape, on an instruction set or the GPU.
#pragma once

#include "base/array.hpp"
#include "base/error.hpp"
#include "cpu/svd.hpp"
#include "cuda/svd.hpp"
#include "tests/devices.hpp"
#include "tests/svd_checks.hpp"

namespace shoal::test {

using Shape = std::pair<int, int>;
inline constexpr int on_gpu = -1;  // otherwise an instruction set

template <class T>
Matrices<T> alone(const Matrices<T>& batch, int item) {
  Matrices<T> one(1, batch.rows, batch.columns);
  std::copy_n(&batch(item, 0, 0), one.entries.size(), one.entries.begin());
  return one;
}

class Svd : public testing::TestWithParam<std::tuple<int, shoal_dtype, Shape>> {
 protected:
  void SetUp() override {
    const auto [target, dtype, shape] = GetParam();
    std::tie(m, n) = shape;
    if (target == on_gpu) {
      SKIP_WITHOUT(check_device(gpu()));
      runner = {gpu(), [type = dtype](const SvdProblem& problem) {
                  cuda::svd(problem, type, {0, nullptr, false});
                }};
    } else {
      const auto isa = static_cast<cpu::Isa>(target);
      if (!cpu::is_supported(isa)) GTEST_SKIP() << "no " << cpu::name(isa);
      runner = {host,
                [isa, type = dtype](const SvdProblem& problem) { cpu::svd(problem, type, isa); }};
    }
  }

  /// Calls check(batch) on hard matrices of the test's type: many if they are small.
  template <class Check>
  void with_hard_matrices(Check check) const {
    const int rounds = std::clamp(6000 / (m * n * std::min(m, n)), 1, 100);
    support::with_type(std::get<1>(GetParam()),
                       [&]<class T>(T) { check(runner.hard_input<T>(m, n, rounds)); });
  }

  void expect_accurate_on_hard_matrices() const {
    with_hard_matrices([&](const auto& a) { expect_accurate(runner, a); });
  }

  void expect_same_bits_alone() const {
    with_hard_matrices([&]<class T>(const Matrices<T>& a) {
      const Outcome<T> together(runner, a);
      for (int item = 0; item < static_cast<int>(Kind::count); ++item) {
        ASSERT_TRUE(same_bits(Outcome<T>(runner, alone(a, item)).numbers(0, true),
                              together.numbers(item, true)))
            << "matrix " << item;
      }
    });
  }

  Runner runner;
  int m = 0;
  int n = 0;
};

inline auto cases(std::initializer_list<Shape> shapes,
                  const std::vector<shoal_dtype>& types = {SHOAL_FLOAT32, SHOAL_FLOAT64,
                                                           SHOAL_COMPLEX64, SHOAL_COMPLEX128}) {
  return testing::Combine(testing::Values(on_gpu, 0, 1, 2), testing::ValuesIn(types),
                          testing::ValuesIn(shapes));
}

inline std::string case_name(const testing::TestParamInfo<Svd::ParamType>& test) {
  const auto [target, dtype, shape] = test.param;
  return concatenate(target == on_gpu ? "gpu" : cpu::name(static_cast<cpu::Isa>(target)), "_",
                     to_text(dtype), "_", shape.first, "x", shape.second);
}

}  // namespace shoal::test
