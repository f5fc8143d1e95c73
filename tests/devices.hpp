#pragma once

#include <gtest/gtest.h>

#include <shoal/shoal.hpp>

#define SKIP_WITHOUT(requirement)                     \
  try {                                               \
    requirement;                                      \
  } catch (const shoal::Error& error) {               \
    if (error.code() != SHOAL_ERROR_NO_DEVICE) throw; \
    GTEST_SKIP() << error.what();                     \
  }

namespace shoal::test {

/// Runs each test on the CPU and on the GPU.
class OnEachDevice : public testing::TestWithParam<shoal_device_kind> {
 protected:
  void SetUp() override { SKIP_WITHOUT(check_device(device())); }
  static Device device() { return {GetParam(), 0}; }
};

#define INSTANTIATE_ON_EACH_DEVICE(suite)                \
  INSTANTIATE_TEST_SUITE_P(                              \
      On, suite, testing::Values(SHOAL_CPU, SHOAL_CUDA), \
      [](const auto& test) { return test.param == SHOAL_CPU ? "cpu" : "gpu"; })

/// Expects the action to throw an Error with this code, whose message has `text` in it.
template <class Action>
void expect_error(Action action, const std::string& text,
                  shoal_result code = SHOAL_ERROR_INVALID_ARGUMENT) {
  try {
    action();
    ADD_FAILURE() << "no error; expected: " << text;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code);
    EXPECT_NE(std::string(error.what()).find(text), std::string::npos) << error.what();
  }
}

}  // namespace shoal::test
