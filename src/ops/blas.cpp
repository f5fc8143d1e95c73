// Checks a BLAS call, and restates it as a product, an update or a solve.
#include "ops/blas.hpp"

#include <cmath>

#include "base/blas_routines.hpp"
#include "base/error.hpp"
#include "cpu/blas.hpp"
#include "cuda/blas.hpp"
#include "ops/arguments.hpp"
#include "ops/back_end.hpp"

namespace shoal {
namespace {

using detail::BlasCall;
using ops::Argument;
using ops::matrix_extent;

/// One matrix of the problem, and where it comes from.
struct Source {
  const Argument* argument;
  Structure shape;
  Offset skipped_rows = 0;  // of a band that has diagonals outside its matrix
  bool transposed = false;  // a vector is a row, unless this is set
  bool conjugated = false;

  [[nodiscard]] int rows() const { return transposed ? shape.columns : shape.rows; }
  [[nodiscard]] int columns() const { return transposed ? shape.rows : shape.columns; }

  [[nodiscard]] Source after(Transpose how) const {
    Source result = *this;
    result.transposed ^= how != Transpose::none;
    result.conjugated ^= how == Transpose::adjoint;
    return result;
  }
  [[nodiscard]] Source turned() const { return after(Transpose::transpose); }
};

class Restatement {
 public:
  explicit Restatement(const BlasCall& call) : call_(call) {
    for (const Argument& argument : arguments_) {
      if (argument.name == nullptr) continue;
      ops::check_descriptor(argument);
      ops::check_floating(argument);
      ops::check_dtype(argument, call.a->dtype);
    }
    check_options();
    traits_.is_level_3() ? read_level_3() : read_level_2();
    check_batches();
    ops::check_placement(arguments_, options_.prepare_only);
  }

  template <class BackEnd>
  void run(const BackEnd& back_end) const {
    const bool adds_nothing = problem_.alpha.re == 0 && problem_.alpha.im == 0;
    if (c_.rows() == 0 || c_.columns() == 0 ||
        (adds_nothing && problem_.beta.re == 1 && problem_.beta.im == 0)) {
      return;
    }
    const ops::Slabs slabs(arguments_, batch_of(*c_.argument), max_batch_rank - 1);
    BlasProblem problem = problem_;
    problem.batch = slabs.batch();
    for (Offset slab = 0; slab < slabs.count(); ++slab) {
      BlasForm& form = problem.form;
      const auto place = [&](const Source& source, Structure& shape, Operand& operand) {
        shape = source.shape;
        if (source.argument == nullptr) return;
        operand = slabs.operand(*source.argument, slab);
        operand = advanced(operand, source.skipped_rows * operand.row_stride * item_bytes(dtype()));
        if (source.transposed) transpose(shape, operand);
        shape.conjugated = source.conjugated && is_complex(dtype());
      };
      place(a_, form.a, problem.a);
      place(b_, form.b, problem.b);
      place(c_, form.c, problem.c);
      if (adds_nothing || form.depth() == 0) {  // C = beta C, and nothing else is read
        form = {form.c.is_plain() ? BlasTask::product : BlasTask::update,
                Structure::plain(form.rows(), 0), Structure::plain(0, form.columns()), form.c};
        problem.alpha = Complex<double>(0);
      }
      back_end(problem);
    }
  }

 private:
  [[nodiscard]] shoal_dtype dtype() const { return call_.a->dtype; }

  static Dims batch_of(const Argument& argument) {
    return shape_of(*argument.array).first(argument.array->ndim - argument.core_rank);
  }

  [[nodiscard]] std::array<Argument, 3> list_arguments() const {
    const bool matmul = traits_.family == BlasFamily::matmul;
    const bool level_3 = traits_.is_level_3();
    int a_rank = traits_.storage == Storage::packed ? 1 : 2;
    int x_rank = level_3 ? 2 : 1;
    int y_rank = x_rank;
    if (matmul) {
      a_rank = ops::side_rank(call_.a);
      x_rank = ops::side_rank(call_.x);
      y_rank = a_rank + x_rank - 2;
    }
    const bool writes_y = !traits_.writes_a();
    const Argument x{level_3 ? "b" : "x", call_.x, x_rank, traits_.writes_x()};
    const Argument y{matmul ? "out" : (level_3 ? "c" : "y"), call_.y, y_rank, writes_y};
    return {Argument{"a", call_.a, a_rank, traits_.writes_a()}, traits_.has_x() ? x : Argument{},
            traits_.has_y() ? y : Argument{}};
  }

