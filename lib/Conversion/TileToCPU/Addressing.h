#ifndef TILEC_LIB_CONVERSION_TILETOCPU_ADDRESSING_H
#define TILEC_LIB_CONVERSION_TILETOCPU_ADDRESSING_H

#include "Reader.h"

/// From coordinates in an array to addresses and bounds checks.
namespace tilec::cpu {

/// The window of a load or a store.
Window openWindow(Emission &e, tile::AccessOpInterface op);

/// With `isWhole`, the caller has tested that the window is inside its array.
Access locate(Emission &e, const Window &window, const Position &at,
              bool isWhole);

/// The operands that a gather, a scatter and an atomic have in common.
struct Coordinates {
  template <typename Op>
  Coordinates(Op op, mlir::Value tile)
      : tile(tile), array(op.getArray()), indices(op.getIndices()),
        mask(op.getMask()), isChecked(!op.getUnchecked()) {}

  mlir::Value tile;
  mlir::Value array;
  mlir::ValueRange indices;
  mlir::Value mask;
  bool isChecked;
};

/// The access is to consecutive elements where the index facts show that.
Access locate(Emission &e, Reader &reader, const Coordinates &coordinates,
              const Position &at);

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_ADDRESSING_H
