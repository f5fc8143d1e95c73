#include "cuda/blas.hpp"

#include "base/array.hpp"
#include "base/integers.hpp"
#include "cuda/solver.hpp"
#include "routes/blas.hpp"

namespace shoal::cuda {
namespace {

BlasStaging staging_of(const BlasProblem& problem, const Structure& shape, const Operand& operand,
                       int bytes) {
  if (!shape.has_entries()) return {{Order::rows, 1, 1}, 0, 0};
  const bool shared = problem.shares(operand);
  const Batch batch = shared ? Batch{1, 1, {1}} : problem.batch;
  const int rows = shape.array_rows();
  const auto columns = static_cast<int>(shape.array_columns());
  const Layout layout = classify(batch, operand, rows, columns, bytes, true);
  if (columns > 1 && layout.order != Order::columns) return {layout, 0, shared};
  return {classify(batch, transposed(operand), columns, rows, bytes, true), 1, shared};
}

class Kernels final : public routes::BlasKernels {
 public:
  Kernels(shoal_dtype type, const Queue& queue)
      : BlasKernels(type, largest_staged_blas + 1, 32 << 20),
        queue_(queue),
        gpu_(gpu_info(queue.device)) {}

  int columns_to_fold(const BlasProblem& problem) override {
    return cuda::columns_to_fold(problem);
  }

  void own(const BlasProblem& problem) override {
    launch_blas(problem, plan_for(problem, dtype, choose(problem, dtype, gpu_), gpu_).value(),
                queue_);
  }

  bool works_in_place(const BlasProblem& problem) override {
    return choose(problem, dtype, gpu_).matrices > 0;
  }

  bool prefers_library(const BlasProblem& problem) override {
    return prefers_cublas(problem, dtype);
  }

  void library(const vendor::BlasInvocation& call) override {
    Solver solver(queue_, dtype, Batching::fastest);
    if (!queue_.prepare_only) solver.blas(call);
  }

  void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) override {
    use(Workspace(queue_, queue_.prepare_only ? 0 : bytes).data());
  }

 private:
  const Queue& queue_;
  const GpuInfo& gpu_;
};

}  // namespace

std::optional<BlasPlan> plan_for(const BlasProblem& problem, shoal_dtype dtype, BlasRoute route,
                                 const GpuInfo& gpu) {
  BlasPlan plan{route, item_bytes(real_dtype(dtype)), is_complex(dtype), problem.form, {}, {}, {}};
  BlasForm& form = plan.form;
  const int bytes = plan.item_bytes();
  Offset shared_bytes = 0;
  if (route.matrices == 0) {
    if (form.in_place != 0) return {};
    take_sizes(form, {});
  } else {
    form.in_place = 0;
    plan.a = staging_of(problem, form.a, problem.a, bytes);
    plan.b = staging_of(problem, form.b, problem.b, bytes);
    plan.c = staging_of(problem, form.c, problem.c, bytes);
    const bool dense = plan.a.layout.dense + plan.b.layout.dense + plan.c.layout.dense == 3;
    shared_bytes = BlasMemory(plan).used.shared_bytes;
    // Mover finds the offset of each item on a thread of its own.
    if ((!dense && route.threads % route.matrices != 0) ||
        (route.skips_c != 0 && (plan.c.layout.dense == 0 || form.task == BlasTask::solve)) ||
        shared_bytes > gpu.shared_bytes_per_block) {
      return {};
    }
  }
  plan.route.min_blocks =
      resident_blocks(gpu, route.threads, registers_for(route, form, bytes), shared_bytes);
  return plan;
}

Offset launch_count(const BlasProblem& problem, const BlasRoute& route) {
  if (route.matrices > 0) return problem.batch.count;
  return round_up(problem.batch.count, route.order == Order::batch ? interleaved_items : 1) *
         PatchGrid(problem.form, route).size();
}

void launch_blas(const BlasProblem& problem, const BlasPlan& plan, const Queue& queue) {
  const BlasRoute& route = plan.route;
  const BlockShape block{route.threads, block_count(route),
                         route.matrices > 0 ? BlasMemory(plan).used : Allocator{}};
  run(queue, kernel_of(plan), block, &problem, launch_count(problem, route));
}

void blas(const BlasProblem& problem, shoal_dtype dtype, const Queue& queue) {
  Kernels kernels(dtype, queue);
  routes::blas(problem, kernels);
}

}  // namespace shoal::cuda
