// Loops over an extent, which is an int, a Fixed<N> or a Rolled<N>.
#pragma once

#include "shoal/core/config.hpp"

namespace shoal::inline SHOAL_ISA {

/// Loops over it unroll, so arrays that they index can stay in registers.
template <int N>
struct Fixed {
  static constexpr int value = N;
  SHOAL_FN constexpr operator int() const { return N; }  // NOLINT(google-explicit-constructor)
};

/// Loops over it stay rolled, but their chunks are aligned, so they can use wide loads.
template <int N>
struct Rolled {
  static constexpr int value = N;
  SHOAL_FN constexpr operator int() const { return N; }  // NOLINT(google-explicit-constructor)
};

template <class Extent>
concept Known = requires {
  Extent::value;
};

/// The extent if it is known, and otherwise 0.
template <class Extent>
inline constexpr int known_value = 0;
template <Known Extent>
inline constexpr int known_value<Extent> = Extent::value;

template <class Extent>
inline constexpr bool is_fixed = false;
template <int N>
inline constexpr bool is_fixed<Fixed<N>> = true;

/// Calls body(i) for each i in [0, count).
template <int N, class Body>
SHOAL_FN void repeat(Fixed<N> /*count*/, Body body) {
  SHOAL_UNROLL
  for (int i = 0; i < N; ++i) body(i);
}

template <class Body>
SHOAL_FN void repeat(int count, Body body) {
  SHOAL_ROLLED
  for (int i = 0; i < count; ++i) body(i);
}

/// Calls body(start, Fixed<width>) on chunks of at most Width that cover [from, count). With a
/// known count, chunks start at multiples of Width, so the first one may begin before `from`.
template <int Width, int N, class Body>
SHOAL_FN void for_chunks(int from, Fixed<N> /*count*/, Body body) {
  if constexpr (N >= Width) {
    SHOAL_UNROLL
    for (int start = 0; start + Width <= N; start += Width) {
      if (from < start + Width) body(start, Fixed<Width>{});
    }
  }
  if constexpr (N % Width != 0) {
    if (from < N) body(N - N % Width, Fixed<N % Width>{});
  }
}

template <int Width, int N, class Body>
SHOAL_FN void for_chunks(int from, Rolled<N> /*count*/, Body body) {
  if constexpr (N >= Width) {
    SHOAL_ROLLED
    for (unsigned chunk = static_cast<unsigned>(from) / Width; chunk < N / Width; ++chunk) {
      body(static_cast<int>(chunk * Width), Fixed<Width>{});
    }
  }
  if constexpr (N % Width != 0) {
    if (from < N) body(N - N % Width, Fixed<N % Width>{});
  }
}

template <int Width, class Body>
SHOAL_FN void for_chunks(int from, int count, Body body) {
  SHOAL_ROLLED
  for (; from <= count - Width; from += Width) body(from, Fixed<Width>{});
  if constexpr (Width > 2) {
    if (from <= count - 2) {
      body(from, Fixed<2>{});
      from += 2;
    }
  }
  if constexpr (Width > 1) {
    if (from < count) body(from, Fixed<1>{});
  }
  static_assert(Width <= 4, "the remainder must fit a chunk of two and a chunk of one");
}

/// Calls body(i) for each i in [from, count).
template <class Extent, class Body>
SHOAL_FN void for_range(int from, Extent count, Body body) {
  for_chunks<1>(from, count, [&](int i, auto) { body(i); });
}

template <class T>
SHOAL_FN void swap_values(T& x, T& y) {
  const T old = x;
  x = y;
  y = old;
}

/// An array that can be returned and copied.
template <class T, int N>
struct Array {  // NOLINT: clang-tidy 14 reports the names in the copy that it generates
  T items[N];
  SHOAL_FN T& operator[](int i) { return items[i]; }
  SHOAL_FN const T& operator[](int i) const { return items[i]; }
};

/// An array that one aligned access, or a few, can move.
template <class T, int N>
struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Packet {
  T items[N];
};

/// A matrix of any strides.
template <class T>
struct Strided {
  T* data;
  long long row_stride;
  long long column_stride;

  SHOAL_FN T& operator()(int i, int j) const { return data[i * row_stride + j * column_stride]; }
};

/// The array whose i-th item is item_at(i).
template <int N, class ItemAt>
SHOAL_FN auto generate(Fixed<N> count, ItemAt item_at) {
  Array<decltype(item_at(0)), N> result;
  repeat(count, [&](int i) { result[i] = item_at(i); });
  return result;
}

template <class T, int N>
SHOAL_FN Array<T, N> filled(Fixed<N> count, const T& value) {
  return generate(count, [&](int) { return value; });
}

}  // namespace shoal::inline SHOAL_ISA
