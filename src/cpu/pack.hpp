// The CPU's lane value (see shoal/core/lane.hpp): one number from each of several matrices.
#pragma once

#include <utility>
#include <xsimd/xsimd.hpp>

#include "shoal/core/lane.hpp"
#include "shoal/core/loops.hpp"

// Every function here is a few instructions, which a call would dwarf.
#define SHOAL_PACK_FN [[gnu::always_inline]] inline

namespace shoal::inline SHOAL_ISA {

/// Written without a loop, which the compiler would take long to remove from every operation.
template <class Result, int K, class Op, class... Inputs>
SHOAL_PACK_FN Result map_parts(Op op, const Inputs&... inputs) {
  static_assert(K <= 2);
  Result result;
  result.parts[0] = op(inputs.parts[0]...);
  if constexpr (K == 2) result.parts[1] = op(inputs.parts[1]...);
  return result;
}

template <class T, int K>
struct PackMask {
  using Part = xsimd::batch_bool<T>;
  Part parts[K];

  PackMask() = default;
  SHOAL_PACK_FN explicit PackMask(bool value) {
    const xsimd::batch<T> zero(T(0));
    parts[0] = value ? zero == zero : zero < zero;
    parts[K - 1] = parts[0];
  }

  SHOAL_PACK_FN friend PackMask operator&&(PackMask x, PackMask y) {
    return map_parts<PackMask, K>([](Part a, Part b) { return a & b; }, x, y);
  }
  SHOAL_PACK_FN friend PackMask operator||(PackMask x, PackMask y) {
    return map_parts<PackMask, K>([](Part a, Part b) { return a | b; }, x, y);
  }
  SHOAL_PACK_FN friend PackMask operator!(PackMask x) {
    return map_parts<PackMask, K>([](Part a) { return ~a; }, x);
  }
  SHOAL_PACK_FN friend bool any(PackMask x) { return xsimd::any(x.parts[0] | x.parts[K - 1]); }
  SHOAL_PACK_FN friend bool all(PackMask x) { return !any(!x); }
};

/// K SIMD registers. Their instructions are independent, so a K above 1 hides latency.
template <class T, int K>
struct Pack {
  using Part = xsimd::batch<T>;
  using Mask = PackMask<T, K>;
  static constexpr int part_count = K;
  static constexpr int part_lanes = Part::size;
  static constexpr int lanes = K * part_lanes;
  Part parts[K];

  Pack() = default;
  // Spelled out, because GCC copies a struct of packs 16 bytes at a time, and the wider load that
  // follows then stalls.
  SHOAL_PACK_FN Pack(const Pack& other) { *this = other; }
  SHOAL_PACK_FN Pack& operator=(
      const Pack& other) {  // NOLINT(cert-oop54-cpp,bugprone-unhandled-self-assignment)
    parts[0].data = other.parts[0].data;
    if constexpr (K == 2) parts[1].data = other.parts[1].data;
    return *this;
  }
  SHOAL_PACK_FN Pack(T value) {  // NOLINT(google-explicit-constructor): stands in for a scalar
    parts[0] = Part(value);
    parts[K - 1] = Part(value);
  }

#define SHOAL_PACK_BINARY(Result, name, expression)                               \
  SHOAL_PACK_FN friend Result name(Pack x, Pack y) {                              \
    return map_parts<Result, K>([](Part a, Part b) { return expression; }, x, y); \
  }
  SHOAL_PACK_BINARY(Pack, operator+, (a + b))
  SHOAL_PACK_BINARY(Pack, operator-, (a - b))
  SHOAL_PACK_BINARY(Pack, operator*, (a * b))
  SHOAL_PACK_BINARY(Pack, max, xsimd::max(a, b))
  SHOAL_PACK_BINARY(Pack, min, xsimd::min(a, b))
  SHOAL_PACK_BINARY(Mask, operator==, (a == b))
  SHOAL_PACK_BINARY(Mask, operator<, (a < b))
  SHOAL_PACK_BINARY(Mask, operator<=, (a <= b))
  SHOAL_PACK_BINARY(Mask, operator>, (b < a))
  SHOAL_PACK_BINARY(Mask, operator>=, (b <= a))
#undef SHOAL_PACK_BINARY

