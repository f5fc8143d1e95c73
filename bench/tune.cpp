// Times every plausible GPU route on the given cases, to fill the tables in src/cuda/*_tuning.cpp.
//
//   shoal_tune --compile I N OPERATION/CASE...   compiles every N-th kernel from the I-th
//   shoal_tune OPERATION/CASE...                 times them, and stars the tuned one
#include "bench/tune.hpp"

#include <iostream>

#include "support/square_arrays.hpp"
#include "support/svd_error.hpp"
#include "support/timing.hpp"

namespace shoal::bench {
namespace {

void for_routes(const std::string& word, Device device, const RouteVisitor& visit) {
  const Case what(word);
  const std::string& operation = what.function;
  if (operation == "svd" || operation == "eigh" || operation == "polar")
    return svd_routes(what, device, visit);
  if (operation == "lstsq" || operation == "qr")
    return rectangular_routes(operation, what, device, visit);
  if (std::ranges::count(support::square_names, operation) == 0)
    return blas_routes(what, device, visit);
  square_routes(operation, what, device, visit);
}

void time(const std::string& word) {
  const Case what(word);
  std::vector<std::pair<double, std::string>> results;
  for_routes(word, gpu(), [&](const Route& route) {
    const auto once = [&] {
      route.launch();
      synchronize(gpu());
    };
    once();
    const int launches = support::wall_seconds(once) < 5e-4 ? 4 : 1;
    const double seconds = support::median_seconds(0.003, [&] {
      return support::wall_seconds([&] {
        for (int i = 0; i < launches; ++i) route.launch();
        synchronize(gpu());
      });
    });
    const bool wrong = route.error() > support::error_bound(what.rows, what.columns);
    results.emplace_back(seconds * 1e9 / launches / static_cast<double>(route.count),
                         route.name + (results.empty() ? "*" : "") + (wrong ? "(WRONG)" : ""));
  });
  std::sort(results.begin(), results.end());
  std::cout.precision(3);
  std::cout << word;
  for (const auto& [nanoseconds, name] : results) std::cout << "  " << name << " " << nanoseconds;
  std::cout << std::endl;
}

void compile(std::span<const std::string> words, int countdown, int stride) {
  for (const std::string& word : words) {
    for_routes(word, host, [&](const Route& route) {
      if (!route.kernel || countdown-- > 0) return;
      countdown = stride - 1;
      cuda::kernel_binary(*route.kernel, cuda::gpu_info(0).architecture);
    });
  }
}

}  // namespace
}  // namespace shoal::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() > 3 && words[0] == "--compile") {
    shoal::bench::compile(std::span(words).subspan(3), std::stoi(words[1]), std::stoi(words[2]));
  } else {
    for (const std::string& word : words) shoal::bench::time(word);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
