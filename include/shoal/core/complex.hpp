// Complex numbers over any real lane value, and the real counterparts of their operations, so that
// an algorithm is written once for both.
#pragma once

#include "shoal/core/lane.hpp"

namespace shoal::inline SHOAL_ISA {

// Aligned so that a GPU moves a complex scalar with one instruction.
template <class Real>
struct alignas(sizeof(Real) <= 8 ? 2 * sizeof(Real) : alignof(Real)) Complex {
  Real re;
  Real im;

  Complex() = default;
  SHOAL_FN explicit Complex(Real real, Real imaginary = Real(0)) : re(real), im(imaginary) {}

  friend SHOAL_FN Complex operator-(Complex x) { return Complex(-x.re, -x.im); }
  friend SHOAL_FN Complex operator+(Complex x, Complex y) {
    return Complex(x.re + y.re, x.im + y.im);
  }
  friend SHOAL_FN Complex operator*(Complex x, Real y) { return Complex(x.re * y, x.im * y); }
  friend SHOAL_FN Complex operator*(Complex x, Complex y) {
    return Complex(fma(x.re, y.re, -(x.im * y.im)), fma(x.re, y.im, x.im * y.re));
  }
};

template <class Part>
struct LaneTraits<Complex<Part>> : LaneTraits<Part> {
  static constexpr bool is_complex = true;
};

template <class Real>
SHOAL_FN Complex<Real> fma(Complex<Real> x, Real y, Complex<Real> z) {
  return Complex<Real>(fma(x.re, y, z.re), fma(x.im, y, z.im));
}

template <class Real>
SHOAL_FN Complex<Real> fma(Complex<Real> x, Complex<Real> y, Complex<Real> z) {
  return Complex<Real>(fma(x.re, y.re, fma(-x.im, y.im, z.re)),
                       fma(x.re, y.im, fma(x.im, y.re, z.im)));
}

template <class Mask, class Real>
SHOAL_FN Complex<Real> select(Mask mask, Complex<Real> yes, Complex<Real> no) {
  return Complex<Real>(select(mask, yes.re, no.re), select(mask, yes.im, no.im));
}

template <class Real>
SHOAL_FN Complex<Real> conj(Complex<Real> x) {
  return Complex<Real>(x.re, -x.im);
}
template <RealValue Real>
SHOAL_FN Real conj(Real x) {
  return x;
}

template <class Real>
SHOAL_FN Real real(Complex<Real> x) {
  return x.re;
}
template <RealValue Real>
SHOAL_FN Real real(Real x) {
  return x;
}

/// sum + imag(x)^2
template <class Real>
SHOAL_FN Real add_imaginary_square(Real sum, Complex<Real> x) {
  return fma(x.im, x.im, sum);
}
template <RealValue Real>
SHOAL_FN Real add_imaginary_square(Real sum, Real /*x*/) {
  return sum;
}

/// sum + |x|^2
template <class Value>
SHOAL_FN RealOf<Value> add_square(RealOf<Value> sum, Value x) {
  return add_imaginary_square(fma(real(x), real(x), sum), x);
}

/// |x|^2
template <class Value>
SHOAL_FN RealOf<Value> square(Value x) {
  return add_imaginary_square(real(x) * real(x), x);
}

/// |re| + |im|, by which LAPACK compares pivots.
template <class Value>
SHOAL_FN RealOf<Value> magnitude(Value x) {
  if constexpr (RealValue<Value>) {
    return abs(x);
  } else {
    return abs(x.re) + abs(x.im);
  }
}

template <class Real>
SHOAL_FN Complex<Real> reciprocal(Complex<Real> x) {
  return conj(x) * reciprocal(square(x));
}

/// x / |x|, for x of moderate size.
template <class Real>
SHOAL_FN Complex<Real> phase(Complex<Real> x) {
  return x * rsqrt(square(x));
}
template <RealValue Real>
SHOAL_FN Real phase(Real x) {
  return select(x < Real(0), Real(-1), Real(1));
}

/// Adds `bias` to each part of x.
template <class Real>
SHOAL_FN Complex<Real> biased(Complex<Real> x, Real bias) {
  return x + Complex<Real>(bias, bias);
}
template <RealValue Real>
SHOAL_FN Real biased(Real x, Real bias) {
  return x + bias;
}

/// Calls visit on the real part and, if there is one, on the imaginary part.
template <class Value, class Visit>
SHOAL_FN void for_parts(const Value& x, Visit visit) {
  visit(real(x));
  if constexpr (!RealValue<Value>) visit(x.im);
}

}  // namespace shoal::inline SHOAL_ISA
