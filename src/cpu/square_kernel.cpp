// The CPU's kernels for square matrices. This file is compiled once for each instruction set.
#include <optional>

#include "base/square_redo.hpp"
#include "cpu/group.hpp"
#include "cpu/square.hpp"
#include "cpu/tuning.hpp"
#include "shoal/algo/cofactors.hpp"
#include "shoal/algo/square_solo.hpp"

namespace shoal::cpu {
namespace {

constexpr int side_panel = 4;

/// One number of one matrix.
template <class Value>
using EntryOf = std::conditional_t<RealValue<Value>, ScalarOf<Value>, Complex<ScalarOf<Value>>>;

/// Where the parts of a thread's scratch begin, in values. Each vector gets room for n of them.
template <class Value>
struct Scratch {
  int pitch;  // keeps a column out of a few cache sets
  Offset vectors, sides, image, careful_matrix, careful_vectors, end;

  explicit Scratch(const SquareProblem& problem) {
    const Offset n = problem.n;
    const auto values_for = [](Offset bytes) { return bytes / Offset{sizeof(Value)} + 1; };
    pitch = n >= 16 && n % 8 == 0 ? n + 1 : n;
    vectors = n * pitch;
    sides = vectors + 6 * n;
    image = sides + side_panel * n;
    careful_matrix = image + (problem.form.op == SquareOp::inv ? n * pitch : 0);
    careful_vectors = careful_matrix + values_for(n * n * sizeof(EntryOf<Value>));
    end = careful_vectors + values_for(careful_vector_bytes(problem.n, sizeof(EntryOf<Value>)));
  }
};

template <class Entry>
[[gnu::noinline]] void redo_item(CarefulSquare<Entry, Solo>& careful, const SquareProblem& problem,
                                 Offset item, bool sound) {
  redo(careful, problem.form, problem, item, 0, sound);
}

/// Between an operand and values by rows, which can stay in registers.
template <bool Load, int Rows, int Columns, class Value>
void move_fixed(const Group<RealOf<Value>>& group, const Operand& operand, Value* entries,
                Value* scratch) {
  if constexpr (RealValue<Value>) {
    if ((Rows == 1 || operand.row_stride == Columns) &&
        (Columns == 1 || operand.column_stride == 1) &&
        group.template move_packed<Load, Rows * Columns>(operand, entries)) [[likely]] {
      return;
    }
  }
  const Image image(scratch, operand, Rows, Columns);
  if (Load) group.load(operand, image);
  repeat(Fixed<Rows * Columns>{}, [&](int k) {
    Value& theirs = image(k / Columns, k % Columns);
    (Load ? entries[k] : theirs) = Load ? theirs : entries[k];
  });
  if (!Load) group.store(operand, image);
}

/// Takes groups of matrices through an operation. With a Fixed extent, they stay in registers.
template <class Value, class Extent>
class SquareRun {
  using Real = RealOf<Value>;
  using Square = SoloSquare<Value, Extent>;
  static constexpr int lanes = lanes_of<Real>;
  static constexpr int size = known_value<Extent>;

 public:
  SquareRun(const SquareProblem& problem, const SquareForm& form, Square a, Value* scratch)
      : problem_(problem), form_(form), a_(a), scratch_(scratch), at_(problem) {}

  void run(Offset first, Offset last) {
    Solo team;
    CarefulSquare<EntryOf<Value>, Solo> careful(team, a_.n, scratch_ + at_.careful_matrix,
                                                scratch_ + at_.careful_vectors);
    while (first < last) {
      const Group<Real> leader(problem_.batch, first, last);
      move_matrix<true>(leader, problem_.a, a_.entries);
      if (form_.takes_pivots())
        leader.template move_integers<true>(problem_.pivots, a_.pivots, a_.n);
      const Verdict<Value> verdict = factor();
      const Offset end = end_of_sharing(first, last);
      do {
        const Group<Real> group(problem_.batch, first, last);
        Trust trust(verdict);
        store_results(group, verdict, trust);
        if (problem_.status.data != nullptr && !problem_.reports_failures_only)
          group.store_integers(problem_.status, verdict.status());
        if (!all(trust.trusted)) [[unlikely]] {
          for (const bool sound : {false, true}) {
            group.for_items(!trust.trusted && (sound ? trust.sound : !trust.sound),
                            [&](Offset item) { redo_item(careful, problem_, item, sound); });
          }
        }
        first += lanes;
      } while (form_.takes_sides() && first < last && std::min(first + lanes, last) <= end);
    }
  }

 private:
  Verdict<Value> factor() const {
    if (form_.op == SquareOp::substitute) return adopt_factors(a_, form_);
    if (form_.hermitian != 0) return factor_cholesky(a_);
    if (goal_of(form_) == LuGoal::solve) return factor_lu<LuGoal::solve>(a_);
    if (goal_of(form_) == LuGoal::determinant) return factor_lu<LuGoal::determinant>(a_);
    return factor_lu<LuGoal::plain_factors>(a_);
  }

