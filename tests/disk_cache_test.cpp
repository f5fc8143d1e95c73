#include "cuda/disk_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace shoal::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class DiskCache : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }
  [[nodiscard]] fs::path only_file() const { return fs::directory_iterator(folder)->path(); }

  fs::path folder = fs::path(testing::TempDir()) / ("shoal-cache-" + std::to_string(getpid()));
  std::string value = "binary\0with\nnewlines\n"s;
};

TEST_F(DiskCache, FindsWhatWasStoredUnderItsKey) {
  cuda::DiskCache(folder).store("key", value);
  EXPECT_EQ(cuda::DiskCache(folder).find("key"), value);
  EXPECT_EQ(cuda::DiskCache(folder).find("other"), std::nullopt);
}

TEST_F(DiskCache, ADamagedEntryIsAMiss) {
  const cuda::DiskCache cache(folder);
  cache.store("key", value);
  for (auto at = static_cast<int>(fs::file_size(only_file())) - 1; at >= 0; --at) {
    cache.store("key", value);
    std::fstream(only_file()).seekp(at).put('?');
    ASSERT_EQ(cache.find("key"), std::nullopt) << "changed at " << at;
    fs::resize_file(only_file(), at);
    ASSERT_EQ(cache.find("key"), std::nullopt) << "cut at " << at;
  }
}

TEST_F(DiskCache, AFolderThatCannotBeMadeCostsOnlyAMiss) {
  std::ofstream(folder) << "a file";
  const cuda::DiskCache cache(folder / "below");
  cache.store("key", value);
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST_F(DiskCache, EvictsItsOldestEntriesAndNothingElse) {
  const cuda::DiskCache cache(folder, 2500);
  cache.store("old", std::string(1000, 'x'));
  fs::last_write_time(only_file(), fs::file_time_type::clock::now() - std::chrono::hours(1));
  std::ofstream(folder / "notes.txt") << std::string(5000, 'x');
  for (const char* key : {"newer", "newest"}) cache.store(key, std::string(1000, 'x'));
  EXPECT_FALSE(cache.find("old"));
  EXPECT_TRUE(cache.find("newer") && cache.find("newest"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

}  // namespace
}  // namespace shoal::test
