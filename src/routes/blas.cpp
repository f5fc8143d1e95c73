#include "routes/blas.hpp"

#include <algorithm>

#include "base/array.hpp"
#include "base/integers.hpp"
#include "routes/batches.hpp"

namespace shoal::routes {
namespace {

using Copies = std::array<vendor::BlasAdaptation::Copy, 3>;
using Copy = vendor::BlasAdaptation::Copy;

constexpr Offset longest_side = Offset{1} << 30;

std::array<Operand*, 3> operands_of(BlasProblem& p) { return {&p.a, &p.b, &p.c}; }

void drop_dimension(BlasProblem& problem, int d) {
  Batch& batch = problem.batch;
  batch.count /= batch.extents[d];
  const auto erase = [&](Offset* list, Offset last) {
    *std::copy(list + d + 1, list + batch.rank, list + d) = last;
  };
  erase(batch.extents, 1);
  for (Operand* operand : operands_of(problem)) erase(operand->batch_strides, 0);
  batch.rank = std::max(batch.rank - 1, 1);
}

/// Whether each column of C depends on A and on its own column alone.
bool has_free_columns(const BlasForm& form) {
  return form.is_plain() || (form.task == BlasTask::solve && form.a.storage == Storage::full);
}

void set_columns(BlasForm& form, int columns) {
  for (Structure* shape : {&form.b, &form.c}) {
    shape->columns = columns;
    shape->above = columns - 1;
  }
}

/// Items that share a matrix of some size become the columns of one, so that each of its entries
/// is fetched once for several of them.
bool try_joining(BlasProblem& problem, int long_side) {
  constexpr Offset smallest_matrix = 65;
  const Offset columns = problem.form.columns();
  if (!has_free_columns(problem.form) || problem.form.a.array_size() < smallest_matrix)
    return false;
  for (int d = 0; d < problem.batch.rank; ++d) {
    const auto continues = [&](const Operand& operand) {
      return columns == 1 || operand.batch_strides[d] == columns * operand.column_stride;
    };
    const Offset joined = columns * problem.batch.extents[d];
    // Each short length would need a kernel of its own.
    const bool is_long = std::max<Offset>(joined, problem.form.size()) >= long_side;
    if (problem.a.batch_strides[d] != 0 || joined == columns || !is_long || joined > longest_side ||
        !continues(problem.b) || !continues(problem.c)) {
      continue;
    }
    for (Operand* operand : {&problem.b, &problem.c}) {
      if (columns == 1) operand->column_stride = operand->batch_strides[d];
    }
    set_columns(problem.form, static_cast<int>(joined));
    drop_dimension(problem, d);
    return true;
  }
  return false;
}

/// Many columns that share a small matrix become items.
bool try_folding(const BlasProblem& problem, BlasKernels& kernels) {
  const BlasForm& form = problem.form;
  if (!has_free_columns(form) || form.columns() < kernels.long_side) return false;
  const int each = kernels.columns_to_fold(problem);
  if (each == 0) return false;
  const auto run = [&](Offset first, Offset items, int columns) {
    if (items == 0) return;
    BlasProblem part = problem;
    for (Operand* operand : {&part.b, &part.c})
      *operand = advanced(*operand, first * operand->column_stride * item_bytes(kernels.dtype));
    set_columns(part.form, columns);
    const NewDimension by_item(part.batch, items);
    by_item.add_to(part.a, 0);
    for (Operand* operand : {&part.b, &part.c})
      by_item.add_to(*operand, columns * operand->column_stride);
    kernels.own(part);
  };
  const int rest = form.columns() % each;
  run(0, form.columns() / each, each);
  run(form.columns() - rest, rest, 1);
  return true;
}

/// Calls run(part) on batches of one dimension and at most `most` items.
template <class Run>
void in_lines(const BlasProblem& problem, Offset most, shoal_dtype dtype, Run run) {
  const Batch& batch = problem.batch;
  const int d = longest_dimension(batch);
  Batch others = batch;
  others.extents[d] = 1;
  for (Offset line = 0; line < batch.count / batch.extents[d]; ++line) {
    for (Offset first = 0; first < batch.extents[d]; first += most) {
      BlasProblem part = problem;
      const Offset count = std::min(most, batch.extents[d] - first);
      part.batch = {count, 1, {count}};
      for (Operand* operand : operands_of(part)) {
        const Offset stride = operand->batch_strides[d];
        const Offset start = matrix_offset(others, *operand, line) + first * stride;
        *operand = advanced(*operand, start * item_bytes(dtype));
        operand->batch_strides[0] = stride;
      }
      run(part);
    }
  }
}

/// A copy is a product with the identity.
void copy(const Batch& batch, const Structure& shape, const Operand& from, const Operand& to,
          Copy how, BlasKernels& kernels) {
  const Structure identity{shape.rows,    shape.rows, 0, 0, MatrixKind::triangular,
                           Storage::band, 0,          1};
  const Structure plain = Structure::plain(shape.rows, shape.columns);
  BlasForm form{BlasTask::product, identity, plain, plain};
  form.b.conjugated = how == Copy::conjugate;
  kernels.own({form, Complex<double>(1), Complex<double>(0), batch, {}, from, to});
}

/// Calls run(part) on lines of the batch, with these operands replaced by column-major copies.
template <class Run>
void with_copies(const BlasProblem& problem, const Copies& copies, BlasKernels& kernels, Run run) {
  const BlasForm& form = problem.form;
  const std::array shapes{form.a, form.b, form.c};
  const int bytes = item_bytes(kernels.dtype);
  std::array<Offset, 3> sizes{};
  for (int k = 0; k < 3; ++k) {
    if (copies.at(k) != Copy::none) sizes.at(k) = round_up(shapes.at(k).array_size(), 16 / bytes);
  }
  const Offset item = (sizes[0] + sizes[1] + sizes[2]) * bytes;
  if (item == 0) return in_lines(problem, std::numeric_limits<int>::max(), kernels.dtype, run);

  const Offset most = std::clamp<Offset>(kernels.workspace_bytes / item, 1, problem.batch.count);
  kernels.with_workspace(most * item, [&](void* workspace) {
    in_lines(problem, most, kernels.dtype, [&](BlasProblem part) {
      const Operand target = part.c;
      Offset used = 0;
      for (int k = 0; k < 3; ++k) {
        if (copies.at(k) == Copy::none) continue;
        Operand& operand = *operands_of(part).at(k);
        const Operand packed = advanced({workspace, 1, shapes.at(k).rows, {sizes.at(k)}}, used);
        used += most * sizes.at(k) * bytes;
        if (k < 2 || part.reads_c() || form.in_place != 0)
          copy(part.batch, shapes.at(k), operand, packed, copies.at(k), kernels);
        operand = packed;
      }
      run(part);
      if (copies[2] != Copy::none) copy(part.batch, form.c, part.c, target, copies[2], kernels);
    });
  });
}

bool try_library(const BlasProblem& problem, BlasKernels& kernels) {
  if (!kernels.prefers_library(problem)) return false;
  const auto adapted = vendor::adapt(problem, kernels.dtype);
  if (!adapted) return false;
  with_copies(adapted->problem, adapted->copies, kernels, [&](const BlasProblem& part) {
    kernels.library(vendor::invocation(adapted->routine, part, kernels.dtype));
  });
  return true;
}

}  // namespace

void blas(const BlasProblem& given, BlasKernels& kernels) {
  BlasProblem problem = given;
  const bool turns = problem.form.is_plain();
  if (problem.batch.count > 1 && !try_joining(problem, kernels.long_side) && turns) {
    BlasProblem turned = transposed(problem);
    if (try_joining(turned, kernels.long_side)) problem = turned;
  }
  if (problem.form.size() >= kernels.long_side &&
      (try_folding(problem, kernels) || (turns && try_folding(transposed(problem), kernels)))) {
    return;
  }
  if (try_library(problem, kernels)) return;
  if (problem.form.in_place == 0 || kernels.works_in_place(problem)) return kernels.own(problem);
  problem.form.in_place = 0;
  with_copies(problem, {Copy::none, Copy::plain, Copy::none}, kernels,
              [&](const BlasProblem& part) { kernels.own(part); });
}

}  // namespace shoal::routes
