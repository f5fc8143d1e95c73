#include "cpu/lapack.hpp"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace shoal::cpu {
namespace {

using vendor::Stack;

/// Fortran takes integers by address, so a long one serves a library of either width.
using Integer = std::int64_t;
static_assert(std::endian::native == std::endian::little);
using In = const Integer*;
using Letter = const char*;
using Length = std::size_t;  // of a Letter, which Fortran passes last

/// How a library spells its functions. NumPy's and SciPy's copies of OpenBLAS rename theirs.
struct Dialect {
  const char* prefix;
  const char* suffix;
  int pivot_step;
};
constexpr std::array<Dialect, 4> dialects{
    {{"", "", 1}, {"scipy_", "", 1}, {"scipy_", "64_", 2}, {"", "64_", 2}}};

struct Routines {
  void (*getrf)(In, In, void*, In, void*, Integer*);
  void (*potrf)(Letter, In, void*, In, Integer*, Length);
  void (*trsm)(Letter, Letter, Letter, Letter, In, In, const void*, const void*, In, void*, In,
               Length, Length, Length, Length);
  void (*trsv)(Letter, Letter, Letter, In, const void*, In, void*, In, Length, Length, Length);
};

struct Api {
  std::array<Routines, 4> of_type{};
  int pivot_step = 1;
  // Of an OpenBLAS with threads of its own, and otherwise null.
  int (*get_threads)() = nullptr;
  void (*set_threads)(int) = nullptr;
};

std::optional<Api> bind(void* library, const Dialect& dialect) {
  const auto find = [&]<class Function>(Function*& function, const auto&... name) {
    const std::string symbol = concatenate(dialect.prefix, name..., dialect.suffix);
    function = reinterpret_cast<Function*>(dlsym(library, symbol.c_str()));
    return function != nullptr;
  };
  Api api{.pivot_step = dialect.pivot_step};
  for (std::size_t type = 0; type < api.of_type.size(); ++type) {
    const char letter = "sdcz"[type];
    Routines& own = api.of_type.at(type);
    if (!find(own.getrf, letter, "getrf_") || !find(own.potrf, letter, "potrf_") ||
        !find(own.trsm, letter, "trsm_") || !find(own.trsv, letter, "trsv_"))
      return {};
  }
  const char* (*configuration)() = nullptr;
  if (find(configuration, "openblas_get_config") &&
      std::string_view(configuration()).find("USE64BITINT") != std::string_view::npos)
    api.pivot_step = 2;
  constexpr int own_threads = 1;
  int (*threading)() = nullptr;
  if (find(threading, "openblas_get_parallel") && threading() == own_threads &&
      find(api.get_threads, "openblas_get_num_threads"))
    find(api.set_threads, "openblas_set_num_threads");
  return api;
}

std::optional<Api> open(const char* path) {
  void* const library = dlopen(path, RTLD_NOW);
  if (library == nullptr) return {};
  for (const Dialect& dialect : dialects) {
    if (const auto api = bind(library, dialect)) return api;
  }
  dlclose(library);
  return {};
}

std::optional<Api> find_lapack() {
  if (const char* const path = std::getenv("SHOAL_LAPACK"); path != nullptr && *path != '\0') {
    if (const auto api = open(path)) return api;
    reject("SHOAL_LAPACK is '", path, "', expected the path of a library with LAPACK and BLAS");
  }
  // An OpenBLAS that the process already has, as NumPy's, comes first: a second one would bind to
  // its internal symbols if those are global, and crash.
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* list) {
        const std::string_view path = loaded->dlpi_name;
        if (path.find("openblas", path.rfind('/') + 1) != std::string_view::npos)
          static_cast<std::vector<std::string>*>(list)->emplace_back(path);
        return 0;
      },
      &paths);
  paths.insert(paths.end(), {"libopenblas.so.0", "liblapack.so.3"});
  for (const std::string& path : paths) {
    if (const auto api = open(path.c_str())) return api;
  }
  return {};
}

const std::optional<Api>& api() {
  static const std::optional<Api> loaded = find_lapack();
  return loaded;
}

/// OpenBLAS has one thread count for the process. Calls that overlap get the least that any of them
/// wants, and the last to end restores it.
struct SharedLimit {
  std::mutex changing;
  int users = 0;
  int original = 0;

  static SharedLimit& get() {
    static SharedLimit limit;
    // A forked child has none of the calls that were running.
    [[maybe_unused]] static const int registered =
        pthread_atfork([] { limit.changing.lock(); }, [] { limit.changing.unlock(); },
                       [] {
                         limit.users = 0;
                         limit.changing.unlock();
                       });
    return limit;
  }
};

/// Limits a library that uses OpenMP, which has a count for each calling thread.
template <class Call>
void for_each_matrix(int count, int threads, Call call) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  for (int matrix = 0; matrix < count; ++matrix) call(matrix);
  omp_set_num_threads(before);
}

}  // namespace

bool has_lapack() { return api().has_value(); }

Lapack::Lapack(shoal_dtype dtype, int threads) : dtype_(dtype), threads_(threads) {
  if (api()->set_threads == nullptr) return;
  SharedLimit& limit = SharedLimit::get();
  const std::lock_guard changing(limit.changing);
  const int current = api()->get_threads();
  if (limit.users++ == 0) limit.original = current;
  if (threads < current) api()->set_threads(threads);
}

Lapack::~Lapack() {
  if (api()->set_threads == nullptr) return;
  SharedLimit& limit = SharedLimit::get();
  const std::lock_guard changing(limit.changing);
  if (--limit.users == 0 && api()->get_threads() != limit.original)
    api()->set_threads(limit.original);
}

int Lapack::getrf(int n, const Stack& a, int count, int* pivots, int* infos) {
  const Integer size = n;
  const Integer pitch = a.pitch;
  const int step = api()->pivot_step;
  for_each_matrix(count, threads_, [&](int matrix) {
    Integer info = 0;
    api()->of_type[dtype_].getrf(&size, &size, a.at(matrix), &pitch, pivots + matrix * size * step,
                                 &info);
    infos[matrix] = static_cast<int>(info);
  });
  return step;
}

void Lapack::potrf(int n, const Stack& a, int count, int* infos) {
  const Integer size = n;
  const Integer pitch = a.pitch;
  for_each_matrix(count, threads_, [&](int matrix) {
    Integer info = 0;
    api()->of_type[dtype_].potrf("L", &size, a.at(matrix), &pitch, &info, 1);
    infos[matrix] = static_cast<int>(info);
  });
}

void Lapack::trsm(vendor::Substitution how, int n, int columns, const Stack& a, const Stack& b,
                  int count) {
  const Routines& routines = api()->of_type[dtype_];
  const Integer size = n;
  const Integer width = columns;
  const Integer a_pitch = a.pitch;
  const Integer b_pitch = b.pitch;
  const Letter triangle = how.upper ? "U" : "L";
  const Letter transpose = how.adjoint ? "C" : "N";
  const Letter diagonal = how.unit_diagonal ? "U" : "N";
  for_each_matrix(count, threads_, [&](int matrix) {
    if (columns == 1) {  // trsm would pack the whole triangle first
      routines.trsv(triangle, transpose, diagonal, &size, a.at(matrix), &a_pitch, b.at(matrix),
                    &width, 1, 1, 1);
    } else {
      routines.trsm("L", triangle, transpose, diagonal, &size, &width, vendor::one(dtype_),
                    a.at(matrix), &a_pitch, b.at(matrix), &b_pitch, 1, 1, 1, 1);
    }
  });
}

}  // namespace shoal::cpu
