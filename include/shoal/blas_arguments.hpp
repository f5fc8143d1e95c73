// The types of the arguments in <shoal/blas.hpp>.
#pragma once

#include "shoal/blas_call.hpp"

namespace shoal::blas {

using Int = std::int64_t;

/// Where the arrays are, and where work on a GPU is queued.
struct Handle {
  Device device = host;
  Stream stream = nullptr;
  /// Checks the arguments and readies the GPU kernel, but runs nothing. Data may be null.
  bool prepare_only = false;
};

// NOLINTBEGIN(google-explicit-constructor): these stand in for the types of other libraries.

/// One of BLAS's letters in either case, or cuBLAS's constant, which counts them from 0.
template <char... Letters>
struct Choice {
  int code = 0;

  Choice() = default;
  Choice(char letter) : code(letter) {
    int place = 0;
    for (const char known : {Letters...}) {
      if (letter == known || letter == known - 'A' + 'a') code = place;
      ++place;
    }
  }
  template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>>
  Choice(Enum constant) : code(static_cast<int>(constant)) {}
};

using Trans = Choice<'N', 'T', 'C'>;
using Uplo = Choice<'L', 'U'>;
using Diag = Choice<'N', 'U'>;
using Side = Choice<'L', 'R'>;

namespace detail {

/// As cuComplex is.
template <class T>
concept CudaComplex = sizeof(T) == 2 * sizeof(T::x) && sizeof(T::y) == sizeof(T::x);

template <class T>
auto as_standard(T number) {
  if constexpr (CudaComplex<T>) {
    return std::complex(number.x, number.y);
  } else {
    return number;
  }
}

template <class T>
using Standard = decltype(as_standard(T{}));

/// A number, or as cuBLAS takes it, a pointer to one on the host.
template <class T>
struct Number {
  std::complex<double> value;

  Number(T number) : value(as_standard(number)) {}
  template <class Real, class = std::enable_if_t<std::is_arithmetic_v<Real>>>
  Number(Real number) : value(static_cast<double>(number)) {}
  template <std::same_as<T> Same>
  Number(const Same* number) : Number(*number) {}
};

// NOLINTEND(google-explicit-constructor)

using Routine = shoal::detail::BlasRoutine;

struct Memory {
  const void* data = nullptr;
  Int step = 1;  // the leading dimension or the increment
  Int stride = 0;
};

struct Arguments {
  Side side = {};
  Uplo uplo = {};
  Trans trans = {};
  Trans trans_b = {};
  Diag diag = {};
  Int m = 0;
  Int n = 0;
  Int k = 0;
  Int kl = 0;
  Int ku = 0;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Memory a = {};
  Memory x = {};  // B, at level 3
  Memory y = {};  // C, at level 3
};

SHOAL_API void run(const Handle& handle, Routine routine, shoal_dtype dtype, Int count,
                   const Arguments& arguments);

template <class T>
void run(const Handle& handle, Routine routine, Int count, const Arguments& arguments) {
  run(handle, routine, shoal::detail::dtype_of<Standard<T>>(), count, arguments);
}

}  // namespace detail

/// The arrays decide T, and these follow.
template <class T>
using Scalar = std::type_identity_t<detail::Number<T>>;
template <class T>
using RealScalar = detail::Number<RealType<detail::Standard<T>>>;

}  // namespace shoal::blas
