// A FitProblem restated as lines of vectors, where the vectors of a line share a factored design.
#pragma once

#include "base/atomic.hpp"
#include "base/fit_problem.hpp"
#include "shoal/algo/fit_factored.hpp"
#include "shoal/core/status.hpp"

namespace shoal {

/// What follows the factors of a design.
struct DesignVerdict {
  int rank;
  int status;
  int has_failed_side;
};

/// Where the parts of a factored design lie, in bytes from its start, each aligned to 16. A column
/// of `left`, which comes first, is followed by that column of `right` and of `middle`.
struct DesignLayout {
  Offset right;
  Offset middle;
  Offset pitch;
  Offset row_factors;
  Offset exponents;
  Offset verdict;
  Offset bytes;
};

/// One vector, or one number, for each vector of each line.
struct VectorOperand {
  Operand first_line;  // over `vectors`, with the entries of a vector as rows
  Operand lines;       // only has batch strides
};

/// An item with several sides is several vectors, any of which can fail it. So `begin` first gives
/// each item the verdict of its design, `solve` writes only failures, and `spread` follows.
enum class SharedDesignPass : int { begin, solve, spread };

struct SharedDesignProblem {
  int rows;
  int columns;
  bool has_row_factors;
  bool has_sides;  // among the vectors
  int kept_sides;  // the columns of each vector, which is 1 unless the kernel asks for more
  Batch lines;
  Batch vectors;
  DesignLayout layout;
  Operand designs;  // over `lines`, in bytes
  VectorOperand b;
  VectorOperand x;
  VectorOperand residuals;  // its data may be null
  VectorOperand rank;
  VectorOperand status;  // its data may be null
};

inline namespace SHOAL_ISA {

/// One line of a problem. Entry is its type of number.
template <class Entry>
class DesignLine {
  using Scalar = ScalarOf<Entry>;

 public:
  SHOAL_FN DesignLine(const SharedDesignProblem& problem, Offset line)
      : factors(static_cast<char*>(problem.designs.data) +
                matrix_offset(problem.lines, problem.designs, line)),
        verdict(reinterpret_cast<DesignVerdict*>(factors + problem.layout.verdict)),
        b(start<Entry>(problem, problem.b, line)),
        x(start<Entry>(problem, problem.x, line)),
        residuals(start<Scalar>(problem, problem.residuals, line)),
        rank(start<int>(problem, problem.rank, line)),
        status(start<int>(problem, problem.status, line)),
        problem_(problem) {}

  /// `copy` is `factors`, or a copy of them.
  SHOAL_FN FactoredDesign<Entry> design(const char* copy, bool has_row_factors) const {
    const DesignLayout& at = problem_.layout;
    return {reinterpret_cast<const Entry*>(copy),
            reinterpret_cast<const Entry*>(copy + at.right),
            reinterpret_cast<const Entry*>(copy + at.middle),
            at.pitch / Offset{sizeof(Entry)},
            has_row_factors,
            reinterpret_cast<const Scalar*>(copy + at.row_factors),
            reinterpret_cast<const Scalar*>(copy + at.exponents),
            problem_.rows,
            problem_.columns,
            residuals != nullptr && verdict->rank != problem_.rows};
  }

  SHOAL_FN Offset offset(const VectorOperand& operand, Offset vector) const {
    return matrix_offset(problem_.vectors, operand.first_line, vector);
  }

  /// Fails the item of a side, unless its design has.
  SHOAL_FN void fail_side(Offset vector) const {
    if (verdict->rank == rank_of_failure) return;
    judge(vector, rank_of_failure, static_cast<int>(Status::invalid_entries));
    publish(&verdict->has_failed_side, 1);
  }

  SHOAL_FN bool has_work(SharedDesignPass pass) const {
    return pass != SharedDesignPass::spread || verdict->has_failed_side != 0;
  }

  /// Does `begin` or `spread`.
  SHOAL_FN void run(SharedDesignPass pass, Offset vector) const {
    if (pass == SharedDesignPass::begin) return judge(vector, verdict->rank, verdict->status);
    if (rank[offset(problem_.rank, vector)] != rank_of_failure) return;
    const Scalar poison = not_a_number<Entry>();
    Entry* const solution = x + offset(problem_.x, vector);
    repeat(problem_.columns,
           [&](int j) { solution[j * problem_.x.first_line.row_stride] = Entry(1) * poison; });
    if (residuals != nullptr) residuals[offset(problem_.residuals, vector)] = poison;
  }

  char* factors;
  DesignVerdict* verdict;
  const Entry* b;
  Entry* x;
  Scalar* residuals;
  int* rank;
  int* status;

 private:
  template <class T>
  SHOAL_FN static T* start(const SharedDesignProblem& problem, const VectorOperand& operand,
                           Offset line) {
    auto* const data = static_cast<T*>(operand.first_line.data);
    return data == nullptr ? nullptr : data + matrix_offset(problem.lines, operand.lines, line);
  }

  SHOAL_FN void judge(Offset vector, int its_rank, int its_status) const {
    publish(rank + offset(problem_.rank, vector), its_rank);
    if (status != nullptr) publish(status + offset(problem_.status, vector), its_status);
  }

  const SharedDesignProblem& problem_;
};

}  // namespace SHOAL_ISA
}  // namespace shoal
