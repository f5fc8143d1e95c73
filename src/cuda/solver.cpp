#include "cuda/solver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <mutex>
#include <vector>

#include "cuda/library.hpp"

namespace shoal::cuda {
namespace {

using vendor::Reflectors;
using vendor::Stack;

/// From how many matrices on the batched routines are faster, for sizes up to `n`. Measured on an
/// H100 in both real types; the last row is extrapolated.
struct Threshold {
  int n;
  int getrf;
  int potrf;
  int trsm;
  int trsm_one_column;
};
constexpr int never = std::numeric_limits<int>::max();
constexpr std::array<Threshold, 6> thresholds{{{128, 2, 3, 3, 5},
                                               {256, 4, 3, 3, 8},
                                               {512, 7, 4, 3, 10},
                                               {1024, 20, 5, 3, 12},
                                               {2048, 64, 8, 3, 13},
                                               {never, never, 16, 4, 16}}};

bool batches(Batching batching, int n, int count, int Threshold::*routine) {
  if (batching != Batching::fastest) return batching == Batching::always;
  const auto* const row = std::find_if(thresholds.begin(), thresholds.end(),
                                       [n](const Threshold& own) { return n <= own.n; });
  return count >= row->*routine;
}

// The values of cublas_api.h, cusolverDn.h and library_types.h.
using Result = int;
using Handle = void*;
using Long = std::int64_t;
using Size = std::size_t;
constexpr Result blas_out_of_memory = 3;
constexpr Result solver_out_of_memory = 2;
constexpr int side_left = 0;
constexpr int fill_lower = 0;
constexpr int fill_upper = 1;
constexpr int operation_none = 0;
constexpr int operation_transpose = 1;
constexpr int operation_adjoint = 2;
constexpr int diagonal_stored = 0;
constexpr int diagonal_unit = 1;
constexpr std::array<int, 4> data_types{0, 1, 4, 5};  // for each shoal_dtype

constexpr const char* solver_remedy =
    "For large matrices on a GPU, shoal needs cuBLAS and cuSOLVER of CUDA 12 or 13, no newer than "
    "the driver. Install the CUDA toolkit, or `pip install cuda-pathfinder nvidia-cublas "
    "nvidia-cusolver` (nvidia-cublas-cu12 and nvidia-cusolver-cu12 for CUDA 12)";

struct Libraries {
  void* blas = open_toolkit_library("cuBLAS", "libcublas.so.13", "libcublas.so.12", solver_remedy);
  void* solver =
      open_toolkit_library("cuSOLVER", "libcusolver.so.12", "libcusolver.so.11", solver_remedy);
};

/// The functions that have a type's letter in their names.
struct Routines {
  const Libraries& libraries;
  char letter;

  template <class Function>
  Function* find(void* library, const char* prefix, const char* name) const {
    return Symbol{library, concatenate(prefix, letter, name).c_str(), solver_remedy};
  }

  template <class Function>
  Function* find_unitary(const char* name) const {
    const char* const kind = letter == 'S' || letter == 'D' ? "or" : "un";
    return find<Function>(libraries.solver, "cusolverDn", concatenate(kind, name).c_str());
  }

