// The route for shared designs: on each instruction set, and for each way that a GPU kernel works,
// emulated on the host, compiled by NVRTC, and run on a GPU.
#include "cpu/shared_design.hpp"

#include <cstring>

#include "cpu/rectangular.hpp"
#include "cuda/kernels/shared_design_kernel.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/shared_design.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/shared_design_checks.hpp"

namespace shoal::test {
namespace {

using cuda::SharedDesignGeometry;
using cuda::SharedDesignPlan;

constexpr SharedCase cases[] = {
    {8, 3, 3, 300},
    {1, 1, 1, 40},
    {65, 7, 2, 100, 1, SHOAL_HWC},
    {13, 5, 3, 40, 3, SHOAL_ROW_MAJOR, true},
    {6, 5, 3, 7, 5},
    {16, 8, 2, 6, 52, SHOAL_COLUMN_MAJOR},
    {9, 2, 1, 6, 2100},  // each item is a line
    {7, 7, 2, 33, 1, SHOAL_ROW_MAJOR, false, false},
    {4, 11, 3, 35, 2, SHOAL_HWC},
    {3, 2100, 1, 24},
    {150, 41, 1, 24, 1, SHOAL_ROW_MAJOR, true},
    {2500, 3, 1, 24, 1, SHOAL_HWC, true},
    {30001, 2, 1, 16},
    {500, 4, 150, 2},  // more designs than the workspace holds
};

void expect_contract(const SharedCase& shape, shoal_dtype dtype, Device device,
                     const SharedSolver& solve) {
  support::with_type(dtype,
                     [&]<class T>(T) { SharedFit<T>(shape, device).expect_contract(solve); });
}

class SharedDesign : public testing::TestWithParam<shoal_dtype> {};

INSTANTIATE_TEST_SUITE_P(, SharedDesign,
                         testing::Values(SHOAL_FLOAT32, SHOAL_FLOAT64, SHOAL_COMPLEX64,
                                         SHOAL_COMPLEX128));

TEST_P(SharedDesign, KeepsTheContractOnEachInstructionSet) {
  for (const cpu::Isa isa : {cpu::Isa::baseline, cpu::Isa::avx2, cpu::Isa::avx512}) {
    if (!cpu::is_supported(isa)) continue;
    SCOPED_TRACE(cpu::name(isa));
    for (const SharedCase& shape : cases) {
      expect_contract(shape, GetParam(), host, [&](const FitProblem& problem, shoal_dtype dtype) {
        cpu::fit_by_sharing(problem, dtype, isa);
      });
    }
  }
}

TEST_P(SharedDesign, KeepsTheContractOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  for (const SharedCase& shape : cases) {
    expect_contract(shape, GetParam(), gpu(), [](const FitProblem& problem, shoal_dtype dtype) {
      const auto geometry = cuda::choose_geometry(problem, dtype, cuda::gpu_info(0));
      for (const bool prepare_only : {true, false})
        cuda::fit_shared_design(problem, dtype, geometry.value(), {0, nullptr, prepare_only});
    });
  }
}

/// Without data, and with designs that vary along the second of two dimensions.
FitProblem outline(int rows, int columns, Offset designs, Offset items, int sides = 1) {
  FitProblem problem{};
  problem.rows = rows;
  problem.columns = columns;
  problem.sides = sides;
  problem.batch = {designs * items, 2, {items, designs}};
  problem.a.batch_strides[1] = Offset{rows} * columns;
  return problem;
}

TEST(SharedDesignRoute, PaysOnlyWhereADesignServesManyVectors) {
  const auto pays = [](const FitProblem& problem) {
    return routes::has_entries(problem) && routes::sharing_pays(problem, SHOAL_FLOAT32, {16, 16});
  };
  EXPECT_TRUE(pays(outline(16, 8, 1, Offset{1} << 40)));
  EXPECT_TRUE(pays(outline(16, 8, 1, 1, 1000)));
  EXPECT_TRUE(pays(outline(16, 8, 1000, 100)));
  EXPECT_FALSE(pays(outline(16, 8, 1, 20)));
  EXPECT_FALSE(pays(outline(16, 8, 1000000, 1, 4)));
  EXPECT_FALSE(pays(outline(16, 0, 1, 1000)));
  EXPECT_FALSE(pays(outline(16, 8, 1, 0)));
  FitProblem own_weights = outline(16, 8, 1, 1000000);
  own_weights.weighted = true;
  own_weights.weights.batch_strides[0] = 16;
  EXPECT_FALSE(pays(own_weights));
}

TEST(SharedDesignRoute, BoundsItsWorkspace) {
  const auto bytes = [](Offset designs) {
    return routes::SharedDesignRoute(outline(64, 8, designs, 32), SHOAL_FLOAT32, {8, 4, 64, false})
        .workspace_bytes();
  };
  EXPECT_LE(bytes(100000), 100000U * 32 * 64 * sizeof(float) / 20);
  EXPECT_LE(bytes(Offset{1} << 33), 1U << 28);
}

TEST(SharedDesignRoute, FitsTheSharedMemoryOfASmallGpu) {
  const cuda::GpuInfo gpu{"", 75, 40, 64 << 10, 64 << 10};
  for (const shoal_dtype dtype : {SHOAL_FLOAT32, SHOAL_COMPLEX128}) {
    for (const int rows : {1, 40, 300, 1000, 1 << 30}) {
      for (const int columns : {1, 30, 200})
        EXPECT_TRUE(cuda::choose_geometry(outline(rows, columns, 1, 1000000), dtype, gpu));
    }
  }
  EXPECT_FALSE(cuda::choose_geometry(outline(9000, 9000, 1, 1000000), SHOAL_FLOAT32, gpu));
}

/// Runs two blocks on each line, on shared memory that starts as NaN.
template <class Block>
void emulate(SharedDesignPass pass, const SharedDesignProblem& problem, int threads, int tile,
             Offset shared_bytes) {
  const cuda::SharedDesignWork work{problem, pass, problem.vectors.count > tile ? 2 : 1};
  for (unsigned block = 0; block < problem.lines.count * work.blocks_per_line; ++block) {
    std::vector<char> shared(shared_bytes, -1);
    emulate_block(block, threads, [&] { Block(work, 0, {shared.data(), nullptr}).run(); });
  }
}

template <SharedDesignPlan Plan>
void emulate(SharedDesignPass pass, const SharedDesignProblem& problem) {
  if (pass == SharedDesignPass::solve) {
    emulate<cuda::SharedDesignBlock<Plan>>(pass, problem, Plan.route.threads, Plan.route.tile(),
                                           cuda::SharedDesignMemory(Plan).used.shared_bytes);
  } else {
    constexpr cuda::SidesPlan plan{{32, 1}, Plan.real_bytes, Plan.is_complex};
    emulate<cuda::SidesBlock<plan>>(pass, problem, 32, 32, 0);
  }
}

/// A case, and the plan that it gets with that plan's geometry.
struct Variant {
  SharedCase shape;
  SharedDesignPlan plan;
  void (*emulate)(SharedDesignPass, const SharedDesignProblem&);

