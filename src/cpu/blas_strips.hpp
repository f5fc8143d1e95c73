// Accessors (see shoal/algo/blas_storage.hpp) that put the neighbouring columns of one item in the
// lanes. B and C are then read and written where they lie, with no transposing.
#pragma once

#include <algorithm>

#include "base/batch.hpp"
#include "cpu/pack.hpp"
#include "shoal/algo/blas_storage.hpp"
#include "shoal/core/team.hpp"

// Other instruction sets cannot leave lanes out of a load or a store.
#ifdef __AVX2__
#define SHOAL_HAS_STRIPS

namespace shoal::inline SHOAL_ISA {

/// Some lanes of a register's worth of memory. The others are not touched.
template <class T>
class Strip {
  using Value = Pack<T, 1>;
  static constexpr int lanes = Value::lanes;

 public:
#ifdef __AVX512F__
  using Mask = __mmask16;
#else
  using Mask = __m256i;
#endif

  /// The lanes [first, last), which may reach past either end.
  SHOAL_PACK_FN static Mask mask_of(int first, int last) {
#ifdef __AVX512F__
    return ((1U << std::clamp(last, 0, lanes)) - 1) & ~0U << std::clamp(first, 0, lanes);
#else
    constexpr int words = sizeof(T) / 4;
    const __v8si lane = __v8si{0, 1, 2, 3, 4, 5, 6, 7} / words;
    return reinterpret_cast<Mask>((lane >= first) & (lane < last));
#endif
  }

  SHOAL_PACK_FN Strip(T* data, Mask mask) : data_(data), mask_(mask) {}

  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a reference
  SHOAL_PACK_FN operator Value() const {
    Value x;
    x.parts[0] = load(data_, mask_);
    return x;
  }

  // NOLINTNEXTLINE(misc-unconventional-assign-operator): likewise
  SHOAL_PACK_FN void operator=(Value x) const { store(data_, mask_, x.parts[0]); }

 private:
#ifdef __AVX512F__
  SHOAL_PACK_FN static auto load(float* from, Mask mask) {
    return _mm512_maskz_loadu_ps(mask, from);
  }
  SHOAL_PACK_FN static auto load(double* from, Mask mask) {
    return _mm512_maskz_loadu_pd(mask, from);
  }
  SHOAL_PACK_FN static void store(float* to, Mask mask, __m512 x) {
    _mm512_mask_storeu_ps(to, mask, x);
  }
  SHOAL_PACK_FN static void store(double* to, Mask mask, __m512d x) {
    _mm512_mask_storeu_pd(to, mask, x);
  }
#else
  SHOAL_PACK_FN static auto load(float* from, Mask mask) { return _mm256_maskload_ps(from, mask); }
  SHOAL_PACK_FN static auto load(double* from, Mask mask) { return _mm256_maskload_pd(from, mask); }
  SHOAL_PACK_FN static void store(float* to, Mask mask, __m256 x) {
    _mm256_maskstore_ps(to, mask, x);
  }
  SHOAL_PACK_FN static void store(double* to, Mask mask, __m256d x) {
    _mm256_maskstore_pd(to, mask, x);
  }
#endif

  T* data_;
  Mask mask_;
};

/// A matrix with contiguous rows, as a plain one with a column for each strip of them. If Triangle,
/// the strips leave out what is not stored.
template <class T, bool Triangle = false>
class StripAccessor {
  static constexpr int lanes = Pack<T, 1>::lanes;

 public:
  static constexpr bool is_plain = true;
  Structure shape;

  StripAccessor(const Structure& whole, T* data, Offset row_stride)
      : shape(Structure::plain(whole.rows, (whole.columns + lanes - 1) / lanes)),
        data_(data),
        row_stride_(row_stride),
        columns_(whole.columns),
        upper_(whole.upper != 0) {}

  SHOAL_PACK_FN Strip<T> at(int i, int strip) const {
    const int start = strip * lanes;
    T* const data = data_ + i * row_stride_ + start;
    if constexpr (!Triangle)
      return {data, strip + 1 < shape.columns ? Strip<T>::mask_of(0, lanes) : last_};
    return {data, Strip<T>::mask_of(upper_ ? i - start : 0, (upper_ ? columns_ : i + 1) - start)};
  }
  SHOAL_PACK_FN Pack<T, 1> operator()(int i, int strip) const { return at(i, strip); }

 private:
  T* data_;
  Offset row_stride_;
  int columns_;
  bool upper_;
  typename Strip<T>::Mask last_ = Strip<T>::mask_of(0, (columns_ - 1) % lanes + 1);
};

/// Gives each entry of a matrix in full storage to every lane.
template <class T>
struct SplatAccessor : Accessor<T, Offset, true> {
  using Accessor<T, Offset, true>::Accessor;
  SHOAL_PACK_FN Pack<T, 1> operator()(int i, int j) const { return this->at(i, j); }
};

/// The team of a pack's lanes, each of which has a part of every sum.
struct AcrossLanes : Solo {
  template <class T, int N>
  SHOAL_PACK_FN static void combine(Array<Pack<T, 1>, N>& items, Sum /*op*/) {
    repeat(Fixed<N>{},
           [&](int k) { items[k] = total<T, sizeof items[k]>(items[k].parts[0].data); });
  }

 private:
  template <class T, int Bytes, class Vector>
  SHOAL_PACK_FN static T total(Vector x) {
    if constexpr (Bytes == 16) {  // GCC would pass a narrower vector through memory
      if constexpr (sizeof(T) == 4) x += __builtin_shufflevector(x, x, 2, 3, 2, 3);
      return (x + x[1])[0];
    } else {
      return [x]<int... Lane>(std::integer_sequence<int, Lane...>) {
        return total<T, Bytes / 2>(__builtin_shufflevector(x, x, Lane...) +
                                   __builtin_shufflevector(x, x, (Lane + sizeof...(Lane))...));
      }
      (std::make_integer_sequence<int, Bytes / 2 / sizeof(T)>{});
    }
  }
};

/// The target of that team, whose lanes all have the same entry.
template <class T>
struct UniformAccessor {
  static constexpr bool is_plain = true;
  Structure shape;
  Strided<T> entries;

  struct Entry {
    T& place;

    // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a reference
    SHOAL_PACK_FN operator Pack<T, 1>() const { return place; }
    // NOLINTNEXTLINE(misc-unconventional-assign-operator): likewise
    SHOAL_PACK_FN void operator=(Pack<T, 1> x) const { place = x.parts[0].data[0]; }
  };

  SHOAL_PACK_FN Entry at(int i, int j) const { return {entries(i, j)}; }
};

}  // namespace shoal::inline SHOAL_ISA

#endif
