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
      : BlasKernels(type, {tuning::shortest_fold, tuning::largest_fold, 1},
                    tuning::blas_copy_bytes),
        route_(route),
        isa_(isa) {}

  void own(const BlasProblem& problem) override {
    const bool in_lanes =
        route_ == BlasRoute::lanes || (route_ != BlasRoute::scalars && suits_lanes(problem));
    const auto pick = [&](auto isa) { return blas_kernel<isa.value>(problem, dtype, in_lanes); };
    run(with_isa(isa_, pick), &problem, problem.batch.count);
  }

  bool prefers_library(const BlasProblem& problem) override {
    if (route_) return route_ == BlasRoute::library && has_lapack();
    const BlasForm& form = problem.form;
    const double work = static_cast<double>(form.a.array_size()) * form.columns();
    return work > (suits_lanes(problem) ? tuning::most_work_in_lanes(form, dtype)
                                        : tuning::most_work_on_scalars) &&
           has_lapack();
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
  [[nodiscard]] bool suits_lanes(const BlasProblem& problem) const {
    return problem.batch.count >= tuning::fewest_blas_items_in_lanes &&
           problem.form.entries() * item_bytes(dtype) <= tuning::largest_blas_item_in_lanes;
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
