// The kernels' headers, which the build embeds in the library.
#pragma once

#include <span>

namespace shoal::cuda {

extern const std::span<const char* const> embedded_names;
extern const std::span<const char* const> embedded_texts;
extern const char* const embedded_digest;

}  // namespace shoal::cuda
