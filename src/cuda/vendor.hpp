// The GPU's route for large matrices, through cuBLAS and cuSOLVER.
#pragma once

#include "base/array.hpp"
#include "cuda/jit.hpp"
#include "cuda/kernels/vendor_plan.hpp"
#include "cuda/solver.hpp"
#include "vendor/fit_route.hpp"
#include "vendor/qr_route.hpp"
#include "vendor/square_route.hpp"

namespace shoal::cuda {

/// The kernels that run the passes of a route.
template <class Work>
inline constexpr KernelFamily vendor_family{"shoal_vendor", "cuda/kernels/vendor_kernel.hpp",
                                            "VendorPlan", Work::name, "vendor_block"};

constexpr VendorPlan vendor_plan(shoal_dtype dtype, bool redoes) {
  return {redoes ? VendorPlan::Route{1024, 1} : VendorPlan::Route{128, 8},
          item_bytes(real_dtype(dtype)), is_complex(dtype) ? 1 : 0, redoes ? 1 : 0};
}

/// Batched routines put the matrices along a dimension of the grid that ends at 65535.
inline constexpr vendor::Budget vendor_budget{
    .bytes = 1 << 30, .matrices = 65535, .panel_bytes = 256 << 20};

/// Takes any n. Throws SHOAL_ERROR_NO_DEVICE if it needs a library that cannot be found.
void square_by_vendor(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue,
                      Batching batching = Batching::fastest,
                      const vendor::Budget& budget = vendor_budget);

/// Whether such matrices should take one of the next two routes, which need a matrix
/// that is not empty, and throw as the last does.
bool vendor_suits(int rows, int columns, shoal_dtype dtype);

void qr_by_vendor(const QrProblem& problem, shoal_dtype dtype, const Queue& queue,
                  Batching batching = Batching::fastest,
                  const vendor::Budget& budget = vendor_budget);

/// The quick method: it leaves rank_in_doubt where the rank may not be full, and ignores `values`.
void fit_by_vendor(const FitProblem& problem, shoal_dtype dtype, const Queue& queue,
                   Batching batching = Batching::fastest,
                   const vendor::Budget& budget = vendor_budget);

/// Calls `run` on the problem with each right-hand side as an item of its own. The batch has fewer
/// than max_batch_rank dimensions.
void with_sides_as_items(const SquareProblem& problem, shoal_dtype dtype, const Queue& queue,
                         const vendor::SquareRun& run);

}  // namespace shoal::cuda
