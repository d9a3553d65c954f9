#ifndef TILEC_LIB_CONVERSION_TILETOCPU_ADDRESSING_H
#define TILEC_LIB_CONVERSION_TILETOCPU_ADDRESSING_H

#include "Reader.h"

/// From coordinates in an array to addresses and bounds checks.
namespace tilec::tilecpu {

/// The window of a load or a store.
Window openWindow(Emission &e, tile::AccessOpInterface op);

/// With `isInside`, the caller has tested that the vector is inside the array.
Access locate(Emission &e, const Window &window, const Position &at,
              bool isInside);

/// The operands that a gather, a scatter and an atomic have in common.
struct Coordinates {
  template <typename Op>
  Coordinates(Op op, mlir::Value tile)
      : op(op), tile(tile), array(op.getArray()), indices(op.getIndices()),
        mask(op.getMask()), isChecked(!op.getUnchecked()) {}

  mlir::Operation *op;
  mlir::Value tile;
  mlir::Value array;
  mlir::ValueRange indices;
  mlir::Value mask;
  bool isChecked;
};

/// The access is to consecutive elements where the index facts show that.
Access locate(Emission &e, Reader &reader, const Coordinates &coordinates,
              const Position &at);

/// Whether each row of the tile, along its innermost axis, is a run of
/// consecutive elements that may leave the array.
bool hasCheckedRuns(const Emission &e, const Coordinates &coordinates);

/// For such a tile, how many elements are inside the array from `start` on,
/// which is the first of a row. The result is an i64, and may exceed the row.
llvm::Value *countInside(Emission &e, const Coordinates &coordinates,
                         const Position &start);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_ADDRESSING_H
