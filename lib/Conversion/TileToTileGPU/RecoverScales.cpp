#include "Instructions.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/Tile/FloatOps.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/LoopEditor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace tilec {
#define GEN_PASS_DEF_RECOVERSCALES
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {

/// A tile, and the map to its indices from those of a product's operand.
struct Source {
  /// Goes back through views.
  Source skipViews() const;
  /// One step back, through an elementwise operation.
  Source getOperand(unsigned number) const {
    return Source{tile.getDefiningOp()->getOperand(number), map}.skipViews();
  }
  template <typename Op>
  Op getMaker() const {
    return tile.getDefiningOp<Op>();
  }

  Value tile;
  LinearMap map;
};

/// An operand, as narrow floats and their scales.
struct Scaled {
  Source elements;
  Source scales;
};

} // namespace

Source Source::skipViews() const {
  Source source = *this;
  while (isa_and_present<tile::ReshapeOp, tile::PermuteOp, tile::BroadcastOp>(
      source.tile.getDefiningOp())) {
    Operation *view = source.tile.getDefiningOp();
    source = {view->getOperand(0), getSourceMap(view)(source.map)};
  }
  return source;
}

/// The bytes whose low and high halves are `nibbles`, if its index has `bit`.
static std::optional<Source> findBytes(const Source &nibbles, Index bit) {
  auto isConstant = [](const Source &source, uint64_t wanted) {
    APInt value;
    return matchPattern(source.tile, m_ConstantInt(&value)) && value == wanted;
  };
  if (!nibbles.getMaker<arith::AndIOp>() ||
      !isConstant(nibbles.getOperand(1), 15))
    return std::nullopt;
  Source shifted = nibbles.getOperand(0);
  if (!shifted.getMaker<arith::ShRUIOp>() ||
      !shifted.getOperand(1).getMaker<arith::MulIOp>())
    return std::nullopt;
  Source shifts = shifted.getOperand(1), count = shifts.getOperand(0);
  if (count.getMaker<arith::TruncIOp>())
    count = count.getOperand(0);
  if (!isConstant(shifts.getOperand(1), 4) || !count.getMaker<tile::IotaOp>() ||
      count.map.getSupport() != 1 || count.map(bit) != 1)
    return std::nullopt;
  return shifted.getOperand(0);
}

/// Whether `source` has one element for every `block` along k, which has the
/// stride `step`, and nothing else.
static bool coversBlocks(const Source &source, Index step, Index block) {
  LinearMap others = LinearMap::ofBits((source.map.getNumInputs() - 1) &
                                       ~((block - 1) * step));
  return source.map(LinearMap::ofBits((block - 1) * step)).getSupport() == 0 &&
         source.map(others).getRank() == others.size() &&
         getTileType(source.tile).getNumElements() == others.getNumInputs();
}

static std::optional<Scaled> findScaled(Value operand, Index step) {
  Source product =
      Source{operand,
             LinearMap::ofBits(getTileType(operand).getNumElements() - 1)}
          .skipViews();
  auto multiply = product.getMaker<arith::MulFOp>();
  if (!multiply || !bitEnumContainsAll(multiply.getFastmath(),
                                       arith::FastMathFlags::reassoc))
    return std::nullopt;
  Source elements = product.getOperand(0), scales = product.getOperand(1);
  bool hasNoSign = scales.getMaker<math::AbsFOp>();
  if (hasNoSign)
    scales = scales.getOperand(0);
  auto widen = elements.getMaker<tile::ConvertOp>(),
       widenScales = scales.getMaker<tile::ConvertOp>();
  if (!widen || !widenScales ||
      widenScales.getFrom() !=
          (hasNoSign ? DType::Float8E4M3FN : DType::Float8E8M0FNU))
    return std::nullopt;

  bool isPacked = widen.getFrom() == DType::Float4E2M1FN;
  std::optional<Source> narrow = elements.getOperand(0);
  if (isPacked)
    narrow = findBytes(*narrow, step);
  else if (widen.getFrom() != DType::Float8E4M3FN &&
           widen.getFrom() != DType::Float8E5M2)
    return std::nullopt;
  scales = scales.getOperand(0);
  Index block = getTileType(operand).getNumElements() /
                getTileType(scales.tile).getNumElements();
  if (!narrow || block < 2 || !coversBlocks(*narrow, step, isPacked ? 2 : 1) ||
      !coversBlocks(scales, step, block))
    return std::nullopt;
  return Scaled{*narrow, scales};
}

