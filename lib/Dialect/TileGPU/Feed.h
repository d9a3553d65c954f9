#ifndef TILEC_LIB_DIALECT_TILEGPU_FEED_H
#define TILEC_LIB_DIALECT_TILEGPU_FEED_H

#include "LoopEditor.h"

namespace tilec::tilegpu {

/// A load in a loop whose only purpose is to become an operand of a product in
/// shared memory, and which can run in an earlier iteration.
struct Feed {
  /// The ways to do that, from the best down.
  enum class Means : uint8_t { Bulk, Async, Registers };

  static std::optional<Feed> find(WriteOp write, LoopEditor &editor);

  AllocOp getBuffer() { return getAllocation(write.getTarget()); }
  MmaOp getProduct();
  /// The operand's buffer, as the load sees it through the views in between.
  SharedType getLoadView();
  bool hasOnlyViews() const {
    return llvm::all_of(path, llvm::IsaPred<tile::ReshapeOp, tile::PermuteOp>);
  }
  Means chooseMeans();

  /// Erases the load, and has the product read a stage of `ring`, whose number
  /// must be known where the buffer was allocated.
  void replaceWithStage(mlir::Value ring, mlir::Value stage);

  mlir::Operation *load;
  WriteOp write;
  /// From the operand back to the load: its views and elementwise operations.
  llvm::SmallVector<mlir::Operation *> path;
};

using Feeds = llvm::MutableArrayRef<Feed>;

/// The ways, in Rings.cpp. Bulk feeds are those of one product.
void copyInBulk(LoopEditor &editor, Feeds feeds, unsigned stages);
void copyAsync(LoopEditor &editor, Feeds feeds, unsigned stages);
void alternate(LoopEditor &editor, Feeds feeds);
void loadAhead(LoopEditor &editor, Feed &feed);

} // namespace tilec::tilegpu

#endif // TILEC_LIB_DIALECT_TILEGPU_FEED_H
