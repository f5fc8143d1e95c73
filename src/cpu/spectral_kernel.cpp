// The CPU's kernel for all that rests on singular values. This file is compiled once for each
// instruction set.
#include "cpu/decompose.hpp"
#include "cpu/group_io.hpp"
#include "cpu/lapack_decompose.hpp"
#include "cpu/rectangular.hpp"
#include "cpu/vendor.hpp"
#include "shoal/algo/spectral_fit.hpp"

namespace shoal::cpu {
namespace {

/// Where the parts of a thread's scratch begin, in values.
struct Scratch {
  Offset v, r, work, short_part, long_part, buffer, end;

  explicit Scratch(const SpectralProblem& problem) {
    const SpectralForm form = form_of(problem);
    const int k = problem.shorter();
    const Offset square = Offset{k} * scratch_pitch(k);
    v = Offset{problem.longer()} * scratch_pitch(k);
    r = v + (form.needs_vectors() ? square : 0);
    work = r + (form.needs_vectors() || uses_qr_first(problem.longer(), k, false) ? square : 0);
    short_part = work + svd_work_reals(k);
    long_part = short_part + spectral_short_reals(k, false);
    buffer = long_part + spectral_long_reals(form, problem.rows, k, false);
    end = buffer + (problem.longer() + Offset{1}) * std::max(k, 1);
  }
};

/// Calls run(group) on the items that the problem's task is for, with all lanes full but the last.
template <class Real, class Run>
void for_groups_to_do(const SpectralProblem& problem, Offset first, Offset last, Run run) {
  Array<Offset, lanes_of<Real>> items;
  while (first < last) {
    const Offset start = first;
    int count = 0;
    for (; first < last && count < lanes_of<Real>; ++first) {
      if (is_to_do(problem, first)) items[count++] = first;
    }
    if (count == 0) return;
    run(first - start == count ? Group<Real>(problem.batch, start, first)
                               : Group<Real>(problem.batch, items.items, count));
  }
}

template <class Value>
void run(const void* erased, Offset first, Offset last, void* scratch) {
  using Real = RealOf<Value>;
  const auto& problem = *static_cast<const SpectralProblem*>(erased);
  const SpectralForm form = form_of(problem);
  const SpectralSettings settings = settings_of(problem);
  const int k = problem.shorter();
  const Scratch at(problem);
  auto* const base = static_cast<Value*>(scratch);
  const auto reals = [&](Offset start) { return reinterpret_cast<Real*>(base + start); };
  Solo team;
  const auto tile = [&](Offset start, int rows) {
    return ScratchTile<Value>{team, rows, base + start, rows, k, scratch_pitch(k), {}};
  };
  ScratchTile<Value> a = tile(0, problem.longer());
  ScratchTile<Value> v = tile(at.v, k);
  const SvdWork<Value> svd_work(reals(at.work), k);
  const SpectralWork<Value> work(form, reals(at.short_part), k, reals(at.long_part), problem.rows);
  const auto decompose = [&] {
    if constexpr (lanes_of<Real> == 1) {
      if (suits_lapack(problem.longer(), problem.shorter()))
        return decompose_by_lapack(a, v, svd_work.values, form.needs_vectors(), base + at.buffer, k,
                                   base + at.r);
    }
    return decompose_in_scratch(a, v, tile(at.r, k), svd_work, {form.needs_vectors()});
  };
  for_groups_to_do<Real>(problem, first, last, [&](const Group<Real>& group) {
    GroupIo<Value, SpectralProblem> io(problem, group, base + at.buffer);
    Spectrum spectrum(
        a, v, svd_work.values, work, [&] { return form; }, settings, io, decompose);
    if (!form.fits()) return spectrum.run();
    fit_by_spectrum(spectrum, form.wide ? v : a, form.wide ? a : v);
  });
}

}  // namespace

template <>
Kernel spectral_kernel<Isa::SHOAL_ISA>(const SpectralProblem& problem, shoal_dtype dtype) {
  const Scratch at(problem);
  const double k = problem.shorter();
  const double operations = 500 + k * (100 * k + problem.longer() * (12 * k + 4 * problem.sides));
  // A lone matrix is taken on scalars, and so by LAPACK if it is large.
  const bool singly = suits_lapack(problem.longer(), problem.shorter()) &&
                      lapack_decomposes(problem.shorter(), problem.batch.count, dtype);
  return with_lane_value(
      dtype, problem.longer(), at.work, singly ? 1 : problem.batch.count, [&]<class Value>(Value*) {
        return Kernel{run<Value>, lanes_of<RealOf<Value>>, operations, at.end * sizeof(Value)};
      });
}

}  // namespace shoal::cpu
