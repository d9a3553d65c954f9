#include "Values/Builder.h"

#include "Limits.h"
#include "Values/Fold.h"
#include "tilec/Dialect/Tile/FloatOps.h"
#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Support/ByteFloat.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace arith = mlir::arith;

namespace tilec::frontend {

LogicalResult Builder::spend(size_t cost) {
  steps += cost;
  if (steps > maxSteps)
    return fail(ErrorKind::Recursion,
                "the kernel takes more than {0} steps to evaluate, with its "
                "helpers inlined",
                maxSteps);
  if (isStackNearlyFull())
    return fail(ErrorKind::Recursion,
                "this is nested too deeply; split it into steps");
  return llvm::success();
}

Object Builder::save(std::shared_ptr<HostObject> object) {
  return {new (objects.Allocate()) std::shared_ptr(std::move(object))};
}

FailureOr<Tile> Builder::makeLoose(Number number) {
  const Integer *value = std::get_if<Integer>(&number);
  if (value && !fits(*value, DType::Int64) && !fits(*value, DType::UInt64))
    return fail(ErrorKind::Value, "this integer does not fit in 64 bits");
  return Tile::getLoose(number);
}

FailureOr<Value> Builder::makeCompound(Compound::Kind kind,
                                       llvm::ArrayRef<Value> items) {
  size_t weight = items.size();
  uint16_t depth = 1;
  for (const Value &item : items) {
    if (const auto *inner = item.as<Compound>()) {
      weight += inner->weight;
      depth = std::max<uint16_t>(depth, inner->depth + 1);
    }
  }
  if (weight > maxTupleItems || depth > maxTupleDepth)
    return fail(ErrorKind::Value,
                "a tuple may hold {0} items in all, nested {1} deep",
                maxTupleItems, maxTupleDepth);
  TRY(spend(items.size()));
  return Value(
      Compound{kind, depth, static_cast<uint32_t>(weight), items.copy(arena)});
}

Value Builder::mapLeaves(const Value &value,
                         llvm::function_ref<Value(const Value &)> replace) {
  if (value.is<Tile>() || value.is<Array>())
    return replace(value);
  const auto *compound = value.as<Compound>();
  if (!compound)
    return value;
  steps += compound->items.size();
  llvm::MutableArrayRef<Value> items =
      llvm::ArrayRef(compound->items).copy(arena);
  for (Value &item : items)
    item = mapLeaves(item, replace);
  return Compound{compound->kind, compound->depth, compound->weight, items};
}

mlir::Location Builder::getLoc() {
  mlir::StringAttr &file = fileNames[place.source];
  if (!file)
    file = ops.getStringAttr(place.source->file);
  return mlir::FileLineColLoc::get(file, place.span.line, place.span.column);
}

mlir::Type Builder::getType(DType dtype, ShapeRef shape) {
  if (!shape.empty())
    return mlir::RankedTensorType::get(shape, getType(dtype));
  return tile::getElementType(ops.getContext(), dtype);
}

mlir::TypedAttr Builder::getAttr(const Tile &constant) {
  mlir::Type type = getType(constant.dtype);
  if (isa<mlir::FloatType>(type))
    return ops.getFloatAttr(type, toDouble(constant.number));
  const ByteFloat *format = ByteFloat::get(constant.dtype);
  auto bits = format ? format->encode(toDouble(constant.number))
                     : static_cast<uint64_t>(toInteger(constant.number));
  return ops.getIntegerAttr(
      type, llvm::APInt(64, bits).trunc(type.getIntOrFloatBitWidth()));
}

mlir::Value Builder::materialize(const Tile &tile) {
  return tile.ir ? tile.ir : create<arith::ConstantOp>(getAttr(tile));
}

void Builder::failLaunchIf(const Tile &condition, const llvm::Twine &message) {
  auto branch = create<mlir::scf::IfOp>(materialize(condition));
  mlir::OpBuilder::InsertionGuard guard(ops);
  ops.setInsertionPointToStart(branch.thenBlock());
  create<tile::FailOp>(message.str(), /*terse=*/true);
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

LogicalResult Builder::checkSize(ShapeRef shape) {
  if (shape.size() > maxTileRank)
    return fail(ErrorKind::Type, "a tile may have {0} axes, not {1}",
                maxTileRank, shape.size());
  if (!shape.empty() && !tile::isTileShape(shape))
    return fail(ErrorKind::Type,
                "a tile of shape {0} has more than the {1} elements allowed",
                shape, tile::maxTileElements);
  return llvm::success();
}

static Shape padToRank(ShapeRef shape, size_t rank) {
  Shape padded(rank - shape.size(), 1);
  llvm::append_range(padded, shape);
  return padded;
}

FailureOr<Shape> Builder::getCommonShape(ShapeRef first, ShapeRef second) {
  size_t rank = std::max(first.size(), second.size());
  Shape common = padToRank(first, rank), other = padToRank(second, rank);
  for (auto [extent, otherExtent] : llvm::zip(common, other)) {
    if (extent != otherExtent && extent != 1 && otherExtent != 1)
      return fail(ErrorKind::Type,
                  "the shapes {0} and {1} cannot be broadcast together", first,
                  second);
    extent = std::max(extent, otherExtent);
  }
  TRY(checkSize(common));
  return common;
}

LogicalResult Builder::checkBroadcast(const Tile &tile, ShapeRef shape,
                                      llvm::StringRef role) {
  bool matches = tile.getRank() <= shape.size();
  for (auto [from, to] :
       llvm::zip(llvm::reverse(tile.getShape()), llvm::reverse(shape)))
    matches &= from == to || from == 1;
  if (matches)
    return llvm::success();
  return fail(ErrorKind::Type,
              "{0} has the shape {1}, which cannot be broadcast to {2}", role,
              tile.getShape(), shape);
}

Tile Builder::broadcast(const Tile &tile, ShapeRef shape) {
  if (tile.getShape() == shape)
    return tile;
  auto type = cast<mlir::RankedTensorType>(getType(tile.dtype, shape));
  mlir::Value result;
  if (tile.isConstant()) {
    mlir::Attribute element = getAttr(tile);
    result =
        create<arith::ConstantOp>(mlir::DenseElementsAttr::get(type, element));
  } else if (tile.getRank() == 0) {
    result = create<tile::SplatOp>(type, tile.ir);
  } else {
    result = reshape(tile, padToRank(tile.getShape(), shape.size())).ir;
    if (result.getType() != type)
      result = create<tile::BroadcastOp>(type, result);
  }
  return Tile::get(result, tile.dtype);
}

Tile Builder::reshape(const Tile &tile, ShapeRef shape) {
  if (tile.getRank() == 0 || tile.getShape() == shape)
    return broadcast(tile, shape);
  mlir::Type type = getType(tile.dtype, shape);
  if (shape.empty())
    return Tile::get(create<tile::ItemOp>(type, tile.ir), tile.dtype);
  return Tile::get(create<tile::ReshapeOp>(type, tile.ir), tile.dtype);
}

Tile Builder::permute(const Tile &tile, ShapeRef axes) {
  if (llvm::is_sorted(axes))
    return tile;
  Shape shape;
  for (int64_t axis : axes)
    shape.push_back(tile.getShape()[axis]);
  return Tile::get(
      create<tile::PermuteOp>(getType(tile.dtype, shape), tile.ir, axes),
      tile.dtype);
}

} // namespace tilec::frontend
