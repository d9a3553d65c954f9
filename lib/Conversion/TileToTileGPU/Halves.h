#ifndef TILEC_LIB_CONVERSION_TILETOTILEGPU_HALVES_H
#define TILEC_LIB_CONVERSION_TILETOTILEGPU_HALVES_H

#include "tilec/Dialect/TileGPU/Ops.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

/// A *half* of a tile is named by the bit of the tile's index that tells the
/// two apart, which views only relabel. The bit 0 stands for the whole tile.
namespace tilec::tilegpu {

/// The bit between the first and the second half of an axis; 0 if it has one
/// element.
Index getTopBit(mlir::Value tile, unsigned axis);
/// Whether `bit` is such a bit.
bool isTopBit(mlir::Value tile, Index bit);

/// Follows an axis of `start` both ways, to see which bit it is in other tiles.
llvm::DenseMap<mlir::Value, Index> traceAxis(mlir::Value start, Index bit);

/// Computes halves of tiles from halves of their operands, within one block and
/// all that it holds. A value of the block says which half.
class Halves {
public:
  explicit Halves(mlir::Block *scope)
      : scope(scope), b(scope->getParentOp()->getLoc(), scope->getParentOp()) {}

  void need(mlir::Value tile, Index bit) { needs.insert({tile, bit}); }
  /// Finds what else is needed. False if something cannot be had.
  bool isPossible();
  bool needsOnly(mlir::Value tile, Index bit) const;
  bool isInside(mlir::Value value) const;
  /// Whether no half is of a product, or of what control flow passes on.
  bool onlyRepeatsOperands() const;

  /// `half` is an i32, 0 or 1. Tiles from outside are repeated behind `top`.
  void start(mlir::Value half, mlir::Operation *top);
  /// Of a tile that was needed.
  mlir::Value get(mlir::Value tile, Index bit);
  /// Has `op`, whose tiles are still whole, take the half instead.
  void narrow(mlir::Operation *op, Index bit);
  /// Narrows what control flow passes on. Whole tiles that depend on it are
  /// left dead and invalid.
  void finish();

private:
  bool isMadeInHalves(mlir::Value tile, Index bit) const;
  mlir::Value extract(mlir::Value tile, Index bit);
  bool needOperandsOf(mlir::Value tile, Index bit);

  mlir::Block *scope;
  llvm::SetVector<std::pair<mlir::Value, Index>> needs;
  /// Those that are taken from the whole tile.
  llvm::DenseSet<std::pair<mlir::Value, Index>> extracted;
  /// For what control flow passes on, which can be had in one form only.
  llvm::MapVector<mlir::Value, Index> passedBits;
  llvm::SmallVector<std::pair<mlir::OpOperand *, Index>> passedOperands;

  mlir::ImplicitLocOpBuilder b;
  mlir::Value which;
  /// The first of the block's own operations.
  mlir::Operation *first = nullptr;
  llvm::DenseMap<std::pair<mlir::Value, Index>, mlir::Value> made;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_CONVERSION_TILETOTILEGPU_HALVES_H
