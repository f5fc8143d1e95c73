#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace shoal::support {

template <class Action>
double wall_seconds(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median of what sample() returns, after a warm-up: at least three samples, and more until
/// they add up to `budget` seconds.
template <class Sample>
double median_seconds(double budget, Sample sample) {
  sample();
  std::vector<double> samples;
  for (double spent = 0; samples.size() < 3 || (spent < budget && samples.size() < 1000);) {
    spent += samples.emplace_back(sample());
  }
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

}  // namespace shoal::support
