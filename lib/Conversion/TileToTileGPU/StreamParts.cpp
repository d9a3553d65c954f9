// Makes the parts of a large tile one at a time, where they are extracted:
//
//     t = exp(load(x, 0, 131072))
//     for i in range(64):          ->   for i in range(64):
//       use(extract(t, i, 2048))          use(exp(load(x, i, 2048)))

#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/Tile/Remarks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <map>

namespace tilec {
#define GEN_PASS_DEF_STREAMPARTS
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// A smaller tile is cheaper to keep in registers than to make again.
constexpr int64_t minElements = 8192;
constexpr unsigned maxDepth = 256;

/// Column `i` is the bit of a tile's index that bit `i` of the part's number
/// fixes, or 0 if the tile is the same for both of its values.
using Cut = LinearMap;

static Cut getOperandCut(Operation *op, const Cut &cut) {
  return isa<tile::PermuteOp, tile::BroadcastOp>(op) ? getSourceMap(op)(cut)
                                                     : cut;
}

static RankedTensorType getPartType(Value tile, const Cut &cut) {
  RankedTensorType type = getTileType(tile);
  SmallVector<int64_t> shape(type.getShape());
  for (auto [axis, extent] : llvm::enumerate(shape))
    extent >>=
        std::popcount(cut.getSupport() & getAxisBits(type.getShape(), axis));
  return type.clone(shape);
}

/// Whether a part is one run along each axis, as a load or a count can give.
static bool isBox(Value tile, const Cut &cut) {
  ArrayRef<int64_t> shape = getTileType(tile).getShape();
  return llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
    Index bits = getAxisBits(shape, axis), fixed = bits & cut.getSupport();
    return !fixed || (bits & ~fixed) < (fixed & -fixed);
  });
}

namespace {
/// The part that one extraction takes.
class Part {
public:
  explicit Part(tile::ExtractOp op) : op(op), b(op.getLoc(), op) {}

  /// Null if it cannot be made without the whole, which then stays.
  Value make();

private:
  using Key = std::pair<const void *, std::vector<Index>>;

  bool canMake(Value tile, const Cut &cut, unsigned depth = 0);
  bool isOverwritten(tile::AccessOpInterface read);
  Value get(Value tile, const Cut &cut);
  Value getStart(Value tile, const Cut &cut, unsigned axis, int64_t unit);
  void moveToPart(tile::LoadOp load, Value whole, const Cut &cut);

  tile::ExtractOp op;
  ImplicitLocOpBuilder b;
  /// Null for a part that has been found possible, until it is made.
  std::map<Key, Value> parts;
};
} // namespace

bool Part::isOverwritten(tile::AccessOpInterface read) {
  Operation *last = read->getBlock()->findAncestorOpInBlock(*op);
  for (Operation *between = read; between != last;) {
    between = between->getNextNode();
    if (tile::mayBeWritten(read.getArray(), between))
      return true;
  }
  return false;
}

bool Part::canMake(Value tile, const Cut &cut, unsigned depth) {
  if (!isTile(tile) || !cut.getSupport() ||
      !parts.try_emplace({tile.getAsOpaquePointer(), cut.columns}).second)
    return true;
  Operation *source = tile.getDefiningOp();
  if (!source || depth == maxDepth)
    return false;
  if (isa<tile::LoadOp, tile::IotaOp>(source) && !isBox(tile, cut))
    return false;
  if (isa<tile::LoadOp, tile::GatherOp>(source)) {
    if (isOverwritten(cast<tile::AccessOpInterface>(source)))
      return false;
  } else if (!source->hasTrait<OpTrait::Elementwise>() &&
             !isa<arith::ConstantOp, tile::SplatOp, tile::IotaOp,
                  tile::ReshapeOp, tile::PermuteOp, tile::BroadcastOp>(
                 source)) {
    return false;
  }
  return llvm::all_of(source->getOperands(), [&](Value operand) {
    return canMake(operand, getOperandCut(source, cut), depth + 1);
  });
}

