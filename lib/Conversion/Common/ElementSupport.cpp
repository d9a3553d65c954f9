#include "tilec/Conversion/Common/ElementEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tilec {

static bool isSupported(Type element) {
  if (auto integer = dyn_cast<IntegerType>(element))
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, integer.getWidth());
  if (isa<FloatType>(element))
    return tile::getFloatDType(element).has_value();
  // What remains is arrays, whose elements are checked where they are read.
  return !isa<BuiltinDialect>(element.getDialect());
}

static bool isKnown(Operation *op) {
  using namespace arith;
  return isa<AddFOp, AddIOp, AndIOp, BitcastOp, CeilDivSIOp, CeilDivUIOp,
             CmpFOp, CmpIOp, ConstantOp, DivFOp, DivSIOp, DivUIOp, ExtFOp,
             ExtSIOp, ExtUIOp, FPToSIOp, FPToUIOp, FloorDivSIOp, MaxNumFOp,
             MaxSIOp, MaxUIOp, MaximumFOp, MinNumFOp, MinSIOp, MinUIOp,
             MinimumFOp, MulFOp, MulIOp, NegFOp, OrIOp, RemSIOp, RemUIOp,
             SIToFPOp, SelectOp, ShLIOp, ShRSIOp, ShRUIOp, SubFOp, SubIOp,
             RemFOp, TruncFOp, TruncIOp, UIToFPOp, XOrIOp>(op) ||
         isa<math::AbsFOp, math::AbsIOp, math::Atan2Op, math::CeilOp,
             math::CopySignOp, math::CosOp, math::CoshOp, math::ExpOp,
             math::Exp2Op, math::FloorOp, math::FmaOp, math::IPowIOp,
             math::IsNaNOp, math::LogOp, math::Log2Op, math::PowFOp,
             math::RsqrtOp, math::SinOp, math::SinhOp, math::SqrtOp,
             math::TanOp, math::TanhOp, math::ExpM1Op, math::Log1pOp,
             math::RoundOp, math::RoundEvenOp, math::TruncOp>(op);
}

static bool isRestrictedFloat(Type type) {
  std::optional<DType> dtype = tile::getFloatDType(type);
  return dtype && isRestricted(*dtype);
}

static LogicalResult check(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, op->getOperandTypes());
  for (Region &region : op->getRegions())
    if (!region.empty())
      llvm::append_range(types, region.getArgumentTypes());
  for (Type type : types) {
    Type element =
        isa<RankedTensorType>(type) ? getElementTypeOrSelf(type) : type;
    if (!isSupported(element))
      return op->emitError() << "the type " << element << " is not supported";
  }
  if (!isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()))
    return success();

  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (!isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue()))
      return op->emitError("a constant tile must have one value throughout");
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    if (auto mode = narrowing.getRoundingmode();
        mode && *mode != arith::RoundingMode::to_nearest_even)
      return op->emitError() << "the rounding mode " << stringifyEnum(*mode)
                             << " needs 'tile.convert'";
  if (!isKnown(op))
    return op->emitError() << "'" << op->getName() << "' is not supported";
  const auto *restricted = llvm::find_if(types, isRestrictedFloat);
  if (restricted != types.end() &&
      !isa<arith::ConstantOp, arith::SelectOp>(op) &&
      !(isa<arith::BitcastOp>(op) && tile::getElementBytes(*restricted) == 1))
    return op->emitError() << "'" << op->getName() << "' does not take "
                           << *restricted << "; use 'tile.convert'";
  return success();
}

LogicalResult checkElementSupport(Operation *root) {
  WalkResult result = root->walk([](Operation *op) {
    return failed(check(op)) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

} // namespace tilec
