#include "Builtins/Combiners.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/SetVector.h"

using llvm::ArrayRef;

namespace tilec::frontend {

using IRValues = llvm::SmallVector<mlir::Value, 2>;

static LogicalResult checkIsStraight(Builder &b, mlir::Block &body) {
  for (mlir::Operation &op : body) {
    const char *what = isa<tile::ReduceOp, tile::ScanOp>(op) ? "reduce or scan"
                       : op.getNumRegions() != 0 ? "branch or loop at run time"
                       : !mlir::isMemoryEffectFree(&op)
                           ? "access memory or print"
                           : nullptr;
    if (what)
      return b.fail(ErrorKind::Syntax,
                    "the function of a reduction or scan cannot {0}", what);
  }
  return llvm::success();
}

/// Moves to the builder's place what does not depend on the arguments of
/// `body`. Returns the values from there that it still reads, constants aside.
static FailureOr<llvm::SetVector<mlir::Value>>
hoistInvariants(Builder &b, mlir::Block &body) {
  auto isOutside = [&](mlir::Value value) {
    return value.getParentBlock() != &body;
  };
  llvm::SetVector<mlir::Value> captured;
  for (mlir::Operation &op : llvm::make_early_inc_range(body)) {
    bool isYield = isa<tile::YieldOp>(op);
    if (!isYield && llvm::all_of(op.getOperands(), isOutside)) {
      op.remove();
      b.ops.insert(&op);
      continue;
    }
    if (!isYield && (!op.hasTrait<mlir::OpTrait::Elementwise>() ||
                     isa<mlir::ShapedType>(op.getResult(0).getType())))
      return b.fail(ErrorKind::Unsupported,
                    "the function of a reduction or scan must compute on "
                    "scalars, not on tiles");
    for (mlir::OpOperand &operand : op.getOpOperands()) {
      mlir::Value value = operand.get();
      if (mlir::matchPattern(value, mlir::m_Constant()))
        operand.set(
            mlir::OpBuilder(&op).clone(*value.getDefiningOp())->getResult(0));
      else if (isOutside(value))
        captured.insert(value);
    }
  }
  return captured;
}

/// Fills `region`, and returns the operands that go with it. A combiner is
/// closed, so each scalar that it captures becomes a further source, which it
/// reads and passes on from the later side: the earlier may be an identity.
static FailureOr<IRValues> buildCombiner(Builder &b, ArrayRef<Tile> sources,
                                         Combiner combine,
                                         mlir::Region &region) {
  mlir::Block &body = region.emplaceBlock();
  Tiles earlier, later;
  for (Tiles *side : {&earlier, &later})
    for (const Tile &source : sources)
      side->push_back(Tile::get(
          body.addArgument(b.getType(source.dtype), b.getLoc()), source.dtype));
  {
    mlir::OpBuilder::InsertionGuard guard(b.ops);
    b.ops.setInsertionPointToEnd(&body);
    IRValues yielded;
    for (const Tile &combined : TRY(combine(earlier, later)))
      yielded.push_back(b.materialize(combined));
    b.create<tile::YieldOp>(yielded);
  }
  TRY(checkIsStraight(b, body));

  IRValues operands = llvm::map_to_vector<2>(
      sources, [](const Tile &source) { return source.ir; });
  for (mlir::Value scalar : TRY(hoistInvariants(b, body))) {
    body.insertArgument(operands.size(), scalar.getType(), b.getLoc());
    mlir::Value inside = body.addArgument(scalar.getType(), b.getLoc());
    scalar.replaceUsesWithIf(inside, [&](mlir::OpOperand &use) {
      return use.getOwner()->getBlock() == &body;
    });
    body.back().insertOperands(operands.size(), inside);
    operands.push_back(b.create<tile::SplatOp>(
        mlir::RankedTensorType::get(sources[0].getShape(), scalar.getType()),
        scalar));
  }
  return operands;
}

static Tiles getResults(mlir::Operation *op, ArrayRef<Tile> sources) {
  Tiles results;
  for (auto [source, result] : llvm::zip(sources, op->getResults()))
    results.push_back(Tile::get(result, source.dtype));
  return results;
}

FailureOr<Tiles> buildReduction(Builder &b, ArrayRef<Tile> sources, Shape axes,
                                Combiner combine) {
  Shape shape(sources.front().getShape());
  llvm::erase_if(axes, [&](int64_t axis) { return shape[axis] == 1; });
  if (axes.empty())
    return Tiles(sources);
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape[axis] = 1;

  mlir::Region region;
  IRValues operands = TRY(buildCombiner(b, sources, combine, region));
  auto types = llvm::map_to_vector<2>(operands, [&](mlir::Value operand) {
    return mlir::Type(cast<mlir::ShapedType>(operand.getType()).clone(shape));
  });
  auto op = b.create<tile::ReduceOp>(types, operands, axes);
  op.getCombiner().takeBody(region);
  return getResults(op, sources);
}

FailureOr<Tiles> buildScan(Builder &b, ArrayRef<Tile> sources, int64_t axis,
                           ArrayRef<Tile> identities, bool isReversed,
                           Combiner combine) {
  mlir::Region region;
  IRValues operands = TRY(buildCombiner(b, sources, combine, region));
  if (sources.front().getShape()[axis] == 1)
    return Tiles(sources);
  llvm::SmallVector<mlir::Attribute, 2> starts;
  for (auto [index, operand] : llvm::enumerate(operands))
    starts.push_back(
        index < identities.size()
            ? b.getAttr(identities[index])
            : b.ops.getZeroAttr(mlir::getElementTypeOrSelf(operand)));
  auto op = b.create<tile::ScanOp>(mlir::ValueRange(operands).getTypes(),
                                   operands, unsigned(axis),
                                   b.ops.getArrayAttr(starts), isReversed);
  op.getCombiner().takeBody(region);
  return getResults(op, sources);
}

} // namespace tilec::frontend
