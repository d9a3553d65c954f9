// Refuses what no GPU can run, and fits each product to the types that the
// target's instructions take.

#include "Instructions.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/Tile/FloatOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace tilec {
#define GEN_PASS_DEF_LEGALIZEFORGPU
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

static LogicalResult checkInput(Operation *op) {
  bool isKnown =
      isa<tile::TileDialect>(op->getDialect()) ||
      op->hasTrait<OpTrait::Elementwise>() ||
      isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::ConditionOp, scf::YieldOp>(
          op);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    isKnown =
        isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue());
  if (!isKnown)
    return emitError(op->getLoc(), "this '")
           << op->getName() << "' is not supported on GPUs";
  for (Type type : op->getResultTypes()) {
    auto tile = dyn_cast<RankedTensorType>(type);
    if (tile ? tile.getEncoding() || !tile::isTileShape(tile.getShape())
             : isa<ShapedType>(type))
      return emitError(op->getLoc()) << type << " is not a tile";
  }
  return success();
}

static Value convert(ImplicitLocOpBuilder &b, Value tile, Type element) {
  RankedTensorType from = getTileType(tile), to = from.clone(element);
  if (from == to)
    return tile;
  return tile::ConvertOp::create(
      b, to, tile, *tile::getFloatDType(from.getElementType()),
      *tile::getFloatDType(element), tile::Rounding::NearestEven);
}

/// Takes the first types, none of them narrower, that have an instruction.
static void widen(tile::MmaOp product) {
  ImplicitLocOpBuilder b(product.getLoc(), product);
  Type operand = getElementTypeOrSelf(product.getLhs());
  Type acc = getElementTypeOrSelf(product.getAcc());
  if (!isa<FloatType>(operand) || acc.isF64() || !product.getScales().empty())
    return;
  Type wider = operand.isTF32()                       ? b.getF32Type()
               : operand.getIntOrFloatBitWidth() == 8 ? b.getF16Type()
                                                      : operand;
  for (Type factors : {operand, wider})
    for (Type sums : {acc, Type(b.getF32Type())}) {
      if (findInstructions(product, factors, factors, sums).empty())
        continue;
      product.getLhsMutable().assign(convert(b, product.getLhs(), factors));
      product.getRhsMutable().assign(convert(b, product.getRhs(), factors));
      product.getAccMutable().assign(convert(b, product.getAcc(), sums));
      product.getResult().setType(product.getAcc().getType());
      b.setInsertionPointAfter(product);
      if (Value result = convert(b, product, acc); result != product)
        product.getResult().replaceAllUsesExcept(result,
                                                 result.getDefiningOp());
      return;
    }
}

/// The sum of a long loop is then as precise as float32.
static void addSeparately(tile::MmaOp product) {
  ImplicitLocOpBuilder b(product.getLoc(), product);
  Value acc = product.getAcc();
  product.getAccMutable().assign(arith::ConstantOp::create(
      b, product.getType(), b.getZeroAttr(product.getType())));
  b.setInsertionPointAfter(product);
  auto sum = arith::AddFOp::create(b, acc, product);
  product.getResult().replaceAllUsesExcept(sum, sum);
}

/// NVIDIA's instructions ignore the low bits of a tf32. So floats that are only
/// truncated for them are loaded as tf32, and need not pass through registers.
static void skipTruncation(tile::MmaOp product, Value operand) {
  SmallVector<Operation *> chain;
  tile::ConvertOp truncation;
  Operation *op = operand.getDefiningOp();
  for (; isa_and_present<tile::ReshapeOp, tile::PermuteOp, tile::ConvertOp>(op);
       op = op->getOperand(0).getDefiningOp()) {
    if (!op->hasOneUse() || (truncation && isa<tile::ConvertOp>(op)))
      return;
    if (truncation)
      chain.push_back(op);
    else
      truncation = dyn_cast<tile::ConvertOp>(op);
  }
  Type tf32 = getElementTypeOrSelf(operand);
  if (!truncation || truncation.getFrom() != DType::Float32 || !tf32.isTF32() ||
      truncation.getRounding() != tile::Rounding::Zero ||
      !isa_and_present<tile::LoadOp, tile::GatherOp>(op) || !op->hasOneUse() ||
      !padsWithZero(op) || !getTarget(op).has(Feature::LoadMatrix) ||
      findInstructions(product, tf32, tf32, product.getType().getElementType())
          .empty())
    return;
  auto part = op->getOperand(0).getDefiningOp<tile::SubarrayOp>();
  if (!part)
    return;

  ImplicitLocOpBuilder b(op->getLoc(), part);
  tile::ArrayType type = part.getType();
  Value array = b.clone(*part)->getResult(0);
  array.setType(tile::ArrayType::get(b.getContext(), tf32, type.getExtents(),
                                     type.getStrides(), type.getAlign(),
                                     type.getIndex(), type.getAliases(),
                                     type.getSelfOverlap()));
  op->setOperand(0, array);
  if (auto gather = dyn_cast<tile::GatherOp>(op))
    gather.getPaddingMutable().assign(
        arith::ConstantOp::create(b, b.getZeroAttr(tf32)));
  else
    cast<tile::LoadOp>(op).setPaddingAttr(b.getZeroAttr(tf32));
  chain.push_back(op);
  for (Operation *step : chain)
    step->getResult(0).setType(getTileType(step->getResult(0)).clone(tf32));
  truncation.replaceAllUsesWith(truncation.getSource());
  truncation.erase();
}

namespace {
struct LegalizeForGPUPass
    : tilec::impl::LegalizeForGPUBase<LegalizeForGPUPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    kernel.walk([](tile::ProbeOp op) { op.erase(); });
    if (failed(requireTarget(kernel)) || containsAny(kernel, [](Operation *op) {
          return failed(checkInput(op));
        }))
      return signalPassFailure();
    kernel.walk([](tile::MmaOp product) {
      widen(product);
      skipTruncation(product, product.getLhs());
      skipTruncation(product, product.getRhs());
      if (hasShortSums(product) &&
          !matchPattern(product.getAcc(), m_AnyZeroFloat()))
        addSeparately(product);
    });
  }
};
} // namespace
