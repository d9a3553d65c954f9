#include "Evaluator/Branch.h"

#include "Limits.h"
#include "Values/Arithmetic.h"
#include "Values/Arrays.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilec::frontend {

LogicalResult buildInside(Builder &b, mlir::Block &block,
                          llvm::function_ref<LogicalResult()> body) {
  llvm::SaveAndRestore depth(b.regionDepth, b.regionDepth + 1);
  if (b.regionDepth > maxRegionDepth)
    return b.fail(ErrorKind::Recursion,
                  "more than {0} run-time branches and loops are nested here",
                  maxRegionDepth);
  mlir::OpBuilder::InsertionGuard guard(b.ops);
  b.ops.setInsertionPointToEnd(&block);
  return body();
}

mlir::Value getIR(const Value &leaf) {
  return leaf.is<Tile>() ? leaf.as<Tile>()->ir : leaf.as<Array>()->ir;
}

Value withIR(Value leaf, mlir::Value ir) {
  if (const auto *tile = leaf.as<Tile>())
    return Tile::get(ir, tile->dtype);
  std::get<Array>(leaf).ir = ir;
  return leaf;
}

mlir::Value makeFiller(Builder &b, const Value &leaf) {
  if (const auto *tile = leaf.as<Tile>())
    return b.materialize(Tile::getConstant(false, tile->dtype),
                         tile->getShape());
  return makeUnusedArray(b, getArrayType(*leaf.as<Array>()));
}

Value zipLeaves(
    Builder &b, const Value &first, const Value &second,
    llvm::function_ref<Value(const Value &, const Value &)> replace) {
  Values others;
  b.mapLeaves(second,
              [&](const Value &leaf) { return others.emplace_back(leaf); });
  const Value *other = others.begin();
  return b.mapLeaves(
      first, [&](const Value &leaf) { return replace(leaf, *other++); });
}

/// A Python float as a float64, which may go unused.
static mlir::Value widen(Builder &b, const Tile &scalar) {
  mlir::Value wide = b.materialize(*b.convert(scalar, DType::Float64));
  if (scalar.isLoose)
    b.spare.insert(wide);
  return wide;
}

Branch::Branch(Builder &b, const Tile &condition) : b(b), condition(condition) {
  for (mlir::Region &region : regions)
    region.emplaceBlock();
}

mlir::Value Branch::addResult(llvm::function_ref<mlir::Value(Side)> yield) {
  mlir::OpBuilder::InsertionGuard guard(b.ops);
  for (Side side : {Then, Else}) {
    b.ops.setInsertionPointToEnd(&regions[side].front());
    yields[side].push_back(yield(side));
  }
  return pending.addArgument(yields[Then].back().getType(), b.getLoc());
}

Value Branch::joinTiles(const Tile &ifTrue, const Tile &ifFalse) {
  if (isSame(ifTrue, ifFalse))
    return ifTrue;
  if (ifTrue.isConstant() && ifFalse.isConstant()) {
    Tile typed = Tile::getConstant(ifTrue.number, ifTrue.dtype);
    if (isSame(typed, Tile::getConstant(ifFalse.number, ifFalse.dtype)))
      return typed;
    if (ifTrue.dtype == DType::Bool)
      return ifTrue.is(1) ? condition
                          : *buildUnary(b, Operator::Not, condition);
  }
  Tile joined =
      Tile::get(addResult([&](Side side) {
                  return b.materialize(side == Then ? ifTrue : ifFalse);
                }),
                ifTrue.dtype);
  auto isExact = [](const Tile &side) {
    return side.wide || (side.isLoose && isFloat(side.dtype));
  };
  if (isExact(ifTrue) && isExact(ifFalse))
    joined.wide = addResult(
        [&](Side side) { return widen(b, side == Then ? ifTrue : ifFalse); });
  return joined;
}

