// The CPU's kernels for each SvdTask. This file is compiled once for each instruction set.
#include "cpu/svd.hpp"

#include <optional>

#include "cpu/decompose.hpp"
#include "cpu/lapack_decompose.hpp"
#include "cpu/svd_sink.hpp"
#include "cpu/vendor.hpp"
#include "shoal/algo/polar.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::cpu {
namespace {

constexpr int block_columns = 8;

SvdSettings settings_of(const SvdProblem& problem) {
  return {problem.vectors, problem.transposed, problem.max_sweeps, problem.tolerance};
}

template <class Tile>
void load(const Group<RealOf<typename Tile::Value>>& group, const Operand& operand, bool hermitian,
          Tile& a, typename Tile::Value* scratch) {
  const Image image(scratch, operand, a.slots(), a.columns());
  group.load(operand, image);
  if (!hermitian) return assign(a, image);
  assign(a, [&](int i, int j) { return hermitian_entry(image, i, j); });
}

/// For square matrices of a size known at compile time. Kind is the task or its sibling.
template <class Real, int N, SvdTask Kind>
[[gnu::flatten]] void run_fixed(const void* erased, Offset first, Offset last, void* scratch) {
  const auto& problem = *static_cast<const SvdProblem*>(erased);
  const SvdSettings settings{problem.vectors || is_polar(Kind), false, problem.max_sweeps,
                             problem.tolerance};
  const bool sibling = problem.task != Kind;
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
    load(group, problem.a, is_hermitian(Kind), a, sink.scratch);
    if constexpr (is_hermitian(Kind)) {
      finish_eigh(decompose_hermitian<SvdMethod::two_sided_jacobi>(a, work, settings.vectors), a,
                  work, settings.vectors, sibling, sink);
    } else {
      const auto decomposed = decompose<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, work, settings);
      if constexpr (is_polar(Kind)) {
        finish_polar(decomposed, a, v, work, settings, sibling, sink);
      } else {
        finish_svd(decomposed, a, v, work, settings, sink);
      }
    }
  }
}

/// Whether a matrix that is taken on scalars goes to LAPACK.
bool takes_lapack(const SvdProblem& problem) {
  return suits_lapack(problem.rows, problem.columns) && !problem.asks_for_jacobi();
}

/// Where the parts of a thread's scratch begin, in values.
struct Scratch {
  Offset pitch;  // odd, so that a column does not fall in one cache set
  Offset v, r, block, image, left, work, values, ranks, end;  // the iteration keeps before block

  Scratch(const SvdProblem& problem, bool by_lapack) {
    const Offset m = problem.rows;
    const int n = problem.columns;
    const bool has_v = problem.vectors && !is_hermitian(problem.task);
    const bool has_r =
        by_lapack ? has_v : uses_qr_first(problem.rows, n, problem.asks_for_jacobi());
    pitch = n | 1;
    v = m * pitch;
    r = v + (has_v ? n * pitch : 0);
    block = r + (has_r ? n * pitch : 0);
    image = block + (problem.full ? m * block_columns : 0);
    left = image + m * max(problem.right_size(), problem.full ? max(n, block_columns) : 0);
    work = left + (by_lapack && has_v ? m * (problem.full ? m : n) : 0);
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
  const bool hermitian = is_hermitian(problem.task);
  const bool by_lapack = lanes_of<Real> == 1 && takes_lapack(problem);
  const SvdSettings settings = settings_of(problem);
  const Scratch at(problem, by_lapack);
  auto* const base = static_cast<Value*>(scratch);
  Solo team;
  Tile a{team, m, base, m, n, at.pitch, {}};
  Tile v{team, n, base + at.v, n, n, at.pitch, {}};
  Tile r{team, n, base + at.r, n, n, at.pitch, {}};
  Tile block{team, m, base + at.block, m, min(block_columns, m - n), block_columns, {}};
  const SvdWork<Value> work(reinterpret_cast<Real*>(base + at.work), n);
  const auto decompose = [&] {
    if constexpr (lanes_of<Real> == 1) {
      if (by_lapack && hermitian)
        return decompose_hermitian_by_lapack(a, work.values, settings.vectors);
      if (by_lapack)
        return decompose_by_lapack(a, v, work.values, settings.vectors, base + at.left,
                                   problem.full ? m : n, r.data);
    }
    return hermitian ? decompose_hermitian_in_scratch(a, work, settings.vectors)
                     : decompose_in_scratch(a, v, r, work, settings);
  };
  for (; first < last; first += lanes_of<Real>) {
    const Group<Real> group(problem.batch, first, last);
    const SvdSink<Value, int> sink{problem,
                                   group,
                                   n,
                                   base + at.image,
                                   reinterpret_cast<Real*>(base + at.values),
                                   reinterpret_cast<IndexOf<Value>*>(base + at.ranks)};
    load(group, problem.a, hermitian, a, sink.scratch);
    const Decomposed<Real> decomposed = decompose();
    if (hermitian) {
      finish_eigh(decomposed, a, work, settings.vectors, problem.task != SvdTask::eigh, sink);
    } else if (is_polar(problem.task)) {
      finish_polar(decomposed, a, v, work, settings, problem.task == SvdTask::rotation, sink);
    } else {
      finish_svd(decomposed, a, v, work, settings, sink);
    }
    const Strided<const Value> known{by_lapack ? base + at.left : nullptr, m, 1};
    if (problem.full) finish_basis(decomposed, a, block, known, work, settings, sink);
  }
}

double operations(const SvdProblem& problem) {
  const double m = problem.rows;
  const double n = problem.columns;
  const double of_svd = 200 + n * n * (100 + (problem.vectors ? 8 * (m + n) : 2 * m));
  return of_svd / (is_hermitian(problem.task) ? 2 : 1) + (problem.full ? 2 * m * m * (n + 1) : 0);
}

template <class Real, int N = tuning::largest_fixed_size>
Kernel fixed_kernel(const SvdProblem& problem) {
  if constexpr (N > 2) {
    if (problem.columns < N) return fixed_kernel<Real, N - 1>(problem);
  }
  auto* run = run_fixed<Real, N, SvdTask::svd>;
  if (is_hermitian(problem.task)) run = run_fixed<Real, N, SvdTask::eigh>;
  if (is_polar(problem.task)) run = run_fixed<Real, N, SvdTask::polar>;
  return {run, lanes_of<Real>, operations(problem), N * N * sizeof(Real)};
}

template <class Value>
Kernel any_kernel(const SvdProblem& problem) {
  constexpr int lanes = lanes_of<RealOf<Value>>;
  return {run_any<Value>, lanes, operations(problem),
          Scratch(problem, lanes == 1 && takes_lapack(problem)).end * sizeof(Value)};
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
  const Offset count = problem.batch.count;
  const bool singly = takes_lapack(problem) && lapack_decomposes(problem.columns, count, dtype);
  return with_lane_value(dtype, problem.rows, Scratch(problem, false).block, singly ? 1 : count,
                         [&]<class Value>(Value*) { return any_kernel<Value>(problem); });
}

}  // namespace shoal::cpu
