#include "tilec/Dialect/TileGPU/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
/// Tiles that are reduced together, and so share a shape and a layout.
struct Partials {
  SmallVector<Value> tiles;

  template <typename Op>
  void change(OpBuilder &builder, Location loc, ArrayRef<int64_t> shape,
              const RegisterLayout &layout) {
    for (Value &tile : tiles) {
      Type type = withLayout(getTileType(tile).clone(shape), layout);
      tile = Op::create(builder, loc, TypeRange(type), ValueRange(tile));
    }
  }

  void reduce(OpBuilder &builder, tile::ReduceOp original,
              ArrayRef<int64_t> axes) {
    ArrayRef<int64_t> before = getTileType(tiles[0]).getShape();
    SmallVector<int64_t> after(before);
    for (int64_t axis : axes)
      after[axis] = 1;
    RegisterLayout layout =
        getLayout(tiles[0]).transform(getProjection(before, after));
    auto types = llvm::map_to_vector(tiles, [&](Value tile) -> Type {
      return withLayout(getTileType(tile).clone(after), layout);
    });
    auto reduce =
        tile::ReduceOp::create(builder, original.getLoc(), types, tiles, axes);
    IRMapping mapping;
    original.getCombiner().cloneInto(&reduce.getCombiner(), mapping);
    tiles = reduce.getResults();
  }
};
} // namespace

/// Gives every bit of the index an axis of its own, so that the bits held by
/// warps can be reduced apart from the others.
static void split(tile::ReduceOp op) {
  Value source = op.getSources().front();
  RegisterLayout layout = getLayout(source);
  Index reduced = 0;
  for (int64_t axis : op.getAxes())
    reduced |= getAxisBits(getTileType(source).getShape(), axis);
  Index acrossWarps = reduced & layout.warps.getSupport();
  if (!acrossWarps)
    return;

  SmallVector<int64_t> bits(std::popcount(layout.getSupport()), 2), first,
      second;
  for (int64_t axis = 0; axis < std::ssize(bits); ++axis)
    if (Index bit = getAxisBits(bits, axis); bit & reduced)
      (bit & acrossWarps ? second : first).push_back(axis);

  OpBuilder builder(op);
  Location loc = op.getLoc();
  Partials partials{op.getSources()};
  partials.change<tile::ReshapeOp>(builder, loc, bits, layout);
  partials.reduce(builder, op, first);

  ArrayRef<int64_t> shape = getTileType(partials.tiles[0]).getShape();
  RegisterLayout gathered = getLayout(partials.tiles[0]);
  Index moved = getProjection(bits, shape)(acrossWarps);
  gathered.registers = LinearMap::ofBits(moved) + gathered.registers;
  for (Index &column : gathered.warps.columns)
    column &= ~moved;
  partials.change<ConvertOp>(builder, loc, shape, gathered);
  partials.reduce(builder, op, second);

  Value result = op.getResult(0);
  partials.change<tile::ReshapeOp>(builder, loc, getTileType(result).getShape(),
                                   getLayout(result));
  op.replaceAllUsesWith(partials.tiles);
  op.erase();
}

void tilegpu::splitReductions(tile::KernelOp kernel) { kernel.walk(split); }

namespace {
struct SplitReductionsPass
    : tilegpu::impl::SplitReductionsBase<SplitReductionsPass> {
  void runOnOperation() override { splitReductions(getOperation()); }
};
} // namespace
