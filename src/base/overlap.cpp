#include "base/overlap.hpp"

#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>
#include <vector>

#include "base/array.hpp"

namespace shoal {
namespace {

using Int = std::int64_t;

/// Decides whether sum(coefficient * x) = target has a solution in integers within their ranges.
class Equation {
 public:
  explicit Equation(Int target) : target_(target) {}

  void add_term(Int coefficient, Int least, Int most) {
    if (coefficient == 0) return;
    target_ -= coefficient * (coefficient > 0 ? least : most);
    bounds_[std::abs(coefficient)] += most - least;
  }

  bool solvable() {
    terms_.assign(bounds_.size() + 1, {});
    auto term = terms_.rbegin();
    for (const auto& [coefficient, bound] : bounds_) {
      const Term rest = *term++;
      *term = {coefficient, bound, rest.reach + coefficient * bound,
               std::gcd(rest.divisor, coefficient)};
    }
    return search(0, target_);
  }

 private:
  struct Term {
    Int coefficient = 0;
    Int bound = 0;    // x is in [0, bound]
    Int reach = 0;    // the largest sum of this term and the smaller ones
    Int divisor = 0;  // the greatest common divisor of their coefficients
  };

  bool search(std::size_t index, Int target) {  // NOLINT(misc-no-recursion): one level a term
    const Term& term = terms_[index];
    if (target == 0) return true;
    if (target < 0 || target > term.reach || target % term.divisor != 0) return false;
    for (Int x = std::min(term.bound, target / term.coefficient); x >= 0; --x) {
      const Int rest = target - x * term.coefficient;
      if (rest > terms_[index + 1].reach) break;
      if (--budget_ < 0 || search(index + 1, rest)) return true;
    }
    return false;
  }

  Int target_;
  std::map<Int, Int> bounds_;  // by coefficient
  std::vector<Term> terms_;    // largest coefficient first
  Int budget_ = Int{1} << 26;
};

Int address(const shoal_array& array) { return reinterpret_cast<std::intptr_t>(array.data); }

struct ByteRange {
  Int begin;
  Int end;
};

ByteRange byte_range(const shoal_array& array) {
  const int bytes = item_bytes(array.dtype);
  ByteRange range{address(array), address(array) + bytes};
  for (int d = 0; d < array.ndim; ++d) {
    const Int reach = (array.shape[d] - 1) * array.strides[d] * bytes;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

/// Whether each stride steps past all that the smaller ones reach, as in any slice of a dense
/// array.
bool is_nested(const shoal_array& array) {
  for (int d = 0; d < array.ndim; ++d) {
    if (array.shape[d] == 1) continue;
    Int reach = 0;
    for (int other = 0; other < array.ndim; ++other) {
      const Int stride = std::abs(array.strides[other]);
      if (other != d && stride <= std::abs(array.strides[d])) {
        reach += (array.shape[other] - 1) * stride;
      }
    }
    if (reach >= std::abs(array.strides[d])) return false;
  }
  return true;
}

}  // namespace

bool overlap(const shoal_array& x, const shoal_array& y) {
  if (is_empty(x) || is_empty(y)) return false;
  const ByteRange x_range = byte_range(x);
  const ByteRange y_range = byte_range(y);
  if (x_range.end <= y_range.begin || y_range.end <= x_range.begin) return false;

  // Some byte of an element of x is some byte of an element of y.
  Equation equation(address(y) - address(x));
  for (const auto& [array, sign] : {std::pair{&x, 1}, std::pair{&y, -1}}) {
    const Int bytes = item_bytes(array->dtype);
    equation.add_term(sign, 0, bytes - 1);
    for (int d = 0; d < array->ndim; ++d) {
      if (array->shape[d] == 1) continue;
      equation.add_term(sign * bytes * array->strides[d], 0, array->shape[d] - 1);
    }
  }
  return equation.solvable();
}

bool overlaps_itself(const shoal_array& array) {
  if (is_empty(array) || is_nested(array)) return false;
  // Two indices that first differ in dimension `first` reach the same element.
  for (int first = 0; first < array.ndim; ++first) {
    if (array.shape[first] == 1) continue;
    Equation equation(0);
    equation.add_term(array.strides[first], 1, array.shape[first] - 1);
    for (int d = first + 1; d < array.ndim; ++d) {
      equation.add_term(array.strides[d], 1 - array.shape[d], array.shape[d] - 1);
    }
    if (equation.solvable()) return true;
  }
  return false;
}

}  // namespace shoal
