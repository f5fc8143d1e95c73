#include "cuda/disk_cache.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <vector>

#include "base/error.hpp"

namespace shoal::cuda {
namespace {

namespace fs = std::filesystem;

/// Eviction touches only files of this kind, in case the folder holds others.
constexpr const char* extension = ".shoal-kernel";

std::string digest(std::string_view bytes) {
  return concatenate(std::hex, std::hash<std::string_view>{}(bytes));
}

/// An entry holds its whole key, so that a collision of file names is only a miss.
std::string entry(const std::string& key, std::string_view value) {
  return concatenate(key, '\n', value, '\n', digest(value));
}

}  // namespace

fs::path DiskCache::default_folder() {
  if (const char* const folder = std::getenv("SHOAL_CACHE_DIR")) return folder;
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", "shoal"}, {"HOME", ".cache/shoal"}}) {
    const char* const folder = std::getenv(variable);
    if (folder != nullptr && *folder != '\0') return fs::path(folder) / below;
  }
  return {};
}

fs::path DiskCache::path_of(const std::string& key) const {
  return folder_ / (digest(key) + extension);
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string bytes = concatenate(std::ifstream(path_of(key), std::ios::binary).rdbuf());
  const std::size_t start = key.size() + 1;
  const std::size_t end = bytes.rfind('\n');
  if (end == std::string::npos || end < start) return std::nullopt;
  std::string value = bytes.substr(start, end - start);
  if (bytes != entry(key, value)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
  return value;
}

void DiskCache::store(const std::string& key, const std::string& value) const {
  if (folder_.empty()) return;
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  // Readers see an entry whole or not at all.
  const fs::path draft = folder_ / concatenate("draft-", std::random_device{}(), extension);
  std::ofstream file(draft, std::ios::binary);
  file << entry(key, value);
  file.close();
  if (file) fs::rename(draft, path_of(key), error);
  if (!file || error) fs::remove(draft, error);
  evict();
}

void DiskCache::evict() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error); !error && file != fs::end(file);
       file.increment(error)) {
    std::error_code gone;
    const std::uintmax_t bytes = file->file_size(gone);
    if (!gone && file->path().extension() == extension) {
      files.emplace_back(file->last_write_time(gone), bytes, file->path());
    }
  }
  std::sort(files.rbegin(), files.rend());  // the most recently used first
  std::uintmax_t total = 0;
  for (const auto& [time, bytes, path] : files) {
    total += bytes;
    if (total > max_bytes_) fs::remove(path, error);
  }
}

}  // namespace shoal::cuda
