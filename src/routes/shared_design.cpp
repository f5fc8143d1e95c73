#include "routes/shared_design.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "base/array.hpp"
#include "base/integers.hpp"
#include "routes/batches.hpp"

namespace shoal::routes {
namespace {

constexpr double least_budget = 1 << 20;
constexpr double most_budget = 1 << 28;

bool has_row_factors(const FitProblem& problem) { return problem.weighted || problem.is_wide(); }

double workspace_budget(const FitProblem& problem, int entry_bytes) {
  const double input = 1.0 * problem.batch.count * problem.sides * problem.rows * entry_bytes;
  return std::clamp(input / 20, least_budget, most_budget);
}

DesignLayout design_layout(const FitProblem& problem, int entry_bytes, int real_bytes,
                           const Streaming& streaming) {
  const auto padded_rows = round_up<Offset>(problem.rows, streaming.left_run);
  const auto padded_columns = round_up<Offset>(problem.columns, streaming.right_run);
  DesignLayout at{};
  at.right = round_up(padded_rows * entry_bytes, 16);
  at.middle = at.right + round_up(padded_columns * entry_bytes, 16);
  const Offset middle_rows = has_row_factors(problem) ? problem.shorter() : 0;
  at.pitch = at.middle + round_up(round_up(middle_rows, streaming.right_run) * entry_bytes, 16);
  at.row_factors = at.pitch * problem.shorter();
  at.exponents = at.row_factors + round_up(padded_rows * real_bytes, 16);
  at.verdict = at.exponents + round_up((padded_columns + 1) * real_bytes, 16);
  at.bytes = at.verdict + round_up(sizeof(DesignVerdict), 16);
  return at;
}

/// A batch dimension, or that of the sides.
struct Dimension {
  enum Index { b, x, residuals, rank, status, designs, count };
  Offset extent;
  std::array<Offset, count> strides;

  [[nodiscard]] bool continues(const Dimension& inner) const {
    return std::ranges::equal(strides, inner.strides, [&](Offset outer_stride, Offset stride) {
      return outer_stride == stride * inner.extent;
    });
  }
};

/// In the order of b's memory, with those merged that can be.
std::vector<Dimension> merged(std::vector<Dimension> dimensions) {
  std::ranges::stable_sort(dimensions, {}, [](const Dimension& dimension) {
    const Offset stride = dimension.strides[Dimension::b];
    return std::pair(stride == 0, std::abs(stride));
  });
  std::vector<Dimension> result;
  for (const Dimension& dimension : dimensions) {
    if (!result.empty() && dimension.continues(result.back())) {
      result.back().extent *= dimension.extent;
    } else {
      result.push_back(dimension);
    }
  }
  return result;
}

Batch batch_over(const std::vector<Dimension>& dimensions) {
  Batch batch{1, std::max(static_cast<int>(dimensions.size()), 1), {1}};
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    batch.extents[d] = dimensions[d].extent;
    batch.count *= dimensions[d].extent;
  }
  return batch;
}

Operand operand_over(const std::vector<Dimension>& dimensions, const Operand& source,
                     Dimension::Index index) {
  Operand operand{source.data, source.row_stride, source.column_stride, {}};
  for (std::size_t d = 0; d < dimensions.size(); ++d)
    operand.batch_strides[d] = dimensions[d].strides[index];
  return operand;
}

}  // namespace

bool sharing_pays(const FitProblem& problem, shoal_dtype dtype, const SharingCosts& costs) {
  const Offset designs = problem.designs();
  if (problem.batch.count / designs * problem.sides < costs.least_vectors) return false;
  // Such a call is promised no workspace, and bits that do not depend on the batch.
  if (designs == problem.batch.count && problem.longer() <= 64 && problem.sides <= 64) return false;
  // In sweeps over a matrix: QR takes one for each column, as does each side. An SVD takes several
  // times as long as QR, and more unless the matrix is slender.
  const double k = problem.shorter();
  const double svd = costs.svd_handicap * k * (4 + 10 * k / problem.longer());
  const double factor_bytes =
      k * designs * (1.0 * problem.rows + problem.columns) * item_bytes(dtype);
  const double chunks = std::ceil(factor_bytes / workspace_budget(problem, item_bytes(dtype)));
  const double svds =
      std::max<double>(designs, std::min<double>(chunks, designs) * costs.side_by_side);
  return std::max(problem.batch.count, costs.side_by_side) * (k + problem.sides) >= svds * svd;
}

SharedDesignRoute::SharedDesignRoute(const FitProblem& problem, shoal_dtype dtype,
                                     const Streaming& streaming)
    : problem_(problem),
      entry_bytes_(item_bytes(dtype)),
      real_bytes_(item_bytes(real_dtype(dtype))),
      streaming_(streaming),
      layout_(design_layout(problem, entry_bytes_, real_bytes_, streaming)) {
  for (int d = 1; d < problem.batch.rank; ++d) {
    if (problem.designs_along(d) > problem.designs_along(cut_)) cut_ = d;
  }
  const Offset designs = problem.designs();
  const Offset along = problem.designs_along(cut_);
  const auto budget = static_cast<Offset>(workspace_budget(problem, entry_bytes_));
  const Offset fitting = std::max<Offset>(budget / layout_.bytes / (designs / along), 1);
  chunk_extent_ =
      fitting >= along ? problem.batch.extents[cut_] : divide_up(along, divide_up(along, fitting));
}

std::size_t SharedDesignRoute::workspace_bytes() const {
  return chunk(0).designs() * layout_.bytes;
}

