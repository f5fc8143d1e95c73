// What an operation gives the benchmark: for a case, the timing of shoal and of each peer.
#pragma once

#include <functional>

#include "bench/case.hpp"

namespace shoal::bench {

/// The most entries in a batch for a peer on a GPU.
inline constexpr std::int64_t gpu_peer_entries = 1 << 25;

struct Timing {
  std::string name;
  double seconds;  // for one matrix
  double error;    // the worst of a sample, in units of eps
};

struct Result {
  Timing shoal;
  std::vector<Timing> peers;
  double first_call_seconds;
  std::int64_t count;
  std::size_t bytes;  // that a call must read and write
  double error_bound;
};

struct Operation {
  std::function<Result(const Case& what, Device device, bool with_peers)> measure;
  std::vector<std::string> cpu_cases;
  std::vector<std::string> gpu_cases;
};

/// For svd, eigh or polar.
Operation svd_operation(const std::string& name);
/// For a function in <shoal/square.hpp>.
Operation square_operation(const std::string& name);
/// For a function in <shoal/rectangular.hpp>.
Operation rectangular_operation(const std::string& name);
/// Each case names its routine.
Operation blas_operation();

/// Times each library's SVD on at most `count` matrices.
std::vector<Timing> svd_peers(const Case& what, Device device, std::int64_t count);

/// Each shape in float32, and then in float64.
inline std::vector<std::string> real_cases(std::initializer_list<const char*> shapes) {
  std::vector<std::string> cases;
  for (const std::string type : {"f32:", "f64:"}) {
    for (const char* shape : shapes) cases.push_back(type + shape);
  }
  return cases;
}

/// The median time of an action on the device. `reset`, if given, runs untimed before each.
double seconds_on(Device device, const std::function<void()>& action,
                  const std::function<void()>& reset = {});

/// Copies within the device, and does not wait for a GPU.
void queue_copy(Device device, void* to, const void* from, std::size_t bytes);

/// The time of a copy that reads and writes `bytes` in all.
double copy_seconds(Device device, std::size_t bytes);

}  // namespace shoal::bench
