// A *half* of a tile is named by the bit of the tile's index that tells the two
// apart, which views only relabel. The bit 0 stands for the whole tile.

#include "BlockSplitting.h"
#include "LayoutPlan.h"
#include "tilec/Dialect/TileGPU/LoopEditor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using tile::AccessOpInterface;

static ArrayRef<int64_t> getShape(Value tile) {
  return getTileType(tile).getShape();
}

static unsigned findAxis(Value tile, Index bit) {
  unsigned axis = 0;
  while (!(getAxisBits(getShape(tile), axis) & bit))
    ++axis;
  return axis;
}

static Index getTopBit(Value tile, unsigned axis) {
  return std::bit_floor(getAxisBits(getShape(tile), axis));
}

static RankedTensorType getHalfType(Value tile, Index bit) {
  SmallVector<int64_t> shape(getShape(tile));
  shape[findAxis(tile, bit)] /= 2;
  return getTileType(tile).clone(shape);
}

static bool isControlFlow(Operation *op) {
  return isa<scf::SCFDialect>(op->getDialect());
}

/// The half of an operand from which a half of its user's result is made.
static Index getOperandBit(OpOperand &operand, Index bit) {
  Operation *op = operand.getOwner();
  if (!bit || !isTile(operand.get()))
    return 0;
  if (isa<tile::PermuteOp, tile::BroadcastOp>(op))
    return getSourceMap(op)(bit);
  if (isa<tile::ReduceOp, tile::ExtractOp>(op))
    return getProjection(getShape(operand.get()), getShape(op->getResult(0)))
        .invert(bit);
  auto product = dyn_cast<tile::MmaOp>(op);
  if (!product || &operand == &product.getAccMutable())
    return bit;
  Index columns = getShape(product)[1];
  if (&operand == &product.getRhsMutable())
    return bit % columns;
  return bit / columns * getShape(operand.get())[1];
}

/// The values that must have the same type as `value` does, since control flow
/// passes one to the other, and the operands that it passes to them.
static void findPassers(Value value, SmallVectorImpl<Value> &twins,
                        SmallVectorImpl<OpOperand *> &passed) {
  Operation *owner = value.getDefiningOp()
                         ? value.getDefiningOp()
                         : value.getParentBlock()->getParentOp();
  SmallVector<Operation *, 3> passers = {owner};
  for (Region &region : owner->getRegions())
    if (!region.empty())
      passers.push_back(region.front().getTerminator());
  for (Operation *op : passers)
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isTile(operand.get()))
        continue;
      SmallVector<Value, 2> successors = getSuccessors(operand);
      if (auto loop = dyn_cast<scf::ForOp>(owner); loop && op != owner)
        successors.push_back(loop.getRegionIterArg(operand.getOperandNumber()));
      if (llvm::is_contained(successors, value)) {
        twins.append(successors);
        passed.push_back(&operand);
      }
    }
}

static bool isPassed(Value tile) {
  return !tile.getDefiningOp() || isControlFlow(tile.getDefiningOp());
}

/// Follows an axis of `start` both ways, to see where the stores have it.
static DenseMap<Value, Index> traceAxis(Value start, Index startBit) {
  llvm::MapVector<Value, Index> bits;
  auto reach = [&](Value tile, Index bit) {
    if (bit && !isa_and_present<arith::ConstantOp, tile::SplatOp, tile::IotaOp>(
                   tile.getDefiningOp()))
      bits.try_emplace(tile, bit);
  };
  reach(start, startBit);
  for (size_t i = 0; i < bits.size(); ++i) {
    auto [tile, bit] = bits.begin()[i];
    if (isPassed(tile)) {
      SmallVector<Value> twins;
      SmallVector<OpOperand *> passed;
      findPassers(tile, twins, passed);
      for (OpOperand *operand : passed)
        twins.push_back(operand->get());
      for (Value twin : twins)
        reach(twin, bit);
    } else if (!isGlobalAccess(tile.getDefiningOp())) {
      for (OpOperand &operand : tile.getDefiningOp()->getOpOperands())
        reach(operand.get(), getOperandBit(operand, bit));
    }
    for (OpOperand &use : tile.getUses()) {
      if (isControlFlow(use.getOwner())) {
        for (Value successor : getSuccessors(use))
          reach(successor, bit);
        continue;
      }
      for (Value result :
           llvm::make_filter_range(use.getOwner()->getResults(), isTile))
        for (Index other :
             LinearMap::ofBits(getTileType(result).getNumElements() - 1)
                 .columns)
          if (getOperandBit(use, other) == bit)
            reach(result, other);
    }
  }
  return {bits.begin(), bits.end()};
}

