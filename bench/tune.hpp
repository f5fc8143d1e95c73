// What an operation gives the tuner: for a case, the routes that are worth timing.
#pragma once

#include <functional>
#include <optional>

#include "bench/case.hpp"
#include "cuda/jit.hpp"

namespace shoal::bench {

struct Route {
  std::string name;
  std::optional<cuda::KernelId> kernel;
  std::int64_t count;
  std::function<void()> launch;
  std::function<double()> error;  // of the last launch, in units of eps
};

using RouteVisitor = std::function<void(const Route&)>;

inline constexpr cuda::Queue default_queue{0, nullptr, false};

/// The tuned route comes first. With arrays on the host, routes can be compiled but not launched.
void svd_routes(const Case& what, Device device, const RouteVisitor& visit);
void square_routes(const std::string& function, const Case& what, Device device,
                   const RouteVisitor& visit);

void rectangular_routes(const std::string& function, const Case& what, Device device,
                        const RouteVisitor& visit);
void blas_routes(const Case& given, Device device, const RouteVisitor& visit);

}  // namespace shoal::bench
