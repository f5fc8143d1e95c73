// The `io` (see shoal/algo/ports.hpp) of a group of items, one in each lane.
#pragma once

#include <algorithm>
#include <type_traits>

#include "base/item_ports.hpp"
#include "cpu/group.hpp"
#include "cpu/scratch_tile.hpp"

namespace shoal::inline SHOAL_ISA {

/// Rows a multiple of 512 bytes apart would crowd a few cache sets. Others are left without a gap,
/// so that a matrix is transposed as one run.
inline int scratch_pitch(int columns) { return columns % 8 == 0 ? columns + 1 : columns; }

template <class Value, class Problem>
class GroupIo {
  using Real = RealOf<Value>;
  using Index = IndexOf<Value>;
  using Scalar = ScalarOf<Value>;
  using Item = std::conditional_t<RealValue<Value>, Scalar, Complex<Scalar>>;

 public:
  /// `buffer` has room for the largest window.
  GroupIo(const Problem& problem, const Group<Real>& group, Value* buffer)
      : problem_(problem), group_(group), buffer_(buffer) {}

  template <class P>
  auto input(P port, const Window& window) const {
    const Operand operand = part(port, window);
    const auto image = in_buffer<P>(operand, window);
    group_.load(operand, image);
    return image;
  }

  template <class P, class Fill>
  void output(P port, const Window& window, Fill fill) const {
    const Operand operand = part(port, window);
    if (operand.data == nullptr) return;
    const auto image = in_buffer<P>(operand, window);
    fill([image](int i, int j, const auto& x) { image(i, j) = x; });
    group_.store(operand, image);
  }

  template <class P>
  void load(P port, const Window& window, ScratchTile<Value>& tile) const {
    move<true>(part(port, window), window, tile);
  }

  template <class P>
  void store(P port, const Window& window, ScratchTile<Value>& tile) const {
    move<false>(part(port, window), window, tile);
  }

  void finish(Index status, Index rank) {
    const auto failed = status > Index(0);
    rank = select(failed, Index(rank_of_failure), rank);
    any_in_doubt_ = any(rank == Index(rank_in_doubt));
    if (problem_.status.data != nullptr) group_.store_integers(problem_.status, status);
    if (problem_.rank.data != nullptr) group_.store_integers(problem_.rank, rank);
    if (any(failed))
      group_.for_items(failed, [&](Offset item) { spoil_outputs<Item>(problem_, item, 0, 1); });
  }

  [[nodiscard]] bool any_in_doubt() const { return any_in_doubt_; }

 private:
  template <class P>
  [[nodiscard]] Operand part(P port, const Window& window) const {
    return view_of<EntryOf<P, Item>>(problem_, port, window);
  }

  template <class P>
  [[nodiscard]] auto in_buffer(const Operand& operand, const Window& window) const {
    return Image(reinterpret_cast<EntryOf<P, Value>*>(buffer_), operand, window.rows,
                 window.columns);
  }

  /// An operand whose order is the tile's needs no buffer.
  template <bool Load>
  [[gnu::noinline]] void move(const Operand& operand, Window window,
                              ScratchTile<Value> tile) const {
    if (Load && (window.rows < tile.rows || window.columns < tile.columns()))
      std::fill_n(tile.data, tile.rows * tile.slot_stride, Value(0));
    const auto gap = static_cast<int>(tile.slot_stride - window.columns);
    const Image direct(tile.data, operand, window.rows, window.columns, gap);
    if (direct.row_stride == tile.slot_stride && (direct.column_stride == 1 || window.columns == 1))
      return Load ? group_.load(operand, direct) : group_.store(operand, direct);

    const Image image(buffer_, operand, window.rows, window.columns);
    if (Load) group_.load(operand, image);
    for (int i = 0; i < window.rows; ++i) {
      for (int j = 0; j < window.columns; ++j)
        (Load ? tile(i, j) : image(i, j)) = Load ? image(i, j) : tile(i, j);
    }
    if (!Load) group_.store(operand, image);
  }

  const Problem& problem_;
  const Group<Real>& group_;
  Value* buffer_;
  bool any_in_doubt_ = false;
};

}  // namespace shoal::inline SHOAL_ISA
