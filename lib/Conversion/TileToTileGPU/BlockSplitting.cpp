#include "BlockSplitting.h"
#include "Halves.h"
#include "Instructions.h"
#include "tilec/Dialect/TileGPU/LoopEditor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using tile::AccessOpInterface;

namespace {
/// Repeats the operations of one block for each half of an axis.
class Splitter {
public:
  Splitter(Block *scope, const DenseMap<Value, Index> &axis)
      : scope(scope), axis(axis), halves(scope) {}

  /// The halves of `product` add to one accumulator.
  void halveDepth(tile::MmaOp product);
  bool isPossible();
  bool halvesAnything() const;
  /// Puts the block's operations in a loop of two iterations, and narrows them.
  void repeat();
  /// Has them take the half that the i32 `half` says.
  void narrow(Value half, Operation *top);

private:
  bool needPartialSum(tile::AtomicOp atomic);
  bool needWrites();
  bool mayReorder(AccessOpInterface write, AccessOpInterface other) const;

  Block *scope;
  const DenseMap<Value, Index> &axis;
  Halves halves;
  SmallVector<AccessOpInterface> accesses;
  SmallVector<tile::MmaOp> shallower;
  /// The half that each store, scatter or atomic writes.
  llvm::MapVector<Operation *, Index> writes;
};
} // namespace

/// The operands that run along k, each with the half of it.
static SmallVector<std::pair<OpOperand *, Index>, 4>
getFactors(tile::MmaOp product) {
  SmallVector<std::pair<OpOperand *, Index>, 4> factors;
  for (OpOperand &operand : product->getOpOperands())
    if (&operand != &product.getAccMutable())
      factors.emplace_back(&operand,
                           getTopBit(operand.get(), 1 - factors.size() % 2));
  return factors;
}

void Splitter::halveDepth(tile::MmaOp product) {
  shallower.push_back(product);
  for (auto [operand, bit] : getFactors(product))
    halves.need(operand->get(), bit);
}

/// Where the axis is the k of a product, a multiple of which is added to an
/// array, each half can add its own part.
bool Splitter::needPartialSum(tile::AtomicOp atomic) {
  Value tile = atomic.getValue();
  if (!isReduction(atomic) || !getElementTypeOrSelf(tile).isF32())
    return false;
  SmallVector<Value> others =
      llvm::filter_to_vector(atomic->getOperands().drop_front(), isTile);
  for (; tile.hasOneUse() &&
         isa_and_present<tile::ReshapeOp, tile::PermuteOp, arith::MulFOp>(
             tile.getDefiningOp());
       tile = tile.getDefiningOp()->getOperand(0))
    llvm::append_range(others,
                       tile.getDefiningOp()->getOperands().drop_front());
  auto product = tile.getDefiningOp<tile::MmaOp>();
  if (!product || !tile.hasOneUse() || !halves.isInside(tile) ||
      !matchPattern(product.getAcc(), m_AnyZeroFloat()) ||
      !axis.contains(product.getLhs()) ||
      axis.at(product.getLhs()) != getTopBit(product.getLhs(), 1))
    return false;
  halveDepth(product);
  for (Value other : others)
    halves.need(other, 0);
  return true;
}

bool Splitter::halvesAnything() const {
  return llvm::any_of(writes, [](auto write) { return write.second; });
}

bool Splitter::needWrites() {
  bool isRepeatable = true;
  scope->walk([&](Operation *op) {
    auto access = dyn_cast<AccessOpInterface>(op);
    if (access)
      accesses.push_back(access);
    isRepeatable &=
        !isa<tile::PrintOp>(op) && (access || !tile::isSynchronizing(op));
    if (!tile::getWrittenArray(op))
      return;
    Value tile = op->getOperand(0);
    Index bit = writes[op] = axis.lookup(tile);
    if (auto atomic = dyn_cast<tile::AtomicOp>(op)) {
      if (!bit && needPartialSum(atomic))
        return;
      isRepeatable &= bit && atomic.use_empty();
    }
    isRepeatable &= !bit || access.isScattered() || isTopBit(tile, bit);
    for (Value operand : llvm::make_filter_range(op->getOperands(), isTile))
      halves.need(operand, bit);
  });
  return isRepeatable;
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
  // A release would publish the first half of what is written before it.
  if (tile::isSynchronizing(write) && tile::getWrittenArray(other) &&
      !scope->findAncestorOpInBlock(*write)->isBeforeInBlock(
          scope->findAncestorOpInBlock(*other)))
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
  bool takesSameHalf = writes.contains(other) ? writes.lookup(other) == bit
                                              : halves.needsOnly(tile, bit);
  return bit && takesSameHalf && array == other.getArray() &&
         !write.getArray().getType().getSelfOverlap() &&
         (!halves.isInside(array) || array.getParentBlock() == scope) &&
         !write.countsElements() && !other.countsElements() &&
         tile.getType() == write.getMovedTile().getType();
}

bool Splitter::isPossible() {
  if (!needWrites() || !halves.isPossible())
    return false;
  for (auto [write, bit] : writes)
    for (AccessOpInterface other : accesses)
      if (!mayReorder(cast<AccessOpInterface>(write), other))
        return false;
  return true;
}

void Splitter::narrow(Value half, Operation *top) {
  halves.start(half, top);
  for (auto [write, bit] : writes)
    if (bit)
      halves.narrow(write, bit);
  for (tile::MmaOp product : shallower)
    for (auto [operand, bit] : getFactors(product))
      operand->set(halves.get(operand->get(), bit));
  halves.finish();
}

