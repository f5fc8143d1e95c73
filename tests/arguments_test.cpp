// The C++ interface: views, unusual batches and bad arguments.
#include "support/svd_error.hpp"
#include "tests/devices.hpp"

namespace shoal::test {
namespace {

TEST(View, HelpersGiveTheStridesOfTheirLayout) {
  std::vector<float> data(24);
  const auto strides = [](const auto& view) {
    return std::vector(view.strides().begin(), view.strides().end());
  };
  using Strides = std::vector<std::int64_t>;
  EXPECT_EQ(strides(row_major(data.data(), {2, 3, 4})), (Strides{12, 4, 1}));
  EXPECT_EQ(strides(column_major(data.data(), {2, 3, 4})), (Strides{12, 1, 3}));
  EXPECT_EQ(strides(batch_last(data.data(), {2, 3, 4})), (Strides{1, 8, 2}));

  const Extents shape{data.size() / 12, 3, 4};
  const auto view = row_major(data.data(), shape);
  EXPECT_EQ(strides(row_major(data.data(), view.shape())), (Strides{12, 4, 1}));
  EXPECT_EQ(strides(view.transposed()), (Strides{12, 1, 4}));
  EXPECT_EQ(strides(view.column(1)), (Strides{12, 4}));
  EXPECT_EQ(view.column(1).data(), &data[1]);
  EXPECT_EQ(view[1].row(2).data(), &data[20]);
  expect_error([&] { static_cast<void>(view.row(3)); },
               "index 3 in dimension -2 is outside shape (2, 3, 4)");
  expect_error([&] { View(data.data(), {2, 3}, {1}); }, "strides are (1,)");
}

class BadArgument : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(memory, std::vector<float>(memory.size(), 7)) << "something was written";
  }

  std::vector<float> memory = std::vector<float>(400, 7);
  View<float> a = row_major(&memory[0], {2, 3, 4});
  View<float> u = row_major(&memory[100], {2, 3, 3});
  View<float> s = row_major(&memory[200], {2, 3});
  View<float> vh = row_major(&memory[300], {2, 3, 4});
};

TEST_F(BadArgument, Shapes) {
  expect_error([&] { svdvals(a[0].row(0), s); }, "a has 1 dimensions, expected from 2");
  expect_error([&] { svd(a, u[0], s, vh); }, "u has shape (3, 3), expected (2, 3, 3)");
  expect_error([&] { svd(a, u, s, vh.transposed()); },
               "vh has shape (2, 4, 3), expected (2, 3, 4) or (2, 4, 4)");
  expect_error([&] { svdvals(a, s.transposed()); }, "s has shape (3, 2), expected (2, 3)");
  std::int32_t status = 0;
  expect_error([&] { svdvals(a, s, {.status = row_major(&status, {1})}); },
               "status has shape (1,), expected (2,)");
}

TEST_F(BadArgument, SizesThatOverflow) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  expect_error([&] { row_major(a.data(), {huge, huge, 1}); }, "fits in 64 bits");
  expect_error(
      [&] {
        svdvals(View(a.data(), {huge, huge, 1, 1}, {0, 0, 0, 0}), s);
      },
      "at most 2^56");
  expect_error([&] { svdvals(View(a.data(), {2, 3, 4}, {huge << 22, 4, 1}), s); }, "at most 2^56");
  expect_error([&] { svdvals(View(a.data(), {2, -3, 4}, {12, 4, 1}), s); }, "not negative");
  expect_error([&] { svdvals(View(a.data(), {2, huge, 3}, {0, 0, 1}), s); }, "at most 2^30 rows");
}

TEST_F(BadArgument, Memory) {
  expect_error([&] { svd(a, u, s, a); }, "vh overlaps a");
  expect_error([&] { svd(a, u, u.row(1), vh); }, "s overlaps u");
  expect_error(
      [&] {
        svdvals(a, View(s.data(), {2, 3}, {0, 1}));
      },
      "s has strides that reach an element twice");
  expect_error([&] { svdvals(a, row_major<float>(nullptr, {2, 3})); }, "s has null data");
  expect_error(
      [&] {
        svdvals(a, row_major(s.data(), {2, 3}, gpu()));
      },
      "s is on cuda:0, expected cpu");
}

