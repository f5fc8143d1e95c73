#include "cpu/blas.hpp"

#include <omp.h>

#include "base/array.hpp"
#include "cpu/blas_tuning.hpp"
#include "cpu/lapack.hpp"
#include "routes/blas.hpp"

namespace shoal::cpu {
namespace {

using vendor::BlasArgument;
using vendor::BlasInvocation;

struct LibraryCall {
  const BlasInvocation& call;
  void* function;
  int threads;  // for the library
};

/// Fortran takes each argument by address, and then the length of each letter.
void call_library(const void* erased, Offset first, Offset last, void* /*scratch*/) {
  const auto& [call, function, threads] = *static_cast<const LibraryCall*>(erased);
  static constexpr std::array letters{"NTC", "LU", "NU", "LR"};
  vendor::BlasWords words;
  words.fill(1);
  vendor::BlasWords steps{};
  for (int k = 0; k < call.argument_count; ++k) {
    const BlasArgument& argument = call.arguments.at(k);
    const void* address = &argument.value;  // which serves a library of either integer width
    if (argument.kind < BlasArgument::integer) address = letters.at(argument.kind) + argument.value;
    if (argument.kind == BlasArgument::scalar) address = &call.scalars.at(argument.value);
    steps.at(k) = argument.stride * item_bytes(call.dtype);
    words.at(k) = argument.kind == BlasArgument::array ? argument.value + first * steps.at(k)
                                                       : reinterpret_cast<std::intptr_t>(address);
  }
  for_each_matrix(last - first, threads, [&, function = function](Offset) {
    vendor::call_with_words(function, words);
    for (std::size_t k = 0; k < words.size(); ++k) words[k] += steps[k];
  });
}

class Kernels final : public routes::BlasKernels {
 public:
  Kernels(std::optional<BlasRoute> route, shoal_dtype type, Isa isa)
      : BlasKernels(type, tuning::shortest_fold, tuning::blas_copy_bytes),
        route_(route),
        isa_(isa) {}

  int columns_to_fold(const BlasProblem& problem) override {
    return std::max(problem.form.rows(), problem.form.depth()) <= tuning::largest_fold ? 1 : 0;
  }

  void own(const BlasProblem& given) override {
    BlasProblem problem = given;
    const BlasRoute route = own_route(problem);
    const auto pick = [&](auto isa) { return blas_kernel<isa.value>(problem, dtype, route); };
    run(with_isa(isa_, pick), &problem, problem.batch.count);
  }

  bool prefers_library(const BlasProblem& given) override {
    if (route_) return route_ == BlasRoute::library && has_lapack();
    BlasProblem problem = given;
    const BlasRoute route = own_route(problem);
    return !tuning::beats_library(route, problem, dtype) && has_lapack();
  }

  /// Gives each thread items of its own, or else each item all the threads.
  void library(const BlasInvocation& call) override {
    const int threads = usable_threads();
    const bool in_turn = call.count == 1 || (2 * call.count <= threads &&
                                             call.operations > tuning::threaded_blas_operations);
    const Lapack lapack(dtype, in_turn ? threads : 1);
    const LibraryCall bound{call, lapack.blas_function(call.routine), in_turn ? threads : 1};
    if (in_turn) return call_library(&bound, 0, call.count, nullptr);
    run({call_library, 1, 100 + call.operations / 8, 0}, &bound, call.count);
  }

  void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) override {
    use(allocate_scratch(bytes).get());
  }

 private:
  /// The route, if any, that fills the lanes from the memory of one item.
  [[nodiscard]] std::optional<BlasRoute> within_item(const BlasProblem& problem) const {
    const BlasForm& form = problem.form;
    if (isa_ == Isa::baseline || is_complex(dtype) || form.paired != 0) return {};
    if (form.columns() == 1) {
      if (form.is_plain() && problem.a.column_stride == 1 && problem.b.row_stride == 1)
        return BlasRoute::dots;
    } else if (form.c.storage == Storage::full && problem.c.column_stride == 1) {
      if (form.task == BlasTask::solve ? form.a.storage == Storage::full
                                       : form.a.is_plain() && problem.b.column_stride == 1)
        return BlasRoute::strips;
    }
    return {};
  }

  /// It may restate the problem for the route.
  [[nodiscard]] BlasRoute own_route(BlasProblem& problem) const {
    const bool fills_lanes =
        problem.batch.count >= tuning::fewest_blas_items_in_lanes &&
        problem.form.entries() * item_bytes(dtype) <= tuning::largest_blas_item_in_lanes;
    const auto takes = [&](std::optional<BlasRoute> route, const BlasForm& form) {
      return route &&
             (route_ ? route == route_ : !fills_lanes || tuning::beats_lanes(*route, form, dtype));
    };
    if (const auto route = within_item(problem); takes(route, problem.form)) return *route;
    if (problem.form.a.is_plain()) {
      const BlasProblem turned = transposed(problem);
      if (const auto route = within_item(turned); takes(route, turned.form)) {
        problem = turned;
        return *route;
      }
    }
    const bool in_lanes =
        route_ == BlasRoute::lanes || (route_ != BlasRoute::scalars && fills_lanes);
    return in_lanes ? BlasRoute::lanes : BlasRoute::scalars;
  }

  std::optional<BlasRoute> route_;
  Isa isa_;
};

}  // namespace

void blas_by(std::optional<BlasRoute> route, const BlasProblem& problem, shoal_dtype dtype,
             Isa isa) {
  Kernels kernels(route, dtype, isa);
  routes::blas(problem, kernels);
}

void blas(const BlasProblem& problem, shoal_dtype dtype, Isa isa) {
  blas_by({}, problem, dtype, isa);
}

}  // namespace shoal::cpu