  /// As the arrays' type holds it.
  [[nodiscard]] Complex<double> scalar(const char* name, std::complex<double> x, bool real) const {
    if (x.imag() != 0 && (real || !is_complex(dtype())))
      reject(name, " is ", x, ", expected a real number");
    if (real_dtype(dtype()) == SHOAL_FLOAT32) x = std::complex<float>(x);
    return Complex<double>(x.real(), x.imag());
  }

  void check_options() {
    for (const Transpose how : {options_.transpose, options_.transpose_b}) {
      if (static_cast<unsigned>(how) > static_cast<unsigned>(Transpose::adjoint))
        reject("transpose is ", static_cast<int>(how), ", expected 0, 1 or 2");
    }
    const bool hermitian_square =
        traits_.family == BlasFamily::rank_one && traits_.kind == MatrixKind::hermitian;
    problem_.alpha = scalar("alpha", options_.alpha, hermitian_square);
    problem_.beta = scalar("beta", options_.beta, false);
    if (traits_.writes_x() && !traits_.is_level_3()) problem_.alpha = Complex<double>(1);
    if (traits_.writes_x()) problem_.beta = Complex<double>(0);
    if (traits_.writes_a()) problem_.beta = Complex<double>(1);
  }

  template <class... Parts>
  [[noreturn]] static void reject_shape(const Argument& argument, const Parts&... expected) {
    reject(argument.name, " has shape ", to_text(shape_of(*argument.array)), ", expected ",
           expected...);
  }

  static Source plain(const Argument& argument) {
    const int rows = argument.core_rank == 2 ? matrix_extent(argument, 2) : 1;
    return {&argument,
            Structure::plain(rows, argument.core_rank > 0 ? matrix_extent(argument, 1) : 1)};
  }

  static Source column(const Argument& argument, int length) {
    if (matrix_extent(argument, 1) != length) reject_shape(argument, "(..., ", length, ")");
    return plain(argument).turned();
  }

  static Source matrix(const Argument& argument, int rows, int columns) {
    const Source source = plain(argument);
    if (source.rows() != rows || source.columns() != columns)
      reject_shape(argument, "(..., ", rows, ", ", columns, ")");
    return source;
  }

  /// The matrix of a routine that stores one triangle.
  [[nodiscard]] Source triangle(const Argument& argument) const {
    const shoal_array& array = *argument.array;
    int n = 0;
    if (traits_.storage == Storage::packed) {
      const std::int64_t length = array.shape[array.ndim - 1];
      n = static_cast<int>(std::sqrt(2.0L * length));
      if (n * (n + 1LL) / 2 != length)
        reject_shape(argument, "packed triangles, whose length is n (n + 1) / 2 for some n");
    } else {
      n = matrix_extent(argument, 1);
    }
    int stored = n - 1;  // diagonals, besides the main one
    if (traits_.storage == Storage::full && matrix_extent(argument, 2) != n)
      reject_shape(argument, "square matrices");
    if (traits_.storage == Storage::band) {
      stored = matrix_extent(argument, 2) - 1;
      if (stored < 0 && n > 0) reject_shape(argument, "bands of at least one row");
    }
    Source source =
        banded(argument, n, n, options_.upper ? 0 : stored, options_.upper ? stored : 0);
    Structure& shape = source.shape;
    shape.kind = traits_.kind;
    if (shape.kind == MatrixKind::hermitian && !is_complex(dtype()))
      shape.kind = MatrixKind::symmetric;
    shape.upper = options_.upper;
    shape.unit = options_.unit_diagonal && shape.kind == MatrixKind::triangular;
    return source;
  }

  [[nodiscard]] Source banded(const Argument& argument, int rows, int columns, std::int64_t below,
                              std::int64_t above) const {
    Source source{&argument, Structure::plain(rows, columns)};
    Structure& shape = source.shape;
    shape.storage = traits_.storage;
    shape.below = static_cast<int>(std::min<std::int64_t>(below, shape.below));
    shape.above = static_cast<int>(std::min<std::int64_t>(above, shape.above));
    source.skipped_rows = above - shape.above;
    return source;
  }

  [[nodiscard]] Source general_band(const Argument& a, int rows) const {
    const auto [kl, ku] = std::pair(options_.kl, options_.ku);
    if (kl < 0 || ku < 0)
      reject(kl < 0 ? "kl is " : "ku is ", kl < 0 ? kl : ku, ", expected at least 0");
    if (matrix_extent(a, 2) - 1 - kl != ku)
      reject_shape(a, "kl + ku + 1 rows, for kl = ", kl, " and ku = ", ku);
    return banded(a, rows, matrix_extent(a, 1), kl, ku);
  }

