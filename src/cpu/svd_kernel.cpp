// The CPU's SVD kernels. This file is compiled once for each instruction set.
#include "cpu/svd.hpp"

#include <optional>

#include "cpu/decompose.hpp"
#include "cpu/svd_sink.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::cpu {
namespace {

constexpr int block_columns = 8;

SvdSettings settings_of(const SvdProblem& problem) {
  return {problem.vectors, problem.full, problem.transposed, problem.max_sweeps, problem.tolerance};
}

template <class Tile>
void load(const Group<RealOf<typename Tile::Value>>& group, const Operand& operand, Tile& a,
          typename Tile::Value* scratch) {
  const Image image(scratch, operand, a.slots(), a.columns());
  group.load(operand, image);
  assign(a, [&](int i, int j) { return image(i, j); });
}

/// For square matrices of a size known at compile time.
template <class Real, int N>
[[gnu::flatten]] void run_fixed(const void* erased, Offset first, Offset last, void* scratch) {
  const auto& problem = *static_cast<const SvdProblem*>(erased);
  const SvdSettings settings{problem.vectors, false, false, problem.max_sweeps, problem.tolerance};
  for (; first < last; first += lanes_of<Real>) {
    Solo team;
    RegisterTile<Real, Solo, N, N> a(team, N);
    RegisterTile<Real, Solo, N, N> v(team, N);
    Array<Real, svd_work_reals(N)> storage;
    const SvdWork<Real> work(storage.items, N);
    Array<Real, N> values;
    Array<Real, N> ranks;
    const Group<Real> group(problem.batch, first, last);
    const SvdSink<Real, Fixed<N>> sink{problem,      group,      {}, static_cast<Real*>(scratch),
                                       values.items, ranks.items};
    load(group, problem.a, a, sink.scratch);
    finish_svd(decompose<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, work, settings), a, v, v, work,
               settings, sink);
  }
}

/// Where the parts of a thread's scratch begin, in values.
struct Scratch {
  Offset pitch;  // odd, so that a column does not fall in one cache set
  Offset v, r, block, image, work, values, ranks, end;  // the iteration keeps to those before block

  explicit Scratch(const SvdProblem& problem) {
    const Offset m = problem.rows;
    const int n = problem.columns;
    pitch = n | 1;
    v = m * pitch;
    r = v + (problem.vectors ? n * pitch : 0);
    block = r + (uses_qr_first(problem.rows, n, problem.asks_for_jacobi()) ? n * pitch : 0);
    image = block + (problem.full ? m * block_columns : 0);
    work = image + m * max(n, problem.full ? block_columns : 0);
    values = work + svd_work_reals(n);
    ranks = values + n;
    end = ranks + n;
  }
};

template <class Value>
void run_any(const void* erased, Offset first, Offset last, void* scratch) {
  using Real = RealOf<Value>;
  using Tile = ScratchTile<Value>;
  const auto& problem = *static_cast<const SvdProblem*>(erased);
  const int m = problem.rows;
  const int n = problem.columns;
  const Scratch at(problem);
  auto* const base = static_cast<Value*>(scratch);
  Solo team;
  Tile a{team, m, base, m, n, at.pitch, {}};
  Tile v{team, n, base + at.v, n, n, at.pitch, {}};
  Tile r{team, n, base + at.r, n, n, at.pitch, {}};
  Tile block{team, m, base + at.block, m, min(block_columns, m - n), block_columns, {}};
  const SvdWork<Value> work(reinterpret_cast<Real*>(base + at.work), n);
  for (; first < last; first += lanes_of<Real>) {
    const Group<Real> group(problem.batch, first, last);
    const SvdSink<Value, int> sink{problem,
                                   group,
                                   n,
                                   base + at.image,
                                   reinterpret_cast<Real*>(base + at.values),
                                   reinterpret_cast<IndexOf<Value>*>(base + at.ranks)};
    load(group, problem.a, a, sink.scratch);
    const SvdSettings settings = settings_of(problem);
    finish_svd(decompose_in_scratch(a, v, r, work, settings), a, v, block, work, settings, sink);
  }
}

double operations(const SvdProblem& problem) {
  const double m = problem.rows;
  const double n = problem.columns;
  return 200 + n * n * (100 + (problem.vectors ? 8 * (m + n) : 2 * m)) +
         (problem.full ? 2 * m * m * (n + 1) : 0);
}

template <class Real, int N = tuning::largest_fixed_size>
Kernel fixed_kernel(const SvdProblem& problem) {
  if constexpr (N > 2) {
    if (problem.columns < N) return fixed_kernel<Real, N - 1>(problem);
  }
  return {run_fixed<Real, N>, lanes_of<Real>, operations(problem), N * N * sizeof(Real)};
}

template <class Value>
Kernel any_kernel(const SvdProblem& problem) {
  return {run_any<Value>, lanes_of<RealOf<Value>>, operations(problem),
          Scratch(problem).end * sizeof(Value)};
}

template <class Real>
std::optional<Kernel> find_fixed_kernel(const SvdProblem& problem) {
  const int n = problem.columns;
  if (problem.rows != n || n < 2 || n > tuning::largest_fixed_size) return std::nullopt;
  return fixed_kernel<Pack<Real, 2>>(problem);
}

}  // namespace

template <>
Kernel svd_kernel<Isa::SHOAL_ISA>(const SvdProblem& problem, shoal_dtype dtype) {
  std::optional<Kernel> fixed;
  if (dtype == SHOAL_FLOAT32) fixed = find_fixed_kernel<float>(problem);
  if (dtype == SHOAL_FLOAT64) fixed = find_fixed_kernel<double>(problem);
  if (fixed) return *fixed;
  return with_lane_value(dtype, problem.rows, Scratch(problem).block, problem.batch.count,
                         [&]<class Value>(Value*) { return any_kernel<Value>(problem); });
}

}  // namespace shoal::cpu
