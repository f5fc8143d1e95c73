// Every BLAS routine against plain sums, on each route of each instruction set, and on the GPU.
#include "cpu/blas.hpp"

#include "base/array.hpp"
#include "base/error.hpp"
#include "ops/blas.hpp"
#include "support/blas_case.hpp"
#include "tests/devices.hpp"

namespace shoal::test {
namespace {

using support::BlasArrays;
using support::BlasCase;
using support::BlasLayout;

std::string text_of(const BlasCase& what) {
  const BlasOptions& options = what.options;
  std::string text =
      concatenate(traits_of(what.routine).name, " ", to_text(what.dtype), " m ", what.m, " n ",
                  what.n, " k ", what.k, " count ", what.count, " alpha ", options.alpha, " beta ",
                  options.beta, " trans ", int(options.transpose), int(options.transpose_b),
                  " upper ", options.upper, " unit ", options.unit_diagonal, " right ",
                  options.right, " band ", options.kl, ",", options.ku, " layouts");
  for (int k = 0; k < 3; ++k)
    text += concatenate(" ", int(what.layouts.at(k)), what.shared.at(k) ? "s" : "");
  return text;
}

/// Draws calls of one routine.
class Drawer {
 public:
  explicit Drawer(BlasRoutine routine)
      : routine_(routine), engine_(static_cast<int>(routine) + 1) {}

  int below(int limit) { return static_cast<int>(engine_() % limit); }
  int among(std::initializer_list<int> list) {
    return list.begin()[below(static_cast<int>(list.size()))];
  }

  BlasCase call(std::array<int, 3> sizes, int count) {
    const BlasTraits& traits = traits_of(routine_);
    BlasCase what{routine_, static_cast<shoal_dtype>(below(4)), sizes[0], sizes[1], sizes[2]};
    what.count = count;
    const bool complex = is_complex(what.dtype);
    const bool real_alpha = routine_ == BlasRoutine::her || routine_ == BlasRoutine::hpr;
    BlasOptions& options = what.options;
    options.alpha = below(12) == 0 ? 0
                                   : std::complex(among({1, 1, -2}) * 1.0,
                                                  complex && !real_alpha ? below(2) * 0.75 : 0);
    options.beta = below(2) == 0 ? below(2) : std::complex(-0.5, complex ? below(2) * 1.25 : 0);
    if (traits.writes_x() && !traits.is_level_3()) options.alpha = 1;
    options.transpose =
        static_cast<Transpose>(below(routine_ == BlasRoutine::syrk && complex ? 2 : 3));
    options.transpose_b = static_cast<Transpose>(below(3));
    options.upper = below(2) == 0;
    options.unit_diagonal = below(2) == 0;
    options.right = below(2) == 0;
    if (!traits.is_level_3()) what.k = among({0, 1, 2, 5, 19});
    options.kl = what.k;
    options.ku = among({0, 1, 3, 24});
    const int common = below(2) == 0 ? below(3) : -1;
    for (int k = 0; k < 3; ++k) {
      what.layouts.at(k) = static_cast<BlasLayout>(common >= 0 ? common : below(6));
      what.shared.at(k) = below(5) == 0;
    }
    return what;
  }

  BlasCase small(int largest, int count) {
    const auto size = [&] { return below(3) == 0 ? 1 + below(4) : below(largest + 1); };
    return call({size(), size(), size()}, count);
  }

  /// With one long side, or with all of them large.
  BlasCase large() {
    const bool all = below(2) == 0;
    std::array sizes{1 + below(6), 1 + below(6), 1 + below(6)};
    for (int& size : sizes) size += all ? 64 + below(100) : 0;
    if (!all) sizes.at(below(traits_of(routine_).is_level_3() ? 3 : 2)) += 130 + below(200);
    return call(sizes, among({1, 2, 5}));
  }

