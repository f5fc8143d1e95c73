// What the quick methods for square matrices share: the tests that say whether their result can be
// trusted. A matrix that fails one is redone by square_careful.hpp.
#pragma once

#include "shoal/algo/square_form.hpp"
#include "shoal/core/extended.hpp"
#include "shoal/core/status.hpp"

namespace shoal::inline SHOAL_ISA {

/// Between this and its reciprocal, a size can be squared, with room to spare for growth and for
/// cancellation: 2^50 in single precision.
template <class Value>
inline constexpr ScalarOf<Value> safe_size =
    power_of_two<ScalarOf<Value>>(LimitsOf<Value>::max_exponent * 25 / 64);

template <class Real>
SHOAL_FN MaskOf<Real> is_safe(Real size) {
  return size >= Real(1 / safe_size<Real>) && size <= Real(safe_size<Real>);
}

/// The greater and the lesser of two magnitudes, good to 20 bits. A GPU takes four instructions
/// for an exact one of doubles, and one for this.
template <class Real>
SHOAL_FN Real rough_max(Real x, Real y) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 8)
    return __hiloint2double(max(__double2hiint(x), __double2hiint(y)), 0);
#endif
  return max(x, y);
}

template <class Real>
SHOAL_FN Real rough_min(Real x, Real y) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 8)
    return __hiloint2double(min(__double2hiint(x), __double2hiint(y)), 0);
#endif
  return min(x, y);
}

/// What a factorisation found.
template <class Value>
struct Verdict {
  using Real = RealOf<Value>;
  using Mask = MaskOf<Value>;

  Mask trusted = Mask(true);
  Mask sound = Mask(false);  // the factors are good unless the matrix is singular
  Mask indefinite = Mask(false);
  Real near_singular = Real(0);  // a right-hand side under this fraction of its solution is suspect
  Extended<Value> determinant{Value(Real(1)), Real(0)};

  /// Adding this makes the outputs of a failed matrix NaN, and clears the signs of zeros.
  SHOAL_FN Real bias() const { return select(indefinite, not_a_number<Value>(), Real(0)); }

  SHOAL_FN IndexOf<Value> status() const {
    const auto code = [](Status status) { return IndexOf<Value>(static_cast<int>(status)); };
    return select(indefinite, code(Status::not_positive_definite), code(Status::ok));
  }

  SHOAL_FN Value value() const { return biased(rounded(determinant), bias()); }

  SHOAL_FN Value sign() const {
    const Value& x = determinant.mantissa;
    return biased(select(magnitude(x) == Real(0), Value(Real(0)), phase(x)), bias());
  }

  SHOAL_FN Real log() const {
    const Real ln2(static_cast<ScalarOf<Value>>(0.6931471805599453));
    return fma(determinant.exponent, ln2, Real(0.5) * logarithm(square(determinant.mantissa))) +
           bias();
  }

  /// Takes a pivot of Cholesky's method, and returns the reciprocal of its root. If the pivot is
  /// negative that is 0, so that a later NaN can only come from the input.
  SHOAL_FN Real take_positive_pivot(Real pivot) {
    const Real size = abs(pivot);
    trusted = trusted && size >= Real(safe_square<Value>) && size <= Real(1 / safe_square<Value>);
    indefinite = indefinite || pivot < Real(0);
    determinant = determinant * Value(pivot);
    return select(pivot > Real(0), rsqrt(pivot), Real(0));
  }
};

/// What an LU factorisation is for.
enum class LuGoal {
  determinant,  // L is not formed
  solve,
  plain_factors,  // LAPACK's pivots, whatever their growth
};

SHOAL_FN constexpr LuGoal goal_of(const SquareForm& form) {
  if (form.is_determinant()) return LuGoal::determinant;
  return form.op == SquareOp::lu_factor ? LuGoal::plain_factors : LuGoal::solve;
}

/// The factorisation that the form needs, of a SoloSquare or a TeamSquare.
template <SquareForm Form, class Square>
SHOAL_FN auto factor(Square& a) {
  constexpr SquareForm form = Form;
  if constexpr (form.op == SquareOp::substitute) {
    return adopt_factors(a, form);
  } else if constexpr (form.hermitian != 0) {
    return factor_cholesky(a);
  } else {
    return factor_lu<goal_of(form)>(a);
  }
}

/// The reciprocal of a pivot. For a determinant, a zero pivot eliminates nothing.
template <LuGoal Goal, class Value>
SHOAL_FN Value inverse_of_pivot(Value pivot) {
  using Real = RealOf<Value>;
  if constexpr (Goal != LuGoal::determinant) return reciprocal(pivot);
  return select(magnitude(pivot) == Real(0), Value(Real(0)), reciprocal(pivot));
}

