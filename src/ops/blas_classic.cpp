// Checks the arguments of <shoal/blas.hpp>, and describes their arrays.
#include "base/array.hpp"
#include "base/blas_routines.hpp"
#include "base/error.hpp"
#include "ops/blas.hpp"

namespace shoal {
namespace {

using blas::Handle;
using blas::Int;
using blas::detail::Arguments;
using blas::detail::Memory;

constexpr Int largest_size = Int{1} << 30;

template <char... Letters>
int checked(const char* name, blas::Choice<Letters...> choice) {
  if (choice.code < 0 || choice.code >= static_cast<int>(sizeof...(Letters))) {
    const std::string found = choice.code > ' ' && choice.code <= '~'
                                  ? concatenate("'", static_cast<char>(choice.code), "'")
                                  : concatenate(choice.code);
    reject(name, " is ", found, ", expected one of the letters ", Letters...);
  }
  return choice.code;
}

/// Makes descriptors of `count` items.
struct Describer {
  shoal_dtype dtype;
  Device device;
  Int count;

  [[nodiscard]] shoal_array matrix(const char* name, const Memory& memory, Int rows,
                                   Int columns) const {
    if (memory.step < std::max<Int>(rows, 1))
      reject("ld", name, " is ", memory.step, ", expected at least ", std::max<Int>(rows, 1));
    return detail::strided(memory.data, dtype, device, Dims{count, rows, columns},
                           Dims{memory.stride, 1, memory.step});
  }

  [[nodiscard]] shoal_array vector(const char* name, const Memory& memory, Int length) const {
    if (memory.step == 0) reject("inc", name, " is 0, expected an increment that is not zero");
    shoal_array array = detail::strided(memory.data, dtype, device, Dims{count, length},
                                        Dims{memory.stride, memory.step});
    if (memory.step < 0 && length > 0 && memory.data != nullptr) {
      // Unsigned, since an increment that is too large has yet to be rejected.
      const auto back = 0 - std::uint64_t(memory.step) * (length - 1) * item_bytes(dtype);
      array.data = static_cast<char*>(array.data) + back;
    }
    return array;
  }
};

}  // namespace

void ops::classic_blas(const Handle& handle, BlasRoutine routine, shoal_dtype dtype, Int count,
                       const Arguments& given,
                       const std::function<void(const detail::BlasCall&)>& run) {
  const BlasTraits& traits = traits_of(routine);
  const BlasOptions options{
      .alpha = given.alpha,
      .beta = given.beta,
      .transpose = static_cast<Transpose>(checked("trans", given.trans)),
      .transpose_b = static_cast<Transpose>(checked("trans_b", given.trans_b)),
      .upper = checked("uplo", given.uplo) != 0,
      .unit_diagonal = checked("diag", given.diag) != 0,
      .right = checked("side", given.side) != 0,
      .kl = given.kl,
      .ku = given.ku,
      .stream = handle.stream,
      .prepare_only = handle.prepare_only};
  for (const auto& [name, size] : {std::pair{"m", given.m},
                                   {"n", given.n},
                                   {"k", given.k},
                                   {"kl", given.kl},
                                   {"ku", given.ku}}) {
    if (size < 0 || size > largest_size) reject(name, " is ", size, ", expected from 0 to 2^30");
  }
  if (count < 0) reject("count is ", count, ", expected at least 0");

  const Describer arrays{dtype, handle.device, count};
  const Int n = given.n;
  const Int m =
      traits.kind == MatrixKind::general || traits.family == BlasFamily::trsm ? given.m : n;
  const bool turned = options.transpose != Transpose::none;
  const auto submit = [&](const shoal_array& a, const shoal_array& x, const shoal_array& y) {
    detail::BlasCall call{routine, &a, &x, &y, options};
    if (m == 0 || n == 0) call.options.beta = 1;  // BLAS then leaves y alone
    run(call);
  };
  const auto operand = [&](const char* name, const Memory& memory, Int rows, Int columns,
                           bool flip) {
    return arrays.matrix(name, memory, flip ? columns : rows, flip ? rows : columns);
  };
  if (traits.family == BlasFamily::trsm) {
    const Int size = options.right ? n : m;
    const shoal_array a = arrays.matrix("a", given.a, size, size);
    return submit(a, arrays.matrix("b", given.x, m, n), a);
  }
  if (traits.is_level_3()) {
    const shoal_array a = operand("a", given.a, m, given.k, turned);
    const shoal_array b =
        traits.has_x() ? operand("b", given.x, given.k, n, options.transpose_b != Transpose::none)
                       : a;
    return submit(a, b, arrays.matrix("c", given.y, m, n));
  }
  const Int rows = traits.storage == Storage::band ? given.k + given.kl + given.ku + 1 : m;
  const shoal_array a = traits.storage == Storage::packed
                            ? arrays.vector("a", given.a, n * (n + 1) / 2)
                            : arrays.matrix("a", given.a, rows, n);
  const bool x_has_m = turned || traits.writes_a();
  const shoal_array x = arrays.vector("x", given.x, x_has_m ? m : n);
  submit(a, x, arrays.vector("y", given.y, x_has_m ? n : m));
}

void blas::detail::run(const Handle& handle, Routine routine, shoal_dtype dtype, Int count,
                       const Arguments& arguments) {
  ops::classic_blas(handle, routine, dtype, count, arguments, shoal::detail::blas);
}

}  // namespace shoal