namespace {
/// Splits the operations of one block, with all that they hold.
class Splitter {
public:
  Splitter(Block *scope, const DenseMap<Value, Index> &axis)
      : scope(scope), axis(axis),
        b(scope->getParentOp()->getLoc(), scope->getParentOp()) {}

  bool isPossible();
  void split();

private:
  bool isInside(Value value) const {
    return scope->getParent()->isAncestor(value.getParentRegion()) &&
           !llvm::is_contained(scope->getArguments(), value);
  }
  bool findNeeds();
  bool needOperandsOf(Value tile, Index bit);
  bool mayReorder(AccessOpInterface write, AccessOpInterface other) const;
  Value get(Value tile, Index bit);
  void narrow(Operation *op, Index bit);

  Block *scope;
  const DenseMap<Value, Index> &axis;
  SmallVector<AccessOpInterface> accesses;
  /// The halves that the stores need, and the half that each of them writes.
  llvm::SetVector<std::pair<Value, Index>> needs;
  llvm::MapVector<Operation *, Index> writes;
  /// For what control flow passes on, which can be had in one form only.
  llvm::MapVector<Value, Index> passedBits;
  SmallVector<std::pair<OpOperand *, Index>> passedOperands;

  ImplicitLocOpBuilder b;
  /// 0 or 1, and the first of the operations that the loop over it repeats.
  Value which;
  Operation *start = nullptr;
  DenseMap<std::pair<Value, Index>, Value> made;
};
} // namespace

/// A tile's load or store, or a count, can give only the first or second half
/// of an axis.
static bool isRun(Value tile, Index bit) {
  return bit == getTopBit(tile, findAxis(tile, bit));
}

bool Splitter::needOperandsOf(Value tile, Index bit) {
  if (!isInside(tile) && !bit)
    return true;
  if (isPassed(tile)) {
    if (!isInside(tile))
      return false;
    if (passedBits.try_emplace(tile, bit).first->second != bit)
      return false;
    SmallVector<Value> twins;
    SmallVector<OpOperand *> passed;
    findPassers(tile, twins, passed);
    for (Value twin : twins)
      needs.insert({twin, bit});
    for (OpOperand *operand : passed) {
      needs.insert({operand->get(), bit});
      passedOperands.emplace_back(operand, bit);
    }
    return true;
  }

  Operation *op = tile.getDefiningOp();
  auto access = dyn_cast<AccessOpInterface>(op);
  auto scan = dyn_cast<tile::ScanOp>(op);
  if (bit && (((access && !access.isScattered()) || isa<tile::IotaOp>(op))
                  ? !isRun(tile, bit)
                  : scan && findAxis(tile, bit) == scan.getAxis()))
    return false;
  // A load from before the block is repeated within it.
  if (access && !isInside(tile) &&
      tile::mayBeWritten(access.getArray(),
                         op->getParentOfType<tile::KernelOp>()))
    return false;
  for (OpOperand &operand : op->getOpOperands())
    if (isTile(operand.get()))
      needs.insert({operand.get(), getOperandBit(operand, bit)});
  return true;
}

