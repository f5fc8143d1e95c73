// The CPU's route for large matrices, through OpenBLAS or another LAPACK.
#pragma once

#include "cpu/lapack.hpp"
#include "vendor/fit_route.hpp"
#include "vendor/qr_route.hpp"
#include "vendor/square_route.hpp"

namespace shoal::cpu {

/// Takes any n. Without a LAPACK, every item goes to the careful method.
void square_by_vendor(const SquareProblem& problem, shoal_dtype dtype);

/// Whether `count` distinct matrices should take one of the next two routes, which need a LAPACK
/// and a matrix that is not empty.
bool vendor_suits(int rows, int columns, Offset count, shoal_dtype dtype);

/// Whether LAPACK is quicker than lanes for the singular values, or eigenvalues, of `count`
/// matrices whose shorter side is this.
bool lapack_decomposes(int shorter, Offset count, shoal_dtype dtype);

void qr_by_vendor(const QrProblem& problem, shoal_dtype dtype);

/// The quick method: it leaves rank_in_doubt where the rank may not be full, and ignores `values`.
void fit_by_vendor(const FitProblem& problem, shoal_dtype dtype);

/// Calls `run` on the problem with each right-hand side as an item of its own. The batch has fewer
/// than max_batch_rank dimensions.
void with_sides_as_items(const SquareProblem& problem, shoal_dtype dtype,
                         const vendor::SquareRun& run);

/// Runs passes on the calling thread, or if `spread` on as many as are worth waking.
template <class Work>
vendor::Runner<Work> pass_runner(shoal_dtype dtype, bool spread);

}  // namespace shoal::cpu
