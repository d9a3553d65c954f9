// The builtins that apply a kernel's own function of scalars to tiles.

#include "Builtins/Combiners.h"
#include "Triton/Arithmetic.h"
#include "Triton/Reductions.h"
#include "Values/Arithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend::triton {

/// Runs both sides of a branch that has no effects, and selects its results.
static void speculate(mlir::scf::IfOp branch) {
  if (!mlir::isMemoryEffectFree(branch))
    return;
  mlir::IRRewriter rewriter(branch);
  for (mlir::Region &side : branch->getRegions())
    for (mlir::Block &block : side)
      for (mlir::Operation &op :
           llvm::make_early_inc_range(block.without_terminator()))
        op.moveBefore(branch);
  llvm::SmallVector<mlir::Value> chosen;
  for (unsigned index : llvm::seq(branch.getNumResults()))
    chosen.push_back(mlir::arith::SelectOp::create(
        rewriter, branch.getLoc(), branch.getCondition(),
        branch.thenYield().getOperand(index),
        branch.elseYield().getOperand(index)));
  rewriter.replaceOp(branch, chosen);
}

/// Calls the argument `name` at the end of a block of its own, which is left
/// with no branches and no dead code if the function has no effects or loops.
static FailureOr<Tiles> callOnScalars(Call &call, StringRef name,
                                      ArrayRef<Tile> operands) {
  Builder &b = call.b;
  auto place = call.at(name);
  // A combiner cannot fail the launch.
  llvm::SaveAndRestore unchecked(b.hints.isDebug, false);
  Value result =
      TRY(b.invoke(call.get(name), Values(operands.begin(), operands.end())));
  const Compound *tuple = result.as(Compound::Tuple);
  Tiles scalars;
  for (const Value &item : tuple ? tuple->items : ArrayRef(result)) {
    if (!item.is<Tile>() || item.as<Tile>()->getRank() != 0)
      return b.fail(ErrorKind::Type,
                    "the function of {0}() must return scalars, not {1}",
                    call.callee, result);
    scalars.push_back(toTensor(*item.as<Tile>()));
  }

  auto keeper = b.create<tile::YieldOp>(llvm::map_to_vector<2>(
      scalars, [&](const Tile &scalar) { return b.materialize(scalar); }));
  mlir::Block &block = *keeper->getBlock();
  block.walk(speculate);
  for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (mlir::isOpTriviallyDead(&op))
      op.erase();
  for (auto [scalar, kept] : llvm::zip(scalars, keeper.getOperands()))
    scalar = Tile::get(kept, scalar.dtype);
  keeper.erase();
  return scalars;
}

/// The tile or the tiles of the argument `name`, broadcast together.
static FailureOr<Tiles> getSources(Call &call, StringRef name) {
  Tiles sources;
  Shape shape;
  for (auto [index, item] : llvm::enumerate(call.getItems(name))) {
    if (!item.is<Tile>())
      return call.reject(name, "tiles of numbers", index);
    sources.push_back(toTensor(*item.as<Tile>()));
    shape = TRY(call.b.getCommonShape(shape, sources.back().getShape()));
  }
  if (sources.empty())
    return call.reject(name, "one tile or more");
  for (Tile &source : sources)
    source = call.b.broadcast(source, shape);
  return sources;
}

static FailureOr<Tiles> combine(Call &call, ArrayRef<Tile> left,
                                ArrayRef<Tile> right) {
  Tiles operands(left);
  llvm::append_range(operands, right);
  Tiles combined = TRY(callOnScalars(call, "combine_fn", operands));
  if (combined.size() != left.size())
    return call.reject("combine_fn", "a function with a result for each tile");
  for (auto [result, operand] : llvm::zip(combined, left))
    result = convert(call.b, result, operand.dtype);
  return combined;
}

/// A tuple if the argument `input` is one.
static FailureOr<Value> pack(Call &call, ArrayRef<Tile> results) {
  if (!call.get("input").as(Compound::Tuple))
    return Value(results.front());
  return call.b.makeTuple(Values(results.begin(), results.end()));
}

static FailureOr<Value> callReduce(Call &call) {
  Tiles sources = TRY(getSources(call, "input"));
  Shape axes = TRY(getReducedAxes(call, "axis", sources[0].getRank()));
  Tiles results =
      TRY(buildReduction(call.b, sources, axes, [&](auto left, auto right) {
        return combine(call, left, right);
      }));
  for (Tile &result : results)
    result = TRY(dropAxes(call, result, axes));
  return pack(call, results);
}