void SharedDesignRoute::run(const SharedDesignRunner& runner, void* workspace) const {
  for (Offset first = 0; first < problem_.batch.extents[cut_]; first += chunk_extent_) {
    const FitProblem part = chunk(first);
    Operand designs{workspace, 0, 0, {}};
    Offset bytes = layout_.bytes;
    for (int d = 0; d < part.batch.rank; ++d) {
      designs.batch_strides[d] = part.designs_along(d) > 1 ? bytes : 0;
      bytes *= part.designs_along(d);
    }
    runner.clear(workspace, bytes);
    runner.factor(factoring(part, designs));
    const SharedDesignProblem vectors =
        restated(part, designs, streaming_.keeps_sides ? 1 : part.sides);
    if (vectors.has_sides) runner.run(SharedDesignPass::begin, restated(part, designs, 1));
    runner.run(SharedDesignPass::solve, vectors);
    if (vectors.has_sides) runner.run(SharedDesignPass::spread, vectors);
  }
}

FitProblem SharedDesignRoute::chunk(Offset first) const {
  return part_of(problem_, cut_, first, chunk_extent_, [&](FitProblem& part, auto visit) {
    for (Operand* operand : {&part.a, &part.b, &part.x}) visit(*operand, entry_bytes_);
    for (Operand* operand : {&part.weights, &part.residuals}) visit(*operand, real_bytes_);
    for (Operand* operand : {&part.rank, &part.status}) visit(*operand, sizeof(int));
  });
}

SpectralProblem SharedDesignRoute::factoring(const FitProblem& part, const Operand& designs) const {
  std::vector<int> kept;
  for (int d = 0; d < part.batch.rank; ++d) {
    if (part.designs_along(d) > 1) kept.push_back(d);
  }
  const auto distinct = [&](const Operand& source, Offset unit = 1) {
    Operand operand{source.data, source.row_stride, source.column_stride, {}};
    for (std::size_t d = 0; d < kept.size(); ++d)
      operand.batch_strides[d] = source.batch_strides[kept[d]] / unit;
    return operand;
  };
  const auto place = [&](Offset start, Offset unit, Offset column_stride = 1) {
    Operand operand = distinct(designs, unit);
    operand.data = static_cast<char*>(designs.data) + start;
    operand.row_stride = 1;
    operand.column_stride = column_stride;
    return operand;
  };

  SpectralProblem result{};
  result.task = SpectralTask::factors;
  result.rows = part.rows;
  result.columns = part.columns;
  result.weighted = part.weighted;
  result.rcond = part.rcond;
  result.batch = {part.designs(), std::max(static_cast<int>(kept.size()), 1), {1}};
  for (std::size_t d = 0; d < kept.size(); ++d)
    result.batch.extents[d] = part.batch.extents[kept[d]];
  result.a = distinct(part.a);
  result.weights = distinct(part.weights);
  result.rank = place(layout_.verdict + offsetof(DesignVerdict, rank), sizeof(int));
  result.status = place(layout_.verdict + offsetof(DesignVerdict, status), sizeof(int));
  const Offset pitch = layout_.pitch / entry_bytes_;
  result.factors.left = place(0, entry_bytes_, pitch);
  result.factors.right = place(layout_.right, entry_bytes_, pitch);
  result.factors.middle = place(layout_.middle, entry_bytes_, pitch);
  result.factors.row_factors = place(layout_.row_factors, real_bytes_);
  result.factors.exponents = place(layout_.exponents, real_bytes_);
  return result;
}

SharedDesignProblem SharedDesignRoute::restated(const FitProblem& part, const Operand& designs,
                                                int sides) const {
  // In the order of Dimension::Index.
  const std::array operands{&part.b, &part.x, &part.residuals, &part.rank, &part.status, &designs};
  std::vector<Dimension> lines;
  std::vector<Dimension> vectors;
  if (sides > 1) {
    const Offset residuals = part.residuals.data != nullptr ? part.residuals.column_stride : 0;
    vectors.push_back({sides, {part.b.column_stride, part.x.column_stride, residuals}});
  }
  for (int d = 0; d < part.batch.rank; ++d) {
    Dimension dimension{part.batch.extents[d], {}};
    std::ranges::transform(operands, dimension.strides.begin(), [&](const Operand* operand) {
      return operand->data != nullptr ? operand->batch_strides[d] : 0;
    });
    if (dimension.extent > 1) (part.designs_along(d) > 1 ? lines : vectors).push_back(dimension);
  }
  vectors = merged(vectors);
  if (!vectors.empty() && vectors[0].extent >= streaming_.long_line) {
    lines.insert(lines.end(), vectors.begin() + 1, vectors.end());
    vectors.resize(1);
  }
  lines = merged(lines);

  const auto over_both = [&](Dimension::Index index) {
    return VectorOperand{operand_over(vectors, *operands.at(index), index),
                         operand_over(lines, {}, index)};
  };
  return {.rows = part.rows,
          .columns = part.columns,
          .has_row_factors = has_row_factors(part),
          .has_sides = sides > 1,
          .kept_sides = streaming_.keeps_sides ? part.sides : 1,
          .lines = batch_over(lines),
          .vectors = batch_over(vectors),
          .layout = layout_,
          .designs = operand_over(lines, designs, Dimension::designs),
          .b = over_both(Dimension::b),
          .x = over_both(Dimension::x),
          .residuals = over_both(Dimension::residuals),
          .rank = over_both(Dimension::rank),
          .status = over_both(Dimension::status)};
}

}  // namespace shoal::routes