  /// The end of the items that have the same matrix as `first`.
  Offset end_of_sharing(Offset first, Offset last) const {
    if (!form_.takes_sides() || !problem_.shares_matrix_along(0)) return first;
    const Offset extent = problem_.batch.extents[0];
    return std::min(last, (first / extent + 1) * extent);
  }

  /// Between an operand and n x n values by rows. Storing may change them.
  template <bool Load>
  void move_matrix(const Group<Real>& group, const Operand& operand, Value* entries) const {
    const auto transpose = [&] {
      repeat(a_.n, [&](int i) {
        for_range(i + 1, a_.n, [&](int j) {
          swap_values(entries[i * a_.pitch + j], entries[j * a_.pitch + i]);
        });
      });
    };
    if constexpr (is_fixed<Extent>) {
      move_fixed<Load, size, size>(group, operand, entries, scratch_);
    } else {
      const Image image(entries, operand, a_.n, a_.n, a_.pitch - a_.n);
      if (Load) group.load(operand, image);
      if (image.column_stride != 1) transpose();
      if (!Load) group.store(operand, image);
    }
  }

  template <class Number>
  void store_number(const Group<Real>& group, const Operand& operand, Number number) const {
    move_fixed<false, 1, 1>(group, operand, &number, reinterpret_cast<Number*>(scratch_));
  }

  void store_results(const Group<Real>& group, const Verdict<Value>& verdict,
                     Trust<Value>& trust) const {
    if (form_.takes_sides()) return solve(group, trust);
    if (form_.op == SquareOp::inv) return store_inverse(group, trust);
    if (form_.op == SquareOp::det) {
      store_number(group, problem_.x, verdict.value());
    } else if (form_.op == SquareOp::slogdet) {
      store_number(group, problem_.x, verdict.sign());
      store_number(group, problem_.log, verdict.log());
    } else {
      if (form_.op == SquareOp::cholesky) {
        complete_cholesky(a_, verdict);
      } else {
        group.template move_integers<false>(problem_.pivots, a_.pivots, a_.n);
      }
      move_matrix<false>(group, problem_.x, a_.entries);
    }
  }

  void store_inverse(const Group<Real>& group, Trust<Value>& trust) const {
    Array<Value, size * size + size + 1> own;
    Value* const inverse = is_fixed<Extent> ? own.items : scratch_ + at_.image;
    invert(a_, trust, is_fixed<Extent> ? inverse + size * size : scratch_ + at_.sides,
           [&, n = a_.n, pitch = a_.pitch](int j, auto column) {
             repeat(n, [&](int i) { inverse[i * pitch + j] = column(i); });
           });
    move_matrix<false>(group, problem_.x, inverse);
  }

  void solve(const Group<Real>& group, Trust<Value>& trust) const {
    for_chunks<solo_panel<Extent>>(0, problem_.sides, [&](int side, auto width) {
      const auto from_side = [&](Operand operand) {
        operand.data = static_cast<EntryOf<Value>*>(operand.data) + side * operand.column_stride;
        return operand;
      };
      solve_sides(group, trust, from_side(problem_.b), from_side(problem_.x), width);
    });
  }

  template <class Width>
  void solve_sides(const Group<Real>& group, Trust<Value>& trust, const Operand& b,
                   const Operand& x, Width width) const {
    if constexpr (is_fixed<Extent>) {
      Array<Value, size> side;
      move_fixed<true, size, 1>(group, b, side.items, scratch_);
      substitute(
          a_, form_, trust, [&](int i, int) -> Value& { return side[i]; }, width);
      move_fixed<false, size, 1>(group, x, side.items, scratch_);
    } else {
      const Image image(scratch_ + at_.sides, b, a_.n, width);
      group.load(b, image);
      const Strided<Value> sides{image.data, image.row_stride, image.column_stride};
      substitute(a_, form_, trust, sides, width);
      group.store(x, Image(image.data, x, a_.n, width, 0, image.row_stride == 1));
    }
  }