/// The function has no identity, so a flag marks the elements that are real.
static FailureOr<Value> callScan(Call &call) {
  Builder &b = call.b;
  Tiles sources = TRY(getSources(call, "input")), identities;
  int64_t axis = TRY(call.getAxis("axis", sources[0].getRank()));
  sources.push_back(b.broadcast(Tile::getLoose(true), sources[0].getShape()));
  for (const Tile &source : sources)
    identities.push_back(Tile::getConstant(false, source.dtype));
  auto combineReal = [&](ArrayRef<Tile> earlier,
                         ArrayRef<Tile> later) -> FailureOr<Tiles> {
    Tiles results = TRY(combine(call, earlier.drop_back(), later.drop_back()));
    for (auto [result, alone] : llvm::zip(results, later))
      result = TRY(buildSelect(b, earlier.back(), result, alone));
    results.push_back(later.back());
    return results;
  };
  Tiles results = TRY(buildScan(b, sources, axis, identities,
                                TRY(getFlag(call, "reverse")), combineReal));
  return pack(call, ArrayRef(results).drop_back());
}

/// Copies `body`, which computes on scalars, so that it computes on tiles of
/// `shape`. `tiles` maps its arguments, and gains the rest.
static LogicalResult copyForTiles(Builder &b, mlir::Block &body, ShapeRef shape,
                                  mlir::IRMapping &tiles) {
  for (mlir::Operation &op : body) {
    bool isConstant = op.hasTrait<mlir::OpTrait::ConstantLike>();
    if ((!isConstant && !op.hasTrait<mlir::OpTrait::Elementwise>()) ||
        isa<mlir::ShapedType>(op.getResult(0).getType()))
      return b.fail(ErrorKind::Unsupported,
                    "the function of map_elementwise() can only compute on "
                    "scalars, with no loops or accesses to memory");
    auto type = mlir::RankedTensorType::get(shape, op.getResult(0).getType());
    for (mlir::Value operand : op.getOperands())
      if (!tiles.contains(operand))
        tiles.map(operand, b.create<tile::SplatOp>(
                               type.clone(operand.getType()), operand));
    mlir::Value result = b.ops.clone(op, tiles)->getResult(0);
    if (isConstant)
      tiles.map(op.getResult(0), b.create<tile::SplatOp>(type, result));
    else
      result.setType(type);
  }
  return llvm::success();
}

/// Which elements are taken together is unspecified, so each is taken `pack`
/// times, and the first of its results is kept.
static FailureOr<Value> callMap(Call &call) {
  Builder &b = call.b;
  Tiles sources = TRY(getSources(call, "args")), scalars, results;
  int64_t copies = TRY(call.getInteger("pack"));
  if (copies < 1 || copies > 64)
    return call.reject("pack", "1 to 64");
  Shape shape(sources[0].getShape());
  Shape held = shape.empty() ? Shape{1} : shape;
  mlir::Region region;
  mlir::Block &body = region.emplaceBlock();
  mlir::IRMapping tiles;
  for (const Tile &source : sources) {
    mlir::Value scalar = body.addArgument(b.getType(source.dtype), b.getLoc());
    tiles.map(scalar, b.materialize(source, held));
    scalars.append(copies, Tile::get(scalar, source.dtype));
  }
  {
    mlir::OpBuilder::InsertionGuard guard(b.ops);
    b.ops.setInsertionPointToEnd(&body);
    results = TRY(callOnScalars(call, "scalar_fn", scalars));
  }
  TRY(copyForTiles(b, body, held, tiles));
  Values mapped;
  for (size_t index = 0; index < results.size(); index += copies) {
    Tile result = Tile::get(tiles.lookupOrDefault(results[index].ir),
                            results[index].dtype);
    mapped.push_back(b.reshape(b.broadcast(result, held), shape));
  }
  return mapped.size() == 1 ? mapped.front() : b.makeTuple(mapped);
}

ArrayRef<Builtin> getFunctionalBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("reduce"), "input, axis, combine_fn, keep_dims=False", callReduce},
      {TL("associative_scan"), "input, axis, combine_fn, reverse=False",
       callScan},
      {TL("map_elementwise"), "scalar_fn, *args, pack=1", callMap}};
  return rows;
}

} // namespace tilec::frontend::triton
