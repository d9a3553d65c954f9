#ifndef TILEC_LIB_CONVERSION_TILETOCPU_EMISSION_H
#define TILEC_LIB_CONVERSION_TILETOCPU_EMISSION_H

#include "Counting.h"
#include "Outliner.h"
#include "Position.h"
#include "VectorMemory.h"
#include "tilec/Conversion/Common/KernelArguments.h"
#include "tilec/Conversion/Common/LineTable.h"
#include "tilec/Conversion/TileToCPU/TileToCPU.h"
#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/TileCPU/Fused.h"

#include "llvm/ADT/MapVector.h"

namespace tilec::tilecpu {

/// A tile's place in the arena.
struct Buffer {
  uint64_t offset = 0;
  llvm::Type *element = nullptr;
  /// The tile's bits in the order that forms an address, the highest first.
  BitRanges order;
  /// Bytes that are added to `offset` when the block runs; or null.
  llvm::Value *shift = nullptr;
};

/// The part of an array that a `tile.load` or `tile.store` names.
struct Window {
  llvm::Type *element = nullptr;
  /// The tile's first element, which may be outside the array.
  llvm::Value *pointer = nullptr;
  /// For each axis: its bits, its stride, and the places in the tile at which
  /// the array starts and ends, all as i64. A start that is null is 0.
  BitRanges axes;
  Values strides;
  Values starts;
  Values ends;
};

/// The state of one kernel's translation: what each value has become.
struct Emission {
  Emission(llvm::IRBuilderBase &builder, ElementEmitter &elements,
           tile::KernelOp kernel)
      : b(builder), elements(elements), target(getTarget(kernel)),
        memory(builder, target), facts(kernel) {}

  unsigned getLaneBits() const { return target.getLaneBits(); }
  /// The same for a nest that computes `tile`.
  unsigned getLaneBits(mlir::Value tile) const {
    // An AVX2 core overlaps too few turns of a loop to hide such a chain, so
    // each turn has two.
    return getLaneBits() + (target.getRegisters() <= 16 && isLongChain(tile));
  }

  /// Row-major space for `tile`, at the offset of `op` that has this `number`.
  Buffer getBuffer(mlir::Operation *op, unsigned number,
                   mlir::Value tile) const;

  /// The buffer that holds `tile` as it is, or null.
  const Buffer *findBuffer(mlir::Value tile) const;

  Values getScalars(mlir::ValueRange values) const;
  /// The same, widened to i64.
  Values getLimits(mlir::ValueRange values) const;

  Access locate(const Buffer &buffer, const Position &at) const;

  llvm::IRBuilderBase &b;
  ElementEmitter &elements;
  TargetAttr target;
  VectorMemory memory;
  tile::IndexFacts facts;
  Outliner outliner;
  LineTable lines;
  bool mayHaveStreamed = false;

  llvm::Value *arenaPointer = nullptr;
  /// The last parameter of the entry point.
  llvm::Value *host = nullptr;
  /// The address of how much work is left until the next pause.
  llvm::Value *fuel = nullptr;
  Values blockIds;
  /// Whether the range has another block after this one.
  llvm::Value *hasNextBlock = nullptr;
  Values grid;
  llvm::DenseMap<mlir::Value, llvm::Value *> scalars;
  llvm::DenseMap<mlir::Value, ArrayValue> arrays;
  llvm::DenseMap<mlir::Value, Buffer> buffers;
  /// By the result of each load.
  llvm::DenseMap<mlir::Value, Window> windows;
  /// Within the innermost loop of a nest: the block before it, and the position
  /// that the other loops have reached.
  std::optional<std::pair<llvm::BasicBlock *, Position>> row;
  /// The gathers and scatters whose bounds that loop has tested for all its
  /// turns.
  llvm::SmallVector<mlir::Operation *> runsInside;
  /// The operations that wait to run in the loops of a later one.
  llvm::SmallVector<mlir::Operation *> joined;
  /// The loads that the next nest prefetches for, and how far ahead.
  llvm::MapVector<mlir::Value, llvm::Value *> prefetches;
  /// For each kept pack, whether it was found in its slot.
  llvm::DenseMap<mlir::Value, llvm::Value *> hits;
  /// How many sums each combined atomic keeps.
  llvm::MapVector<mlir::Operation *, llvm::Value *> tableSizes;
};

/// Emits every operation of `block` but its terminator.
void emitBlock(Emission &e, mlir::Block &block);

/// `scf.for`, `scf.if` and `scf.while`.
void emitControlFlow(Emission &e, mlir::Operation *op);

/// `arith.select` between arrays, which is what is left of some branches.
void emitArraySelect(Emission &e, mlir::Operation *op);

void emitAtomic(Emission &e, tile::AtomicOp op);

/// Clears the tables of combined atomics before `emitBlocks`, which runs so
/// many `blocks`, and adds them to their arrays after it.
void emitWithTables(Emission &e, tile::KernelOp kernel, llvm::Value *blocks,
                    llvm::function_ref<void()> emitBlocks);

void emitPrint(Emission &e, tile::PrintOp op);
void emitFailure(Emission &e, tile::FailOp op);
void emitProbe(Emission &e, tile::ProbeOp op);

/// Fills the buffer of a table that has planes.
void emitPlanes(Emission &e, BufferOp op, const Buffer &buffer);

void emitScan(Emission &e, tile::ScanOp op);
void emitReduction(Emission &e, tile::ReduceOp op);
void emitProduct(Emission &e, ProductOp op);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_EMISSION_H
