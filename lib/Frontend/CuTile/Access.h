#ifndef TILEC_LIB_FRONTEND_CUTILE_ACCESS_H
#define TILEC_LIB_FRONTEND_CUTILE_ACCESS_H

// From the arguments of a call to the part of an array that it names. A method
// of a view shares its handler with the function that does the same.

#include "CuTile/CuTile.h"
#include "Values/Elements.h"

namespace tilec::frontend {

/// Checks that the argument `name`, of `length` items, is for `rank` axes.
LogicalResult checkRank(Call &call, llvm::StringRef name, size_t length,
                        size_t rank);

/// `shape` at `rank`: a scalar is a tile of unit extents.
FailureOr<Shape> getFullShape(Call &call, llvm::StringRef name, ShapeRef shape,
                              size_t rank);

/// One integer tile for each axis, as int32 or, if that is too narrow, int64.
FailureOr<Tiles> getIndices(Call &call, llvm::StringRef name, size_t rank);
FailureOr<Tiles> getScalarIndices(Call &call, llvm::StringRef name,
                                  size_t rank);

/// The argument `name`, converted to the array's dtype and broadcastable to
/// `shape`.
FailureOr<Tile> getStored(Call &call, llvm::StringRef name, const Array &array,
                          ShapeRef shape);

/// The constant that `padding_mode` stands for, or None if it is undetermined.
FailureOr<Value> getPadding(Call &call, llvm::StringRef mode,
                            const Array &array);

/// How an array is cut into tiles.
struct Tiling {
  Array array;
  /// As the kernel sees a tile: empty for a scalar.
  Shape shape;
  /// For each axis of the tile: the axis of the array, the extent, and the
  /// distance from one tile to the next.
  Shape order;
  Shape extents;
  Shape steps;
  /// A member of PaddingMode.
  llvm::StringRef paddingMode = "UNDETERMINED";

  /// Moves each item from its axis of the tile to its axis of the array.
  template <typename Items>
  Items toArrayOrder(const Items &items) const {
    Items result = items;
    for (auto [item, axis] : llvm::zip(items, order))
      result[axis] = item;
    return result;
  }
};

/// That of the view `self` if the builtin is a method. Otherwise that of
/// `array` and `order`, for the shape of `shape` or else of `tile`.
FailureOr<Tiling> getTiling(Call &call);

/// From an array or its raw memory and the indices, which come first, and from
/// `mask` and `check_bounds` where the builtin has them.
FailureOr<Elements> getElements(Call &call);

/// Those of the tile at the argument `index`.
FailureOr<Elements> getElements(Call &call, const Tiling &tiling);

/// From `array`, and the tile and the Slices in `indices`.
FailureOr<Elements> getAdvancedElements(Call &call);

// In Views.cpp.

/// The fields of the argument `self`, which must be of the class `className`.
FailureOr<llvm::ArrayRef<Value>> getSelf(Call &call, llvm::StringRef className);
FailureOr<Tiling> getViewTiling(Call &call);

// In Atomics.cpp.

/// Whether `memory_order` and `memory_scope` ask for an atomic access.
FailureOr<bool> isOrdered(Call &call);

/// A `tile.atomic` in the order and scope of the call, or a relaxed one for the
/// device if the builtin takes none.
FailureOr<Tile> buildAtomic(Call &call, tile::AtomicKind kind,
                            const Elements &elements, const Tile &value,
                            const Tile *expected = nullptr);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_CUTILE_ACCESS_H