bool Splitter::findNeeds() {
  bool isRepeatable = true;
  scope->walk([&](Operation *op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    if (access)
      accesses.push_back(access);
    isRepeatable &= !isa<tile::PrintOp>(op);
    if (auto item = dyn_cast<tile::ItemOp>(op))
      needs.insert({item.getSource(), 0});
    if (!tile::getWrittenArray(op))
      return;
    Value tile = op->getOperand(0);
    Index bit = writes[op] = axis.lookup(tile);
    if (auto atomic = dyn_cast<tile::AtomicOp>(op))
      isRepeatable &= bit && atomic.use_empty();
    isRepeatable &= !bit || access.isScattered() || isRun(tile, bit);
    for (Value operand : llvm::make_filter_range(op->getOperands(), isTile))
      needs.insert({operand, bit});
  });
  size_t done = 0;
  auto follow = [&] {
    for (; isRepeatable && done < needs.size(); ++done)
      isRepeatable = needOperandsOf(needs[done].first, needs[done].second);
  };
  follow();
  // Control flow still passes on what nothing needs.
  scope->walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isControlFlow(op) && isTile(operand.get()))
        if (Value successor = getSuccessors(operand)[0];
            !passedBits.contains(successor))
          needs.insert({successor, 0});
  });
  follow();
  return isRepeatable &&
         llvm::any_of(writes, [](auto write) { return write.second; });
}

/// Whether what `write` does for the first half may come before what `other`
/// does for the second, and the reverse.
bool Splitter::mayReorder(AccessOpInterface write,
                          AccessOpInterface other) const {
  auto isSum = [](Operation *op) {
    auto atomic = dyn_cast<tile::AtomicOp>(op);
    return atomic && atomic.getKind() == tile::AtomicKind::Add;
  };
  if (isSum(write) && isSum(other))
    return true;
  if (tile::isSynchronizing(write) && tile::getWrittenArray(other))
    return false;
  Value array = write.getArray();
  if (!tile::mayAlias(array, other.getArray()))
    return true;
  auto isInLoop = [&](Operation *op) {
    auto loop = op->getParentOfType<LoopLikeOpInterface>();
    return loop && scope->findAncestorOpInBlock(*loop);
  };
  Index bit = writes.lookup(write);
  if (write == other && (!bit || !isInLoop(write)))
    return true;

  // Tiles of one shape cut an array at the same places, and so do their halves.
  Value tile = other.getMovedTile();
  bool takesSameHalf = writes.contains(other)
                           ? writes.lookup(other) == bit
                           : llvm::all_of(needs, [&](auto need) {
                               return need.first != tile || need.second == bit;
                             });
  return bit && takesSameHalf && array == other.getArray() &&
         !write.getArray().getType().getSelfOverlap() &&
         (!isInside(array) || array.getParentBlock() == scope) &&
         !write.countsElements() && !other.countsElements() &&
         getShape(tile) == getShape(write.getMovedTile());
}

bool Splitter::isPossible() {
  if (!llvm::all_of(scope->getTerminator()->getOperandTypes(),
                    llvm::IsaPred<IntegerType>) ||
      !findNeeds())
    return false;
  for (auto [write, bit] : writes)
    for (AccessOpInterface other : accesses)
      if (!mayReorder(cast<AccessOpInterface>(write), other))
        return false;
  return true;
}

/// Has `op`, whose tiles are still whole, take the current half instead.
void Splitter::narrow(Operation *op, Index bit) {
  auto access = dyn_cast<AccessOpInterface>(op);
  if (access && !access.isScattered()) {
    Value tile = access.getMovedTile();
    unsigned along = findAxis(tile, bit);
    OpOperand &index = access.getIndicesMutable()[along];
    Type type = index.get().getType();
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    auto constant = [&](int64_t value) {
      return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
    };
    Value first = index.get(), step = which;
    if (type != which.getType())
      step = arith::ExtUIOp::create(b, type, which);
    if (access.countsElements()) {
      step =
          arith::MulIOp::create(b, step, constant(getShape(tile)[along] / 2));
    } else {
      // Doubling must not wrap an index that is outside back into the array.
      Value limit = constant(int64_t(1) << (type.getIntOrFloatBitWidth() - 2));
      first = arith::MulIOp::create(b, arith::MinUIOp::create(b, first, limit),
                                    constant(2));
    }
    index.set(arith::AddIOp::create(b, first, step));
  }
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(get(operand.get(), getOperandBit(operand, bit)));
  op->setOperands(operands);
  for (Value result : op->getResults())
    result.setType(getHalfType(result, bit));
}

