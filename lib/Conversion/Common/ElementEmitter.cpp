#include "tilec/Conversion/Common/ElementEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace tilec {

Type *ElementEmitter::getType(mlir::Type type) const {
  type = mlir::getElementTypeOrSelf(type);
  if (type.isF16())
    return b.getHalfTy();
  if (type.isF32() || type.isTF32())
    return b.getFloatTy();
  if (type.isF64())
    return b.getDoubleTy();
  return b.getIntNTy(type.getIntOrFloatBitWidth());
}

Constant *ElementEmitter::getConstant(mlir::Attribute value) const {
  if (auto splat = dyn_cast<mlir::SplatElementsAttr>(value))
    value = splat.getSplatValue<mlir::Attribute>();
  if (auto integer = dyn_cast<mlir::IntegerAttr>(value))
    return b.getInt(integer.getValue());
  auto real = cast<mlir::FloatAttr>(value);
  Type *type = getType(real.getType());
  if (type->isIntegerTy())
    return b.getInt(real.getValue().bitcastToAPInt());
  if (real.getType().isTF32())
    return ConstantFP::get(type, real.getValueAsDouble());
  return ConstantFP::get(b.getContext(), real.getValue());
}

Value *ElementEmitter::emit(mlir::Operation *op, ValuesRef operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return getConstant(constant.getValue());
  if (isa<arith::SelectOp>(op))
    return b.CreateSelect(operands[0], operands[1], operands[2]);
  if (auto rounded = dyn_cast<tile::RoundedOp>(op))
    return emitRounded(rounded, operands);
  if (Value *converted = emitCast(op, operands[0]))
    return converted;
  if (mlir::getElementTypeOrSelf(op->getOperand(0)).isInteger())
    return emitIntegerOp(op, operands);
  return emitFloatOp(op, operands);
}

Values ElementEmitter::emitCombiner(mlir::Region &body, ValuesRef lhs,
                                    ValuesRef rhs) {
  SmallDenseMap<mlir::Value, Value *, 16> values;
  for (auto [index, argument] : enumerate(body.getArguments()))
    values[argument] =
        index < lhs.size() ? lhs[index] : rhs[index - lhs.size()];

  auto *vector = dyn_cast<VectorType>(lhs.front()->getType());
  auto lookup = [&](mlir::Value operand) {
    Value *value = values.lookup(operand);
    // The body is closed but for constants, which folding may have hoisted.
    if (!value)
      value =
          getConstant(operand.getDefiningOp<arith::ConstantOp>().getValue());
    if (vector && !value->getType()->isVectorTy())
      return b.CreateVectorSplat(vector->getElementCount(), value);
    return value;
  };
  for (mlir::Operation &op : body.front().without_terminator())
    values[op.getResult(0)] =
        emit(&op, Values(map_range(op.getOperands(), lookup)));
  return Values(map_range(body.front().back().getOperands(), lookup));
}

/// Returns null if `op` is not a conversion.
Value *ElementEmitter::emitCast(mlir::Operation *op, Value *x) {
  Type *element = getType(op->getResult(0).getType());
  Type *type = x->getType()->getWithNewType(element);
  if (isa<arith::ExtSIOp>(op))
    return b.CreateSExt(x, type);
  if (isa<arith::ExtUIOp>(op))
    return b.CreateZExt(x, type);
  if (isa<arith::TruncIOp>(op))
    return b.CreateTrunc(x, type);
  if (isa<arith::BitcastOp>(op))
    return b.CreateBitCast(x, type);
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return emitFloatCast(x, element);
  if (auto convert = dyn_cast<tile::ConvertOp>(op))
    return emitConversion(x, convert.getFrom(), convert.getTo(),
                          convert.getRounding());

  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    Type *wide =
        element->isDoubleTy() ? type : type->getWithNewType(b.getFloatTy());
    return emitFloatCast(isa<arith::SIToFPOp>(op) ? b.CreateSIToFP(x, wide)
                                                  : b.CreateUIToFP(x, wide),
                         element);
  }
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    if (x->getType()->getScalarSizeInBits() == 16)
      x = emitFloatCast(x, b.getFloatTy());
    // Out of range, LLVM's result is poison, and it could become an index.
    return b.CreateFreeze(isa<arith::FPToSIOp>(op) ? b.CreateFPToSI(x, type)
                                                   : b.CreateFPToUI(x, type));
  }
  return nullptr;
}

} // namespace tilec
