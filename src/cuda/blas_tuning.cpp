// Which route a BLAS problem takes on a GPU. Measured with bench/shoal_tune on an H100.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "base/array.hpp"
#include "base/integers.hpp"
#include "cuda/blas.hpp"

namespace shoal::cuda {
namespace {

/// Up to this size, a call needs neither cuBLAS nor workspace.
constexpr int largest_own = 64;
/// A matrix up to this size is as cheap to fetch for each patch as for each block.
constexpr int largest_tiny = 8;
/// Several blocks must fit a multiprocessor, so that some load while others work.
constexpr Offset block_bytes = 12 << 10;
constexpr Offset bytes_in_flight = 64 << 10;  // on a multiprocessor
constexpr Offset largest_staged_bytes = 104 << 10;
constexpr Offset launch_work = 1 << 17;  // multiplications

/// Whether the patches of an item can all run at once, from where it lies.
bool is_one_step(const BlasForm& form) {
  return form.task != BlasTask::solve && form.in_place == 0;
}

bool is_closer(Offset stride, Offset other) {
  return stride != 0 && (other == 0 || std::abs(stride) < std::abs(other));
}

/// The way in which an array's entries are closest.
Order order_of(const BlasProblem& problem, const Structure& shape, const Operand& operand) {
  const Offset down = shape.array_rows() > 1 ? operand.row_stride : 0;
  const Offset across = shape.array_columns() > 1 ? operand.column_stride : 0;
  if (problem.batch.extents[0] >= interleaved_items / 2 &&
      is_closer(operand.batch_strides[0], down) && is_closer(operand.batch_strides[0], across)) {
    return Order::batch;
  }
  return is_closer(down, across) ? Order::columns : Order::rows;
}

/// Patches of at most `most` lines, as even as can be.
int patch_side(int extent, int most) { return divide_up(extent, divide_up(extent, most)); }

BlasRoute direct_route(const BlasProblem& problem, int bytes) {
  const BlasForm& form = problem.form;
  const Structure& a = form.a;
  BlasRoute route{0, 128, 1, 1, 1, order_of(problem, form.c, problem.c)};
  const bool solves = form.task == BlasTask::solve;
  if (form.is_level_3()) {
    const bool plenty = problem.batch.count * form.rows() * form.columns() >= 1 << 22;
    const int most = plenty && bytes == 4 && form.depth() > largest_own ? 8 : 4;
    route.patch_rows = patch_side(form.rows(), most);
    route.patch_columns = patch_side(form.columns(), most);
  } else if (a.is_plain() && form.depth() <= 1) {
    (route.order == Order::columns ? route.patch_columns : route.patch_rows) = 8;
  } else if (a.has_entries()) {
    const Order order = order_of(problem, a, problem.a);
    if (order == Order::batch) route.order = order;
    // A team reads along a row of A, if that is the way of its memory or of half of it, or if it
    // must find one unknown after another.
    const bool by_lines = (order == Order::rows) != (a.storage != Storage::full && a.turned == 0);
    const bool along_rows = a.storage == Storage::band ? order == Order::columns : by_lines;
    const int terms = std::min(a.below + a.above + 1, a.columns);
    if (order != Order::batch && terms >= 16 && (along_rows || solves || a.is_mirrored()))
      route.team = terms >= 512 || solves ? 32 : (terms >= 128 ? 16 : 8);
    // Finding an item costs much, so a patch has several rows if there are enough to go round.
    const bool plenty = problem.batch.count * form.rows() >= 1 << 17;
    if (solves ? a.storage != Storage::band : a.is_plain() && plenty) route.patch_rows = 4;
  }
  return route;
}

int items_for_block(const BlasProblem& problem, int bytes) {
  const BlasForm& form = problem.form;
  const Offset a = problem.shares(problem.a) ? 0 : form.a.array_size() * bytes;
  const Offset b = problem.shares(problem.b) || form.gram != 0 ? 0 : form.b.array_size() * bytes;
  const Offset c = form.c.array_size() * bytes;
  // Few threads work on a solve, and for long. And each block loads what the items share.
  const Offset shared = form.entries() * bytes - (a + b + c);
  const Offset room =
      form.task == BlasTask::solve || 4 * shared > block_bytes ? 3 * block_bytes : block_bytes;
  auto items = static_cast<int>(std::bit_floor<unsigned>(std::max<Offset>(room / (a + b + c), 1)));
  // Wide copies need each block's share to start at a multiple of 16 bytes.
  while (items * std::max({a, b, c}) % 16 != 0 && 2 * items * (a + b + c) <= 4 * block_bytes)
    items *= 2;
  return items;
}

BlasRoute staged_route(const BlasProblem& problem, shoal_dtype dtype) {
  const int bytes = item_bytes(dtype);
  const BlasForm& form = problem.form;
  const int n = form.rows();
  const bool solves = form.task == BlasTask::solve;
  BlasRoute route{1, 128, 1, 1, 1};
  if (solves && form.a.storage == Storage::band) {
    if (form.a.below + form.a.above >= 4) route.team = form.a.below + form.a.above >= 8 ? 4 : 2;
  } else if (solves) {
    route.patch_rows = patch_side(n, 4);
    route.patch_columns = form.columns() >= 32 && bytes < 16 ? 2 : 1;
    if (form.columns() < 8 && n >= 16) route.team = n >= 48 ? 16 : 4;
  } else if (form.c.storage == Storage::packed) {
    route.patch_rows = patch_side(n, 4);
  } else if (form.a.is_plain() && form.depth() == 1 && bytes > 4) {
    route.patch_rows = patch_side(n, 2);
    route.patch_columns = patch_side(form.columns(), 2);
  } else if (form.a.is_plain() && form.columns() > 1) {
    const bool large = std::min({n, form.columns(), form.depth()}) >= 48 && bytes < 16;
    route.patch_rows = patch_side(n, large ? 8 : (n >= 16 ? 4 : 2));
    route.patch_columns = patch_side(form.columns(), 4);
    if (form.task == BlasTask::update && !large) route.patch_rows = route.patch_columns;
  }
  if (solves) {
    route.shortest_padded = 32;
  } else if (form.is_level_3() && std::min(n, form.columns()) >= 16) {
    const bool is_even = form.columns() * bytes % 16 == 0;
    route.skips_c =
        form.task == BlasTask::update || !is_even || is_complex(dtype) || form.size() > largest_own;
    // The threads of a warp then share a few rows of A, and read along those of B.
    if (form.columns() >= 32 && form.gram == 0 && problem.b.column_stride == 1 &&
        problem.c.column_stride == 1)
      route.shortest_padded = std::numeric_limits<int>::max();
  }
  route.matrices = items_for_block(problem, bytes);
  if (solves) return route;
  // Threads cost registers, which must leave room for enough loads in flight. But it takes many to
  // pick a triangle out of its square.
  constexpr int registers = 1 << 16;
  const int most = form.is_level_3() ? 128 : 256;
  const Offset affordable = route.matrices * form.entries() * bytes * registers /
                            registers_for(route, form, bytes) / bytes_in_flight;
  const bool picks = form.c.is_mirrored() && form.c.storage == Storage::full;
  route.threads =
      picks ? most
            : static_cast<int>(std::bit_floor<unsigned>(std::clamp<Offset>(affordable, 64, most)));
  if (!form.a.is_plain() && form.a.storage == Storage::full &&
      2 * route.matrices * n <= route.threads && route.threads == most)
    route.team = 2;
  return route;
}

}  // namespace

BlasRoute choose(const BlasProblem& problem, shoal_dtype dtype, const GpuInfo& gpu) {
  const BlasForm& form = problem.form;
  const int bytes = item_bytes(dtype);
  const bool small = form.size() <= largest_own;
  if (form.size() > largest_staged_blas ||
      (!small && form.entries() * bytes > largest_staged_bytes))
    return direct_route(problem, bytes);
  // A call that takes no longer than its launch is not worth compiling a kernel for its shape.
  if (is_one_step(form) &&
      problem.batch.count * form.a.array_size() * form.columns() <= launch_work)
    return direct_route(problem, bytes);
  BlasRoute route = staged_route(problem, dtype);
  // With the batch last, a few items would not fill the lines of memory that they touch.
  const bool batch_last = order_of(problem, form.c, problem.c) == Order::batch;
  if (batch_last && route.matrices * bytes < 64 && form.in_place == 0)
    return direct_route(problem, bytes);
  if (classify(problem.batch, problem.c, form.rows(), form.columns(), bytes, true).dense == 0 ||
      form.c.storage != Storage::full)
    route.skips_c = 0;
  for (; route.matrices > 0; route.matrices /= 2) {
    if (plan_for(problem, dtype, route, gpu)) return route;
  }
  return direct_route(problem, bytes);
}

int columns_to_fold(const BlasProblem& problem) {
  const int size = std::max(problem.form.rows(), problem.form.depth());
  if (size > largest_own) return 0;
  if (size <= largest_tiny && problem.batch.count == 1) return 1;
  return size <= largest_tiny && is_one_step(problem.form) ? 0 : 32;
}

bool prefers_cublas(const BlasProblem& problem, shoal_dtype dtype) {
  const BlasForm& form = problem.form;
  const bool is_thin =
      std::max(std::min(form.rows(), form.columns()), form.depth()) <= largest_tiny;
  if (form.size() <= largest_own || (is_thin && problem.batch.count > 1)) return false;
  const Offset count = problem.batch.count;
  // Of these alone, cuBLAS takes a batch in one call.
  if (form.is_plain() && form.depth() > 1) {
    // Its products work in tiles that a matrix just over 64 x 64 leaves mostly empty.
    const bool is_staged = form.entries() * item_bytes(dtype) <= largest_staged_bytes;
    return form.size() > largest_staged_blas || (form.is_level_3() && (!is_staged || count < 256));
  }
  // A call for each item costs about as much as our kernel takes for this many multiplications.
  const double work = static_cast<double>(form.a.array_size()) * form.columns();
  const double call = form.is_level_3() ? 5e7 : 4e6;
  const bool is_short =
      form.size() <= largest_staged_blas && is_one_step(form) && !form.is_level_3();
  return work > call || (count <= 2 && !is_short);
}

}  // namespace shoal::cuda
