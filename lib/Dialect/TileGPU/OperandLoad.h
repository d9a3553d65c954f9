#ifndef TILEC_LIB_DIALECT_TILEGPU_OPERANDLOAD_H
#define TILEC_LIB_DIALECT_TILEGPU_OPERANDLOAD_H

#include "Lookahead.h"

namespace tilec::tilegpu {

/// A load in a loop from which an operand of one of the loop's products is
/// computed, and which can run in an earlier iteration.
class OperandLoad {
public:
  /// The ways to do that, from the best down.
  enum class Means : uint8_t { TMA, AsyncCopy, Registers };

  /// In program order. Makes a remark on each load that cannot move.
  static llvm::SmallVector<OperandLoad, 4> findAll(mlir::scf::ForOp loop);

  /// Those that are in no such loop, and that TMA can take straight to a
  /// product.
  static llvm::SmallVector<OperandLoad, 4> findOthers(tile::KernelOp kernel);

  /// The buffers of products that a stage can stand in for.
  llvm::SmallVector<AllocOp> getReplacedBuffers() const;
  /// Whether anything needs the tile in registers, if there are stages.
  bool isReadBack() const;
  bool hasAsyncReader() const;

  /// Allocates `buffer` in front of `start`, and has every user of the load
  /// take a stage of it instead. The load stays, unused, as a pattern for those
  /// that fill the stages.
  void moveToStages(mlir::Operation *start, unsigned stages);
  /// For another role to run ahead: replaces the load by one that fills a
  /// buffer.
  /// It is the same in all blocks that differ only in the bits of `sharedBy`.
  void moveToBuffer(unsigned sharedBy);

  /// Says which stage the users take.
  void setStage(mlir::Value stage);

  tile::AccessOpInterface op;
  /// Whether it is the bulk of an operand, and not a scale, a bias or a mask.
  bool isMain;
  Means means = Means::Registers;
  /// Of a stage, as the load sees it.
  SharedType type;
  AllocOp buffer;

private:
  /// The loaded tile under another shape or layout.
  struct View {
    mlir::Value tile;
    /// From its indices to those of the load.
    LinearMap source;
  };
  /// Where a view is put in shared memory for a product.
  struct Handover {
    View view;
    WriteOp write;
    MmaOp product;
  };

  OperandLoad(tile::AccessOpInterface op, bool isMain);
  SharedType seeAs(const View &view) const;
  bool canUseStage(Handover handover) const;

  // Means.cpp
  void chooseMeans();
  bool tryTMAToProduct();
  SharedType seeFromLoad(Handover handover) const;
  bool tryTMA(SharedType candidate);
  bool tryAsyncCopy(SharedType candidate);

  /// Each comes after the one that it is made from.
  llvm::SmallVector<View, 2> views;
  llvm::SmallVector<Handover, 1> handovers;
};

} // namespace tilec::tilegpu

#endif // TILEC_LIB_DIALECT_TILEGPU_OPERANDLOAD_H
