// Rings that the copy engine fills.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

static Box getBox(CopyBulkOp op) {
  return *findBox(op.getArray().getType(), op.getTarget().getType());
}

static TensorMap getTensorMap(CopyBulkOp op) {
  TensorMap map{llvm::cast<mlir::BlockArgument>(op.getArray()).getArgNumber()};
  for (auto [axis, length] : getBox(op).sides)
    map.box.push_back({axis, length});
  return map;
}

void Translator::collectTensorMaps() {
  kernel.walk([&](CopyBulkOp op) {
    if (TensorMap map = getTensorMap(op); !llvm::is_contained(tensorMaps, map))
      tensorMaps.push_back(map);
  });
}

llvm::Value *Translator::getSignal(mlir::Value signals, llvm::Value *turn) {
  AllocOp alloc = getAllocation(signals);
  llvm::Value *stage = b.CreateURem(turn, b.getInt32(alloc.getStages()));
  return b.CreateInBoundsPtrAdd(
      getScalar(signals),
      b.CreateMul(stage, b.getInt32(alloc.getType().getBytes())));
}

/// One thread to each.
void Translator::forEachSignal(mlir::Value signals,
                               void (AsyncEmitter::*emit)(llvm::Value *)) {
  llvm::Value *stages = b.getInt32(getAllocation(signals).getStages());
  emitIf(b, b.CreateICmpULT(thread, stages), [&] {
    (emitter.getAsync().*emit)(getSignal(signals, thread));
    return Values();
  });
}

/// The fence also covers whatever the ring's memory held before.
void Translator::translateOpen(OpenOp op) {
  forEachSignal(op.getSignals(), &AsyncEmitter::emitOpenSignal);
  emitter.getAsync().emitFence();
  emitter.emitBarrier();
}

void Translator::translateClose(CloseOp op) {
  forEachSignal(op.getSignals(), &AsyncEmitter::emitCloseSignal);
}

void Translator::translateAwait(AwaitOp op) {
  llvm::Value *turn = getScalar(op.getTurn());
  llvm::Value *round = b.CreateUDiv(
      turn, b.getInt32(getAllocation(op.getSignals()).getStages()));
  emitter.getAsync().emitAwait(getSignal(op.getSignals(), turn),
                               b.CreateAnd(round, 1));
}

void Translator::copyInBulk(CopyBulkOp op, llvm::Value *signal) {
  SharedType type = op.getTarget().getType();
  llvm::ArrayRef<int64_t> shape = type.getTile().getShape();
  ArrayValue array = getArray(op.getArray());
  Box box = getBox(op);
  // Any tile that is wholly outside is as good as the one before the first,
  // whose coordinates cannot overflow.
  Values corner;
  for (auto [axis, length] : box.sides) {
    llvm::Value *index = getScalar(op.getIndices()[axis]);
    unsigned shift = llvm::Log2_64(shape[axis]);
    llvm::Value *tiles = b.CreateLShr(
        b.CreateAdd(array.extents[axis], b.getInt32(shape[axis] - 1)), shift);
    corner.push_back(b.CreateSelect(
        b.CreateICmpULT(index, b.CreateZExt(tiles, index->getType())),
        b.CreateShl(b.CreateTrunc(index, b.getInt32Ty()), shift),
        b.getInt32(-shape[axis])));
  }

  llvm::Value *map =
      tensorMapArguments[llvm::find(tensorMaps, getTensorMap(op)) -
                         tensorMaps.begin()];
  uint64_t boxBytes = type.getBytes() / box.origins.getNumInputs();
  for (auto [number, origin] : llvm::enumerate(getOutputs(box.origins))) {
    Values coordinates;
    for (auto [side, first] : llvm::zip(box.sides, corner))
      coordinates.push_back(b.CreateAdd(
          first, b.getInt32(LinearMap::ofBits(getAxisBits(shape, side.axis))
                                .invert(origin))));
    emitter.getAsync().emitBulkCopy(
        b.CreateInBoundsPtrAdd(getScalar(op.getTarget()),
                               b.getInt32(number * boxBytes)),
        map, coordinates, signal);
  }
}

void Translator::translateFill(FillOp op) {
  AsyncEmitter &async = emitter.getAsync();
  llvm::Value *signal = getSignal(op.getSignals(), getScalar(op.getTurn()));
  auto start = [&] {
    uint64_t bytes = 0;
    for (CopyBulkOp copy : op.getOps<CopyBulkOp>())
      bytes += copy.getTarget().getType().getBytes();
    async.emitExpect(signal, bytes);
    for (mlir::Operation &inner : *op.getBody()) {
      if (auto copy = llvm::dyn_cast<CopyBulkOp>(inner))
        copyInBulk(copy, signal);
      else
        translate(&inner);
    }
    return Values();
  };

  llvm::Value *enabled = getScalar(op.getEnabled());
  if (!op.getAfterReaders())
    enabled = b.CreateAnd(enabled, b.CreateIsNull(getWarp()));
  emitIf(b, enabled, [&] {
    return emitIf(b, async.emitElect(), [&] {
      if (!op.getAfterReaders())
        return start();
      return emitIf(b, async.emitCountOff(signal, *kernel.getNumWarps()),
                    start);
    });
  });
}