/// `source` in the order of `operand`, with as much of its k as it has.
static Value arrange(ImplicitLocOpBuilder &b, const Source &source,
                     Value operand, unsigned depthAxis) {
  RankedTensorType type = getTileType(source.tile);
  SmallVector<int64_t> shape(getTileType(operand).getShape());
  shape[depthAxis] = type.getNumElements() / shape[1 - depthAxis];

  // Bits that stay neighbours make one axis, from the slowest on.
  SmallVector<std::pair<Index, int64_t>> runs;
  for (Index bit : source.map.without(0).columns) {
    if (runs.empty() || runs.front().first * runs.front().second != bit)
      runs.insert(runs.begin(), {bit, 1});
    runs.front().second *= 2;
  }
  SmallVector<std::pair<Index, int64_t>> stored = runs;
  llvm::sort(stored, std::greater<>());
  auto getExtents = [](auto &axes) {
    return llvm::to_vector(llvm::make_second_range(axes));
  };
  Value tile = b.createOrFold<tile::ReshapeOp>(type.clone(getExtents(stored)),
                                               source.tile);
  if (stored != runs)
    tile = tile::PermuteOp::create(
        b, type.clone(getExtents(runs)), tile,
        llvm::map_to_vector(runs, [&](auto run) -> int64_t {
          return llvm::find(stored, run) - stored.begin();
        }));
  return b.createOrFold<tile::ReshapeOp>(type.clone(shape), tile);
}

static void recoverScales(tile::MmaOp product) {
  Value lhs = product.getLhs(), rhs = product.getRhs();
  std::optional<Scaled> left = findScaled(lhs, 1),
                        right = findScaled(rhs, getTileType(rhs).getDimSize(1));
  if (!left || !right)
    return;
  ImplicitLocOpBuilder b(product.getLoc(), product);
  SmallVector<Value, 2> scales = {arrange(b, left->scales, lhs, 1),
                                  arrange(b, right->scales, rhs, 0)};
  lhs = arrange(b, left->elements, lhs, 1);
  rhs = arrange(b, right->elements, rhs, 0);
  auto scaled = tile::MmaOp::create(
      b, product.getType(), lhs, rhs, product.getAcc(), scales,
      /*lhs_unsigned=*/false, /*rhs_unsigned=*/false, /*fast_acc=*/false,
      /*paired=*/false);
  bool areAlike =
      getElementTypeOrSelf(lhs) == getElementTypeOrSelf(rhs) &&
      getElementTypeOrSelf(scales[0]) == getElementTypeOrSelf(scales[1]) &&
      getTileType(scales[0]).getDimSize(1) ==
          getTileType(scales[1]).getDimSize(0);
  if (areAlike && !getInstructions(scaled).empty())
    return product.replaceAllUsesWith(scaled.getResult());
  scaled.erase();
  tile::missed(product,
               "This product widens its operands because no instruction takes "
               "these scales in tiles of this shape. Use one dtype for both, "
               "and 128 or more on every side.");
}

namespace {
struct RecoverScalesPass : tilec::impl::RecoverScalesBase<RecoverScalesPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    if (llvm::none_of(
            getTarget(kernel).getInstructions().getAsRange<InstructionAttr>(),
            std::mem_fn(&InstructionAttr::getScales)))
      return;
    kernel.walk(recoverScales);
    removeDeadCode(kernel);
  }
};
} // namespace
