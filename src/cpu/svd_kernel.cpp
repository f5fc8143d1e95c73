// The CPU's SVD kernels. This file is compiled once for each instruction set.
#include "cpu/svd.hpp"
#include "cpu/svd_sink.hpp"
#include "cpu/tuning.hpp"
#include "shoal/algo/svd.hpp"
#include "shoal/core/memory_tile.hpp"
#include "shoal/core/register_tile.hpp"

namespace shoal::cpu {
namespace {

constexpr int block_columns = 8;

bool uses_jacobi(const SvdProblem& problem) {
  return problem.asks_for_jacobi() || problem.columns <= tuning::svd_jacobi_columns;
}

bool uses_qr_first(const SvdProblem& problem) {
  return !uses_jacobi(problem) &&
         problem.rows >= Offset{tuning::svd_qr_first_aspect} * problem.columns;
}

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
    RegisterTile<Real, Solo, N, N, true> a(team, N);
    RegisterTile<Real, Solo, N, N, true> v(team, N);
    Array<Real, svd_work_reals(N)> work;
    Array<Real, N> values;
    Array<Real, N> ranks;
    const Group<Real> group(problem.batch, first, last);
    const SvdSink<Real, Fixed<N>> sink{problem,      group,      {}, static_cast<Real*>(scratch),
                                       values.items, ranks.items};
    load(group, problem.a, a, sink.scratch);
    svd<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, v, SvdWork<Real>(work.items, N), settings, sink);
  }
}

/// Where the parts of a thread's scratch begin, in values.
template <class Value>
struct Scratch {
  Offset pitch;  // odd, so that a column does not fall in one cache set
  Offset v, r, block, image, work, values, ranks, end;

  explicit Scratch(const SvdProblem& problem) {
    const Offset m = problem.rows;
    const int n = problem.columns;
    pitch = n | 1;
    v = m * pitch;
    r = v + (problem.vectors ? n * pitch : 0);
    block = r + (uses_qr_first(problem) ? n * pitch : 0);
    image = block + (problem.full ? m * block_columns : 0);
    work = image + m * max(n, problem.full ? block_columns : 0);
    values = work + svd_work_reals(n);
    ranks = values + n;
    end = ranks + n;
  }

  /// The size of the part that the iteration keeps going over.
  [[nodiscard]] std::size_t hot_bytes() const { return block * sizeof(Value); }
};

template <class Value>
void run_any(const void* erased, Offset first, Offset last, void* scratch) {
  using Real = RealOf<Value>;
  constexpr int group_rows = sizeof(Value) > sizeof(xsimd::batch<float>) ? 2 : 4;
  using Tile = MemoryTile<Value, Solo, group_rows, int, int, Offset, Fixed<1>>;
  const auto& problem = *static_cast<const SvdProblem*>(erased);
  const int m = problem.rows;
  const int n = problem.columns;
  const Scratch<Value> at(problem);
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
    if (uses_jacobi(problem)) {
      svd<SvdMethod::jacobi_by_rows>(a, v, NoTile{}, block, work, settings_of(problem), sink);
    } else if (uses_qr_first(problem)) {
      svd<SvdMethod::bidiagonal>(a, v, r, block, work, settings_of(problem), sink);
    } else {
      svd<SvdMethod::bidiagonal>(a, v, NoTile{}, block, work, settings_of(problem), sink);
    }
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
          Scratch<Value>(problem).end * sizeof(Value)};
}

template <class Real>
using Itself = Real;

template <class T, template <class> class Field>
Kernel choose(const SvdProblem& problem) {
  using Single = Field<Pack<T, 1>>;
  using Double = Field<Pack<T, 2>>;
  const int n = problem.columns;
  if constexpr (RealValue<Single>) {
    if (problem.rows == n && n >= 2 && n <= tuning::largest_fixed_size)
      return fixed_kernel<Double>(problem);
    if (Scratch<Double>(problem).hot_bytes() <= tuning::double_pack_bytes &&
        problem.batch.count > Single::lanes) {
      return any_kernel<Double>(problem);
    }
  }
  if (problem.rows > tuning::reproducible_size &&
      (problem.batch.count < tuning::fewest_for_pack ||
       Scratch<Single>(problem).hot_bytes() > tuning::largest_pack_bytes)) {
    return any_kernel<Field<T>>(problem);
  }
  return any_kernel<Single>(problem);
}

}  // namespace

template <>
Kernel svd_kernel<Isa::SHOAL_ISA>(const SvdProblem& problem, shoal_dtype dtype) {
  if (dtype == SHOAL_FLOAT32) return choose<float, Itself>(problem);
  if (dtype == SHOAL_FLOAT64) return choose<double, Itself>(problem);
  if (dtype == SHOAL_COMPLEX64) return choose<float, Complex>(problem);
  return choose<double, Complex>(problem);
}

}  // namespace shoal::cpu
