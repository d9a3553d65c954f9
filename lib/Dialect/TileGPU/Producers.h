#ifndef TILEC_LIB_DIALECT_TILEGPU_PRODUCERS_H
#define TILEC_LIB_DIALECT_TILEGPU_PRODUCERS_H

#include "OperandLoad.h"

/// The ways to bring a loop's operands in early. Each erases the loads.
namespace tilec::tilegpu {

/// Marks a loop that starts the first loads of the pipelined loop after it.
constexpr llvm::StringLiteral prologueName = "tilegpu.prologue";

/// Loads that have been moved to equally many stages, and are refilled
/// together.
struct LoadGroup {
  llvm::SmallVector<OperandLoad *> loads;
  /// The first and the last operation of the loop's body that reads a stage.
  mlir::Operation *first;
  mlir::Operation *last;

  unsigned getStages() const { return loads.front()->buffer.getStages(); }
};

void produceByTMA(LoopEditor &editor, const LoadGroup &group);

/// Puts a load or a gather, in its place, into a `copy_async`.
void wrapInCopy(mlir::Operation *access, mlir::Value target,
                mlir::Value enabled);

/// For two stages or more. With `keepsPrevious`, one of them is not refilled
/// until an iteration later.
void produceByCopies(LoopEditor &editor, const LoadGroup &group,
                     bool keepsPrevious);

/// For groups of one stage, in the order of their last readers.
void produceByCopiesInTurn(LoopEditor &editor,
                           llvm::ArrayRef<LoadGroup> groups);

/// For two stages.
void produceThroughRegisters(LoopEditor &editor, const LoadGroup &group);

/// For a load that has no stages: the next tile is loaded as soon as this one
/// has left its registers.
void loadAhead(LoopEditor &editor, tile::AccessOpInterface load);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_DIALECT_TILEGPU_PRODUCERS_H
