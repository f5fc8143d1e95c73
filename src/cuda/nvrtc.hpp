// Compiles kernels at run time.
#pragma once

#include <string>
#include <vector>

namespace shoal::cuda {

/// "13.0", say. Throws SHOAL_ERROR_NO_DEVICE if NVRTC cannot be found.
const std::string& nvrtc_version();

std::vector<std::string> compile_options(int architecture);

/// Compiles source that may include the embedded headers to a CUBIN. It needs no GPU.
std::string compile(const std::string& source, int architecture);

}  // namespace shoal::cuda
