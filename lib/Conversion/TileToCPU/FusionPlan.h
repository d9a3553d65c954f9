#ifndef TILEC_LIB_CONVERSION_TILETOCPU_FUSIONPLAN_H
#define TILEC_LIB_CONVERSION_TILETOCPU_FUSIONPLAN_H

#include "Position.h"
#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "llvm/ADT/MapVector.h"

namespace tilec::cpu {

inline bool isTile(mlir::Value value) {
  return llvm::isa<mlir::RankedTensorType>(value.getType());
}

/// The bits of `tile` along which `array` has a unit stride; none if it has no
/// such axis, or the tile does not extend along it.
BitRange getUnitStrideBits(mlir::Value tile, mlir::Value array);

/// Decides which tiles are *stored* in the arena. Every other tile is *fused*:
/// it emits nothing where it is defined, and is computed a vector at a time
/// inside the loops of the operations that consume it.
///
/// Results of reductions, scans, products, atomics and control flow are always
/// stored. Any other tile is stored if it is costly and would be computed more
/// than once, if it must be transposed, or if it reads memory that may be
/// overwritten before its last use.
class FusionPlan {
public:
  /// Operations are numbered in the order in which they are written.
  using Time = unsigned;

  /// A stored tile, or a fused load, that is read to compute another tile.
  struct Input {
    mlir::Value tile;
    /// Each element is read only for the element with the same number.
    bool isAligned;
  };

  FusionPlan(tile::KernelOp kernel, const tile::IndexFacts &facts);

  bool isFused(mlir::Value tile) const { return fused.contains(tile); }

  /// Whether `tile` is fused into the loops of more than one operation.
  bool isReread(mlir::Value tile) const {
    return isFused(tile) && demands.lookup(tile).isShared;
  }

  /// Whether to compute one vector of `tile` takes as long as a division, or
  /// longer.
  bool isSlow(mlir::Value tile) const;

  /// A reduction of the stored `tile` that can run in the loops that fill it.
  tile::ReduceOp getReductionOfFill(mlir::Value tile) const;

  /// The stores that run in the loops of `op`, in order, with `op` last. There
  /// are none if `op` itself runs in the loops of a later one.
  llvm::SmallVector<tile::StoreOp> getJoinedStores(tile::StoreOp op) const;

  Time getTime(mlir::Operation *op) const { return spans.lookup(op).first; }
  /// When the last operation inside `op` runs.
  Time getEndTime(mlir::Operation *op) const { return spans.lookup(op).second; }
  /// When `tile` is last read, by way of fused tiles too.
  Time getLastUse(mlir::Value tile) const { return demands.lookup(tile).last; }

  /// What is read for `tiles`, each of which is itself an input if stored.
  /// `computed` is taken as fused: it is the tile that is about to be stored.
  llvm::SmallVector<Input> getInputs(mlir::ValueRange tiles,
                                     mlir::Value computed = {}) const;

  /// The bits of `tile` along which its source is contiguous in memory.
  BitRange getContiguousBits(mlir::Value tile, mlir::Value computed = {}) const;

private:
  /// The price of one vector of a tile, if everything is fused into it.
  struct Cost {
    unsigned operations = 1;
    bool readsMemory = true;
  };

  /// How a tile is consumed.
  struct Demand {
    /// One of the operations whose loops compute it.
    mlir::Operation *consumer = nullptr;
    Time last = 0;
    /// The length of the longest chain of fused tiles down to a consumer.
    unsigned depth = 0;
    /// There are other consumers too.
    bool isShared = false;
    /// Its code is emitted more than once within one loop.
    bool isUnrolled = false;
    /// Its elements are computed many times: for a broadcast, or in a loop.
    bool isRepeated = false;
    bool isInInnerLoop = false;
  };

  void number(mlir::Operation *op, Time &next);
  void joinStores(mlir::Block &block);
  void estimateCost(mlir::Operation *op);
  void decide(mlir::Operation *op);
  Demand getDemand(mlir::OpOperand &use) const;
  void collectDemand(mlir::Value tile);
  bool isCheap(mlir::Value tile) const;
  bool mustStore(mlir::Operation *op) const;
  bool isOverwrittenBeforeUse(mlir::Operation *op) const;

  const tile::IndexFacts &facts;
  llvm::DenseMap<mlir::Operation *, std::pair<Time, Time>> spans;
  /// For each array, the times of the stores to it, in order. A null array
  /// stands for all of them, where the block synchronizes with others.
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Time>> writes;
  llvm::DenseMap<mlir::Value, Cost> costs;
  llvm::DenseMap<mlir::Value, Demand> demands;
  llvm::DenseSet<mlir::Value> fused;
  /// For a store that is put off, the later one in whose loops it runs.
  llvm::MapVector<mlir::Operation *, mlir::Operation *> hosts;
};

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_FUSIONPLAN_H
