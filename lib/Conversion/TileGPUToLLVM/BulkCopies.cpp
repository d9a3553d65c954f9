// Rings that the copy engine fills, and tiles that it stores.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

static Box getBox(mlir::Value array, mlir::Value shared) {
  return *findBox(llvm::cast<tile::ArrayType>(array.getType()),
                  llvm::cast<SharedType>(shared.getType()));
}

static TensorMap getTensorMap(mlir::Value array, mlir::Value shared) {
  TensorMap map{llvm::cast<mlir::BlockArgument>(array).getArgNumber()};
  for (auto [axis, length] : getBox(array, shared).sides)
    map.box.push_back({axis, length});
  return map;
}

void Translator::collectTensorMaps() {
  auto add = [&](const TensorMap &map) {
    if (!llvm::is_contained(tensorMaps, map))
      tensorMaps.push_back(map);
  };
  kernel.walk([&](mlir::Operation *op) {
    if (auto load = llvm::dyn_cast<CopyBulkOp>(op))
      add(getTensorMap(load.getArray(), load.getTarget()));
    if (auto store = llvm::dyn_cast<StoreBulkOp>(op))
      add(getTensorMap(store.getArray(), store.getSource()));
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

void Translator::forEachBox(
    mlir::Value operand, mlir::ValueRange indices, mlir::Value shared,
    llvm::function_ref<void(llvm::Value *, llvm::Value *, ValuesRef)> copy) {
  auto type = llvm::cast<SharedType>(shared.getType());
  llvm::ArrayRef<int64_t> shape = type.getTile().getShape();
  ArrayValue array = getArray(operand);
  Box box = getBox(operand, shared);
  // Any tile that is wholly outside is as good as the one before the first,
  // whose coordinates cannot overflow.
  Values corner;
  for (auto [axis, length] : box.sides) {
    llvm::Value *index = getScalar(indices[axis]);
    unsigned shift = llvm::Log2_64(shape[axis]);
    llvm::Value *tiles = b.CreateLShr(
        b.CreateAdd(array.extents[axis], b.getInt32(shape[axis] - 1)), shift);
    corner.push_back(b.CreateSelect(
        b.CreateICmpULT(index, b.CreateZExt(tiles, index->getType())),
        b.CreateShl(b.CreateTrunc(index, b.getInt32Ty()), shift),
        b.getInt32(-shape[axis])));
  }

  llvm::Value *map =
      tensorMapArguments[llvm::find(tensorMaps, getTensorMap(operand, shared)) -
                         tensorMaps.begin()];
  uint64_t boxBytes = type.getBytes() / box.origins.getNumInputs();
  for (auto [number, origin] : llvm::enumerate(getOutputs(box.origins))) {
    Values coordinates;
    for (auto [side, first] : llvm::zip(box.sides, corner))
      coordinates.push_back(b.CreateAdd(
          first, b.getInt32(LinearMap::ofBits(getAxisBits(shape, side.axis))
                                .invert(origin))));
    copy(b.CreateInBoundsPtrAdd(getScalar(shared),
                                b.getInt32(number * boxBytes)),
         map, coordinates);
  }
}

/// The engine drops what is past the end, but refuses what is before the start.
void Translator::translateStoreBulk(StoreBulkOp op) {
  AsyncEmitter &async = emitter.getAsync();
  emitIf(b, b.CreateIsNull(thread), [&] {
    forEachBox(op.getArray(), op.getIndices(), op.getSource(),
               [&](llvm::Value *from, llvm::Value *map, ValuesRef at) {
                 llvm::Value *signs = b.getInt32(0);
                 for (llvm::Value *coordinate : at)
                   signs = b.CreateOr(coordinate, signs);
                 emitIf(b, b.CreateIsNotNeg(signs), [&] {
                   async.emitBulkStore(from, map, at);
                   return Values();
                 });
               });
    async.emitAwaitStores();
    return Values();
  });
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
        forEachBox(copy.getArray(), copy.getIndices(), copy.getTarget(),
                   [&](llvm::Value *to, llvm::Value *map, ValuesRef at) {
                     async.emitBulkCopy(to, map, at, signal);
                   });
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
