// Brings one run of rows of a tile of vectors to shared memory, in the order of their memory.
#pragma once

#include "cuda/kernels/shared_design_plan.hpp"

namespace shoal::cuda {

template <SharedDesignPlan Plan>
class VectorStage {
  using Value = ValueOfKind<Plan.real_bytes, Plan.is_complex>;
  static constexpr SharedDesignGeometry route = Plan.route;
  static constexpr int packet = Plan.packet();
  static constexpr int width = Plan.wide != 0 ? packet : 1;
  static constexpr int pitch = Plan.stage_pitch();
  using Copied = Packet<Value, width>;

 public:
  SHOAL_FN VectorStage(const SharedDesignProblem& problem, const Value* b, Value* stage)
      : problem_(problem), b_(b), stage_(stage) {}

  /// How many vectors the tile has that starts with this one.
  SHOAL_FN static int live(const SharedDesignProblem& problem, Offset tile) {
    const Offset left = problem.vectors.count - tile;
    return left < route.tile() ? static_cast<int>(left) : route.tile();
  }

  SHOAL_FN static Offset offset(const SharedDesignProblem& problem, const VectorOperand& operand,
                                Offset vector) {
    if constexpr (Plan.one_dimension != 0) return vector * operand.first_line.batch_strides[0];
    return matrix_offset(problem.vectors, operand.first_line, vector);
  }

  /// All threads call it. What does not exist will read as zero.
  SHOAL_FN void start(Offset tile, int first_row) const {
    if constexpr (Plan.order == VectorOrder::rows) start_by_rows(tile, first_row);
    if constexpr (Plan.order == VectorOrder::vectors) start_by_vectors(tile, first_row);
    if constexpr (Plan.order == VectorOrder::flat) start_flat(tile);
  }

  /// A thread's share of one vector of the tile.
  template <class Rows>
  SHOAL_FN Array<Value, Rows::slots> read(int vector, Rows rows) const {
    if constexpr (Plan.order == VectorOrder::rows) return rows.take(stage_ + vector * pitch);
    constexpr bool flat = Plan.order == VectorOrder::flat;
    const Value* const own = flat ? stage_ + vector * problem_.rows + rows.index(0)
                                  : stage_ + place(rows.index(0)) + vector;
    const int remaining = problem_.rows - rows.index(0);
    return generate(Fixed<Rows::slots>{}, [&](int slot) {
      const int ahead = Rows{0}.index(slot);
      if constexpr (flat) return ahead < remaining ? own[ahead] : Value(0);
      return own[place(ahead)];
    });
  }

 private:
  /// Of a row, in the order across vectors. Places add up if the bits of their rows do not overlap.
  SHOAL_FN static int place(unsigned row) {
    return row / packet * pitch + row % packet * route.tile();
  }

  SHOAL_FN static void copy(Value* to, const Value* from, bool wanted) {
    start_copy(reinterpret_cast<Copied*>(to), reinterpret_cast<const Copied*>(from), wanted);
  }

  SHOAL_FN void start_by_rows(Offset tile, int first_row) const {
    constexpr int copies = route.run() / width;
    constexpr int lanes = [] {  // those of a vector: a power of two that wastes few of their turns
      int most = warp_size;
      while (most > 8 ? copies % most != 0 : most >= 2 * copies) most /= 2;
      return most;
    }();
    const int row = static_cast<int>(thread_index() % lanes) * width;
    const Offset stride = Plan.wide != 0 ? 1 : problem_.b.first_line.row_stride;
    const int vectors = live(problem_, tile);
    SHOAL_ROLLED
    for (auto vector = static_cast<int>(thread_index() / lanes); vector < route.tile();
         vector += route.threads / lanes) {
      const Value* from = b_ + offset(problem_, problem_.b, tile + vector);
      from += (first_row + row) * stride;
      const int rows = vector < vectors ? problem_.rows - first_row - row : 0;
      Value* const to = stage_ + vector * pitch + row;
      repeat(Fixed<(copies + lanes - 1) / lanes>{}, [&](int k) {
        const int ahead = k * lanes * width;
        if ((k + 1) * lanes <= copies || row + ahead < route.run())
          copy(to + ahead, from, ahead < rows);
        from += lanes * width * stride;
      });
    }
  }

  SHOAL_FN void start_by_vectors(Offset tile, int first_row) const {
    constexpr int copies = route.tile() / width;
    constexpr int lanes = copies < route.threads ? copies : route.threads;
    constexpr int step = route.threads / lanes;
    const auto own_row = static_cast<int>(thread_index() / lanes);
    const Offset stride = problem_.b.first_line.row_stride;
    repeat(Fixed<copies / lanes>{}, [&](int k) {
      const int vector = (k * lanes + static_cast<int>(thread_index() % lanes)) * width;
      const Value* from = b_ + offset(problem_, problem_.b, tile + vector);
      from += (first_row + own_row) * stride;
      const int rows = vector < live(problem_, tile) ? problem_.rows - first_row - own_row : 0;
      Value* const to = stage_ + place(own_row) + vector;
      repeat(Fixed<(route.run() + step - 1) / step>{}, [&](int turn) {
        if ((turn + 1) * step <= route.run() || own_row + turn * step < route.run())
          copy(to + place(turn * step), from, turn * step < rows);
        from += step * stride;
      });
    });
  }

  SHOAL_FN void start_flat(Offset tile) const {
    const Value* const from = b_ + tile * problem_.rows;
    const int entries = live(problem_, tile) * problem_.rows;
    const int whole = entries - entries % width;
    const auto thread = static_cast<int>(thread_index());
    Value* const own_to = stage_ + thread * width;
    const Value* const own_from = from + thread * width;
    repeat(Fixed<route.vectors * route.row_slots / width>{}, [&](int turn) {
      const int ahead = turn * route.threads * width;
      if (ahead < whole - thread * width) copy(own_to + ahead, own_from + ahead, true);
    });
    if (entries == route.tile() * problem_.rows) return;
    SHOAL_ROLLED
    for (int k = whole + thread; k < route.tile() * problem_.rows; k += route.threads)
      start_copy(stage_ + k, from + k, k < entries);
  }

  const SharedDesignProblem& problem_;
  const Value* b_;
  Value* stage_;
};

}  // namespace shoal::cuda
