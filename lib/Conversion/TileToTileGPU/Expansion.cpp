#include "Expansion.h"
#include "Instructions.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

namespace tilec {
#define GEN_PASS_DEF_EXPANDFORGPU
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// A thread may have to hold every position that an extraction chooses from.
constexpr int64_t maxPositions = 32;

using Tiles = SmallVector<Value, 2>;

namespace {
/// Builds in front of the operation that is being replaced.
class Expander {
public:
  explicit Expander(Operation *op) : b(op->getLoc(), op) {}

  Tiles expand(tile::ScanOp op);
  Value expand(tile::ExtractOp op);
  Value expand(tile::AtomicOp op, int64_t rows);

private:
  Tiles sumBefore(tile::ScanOp op, const Tiles &tiles);
  Tiles combine(tile::ScanOp op, const Tiles &earlier, const Tiles &later);

  Value getConstant(int32_t value) {
    return arith::ConstantOp::create(b, b.getI32IntegerAttr(value));
  }
  Value splat(Value scalar, ArrayRef<int64_t> shape) {
    return tile::SplatOp::create(
        b, RankedTensorType::get(shape, scalar.getType()), scalar);
  }
  Value reshape(Value tile, ArrayRef<int64_t> shape) {
    return b.createOrFold<tile::ReshapeOp>(getTileType(tile).clone(shape),
                                           tile);
  }
  Value broadcast(Value tile, ArrayRef<int64_t> shape) {
    return tile::BroadcastOp::create(b, getTileType(tile).clone(shape), tile);
  }
  Value extract(Value tile, Value index, unsigned axis);
  Value isAt(int32_t position, unsigned axis, ArrayRef<int64_t> shape);

  ImplicitLocOpBuilder b;
};
} // namespace

static ArrayRef<int64_t> getShape(Value tile) {
  return getTileType(tile).getShape();
}

/// The extents before `axis` as one, then that of `axis`, then those after it.
static std::array<int64_t, 3> splitAround(Value tile, unsigned axis) {
  ArrayRef<int64_t> shape = getShape(tile);
  return {ShapedType::getNumElements(shape.take_front(axis)), shape[axis],
          ShapedType::getNumElements(shape.drop_front(axis + 1))};
}

Value Expander::extract(Value tile, Value index, unsigned axis) {
  SmallVector<int64_t> shape(getShape(tile));
  shape[axis] = 1;
  return tile::ExtractOp::create(b, getTileType(tile).clone(shape), tile, index,
                                 axis);
}

Value Expander::isAt(int32_t position, unsigned axis, ArrayRef<int64_t> shape) {
  Value iota = tile::IotaOp::create(
      b, RankedTensorType::get(shape[axis], b.getI32Type()));
  Value matches =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, iota,
                            splat(getConstant(position), shape[axis]));
  SmallVector<int64_t> alone(shape.size(), 1);
  alone[axis] = shape[axis];
  return broadcast(reshape(matches, alone), shape);
}

/// The combiner of `op`, applied to whole tiles.
Tiles Expander::combine(tile::ScanOp op, const Tiles &earlier,
                        const Tiles &later) {
  Block &body = op.getCombiner().front();
  ArrayRef<int64_t> shape = getShape(later.front());
  IRMapping mapping;
  mapping.map(body.getArguments(), llvm::concat<const Value>(earlier, later));
  for (Operation &step : body.without_terminator()) {
    Value result = b.clone(step, mapping)->getResult(0);
    if (step.hasTrait<OpTrait::ConstantLike>())
      mapping.map(step.getResult(0), splat(result, shape));
    else
      result.setType(RankedTensorType::get(shape, result.getType()));
  }
  return llvm::map_to_vector<2>(body.back().getOperands(), [&](Value yielded) {
    return mapping.lookup(yielded);
  });
}

