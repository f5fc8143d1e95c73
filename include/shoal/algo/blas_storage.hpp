// The matrices of BLAS: (general, triangular, symmetric, Hermitian) x (full, band, packed).
#pragma once

#include "shoal/core/complex.hpp"
#include "shoal/core/loops.hpp"

namespace shoal {

enum class MatrixKind : int { general, triangular, symmetric, hermitian };

/// How entry (i, j) is found in a two-dimensional array.
enum class Storage : int {
  full,    // at (i, j)
  band,    // at (above + i - j, j)
  packed,  // in one row, which has the triangle column by column
};

/// Which entries of a matrix are stored, and what the others are.
struct Structure {
  int rows;
  int columns;
  int below;  // the diagonals that are stored, besides the main one
  int above;
  MatrixKind kind = MatrixKind::general;
  Storage storage = Storage::full;
  int upper = 0;   // which triangle is stored, unless the matrix is general
  int unit = 0;    // the diagonal is ones, and is not stored
  int turned = 0;  // the array is that of the transpose; full storage swaps its strides instead
  int conjugated = 0;

  SHOAL_FN static constexpr Structure plain(int rows, int columns) {
    return {rows, columns, rows - 1, columns - 1};
  }

  [[nodiscard]] SHOAL_FN constexpr bool is_plain() const {
    return kind == MatrixKind::general && storage == Storage::full;
  }
  [[nodiscard]] SHOAL_FN constexpr bool is_mirrored() const {
    return kind >= MatrixKind::symmetric;
  }
  [[nodiscard]] SHOAL_FN constexpr bool has_entries() const {
    return rows > 0 && columns > 0 && (unit == 0 || below + above > 0);
  }

  /// For an entry of the matrix, in full or packed storage.
  [[nodiscard]] SHOAL_FN constexpr bool stores(int i, int j) const {
    return kind == MatrixKind::general || (upper != 0 ? j - i : i - j) >= unit;
  }

  [[nodiscard]] SHOAL_FN constexpr int array_rows() const {
    if (storage == Storage::packed) return 1;
    return storage == Storage::band ? below + above + 1 : rows;
  }
  [[nodiscard]] SHOAL_FN constexpr long long array_columns() const {
    if (storage == Storage::packed) return rows * (rows + 1LL) / 2;
    return turned != 0 ? rows : columns;
  }
  [[nodiscard]] SHOAL_FN constexpr long long array_size() const {
    return has_entries() ? array_rows() * array_columns() : 0;
  }
};

inline namespace SHOAL_ISA {

/// Reaches the entries of a matrix in an array of any strides. Plain says that the structure is.
template <class ValueType, class Index, bool Plain>
class Accessor {
 public:
  using Value = ValueType;
  static constexpr bool is_plain = Plain;

  Structure shape;

  SHOAL_FN Accessor(const Structure& structure, Value* data, Index row_stride, Index column_stride)
      : shape(structure), data_(data), down_{row_stride, 0}, across_{column_stride, 0} {
    if constexpr (!Plain) {
      if (shape.storage == Storage::band) {
        data_ += (shape.turned != 0 ? shape.below : shape.above) * row_stride;
        across_.step -= row_stride;
      } else if (shape.storage == Storage::packed) {
        down_.step = column_stride;
        across_ = shape.upper == shape.turned ? Axis{shape.rows * column_stride, -column_stride}
                                              : Axis{0, column_stride};
      }
      if (shape.turned != 0) swap_values(down_, across_);
    }
  }

  /// The place of an entry that is stored.
  SHOAL_FN Value& at(int i, int j) const { return data_[down_.to(i) + across_.to(j)]; }

  /// An entry that is stored, or is the mirror image of one.
  SHOAL_FN Value operator()(int i, int j) const {
    if constexpr (!Plain) {
      if (shape.is_mirrored()) {
        const bool direct = shape.stores(i, j);
        const Value& x = data_[direct ? down_.to(i) + across_.to(j) : down_.to(j) + across_.to(i)];
        if (RealValue<Value> || shape.kind == MatrixKind::symmetric) return x;
        return i == j ? Value(real(x)) : (direct ? x : conj(x));
      }
    }
    return shape.conjugated != 0 ? conj(at(i, j)) : at(i, j);
  }

 private:
  /// Offsets in a packed triangle grow with the triangular numbers.
  struct Axis {
    Index step;
    Index curve;

    SHOAL_FN Index to(Index k) const { return k * step + (Plain ? 0 : (k * (k + 1) >> 1) * curve); }
  };

  Value* data_;
  Axis down_;
  Axis across_;
};

}  // namespace SHOAL_ISA
}  // namespace shoal
