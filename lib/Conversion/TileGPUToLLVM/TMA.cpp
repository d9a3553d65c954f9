// TMA loads and stores, and the mbarriers of their pipelines.

#include "Translator.h"
#include "tilec/Dialect/TileGPU/HostArrays.h"

using namespace tilec;
using namespace tilec::tilegpu;

static Box getBox(mlir::Value array, mlir::Value shared, unsigned sharedBy) {
  return *findBox(llvm::cast<tile::ArrayType>(array.getType()),
                  llvm::cast<SharedType>(shared.getType()), sharedBy);
}

static TensorMap getTensorMap(mlir::Value array, mlir::Value shared,
                              unsigned sharedBy) {
  TensorMap map = *findHostArray(array);
  for (auto [axis, length] : getBox(array, shared, sharedBy).sides)
    map.box.push_back({axis, length});
  return map;
}

void Translator::collectTensorMaps() {
  auto add = [&](const TensorMap &map) {
    if (!llvm::is_contained(tensorMaps, map))
      tensorMaps.push_back(map);
  };
  kernel.walk([&](mlir::Operation *op) {
    if (auto load = llvm::dyn_cast<TMALoadOp>(op))
      add(getTensorMap(load.getArray(), load.getTarget(), load.getSharedBy()));
    if (auto store = llvm::dyn_cast<TMAStoreOp>(op))
      add(getTensorMap(store.getArray(), store.getSource(), 0));
  });
}

llvm::Value *Translator::getMBarrier(mlir::Value mbarriers,
                                     llvm::Value *stage) {
  uint64_t bytes = getAllocation(mbarriers).getType().getBytes();
  return b.CreateInBoundsPtrAdd(getScalar(mbarriers),
                                b.CreateMul(stage, b.getInt32(bytes)));
}

/// One thread to each.
void Translator::forEachStage(mlir::Value mbarriers,
                              llvm::function_ref<void(llvm::Value *)> emit) {
  llvm::Value *stages = b.getInt32(getAllocation(mbarriers).getStages());
  emitIf(b, b.CreateICmpULT(thread, stages), [&] {
    emit(thread);
    return Values();
  });
}

/// The fence also covers whatever the stages' memory held before.
void Translator::translateInit(MBarrierInitOp op) {
  forEachStage(op.getMbarriers(), [&](llvm::Value *stage) {
    llvm::Value *mbarrier = getMBarrier(op.getMbarriers(), stage);
    emitter.getAsync().emitInit(mbarrier, b.getInt32(1));
    b.CreateAlignedStore(b.getInt32(0),
                         b.CreateInBoundsPtrAdd(mbarrier, b.getInt32(8)),
                         llvm::Align(4));
  });
  emitter.getAsync().emitFence();
  emitter.emitBarrier();
}

void Translator::translateInval(MBarrierInvalOp op) {
  forEachStage(op.getMbarriers(), [&](llvm::Value *stage) {
    emitter.getAsync().emitInval(getMBarrier(op.getMbarriers(), stage));
  });
}

void Translator::translateWait(MBarrierWaitOp op) {
  emitter.getAsync().emitWait(
      getMBarrier(op.getMbarriers(), getScalar(op.getStage())),
      getScalar(op.getParity()));
}

