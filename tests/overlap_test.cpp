#include "base/overlap.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "shoal/view.hpp"

namespace shoal::test {
namespace {

template <class T>
View<T> random_view(std::mt19937& engine, T* middle) {
  const auto draw = [&](int least, int most) {
    return std::uniform_int_distribution<std::int64_t>(least, most)(engine);
  };
  return {middle + draw(-8, 8),
          {draw(1, 3), draw(1, 3), draw(0, 4)},
          {draw(-12, 12), draw(-12, 12), draw(-5, 5)}};
}

/// The address of each 4-byte word of each element.
template <class T>
std::multiset<const float*> words_of(const View<T>& view) {
  std::multiset<const float*> words;
  for (int i = 0; i < view.shape()[0]; ++i) {
    for (int j = 0; j < view.shape()[1]; ++j) {
      for (int k = 0; k < view.shape()[2]; ++k) {
        const auto* const first = reinterpret_cast<const float*>(view[i][j][k].data());
        for (std::size_t word = 0; word < sizeof(T) / 4; ++word) words.insert(first + word);
      }
    }
  }
  return words;
}

TEST(Overlap, AgreesWithListingEveryElement) {
  std::mt19937 engine(1);
  std::vector<double> memory(256);
  for (int trial = 0; trial < 5000; ++trial) {
    const auto x = random_view(engine, &memory[128]);
    const auto y = random_view(engine, reinterpret_cast<float*>(&memory[128]));
    const auto x_words = words_of(x);
    const auto y_words = words_of(y);
    const auto shared_with = [](const auto& words, std::size_t times) {
      return [&words, times](const float* word) { return words.count(word) >= times; };
    };
    ASSERT_EQ(overlap(x.descriptor(), y.descriptor()),
              std::any_of(y_words.begin(), y_words.end(), shared_with(x_words, 1)));
    ASSERT_EQ(overlaps_itself(y.descriptor()),
              std::any_of(y_words.begin(), y_words.end(), shared_with(y_words, 2)));
  }
}

TEST(Overlap, InterleavedArraysOfAnySizeAreDecided) {
  float first = 0;
  constexpr std::int64_t count = std::int64_t{1} << 40;
  const View a(&first, {count, 3, 3}, {12, 3, 1});
  const View last_row(&first, {count, 4, 3}, {12, 3, 1});
  EXPECT_FALSE(overlap(a.descriptor(), last_row.row(3).descriptor()));
  EXPECT_TRUE(overlap(a.descriptor(), last_row.row(2).descriptor()));
}

}  // namespace
}  // namespace shoal::test
