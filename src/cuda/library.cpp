#include "cuda/library.hpp"

#include <cstdlib>
#include <vector>

#include "cuda/driver.hpp"

namespace shoal::cuda {

void* open_toolkit_library(const char* title, const char* file_in_13, const char* file_in_12,
                           const char* remedy) {
  std::vector<std::string> folders{"", "/usr/local/cuda/lib64/"};
  if (const char* const home = std::getenv("CUDA_HOME"))
    folders.insert(folders.begin() + 1, concatenate(home, "/lib64/"));
  const int driver = driver_version();
  for (const std::string& folder : folders) {
    for (const int major : {13, 12}) {
      if (driver != 0 && driver < 1000 * major) continue;  // it could not run the library's code
      const std::string path = folder + (major == 13 ? file_in_13 : file_in_12);
      if (void* const library = dlopen(path.c_str(), RTLD_NOW)) return library;
    }
  }
  fail(SHOAL_ERROR_NO_DEVICE, title, " was not found (", file_in_13, " or ", file_in_12, "). ",
       remedy);
}

}  // namespace shoal::cuda
