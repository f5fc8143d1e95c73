#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace shoal::cuda {

/// Keeps compiled kernels between runs. Any number of processes may share it. An entry that is
/// damaged, or cannot be written, is only a miss.
class DiskCache {
 public:
  /// With an empty folder, nothing is kept.
  explicit DiskCache(std::filesystem::path folder, std::uintmax_t max_bytes = 256 << 20)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  /// SHOAL_CACHE_DIR, or else shoal in the user's cache folder.
  static std::filesystem::path default_folder();

  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, const std::string& value) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::uintmax_t max_bytes_;
};

}  // namespace shoal::cuda
