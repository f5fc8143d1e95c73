// The `io` (see shoal/algo/ports.hpp) of a team that reads and writes its item's arrays directly.
#pragma once

#include "base/item_ports.hpp"
#include "cuda/kernels/teams.hpp"

namespace shoal::cuda {

template <class Value, class Problem, int TeamSize, int Threads>
class ItemIo {
 public:
  /// A team that is not `live` only keeps the others company. Its item must exist too.
  SHOAL_FN ItemIo(const Problem& problem, Offset item, bool live)
      : problem_(problem), item_(item), live_(live) {}

  [[nodiscard]] SHOAL_FN Offset item() const { return item_; }

  template <class P>
  SHOAL_FN auto input(P port, const Window& window) const {
    return part(port, window);
  }

  template <class P, class Fill>
  SHOAL_FN void output(P port, const Window& window, Fill fill) const {
    const bool wanted = live_ && operand_of(problem_, port).data != nullptr;
    fill([at = part(port, window), wanted](int i, int j, EntryOf<P, Value> x) {
      if (wanted) at(i, j) = x;
    });
  }

  template <class P, class Tile>
  SHOAL_FN void load(P port, const Window& window, Tile& tile) const {
    copy_in(*this, port, window, tile);
  }

  template <class P, class Tile>
  SHOAL_FN void store(P port, const Window& window, Tile& tile) const {
    copy_out(*this, port, window, tile);
  }

  SHOAL_FN void finish(int status, int rank) const {
    using Teams = Crew<TeamSize, Threads>;
    if (live_ && Teams::rank() == 0) {
      put_integer(problem_.status, status);
      put_integer(problem_.rank, status != 0 ? rank_of_failure : rank);
    }
    // Other threads of the block may have stored this item's results.
    if (Teams::any_in_crew(status != 0) && status != 0 && live_)
      spoil_outputs<Value>(problem_, item_, Teams::rank(), TeamSize);
  }

 private:
  template <class P>
  SHOAL_FN auto part(P port, const Window& window) const {
    using T = EntryOf<P, Value>;
    const Operand& whole = operand_of(problem_, port);
    const Operand view = view_of<T>(problem_, port, {});
    T* const data = static_cast<T*>(whole.data) + matrix_offset(problem_.batch, whole, item_) +
                    window.first_row * view.row_stride + window.first_column * view.column_stride;
    return Strided<T>{data, view.row_stride, view.column_stride};
  }

  SHOAL_FN void put_integer(const Operand& operand, int value) const {
    if (operand.data != nullptr)
      static_cast<int*>(operand.data)[matrix_offset(problem_.batch, operand, item_)] = value;
  }

  const Problem& problem_;
  Offset item_;
  bool live_;
};

}  // namespace shoal::cuda
