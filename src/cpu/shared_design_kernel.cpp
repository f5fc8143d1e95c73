// Streams vectors past a factored design. This file is compiled once for each instruction set.
#include "base/integers.hpp"
#include "cpu/group.hpp"
#include "cpu/shared_design.hpp"

namespace shoal::cpu {
namespace {

/// A run of rows takes half of the registers.
constexpr int row_run = sizeof(xsimd::batch<float>) == 64 ? 8 : 4;
constexpr int unknown_run = 4;
/// Vectors are transposed into scratch this many rows at a time, which the second cache holds.
constexpr int panel_rows = 1024;
constexpr int longest_short = 8;
/// Prefetches run at least this far ahead, which is 4 KiB with the widest packs.
constexpr int prefetch_rows = 32;
constexpr int cache_line = 64;

/// Where the parts of a thread's scratch begin, in values. Those of b and x are by rows.
struct Scratch {
  Offset x, residuals, sums, end;

  Scratch(int rows, int columns, Offset sides)
      : x((min(rows, panel_rows) + row_run) * sides),
        residuals(x + (min(columns, panel_rows) + unknown_run) * sides),
        sums(residuals + sides),
        end(sums + 2 * Offset{min(rows, columns)}) {}
};

/// The port of fit_factored.hpp, to the vectors of one line. Kept sides fit in one panel.
template <class Entry, class Lanes>
class Port {
  using Real = RealOf<Lanes>;
  using Mask = MaskOf<Lanes>;
  static constexpr int lanes = lanes_of<Real>;

 public:
  using Value = Lanes;
  static constexpr int vectors = 1;
  Solo team;

  Port(const SharedDesignProblem& problem, Offset line, void* scratch)
      : problem_(problem),
        sides_(problem.kept_sides),
        line_(problem, line),
        b_(operand(problem.b, line_.b)),
        x_(operand(problem.x, line_.x)),
        residuals_(operand(problem.residuals, line_.residuals)),
        rank_(operand(problem.rank, line_.rank)),
        status_(operand(problem.status, line_.status)) {
    const Scratch at(problem.rows, problem.columns, sides_);
    b_panel_ = static_cast<Value*>(scratch);
    x_panel_ = b_panel_ + at.x;
    residual_panel_ = reinterpret_cast<Real*>(b_panel_ + at.residuals);
    sums_ = reinterpret_cast<Array<Value, 1>*>(b_panel_ + at.sums);
  }

  void run(Offset first, Offset last) {
    const auto design = line_.design(line_.factors, problem_.has_row_factors);
    for (first_ = first; first_ < last; first_ += lanes) {
      loaded_ = -1;
      failed_ = Mask(false);
      prefetch<1, int>(rank_, 0);
      for (side_ = 0; side_ < sides_; ++side_) {
        has_stored_ = false;
        prefetch<1, ScalarOf<Entry>>(residuals_, side_);
        fit_streamed(*this, design, sums_);
      }
      store_results();
      store_verdicts();
    }
  }

  static Deal<1, row_run, 1> rows() { return {0}; }
  static Deal<1, unknown_run, 1> unknowns() { return {0}; }

  Strip<Value, 1, row_run> load(int first) {
    if (first % panel_rows == 0 && first != loaded_) load_panel(first);
    if (!has_stored_) prefetch<row_run, Entry>(b_, first * sides_ + side_ * row_run);
    Strip<Value, 1, row_run> b;
    const Value* const run = b_panel_ + (first - loaded_) * sides_ + side_;
    repeat(Fixed<row_run>{}, [&](int i) { b[0][i] = run[i * sides_]; });
    return b;
  }

  void store(int first, const Strip<Value, 1, unknown_run>& x) {
    prefetch<unknown_run, Entry>(x_, first * sides_ + side_ * unknown_run);
    has_stored_ = true;
    if (first % panel_rows == 0 && first > 0)
      move<false>(x_, first - panel_rows, problem_.columns, x_panel_);
    Value* const run = x_panel_ + first % panel_rows * sides_ + side_;
    repeat(Fixed<unknown_run>{}, [&](int j) { run[j * sides_] = x[0][j]; });
  }

  void finish(const Array<Real, 1>& residuals, const Array<Mask, 1>& failed) {
    residual_panel_[side_] = residuals[0];
    failed_ = failed_ || failed[0];
  }

 private:
  static Operand operand(const VectorOperand& vectors, const void* data) {
    Operand result = vectors.first_line;
    result.data = const_cast<void*>(data);
    return result;
  }

  Group<Real> group() const { return {problem_.vectors, first_, problem_.vectors.count}; }

  /// Moves the panel that starts at row `first`, of vectors with `length` rows.
  template <bool Load>
  [[gnu::noinline]] void move(const Operand& whole, int first, int length, Value* panel) const {
    if (sides_ == 1 && whole.row_stride == 1 && move_short<Load>(whole, length, panel)) return;
    const Operand operand = advanced(whole, first * whole.row_stride * Offset{sizeof(Entry)});
    const Image image(panel, operand, min(length - first, panel_rows), sides_, 0, sides_ == 1);
    Load ? group().load(operand, image) : group().store(operand, image);
  }

  /// Short vectors that lie back to back are transposed whole. Returns whether these were.
  template <bool Load, int Length = longest_short>
  SHOAL_PACK_FN bool move_short(const Operand& operand, int length, Value* panel) const {
    if constexpr (RealValue<Value> && Length > 0) {
      if (length < Length) return move_short<Load, Length - 1>(operand, length, panel);
      return length == Length && group().template move_packed<Load, Length>(operand, panel);
    }
    return false;
  }