  using GetrfBatched = Result(Handle, int, void* const*, int, int*, int*, int);
  using PotrfBatched = Result(Handle, int, int, void**, int, int*, int);
  using Trsm = Result(Handle, int, int, int, int, int, int, const void*, const void*, int, void*,
                      int);
  using TrsmBatched = Result(Handle, int, int, int, int, int, int, const void*, const void* const*,
                             int, void* const*, int, int);
  using GemmBatched = Result(Handle, int, int, int, int, int, const void*, const void*, int, Offset,
                             const void*, int, Offset, const void*, void*, int, Offset, int);
  using OrgqrSize = Result(Handle, int, int, int, const void*, int, const void*, int*);
  using Orgqr = Result(Handle, int, int, int, void*, int, const void*, void*, int, int*);
  using OrmqrSize = Result(Handle, int, int, int, int, int, const void*, int, const void*,
                           const void*, int, int*);
  using Ormqr = Result(Handle, int, int, int, int, int, const void*, int, const void*, void*, int,
                       void*, int, int*);
  GetrfBatched* getrf_batched = find<GetrfBatched>(libraries.blas, "cublas", "getrfBatched");
  PotrfBatched* potrf_batched = find<PotrfBatched>(libraries.solver, "cusolverDn", "potrfBatched");
  Trsm* trsm = find<Trsm>(libraries.blas, "cublas", "trsm_v2");
  TrsmBatched* trsm_batched = find<TrsmBatched>(libraries.blas, "cublas", "trsmBatched");
  GemmBatched* gemm_batched = find<GemmBatched>(libraries.blas, "cublas", "gemmStridedBatched");
  OrgqrSize* orgqr_size = find_unitary<OrgqrSize>("gqr_bufferSize");
  Orgqr* orgqr = find_unitary<Orgqr>("gqr");
  OrmqrSize* ormqr_size = find_unitary<OrmqrSize>("mqr_bufferSize");
  Ormqr* ormqr = find_unitary<Ormqr>("mqr");
};

struct Api {
  Libraries libraries;

  [[nodiscard]] Symbol in_blas(const char* name) const {
    return {libraries.blas, name, solver_remedy};
  }
  [[nodiscard]] Symbol in_solver(const char* name) const {
    return {libraries.solver, name, solver_remedy};
  }

  Result (*create_blas)(Handle*) = in_blas("cublasCreate_v2");
  Result (*set_blas_stream)(Handle, void*) = in_blas("cublasSetStream_v2");
  Result (*create_solver)(Handle*) = in_solver("cusolverDnCreate");
  Result (*create_parameters)(Handle*) = in_solver("cusolverDnCreateParams");
  Result (*set_solver_stream)(Handle, void*) = in_solver("cusolverDnSetStream");
  // These have 64-bit sizes, so a matrix may have more than 2^31 entries.
  Result (*getrf_sizes)(Handle, Handle, Long, Long, int, const void*, Long, int, Size*,
                        Size*) = in_solver("cusolverDnXgetrf_bufferSize");
  Result (*getrf)(Handle, Handle, Long, Long, int, void*, Long, Long*, int, void*, Size, void*,
                  Size, int*) = in_solver("cusolverDnXgetrf");
  Result (*potrf_sizes)(Handle, Handle, int, Long, int, const void*, Long, int, Size*,
                        Size*) = in_solver("cusolverDnXpotrf_bufferSize");
  Result (*potrf)(Handle, Handle, int, Long, int, void*, Long, int, void*, Size, void*, Size,
                  int*) = in_solver("cusolverDnXpotrf");
  Result (*geqrf_sizes)(Handle, Handle, Long, Long, int, const void*, Long, int, const void*, int,
                        Size*, Size*) = in_solver("cusolverDnXgeqrf_bufferSize");
  Result (*geqrf)(Handle, Handle, Long, Long, int, void*, Long, int, void*, int, void*, Size, void*,
                  Size, int*) = in_solver("cusolverDnXgeqrf");
  template <class... Rest>
  using Gesvd = Result(Handle, Handle, signed char, signed char, Long, Long, int, void*, Long, int,
                       void*, int, void*, Long, int, void*, Long, int, Rest...);
  Gesvd<Size*, Size*>* gesvd_sizes = in_solver("cusolverDnXgesvd_bufferSize");
  Gesvd<void*, Size, void*, Size, int*>* gesvd = in_solver("cusolverDnXgesvd");
  template <class... Rest>
  using Syev = Result(Handle, Handle, int, int, Long, int, void*, Long, int, void*, int, Rest...);
  Syev<Size*, Size*>* syevd_sizes = in_solver("cusolverDnXsyevd_bufferSize");
  Syev<void*, Size, void*, Size, int*>* syevd = in_solver("cusolverDnXsyevd");
  std::array<Routines, 4> of_type{
      {{libraries, 'S'}, {libraries, 'D'}, {libraries, 'C'}, {libraries, 'Z'}}};
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

void check(Result result, Result out_of_memory, const char* library, const char* action) {
  if (result == 0) return;
  fail(result == out_of_memory ? SHOAL_ERROR_OUT_OF_MEMORY : SHOAL_ERROR_INTERNAL, library,
       " could not ", action, " (status ", result, ")");
}

void check_blas(Result result, const char* action) {
  check(result, blas_out_of_memory, "cuBLAS", action);
}

void check_solver(Result result, const char* action) {
  check(result, solver_out_of_memory, "cuSOLVER", action);
}

/// Routines without a 64-bit form count their workspace in an int, which may overflow.
Size checked_bytes(Result result, int entries, shoal_dtype dtype) {
  if (result != 0 || entries < 0)
    fail(SHOAL_ERROR_OUT_OF_MEMORY, "cuSOLVER could not size the workspace for so large a Q");
  return Size{1} * entries * item_bytes(dtype);
}

/// Handles are slow to make, and destroying one waits for the GPU, so they are kept for good.
struct Pool {
  std::mutex lending;
  std::list<SolverHandles> idle;

