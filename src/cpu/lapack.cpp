#include "cpu/lapack.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace shoal::cpu {
namespace {

using vendor::Reflectors;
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
  void (*gemm)(Letter, Letter, In, In, In, const void*, const void*, In, const void*, In,
               const void*, void*, In, Length, Length);
  void (*geqrf)(In, In, void*, In, void*, void*, In, Integer*);
  void (*orgqr)(In, In, In, void*, In, const void*, void*, In, Integer*);
  void (*ormqr)(Letter, Letter, In, In, In, void*, In, const void*, void*, In, void*, In, Integer*,
                Length, Length);
  // A type has the real ones of these, or the complex ones.
  void (*real_gesdd)(Letter, In, In, void*, In, void*, void*, In, void*, In, void*, In, void*,
                     Integer*, Length);
  void (*complex_gesdd)(Letter, In, In, void*, In, void*, void*, In, void*, In, void*, In, void*,
                        void*, Integer*, Length);
  void (*syevd)(Letter, Letter, In, void*, In, void*, void*, In, void*, In, Integer*, Length,
                Length);
  void (*heevd)(Letter, Letter, In, void*, In, void*, void*, In, void*, In, void*, In, Integer*,
                Length, Length);
};

struct Api {
  std::array<Routines, 4> of_type{};
  std::array<std::array<void*, blas_routines.size()>, 4> blas{};  // null where a type has none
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
    const bool complex = is_complex(static_cast<shoal_dtype>(type));
    const char* const unitary = complex ? "un" : "or";
    if (!find(own.getrf, letter, "getrf_") || !find(own.potrf, letter, "potrf_") ||
        !find(own.trsm, letter, "trsm_") || !find(own.trsv, letter, "trsv_") ||
        !find(own.gemm, letter, "gemm_") || !find(own.geqrf, letter, "geqrf_") ||
        !find(own.orgqr, letter, unitary, "gqr_") || !find(own.ormqr, letter, unitary, "mqr_") ||
        !(complex ? find(own.complex_gesdd, letter, "gesdd_") && find(own.heevd, letter, "heevd_")
                  : find(own.real_gesdd, letter, "gesdd_") && find(own.syevd, letter, "syevd_")))
      return {};
    for (std::size_t k = 0; k < blas_routines.size(); ++k)
      find(api.blas.at(type).at(k), letter, blas_routines.at(k).name, "_");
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

Integer scratch_entries(const Reflectors& q) {
  return std::min<Integer>(q.scratch_entries, std::numeric_limits<int>::max());
}

/// Memory that is not cleared, or null if there is none.
auto try_allocate(Integer count, int bytes) {
  return std::unique_ptr<void, void (*)(void*)>(std::malloc(count * bytes), &std::free);
}

/// A driver's workspace of reals and of integers. Its own counts of workspace are no larger than
/// twice those given here, and must not overflow.
struct DriverWork {
  Integer reals;
  Integer integers;

  /// Calls routine(work, entries, real work, integer work), which returns its info: first to ask
  /// for the entries, and then to run. Returns whether all went well.
  template <class Routine>
  [[nodiscard]] bool run(shoal_dtype dtype, int threads, Routine routine) const {
    const bool narrow_integers = api()->pivot_step == 1;
    if (narrow_integers && reals > std::numeric_limits<int>::max() / 2) return false;
    const shoal_dtype real = real_dtype(dtype);
    const auto real_work = try_allocate(is_complex(dtype) ? reals : 1, item_bytes(real));
    const auto integer_work = try_allocate(integers, sizeof(Integer));
    const auto call = [&](void* work, Integer entries) {
      Integer info = 0;
      for_each_matrix(1, threads, [&](int) {
        info = routine(work, &entries, real_work.get(), integer_work.get());
      });
      return info == 0;
    };
    std::array<float, 2> in_single{};
    std::array<double, 2> in_double{};
    const bool single = real == SHOAL_FLOAT32;
    if (!real_work || !integer_work ||
        !call(single ? static_cast<void*>(&in_single) : &in_double, -1))
      return false;
    // A float may have rounded the count down.
    const auto entries = static_cast<Integer>(single ? in_single[0] * (1 + 0x1p-22) : in_double[0]);
    const auto work = try_allocate(entries, item_bytes(dtype));
    const Lapack limit(dtype, threads);
    return work && call(work.get(), entries);
  }
};

}  // namespace

bool has_lapack() { return api().has_value(); }

