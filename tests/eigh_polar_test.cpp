// The numerical contracts of eigh and polar, on each instruction set and on the GPU's tuned routes.
#include "tests/svd_fixture.hpp"

namespace shoal::test {
namespace {

template <Factors Kind>
class Decomposition : public Svd {
 protected:
  void SetUp() override {
    Svd::SetUp();
    runner.factors = Kind;
  }

  void expect_reproducible() const {
    with_hard_matrices([&](const auto& a) { expect_independent(runner, a, SHOAL_HWC); });
    expect_same_bits_alone();
  }
};

using Eigh = Decomposition<Factors::eigh>;

TEST_P(Eigh, IsAccurate) { expect_accurate_on_hard_matrices(); }

TEST_P(Eigh, ValuesAreAccurate) {
  runner.vectors = false;
  expect_accurate_on_hard_matrices();
}

class EighOfSmall : public Eigh {};

TEST_P(EighOfSmall, BitsDependOnTheLowerTriangleAlone) { expect_reproducible(); }

TEST_P(EighOfSmall, GivesAnSvd) {
  runner.factors = Factors::hermitian_svd;
  expect_accurate_on_hard_matrices();
}

using Polar = Decomposition<Factors::polar>;

TEST_P(Polar, IsAccurate) { expect_accurate_on_hard_matrices(); }

using NearestRotation = Decomposition<Factors::rotation>;

TEST_P(NearestRotation, IsAccurateAndReproducible) {
  expect_accurate_on_hard_matrices();
  if (n > 1 && n <= 32) expect_reproducible();
}

/// A large matrix alone goes to the vendor's library.
class LargeAlone : public Svd {};

TEST_P(LargeAlone, EachDecompositionIsAccurate) {
  for (const Factors factors : {Factors::svd, Factors::eigh, Factors::polar}) {
    runner.factors = factors;
    with_hard_matrices([&](const auto& a) {
      for (int item = 0; item < a.count; ++item) expect_accurate(runner, alone(a, item));
    });
  }
}

INSTANTIATE_TEST_SUITE_P(On, LargeAlone,
                         testing::Values(std::tuple{0, SHOAL_FLOAT32, Shape{40, 40}},
                                         std::tuple{0, SHOAL_COMPLEX128, Shape{35, 35}},
                                         std::tuple{on_gpu, SHOAL_FLOAT64, Shape{170, 170}},
                                         std::tuple{on_gpu, SHOAL_COMPLEX64, Shape{170, 170}}),
                         case_name);
INSTANTIATE_TEST_SUITE_P(
    On, Eigh,
    cases({{1, 1}, {2, 2}, {3, 3}, {4, 4}, {7, 7}, {11, 11}, {18, 18}, {32, 32}, {67, 67}}),
    case_name);
INSTANTIATE_TEST_SUITE_P(On, EighOfSmall, cases({{3, 3}, {6, 6}, {21, 21}}), case_name);
INSTANTIATE_TEST_SUITE_P(
    On, Polar,
    cases({{1, 1}, {3, 3}, {3, 2}, {2, 5}, {8, 8}, {19, 19}, {37, 35}, {70, 6}, {9, 40}}),
    case_name);
INSTANTIATE_TEST_SUITE_P(On, NearestRotation,
                         cases({{1, 1}, {2, 2}, {3, 3}, {4, 4}, {7, 7}, {14, 14}, {35, 35}},
                               {SHOAL_FLOAT32, SHOAL_FLOAT64}),
                         case_name);

}  // namespace
}  // namespace shoal::test
