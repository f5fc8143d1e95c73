// Fortran's BLAS symbols on shoal's own kernels, to preload into the reference test programs.
// SHOAL_SHIM_ROUTE is `gpu` or a route of the CPU. At exit it prints how many calls each got.
#include <cstdarg>
#include <cstdio>
#include <map>
#include <sstream>

#include "base/array.hpp"
#include "base/blas_routines.hpp"
#include "cpu/blas.hpp"
#include "ops/blas.hpp"

// The test programs supply it.
extern "C" void xerbla_(const char* name, const int* position, std::size_t length);  // NOLINT

namespace shoal {
namespace {

struct Counts : std::map<std::string, int> {
  ~Counts() {
    for (const auto& [name, calls] : *this) std::printf("shim %s %d\n", name.c_str(), calls);
  }
} counts;

void run_on_gpu(detail::BlasCall call) {
  constexpr std::size_t room = 1 << 16;
  static const auto& memory = *new Buffer<char>(gpu(), 3 * room);  // CUDA ends before statics do
  std::array<shoal_array, 3> arrays{*call.a, *call.x, *call.y};
  std::array<std::span<char>, 3> spans;
  for (std::size_t k = 0; k < arrays.size(); ++k) {
    shoal_array& array = arrays.at(k);
    array.device = gpu();
    if (array.data == nullptr || is_empty(array)) continue;
    std::array<std::int64_t, 2> reach{};  // backwards and forwards
    for (int d = 0; d < array.ndim; ++d)
      reach.at(array.strides[d] > 0 ? 1 : 0) +=
          (array.shape[d] - 1) * std::abs(array.strides[d]) * item_bytes(array.dtype);
    spans.at(k) = {static_cast<char*>(array.data) - reach[0],
                   std::size_t(reach[0] + reach[1] + item_bytes(array.dtype))};
    detail::copy(gpu(), memory.data() + k * room, spans.at(k).data(), spans.at(k).size());
    array.data = memory.data() + k * room + reach[0];
  }
  detail::blas({call.routine, arrays.data(), &arrays[1], &arrays[2], call.options});
  for (std::size_t k = 0; k < arrays.size(); ++k)
    detail::copy(gpu(), spans.at(k).data(), memory.data() + k * room, spans.at(k).size());
}

void run(const detail::BlasCall& call) {
  using enum cpu::BlasRoute;
  static const std::string name = std::getenv("SHOAL_SHIM_ROUTE");
  static const std::map<std::string, cpu::BlasRoute> routes{
      {"scalars", scalars}, {"strips", strips}, {"dots", dots}, {"lanes", lanes}};
  if (name == "gpu") return run_on_gpu(call);
  ops::blas(call, [&](const BlasProblem& problem) {
    cpu::blas_by(routes.at(name), problem, call.a->dtype, cpu::active_isa());
  });
}

std::complex<double> number_at(const void* address, shoal_dtype dtype) {
  const auto part = [&](int k) -> double {
    if (k == 1 && !is_complex(dtype)) return 0;
    if (real_dtype(dtype) == SHOAL_FLOAT32) return static_cast<const float*>(address)[k];
    return static_cast<const double*>(address)[k];
  };
  return {part(0), part(1)};
}

void submit(BlasRoutine routine, shoal_dtype dtype, const std::map<std::string, void*>& given) {
  const auto find = [&](const char* name, const char* or_else = "") {
    return given.contains(name) ? given.at(name)
                                : (given.contains(or_else) ? given.at(or_else) : nullptr);
  };
  const auto letter = [&](const char* name, char otherwise) {
    return find(name) != nullptr ? *static_cast<char*>(find(name)) : otherwise;
  };
  const auto integer = [](const void* address, int otherwise) {
    return address != nullptr ? *static_cast<const int*>(address) : otherwise;
  };
  const bool real_alpha = routine == BlasRoutine::her || routine == BlasRoutine::hpr;
  const blas::detail::Arguments arguments{
      letter("side", 'L'),
      letter("uplo", 'L'),
      letter("trans", 'N'),
      letter("trans_b", 'N'),
      letter("diag", 'N'),
      integer(find("m"), 0),
      integer(find("n"), 0),
      integer(find("k"), 0),
      integer(find("kl"), 0),
      integer(find("ku"), 0),
      find("alpha") != nullptr ? number_at(find("alpha"), real_alpha ? real_dtype(dtype) : dtype)
                               : 1,
      find("beta") != nullptr ? number_at(find("beta"), dtype) : 0,
      {find("a"), integer(find("lda"), 1)},
      {find("x", "b"), integer(find("incx", "ldb"), 1)},
      {find("y", "c"), integer(find("incy", "ldc"), 1)}};
  ops::classic_blas({}, routine, dtype, 1, arguments, run);
}

/// Reports an error as BLAS does, by the position of the argument that its message starts with.
void enter(BlasRoutine routine, shoal_dtype dtype, const char* parameters, void* first,
           va_list rest) {
  std::vector<std::string> names;
  std::map<std::string, void*> given;
  std::istringstream words(parameters);
  for (std::string name; words >> name; names.push_back(name))
    given[name] = names.empty() ? first : va_arg(rest, void*);
  std::string title = "sdcz"[dtype] + std::string(traits_of(routine).name);
  std::ranges::transform(title, title.begin(), [](char letter) { return std::toupper(letter); });
  try {
    submit(routine, dtype, given);
    ++counts[title];
  } catch (const Error& error) {
    const std::string message = error.what();
    const auto blamed = std::ranges::find(names, message.substr(0, message.find(' ')));
    if (blamed == names.end()) throw;
    const int position = static_cast<int>(blamed - names.begin()) + 1;
    title.resize(6, ' ');
    xerbla_(title.c_str(), &position, title.size());
  }
}

}  // namespace
}  // namespace shoal