void Translator::forEachBox(
    mlir::Value operand, mlir::ValueRange indices, bool inElements,
    mlir::Value shared, unsigned sharedBy,
    llvm::function_ref<void(llvm::Value *, llvm::Value *, ValuesRef)> copy) {
  auto type = llvm::cast<SharedType>(shared.getType());
  llvm::ArrayRef<int64_t> shape = type.getTile().getShape();
  ArrayValue array = getArray(operand);
  Box box = getBox(operand, shared, sharedBy);
  // Any tile that is wholly outside is as good as the one before the first,
  // whose coordinates cannot overflow.
  Values corner;
  for (auto [axis, length] : box.sides) {
    llvm::Value *index = getScalar(indices[axis]);
    llvm::Value *extent = b.CreateTrunc(array.extents[axis], b.getInt32Ty());
    // A coordinate that overflows is still outside.
    if (auto *known = llvm::dyn_cast<llvm::ConstantInt>(extent);
        inElements && index->getType()->isIntegerTy(32) && known &&
        known->getSExtValue() > 0) {
      corner.push_back(index);
      continue;
    }
    unsigned shift = inElements ? 0 : llvm::Log2_64(shape[axis]);
    llvm::Value *places =
        b.CreateLShr(b.CreateAdd(extent, b.getInt32(shape[axis] - 1)), shift);
    // A tensor map gives an empty axis one element.
    if (inElements)
      places = b.CreateSelect(b.CreateICmpSGT(extent, b.getInt32(0)), places,
                              b.getInt32(0));
    llvm::Value *place = b.CreateAdd(
        index, llvm::ConstantInt::get(index->getType(),
                                      inElements ? shape[axis] - 1 : 0));
    corner.push_back(b.CreateSelect(
        b.CreateICmpULT(place, b.CreateZExt(places, index->getType())),
        b.CreateShl(b.CreateTrunc(index, b.getInt32Ty()), shift),
        b.getInt32(-shape[axis])));
  }

  llvm::Value *map =
      tensorMapArguments[llvm::find(tensorMaps,
                                    getTensorMap(operand, shared, sharedBy)) -
                         tensorMaps.begin()];
  uint64_t boxBytes = type.getBytes() / box.origins.getNumInputs();
  // The bits of the rank choose among the last bits of a box's number.
  LinearMap own =
                box.origins.take(box.origins.size() - std::popcount(sharedBy)),
            shares = LinearMap::ofBits(std::bit_ceil(sharedBy + 1) - 1);
  for (uint32_t &column : shares.columns)
    column = LinearMap::ofBits(sharedBy).invert(column) << own.size();
  llvm::Value *rank = sharedBy ? emitter.getAsync().emitRank() : nullptr;
  llvm::Value *base = b.CreateInBoundsPtrAdd(
      getScalar(shared),
      b.CreateMul(apply(shares, rank), b.getInt32(boxBytes)));
  for (auto [number, origin] : llvm::enumerate(getOutputs(own))) {
    Values coordinates;
    for (auto [side, first] : llvm::zip(box.sides, corner)) {
      LinearMap along = LinearMap::ofBits(getAxisBits(shape, side.axis)),
                ofShare = box.origins(shares);
      for (uint32_t &column : ofShare.columns)
        column = along.invert(column);
      coordinates.push_back(
          b.CreateAdd(first, b.CreateAdd(apply(ofShare, rank),
                                         b.getInt32(along.invert(origin)))));
    }
    copy(b.CreateInBoundsPtrAdd(base, b.getInt32(number * boxBytes)), map,
         coordinates);
  }
}

/// TMA drops what is past the end, but refuses what is before the start.
void Translator::translateTMAStore(TMAStoreOp op) {
  AsyncEmitter &async = emitter.getAsync();
  emitIf(b, b.CreateIsNull(thread), [&] {
    forEachBox(op.getArray(), op.getIndices(), /*inElements=*/false,
               op.getSource(), /*sharedBy=*/0,
               [&](llvm::Value *from, llvm::Value *map, ValuesRef at) {
                 llvm::Value *signs = b.getInt32(0);
                 for (llvm::Value *coordinate : at)
                   signs = b.CreateOr(coordinate, signs);
                 emitIf(b, b.CreateIsNotNeg(signs), [&] {
                   async.emitTMAStore(from, map, at);
                   return Values();
                 });
               });
    async.emitWaitForStores();
    return Values();
  });
}

void Translator::translateIssue(TMAIssueOp op) {
  AsyncEmitter &async = emitter.getAsync();
  llvm::Value *mbarrier =
      getMBarrier(op.getMbarriers(), getScalar(op.getStage()));
  auto start = [&] {
    llvm::Value *bytes = b.getInt32(0);
    for (TMALoadOp load : op.getOps<TMALoadOp>())
      bytes = b.CreateAdd(
          bytes,
          b.CreateSelect(getScalar(load.getEnabled()),
                         b.getInt32(load.getTarget().getType().getBytes()),
                         b.getInt32(0)));
    async.emitExpect(mbarrier, bytes);
    for (StageOp stage : op.getOps<StageOp>())
      translate(stage);
    for (TMALoadOp load : op.getOps<TMALoadOp>())
      emitIf(b, getScalar(load.getEnabled()), [&] {
        lines.enter(b, load);
        forEachBox(load.getArray(), load.getIndices(), load.getInElements(),
                   load.getTarget(), load.getSharedBy(),
                   [&](llvm::Value *to, llvm::Value *map, ValuesRef at) {
                     async.emitTMALoad(to, map, at, mbarrier,
                                       getBlocks(load.getSharedBy()));
                   });
        return Values();
      });
    return Values();
  };

  llvm::Value *enabled = getScalar(op.getEnabled());
  if (role == Role::Loader) {
    emitIf(b, enabled, start);
    return;
  }
  if (!op.getAfterReaders())
    enabled = b.CreateAnd(enabled, b.CreateIsNull(getWarp()));
  emitIf(b, enabled, [&] {
    if (op.getAfterReaders())
      async.emitWarpBarrier();
    return emitIf(b, async.emitElect(), [&] {
      if (!op.getAfterReaders())
        return start();
      return emitIf(b, async.emitRelease(mbarrier, *kernel.getNumWarps()),
                    start);
    });
  });
}