  shoal_dtype dtype() const {
    if (plan.is_complex != 0) return plan.real_bytes == 4 ? SHOAL_COMPLEX64 : SHOAL_COMPLEX128;
    return plan.real_bytes == 4 ? SHOAL_FLOAT32 : SHOAL_FLOAT64;
  }
};

template <SharedDesignPlan Plan>
Variant variant(const SharedCase& shape) {
  return {shape, Plan, emulate<Plan>};
}

std::vector<Variant> variants() {
  using enum cuda::VectorOrder;
  using Plan = SharedDesignPlan;
  return {
      // Held
      variant<Plan{{32, 1, 1, 1, 20, 4, 1, 1}, 4, 0, 0, 1, rows, 1, 3, 3}>({20, 3, 3, 150}),
      variant<Plan{{64, 1, 2, 2, 8, 2, 1, 1}, 4, 0, 0, 1, flat, 1, 4, 4}>({13, 4, 1, 203}),
      variant<Plan{{64, 1, 8, 2, 4, 1, 1, 1}, 8, 0, 1, 1, vectors, 1, 0, 5}>(
          {27, 5, 3, 50, 1, SHOAL_HWC, true}),
      variant<Plan{{32, 1, 4, 1, 2, 4, 1, 0}, 4, 1, 1, 0, vectors, 0, 0, 0}>({5, 14, 3, 12, 3}),
      // Streamed
      variant<Plan{{64, 1, 32, 2, 4, 1, 0, 0}, 4, 0, 0, 1, rows, 0, 0, 3}>({2101, 3, 1, 16}),
      variant<Plan{{32, 1, 4, 2, 1, 1, 0, 0}, 8, 1, 1, 0, rows, 1, 0, 6}>(
          {70, 6, 2, 20, 2, SHOAL_COLUMN_MAJOR, true}),
  };
}

class SharedDesignKernel : public testing::TestWithParam<Variant> {};

INSTANTIATE_TEST_SUITE_P(, SharedDesignKernel, testing::ValuesIn(variants()));

TEST_P(SharedDesignKernel, KeepsTheContractWhenEmulated) {
  const Variant& kernel = GetParam();
  const SharedDesignGeometry& geometry = kernel.plan.route;
  const auto solve = [&](const FitProblem& problem, shoal_dtype dtype) {
    const routes::SharedDesignRoute route(problem, dtype, cuda::streaming_of(geometry));
    const auto run = [&](SharedDesignPass pass, const SharedDesignProblem& vectors) {
      if (pass == SharedDesignPass::solve) {
        ASSERT_EQ(cuda::kernel_source({cuda::shared_design_family, kernel.plan}),
                  cuda::kernel_source(
                      {cuda::shared_design_family, cuda::plan_for(vectors, dtype, geometry)}));
      }
      kernel.emulate(pass, vectors);
    };
    route.run({[](void* data, std::size_t bytes) { std::memset(data, 0, bytes); },
               [&](const SpectralProblem& designs) { cpu::spectral(designs, dtype); }, run},
              cpu::allocate_scratch(route.workspace_bytes()).get());
  };
  expect_contract(kernel.shape, kernel.dtype(), host, solve);
}

TEST_P(SharedDesignKernel, Compiles) {
  SKIP_WITHOUT(cuda::nvrtc_version());
  const SharedDesignPlan& plan = GetParam().plan;
  const auto expect_binary = [](const cuda::KernelId& id) {
    EXPECT_EQ(cuda::compile(cuda::kernel_source(id), 90).substr(1, 3), "ELF");
  };
  expect_binary({cuda::shared_design_family, plan});
  if (GetParam().shape.sides > 1)
    expect_binary({cuda::sides_family, cuda::SidesPlan{{32, 1}, plan.real_bytes, plan.is_complex}});
}

TEST_P(SharedDesignKernel, KeepsTheContractOn_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  expect_contract(
      GetParam().shape, GetParam().dtype(), gpu(),
      [](const FitProblem& problem, shoal_dtype dtype) {
        cuda::fit_shared_design(problem, dtype, GetParam().plan.route, {0, nullptr, false});
      });
}

}  // namespace
}  // namespace shoal::test
