#include "Shadows.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec::inspect {

static Type getShadowType(Value value) {
  Type i32 = IntegerType::get(value.getContext(), 32);
  auto tile = dyn_cast<RankedTensorType>(value.getType());
  return tile ? tile.clone(i32) : i32;
}

static SmallVector<Value> withoutArrays(ValueRange values) {
  return llvm::filter_to_vector(values, [](Value value) {
    return !isa<tile::ArrayType>(value.getType());
  });
}

Value Shadows::getConstant(int32_t number) {
  return arith::ConstantIntOp::create(b, number, 32);
}

Value Shadows::spread(Value value, Value like) {
  auto shaped = dyn_cast<RankedTensorType>(like.getType());
  Type type = shaped ? shaped.clone(getElementTypeOrSelf(value)) : Type();
  if (!type || type == value.getType())
    return value;
  if (isa<RankedTensorType>(value.getType()))
    return tile::BroadcastOp::create(b, type, value);
  return tile::SplatOp::create(b, type, value);
}

Value Shadows::get(Value value) {
  Value shadow = shadows.lookup(value);
  return shadow ? shadow : getConstant(0);
}

void Shadows::add(Value value, Value shadow) {
  shadow = spread(shadow, value);
  Value &known = shadows[value];
  known = known ? arith::MaxSIOp::create(b, known, shadow) : shadow;
}

void Shadows::inherit(Value value, ValueRange sources) {
  for (Value source : sources)
    if (Value shadow = shadows.lookup(source))
      add(value, shadow);
}

void Shadows::buildMaximum(Region &combiner) {
  OpBuilder::InsertionGuard guard(b);
  Type i32 = b.getI32Type();
  Block *block =
      b.createBlock(&combiner, {}, {i32, i32}, {b.getLoc(), b.getLoc()});
  Value larger =
      arith::MaxSIOp::create(b, block->getArgument(0), block->getArgument(1));
  tile::YieldOp::create(b, larger);
}

Value Shadows::reduce(Value tile, ArrayRef<int64_t> axes) {
  SmallVector<int64_t> shape(cast<RankedTensorType>(tile.getType()).getShape());
  for (int64_t axis : axes)
    shape[axis] = 1;
  Type type = RankedTensorType::get(shape, b.getI32Type());
  auto op = tile::ReduceOp::create(b, type, getWhole(tile), axes);
  buildMaximum(op.getCombiner());
  return op.getResult(0);
}

/// An operand that is `absorber` decides the result, whatever the other is.
void Shadows::propagateAbsorbed(Operation *op, int64_t absorber) {
  Value result = op->getResult(0);
  Value special = spread(
      arith::ConstantIntOp::create(b, getElementTypeOrSelf(result), absorber),
      result);
  inherit(result, op->getOperands());
  for (Value operand : op->getOperands()) {
    Value absorbs =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, operand, special);
    Value shadow =
        arith::SelectOp::create(b, absorbs, getWhole(operand), get(result));
    shadows[result] = arith::MinSIOp::create(b, shadow, get(result));
  }
}

void Shadows::propagate(Operation *op) {
  if (llvm::none_of(op->getOperands(),
                    [&](Value operand) { return shadows.contains(operand); }))
    return;
  Value result = op->getResult(0);
  auto addToResults = [&](Value shadow) {
    for (Value each : op->getResults())
      add(each, shadow);
  };
  TypeSwitch<Operation *>(op)
      .Case<tile::SplatOp, tile::ItemOp, tile::BroadcastOp, tile::ReshapeOp,
            tile::PermuteOp, tile::ExtractOp>([&](auto view) {
        Value source = getWhole(view.getSource());
        Operation *copy = b.clone(*op);
        copy->setOperand(0, source);
        copy->getResult(0).setType(getShadowType(result));
        add(result, copy->getResult(0));
        inherit(result, op->getOperands().drop_front());
      })
      .Case([&](tile::ReduceOp reduction) {
        for (Value source : reduction.getSources())
          addToResults(reduce(source, reduction.getAxes()));
      })
      .Case([&](tile::ScanOp scan) {
        for (Value source : scan.getSources()) {
          auto copy = tile::ScanOp::create(
              b, getShadowType(source), getWhole(source), scan.getAxis(),
              b.getI32ArrayAttr(0), scan.getReverse());
          buildMaximum(copy.getCombiner());
          addToResults(copy.getResult(0));
        }
      })
      .Case([&](tile::MmaOp product) {
        inherit(result, product.getAcc());
        add(result, reduce(product.getLhs(), 1));
        add(result, reduce(product.getRhs(), 0));
      })
      .Case([&](arith::SelectOp select) {
        add(result, arith::SelectOp::create(b, select.getCondition(),
                                            getWhole(select.getTrueValue()),
                                            getWhole(select.getFalseValue())));
        inherit(result, select.getCondition());
      })
      .Case<arith::AndIOp, arith::MulIOp>(
          [&](auto) { propagateAbsorbed(op, 0); })
      .Case([&](arith::OrIOp) { propagateAbsorbed(op, -1); })
      .Default([&](auto) { inherit(result, op->getOperands()); });
}

void Shadows::send(Operation *op, ValueRange values) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  op->insertOperands(
      op->getNumOperands(),
      llvm::map_to_vector(withoutArrays(values),
                          [&](Value value) { return getWhole(value); }));
}

Operation *Shadows::widen(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(
      types, llvm::map_range(withoutArrays(op->getResults()), getShadowType));
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types,
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wide = b.create(state);
  ResultRange results = wide->getResults().take_front(op->getNumResults());
  op->replaceAllUsesWith(results);
  op->erase();
  for (auto [place, result] : llvm::enumerate(withoutArrays(results)))
    shadows[result] = wide->getResult(results.size() + place);

  if (auto loop = dyn_cast<LoopLikeOpInterface>(wide))
    send(wide, loop.getInits());
  for (Region &region : wide->getRegions())
    for (Value carried :
         withoutArrays(region.getArguments().drop_front(isa<scf::ForOp>(wide))))
      shadows[carried] = region.addArgument(getShadowType(carried), b.getLoc());
  return wide;
}

} // namespace tilec::inspect
