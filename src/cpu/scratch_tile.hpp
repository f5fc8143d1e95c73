// Matrices of any size in a thread's scratch, and the lane values that they are made of.
#pragma once

#include "cpu/driver.hpp"
#include "cpu/pack.hpp"
#include "cpu/tuning.hpp"
#include "shoal/core/memory_tile.hpp"
#include "shoal/shoal.h"

namespace shoal::inline SHOAL_ISA {

template <class Value>
using ScratchTile = MemoryTile<Value, Solo, (sizeof(Value) > sizeof(xsimd::batch<float>) ? 2 : 4),
                               int, int, Offset, Fixed<1>>;

/// Returns make(null pointer to Value) for the lane value that suits `count` matrices, which have
/// `size` as their longer side and keep going over `hot_values` entries each.
template <class Make>
cpu::Kernel with_lane_value(shoal_dtype dtype, int size, Offset hot_values, Offset count,
                            Make make) {
  namespace tuning = cpu::tuning;
  const auto choose = [&]<class Alone, class Single>(Alone* alone, Single* single) {
    const std::size_t hot_bytes = hot_values * sizeof(Single);
    if constexpr (RealValue<Single>) {
      if (2 * hot_bytes <= tuning::double_pack_bytes && count > Single::lanes)
        return make(static_cast<Pack<Alone, 2>*>(nullptr));
    }
    const bool wasteful = count < tuning::fewest_for_pack || hot_bytes > tuning::largest_pack_bytes;
    return size > tuning::reproducible_size && wasteful ? make(alone) : make(single);
  };
  const auto of_precision = [&]<class T>(T* real) {
    if (dtype == SHOAL_FLOAT32 || dtype == SHOAL_FLOAT64)
      return choose(real, static_cast<Pack<T, 1>*>(nullptr));
    return choose(static_cast<Complex<T>*>(nullptr), static_cast<Complex<Pack<T, 1>>*>(nullptr));
  };
  if (dtype == SHOAL_FLOAT32 || dtype == SHOAL_COMPLEX64)
    return of_precision(static_cast<float*>(nullptr));
  return of_precision(static_cast<double*>(nullptr));
}

}  // namespace shoal::inline SHOAL_ISA
