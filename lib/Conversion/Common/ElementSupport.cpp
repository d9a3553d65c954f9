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
    return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element);
  // What remains is arrays, whose elements are checked where they are read.
  return !isa<BuiltinDialect>(element.getDialect());
}

static bool takesEveryType(Operation *op) {
  using namespace arith;
  return isa<AddFOp, AddIOp, AndIOp, BitcastOp, CeilDivSIOp, CeilDivUIOp,
             CmpFOp, CmpIOp, ConstantOp, DivFOp, DivSIOp, DivUIOp, ExtFOp,
             ExtSIOp, ExtUIOp, FPToSIOp, FPToUIOp, FloorDivSIOp, MaxNumFOp,
             MaxSIOp, MaxUIOp, MaximumFOp, MinNumFOp, MinSIOp, MinUIOp,
             MinimumFOp, MulFOp, MulIOp, NegFOp, OrIOp, RemSIOp, RemUIOp,
             SIToFPOp, SelectOp, ShLIOp, ShRSIOp, ShRUIOp, SubFOp, SubIOp,
             TruncFOp, TruncIOp, UIToFPOp, XOrIOp, math::AbsFOp, math::AbsIOp,
             math::CeilOp, math::FloorOp, math::FmaOp, math::IsNaNOp,
             math::RsqrtOp, math::SqrtOp>(op);
}

static bool takesUpToFloat32(Operation *op) {
  return isa<arith::RemFOp, math::ExpOp, math::Exp2Op, math::LogOp,
             math::Log2Op, math::TanhOp>(op);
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
      return op->emitError()
             << "the type " << element << " is not supported yet";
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
                             << " is not supported yet";
  if (takesEveryType(op))
    return success();
  if (!takesUpToFloat32(op))
    return op->emitError() << "'" << op->getName() << "' is not supported yet";
  if (getElementTypeOrSelf(types.front()).isF64())
    return op->emitError() << "'" << op->getName()
                           << "' is not supported yet for float64; convert "
                              "its operands to float32";
  return success();
}

LogicalResult checkElementSupport(Operation *root) {
  WalkResult result = root->walk([](Operation *op) {
    return failed(check(op)) ? WalkResult::interrupt() : WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

} // namespace tilec
