// The CPU's kernels for square matrices. This file is compiled once for each instruction set.
#include <optional>

#include "base/square_redo.hpp"
#include "cpu/group.hpp"
#include "cpu/square.hpp"
#include "cpu/tuning.hpp"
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
      if (operand.row_stride == size && operand.column_stride == 1 &&
          group.template move_packed<Load, size * size>(operand, entries)) [[likely]] {
        return;
      }
      move_through_scratch<Load>(group, operand, entries, a_.n);
    } else {
      const Image image(entries, operand, a_.n, a_.n, a_.pitch - a_.n);
      if (Load) group.load(operand, image);
      if (image.column_stride != 1) transpose();
      if (!Load) group.store(operand, image);
    }
  }

  /// Between an operand and n x `width` values by rows, whose address is not to escape.
  template <bool Load, class Width>
  void move_through_scratch(const Group<Real>& group, const Operand& operand, Value* entries,
                            Width width) const {
    const Image image(scratch_, operand, a_.n, width);
    if (Load) group.load(operand, image);
    repeat(a_.n, [&](int i) {
      repeat(width, [&](int j) {
        Value& ours = entries[i * width + j];
        (Load ? ours : image(i, j)) = Load ? image(i, j) : ours;
      });
    });
    if (!Load) group.store(operand, image);
  }

  template <class Number>
  void store_number(const Group<Real>& group, const Operand& operand, Number number) const {
    if constexpr (RealValue<Number>) {
      if (group.template move_packed<false, 1>(operand, &number)) [[likely]]
        return;
    }
    Number copy = number;
    group.store(operand, Image(&copy, operand, 1, 1));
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
      if (b.row_stride != 1 || !group.template move_packed<true, size>(b, side.items))
        move_through_scratch<true>(group, b, side.items, width);
      substitute(
          a_, form_, trust, [&](int i, int) -> Value& { return side[i]; }, width);
      if (x.row_stride != 1 || !group.template move_packed<false, size>(x, side.items))
        move_through_scratch<false>(group, x, side.items, width);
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
[[gnu::flatten]] void run_fixed(const void* erased, Offset first, Offset last, void* scratch) {
  const SquareProblem problem = *static_cast<const SquareProblem*>(erased);
  SquareForm form = Hermitian ? cholesky_form(Op) : SquareForm{Op};
  if (Op == SquareOp::det && problem.form.op == SquareOp::slogdet) form.op = SquareOp::slogdet;
  SoloStorage<Real, N> storage;
  SquareRun(problem, form, storage.square(), static_cast<Real*>(scratch)).run(first, last);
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
  if (form.op == solve) return kernel(run_fixed<Single, N, solve, false>);
  if (form.op == inv) return kernel(run_fixed<Single, N, inv, false>);
  if (form.op == cholesky) return kernel(run_fixed<Single, N, cholesky, true>);
  if (!form.is_determinant()) return std::nullopt;
  if (form.hermitian != 0) return kernel(run_fixed<Single, N, det, true>);
  // Only this one is so bound by latency that two registers a pack pay: by a sixth.
  return kernel_of<Pack<T, 2>>(run_fixed<Pack<T, 2>, N, det, false>, problem);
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