/// For each element, the combination of all that come before it along axis 1.
/// Neighbours are combined in pairs, the pairs are scanned in the same way, and
/// the later of each pair adds the earlier:
///
///     a b c d   ->   ab cd   ->   1 ab   ->   1 a ab abc
///
/// Each step takes one bit of the index, so its layout alone decides whether it
/// stays in a thread, shuffles, or goes through shared memory.
Tiles Expander::sumBefore(tile::ScanOp op, const Tiles &tiles) {
  ArrayRef<int64_t> shape = getShape(tiles.front());
  Tiles sums;
  if (shape[1] == 1) {
    for (TypedAttr identity : op.getIdentities().getAsRange<TypedAttr>())
      sums.push_back(splat(arith::ConstantOp::create(b, identity), shape));
    return sums;
  }

  int64_t pairs[] = {shape[0], shape[1] / 2, 2, shape.back()};
  int32_t first = op.getReverse() ? 1 : 0;
  Tiles earlier, later;
  for (Value tile : tiles) {
    tile = reshape(tile, pairs);
    earlier.push_back(extract(tile, getConstant(first), 2));
    if (pairs[1] > 1)
      later.push_back(extract(tile, getConstant(1 - first), 2));
  }
  Tiles beforePair =
      sumBefore(op, pairs[1] > 1 ? combine(op, earlier, later) : earlier);
  Tiles beforeLater = combine(op, beforePair, earlier);
  Value isEarlier = isAt(first, 2, pairs);
  for (auto [x, y] : llvm::zip_equal(beforePair, beforeLater)) {
    Value ifEarlier = broadcast(x, pairs), ifLater = broadcast(y, pairs);
    sums.push_back(reshape(
        arith::SelectOp::create(b, isEarlier, ifEarlier, ifLater), shape));
  }
  return sums;
}

Tiles Expander::expand(tile::ScanOp op) {
  Tiles sources = op.getSources(), lines;
  for (Value source : sources)
    lines.push_back(reshape(source, splitAround(source, op.getAxis())));
  Tiles before = sumBefore(op, lines);
  for (Value &sum : before)
    sum = reshape(sum, getShape(sources.front()));
  return combine(op, before, sources);
}

/// The highest bits of the index go first, since registers tend to hold them.
Value Expander::expand(tile::ExtractOp op) {
  auto [outer, left, inner] = splitAround(op.getSource(), op.getAxis());
  Value tile = op.getSource();
  while (left > 1) {
    int64_t positions = std::min(left, maxPositions);
    left /= positions;
    Value index = b.createOrFold<arith::ShRUIOp>(
        op.getIndex(), getConstant(llvm::Log2_64(left)));
    tile = extract(reshape(tile, {outer, positions, left * inner}), index, 1);
  }
  return reshape(tile, op.getType().getShape());
}

/// Threads that held copies of an element could not all perform its access.
/// So the tile becomes the first of several rows, the others are masked, and
/// extracting that row hands its result to all.
Value Expander::expand(tile::AtomicOp op, int64_t rows) {
  SmallVector<int64_t> row(op.getType().getShape());
  row.insert(row.begin(), 1);
  SmallVector<int64_t> shape = row;
  shape.front() = rows;
  IRMapping mapping;
  for (Value operand : op->getOperands())
    if (isa<RankedTensorType>(operand.getType()))
      mapping.map(operand, broadcast(reshape(operand, row), shape));
  Value mask = isAt(0, 0, shape);
  if (op.getMask())
    mask = arith::AndIOp::create(b, mask, mapping.lookup(op.getMask()));

  auto wide = cast<tile::AtomicOp>(b.clone(*op, mapping));
  wide.getMaskMutable().assign(mask);
  wide.getResult().setType(op.getType().clone(shape));
  return reshape(extract(wide, getConstant(0), 0), op.getType().getShape());
}

static void replace(Operation *op, ValueRange results) {
  op->replaceAllUsesWith(results);
  op->erase();
}

void tilegpu::expandOperations(tile::KernelOp kernel) {
  BlockShape block = getBlockShape(kernel);
  kernel.walk([&](Operation *op) {
    if (auto scan = dyn_cast<tile::ScanOp>(op))
      return replace(op, Expander(op).expand(scan));
    if (auto atomic = dyn_cast<tile::AtomicOp>(op); atomic && !op->use_empty())
      if (int64_t rows =
              block.getNumThreads() / atomic.getType().getNumElements();
          rows > 1)
        replace(op, Expander(op).expand(atomic, rows));
  });
  kernel.walk([](tile::ExtractOp op) {
    if (getShape(op.getSource())[op.getAxis()] > maxPositions)
      replace(op, Expander(op).expand(op));
  });
}

namespace {
struct ExpandForGPUPass : tilec::impl::ExpandForGPUBase<ExpandForGPUPass> {
  void runOnOperation() override {
    if (failed(requireSchedule(getOperation())))
      return signalPassFailure();
    expandOperations(getOperation());
  }
};
} // namespace