  static Pool& get() {
    static auto& pool = *new Pool;  // other threads may outlive statics
    return pool;
  }
};

}  // namespace

bool has_solver() try {
  api();
  return true;
} catch (const Error& error) {
  if (error.code() != SHOAL_ERROR_NO_DEVICE) throw;
  return false;
}

bool batches_getrf(Batching batching, int n, int count) {
  return batches(batching, n, count, &Threshold::getrf);
}

Solver::Solver(const Queue& queue, shoal_dtype dtype, Batching batching)
    : queue_(queue), dtype_(dtype), batching_(batching), current_(queue.device) {
  const Api& loaded = api();
  {
    Pool& pool = Pool::get();
    const std::lock_guard lending(pool.lending);
    const auto found = std::find_if(pool.idle.begin(), pool.idle.end(), [&](const auto& handles) {
      return handles.device == queue.device;
    });
    if (found != pool.idle.end()) borrowed_.splice(borrowed_.begin(), pool.idle, found);
  }
  if (borrowed_.empty()) {
    SolverHandles& made = borrowed_.emplace_back(SolverHandles{queue.device});
    check_blas(loaded.create_blas(&made.blas), "start");
    check_solver(loaded.create_solver(&made.solver), "start");
    check_solver(loaded.create_parameters(&made.parameters), "start");
  }
  check_blas(loaded.set_blas_stream(borrowed_.front().blas, queue.stream), "use the stream");
  check_solver(loaded.set_solver_stream(borrowed_.front().solver, queue.stream), "use the stream");
}

Solver::~Solver() {
  Pool& pool = Pool::get();
  const std::lock_guard lending(pool.lending);
  pool.idle.splice(pool.idle.begin(), borrowed_);
}

void Solver::blas(const vendor::BlasInvocation& call) {
  using vendor::BlasArgument;
  const bool strided =
      call.count > 1 && (call.routine == BlasRoutine::gemm || call.routine == BlasRoutine::gemv);
  static std::array<std::array<std::array<std::atomic<void*>, 2>, blas_routines.size()>, 4> found;
  std::atomic<void*>& function =
      found.at(dtype_).at(static_cast<int>(call.routine)).at(strided ? 1 : 0);
  if (function == nullptr) {
    const std::string name = concatenate("cublas", "SDCZ"[dtype_], traits_of(call.routine).name,
                                         strided ? "StridedBatched" : "_v2");
    function = static_cast<void*>(api().in_blas(name.c_str()));
  }
  for (Offset item = 0; item < (strided ? 1 : call.count); ++item) {
    vendor::BlasWords words{reinterpret_cast<std::intptr_t>(borrowed_.front().blas)};
    int used = 1;
    for (int k = 0; k < call.argument_count; ++k) {
      const BlasArgument& argument = call.arguments.at(k);
      words.at(used++) = argument.kind == BlasArgument::scalar
                             ? reinterpret_cast<std::intptr_t>(&call.scalars.at(argument.value))
                             : argument.value + item * argument.stride * item_bytes(dtype_);
      // A stride follows the leading dimension or the increment of its array.
      if (strided && k > 0 && call.arguments.at(k - 1).kind == BlasArgument::array)
        words.at(used++) = call.arguments.at(k - 1).stride;
    }
    if (strided) words.at(used) = call.count;
    check_blas(vendor::call_with_words(function, words), "run a BLAS routine");
  }
}

void Solver::gesvd(Long m, Long n, void* a, void* s, void* u, int u_columns, void* vh, int* info) {
  const SolverHandles& handles = borrowed_.front();
  const int type = data_types.at(dtype_);
  const signed char job = u_columns == 0 ? 'N' : (u_columns > n ? 'A' : 'S');
  const auto call = [&](auto* routine, auto... rest) {
    return routine(handles.solver, handles.parameters, job, job, m, n, type, a, m,
                   data_types.at(real_dtype(dtype_)), s, type, u, m, type, vh, n, type, rest...);
  };
  Size device_bytes = 0;
  Size host_bytes = 0;
  check_solver(call(api().gesvd_sizes, &device_bytes, &host_bytes), "size its workspace");
  const Workspace on_device(queue_, device_bytes);
  std::vector<char> on_host(host_bytes);
  check_solver(call(api().gesvd, on_device.data(), device_bytes, on_host.data(), host_bytes, info),
               "take an SVD");
}

void Solver::syevd(Long n, void* a, void* w, bool vectors, int* info) {
  const SolverHandles& handles = borrowed_.front();
  const int type = data_types.at(dtype_);
  const auto call = [&](auto* routine, auto... rest) {
    check_solver(routine(handles.solver, handles.parameters, vectors ? 1 : 0, fill_lower, n, type,
                         a, n, data_types.at(real_dtype(dtype_)), w, type, rest...),
                 "find eigenvalues");
  };
  Size device_bytes = 0;
  Size host_bytes = 0;
  call(api().syevd_sizes, &device_bytes, &host_bytes);
  const Workspace on_device(queue_, device_bytes);
  std::vector<char> on_host(host_bytes);
  call(api().syevd, on_device.data(), device_bytes, on_host.data(), host_bytes, info);
}

int Solver::getrf(int n, const Stack& a, int count, int* pivots, int* infos) {
  const SolverHandles& handles = borrowed_.front();
  if (batches_getrf(batching_, n, count)) {
    check_blas(api().of_type.at(dtype_).getrf_batched(handles.blas, n, a.pointers, a.pitch, pivots,
                                                      infos, count),
               "factor");
    return 1;
  }
  const int type = data_types.at(dtype_);
  Size device_bytes = 0;
  Size host_bytes = 0;
  check_solver(api().getrf_sizes(handles.solver, handles.parameters, n, n, type, a.data, a.pitch,
                                 type, &device_bytes, &host_bytes),
               "size its workspace");
  const Workspace on_device(queue_, device_bytes);
  std::vector<char> on_host(host_bytes);
  for (int matrix = 0; matrix < count; ++matrix) {
    check_solver(
        api().getrf(handles.solver, handles.parameters, n, n, type, a.at(matrix), a.pitch,
                    reinterpret_cast<Long*>(pivots) + Long{matrix} * n, type, on_device.data(),
                    device_bytes, on_host.data(), host_bytes, infos + matrix),
        "factor");
  }
  return sizeof(Long) / sizeof(int);
}

void Solver::potrf(int n, const Stack& a, int count, int* infos) {
  const SolverHandles& handles = borrowed_.front();
  if (batches(batching_, n, count, &Threshold::potrf)) {
    return check_solver(api().of_type.at(dtype_).potrf_batched(handles.solver, fill_lower, n,
                                                               a.pointers, a.pitch, infos, count),
                        "factor");
  }
  const int type = data_types.at(dtype_);
  Size device_bytes = 0;
  Size host_bytes = 0;
  check_solver(api().potrf_sizes(handles.solver, handles.parameters, fill_lower, n, type, a.data,
                                 a.pitch, type, &device_bytes, &host_bytes),
               "size its workspace");
  const Workspace on_device(queue_, device_bytes);
  std::vector<char> on_host(host_bytes);
  for (int matrix = 0; matrix < count; ++matrix) {
    check_solver(api().potrf(handles.solver, handles.parameters, fill_lower, n, type, a.at(matrix),
                             a.pitch, type, on_device.data(), device_bytes, on_host.data(),
                             host_bytes, infos + matrix),
                 "factor");
  }
}

void Solver::trsm(vendor::Substitution how, int n, int columns, const Stack& a, const Stack& b,
                  int count) {
  const Routines& routines = api().of_type.at(dtype_);
  const auto call = [&](auto* routine, auto from, auto to, auto... batch) {
    check_blas(routine(borrowed_.front().blas, side_left, how.upper ? fill_upper : fill_lower,
                       how.adjoint ? operation_adjoint : operation_none,
                       how.unit_diagonal ? diagonal_unit : diagonal_stored, n, columns,
                       vendor::one(dtype_), from, a.pitch, to, b.pitch, batch...),
               "substitute");
  };
  if (batches(batching_, n, count, columns == 1 ? &Threshold::trsm_one_column : &Threshold::trsm))
    return call(routines.trsm_batched, a.pointers, b.pointers, count);
  for (int matrix = 0; matrix < count; ++matrix) call(routines.trsm, a.at(matrix), b.at(matrix));
}

void Solver::gemm(bool adjoint, int n, int columns, const Stack& a, const Stack& b, const Stack& c,
                  int count) {
  const int bytes = item_bytes(dtype_);
  check_blas(
      api().of_type.at(dtype_).gemm_batched(
          borrowed_.front().blas, adjoint ? operation_adjoint : operation_none, operation_none, n,
          columns, n, vendor::one(dtype_), a.data, a.pitch, a.bytes / bytes, b.data, b.pitch,
          b.bytes / bytes, vendor::zero(), c.data, c.pitch, c.bytes / bytes, count),
      "multiply");
}

void Solver::geqrf(const Reflectors& q, int count) {
  const SolverHandles& handles = borrowed_.front();
  const int type = data_types.at(dtype_);
  Size device_bytes = 0;
  Size host_bytes = 0;
  check_solver(api().geqrf_sizes(handles.solver, handles.parameters, q.m, q.n, type, q.a.data,
                                 q.a.pitch, type, q.taus.data, type, &device_bytes, &host_bytes),
               "size its workspace");
  const Workspace on_device(queue_, device_bytes);
  std::vector<char> on_host(host_bytes);
  for (int matrix = 0; matrix < count; ++matrix) {
    check_solver(api().geqrf(handles.solver, handles.parameters, q.m, q.n, type, q.a.at(matrix),
                             q.a.pitch, type, q.taus.at(matrix), type, on_device.data(),
                             device_bytes, on_host.data(), host_bytes, q.infos + matrix),
                 "factor");
  }
}

void Solver::orgqr(const Reflectors& q, int columns, int count) {
  const Routines& routines = api().of_type.at(dtype_);
  void* const solver = borrowed_.front().solver;
  int entries = 0;
  const Result sized = routines.orgqr_size(solver, q.m, columns, q.count(), q.a.data, q.a.pitch,
                                           q.taus.data, &entries);
  const Workspace work(queue_, checked_bytes(sized, entries, dtype_));
  for (int matrix = 0; matrix < count; ++matrix) {
    check_solver(routines.orgqr(solver, q.m, columns, q.count(), q.a.at(matrix), q.a.pitch,
                                q.taus.at(matrix), work.data(), entries, q.infos + matrix),
                 "form Q");
  }
}

void Solver::ormqr(const Reflectors& q, bool adjoint, int columns, const Stack& b, int count) {
  const Routines& routines = api().of_type.at(dtype_);
  const int transpose = is_complex(dtype_) ? operation_adjoint : operation_transpose;
  const auto call = [&](auto* routine, int matrix, auto... rest) {
    return routine(borrowed_.front().solver, side_left, adjoint ? transpose : operation_none, q.m,
                   columns, q.count(), q.a.at(matrix), q.a.pitch, q.taus.at(matrix), b.at(matrix),
                   b.pitch, rest...);
  };
  int entries = 0;
  const Result sized = call(routines.ormqr_size, 0, &entries);
  const Workspace work(queue_, checked_bytes(sized, entries, dtype_));
  for (int matrix = 0; matrix < count; ++matrix)
    check_solver(call(routines.ormqr, matrix, work.data(), entries, q.infos + matrix), "apply Q");
}

}  // namespace shoal::cuda
