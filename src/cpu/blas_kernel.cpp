// The CPU's own BLAS: on groups of items in lanes, or on one item where it lies.
#include <algorithm>

#include "base/array.hpp"
#include "cpu/blas.hpp"
#include "cpu/blas_image.hpp"
#include "shoal/algo/blas_patch.hpp"

namespace shoal::cpu {
namespace {

template <class Value>
struct Array2 {
  Value* data;
  Offset row_stride;
  Offset column_stride;

  template <bool Plain>
  [[nodiscard]] auto as(const Structure& shape) const {
    return Accessor<Value, Offset, Plain>(shape, data, row_stride, column_stride);
  }
};

/// Runs all the patches of an item, or of a group, on one thread.
template <class Value>
class Sweep {
 public:
  explicit Sweep(const BlasProblem& problem)
      : form_(problem.form),
        patches_{Multiplier<Value>(problem.alpha), Multiplier<Value>(problem.beta)} {}

  void run(const Array2<Value>& a, const Array2<Value>& b, const Array2<Value>& c) const {
    if (form_.task == BlasTask::solve) return solve(a, c);
    if (form_.task == BlasTask::update) return update(a, b, c);
    form_.a.is_plain() ? multiply_plain(a, b, c) : multiply_by_rows(a, b, c);
  }

 private:
  /// A patch's sums and the terms that they take must fit in the registers.
  static constexpr int width =
      sizeof(Value) <= 16 || (RealValue<Value> && sizeof(Value) >= 128) ? 4 : 2;

  template <int Width, class Body>
  static void for_lines(int first, int last, Body body) {
    for_chunks<Width>(first, last,
                      [&]<int N>(int start, Fixed<N>) { body(Lines<N>::from(start)); });
  }

  [[gnu::noinline, gnu::flatten]] void multiply_plain(const Array2<Value>& a,
                                                      const Array2<Value>& b,
                                                      const Array2<Value>& c) const {
    const auto patches = patches_;  // copies, which no store can alias
    const auto left = a.template as<true>(form_.a);
    const auto right = b.template as<true>(form_.b);
    const auto target = c.template as<true>(form_.c);
    for_lines<width>(0, target.shape.columns, [&](const auto& columns) {
      for_lines<2>(0, target.shape.rows,
                   [&](const auto& rows) { patches.multiply(left, right, target, rows, columns); });
    });
  }

  /// In an order that lets a triangular product overwrite B.
  [[gnu::noinline, gnu::flatten]] void multiply_by_rows(const Array2<Value>& a,
                                                        const Array2<Value>& b,
                                                        const Array2<Value>& c) const {
    const auto patches = patches_;
    const auto left = a.template as<false>(form_.a);
    const auto right = b.template as<true>(form_.b);
    const auto target = c.template as<true>(form_.c);
    const int rows = target.shape.rows;
    const bool upwards = form_.in_place != 0 && form_.a.upper == 0;
    repeat(target.shape.columns, [&](int j) {
      repeat(rows, [&](int step) {
        patches.multiply(left, right, target, Lines<1>::from(upwards ? rows - 1 - step : step),
                         Lines<1>::from(j));
      });
    });
  }

  [[gnu::noinline, gnu::flatten]] void update(const Array2<Value>& a, const Array2<Value>& b,
                                              const Array2<Value>& c) const {
    const auto patches = patches_;
    const auto left = a.template as<true>(form_.a);
    const auto right = b.template as<true>(form_.b);
    const auto target = c.template as<false>(form_.c);
    const bool paired = form_.paired != 0;
    const bool upper = form_.c.upper != 0;
    const int n = form_.rows();
    repeat(n, [&](int i) {
      for_lines<width>(upper ? i : 0, upper ? n : i + 1, [&](const auto& columns) {
        patches.update(left, right, target, paired, Lines<1>::from(i), columns,
                       [](int, int) { return true; });
      });
    });
  }

  [[gnu::noinline, gnu::flatten]] void solve(const Array2<Value>& a, const Array2<Value>& c) const {
    const auto patches = patches_;
    const auto left = a.template as<false>(form_.a);
    const auto target = c.template as<true>(form_.c);
    for_lines<width>(0, target.shape.columns, [&](const auto& columns) {
      patches.template solve<1>(left, target, columns);
    });
  }

  BlasForm form_;
  Patches<Value, Solo, 1> patches_;
};

template <class Value>
void run_on_scalars(const void* erased, Offset first, Offset last, void* /*scratch*/) {
  const auto& problem = *static_cast<const BlasProblem*>(erased);
  const Sweep<Value> sweep(problem);
  for (Offset item = first; item < last; ++item) {
    const auto array = [&](const Operand& operand) {
      const Offset start = matrix_offset(problem.batch, operand, item) * Offset{sizeof(Value)};
      return Array2<Value>{static_cast<Value*>(advanced(operand, start).data), operand.row_stride,
                           operand.column_stride};
    };
    sweep.run(array(problem.a), array(problem.b), array(problem.c));
  }
}

/// On the items [first, last) of a batch, which may be one line of the problem's.
template <class Value>
void run_groups(const BlasProblem& problem, Offset first, Offset last, Value* scratch) {
  using Real = RealOf<Value>;
  const BlasForm& form = problem.form;
  const Sweep<Value> sweep(problem);
  const BlasImage<Value> c(form.c, problem.c, scratch);
  const BlasImage<Value> a(form.a, problem.a, scratch += form.c.array_size());
  const BlasImage<Value> b(form.b, problem.b, scratch + form.a.array_size());
  const auto array = [](const Image<Value>& image, bool turned = false) {
    return turned ? Array2<Value>{image.data, image.column_stride, image.row_stride}
                  : Array2<Value>{image.data, image.row_stride, image.column_stride};
  };
  const Array2<Value> left = array(a.image);
  const Array2<Value> right = form.gram != 0 ? array(a.image, true) : array(b.image);
  const Array2<Value> target = array(c.image);
  const bool keeps_a = problem.shares(problem.a);
  const bool keeps_b = problem.shares(problem.b);
  for (Offset start = first; start < last; start += lanes_of<Real>) {
    const Group<Real> group(problem.batch, start, last);
    if (start == first || !keeps_a) a.load(group);
    if (form.gram == 0 && (start == first || !keeps_b)) b.load(group);
    if (problem.reads_c()) c.load(group);
    sweep.run(left, right, target);
    c.store(group);
  }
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
Kernel kernel_of(const BlasForm& form, bool in_lanes) {
  using Real = Pack<Scalar, 2>;
  using Value = std::conditional_t<IsComplex, Complex<Real>, Real>;
  const double operations = 50 + (IsComplex ? 4 : 1) * (4.0 * form.entries() +
                                                        2.0 * form.a.array_size() * form.columns());
  if (in_lanes)
    return {run_in_lanes<Value>, lanes_of<Real>, operations, form.entries() * sizeof(Value)};
  return {run_on_scalars<std::conditional_t<IsComplex, Complex<Scalar>, Scalar>>, 1, operations, 0};
}

}  // namespace

template <>
Kernel blas_kernel<Isa::SHOAL_ISA>(const BlasProblem& problem, shoal_dtype dtype, bool in_lanes) {
  constexpr std::array by_type{kernel_of<float, false>, kernel_of<double, false>,
                               kernel_of<float, true>, kernel_of<double, true>};
  return by_type.at(dtype)(problem.form, in_lanes);
}

}  // namespace shoal::cpu
