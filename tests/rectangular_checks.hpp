// The contract of the functions in <shoal/rectangular.hpp> as checks, for any way of running them.
#pragma once

#include "ops/rectangular.hpp"
#include "support/rectangular_arrays.hpp"

namespace shoal::test {

using support::QrForm;
using support::RectangularFunction;
using support::RectangularTask;

/// Only the one that the task calls is needed.
struct RectangularBackEnd {
  ops::FitBackEnd fit{};
  ops::QrBackEnd qr{};
  ops::SpectralBackEnd spectral{};
};

/// Where the arrays are, what runs on them, and the call.
struct RectangularRunner {
  Device device;
  RectangularBackEnd back_end;
  shoal_dtype dtype;
  RectangularTask task;
  int rows;
  int columns;
  int sides = 1;  // for lstsq
  shoal_layout layout = SHOAL_ROW_MAJOR;
  /// The most hard problems to try. By default all 60 to 100 of them, or as few as 6 if large.
  int items = 0;
};

/// All that can be checked with one kernel: every call is on dense arrays of the runner's shape and
/// layout, with a matrix for each item. It is the next two, and up to 32 x 32 the third.
void expect_contract(const RectangularRunner& runner);

/// On hard problems, against a reference in long double; with an rcond, against LAPACK too.
void expect_accurate(const RectangularRunner& runner);
/// Spoils every other item, and expects the rest to keep their bits.
void expect_failures_apart(const RectangularRunner& runner);
/// Shuffles `copies` of each hard problem into a batch of this layout.
void expect_same_bits_elsewhere(const RectangularRunner& runner, shoal_layout layout,
                                int copies = 1);
void expect_same_bits_alone(const RectangularRunner& runner);

/// Batches of one item, which a back end may spread over many threads.
void expect_lone_problems(const RectangularRunner& runner);
/// Every other matrix of larger arrays, backwards, and without their last row and column.
void expect_padding_kept(const RectangularRunner& runner);
/// For a runner with no rows, columns or sides, and for a batch of no items.
void expect_empty(const RectangularRunner& runner);

// For lstsq.

/// One matrix for `count` items, each with its own weights if the task has them.
void expect_shared_design(const RectangularRunner& runner, int count);
/// Inputs that each vary along one, both or neither of the dimensions of an outer x inner batch.
void expect_broadcast(const RectangularRunner& runner, int outer, int inner);
/// One vector for a batch of matrices.
void expect_shared_vector(const RectangularRunner& runner);

}  // namespace shoal::test
