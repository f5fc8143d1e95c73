#include "routes/strips.hpp"

#include <array>

#include "base/array.hpp"
#include "base/integers.hpp"
#include "routes/batches.hpp"
#include "shoal/algo/stack.hpp"

namespace shoal::routes {
namespace {

/// A stack may take this part of the input's memory, unless one matrix's takes more, or it is tiny.
constexpr double stack_share = 0.04;
constexpr Offset free_stack_bytes = 1 << 20;

/// `count` strips, of which the first `longer` have a granule more than `rows`.
struct Cut {
  int granule;
  int count;
  int rows;
  int longer;

  Cut(const FitProblem& problem, int most) {
    // Whole groups of four rows keep the strips of a dense matrix aligned.
    granule = problem.rows % 4 == 0 ? 4 : 1;
    if (problem.stacked) granule = stack_block_rows(problem.columns, problem.weighted);
    const int granules = problem.rows / granule;
    const int fewest = divide_up(granules, most / granule);
    // Strips of one length take one launch.
    count = fewest;
    while (count <= fewest + fewest / 8 && granules % count != 0) ++count;
    if (granules % count != 0) count = fewest;
    rows = granules / count * granule;
    longer = granules % count;
  }
};

/// Runs the problem on each strip. Its r, x, seed and new_weights are stacks, with `stack_rows`
/// rows for each.
void run_on_strips(const HouseholderProblem& whole, const Cut& cut, int stack_rows,
                   Kernels& kernels) {
  const int bytes = item_bytes(kernels.dtype);
  const int real_bytes = item_bytes(real_dtype(kernels.dtype));
  const auto run = [&](int first, int count, int rows, Offset first_row) {
    if (count == 0) return;
    HouseholderProblem strips = whole;
    strips.rows = rows;
    strips.rank = strips.status = strips.residuals = {};
    const NewDimension by_strip(strips.batch, count);
    const auto slice = [&](Operand& operand, Offset stride, int size, bool is_stack) {
      operand =
          advanced(operand, (is_stack ? Offset{first} * stack_rows : first_row) * stride * size);
      by_strip.add_to(operand, (is_stack ? stack_rows : rows) * stride);
    };
    for (Operand* tall : {&strips.a, &strips.b, &strips.q})
      slice(*tall, tall->row_stride, bytes, false);
    for (Operand* stack : {&strips.r, &strips.x, &strips.seed})
      slice(*stack, stack->row_stride, bytes, true);
    slice(strips.weights, whole.weights.column_stride, real_bytes, false);
    slice(strips.new_weights, whole.new_weights.column_stride, real_bytes, true);
    kernels.householder(strips);
  };
  run(0, cut.longer, cut.rows + cut.granule, 0);
  run(cut.longer, cut.count - cut.longer, cut.rows, Offset{cut.longer} * (cut.rows + cut.granule));
}

/// Hands out packed row-major operands for a batch.
struct Packer {
  const Batch& batch;
  char* data;
  Offset bytes = 0;