TEST_F(BadArgument, Options) {
  expect_error([&] { svdvals(a, s, {.max_sweeps = -1}); }, "max_sweeps is -1");
  expect_error([&] { svdvals(a, s, {.tol = std::nan("")}); }, "tol is nan");
  expect_error([&] { set_num_threads(-2); }, "the thread count is -2");
  expect_error([&] { check_device(gpu(1 << 20)); }, "driver", SHOAL_ERROR_NO_DEVICE);
}

class Batches : public OnEachDevice {};

TEST_P(Batches, ManyDimensionsThatCannotMerge) {
  // Seven batch dimensions of two, read in reverse order and backwards: item k is k * diag(1, 2).
  std::vector<double> entries(128 * 4);
  for (int k = 0; k < 128; ++k) entries[4 * k + 3] = 2 * (entries[4 * k] = k);
  const Buffer<double> a(device(), entries);
  const Buffer<double> s(device(), 128 * 2);
  svdvals(View(a.data() + 127 * 4, {2, 2, 2, 2, 2, 2, 2, 2, 2},
               {-4, -8, -16, -32, -64, -128, -256, 2, 1}, device()),
          row_major(s.data(), {2, 2, 2, 2, 2, 2, 2, 2}, device()));
  const std::vector<double> values = s.to_host();
  for (int item = 0; item < 128; ++item) {
    int k = 127;
    for (int bit = 0; bit < 7; ++bit) k -= (item >> bit & 1) << (6 - bit);
    EXPECT_EQ(values[2 * item], 2 * k);
    EXPECT_EQ(values[2 * item + 1], k);
  }
}

TEST_P(Batches, OutputsMayInterleaveWithTheInput) {
  const Buffer<float> table(device(), std::vector<float>{3, 0, -1, 0, -4, -1});
  const auto rows = row_major(table.data(), {2, 3}, device());
  svdvals(View(table.data(), {2, 2}, {3, 1}, device()), rows.column(2));
  EXPECT_EQ(table.to_host(), (std::vector<float>{3, 0, 4, 0, -4, 3}));
}

TEST_P(Batches, AMatrixWithoutColumnsHasTheIdentityAsItsBasis) {
  support::SvdArrays<float> arrays({2, 3, 0}, device(), true);
  const Buffer<std::int32_t> status(device(), std::vector<std::int32_t>{-1, -1});
  svd(arrays.a.view, arrays.u.view, arrays.s.view, arrays.vh.view,
      {.status = row_major(status.data(), {2}, device())});
  EXPECT_EQ(arrays.u.fetch().entries,
            (std::vector<float>{1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 0, 0, 0, 1}));
  EXPECT_EQ(status.to_host(), (std::vector<std::int32_t>{0, 0}));
}

TEST_P(Batches, AValueTooLargeForTheTypeIsInfinity) {
  support::Matrices<float> a(1, 2, 2);
  a.entries.assign(4, std::numeric_limits<float>::max());
  support::SvdArrays<float> arrays(a, device());
  const Buffer<std::int32_t> status(device(), std::vector<std::int32_t>{-1});
  svd(arrays.a.view, arrays.u.view, arrays.s.view, arrays.vh.view,
      {.status = row_major(status.data(), {1}, device())});
  arrays.fetch();
  EXPECT_EQ(arrays.s.matrices(0, 0, 0), std::numeric_limits<float>::infinity());
  EXPECT_LE(support::svd_error(arrays).orthogonality, 4);
  EXPECT_EQ(status.to_host()[0], 0);
}

TEST_P(Batches, AStaticBufferIsFreedAtExit) {
  static std::optional<Buffer<float>> kept;
  EXPECT_EQ(kept.emplace(device(), std::vector<float>{1, 2}).to_host(), (std::vector<float>{1, 2}));
}

INSTANTIATE_ON_EACH_DEVICE(Batches);

}  // namespace
}  // namespace shoal::test