 private:
  BlasRoutine routine_;
  std::mt19937 engine_;
};

void expect_right(const BlasCase& what, Device device, const ops::BlasBackEnd& back_end = {}) {
  const BlasArrays arrays(what, device);
  back_end ? ops::blas(arrays.call(), back_end) : detail::blas(arrays.call());
  EXPECT_LE(arrays.error(400), arrays.error_bound()) << text_of(what);
}

class Blas : public testing::TestWithParam<int> {
 protected:
  Drawer draw{static_cast<BlasRoutine>(GetParam())};
};

TEST_P(Blas, IsRightOnEachRouteOfTheCpu) {
  for (const cpu::Isa isa : {cpu::Isa::baseline, cpu::Isa::avx2, cpu::Isa::avx512}) {
    for (const auto route : {cpu::BlasRoute::scalars, cpu::BlasRoute::strips, cpu::BlasRoute::dots,
                             cpu::BlasRoute::lanes, cpu::BlasRoute::library}) {
      SCOPED_TRACE(concatenate(cpu::name(isa), ", route ", static_cast<int>(route)));
      for (int round = 0; round < 24 && cpu::is_supported(isa); ++round) {
        const BlasCase what = draw.small(round % 4 == 0 ? 21 : 7, draw.among({1, 3, 37, 70}));
        expect_right(what, host, [&](const BlasProblem& problem) {
          cpu::blas_by(route, problem, what.dtype, isa);
        });
      }
    }
  }
}

TEST_P(Blas, IsRightOnLargeMatrices) {
  for (int round = 0; round < 16; ++round) expect_right(draw.large(), host);
}

TEST_P(Blas, IsRightOnThreads) {
  set_num_threads(3);
  for (const int size : {3, 12})
    expect_right(draw.call({size, size, size}, 12000 / size / size), host);
  set_num_threads(0);
}

TEST_P(Blas, IsRightOnThe_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  for (int round = 0; round < 16; ++round) {
    BlasCase what = draw.small(std::array{8, 20, 70, 8}.at(round % 4), draw.among({1, 3, 70}));
    // Most have the work for a kernel of their own.
    if (round % 4 < 3) what.count += 400000 / (what.n * std::min(what.m, what.n) + 9);
    expect_right(what, gpu());
  }
  for (int round = 0; round < 12; ++round) expect_right(draw.large(), gpu());
}

TEST_P(Blas, TakesSidesOfOneOnThe_gpu) {
  SKIP_WITHOUT(check_device(gpu()));
  for (const std::array<int, 3> sizes : {std::array{3, 1, 1}, {1, 3, 1}, {1, 1, 3}}) {
    BlasCase what = draw.call(sizes, 140000);
    if (what.dtype == SHOAL_FLOAT32) what.dtype = SHOAL_FLOAT64;
    what.options.alpha = 1;
    const BlasArrays arrays(what, gpu(), 100);
    detail::blas(arrays.call());
    EXPECT_LE(arrays.error(), arrays.error_bound()) << text_of(what);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Blas, testing::Range(0, static_cast<int>(BlasRoutine::matmul)),
                         [](const auto& test) { return blas_routines.at(test.param).name; });

class BlasOfSharedMatrix : public OnEachDevice {};

TEST_P(BlasOfSharedMatrix, JoinsAndFoldsItems) {
  for (const BlasRoutine routine :
       {BlasRoutine::gemv, BlasRoutine::trsv, BlasRoutine::gemm, BlasRoutine::trsm}) {
    Drawer draw(routine);
    for (const int size : {3, 9, 20, 40}) {
      for (const int which : {0, 1}) {
        BlasCase what = draw.call({size, size, size}, 3 + 3000 / size);
        what.shared = {which == 0, which == 1};
        expect_right(what, device());
      }
    }
  }
}

TEST_P(BlasOfSharedMatrix, TransformsListsOfPoints) {
  Drawer draw(BlasRoutine::gemv);
  for (int round = 0; round < (GetParam() == SHOAL_CPU ? 100 : 6); ++round) {
    BlasCase what = draw.call({1 + draw.below(5), 1 + draw.below(5), 0}, draw.among({15, 64, 301}));
    what.layouts = {what.layouts[0]};
    what.shared = {true};
    expect_right(what, device());
  }
}

INSTANTIATE_ON_EACH_DEVICE(BlasOfSharedMatrix);

}  // namespace
}  // namespace shoal::test