bool lapack_svd(shoal_dtype dtype, int m, int n, void* a, Offset pitch, void* s, void* u, void* vh,
                int vh_rows, int threads) {
  if (!has_lapack()) return false;
  const Integer rows = m;
  const Integer columns = n;
  const Integer a_pitch = pitch;
  const Integer vh_pitch = std::max(vh_rows, 1);
  const Letter job = vh_rows == 0 ? "N" : (vh_rows > m ? "A" : "S");
  const Integer reals =
      vh_rows > 0 ? rows * std::max(5 * rows + 5, 2 * (rows + columns) + 1) : 7 * rows + columns;
  const Routines& routines = api()->of_type.at(dtype);
  return DriverWork{reals, 8 * rows}.run(
      dtype, threads, [&](void* work, In entries, void* real_work, void* integer_work) {
        Integer info = 0;
        const auto call = [&](auto* routine, auto... more_work) {
          routine(job, &rows, &columns, a, &a_pitch, s, u, &rows, vh, &vh_pitch, work, entries,
                  more_work..., integer_work, &info, 1);
        };
        is_complex(dtype) ? call(routines.complex_gesdd, real_work) : call(routines.real_gesdd);
        return info;
      });
}

bool lapack_eigh(shoal_dtype dtype, int n, void* a, Offset pitch, void* w, bool vectors,
                 int threads) {
  if (!has_lapack()) return false;
  const Integer size = n;
  const Integer a_pitch = pitch;
  const DriverWork sizes{vectors ? 1 + 5 * size + 2 * size * size : size, 3 + 5 * size};
  const Routines& routines = api()->of_type.at(dtype);
  return sizes.run(
      dtype, threads, [&](void* work, In entries, void* real_work, void* integer_work) {
        Integer info = 0;
        const auto call = [&](auto* routine, auto... more_work) {
          routine(vectors ? "V" : "N", "L", &size, a, &a_pitch, w, work, entries, more_work...,
                  integer_work, &sizes.integers, &info, 1, 1);
        };
        is_complex(dtype) ? call(routines.heevd, real_work, &sizes.reals) : call(routines.syevd);
        return info;
      });
}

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

void* Lapack::blas_function(BlasRoutine routine) const {
  void* const function = api()->blas.at(dtype_).at(static_cast<int>(routine));
  if (function == nullptr)
    fail(SHOAL_ERROR_INTERNAL, "the BLAS library has no ", "sdcz"[dtype_], traits_of(routine).name);
  return function;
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

void Lapack::gemm(bool adjoint, int n, int columns, const Stack& a, const Stack& b, const Stack& c,
                  int count) {
  const Integer size = n;
  const Integer width = columns;
  const Integer a_pitch = a.pitch;
  const Integer b_pitch = b.pitch;
  const Integer c_pitch = c.pitch;
  for_each_matrix(count, threads_, [&](int matrix) {
    api()->of_type[dtype_].gemm(adjoint ? "C" : "N", "N", &size, &width, &size, vendor::one(dtype_),
                                a.at(matrix), &a_pitch, b.at(matrix), &b_pitch, vendor::zero(),
                                c.at(matrix), &c_pitch, 1, 1);
  });
}

void Lapack::geqrf(const Reflectors& q, int count) {
  const Integer m = q.m;
  const Integer n = q.n;
  const Integer pitch = q.a.pitch;
  const Integer entries = scratch_entries(q);
  for_each_matrix(count, threads_, [&](int matrix) {
    Integer info = 0;
    api()->of_type[dtype_].geqrf(&m, &n, q.a.at(matrix), &pitch, q.taus.at(matrix), q.scratch,
                                 &entries, &info);
  });
}

void Lapack::orgqr(const Reflectors& q, int columns, int count) {
  const Integer m = q.m;
  const Integer width = columns;
  const Integer k = q.count();
  const Integer pitch = q.a.pitch;
  const Integer entries = scratch_entries(q);
  for_each_matrix(count, threads_, [&](int matrix) {
    Integer info = 0;
    api()->of_type[dtype_].orgqr(&m, &width, &k, q.a.at(matrix), &pitch, q.taus.at(matrix),
                                 q.scratch, &entries, &info);
  });
}

void Lapack::ormqr(const Reflectors& q, bool adjoint, int columns, const Stack& b, int count) {
  const Integer m = q.m;
  const Integer width = columns;
  const Integer k = q.count();
  const Integer a_pitch = q.a.pitch;
  const Integer b_pitch = b.pitch;
  // The least workspace makes it apply reflectors singly, which for a few columns is quicker than
  // forming blocks.
  constexpr int fewest_for_blocks = 8;
  const Integer entries = columns < fewest_for_blocks ? width : scratch_entries(q);
  const Letter transpose = is_complex(dtype_) ? "C" : "T";
  for_each_matrix(count, threads_, [&](int matrix) {
    Integer info = 0;
    api()->of_type[dtype_].ormqr("L", adjoint ? transpose : "N", &m, &width, &k, q.a.at(matrix),
                                 &a_pitch, q.taus.at(matrix), b.at(matrix), &b_pitch, q.scratch,
                                 &entries, &info, 1, 1);
  });
}

}  // namespace shoal::cpu