  void read_level_2() {
    const auto& [a, x, y] = arguments_;
    BlasForm& form = problem_.form;
    const Transpose how =
        traits_.kind >= MatrixKind::symmetric ? Transpose::none : options_.transpose;
    Source own{};
    if (traits_.kind != MatrixKind::general) {
      own = triangle(a);
    } else if (traits_.storage == Storage::band) {
      own = general_band(a, matrix_extent(how == Transpose::none ? y : x, 1));
    } else {
      own = plain(a);
    }
    if (traits_.writes_a()) {
      const bool adjoint =
          traits_.kind == MatrixKind::hermitian || call_.routine == BlasRoutine::gerc;
      form.task = own.shape.is_plain() ? BlasTask::product : BlasTask::update;
      form.gram = traits_.family == BlasFamily::rank_one;
      form.paired = traits_.family == BlasFamily::rank_two;
      c_ = own;
      a_ = column(x, own.rows());
      b_ = column(form.gram != 0 ? x : y, own.columns())
               .after(adjoint ? Transpose::adjoint : Transpose::transpose);
      return;
    }
    a_ = own.after(how);
    b_ = column(x, a_.columns());
    c_ = traits_.writes_x() ? b_ : column(y, a_.rows());
    form.in_place = traits_.family == BlasFamily::triangular_product;
    if (traits_.family == BlasFamily::triangular_solve) {
      form.task = BlasTask::solve;
      b_ = {};
    }
  }

  void read_level_3() {
    const auto& [a, b, c] = arguments_;
    BlasForm& form = problem_.form;
    if (traits_.family == BlasFamily::trsm) {  // X op(A) = B is op(A)^T X^T = B^T
      const Transpose side = options_.right ? Transpose::transpose : Transpose::none;
      form.task = BlasTask::solve;
      a_ = triangle(a).after(options_.transpose).after(side);
      c_ = plain(b).after(side);
      if (c_.rows() != a_.rows())
        reject_shape(b, a_.rows(), options_.right ? " columns" : " rows", ", as a has");
      return;
    }
    a_ = plain(a).after(options_.transpose);
    if (traits_.family == BlasFamily::syrk) {
      if (options_.transpose == Transpose::adjoint && is_complex(dtype()))
        reject("trans is C, the adjoint, expected N or T for a complex syrk");
      form.task = BlasTask::update;
      form.gram = 1;
      b_ = a_.turned();
      matrix(c, a_.rows(), a_.rows());
      c_ = triangle(c);
      return;
    }
    b_ = b.core_rank == 1 ? plain(b).turned() : plain(b).after(options_.transpose_b);
    if (b_.rows() != a_.columns()) {
      reject_shape(b, a_.columns(),
                   b.core_rank == 1 ? " entries" : (b_.transposed ? " columns" : " rows"),
                   " to go with a, of shape ", to_text(shape_of(*a.array)));
    }
    if (c.core_rank == 2) c_ = matrix(c, a_.rows(), b_.columns());
    if (c.core_rank == 1)
      c_ = b.core_rank == 1 ? column(c, a_.rows()) : column(c, b_.columns()).turned();
    if (c.core_rank == 0) c_ = plain(c);
  }

  /// The inputs broadcast to the batch of the target, which for matmul must be no larger than that.
  void check_batches() const {
    const Argument& target = *c_.argument;
    const Dims batch = batch_of(target);
    const ops::Broadcast inputs(arguments_);
    const Dims least = inputs.shape();
    const bool exact = traits_.family == BlasFamily::matmul;
    const auto fits = [exact](auto input, auto own) {
      return input == own || (input == 1 && !exact);
    };
    if (least.size() > batch.size() || (exact && least.size() != batch.size()) ||
        !std::equal(least.rbegin(), least.rend(), batch.rbegin(), fits)) {
      reject_shape(target, "the batch of the inputs, ", to_text(least),
                   exact ? "" : ", or one to which that broadcasts");
    }
  }

  const BlasCall& call_;
  const BlasOptions& options_ = call_.options;
  const BlasTraits& traits_ = traits_of(call_.routine);
  std::array<Argument, 3> arguments_ = list_arguments();  // one that is not taken has no name
  BlasProblem problem_{};
  Source a_{};
  Source b_{};
  Source c_{};
};

}  // namespace

void ops::blas(const BlasCall& call, const BlasBackEnd& back_end) {
  Restatement(call).run(back_end);
}

void detail::blas(const BlasCall& call) {
  const struct {
    const shoal_array* a;
    Stream stream;
    bool prepare_only;
  } where{call.a, call.options.stream, call.options.prepare_only};
  Restatement(call).run(ops::own_back_end<BlasProblem, cpu::blas, cuda::blas>(where));
}

}  // namespace shoal