/// x / pivot. A real quotient that is representable comes out exactly, so that equal rows cancel.
template <class Value>
SHOAL_FN Value multiplier(Value x, Value pivot, Value inverse) {
  Value guess = x * inverse;
  if constexpr (RealValue<Value>) return fma(fma(-guess, pivot, x), inverse, guess);
  return guess;
}

/// Pivots are chosen relative to the largest entry of their row, but rows within this factor of the
/// largest row count as equal. So a well scaled matrix gets plain partial pivoting.
inline constexpr int equal_row_ratio = 4;

/// Judges an LU factorisation. An entry's relative size is measured against its row or its column
/// of A, whichever is smaller. Little growth in that sense means a backward error that is small
/// beside each row and each column (Higham, Accuracy and Stability of Numerical Algorithms, 9.3).
template <class Real>
struct LuWatch {
  using Scalar = ScalarOf<Real>;

  Real least_row;  // a row's or a column's size is its largest magnitude
  Real greatest_row;
  Real least_column;
  Real growth;      // the greatest relative size in U
  Real weakest;     // the least relative size of a pivot
  Real last_pivot;  // its magnitude, which any NaN in A reaches

  /// Random matrices grow by about the square root of n.
  SHOAL_FN MaskOf<Real> is_stable(int n) const {
    return min(least_row, least_column) >= Real(1 / safe_size<Real>) &&
           greatest_row <= Real(safe_size<Real>) && growth <= Real(Scalar(16 + 2 * n)) &&
           last_pivot <= Real(Limits<Scalar>::largest);  // CUDA 13.0 takes |NaN| >= 0 for true
  }

  /// Partial pivoting understates how near a matrix is to singular, so this leaves a margin above
  /// n eps. Single precision has no room for a wide one.
  SHOAL_FN MaskOf<Real> is_regular(int n) const {
    constexpr Scalar margin = sizeof(Scalar) == 4 ? 16 : 1024;
    return weakest >= Real(margin * Limits<Scalar>::epsilon * Scalar(n));
  }

  /// Then a weak pivot is not the work of scaling.
  SHOAL_FN MaskOf<Real> has_like_rows() const { return least_row * Real(64) >= greatest_row; }

  /// A determinant may have weak pivots, even zeros, unless scaling or underflow could be their
  /// cause. least_entry() gives the least magnitude but zero in U and in L times U's diagonal, and
  /// any(mask) says whether it is worth calling.
  template <LuGoal Goal, class Any, class LeastEntry>
  SHOAL_FN MaskOf<Real> trusts(int n, Any any, LeastEntry least_entry) const {
    MaskOf<Real> good = is_regular(n);
    if (Goal == LuGoal::determinant && any(!good)) {
      constexpr auto tiny = power_of_two<Scalar>(2 - Limits<Scalar>::max_exponent / 2);
      const Real least = least_entry();
      good = good || (has_like_rows() && least >= Real(tiny) * max(greatest_row, Real(1)));
    }
    return good && is_stable(n);
  }

  template <LuGoal Goal, class Value, class Any, class LeastEntry>
  SHOAL_FN void judge(int n, Any any, LeastEntry least_entry, Verdict<Value>& verdict) const {
    verdict.trusted = trusts<Goal>(n, any, least_entry);
    if constexpr (Goal != LuGoal::solve) return;
    verdict.sound = is_stable(n) && has_like_rows();
    // A large solution hints at a singular matrix even where an earlier weak pivot has magnified
    // the rounding error in the last.
    verdict.near_singular =
        min(least_row, least_column) * Real(4 * Limits<Scalar>::epsilon * Scalar(n));
  }
};

/// Whether a substitution kept clear of overflow and underflow, given the sums of the magnitudes of
/// a right-hand side and of its solution.
template <class Real>
SHOAL_FN MaskOf<Real> is_safe_solution(Real b_sum, Real x_sum) {
  constexpr auto small = 1 / safe_size<Real>;
  return x_sum <= Real(LimitsOf<Real>::largest) &&
         (b_sum == Real(0) || (b_sum >= Real(small * small) && x_sum >= Real(small / 1024)));
}

/// A verdict, and what substitutions add to it.
template <class Value>
struct Trust {
  using Real = RealOf<Value>;

  MaskOf<Value> trusted;
  MaskOf<Value> sound;  // only the status is in doubt
  Real near_singular;

  SHOAL_FN explicit Trust(const Verdict<Value>& verdict)
      : trusted(verdict.trusted), sound(verdict.sound), near_singular(verdict.near_singular) {}

  /// The sums are as for is_safe_solution.
  SHOAL_FN void take_solution(Real b_sum, Real x_sum) {
    const auto safe = is_safe_solution(b_sum, x_sum);
    trusted = trusted && safe && x_sum * near_singular <= b_sum;
    sound = sound && safe;
  }
};

}  // namespace shoal::inline SHOAL_ISA