  // The compiler's own negation, which it folds into a following fma.
  SHOAL_PACK_FN friend Pack operator-(Pack x) {
    return map_parts<Pack, K>([](Part a) { return Part(-a.data); }, x);
  }
  SHOAL_PACK_FN friend Pack abs(Pack x) {
    return map_parts<Pack, K>([](Part a) { return xsimd::abs(a); }, x);
  }
  SHOAL_PACK_FN friend Pack fma(Pack x, Pack y, Pack z) {
    return map_parts<Pack, K>([](Part a, Part b, Part c) { return fused(a, b, c); }, x, y, z);
  }
  SHOAL_PACK_FN friend Pack reciprocal(Pack x) {
    return map_parts<Pack, K>([](Part a) { return Part(T(1)) / a; }, x);
  }
  SHOAL_PACK_FN friend Pack rsqrt(Pack x) {
    return map_parts<Pack, K>([](Part a) { return inverse_root(a); }, x);
  }
  SHOAL_PACK_FN friend Pack binade(Pack x) {
    const Part exponent(__builtin_bit_cast(T, Limits<T>::exponent_bits));
    return map_parts<Pack, K>([&](Part a) { return a & exponent; }, x);
  }
  SHOAL_PACK_FN friend Pack logarithm(Pack x) {
    return map_parts<Pack, K>([](Part a) { return xsimd::log(a); }, x);
  }
  template <class Change>
  SHOAL_PACK_FN friend Pack with_bits(Pack x, Change change) {
    using Bits [[gnu::vector_size(sizeof(Part))]] = typename Limits<T>::Bits;
    using Numbers = decltype(Part::data);
    return map_parts<Pack, K>([&](Part a) { return Part(Numbers(change(Bits(a.data)))); }, x);
  }
  SHOAL_PACK_FN friend Pack select(Mask mask, Pack yes, Pack no) {
    const auto choose = [](typename Mask::Part m, Part a, Part b) {
      return xsimd::select(m, a, b);
    };
    return map_parts<Pack, K>(choose, mask, yes, no);
  }

  SHOAL_PACK_FN friend int lowest(Pack index) { return -highest(-index); }
  SHOAL_PACK_FN friend int highest(Pack index) {
    const Part both = xsimd::max(index.parts[0], index.parts[K - 1]);
    const Part all = spread_max<part_lanes / 2>(both, std::make_index_sequence<part_lanes>{});
    return static_cast<int>(all.data[0]);
  }

 private:
#ifdef __AVX512F__
  // xsimd 8 fuses nothing at this width, and the divider is too narrow for it.
  SHOAL_PACK_FN static Part fused(Part x, Part y, Part z) {
    if constexpr (sizeof(T) == 4) {
      return _mm512_fmadd_ps(x, y, z);
    } else {
      return _mm512_fmadd_pd(x, y, z);
    }
  }

  SHOAL_PACK_FN static Part inverse_root(Part x) {
    const auto refine = [x](Part guess) {  // doubles the 14 good bits
      return fused(Part(T(0.5)) * guess, fused(Part(-(x * guess).data), guess, Part(T(1))), guess);
    };
    if constexpr (sizeof(T) == 4) {
      return refine(_mm512_rsqrt14_ps(x));
    } else {
      return refine(refine(_mm512_rsqrt14_pd(x)));
    }
  }
#else
  SHOAL_PACK_FN static Part fused(Part x, Part y, Part z) { return xsimd::fma(x, y, z); }
  SHOAL_PACK_FN static Part inverse_root(Part x) { return Part(T(1)) / xsimd::sqrt(x); }
#endif

  template <int Distance, std::size_t... Lane>
  SHOAL_PACK_FN static Part spread_max(Part x, std::index_sequence<Lane...> each) {
    x = xsimd::max(x, Part(__builtin_shufflevector(x.data, x.data, (Lane ^ Distance)...)));
    if constexpr (Distance > 1) return spread_max<Distance / 2>(x, each);
    return x;
  }
};

template <class T, int K>
struct LaneTraits<Pack<T, K>> {
  using Scalar = T;
  using Real = Pack<T, K>;
  using Mask = PackMask<T, K>;
  using Index = Real;  // exact for any matrix small enough to go in a pack
  static constexpr bool is_complex = false;
};

}  // namespace shoal::inline SHOAL_ISA