#define SHIM_ONE(letter, dtype, name, parameters)                           \
  extern "C" SHOAL_API void letter##name##_(void* first, ...) {             \
    va_list rest;                                                           \
    va_start(rest, first);                                                  \
    shoal::enter(shoal::BlasRoutine::name, dtype, parameters, first, rest); \
    va_end(rest);                                                           \
  }
#define SHIM_REAL(name, parameters) \
  SHIM_ONE(s, SHOAL_FLOAT32, name, parameters) SHIM_ONE(d, SHOAL_FLOAT64, name, parameters)
#define SHIM_COMPLEX(name, parameters) \
  SHIM_ONE(c, SHOAL_COMPLEX64, name, parameters) SHIM_ONE(z, SHOAL_COMPLEX128, name, parameters)
#define SHIM(real, complex, parameters) \
  SHIM_REAL(real, parameters) SHIM_COMPLEX(complex, parameters)

// NOLINTBEGIN(cert-dcl50-cpp,readability-identifier-naming)
SHIM(gemv, gemv, "trans m n alpha a lda x incx beta y incy")
SHIM(gbmv, gbmv, "trans m n kl ku alpha a lda x incx beta y incy")
SHIM(symv, hemv, "uplo n alpha a lda x incx beta y incy")
SHIM(sbmv, hbmv, "uplo n k alpha a lda x incx beta y incy")
SHIM(spmv, hpmv, "uplo n alpha a x incx beta y incy")
SHIM(trmv, trmv, "uplo trans diag n a lda x incx")
SHIM(tbmv, tbmv, "uplo trans diag n k a lda x incx")
SHIM(tpmv, tpmv, "uplo trans diag n a x incx")
SHIM(trsv, trsv, "uplo trans diag n a lda x incx")
SHIM(tbsv, tbsv, "uplo trans diag n k a lda x incx")
SHIM(tpsv, tpsv, "uplo trans diag n a x incx")
SHIM(ger, geru, "m n alpha x incx y incy a lda")
SHIM_COMPLEX(gerc, "m n alpha x incx y incy a lda")
SHIM(syr, her, "uplo n alpha x incx a lda")
SHIM(spr, hpr, "uplo n alpha x incx a")
SHIM(syr2, her2, "uplo n alpha x incx y incy a lda")
SHIM(spr2, hpr2, "uplo n alpha x incx y incy a")
SHIM(gemm, gemm, "trans trans_b m n k alpha a lda b ldb beta c ldc")
SHIM(trsm, trsm, "side uplo trans diag m n alpha a lda b ldb")
SHIM(syrk, syrk, "uplo trans n k alpha a lda beta c ldc")
// NOLINTEND(cert-dcl50-cpp,readability-identifier-naming)
