// The plan of a BLAS kernel. A staged one copies the operands of a few items to shared memory, and
// knows their sizes. A direct one works where they lie, at any size.
#pragma once

#include "base/blas_problem.hpp"
#include "cuda/kernels/plan.hpp"

namespace shoal::cuda {

struct BlasRoute {
  int matrices;  // the items of a block, or 0 for the direct kernel
  int threads;
  int team;  // the threads that split the sums of a patch
  int patch_rows;
  int patch_columns;
  /// Whether neighbouring teams take patches along a row of C, down a column, or of other items.
  Order order = Order::rows;
  int skips_c = 0;            // C, which is dense, does not pass through shared memory
  int shortest_padded = 128;  // line, in bytes; copies to shorter ones are slower with gaps
  int min_blocks = 1;
};

/// How an operand's array reaches shared memory: as lines, which are its rows or its columns.
struct BlasStaging {
  Layout layout;
  int by_columns;
  int shared;  // one array serves all items
};

struct BlasPlan {
  BlasRoute route;
  int real_bytes;
  int is_complex;
  BlasForm form;  // with sizes of zero, if direct
  BlasStaging a;
  BlasStaging b;
  BlasStaging c;

  [[nodiscard]] SHOAL_FN constexpr int item_bytes() const { return real_bytes << is_complex; }
};

/// How the patches of a route cover C. A solve's patch has all the rows, and takes a few at a time.
struct PatchGrid {
  int down;
  int across;

  SHOAL_FN constexpr PatchGrid(const BlasForm& form, const BlasRoute& route)
      : down(form.task == BlasTask::solve ? 1 : (form.rows() - 1) / route.patch_rows + 1),
        across((form.columns() - 1) / route.patch_columns + 1) {}

  [[nodiscard]] SHOAL_FN constexpr Offset size() const { return Offset{down} * across; }
};

/// The direct kernel's patches with Order::batch take so many items in a row.
inline constexpr int interleaved_items = 32;

/// An operand's place in shared memory, in entries.
struct LineStage {
  int start = 0;  // in bytes
  int lines;
  int length;
  int width;  // of an access, if lines are aligned to 16 bytes, and otherwise 1
  int pitch;
  int matrix_stride;

  /// Gaps keep the threads of a warp to different banks. There are none where they would rule out
  /// wide copies. `apart` says that neighbouring threads take different items.
  SHOAL_FN constexpr LineStage(const Structure& shape, const BlasStaging& how, int item_bytes,
                               bool apart, int shortest_padded)
      : lines(static_cast<int>(how.by_columns != 0 ? shape.array_columns() : shape.array_rows())),
        length(static_cast<int>(how.by_columns != 0 ? shape.array_rows() : shape.array_columns())),
        width(how.layout.width * item_bytes == 16 ? how.layout.width : 1),
        pitch(length),
        matrix_stride(lines * length) {
    if (how.layout.dense != 0 && width * item_bytes < 16) return;
    const auto is_padded = [&](int size) {
      return width == 1 || size * item_bytes >= shortest_padded;
    };
    if (lines > 1 && is_padded(length)) pitch = (length / width | 1) * width;
    matrix_stride = lines * pitch;
    if ((apart && is_padded(matrix_stride)) || how.layout.order == Order::batch)
      matrix_stride = (matrix_stride / width | 1) * width;
  }
};

struct BlasMemory {
  Allocator used;
  LineStage a;
  LineStage b;
  LineStage c;
  int offsets = 0;

  SHOAL_FN constexpr explicit BlasMemory(const BlasPlan& plan)
      : a(place(plan, plan.form.a, plan.a, true)),
        b(place(plan, plan.form.b, plan.b, plan.form.gram == 0)),
        c(place(plan, plan.form.c, plan.c, plan.route.skips_c == 0)) {
    if (plan.a.layout.dense + plan.b.layout.dense + plan.c.layout.dense < 3)
      offsets = static_cast<int>(used.take(Place::shared, plan.route.matrices * sizeof(Offset)));
  }

 private:
  SHOAL_FN constexpr LineStage place(const BlasPlan& plan, const Structure& shape,
                                     const BlasStaging& how, bool wanted) {
    const bool apart = PatchGrid(plan.form, plan.route).size() * plan.route.team < 8;
    LineStage stage(shape, how, plan.item_bytes(), apart, plan.route.shortest_padded);
    const Offset entries =
        Offset{stage.matrix_stride} * (how.shared != 0 ? 1 : plan.route.matrices);
    if (wanted && shape.has_entries())
      stage.start = static_cast<int>(used.take(Place::shared, entries * plan.item_bytes()));
    return stage;
  }
};

}  // namespace shoal::cuda
