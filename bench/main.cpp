// Times shoal beside its peers and a memory copy, and checks the results that it times.
//
//   shoal_bench OPERATION cpu|gpu [--no-peers|--all-peers] [--check|--brief] [CASE...]
//
// With --check its times mean nothing, and with --brief its errors and copies.
// It prints a Markdown table, which chart.py draws. See case.hpp for the cases.
#include <cstdio>
#include <iostream>

#include "bench/bench.hpp"
#include "support/rectangular_arrays.hpp"
#include "support/square_arrays.hpp"

namespace shoal::bench {
namespace {

/// Prints a row, and returns whether shoal's result was right.
bool report(const Case& what, const Result& result, Device device, bool lists_peers) {
  const double floor = effort != Effort::full
                           ? 0
                           : copy_seconds(device, result.bytes) / static_cast<double>(result.count);
  std::printf("| %s | %lld | %.3g | %.3g | %.1f | %.3f |", what.text.c_str(),
              static_cast<long long>(result.count), floor * 1e9, result.shoal.seconds * 1e9,
              result.shoal.error, result.first_call_seconds);
  const auto best =
      std::min_element(result.peers.begin(), result.peers.end(),
                       [](const Timing& x, const Timing& y) { return x.seconds < y.seconds; });
  if (best == result.peers.end()) {
    std::printf(" | | | |\n");
  } else {
    std::printf(" %s | %.4g | %.3g | %.1f |\n", best->name.c_str(), best->seconds * 1e9,
                best->error, best->seconds / result.shoal.seconds);
  }
  if (lists_peers) {
    for (const Timing& peer : result.peers)
      std::printf("| | | | | | | %s | %.4g | %.3g | |\n", peer.name.c_str(), peer.seconds * 1e9,
                  peer.error);
  }
  static_cast<void>(std::fflush(stdout));
  return result.shoal.error <= result.error_bound;
}

int run(std::vector<std::string> words) {
  const bool with_peers = std::erase(words, "--no-peers") == 0;
  const bool lists_peers = std::erase(words, "--all-peers") > 0;
  if (std::erase(words, "--check") > 0) effort = Effort::check;
  if (std::erase(words, "--brief") > 0) effort = Effort::brief;
  std::map<std::string, Operation> operations{{"blas", blas_operation()}};
  std::string names = "blas";
  for (const std::string name : {"svd", "eigh", "polar"}) {
    operations.emplace(name, svd_operation(name));
    names += "|" + name;
  }
  for (const std::string name : support::square_names) {
    operations.emplace(name, square_operation(name));
    names += "|" + name;
  }
  for (const std::string name : support::rectangular_names) {
    operations.emplace(name, rectangular_operation(name));
    names += "|" + name;
  }
  if (words.size() < 2 || !operations.contains(words[0]) ||
      (words[1] != "cpu" && words[1] != "gpu")) {
    throw std::invalid_argument("usage: shoal_bench " + names +
                                " cpu|gpu [--no-peers|--all-peers] [--check|--brief] [CASE...]");
  }
  const Operation& operation = operations.at(words[0]);
  const bool on_gpu = words[1] == "gpu";
  const Device device = on_gpu ? gpu() : host;
  std::vector<Case> cases(words.begin() + 2, words.end());
  const auto& usual = on_gpu ? operation.gpu_cases : operation.cpu_cases;
  if (cases.empty()) cases = std::vector<Case>(usual.begin(), usual.end());

  std::cout << words[0] << " on " << describe(device) << "\n\n"
            << "| Case | Batch | Copy, ns | shoal, ns | Error, eps | First call, s | Fastest peer "
               "| Peer, ns | Peer's error | Speed-up |\n"
            << "|---|--:|--:|--:|--:|--:|---|--:|--:|--:|" << std::endl;
  int wrong = 0;
  for (const Case& what : cases)
    wrong += report(what, operation.measure(what, device, with_peers), device, lists_peers) ? 0 : 1;
  if (wrong > 0)
    throw std::runtime_error(std::to_string(wrong) + " results are outside the error bound");
  return 0;
}

}  // namespace
}  // namespace shoal::bench

int main(int argc, char** argv) try {
  return shoal::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
