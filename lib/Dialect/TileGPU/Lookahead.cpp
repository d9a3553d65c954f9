#include "Lookahead.h"
#include "tilec/Dialect/Tile/Pointers.h"
#include "tilec/Dialect/Tile/Remarks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

static bool writes(Operation *scope, Value array) {
  return containsAny(scope,
                     [&](Operation *op) { return tile::mayWrite(op, array); });
}

/// An acquire shows what other blocks wrote, and they run the same kernel. It
/// may show what others wrote too, but only its result could say so.
bool tilegpu::mayChange(Value array, Operation *scope) {
  Operation *kernel = isa<tile::KernelOp>(scope)
                          ? scope
                          : scope->getParentOfType<tile::KernelOp>();
  return writes(scope, array) || containsAny(scope, [&](Operation *op) {
           if (isa<tile::BarrierOp>(op))
             return writes(kernel, array);
           // The launch before has ended by the time that it matters.
           if (isa<tile::WaitForGridOp>(op))
             return scope != kernel;
           auto atomic = dyn_cast<tile::AtomicOp>(op);
           return atomic && atomic.acquires() &&
                  (!atomic.use_empty() || writes(kernel, array));
         });
}

static llvm::SetVector<Value> getInputs(Operation *op) {
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

static std::string checkLoads(Operation *root, scf::ForOp loop) {
  std::string reason;
  root->walk([&](Operation *op) {
    Value array = tile::getReadArray(op);
    auto access = dyn_cast<tile::AccessOpInterface>(op);
    if (array && mayChange(array, loop))
      reason = "the loop may write " + tile::getArrayName(array) +
               ", or wait for another block that does";
    else if (access &&
             (!access.checksBounds() ||
              tile::isThroughPointer(access.getArray())) &&
             containsAny(loop, llvm::IsaPred<tile::FailOp>))
      reason = "it is unchecked, and an assertion in the loop may guard it";
    else if (access && access.getIndices().empty() &&
             !loop.isDefinedOutsideOfLoop(array))
      reason = "it needs an array of rank 0 that the loop chooses";
  });
  return reason;
}

/// A loop might not end for values that the program never gives it.
static bool canRunEarly(Operation *root) {
  return !containsAny(root, [](Operation *op) {
    return isa<LoopLikeOpInterface>(op) ||
           !(isa<scf::IfOp, tile::LoadOp, tile::GatherOp>(op) ||
             isMemoryEffectFree(op));
  });
}

std::string Lookahead::add(Operation *op, ArrayRef<AllocOp> hoisted) {
  scf::ForOp loop = getLoop();
  Lookahead grown = *this;
  llvm::SetVector<Value> needed = getInputs(op);
  for (Operation *around = op->getParentOp(); around != loop;
       around = around->getParentOp())
    needed.insert(cast<scf::IfOp>(around).getCondition());
  if (std::string reason = checkLoads(op, loop); !reason.empty())
    return reason;

  for (size_t i = 0; i < needed.size(); ++i) {
    Value value = needed[i];
    if (value == loop.getInductionVar() || loop.isDefinedOutsideOfLoop(value) ||
        llvm::is_contained(hoisted, value.getDefiningOp<AllocOp>()))
      continue;
    Operation *producer = value.getDefiningOp();
    if (!producer) {
      grown.state.insert(value);
      needed.insert(
          loop.getTiedLoopYieldedValue(cast<BlockArgument>(value))->get());
    } else if (grown.ops.insert(producer).second) {
      if (!canRunEarly(producer))
        return "its place or its condition depends on a product, an atomic "
               "or an inner loop";
      if (std::string reason = checkLoads(producer, loop); !reason.empty())
        return reason;
      needed.insert_range(getInputs(producer));
    }
  }
  *this = std::move(grown);
  return "";
}

bool Lookahead::contains(Operation *op) const {
  while (op && !ops.contains(op))
    op = op->getParentOp();
  return op != nullptr;
}

SmallVector<Value> Lookahead::getInitialState() const {
  return llvm::map_to_vector(state, [&](Value carried) {
    return getLoop().getTiedLoopInit(cast<BlockArgument>(carried))->get();
  });
}

Iteration::Iteration(ImplicitLocOpBuilder &builder, const Lookahead &lookahead,
                     Value counter, ValueRange state, Value runs)
    : b(builder), lookahead(lookahead) {
  values.map(lookahead.getLoop().getInductionVar(), counter);
  values.map(lookahead.getState(), state);
  conditions[lookahead.body] = runs;
}

Value Iteration::get(Value value) {
  if (Operation *op = value.getDefiningOp();
      !values.contains(value) && lookahead.ops.contains(op))
    cloneGuarded(op);
  return values.lookupOrDefault(value);
}

Value Iteration::reaches(Operation *op) {
  if (Value known = conditions.lookup(op->getBlock()))
    return known;
  auto branch = cast<scf::IfOp>(op->getParentOp());
  Value taken = get(branch.getCondition());
  if (op->getBlock() != branch.thenBlock())
    taken = b.createOrFold<arith::XOrIOp>(
        taken, arith::ConstantOp::create(b, b.getBoolAttr(true)));
  Value both = b.createOrFold<arith::AndIOp>(taken, reaches(branch));
  return conditions[op->getBlock()] = both;
}

SmallVector<Value> Iteration::getNextState() {
  return llvm::map_to_vector(lookahead.state, [&](Value carried) {
    return get(lookahead.getLoop()
                   .getTiedLoopYieldedValue(cast<BlockArgument>(carried))
                   ->get());
  });
}

void Iteration::prepare(Operation *op) {
  for (Value input : getInputs(op))
    get(input);
}

Operation *Iteration::clone(Operation *op) {
  prepare(op);
  // What a region defines may be asked for again, outside it.
  IRMapping within;
  for (Value input : getInputs(op))
    within.map(input, values.lookupOrDefault(input));
  Operation *copy = b.clone(*op, within);
  values.map(op->getResults(), copy->getResults());
  return copy;
}

/// A copy of `part` that has no elements unless `enabled`.
static Value shrink(ImplicitLocOpBuilder &b, tile::SubarrayOp part,
                    Value enabled) {
  tile::ArrayType type = part.getType();
  SmallVector<tile::Quantity> extents(type.getExtents());
  extents[0] =
      tile::Quantity::multipleOf(std::max<int64_t>(extents[0].value, 1));
  SmallVector<Value> lengths(part.getExtents());
  lengths[0] = arith::SelectOp::create(b, enabled, lengths[0],
                                       getConstant(b, 0, type.getIndexType()));
  return tile::SubarrayOp::create(
      b,
      tile::ArrayType::get(b.getContext(), type.getElementType(), extents,
                           type.getStrides(), type.getAlign(), type.getIndex(),
                           type.getAliases(), type.getSelfOverlap()),
      part.getSource(), part.getOffset(), lengths, part.getStrides());
}

/// With no branch: a gather is masked, and a load moves out of its array. If
/// the array is what moves from one iteration to the next, it is emptied
/// instead.
static void guard(tile::AccessOpInterface load, Value enabled) {
  ImplicitLocOpBuilder b(load.getLoc(), load);
  auto tile = cast<RankedTensorType>(load.getMovedTile().getType());
  if (auto gather = dyn_cast<tile::GatherOp>(load.getOperation())) {
    Value mask = tile::SplatOp::create(b, tile.clone(b.getI1Type()), enabled);
    if (gather.getMask())
      mask = arith::AndIOp::create(b, mask, gather.getMask());
    gather.getMaskMutable().assign(mask);
  } else if (auto part = load.getArray().getDefiningOp<tile::SubarrayOp>();
             part && !load.getIndices().empty() &&
             llvm::all_of(load.getIndices(), [](Value index) {
               return matchPattern(index, m_Constant());
             })) {
    cast<tile::LoadOp>(*load).getArrayMutable().assign(
        shrink(b, part, enabled));
  } else if (!load.getIndices().empty()) {
    OpOperand &index = load.getIndicesMutable()[0];
    int64_t before = load.countsElements() ? -tile.getDimSize(0) : -1;
    index.set(arith::SelectOp::create(
        b, enabled, index.get(),
        arith::ConstantOp::create(
            b, b.getIntegerAttr(index.get().getType(), before))));
  }
}

Operation *Iteration::cloneGuarded(Operation *op) {
  bool loads = containsAny(op, llvm::IsaPred<tile::AccessOpInterface>);
  Value enabled = loads ? reaches(op) : Value();
  Operation *copy = clone(op);
  if (loads && !matchPattern(enabled, m_One()))
    copy->walk([&](tile::AccessOpInterface load) { guard(load, enabled); });
  return copy;
}
