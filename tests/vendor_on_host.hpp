// Runs a vendor route with LAPACK, and with passes of the test's choice.
#pragma once

#include <cstring>
#include <optional>
#include <vector>

#include "cpu/driver.hpp"
#include "cpu/vendor.hpp"
#include "cuda/kernels/vendor_kernel.hpp"
#include "tests/emulator/emulator.hpp"

namespace shoal::test {

template <class Route>
void run_on_host(const Route& route, shoal_dtype dtype,
                 const vendor::Runner<typename Route::Work>& passes, bool with_library = true) {
  const cpu::ScratchMemory workspace = cpu::allocate_scratch(route.workspace_bytes());
  std::memset(workspace.get(), -1, route.workspace_bytes());  // NaN
  std::optional<cpu::Lapack> lapack;
  if (with_library) lapack.emplace(dtype, 1);
  route.run(passes, lapack ? &*lapack : nullptr, workspace.get(), 0, route.matrices());
}

template <cuda::VendorPlan Plan, class Work>
void emulate_pass(const Work& work) {
  std::vector<char> shared(Plan.shared_bytes(), -1);
  for (unsigned block = 0; block * Plan.tasks() < work.tasks.count; ++block) {
    emulate_block(block, Plan.route.threads, [&] {
      cuda::vendor_block<Plan>(work, 0, {shared.data(), nullptr}).run();
    });
  }
}

}  // namespace shoal::test
