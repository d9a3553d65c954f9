#ifndef TILEC_LIB_FRONTEND_VALUES_ARRAYS_H
#define TILEC_LIB_FRONTEND_VALUES_ARRAYS_H

// Arrays that are chosen at run time: by control flow, or from a list.
//
// A list is a Compound of two arrays. The second is its first item. The first
// is a table of int64 with a row for each item: how many elements it starts
// after the first item, its extents, then its strides.

#include "Values/Builder.h"
#include "tilec/Dialect/Tile/Types.h"

namespace tilec::frontend {

inline tile::ArrayType getArrayType(const Array &array) {
  return cast<tile::ArrayType>(array.ir.getType());
}

/// What holds of both. They have one dtype, rank and index width.
tile::ArrayType joinArrayTypes(tile::ArrayType first, tile::ArrayType second);

/// A type for a variable that starts as `array`, and that a loop may set to any
/// like argument of the kernel or any slice of one.
tile::ArrayType getLoopArrayType(Builder &b, const Array &array);

/// The same memory under `type`, which promises no more than its own.
mlir::Value weakenArray(Builder &b, const Array &array, tile::ArrayType type);

/// An array that nothing will access.
mlir::Value makeUnusedArray(Builder &b, tile::ArrayType type);

/// The array's `shape` or `strides`, as a tuple.
FailureOr<Value> getArrayAxes(Builder &b, const Array &array,
                              bool wantsStrides);

tile::ArrayType getListTableType(Builder &b, unsigned itemRank);
Tile getListLength(Builder &b, const Compound &list);
/// A negative index counts from the end. Out of range, every extent that the
/// list's type does not fix is zero.
FailureOr<Value> getListItem(Builder &b, const Compound &list,
                             const Value &index);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_VALUES_ARRAYS_H
