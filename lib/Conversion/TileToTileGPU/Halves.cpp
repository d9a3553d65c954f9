#include "Halves.h"
#include "Coalescing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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

Index tilegpu::getTopBit(Value tile, unsigned axis) {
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
  // The right operand, or its scales.
  if (operand.getOperandNumber() == 1 || operand.getOperandNumber() == 4)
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
      if (llvm::is_contained(successors, value)) {
        twins.append(successors);
        passed.push_back(&operand);
      }
    }
}

static bool isPassed(Value tile) {
  return !tile.getDefiningOp() || isControlFlow(tile.getDefiningOp());
}

DenseMap<Value, Index> tilegpu::traceAxis(Value start, Index startBit) {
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

bool tilegpu::isTopBit(Value tile, Index bit) {
  return bit == getTopBit(tile, findAxis(tile, bit));
}

bool Halves::isInside(Value value) const {
  return scope->getParent()->isAncestor(value.getParentRegion()) &&
         !llvm::is_contained(scope->getArguments(), value);
}

bool Halves::needsOnly(Value tile, Index bit) const {
  return llvm::all_of(needs, [&](auto need) {
    return need.first != tile || need.second == bit;
  });
}

bool Halves::onlyRepeatsOperands() const {
  return llvm::none_of(needs, [](auto need) {
    return need.second && (isPassed(need.first) ||
                           isa<tile::MmaOp>(need.first.getDefiningOp()));
  });
}

/// Whether the half can be made without the whole. A tile's load, or a count,
/// can give only the first or second half of an axis.
bool Halves::isMadeInHalves(Value tile, Index bit) const {
  if (isPassed(tile))
    return isInside(tile);
  Operation *op = tile.getDefiningOp();
  auto access = dyn_cast<AccessOpInterface>(op);
  // A load from before the block would be repeated within it.
  if (access && !isInside(tile) &&
      tile::mayBeWritten(access.getArray(),
                         op->getParentOfType<tile::KernelOp>()))
    return false;
  if (auto scan = dyn_cast<tile::ScanOp>(op))
    return findAxis(tile, bit) != scan.getAxis();
  return isTopBit(tile, bit) ||
         !(isa<tile::IotaOp>(op) || (access && !access.isScattered()));
}

bool Halves::needOperandsOf(Value tile, Index bit) {
  if (!isInside(tile) && !bit)
    return true;
  if (bit && !isMadeInHalves(tile, bit)) {
    extracted.insert({tile, bit});
    need(tile, 0);
    return true;
  }
  if (isPassed(tile)) {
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

  for (OpOperand &operand : tile.getDefiningOp()->getOpOperands())
    if (isTile(operand.get()))
      needs.insert({operand.get(), getOperandBit(operand, bit)});
  return true;
}

bool Halves::isPossible() {
  size_t done = 0;
  auto follow = [&] {
    for (; done < needs.size(); ++done)
      if (!needOperandsOf(needs[done].first, needs[done].second))
        return false;
    return true;
  };
  scope->walk([&](tile::ItemOp item) { need(item.getSource(), 0); });
  if (!follow())
    return false;
  // Control flow still passes on what nothing needs.
  scope->walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isControlFlow(op) && isTile(operand.get()))
        if (Value successor = getSuccessors(operand)[0];
            !passedBits.contains(successor))
          need(successor, 0);
  });
  return follow();
}

void Halves::start(Value half, Operation *top) {
  which = half;
  first = top->getNextNode();
}

void Halves::narrow(Operation *op, Index bit) {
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
    Value origin = index.get(), step = which;
    if (type != which.getType())
      step = arith::ExtUIOp::create(b, type, which);
    if (access.countsElements()) {
      step =
          arith::MulIOp::create(b, step, constant(getShape(tile)[along] / 2));
    } else {
      // Doubling must not wrap an index that is outside back into the array.
      Value limit = constant(int64_t(1) << (type.getIntOrFloatBitWidth() - 2));
      origin = arith::MulIOp::create(
          b, arith::MinUIOp::create(b, origin, limit), constant(2));
    }
    index.set(arith::AddIOp::create(b, origin, step));
  }
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(get(operand.get(), getOperandBit(operand, bit)));
  op->setOperands(operands);
  for (Value result : op->getResults())
    result.setType(getHalfType(result, bit));
}

Value Halves::extract(Value tile, Index bit) {
  OpBuilder::InsertionGuard guard(b);
  if (!isInside(tile))
    b.setInsertionPoint(first);
  else
    b.setInsertionPointAfterValue(tile);
  RankedTensorType type = getTileType(tile);
  int64_t inner = bit, outer = type.getNumElements() / 2 / inner;
  Value pair = tile::ReshapeOp::create(b, type.clone({outer, 2, inner}), tile);
  return tile::ReshapeOp::create(
      b, getHalfType(tile, bit),
      tile::ExtractOp::create(b, type.clone({outer, 1, inner}), pair, which,
                              1));
}

Value Halves::get(Value tile, Index bit) {
  if (Value known = made.lookup({tile, bit}))
    return known;
  if (extracted.contains({tile, bit})) {
    Value half = extract(tile, bit);
    return made[{tile, bit}] = half;
  }
  if (!bit || isPassed(tile))
    return tile;
  Operation *op = tile.getDefiningOp();
  for (OpOperand &operand : op->getOpOperands())
    get(operand.get(), getOperandBit(operand, bit));
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(isInside(tile) ? op : first);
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
    Value origin = arith::MulIOp::create(
        b, which,
        arith::ConstantOp::create(b, b.getI32IntegerAttr(int32_t(bit))));
    half =
        arith::AddIOp::create(b, half, tile::SplatOp::create(b, type, origin));
  }
  return half;
}

void Halves::finish() {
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
