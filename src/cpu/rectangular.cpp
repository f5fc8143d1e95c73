#include "cpu/rectangular.hpp"

#include "base/item_ports.hpp"
#include "cpu/shared_design.hpp"
#include "cpu/tuning.hpp"
#include "cpu/vendor.hpp"
#include "routes/rectangular.hpp"
#include "routes/shared_design.hpp"

namespace shoal::cpu {
namespace {

class Kernels final : public routes::Kernels {
 public:
  Kernels(shoal_dtype type, Isa isa) : routes::Kernels(type), isa_(isa) {}

  bool householder(const HouseholderProblem& problem) override {
    const HouseholderCall call{problem};
    const auto pick = [&](auto isa) { return householder_kernel<isa.value>(problem, dtype); };
    run(with_isa(isa_, pick), &call, problem.batch.count);
    return call.any_in_doubt;
  }

  void spectral(const SpectralProblem& problem) override {
    const auto pick = [&](auto isa) { return spectral_kernel<isa.value>(problem, dtype); };
    run(with_isa(isa_, pick), &problem, problem.batch.count);
  }

  void with_workspace(std::size_t bytes, const std::function<void(void*)>& use) override {
    use(allocate_scratch(bytes).get());
  }

  int strip_rows(int rows, int columns, bool /*stacked*/) override {
    if (columns == 0 || columns > tuning::most_strip_columns) return 0;
    const int most = std::max(tuning::least_strip_rows, tuning::strip_aspect * (columns + 3));
    return rows > 2 * most ? most : 0;
  }

  bool try_vendor(const QrProblem& problem) override {
    if (!vendor_suits(problem.rows, problem.columns, problem.batch.count, dtype)) return false;
    qr_by_vendor(problem, dtype);
    return true;
  }

  bool try_vendor(const FitProblem& problem) override {
    if (!vendor_suits(problem.rows, problem.columns, problem.designs(), dtype)) return false;
    fit_by_vendor(problem, dtype);
    return true;
  }

  bool try_shared_design(const FitProblem& problem) override {
    return fit_shared_design(problem, dtype, isa_);
  }

  /// It pays if several items would take the same large SVD.
  bool try_sharing_doubted(const FitProblem& problem) override {
    const Offset designs = problem.designs();
    if (!routes::has_entries(problem) || problem.longer() <= tuning::reproducible_size ||
        designs == problem.batch.count) {
      return false;
    }
    Offset doubts = 0;
    for (Offset item = 0; item < problem.batch.count; ++item)
      doubts += is_in_doubt(problem, item) ? 1 : 0;
    if (doubts > designs) fit_by_sharing(problem, dtype, isa_);
    return doubts > designs;
  }

 private:
  Isa isa_;
};

}  // namespace

void qr(const QrProblem& problem, shoal_dtype dtype, Isa isa) {
  Kernels kernels(dtype, isa);
  routes::qr(problem, kernels);
}

void fit(const FitProblem& problem, shoal_dtype dtype, Isa isa) {
  Kernels kernels(dtype, isa);
  routes::fit(problem, kernels);
}

void spectral(const SpectralProblem& problem, shoal_dtype dtype, Isa isa) {
  Kernels kernels(dtype, isa);
  routes::spectral(problem, kernels);
}

}  // namespace shoal::cpu