void Splitter::repeat() {
  Operation *terminator = scope->getTerminator();
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(scope->getParentOp()->getLoc(), scope);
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
  b.setInsertionPointToStart(body);
  narrow(loop.getInductionVar(), constant(0, i32).getDefiningOp());
}

static SmallVector<tile::MmaOp> findProducts(tile::KernelOp kernel) {
  SmallVector<tile::MmaOp> products;
  kernel.walk([&](tile::MmaOp product) { products.push_back(product); });
  return products;
}

// The last of the largest, since in a chain that is the one that is stored.
tile::MmaOp tilegpu::findLargestProduct(tile::KernelOp kernel) {
  tile::MmaOp largest;
  for (tile::MmaOp product : findProducts(kernel))
    if (!largest || product.getType().getNumElements() >=
                        largest.getType().getNumElements())
      largest = product;
  return largest;
}

LogicalResult tilegpu::splitAcrossBlocks(tile::KernelOp kernel, unsigned axis,
                                         unsigned bit) {
  tile::MmaOp largest = findLargestProduct(kernel);
  DenseMap<Value, Index> bits = traceAxis(largest, getTopBit(largest, axis));
  Splitter splitter(&kernel.front(), bits);
  if (!splitter.isPossible() || !splitter.halvesAnything())
    return failure();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &kernel.front());
  auto rank = RankOp::create(b, bit);
  splitter.narrow(rank, rank);
  removeDeadCode(kernel);
  return success();
}

LogicalResult tilegpu::splitBlock(tile::KernelOp kernel, bool triesOtherAxis) {
  removeDeadCode(kernel);
  SmallVector<tile::MmaOp> products = findProducts(kernel);
  if (products.empty())
    return failure();
  tile::MmaOp largest = findLargestProduct(kernel);
  bool isWide = !isInChain(largest) && largest.getType().getDimSize(1) >
                                           largest.getType().getDimSize(0);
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
        llvm::all_of(scope->getTerminator()->getOperandTypes(),
                     llvm::IsaPred<IntegerType>) &&
        splitter.isPossible() && splitter.halvesAnything()) {
      splitter.repeat();
      removeDeadCode(kernel);
      return success();
    }
  }
  return failure();
}

/// The products that a loop adds to its carried tiles, if that is all it does
/// with them.
static SmallVector<tile::MmaOp> findSums(scf::ForOp loop) {
  SmallVector<tile::MmaOp> products;
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    if (carried.getType().isInteger())
      continue;
    Value sum = carried;
    while (sum.hasOneUse() && isa<tile::MmaOp>(*sum.user_begin())) {
      auto product = cast<tile::MmaOp>(*sum.user_begin());
      if (product.getAcc() != sum)
        return {};
      products.push_back(product);
      sum = product;
    }
    if (!sum.hasOneUse() ||
        &*sum.use_begin() != loop.getTiedLoopYieldedValue(carried))
      return {};
  }
  return products;
}

static bool splitDepthOf(scf::ForOp loop) {
  // Rows of an operand that are shorter than this waste sectors, or cannot be
  // swizzled.
  constexpr int64_t leastBytes = 64;
  SmallVector<tile::MmaOp> products = findSums(loop);
  if (products.empty())
    return false;
  Value lhs = products[0].getLhs();
  DenseMap<Value, Index> axis = traceAxis(lhs, getTopBit(lhs, 1));
  Splitter splitter(loop.getBody(), axis);
  for (tile::MmaOp product : products) {
    RankedTensorType type = product.getLhs().getType();
    if (type.getDimSize(1) / 2 * tile::getElementBytes(type) < leastBytes)
      return false;
    splitter.halveDepth(product);
  }
  if (!splitter.isPossible())
    return false;

  // In 64 bits, where twice the trips fit.
  LoopEditor editor(loop);
  ImplicitLocOpBuilder &b = editor.b;
  Type i64 = b.getI64Type(), type = loop.getStep().getType();
  Value trips = editor.countTrips(), one = getConstant(b, 1, i64),
        zero = getConstant(b, 0, i64);
  Value end = arith::ShLIOp::create(
      b, type == i64 ? trips : arith::ExtUIOp::create(b, i64, trips), one);
  b.setInsertionPointToStart(loop.getBody());
  Value number = loop.getInductionVar();
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(number.getUses()));
  number.setType(i64);
  Value counter =
      editor.advance(loop.getLowerBound(),
                     resize(b, arith::ShRUIOp::create(b, number, one), type));
  for (OpOperand *use : uses)
    use->set(counter);
  loop.setLowerBound(zero);
  loop.setUpperBound(end);
  loop.setStep(one);

  Value isSecond = arith::TruncIOp::create(b, b.getI1Type(), number);
  Value half = arith::ExtUIOp::create(b, b.getI32Type(), isSecond);
  splitter.narrow(half, half.getDefiningOp());
  b.setInsertionPoint(loop.getBody()->getTerminator());
  for (BlockArgument carried : loop.getRegionIterArgs())
    if (OpOperand *next = loop.getTiedLoopYieldedValue(carried);
        !isTile(carried))
      next->set(arith::SelectOp::create(b, isSecond, next->get(), carried));
  return true;
}

LogicalResult tilegpu::splitDepth(tile::KernelOp kernel) {
  removeDeadCode(kernel);
  bool changed = false;
  kernel.walk([&](scf::ForOp loop) { changed |= splitDepthOf(loop); });
  removeDeadCode(kernel);
  return success(changed);
}