Value Branch::joinArrays(const Array &ifTrue, const Array &ifFalse) {
  if (ifTrue.ir == ifFalse.ir)
    return ifTrue;
  tile::ArrayType type =
      joinArrayTypes(getArrayType(ifTrue), getArrayType(ifFalse));
  mlir::Value chosen = addResult([&](Side side) {
    return weakenArray(b, side == Then ? ifTrue : ifFalse, type);
  });
  return Array{ifTrue.dtype, chosen,
               ifTrue.hasStaticStrides && ifFalse.hasStaticStrides};
}

/// Makes a value of one side available after the branch.
Value Branch::carryOut(Side side, const Value &value) {
  return b.mapLeaves(value, [&](const Value &leaf) {
    mlir::Value ir = getIR(leaf);
    if (!ir || ir.getParentRegion() != &regions[side])
      return leaf;
    Value carried = withIR(leaf, addResult([&](Side each) {
                             return each == side ? ir : makeFiller(b, leaf);
                           }));
    if (const auto *tile = leaf.as<Tile>(); tile && tile->wide)
      std::get<Tile>(carried).wide = addResult([&](Side each) {
        return each == side ? tile->wide : widen(b, Tile::getLoose(0.0));
      });
    return carried;
  });
}

Value Branch::join(const Value &ifTrue, const Value &ifFalse) {
  if (ifFalse.is<Unreached>())
    return carryOut(Then, ifTrue);
  if (ifTrue.is<Unreached>())
    return carryOut(Else, ifFalse);
  if (ifTrue.is<Undefined>() && ifFalse.is<Undefined>())
    return ifTrue.as<Undefined>()->reason == Undefined().reason ? ifFalse
                                                                : ifTrue;
  if (ifTrue.is<Undefined>() || ifFalse.is<Undefined>()) {
    const auto *undefined =
        (ifTrue.is<Undefined>() ? ifTrue : ifFalse).as<Undefined>();
    return undefined->reason == Undefined().reason
               ? Undefined{"is not assigned on every path that leads here",
                           ErrorKind::Type}
               : *undefined;
  }
  if (!haveSameType(ifTrue, ifFalse)) {
    std::string reason =
        llvm::formatv("is {0} on one path and {1} on another, which part at "
                      "line {2}",
                      describe(ifTrue), describe(ifFalse), b.place.span.line);
    return Undefined{b.save(reason), ErrorKind::Type};
  }

  return zipLeaves(b, ifTrue, ifFalse, [&](const Value &x, const Value &y) {
    return x.is<Tile>() ? joinTiles(*x.as<Tile>(), *y.as<Tile>())
                        : joinArrays(*x.as<Array>(), *y.as<Array>());
  });
}

void Branch::finish(llvm::MutableArrayRef<Value> joined) {
  if (yields[Then].empty() && regions[Then].front().empty() &&
      regions[Else].front().empty())
    return;
  auto op = b.create<mlir::scf::IfOp>(mlir::ValueRange(yields[Then]).getTypes(),
                                      condition.ir, /*addThenBlock=*/false,
                                      /*addElseBlock=*/false);
  for (Side side : {Then, Else}) {
    if (side == Else && yields[Else].empty() && regions[Else].front().empty())
      break;
    mlir::OpBuilder::InsertionGuard guard(b.ops);
    op->getRegion(side).takeBody(regions[side]);
    b.ops.setInsertionPointToEnd(&op->getRegion(side).front());
    b.create<mlir::scf::YieldOp>(yields[side]);
  }
  auto tie = [&](mlir::Value ir) -> mlir::Value {
    auto result = llvm::dyn_cast_if_present<mlir::BlockArgument>(ir);
    return result && result.getOwner() == &pending
               ? op.getResult(result.getArgNumber())
               : ir;
  };
  for (Value &value : joined)
    value = b.mapLeaves(value, [&](const Value &leaf) {
      if (tie(getIR(leaf)) == getIR(leaf))
        return leaf;
      Value tied = withIR(leaf, tie(getIR(leaf)));
      if (const auto *tile = leaf.as<Tile>(); tile && tile->wide)
        b.spare.insert(std::get<Tile>(tied).wide = tie(tile->wide));
      return tied;
    });
}

} // namespace tilec::frontend