  Operand take(Offset rows, Offset columns, int item_bytes) {
    Operand operand = advanced({data, columns, 1, {}}, bytes);
    Offset stride = rows * columns;
    for (int d = 0; d < batch.rank; ++d) {
      operand.batch_strides[d] = stride;
      stride *= batch.extents[d];
    }
    bytes += round_up(stride * item_bytes, 16);
    return operand;
  }
};

/// Calls run(part, packer) on parts of the batch, with a workspace that holds what pack(packer)
/// takes. for_operands(problem, visit) calls visit(operand, bytes of an entry).
template <class Problem, class ForOperands, class Pack, class Run>
void in_parts(const Problem& problem, Offset input_bytes, Kernels& kernels,
              ForOperands for_operands, Pack pack, Run run) {
  const auto bytes_for = [&](const Batch& batch) {
    Packer packer{batch, nullptr};
    pack(packer);
    return packer.bytes;
  };
  const Batch& batch = problem.batch;
  const int d = longest_dimension(batch);
  const Offset extent = batch.extents[d];
  const Offset budget = std::max(
      free_stack_bytes, static_cast<Offset>(stack_share * static_cast<double>(input_bytes)));
  const Offset step = divide_up(extent, std::max<Offset>(divide_up(bytes_for(batch), budget), 1));
  for (Offset first = 0; first < extent; first += step) {
    const Problem part = part_of(problem, d, first, step, for_operands);
    kernels.with_workspace(bytes_for(part.batch), [&](void* data) {
      Packer packer{part.batch, static_cast<char*>(data)};
      run(part, pack(packer));
    });
  }
}

}  // namespace

void with_condensed(const SpectralProblem& problem, int most, Kernels& kernels,
                    const std::function<void(const SpectralProblem&)>& finish) {
  const int bytes = item_bytes(kernels.dtype);
  const int real_bytes = item_bytes(real_dtype(kernels.dtype));
  const int sides = problem.task == SpectralTask::fit ? problem.sides : 0;
  const Cut cut(problem, most);
  const int stack_rows = stack_block_rows(problem.columns, problem.weighted);
  const int rows = cut.count * stack_rows;

  const auto for_operands = [&](SpectralProblem& p, auto visit) {
    for (Operand* operand : {&p.a, &p.b, &p.x}) visit(*operand, bytes);
    for (Operand* operand : {&p.weights, &p.residuals, &p.values, &p.cutoffs})
      visit(*operand, real_bytes);
    for (Operand* operand : {&p.rank, &p.status}) visit(*operand, sizeof(int));
  };
  const auto pack = [&](Packer& packer) {
    return std::array{packer.take(rows, problem.columns, bytes), packer.take(rows, sides, bytes),
                      problem.weighted ? packer.take(1, rows, real_bytes) : Operand{}};
  };
  const Offset input_bytes = problem.batch.count * problem.rows * (problem.columns + sides) * bytes;
  in_parts(problem, input_bytes, kernels, for_operands, pack,
           [&](SpectralProblem part, auto stack) {
             HouseholderProblem strips = restated(part);
             strips.form.task = HouseholderTask::condense;
             strips.form.has_rcond = 0;
             strips.sides = sides;
             strips.r = part.a = stack[0];
             strips.x = part.b = stack[1];
             strips.new_weights = part.weights = stack[2];
             run_on_strips(strips, cut, stack_rows, kernels);
             part.rows = rows;
             part.stacked = true;
             finish(part);
           });
}

void qr_in_strips(const HouseholderProblem& problem, int most, Kernels& kernels,
                  const std::function<void(const HouseholderProblem&)>& factor_stack) {
  const int bytes = item_bytes(kernels.dtype);
  const int n = problem.columns;
  const Cut cut(problem, most);
  const int stack_rows = stack_block_rows(n, false);
  const bool forms_q = problem.form.mode == QrMode::reduced;

  const auto for_operands = [&](HouseholderProblem& p, auto visit) {
    for (Operand* operand : {&p.a, &p.q, &p.r}) visit(*operand, bytes);
    visit(p.status, sizeof(int));
  };
  const auto pack = [&](Packer& packer) {
    return packer.take(Offset{cut.count} * stack_rows, n, bytes);
  };
  const Offset input_bytes = problem.batch.count * problem.rows * n * bytes;
  in_parts(problem, input_bytes, kernels, for_operands, pack,
           [&](HouseholderProblem part, Operand stack) {
             HouseholderProblem strips = part;
             strips.form.task = HouseholderTask::condense;
             strips.form.mode = QrMode::r;
             strips.q = {};
             strips.r = stack;
             run_on_strips(strips, cut, stack_rows, kernels);

             // Factoring the strips again moves less memory than keeping their factors would.
             strips.form = part.form;
             strips.form.seeded = 1;
             strips.q = part.q;
             strips.r = {};
             strips.seed = stack;

             part.rows = cut.count * stack_rows;
             part.form.stacked = 1;
             part.stacked = true;
             part.a = stack;
             if (forms_q) part.q = stack;
             factor_stack(part);
             if (forms_q) run_on_strips(strips, cut, stack_rows, kernels);
           });
}

}  // namespace shoal::routes