Value Splitter::get(Value tile, Index bit) {
  if (!bit || isPassed(tile))
    return tile;
  if (Value known = made.lookup({tile, bit}))
    return known;
  Operation *op = tile.getDefiningOp();
  for (OpOperand &operand : op->getOpOperands())
    get(operand.get(), getOperandBit(operand, bit));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(isInside(tile) ? op : start);
  b.setLoc(op->getLoc());
  Operation *copy = b.clone(*op);
  narrow(copy, bit);
  for (auto [whole, half] : llvm::zip(op->getResults(), copy->getResults()))
    made[{whole, bit}] = half;

  Value &half = made[{tile, bit}];
  auto type = cast<RankedTensorType>(half.getType());
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));
  if (isa<tile::IotaOp>(copy)) {
    Value first = arith::MulIOp::create(
        b, which,
        arith::ConstantOp::create(b, b.getI32IntegerAttr(int32_t(bit))));
    half =
        arith::AddIOp::create(b, half, tile::SplatOp::create(b, type, first));
  }
  return half;
}

void Splitter::split() {
  Operation *terminator = scope->getTerminator();
  b.setInsertionPointToStart(scope);
  auto constant = [&](int value, Type type) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
  };
  Type i32 = b.getI32Type();
  // Both halves compute the scalars that the block passes on.
  auto loop = scf::ForOp::create(
      b, constant(0, i32), constant(2, i32), constant(1, i32),
      llvm::map_to_vector(terminator->getOperandTypes(),
                          [&](Type type) { return constant(0, type); }),
      [&](OpBuilder &inside, Location loc, Value, ValueRange) {
        scf::YieldOp::create(inside, loc, terminator->getOperands());
      });
  terminator->setOperands(loop.getResults());
  Block *body = loop.getBody();
  body->getOperations().splice(body->begin(), scope->getOperations(),
                               ++loop->getIterator(),
                               terminator->getIterator());
  which = loop.getInductionVar();
  b.setInsertionPointToStart(body);
  start = constant(0, i32).getDefiningOp();

  for (auto [write, bit] : writes)
    if (bit)
      narrow(write, bit);
  SmallVector<Value> halves =
      llvm::map_to_vector(passedOperands, [&](auto passed) {
        return get(passed.first->get(), passed.second);
      });
  for (auto [passed, half] : llvm::zip(passedOperands, halves))
    passed.first->set(half);
  for (auto [tile, bit] : passedBits)
    if (bit)
      tile.setType(getHalfType(tile, bit));
}

LogicalResult tilegpu::splitBlock(tile::KernelOp kernel, bool triesOtherAxis) {
  removeDeadCode(kernel);
  SmallVector<tile::MmaOp> products;
  kernel.walk([&](tile::MmaOp product) { products.push_back(product); });
  if (products.empty())
    return failure();
  // The last of the largest, since in a chain that is the one that is stored.
  tile::MmaOp largest = *llvm::max_element(
      llvm::reverse(products), [](tile::MmaOp a, tile::MmaOp b) {
        return a.getType().getNumElements() < b.getType().getNumElements();
      });
  bool isWide =
      !isInChain(largest) && getShape(largest)[1] > getShape(largest)[0];
  DenseMap<Value, Index> axis =
      traceAxis(largest, getTopBit(largest, isWide != triesOtherAxis));

  // The innermost block that can be split reuses the most from the caches.
  for (Block *scope = largest->getBlock(); scope;
       scope = isa<tile::KernelOp>(scope->getParentOp())
                   ? nullptr
                   : scope->getParentOp()->getBlock()) {
    Splitter splitter(scope, axis);
    if (llvm::all_of(
            products,
            [&](Operation *op) { return scope->findAncestorOpInBlock(*op); }) &&
        splitter.isPossible()) {
      splitter.split();
      removeDeadCode(kernel);
      return success();
    }
  }
  return failure();
}