  void load_panel(int first) {
    move<true>(b_, first, problem_.rows, b_panel_);
    for (int row = problem_.rows - first; row < panel_rows && row % row_run != 0; ++row)
      repeat(sides_, [&](int side) { b_panel_[row * sides_ + side] = Value(0); });
    loaded_ = first;
  }

  /// The last panel of x, and the residuals.
  void store_results() const {
    if (sides_ > 1 && any(failed_)) {
      const Real poison = select(failed_, not_a_number<Real>(), Real(1));
      repeat(problem_.columns * sides_, [&](int k) { x_panel_[k] = x_panel_[k] * poison; });
      repeat(sides_, [&](int k) { residual_panel_[k] = residual_panel_[k] * poison; });
    }
    move<false>(x_, (problem_.columns - 1) / panel_rows * panel_rows, problem_.columns, x_panel_);
    if (residuals_.data == nullptr) return;
    if (sides_ > 1 || !group().template move_packed<false, 1>(residuals_, residual_panel_))
      group().store(residuals_, Image(residual_panel_, residuals_, 1, sides_, 0, false));
  }

  void store_verdicts() const {
    if (problem_.has_sides) {
      if (any(failed_)) group().for_items(failed_, [&](Offset side) { line_.fail_side(side); });
      return;
    }
    const DesignVerdict& design = *line_.verdict;
    const Mask invalid = failed_ && Mask(design.rank != rank_of_failure);
    group().store_integers(rank_, select(invalid, Real(rank_of_failure), Real(design.rank)));
    if (status_.data == nullptr) return;
    const Real code(static_cast<int>(Status::invalid_entries));
    group().store_integers(status_, select(invalid, code, Real(design.status)));
  }

  /// Asks for the share of a later group that these rows stand for, so that memory works while the
  /// core does. It finds the lines of vectors that lie side by side or back to back. Unless it is
  /// inlined, GCC finds it without effect and drops it.
  template <int Rows, class T>
  SHOAL_PACK_FN void prefetch(const Operand& operand, Offset first) const {
    const std::uintptr_t stride = operand.batch_strides[0];
    const std::uintptr_t step = stride == 1 ? operand.row_stride : lanes;
    const std::uintptr_t start = (first_ + lead_) * stride + first * step;
    auto address = reinterpret_cast<std::uintptr_t>(operand.data) + start * sizeof(T);
    SHOAL_UNROLL
    for (int i = 0; i < Rows; ++i, address += step * sizeof(T)) {
      SHOAL_UNROLL
      for (std::size_t byte = 0; byte < lanes * sizeof(T); byte += cache_line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie outside of the array
        __builtin_prefetch(reinterpret_cast<const void*>(address + byte), 0, 2);
      }
    }
  }

  const SharedDesignProblem& problem_;
  Offset sides_;
  DesignLine<Entry> line_;
  Operand b_, x_, residuals_, rank_, status_;
  Value* b_panel_;
  Value* x_panel_;
  Real* residual_panel_;
  Array<Value, 1>* sums_;
  int lead_ = lanes * (1 + prefetch_rows / problem_.rows);  // in vectors
  Offset first_ = 0;                                        // of the group's vectors
  int side_ = 0;
  int loaded_ = 0;           // the first row of the panel
  bool has_stored_ = false;  // so b is being read for the second time
  Mask failed_{false};
};

template <class Entry, class Value>
void run_groups(const void* erased, Offset first, Offset last, void* scratch) {
  constexpr int lanes = lanes_of<RealOf<Value>>;
  const auto& problem = *static_cast<const SharedDesignProblem*>(erased);
  const Offset groups = divide_up(problem.vectors.count, lanes);
  for_lines(first, last, groups, [&](Offset line, Offset from, Offset to) {
    Port<Entry, Value>(problem, line, scratch).run(from * lanes, to * lanes);
  });
}

template <class Entry, class Value>
SharedDesignKernel kernel(const FitProblem& problem) {
  constexpr int lanes = lanes_of<RealOf<Value>>;
  constexpr int long_line = 2 * lanes;
  // A few sides that interleave can be transposed together, but not one by one.
  const bool keeps_sides = problem.b.column_stride == 1 && problem.sides < long_line &&
                           problem.longer() <= panel_rows &&
                           problem.longer() * problem.sides <= 4 * panel_rows &&
                           problem.batch.count >= lanes * problem.designs();
  const int sides = keeps_sides ? problem.sides : 1;
  const double operations = 2 * (2.0 * problem.rows + problem.columns) * (problem.shorter() + 4);
  return {{run_groups<Entry, Value>, 1, (100 + operations) * sides,
           Scratch(problem.rows, problem.columns, sides).end * sizeof(Value)},
          lanes,
          {row_run, unknown_run, long_line, keeps_sides}};
}

}  // namespace

template <>
SharedDesignKernel shared_design_kernel<Isa::SHOAL_ISA>(const FitProblem& problem,
                                                        shoal_dtype dtype) {
  if (dtype == SHOAL_FLOAT32) return kernel<float, Pack<float, 2>>(problem);
  if (dtype == SHOAL_FLOAT64) return kernel<double, Pack<double, 2>>(problem);
  if (dtype == SHOAL_COMPLEX64) return kernel<Complex<float>, Complex<Pack<float, 1>>>(problem);
  return kernel<Complex<double>, Complex<Pack<double, 1>>>(problem);
}

}  // namespace shoal::cpu
