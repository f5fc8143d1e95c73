// Whether strided arrays share elements. Interleaved arrays, such as two columns of a matrix, do
// not. Contrived strides that defeat a bounded search count as overlapping.
#pragma once

#include "shoal/shoal.h"

namespace shoal {

bool overlap(const shoal_array& x, const shoal_array& y);

/// Whether two different indices reach the same element.
bool overlaps_itself(const shoal_array& array);

}  // namespace shoal
