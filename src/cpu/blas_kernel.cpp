// The CPU's own BLAS: on groups of items in lanes, or on one item where it lies.
#include "base/array.hpp"
#include "cpu/blas.hpp"
#include "cpu/blas_image.hpp"
#include "cpu/blas_points.hpp"
#include "cpu/blas_strips.hpp"
#include "cpu/blas_sweep.hpp"

namespace shoal::cpu {
namespace {

template <bool Plain, class Value>
auto access(const Structure& shape, const Strided<Value>& array) {
  return Accessor<Value, Offset, Plain>(shape, array.data, array.row_stride, array.column_stride);
}

/// each(body) calls body(a, b, c) on the arrays of each item, or of each group of them.
template <class Value, class Each>
[[gnu::noinline, gnu::flatten]] void run_task(const BlasProblem& problem, Each each) {
  // A patch's sums and the terms that they take must fit in the registers.
  constexpr bool wide = sizeof(Value) <= 16 || (RealValue<Value> && sizeof(Value) >= 128);
  const Sweep<Value, 2, wide ? 4 : 2> sweep(problem);
  const BlasForm form = problem.form;
  using Entries = const Strided<Value>&;
  if (form.task == BlasTask::solve) {
    each([&](Entries a, Entries, Entries c) {
      sweep.template solve<1>(access<false>(form.a, a), access<true>(form.c, c));
    });
  } else if (form.task == BlasTask::update) {
    each([&](Entries a, Entries b, Entries c) {
      sweep.update(access<true>(form.a, a), access<true>(form.b, b), access<false>(form.c, c),
                   form.paired != 0);
    });
  } else if (form.a.is_plain()) {
    each([&](Entries a, Entries b, Entries c) {
      sweep.multiply(access<true>(form.a, a), access<true>(form.b, b), access<true>(form.c, c));
    });
  } else {
    each([&](Entries a, Entries b, Entries c) {
      sweep.multiply_by_rows(access<false>(form.a, a), access<true>(form.b, b),
                             access<true>(form.c, c));
    });
  }
}

/// Calls body(a, b, c) on the arrays of each item.
template <class Value, class Body>
void for_items(const BlasProblem& problem, Offset first, Offset last, Body body) {
  for_lines(first, last, problem.batch.extents[0], [&](Offset line, Offset from, Offset to) {
    const auto walk = [&](const Operand& operand) {
      const Offset start = matrix_offset(problem.batch, operand, line * problem.batch.extents[0]);
      return [data = static_cast<Value*>(operand.data) + start, operand](Offset item) {
        return Strided<Value>{data + item * operand.batch_strides[0], operand.row_stride,
                              operand.column_stride};
      };
    };
    const auto a = walk(problem.a);
    const auto b = walk(problem.b);
    const auto c = walk(problem.c);
    for (Offset item = from; item < to; ++item) body(a(item), b(item), c(item));
  });
}

template <class Value>
void run_on_scalars(const void* erased, Offset first, Offset last, void* /*scratch*/) {
  const auto& problem = *static_cast<const BlasProblem*>(erased);
  run_task<Value>(problem, [&](auto body) { for_items<Value>(problem, first, last, body); });
}

#ifdef SHOAL_HAS_STRIPS
template <class T, BlasTask Task>
[[gnu::flatten]] void run_in_strips(const void* erased, Offset first, Offset last,
                                    void* /*scratch*/) {
  const BlasProblem problem = *static_cast<const BlasProblem*>(erased);  // which no store can alias
  const BlasForm& form = problem.form;
  const Sweep<Pack<T, 1>, sizeof(Pack<T, 1>) / 8, 2> sweep(problem);
  for_items<T>(
      problem, first, last, [&](const auto& a, [[maybe_unused]] const auto& b, const auto& c) {
        const SplatAccessor<T> left(form.a, a.data, a.row_stride, a.column_stride);
        const StripAccessor<T, Task == BlasTask::update> target(form.c, c.data, c.row_stride);
        if constexpr (Task == BlasTask::solve) {
          sweep.template solve<4>(left, target);
        } else {
          sweep.multiply(left, StripAccessor<T>(form.b, b.data, b.row_stride), target);
        }
      });
}

template <class T>
[[gnu::flatten]] void run_in_dots(const void* erased, Offset first, Offset last,
                                  void* /*scratch*/) {
  const BlasProblem problem = *static_cast<const BlasProblem*>(erased);
  const BlasForm& form = problem.form;
  const Sweep<Pack<T, 1>, 4, 1, AcrossLanes> sweep(problem);
  for_items<T>(problem, first, last, [&](const auto& a, const auto& b, const auto& c) {
    const StripAccessor<T> vector(Structure::plain(1, form.depth()), b.data, 0);
    sweep.multiply(
        StripAccessor<T>(form.a, a.data, a.row_stride),
        [vector](int strip, int) { return vector(0, strip); }, UniformAccessor<T>{form.c, c});
  });
}
#endif

/// On the items [first, last) of a batch, which may be one line of the problem's.
template <class Value>
void run_groups(const BlasProblem& problem, Offset first, Offset last, Value* scratch) {
  using Real = RealOf<Value>;
  if constexpr (RealValue<Value>) first = transform_points<ScalarOf<Value>>(problem, first, last);
  if (first == last) return;
  const BlasForm& form = problem.form;
  const BlasImage<Value> c(form.c, problem.c, scratch);
  const BlasImage<Value> a(form.a, problem.a, scratch += form.c.array_size());
  const BlasImage<Value> b(form.b, problem.b, scratch + form.a.array_size());
  const auto array = [](const Image<Value>& image, bool turned = false) {
    return turned ? Strided<Value>{image.data, image.column_stride, image.row_stride}
                  : Strided<Value>{image.data, image.row_stride, image.column_stride};
  };
  const Strided<Value> left = array(a.image);
  const Strided<Value> right = form.gram != 0 ? array(a.image, true) : array(b.image);
  const Strided<Value> target = array(c.image);
  const bool keeps_a = problem.shares(problem.a);
  const bool keeps_b = problem.shares(problem.b);
  constexpr int lanes = lanes_of<Real>;
  // A full group moves far faster, so the last one overlaps the one before if that does no harm.
  const bool may_repeat = !problem.reads_c() && form.in_place == 0 && last - first >= lanes;
  run_task<Value>(problem, [&](auto body) {
    for (Offset start = first; start < last; start += lanes) {
      const Group<Real> group(problem.batch, may_repeat ? std::min(start, last - lanes) : start,
                              last);
      if (start == first || !keeps_a) a.load(group);
      if (form.gram == 0 && (start == first || !keeps_b)) b.load(group);
      if (problem.reads_c()) c.load(group);
      body(left, right, target);
      c.store(group);
    }
  });
}

/// A group that keeps to one line of the batch finds its items without dividing.
template <class Value>
void run_in_lanes(const void* erased, Offset first, Offset last, void* scratch) {
  const auto& problem = *static_cast<const BlasProblem*>(erased);
  const Offset length = problem.batch.extents[0];
  if (problem.batch.rank == 1 || length < lanes_of<RealOf<Value>>)
    return run_groups(problem, first, last, static_cast<Value*>(scratch));
  constexpr Offset bytes = sizeof(Value) / lanes_of<RealOf<Value>>;
  for_lines(first, last, length, [&](Offset index, Offset from, Offset to) {
    BlasProblem line = problem;
    line.batch = {length, 1, {length}};
    for (Operand* operand : {&line.a, &line.b, &line.c})
      *operand = advanced(*operand, matrix_offset(problem.batch, *operand, index * length) * bytes);
    run_groups(line, from, to, static_cast<Value*>(scratch));
  });
}

template <class Scalar, bool IsComplex>
Kernel kernel_of(const BlasForm& form, BlasRoute route) {
  using Real = Pack<Scalar, 2>;
  using Value = std::conditional_t<IsComplex, Complex<Real>, Real>;
  const double operations = 50 + (IsComplex ? 4 : 1) * (4.0 * form.entries() +
                                                        2.0 * form.a.array_size() * form.columns());
#ifdef SHOAL_HAS_STRIPS
  if (route == BlasRoute::dots) return {run_in_dots<Scalar>, 1, operations / Real::lanes, 0};
  if (route == BlasRoute::strips) {
    constexpr std::array by_task{run_in_strips<Scalar, BlasTask::product>,
                                 run_in_strips<Scalar, BlasTask::update>,
                                 run_in_strips<Scalar, BlasTask::solve>};
    return {by_task.at(static_cast<int>(form.task)), 1, operations / Real::lanes, 0};
  }
#endif
  if (route == BlasRoute::lanes)
    return {run_in_lanes<Value>, lanes_of<Real>, operations, form.entries() * sizeof(Value)};
  return {run_on_scalars<std::conditional_t<IsComplex, Complex<Scalar>, Scalar>>, 1, operations, 0};
}

}  // namespace

template <>
Kernel blas_kernel<Isa::SHOAL_ISA>(const BlasProblem& problem, shoal_dtype dtype, BlasRoute route) {
  constexpr std::array by_type{kernel_of<float, false>, kernel_of<double, false>,
                               kernel_of<float, true>, kernel_of<double, true>};
  return by_type.at(dtype)(problem.form, route);
}

}  // namespace shoal::cpu
