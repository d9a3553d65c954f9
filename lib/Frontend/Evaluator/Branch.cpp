#include "Evaluator/Branch.h"

#include "Limits.h"
#include "Values/Arithmetic.h"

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

Branch::Branch(Builder &b, const Tile &condition) : b(b), condition(condition) {
  for (mlir::Region &region : regions)
    region.emplaceBlock();
}

Tile Branch::addResult(const Tile &ifTrue, const Tile &ifFalse,
                       ShapeRef shape) {
  mlir::OpBuilder::InsertionGuard guard(b.ops);
  for (Side side : {Then, Else}) {
    b.ops.setInsertionPointToEnd(&regions[side].front());
    yields[side].push_back(
        b.materialize(side == Then ? ifTrue : ifFalse, shape));
  }
  return Tile::get(
      pending.addArgument(yields[Then].back().getType(), b.getLoc()),
      ifTrue.dtype);
}

Tile Branch::joinTiles(const Tile &ifTrue, const Tile &ifFalse) {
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
  return addResult(ifTrue, ifFalse, ifTrue.getShape());
}

/// Makes a value of one side available after the branch. The other side yields
/// zeros, which nothing reads.
Value Branch::carryOut(Side side, const Value &value) {
  return b.mapTiles(value, [&](Tile tile) {
    if (tile.isConstant() || tile.ir.getParentRegion() != &regions[side])
      return tile;
    Tile zero = Tile::getConstant(false, tile.dtype);
    return side == Then ? addResult(tile, zero, tile.getShape())
                        : addResult(zero, tile, tile.getShape());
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
               ? Undefined{"is not assigned on every path that leads here"}
               : *undefined;
  }
  if (ifTrue.is<Array>() && ifFalse.is<Array>() && !isSame(ifTrue, ifFalse))
    return Undefined{"is one of two arrays, chosen at run time, which is not "
                     "supported yet",
                     ErrorKind::Unsupported};
  if (!haveSameType(ifTrue, ifFalse)) {
    std::string reason =
        llvm::formatv("is {0} on one path and {1} on another, which part at "
                      "line {2}",
                      describe(ifTrue), describe(ifFalse), b.place.span.line);
    return Undefined{b.save(reason), ErrorKind::Type};
  }

  llvm::SmallVector<Tile, 1> others;
  b.mapTiles(ifFalse,
             [&](const Tile &tile) { return others.emplace_back(tile); });
  const Tile *other = others.begin();
  return b.mapTiles(
      ifTrue, [&](const Tile &tile) { return joinTiles(tile, *other++); });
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
  for (Value &value : joined)
    value = b.mapTiles(value, [&](Tile tile) {
      auto result = llvm::dyn_cast_if_present<mlir::BlockArgument>(tile.ir);
      if (result && result.getOwner() == &pending)
        tile.ir = op.getResult(result.getArgNumber());
      return tile;
    });
}

} // namespace tilec::frontend