  const SquareProblem& problem_;
  SquareForm form_;
  Square a_;
  Value* scratch_;
  Scratch<Value> at_;
};

/// For real matrices of a size, and a form, known at compile time.
template <class Real, int N, SquareOp Op, bool Hermitian>
[[gnu::flatten, gnu::noinline]] void run_fixed(const void* erased, Offset first, Offset last,
                                               void* scratch) {
  const SquareProblem problem = *static_cast<const SquareProblem*>(erased);
  SquareForm form = Hermitian ? cholesky_form(Op) : SquareForm{Op};
  if (Op == SquareOp::det && problem.form.op == SquareOp::slogdet) form.op = SquareOp::slogdet;
  SoloStorage<Real, N> storage;
  SquareRun(problem, form, storage.square(), static_cast<Real*>(scratch)).run(first, last);
}

/// Cofactors take a third of the time of LU. A group with a matrix that they cannot be trusted with
/// goes through LU too, but only that matrix takes its result.
template <class Real, int N, SquareOp Op>
[[gnu::flatten]] void run_by_cofactors(const void* erased, Offset first, Offset last,
                                       void* scratch) {
  const SquareProblem problem = *static_cast<const SquareProblem*>(erased);
  constexpr int size = Op == SquareOp::inv ? N : 1;
  auto* const spare = static_cast<Real*>(scratch);
  const bool has_status = problem.status.data != nullptr;
  for (; first < last; first += lanes_of<Real>) {
    const Group<Real> group(problem.batch, first, last);
    Array<Real, N * N> a;
    Array<Real, size * size> x;
    Real status(0);
    move_fixed<true, N, N>(group, problem.a, a.items, spare);
    const auto trusted = by_cofactors<N, Op == SquareOp::inv>(a.items, x.items);
    if (!all(trusted)) [[unlikely]] {
      run_fixed<Real, N, Op, false>(erased, first, std::min(first + lanes_of<Real>, last), scratch);
      move_fixed<true, size, size>(group, problem.x, a.items, spare);
      repeat(Fixed<size * size>{}, [&](int k) { x[k] = select(trusted, x[k], a[k]); });
      if (has_status) group.template move_integers<true>(problem.status, spare, 1);
      status = select(trusted, status, *spare);
    }
    move_fixed<false, size, size>(group, problem.x, x.items, spare);
    if (has_status) group.store_integers(problem.status, status);
  }
}

template <class Value>
void run_any(const void* erased, Offset first, Offset last, void* scratch) {
  using Real = RealOf<Value>;
  const auto& problem = *static_cast<const SquareProblem*>(erased);
  const int n = problem.n;
  auto* const base = static_cast<Value*>(scratch);
  const Scratch<Value> at(problem);
  const auto vector = [&](int index) { return base + at.vectors + index * n; };
  const auto reals = [&](int index) { return reinterpret_cast<Real*>(vector(index)); };
  const SoloSquare<Value, int> a{n,         at.pitch, base,
                                 vector(0), reals(1), reals(2),
                                 reals(3),  reals(4), reinterpret_cast<MaskOf<Value>*>(vector(5))};
  SquareRun(problem, problem.form, a, base).run(first, last);
}

template <class Value>
Kernel kernel_of(decltype(Kernel::run) run, const SquareProblem& problem) {
  const double n = problem.n;
  const SquareForm& form = problem.form;
  const bool factors = form.op != SquareOp::substitute && !problem.shares_matrix_along(0);
  const double sides = form.op == SquareOp::inv ? n : (form.takes_sides() ? problem.sides : 0);
  return {run, lanes_of<RealOf<Value>>,
          50 + n * n * (factors ? n + 16 : 4) + 3 * n * (n + 4) * sides,
          Scratch<Value>(problem).end * sizeof(Value)};
}

/// The kernel of fixed size for the problem, if it has one.
template <class T, int N = tuning::largest_fixed_size>
std::optional<Kernel> fixed_kernel(const SquareProblem& problem) {
  using enum SquareOp;
  using Single = Pack<T, 1>;
  if constexpr (N > 2) {
    if (problem.n < N) return fixed_kernel<T, N - 1>(problem);
  }
  const SquareForm& form = problem.form;
  const auto kernel = [&](auto run) { return kernel_of<Single>(run, problem); };
  if (problem.n != N) return std::nullopt;
#ifdef __FP_FAST_FMA
  if constexpr (N <= 3) {
    if (form.op == inv) return kernel(run_by_cofactors<Single, N, inv>);
    if (form.op == det && form.hermitian == 0) return kernel(run_by_cofactors<Single, N, det>);
  }
#endif
  if (form.op == solve) return kernel(run_fixed<Single, N, solve, false>);
  if (form.op == inv) return kernel(run_fixed<Single, N, inv, false>);
  if (form.op == cholesky) return kernel(run_fixed<Single, N, cholesky, true>);
  if (!form.is_determinant()) return std::nullopt;
  if (form.hermitian != 0) return kernel(run_fixed<Single, N, det, true>);
  // So bound by latency is this one that two registers a pack pay, by a sixth.
  using Wide = Pack<T, N == 4 ? 2 : 1>;
  return kernel_of<Wide>(run_fixed<Wide, N, det, false>, problem);
}

template <class Value>
Kernel any_kernel(const SquareProblem& problem) {
  return kernel_of<Value>(run_any<Value>, problem);
}

template <class T>
Kernel real_kernel(const SquareProblem& problem) {
  using Single = Pack<T, 1>;
  if (const auto kernel = fixed_kernel<T>(problem)) return *kernel;
  if (problem.n <= tuning::square_double_pack_size && problem.batch.count > Single::lanes)
    return any_kernel<Pack<T, 2>>(problem);
  return any_kernel<Single>(problem);
}

}  // namespace

template <>
Kernel square_kernel<Isa::SHOAL_ISA>(const SquareProblem& problem, shoal_dtype dtype) {
  if (dtype == SHOAL_FLOAT32) return real_kernel<float>(problem);
  if (dtype == SHOAL_FLOAT64) return real_kernel<double>(problem);
  if (dtype == SHOAL_COMPLEX64) return any_kernel<Complex<Pack<float, 1>>>(problem);
  return any_kernel<Complex<Pack<double, 1>>>(problem);
}

}  // namespace shoal::cpu