/// Where the part starts along `axis`, in steps of `unit` elements, as an i32.
Value Part::getStart(Value tile, const Cut &cut, unsigned axis, int64_t unit) {
  Index bits = getAxisBits(getTileType(tile).getShape(), axis);
  Type i32 = b.getI32Type();
  // Bits that move by the same distance move together.
  std::map<int, Index> masks;
  for (auto [from, column] : llvm::enumerate(cut.columns))
    if (column & bits)
      masks[int(llvm::Log2_64(column / (bits & -bits) / unit)) - int(from)] |=
          1U << from;
  Value start = getConstant(b, 0, i32);
  for (auto [shift, mask] : masks) {
    Value field =
        arith::AndIOp::create(b, op.getIndex(), getConstant(b, mask, i32));
    Value distance = getConstant(b, std::abs(shift), i32);
    field = shift < 0 ? b.createOrFold<arith::ShRUIOp>(field, distance)
                      : b.createOrFold<arith::ShLIOp>(field, distance);
    start = b.createOrFold<arith::AddIOp>(field, start);
  }
  return start;
}

/// `load` has the type of the part, and the indices of `whole`.
void Part::moveToPart(tile::LoadOp load, Value whole, const Cut &cut) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(load);
  for (auto [axis, index] : llvm::enumerate(load.getIndicesMutable())) {
    int64_t extent = load.getType().getDimSize(axis);
    int64_t count = getTileType(whole).getDimSize(axis) / extent;
    if (count == 1)
      continue;
    Type type = load.getArray().getType().getIndex() == 64
                    ? b.getI64Type()
                    : index.get().getType();
    Value origin = resize(b, index.get(), type);
    if (!load.getInElements()) {
      // Scaling must not wrap an index that is outside back into the array.
      auto limit =
          int64_t((uint64_t(1) << (type.getIntOrFloatBitWidth() - 1)) / count);
      origin = b.createOrFold<arith::MulIOp>(
          b.createOrFold<arith::MinUIOp>(origin, getConstant(b, limit, type)),
          getConstant(b, count, type));
    }
    Value start = getStart(whole, cut, axis, load.getInElements() ? 1 : extent);
    index.set(b.createOrFold<arith::AddIOp>(resize(b, start, type), origin));
  }
}

Value Part::get(Value tile, const Cut &cut) {
  if (!isTile(tile) || !cut.getSupport())
    return tile;
  Value &part = parts.at({tile.getAsOpaquePointer(), cut.columns});
  if (part)
    return part;
  Operation *source = tile.getDefiningOp();
  SmallVector<Value> operands =
      llvm::map_to_vector(source->getOperands(), [&](Value operand) {
        return get(operand, getOperandCut(source, cut));
      });
  Operation *copy = b.clone(*source);
  copy->setOperands(operands);
  RankedTensorType type = getPartType(tile, cut);
  part = copy->getResult(0);
  part.setType(type);
  if (auto constant = dyn_cast<arith::ConstantOp>(copy))
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).resizeSplat(type));
  if (auto load = dyn_cast<tile::LoadOp>(copy))
    moveToPart(load, tile, cut);
  if (isa<tile::IotaOp>(copy))
    part = arith::AddIOp::create(
        b, part, tile::SplatOp::create(b, type, getStart(tile, cut, 0, 1)));
  return part;
}

Value Part::make() {
  Cut cut = LinearMap::ofBits(
      getAxisBits(op.getSource().getType().getShape(), op.getAxis()));
  return canMake(op.getSource(), cut) ? get(op.getSource(), cut) : Value();
}

/// Erases `op`, and all that was computed for it alone.
static void eraseWithSources(Operation *op) {
  llvm::SetVector<Operation *> dead;
  for (dead.insert(op); !dead.empty();) {
    Operation *next = dead.pop_back_val();
    SmallVector<Value> operands(next->getOperands());
    next->erase();
    for (Value operand : operands)
      if (Operation *source = operand.getDefiningOp();
          source && isOpTriviallyDead(source))
        dead.insert(source);
  }
}

namespace {
struct StreamPartsPass : tilec::impl::StreamPartsBase<StreamPartsPass> {
  void runOnOperation() override {
    getOperation().walk([](tile::ExtractOp op) {
      if (op.getSource().getType().getNumElements() < minElements ||
          matchPattern(op.getIndex(), m_Constant()))
        return;
      Value part = Part(op).make();
      if (!part)
        return tile::missed(
            op, "All of this large tile is held while its parts are "
                "taken because it "
                "does not follow elementwise from loads of arrays "
                "that stay unchanged.");
      op.replaceAllUsesWith(part);
      eraseWithSources(op);
    });
  }
};
} // namespace
