#ifndef TILEC_LIB_CONVERSION_TILETOCPU_EMISSION_H
#define TILEC_LIB_CONVERSION_TILETOCPU_EMISSION_H

#include "Arena.h"
#include "Outliner.h"
#include "VectorMemory.h"
#include "tilec/Conversion/Common/KernelArguments.h"
#include "tilec/Conversion/Common/LineTable.h"
#include "tilec/Conversion/TileToCPU/TileToCPU.h"
#include "tilec/Dialect/Tile/IndexFacts.h"

namespace tilec::cpu {

/// A tile's place in the arena.
struct Buffer {
  uint64_t offset = 0;
  llvm::Type *element = nullptr;
  /// The tile's bits in the order that forms an address, the highest first.
  BitRanges order;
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
  llvm::Value *isWhole = nullptr;
};

/// The state of one kernel's translation: what each value has become.
struct Emission {
  Emission(llvm::IRBuilderBase &builder, ElementEmitter &elements,
           const VectorUnit &unit, tile::KernelOp kernel)
      : b(builder), elements(elements), unit(unit),
        memory(builder, unit.hasAVX512), facts(kernel), plan(kernel, facts) {}

  /// How many bits count the lanes of an elementwise loop. A vector of 32-bit
  /// elements fills a register, or two if they are as short as 128 bits.
  unsigned getLaneBits() const {
    return llvm::Log2_32(std::max(unit.registerBits, 256U) / 32);
  }

  /// Row-major space for `tile`, from now until `last`. `element` is the
  /// tile's own unless given.
  Buffer allocate(mlir::Value tile, Arena::Time last,
                  llvm::Type *element = nullptr);

  /// Space for the result of `op`, which is that of an input if it can be
  /// overwritten as the result is computed.
  Buffer allocateResult(mlir::Operation *op,
                        llvm::ArrayRef<FusionPlan::Input> inputs);

  /// The buffer that holds `tile` as it is, or null.
  const Buffer *findBuffer(mlir::Value tile) const;

  Values getScalars(mlir::ValueRange values) const;

  Access locate(const Buffer &buffer, const Position &at) const;

  llvm::IRBuilderBase &b;
  ElementEmitter &elements;
  const VectorUnit &unit;
  VectorMemory memory;
  tile::IndexFacts facts;
  FusionPlan plan;
  Arena arena;
  Outliner outliner;
  LineTable lines;
  /// The time of the operation that is being emitted.
  Arena::Time now = 0;
  bool mayHaveStreamed = false;

  llvm::Value *arenaPointer = nullptr;
  /// The last parameter of the entry point.
  llvm::Value *host = nullptr;
  /// The address of how much work is left until the next pause.
  llvm::Value *fuel = nullptr;
  Values blockIds;
  Values grid;
  llvm::DenseMap<mlir::Value, llvm::Value *> scalars;
  llvm::DenseMap<mlir::Value, ArrayValue> arrays;
  llvm::DenseMap<mlir::Value, Buffer> buffers;
  /// By the result of each load.
  llvm::DenseMap<mlir::Value, Window> windows;
  /// Operands of products that were packed before the loop around them.
  llvm::DenseMap<mlir::OpOperand *, Buffer> packed;
};

/// Emits every operation of `block` but its terminator, whose time it then is.
void emitBlock(Emission &e, mlir::Block &block);

/// `scf.for`, `scf.if` and `scf.while`.
void emitControlFlow(Emission &e, mlir::Operation *op);

/// `arith.select` between arrays, which is what is left of some branches.
void emitArraySelect(Emission &e, mlir::Operation *op);

void emitAtomic(Emission &e, tile::AtomicOp op);
void emitPrint(Emission &e, tile::PrintOp op);
void emitFailure(Emission &e, tile::FailOp op);
void emitProbe(Emission &e, tile::ProbeOp op);

void emitScan(Emission &e, tile::ScanOp op);
void emitReduction(Emission &e, tile::ReduceOp op);
void emitProduct(Emission &e, tile::MmaOp op);

/// Computes the source of `op` into `source`, and reduces it on the way.
void emitFillAndReduction(Emission &e, tile::ReduceOp op, const Buffer &source);

/// Packs the operands that do not change in `loop`, which is about to start,
/// for the products in its body.
void packInvariants(Emission &e, mlir::Operation *loop);

} // namespace tilec::cpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_EMISSION_H
