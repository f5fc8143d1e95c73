#include "cuda/rectangular.hpp"

#include "cuda/householder.hpp"
#include "cuda/shared_design.hpp"
#include "cuda/spectral.hpp"
#include "cuda/vendor.hpp"
#include "routes/rectangular.hpp"

namespace shoal::cuda {
namespace {

class Kernels final : public routes::Kernels {
 public:
  Kernels(shoal_dtype type, const Queue& queue)
      : routes::Kernels(type), queue_(queue), gpu_(gpu_info(queue.device)) {}

  bool householder(const HouseholderProblem& problem) override {
    const auto prepare_careful = [this, &problem] {
      if (const auto careful = routes::careful_after(problem))
        cuda::spectral(*careful, plan_on(queue_, *careful, dtype), {queue_.device, nullptr, true});
    };
    cuda::householder(problem, plan_for(problem, dtype, choose(problem, dtype, gpu_), gpu_), queue_,
                      prepare_careful);
    return true;
  }

  void spectral(const SpectralProblem& problem) override {
    cuda::spectral(problem, plan_on(queue_, problem, dtype), queue_);
  }

  void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) override {
    use(Workspace(queue_, queue_.prepare_only ? 0 : bytes).data());
  }

  int strip_rows(int rows, int columns, bool stacked) override {
    return cuda::strip_rows(rows, columns, stacked, dtype);
  }

  bool try_vendor(const QrProblem& problem) override {
    if (!vendor_suits(problem.rows, problem.columns, dtype)) return false;
    qr_by_vendor(problem, dtype, queue_);
    return true;
  }

  bool try_vendor(const FitProblem& problem) override {
    if (!vendor_suits(problem.rows, problem.columns, dtype)) return false;
    fit_by_vendor(problem, dtype, queue_);
    return true;
  }

  bool try_shared_design(const FitProblem& problem) override {
    return fit_shared_design(problem, dtype, queue_);
  }

 private:
  const Queue& queue_;
  const GpuInfo& gpu_;
};

}  // namespace

void qr(const QrProblem& problem, shoal_dtype dtype, const Queue& queue) {
  Kernels kernels(dtype, queue);
  routes::qr(problem, kernels);
}

void fit(const FitProblem& problem, shoal_dtype dtype, const Queue& queue) {
  Kernels kernels(dtype, queue);
  routes::fit(problem, kernels);
}

void spectral(const SpectralProblem& problem, shoal_dtype dtype, const Queue& queue) {
  Kernels kernels(dtype, queue);
  routes::spectral(problem, kernels);
}

}  // namespace shoal::cuda
