// Moves the stored entries of a BLAS operand between a group's items and packs.
#pragma once

#include <array>

#include "base/blas_problem.hpp"
#include "cpu/group.hpp"

namespace shoal::inline SHOAL_ISA {

template <bool Load, int Count, class Real>
bool move_so_many(const Group<Real>& group, const Operand& operand, Real* packs) {
  return group.template move_packed<Load, Count>(operand, packs);
}

template <class Value>
class BlasImage {
  using Real = RealOf<Value>;
  using Scalar = ScalarOf<Value>;
  static constexpr int parts = RealValue<Value> ? 1 : 2;
  /// Up to this many scalars an item, whole registers are shuffled.
  static constexpr int most_packed = 16;
  /// Up to this size, it is quicker to load a square than the lines of its triangle.
  static constexpr int largest_whole_triangle = 12;

 public:
  Image<Value> image;

  BlasImage(const Structure& shape, const Operand& operand, Value* scratch)
      : image(scratch, operand, shape.array_rows(), static_cast<int>(shape.array_columns())),
        shape_(shape),
        operand_(operand),
        is_triangle_(shape.storage == Storage::full && !shape.is_plain()) {
    // Group::move_packed counts its strides in scalars.
    scalars_.batch_strides[0] *= parts;
    const Offset size = shape.array_size() * parts;
    if (image.lines == 1 && (image.step == 1 || image.length == 1) && size <= most_packed)
      packed_size_ = static_cast<int>(size);
  }

  [[gnu::noinline]] void load(const Group<Real>& group) const {
    if (!shape_.has_entries()) return;
    if (is_triangle_ && shape_.rows > largest_whole_triangle) return move_triangle<true>(group);
    if (!move_packed<true>(group)) group.load(operand_, image);
  }

  [[gnu::noinline]] void store(const Group<Real>& group) const {
    if (is_triangle_) return move_triangle<false>(group);
    if (!move_packed<false>(group)) group.store(operand_, image);
  }

 private:
  template <bool Load>
  bool move_packed(const Group<Real>& group) const {
    static constexpr auto movers = []<int... Less>(std::integer_sequence<int, Less...>) {
      return std::array{&move_so_many<Load, Less + 1, Real>...};
    }
    (std::make_integer_sequence<int, most_packed>{});
    return packed_size_ > 0 &&
           movers[packed_size_ - 1](group, scalars_, reinterpret_cast<Real*>(image.data));
  }

  template <bool Load>
  void move_triangle(const Group<Real>& group) const {
    const int n = shape_.rows;
    const bool by_columns = image.row_stride == 1;
    const bool from_diagonal = (shape_.upper != 0) != by_columns;
    Image<Value> lines(image.data, operand_, n, n, 1, by_columns);  // the gap keeps them apart
    lines.pitch = n;
    group.template move_parts<Load>(operand_, lines, [&](Offset line) {
      return from_diagonal ? Stretch{line, n} : Stretch{0, line + 1};
    });
  }

  const Structure& shape_;
  const Operand& operand_;
  Operand scalars_ = operand_;
  bool is_triangle_;
  int packed_size_ = 0;
};

}  // namespace shoal::inline SHOAL_ISA
