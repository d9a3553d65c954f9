#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_COALESCING_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_COALESCING_H

#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/TileGPU/Ops.h"

namespace tilec::tilegpu {

inline bool isGlobalAccess(mlir::Operation *op) {
  return llvm::isa_and_present<tile::AccessOpInterface>(op);
}

/// Whether `access` is a load in a loop, from which an operand of a product in
/// that loop is computed.
bool feedsProductInLoop(mlir::Operation *access);

/// How the tile of an access to an array lies in global memory.
class Coalescing {
public:
  Coalescing(tile::AccessOpInterface access, const tile::IndexFacts &facts,
             BlockShape block);

  /// The elements that are adjacent, aligned, and in bounds all together.
  LinearMap getVector() const { return order.take(wholeBits); }

  /// Records on `access`, which has its layout, what it may move at a time, and
  /// makes a remark if that is little.
  void annotate(tile::AccessOpInterface access) const;

  /// A vector to each thread, and adjacent vectors to adjacent lanes.
  RegisterLayout getBestLayout() const {
    return getBlockedLayout(order, vectorBits, block);
  }

  /// `neighbours` unless accessing memory in it costs more than converting.
  RegisterLayout chooseLayout(const RegisterLayout &neighbours) const;

private:
  unsigned countAdjacentBytes(const RegisterLayout &layout) const;

  BlockShape block;
  unsigned elementBytes;
  /// The bits of the tile's index, from the fastest in memory on.
  LinearMap order;
  /// How many of them are known to step through adjacent elements.
  unsigned adjacentBits = 0;
  /// How many of those are aligned, and how many are in bounds together too.
  /// The two differ only for a load that a copy can cut short.
  unsigned vectorBits = 0;
  unsigned wholeBits = 0;
  /// Of the array.
  unsigned unitAxis = 0;
  /// No two threads may hold the same element.
  bool forbidsCopies = false;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_COALESCING_H
