#include "tilec/Dialect/Tile/FloatOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tile;

namespace tilec::tile {
static bool namesFloat(Attribute attribute) {
  auto name = dyn_cast<StringAttr>(attribute);
  std::optional<DType> dtype =
      name ? parseDType(name.getValue()) : std::nullopt;
  return dtype && isFloat(*dtype);
}
} // namespace tilec::tile

#include "tilec/Dialect/Tile/FloatEnums.cpp.inc"

#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/FloatOps.cpp.inc"

Type tile::getElementType(MLIRContext *context, DType dtype) {
  switch (dtype) {
  case DType::Bool:
    return IntegerType::get(context, 1);
  case DType::Float16:
    return Float16Type::get(context);
  case DType::BFloat16:
    return BFloat16Type::get(context);
  case DType::Float32:
    return Float32Type::get(context);
  case DType::Float64:
    return Float64Type::get(context);
  case DType::TFloat32:
    return FloatTF32Type::get(context);
  case DType::Float8E4M3FN:
    return Float8E4M3FNType::get(context);
  case DType::Float8E5M2:
    return Float8E5M2Type::get(context);
  case DType::Float8E4M3FNUZ:
    return Float8E4M3FNUZType::get(context);
  case DType::Float8E5M2FNUZ:
    return Float8E5M2FNUZType::get(context);
  default:
    return IntegerType::get(context, 8 * getByteSize(dtype));
  }
}

std::optional<DType> tile::getFloatDType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    for (DType dtype : getAllDTypes())
      if (isFloat(dtype) && getElementType(type.getContext(), dtype) == element)
        return dtype;
  return std::nullopt;
}

bool tile::canRound(FloatFunction function, Rounding rounding) {
  using enum FloatFunction;
  if (isDirected(rounding))
    return function <= Div || function == Sqrt;
  if (rounding == Rounding::Approximate)
    return llvm::is_contained({Div, Sqrt, Exp, Tanh}, function);
  return rounding == Rounding::NearestEven ||
         (rounding == Rounding::Full && function == Div);
}

bool tile::canRound(DType to, Rounding rounding) {
  if (getBitWidth(to) > 8)
    return rounding <= Rounding::NearestAway;
  return rounding == Rounding::NearestEven ||
         (to == DType::Float8E8M0FNU &&
          (rounding == Rounding::Zero || rounding == Rounding::Up));
}

LogicalResult RoundedOp::verify() {
  size_t arity = getFunction() < FloatFunction::Sqrt ? 2 : 1;
  if (getInputs().size() != arity)
    return emitOpError("has ")
           << getInputs().size() << " inputs, but "
           << stringifyEnum(getFunction()) << " takes " << arity;
  if (!canRound(getFunction(), getRounding()))
    return emitOpError("cannot round ") << stringifyEnum(getFunction()) << " "
                                        << stringifyEnum(getRounding());
  Type element = getElementTypeOrSelf(getType());
  bool takesAnyWidth = isDirected(getRounding()) && !getFlush();
  if (!element.isF32() &&
      !(takesAnyWidth && isa<Float16Type, BFloat16Type, Float64Type>(element)))
    return emitOpError("cannot round ") << element << " in this way";
  return success();
}

LogicalResult ConvertOp::verify() {
  for (auto [type, dtype] : {std::pair(getSource().getType(), getFrom()),
                             std::pair(getType(), getTo())})
    if (getElementTypeOrSelf(type) != getElementType(getContext(), dtype))
      return emitOpError("cannot hold ")
             << StringRef(tilec::getName(dtype)) << " in " << type;
  if (!canRound(getTo(), getRounding()))
    return emitOpError("cannot round to ")
           << getToAttr() << " " << stringifyEnum(getRounding());
  return success();
}
