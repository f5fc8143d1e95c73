// Moves 16 bytes of each of a register's lanes between the matrices and registers.
#pragma once

#include <cstring>

#include "cpu/pack.hpp"

namespace shoal::inline SHOAL_ISA {

/// Works within 16-byte blocks, where shuffles are cheap on every instruction set, and lets loads
/// and stores do the moves between blocks.
template <class T>
class Transposer {
  using Part = xsimd::batch<T>;
  static constexpr int lanes = Part::size;

 public:
  static constexpr int width = 16 / sizeof(T);
  using Block = Array<Part, width>;

  /// Lane l of result[i] is base[offsets[l] + i].
  template <class Offset>
  SHOAL_PACK_FN static Block load(const T* base, const Offset* offsets) {
    Block block;
    SHOAL_UNROLL
    for (int i = 0; i < width; ++i) block[i] = Part(join<lanes>(base, offsets + i));
    return transposed(block);
  }

  /// Stores Count blocks in a row, finishing each lane before the next: lanes that are a multiple
  /// of 4 KiB apart would otherwise evict each other's cache lines.
  template <int Count, class Offset>
  SHOAL_PACK_FN static void store(Array<Block, Count> blocks, T* base, const Offset* offsets) {
    SHOAL_UNROLL
    for (int b = 0; b < Count; ++b) blocks[b] = transposed(blocks[b]);
    SHOAL_UNROLL
    for (int i = 0; i < width; ++i) {
      SHOAL_UNROLL
      for (int b = 0; b < Count; ++b) {
        split(blocks[b][i].data, base + b * width, offsets + i,
              std::make_index_sequence<lanes / width>{}, std::make_index_sequence<width>{});
      }
    }
  }

  /// Lane l of result[i] is data[l * Count + i].
  template <int Count>
  SHOAL_PACK_FN static Array<Part, Count> load_packed(const T* data) {
    Array<Part, Count> parts;
    if constexpr (shuffles_whole_registers<Count>) {
      SHOAL_UNROLL
      for (int i = 0; i < Count; ++i) parts[i] = Part::load_unaligned(data + i * lanes);
      return riffled<true>(parts);
    } else {
      for_packed_blocks<Count>([&](int first, const int* offsets) {
        const Block block = load(data + first, offsets);
        SHOAL_UNROLL
        for (int i = 0; i < width; ++i) parts[first + i] = block[i];
      });
      return parts;
    }
  }

  template <int Count>
  SHOAL_PACK_FN static void store_packed(Array<Part, Count> parts, T* data) {
    if constexpr (shuffles_whole_registers<Count>) {
      parts = riffled<false>(parts);
      SHOAL_UNROLL
      for (int i = 0; i < Count; ++i) parts[i].store_unaligned(data + i * lanes);
    } else {
      for_packed_blocks<Count>([&](int first, const int* offsets) {
        store<1>({{generate(Fixed<width>{}, [&](int i) { return parts[first + i]; })}},
                 data + first, offsets);
      });
    }
  }

 private:
  /// With 64-byte registers, any shuffle of two is one instruction.
  template <int Count>
  static constexpr bool shuffles_whole_registers = Count < width ||
                                                   (sizeof(Part) == 64 && Count <= 16);

  /// The last block overlaps the one before.
  template <int Count, class Body>
  SHOAL_PACK_FN static void for_packed_blocks(Body body) {
    const auto offsets = generate(Fixed<lanes>{}, [](int l) { return l * Count; });
    SHOAL_UNROLL
    for (int first = 0; first < Count; first += width)
      body(min(first, Count - width), offsets.items);
  }

  /// Riffling the two halves of a sequence doubles each index, modulo the last. So doing that once
  /// for each bit of a lane's number transposes a matrix with a row for each lane.
  template <bool Forward, int Rounds = lanes / 2, int Count>
  SHOAL_PACK_FN static Array<Part, Count> riffled(const Array<Part, Count>& from) {
    if constexpr (Rounds == 0 || Count == 1) {
      return from;
    } else {
      return riffled<Forward, Rounds / 2>(
          riffle_each<Forward>(from, std::make_index_sequence<Count>{}));
    }
  }

  template <bool Forward, int Count, std::size_t... Index>
  SHOAL_PACK_FN static Array<Part, Count> riffle_each(const Array<Part, Count>& from,
                                                      std::index_sequence<Index...> /*all*/) {
    return {{riffle<Forward, Index>(from, std::make_index_sequence<lanes>{})...}};
  }

  template <bool Forward, int Index, int Count, std::size_t... Lane>
  SHOAL_PACK_FN static Part riffle(const Array<Part, Count>& from,
                                   std::index_sequence<Lane...> /*all*/) {
    constexpr auto source = [](int lane) {
      constexpr int half = Count * lanes / 2;
      const int to = Index * lanes + lane;
      return Forward ? to / 2 + to % 2 * half : to % half * 2 + to / half;
    };
    constexpr int first = source(0) / lanes;
    constexpr int second = source(lanes - 1) / lanes;
    return __builtin_shufflevector(
        from[first].data, from[second].data,
        (source(Lane) % lanes + (source(Lane) / lanes == first ? 0 : lanes))...);
  }

  template <int Size, class Offset>
  SHOAL_PACK_FN static auto join(const T* base, const Offset* offsets) {
    if constexpr (Size == width) {
      [[gnu::vector_size(16)]] T piece;
      std::memcpy(&piece, base + *offsets, sizeof piece);
      return piece;
    } else {
      return concatenate(join<Size / 2>(base, offsets), join<Size / 2>(base, offsets + Size / 2),
                         std::make_index_sequence<Size>{});
    }
  }

  template <class Vector, std::size_t... Lane>
  SHOAL_PACK_FN static auto concatenate(Vector x, Vector y, std::index_sequence<Lane...> /*all*/) {
    return __builtin_shufflevector(x, y, Lane...);
  }

  template <std::size_t First, class Vector, std::size_t... Lane>
  SHOAL_PACK_FN static void store_piece(Vector x, T* to, std::index_sequence<Lane...> /*piece*/) {
    const auto piece = __builtin_shufflevector(x, x, (First + Lane)...);
    std::memcpy(to, &piece, sizeof piece);
  }

  template <class Vector, class Offset, std::size_t... Piece, class Lanes>
  SHOAL_PACK_FN static void split(Vector x, T* base, const Offset* offsets,
                                  std::index_sequence<Piece...> /*pieces*/, Lanes each) {
    (store_piece<Piece * width>(x, base + offsets[Piece * width], each), ...);
  }

  /// Interleaves the lower or upper halves of each 16-byte block of x and y.
  template <int Half, std::size_t... Lane>
  SHOAL_PACK_FN static Part zip(Part x, Part y, std::index_sequence<Lane...> /*all*/) {
    return __builtin_shufflevector(
        x.data, y.data,
        (Lane % 2 * lanes + Lane / width * width + Half * width / 2 + Lane % width / 2)...);
  }

  SHOAL_PACK_FN static Block transposed(Block block) {
    SHOAL_UNROLL
    for (int round = 0; round < width / 2; ++round) {
      const Block from = block;
      SHOAL_UNROLL
      for (int i = 0; i < width / 2; ++i) {
        block[2 * i] = zip<0>(from[i], from[i + width / 2], std::make_index_sequence<lanes>{});
        block[2 * i + 1] = zip<1>(from[i], from[i + width / 2], std::make_index_sequence<lanes>{});
      }
    }
    return block;
  }
};

}  // namespace shoal::inline SHOAL_ISA
